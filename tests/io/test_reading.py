import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from sparse_core import InputError, read_table
from sparse_core.io import records
from sparse_core.io import table as limits

BASE = {"a": [1, 1, -1, -1], "b": [1, -1, 1, -1], "y": [14, 12, 8, 6]}
ROWS = "1,1,14\n1,-1,12\n-1,1,8\n-1,-1,6\n"
NAN = np.nan


def read(text, **overrides):
    return read_table(text.encode(), **overrides)


def column(*cells, separator=";", **overrides):
    table = read(f"x{separator}y\n" + "".join(f"{cell}{separator}7\n" for cell in cells), **overrides)
    return table.frame["x"].tolist(), " ".join(table.notices)


def workbook(**sheets):
    book, stream = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a,b,y\n" + ROWS + "\n\n,,\n", None),
        ("\ufeffa,b,y\n" + ROWS, None),
        ("sep=;\n" + ("a,b,y\n" + ROWS).replace(",", ";"), None),
        (("a,b,y\n" + ROWS).replace(",", " , ").replace("\n", "\r"), None),
        (("a,b,y\n" + ROWS).replace(",", "|"), None),
        ("a,b,y\n" + ROWS.replace("\n", ",\n"), "column 4"),
        ("a,b,y,,\n" + ROWS, "column 4 and column 5"),
        ("Trial, spring\nRows:,4\n\na,b,y\n" + ROWS, "lines 1–2: a title"),
        ("Site,Oslo,North\n\na,b,y\n" + ROWS, "line 1: a title"),
        ("Inputs,Inputs,Result\na,b,y\n" + ROWS, "line 1: a title"),
        ("a,b,y\nkg,cm,(%)\n" + ROWS, "line 2: units"),
        ("a,b,y\n,,kg\n" + ROWS, "line 2: units"),
        ("a,b,y\n,-,-\n" + ROWS, "line 2: units"),
        ("a,b,y\n" + ROWS + "Total,0,40\n", "line 6: totals"),
        ("a,b,y\n" + ROWS + "Total,0,40\nMean,0,10\n", "lines 6–7: totals"),
        ("a,b,y\n" + ROWS + "\nSource: a survey, 2020\n", "line 7: a note"),
        ("a,b,y\n1,1,14\n1,-1,12\na,b,y\n-1,1,8\n-1,-1,6\n", "line 4: a note or a repeated header"),
        ("a,b,y\n1,1,14\n1,-1,12\n1,1,1,400\n-1,1,8\n-1,-1,6\n", "line 4: more values"),
    ],
)
def test_an_untidy_file_gives_the_clean_table_and_names_the_place(text, said):
    table = read(text)
    assert table.frame.to_dict("list") == BASE
    assert said in " ".join(table.notices) if said else table.notices == ()


@pytest.mark.parametrize(
    ("name", "encoding", "said"),
    [
        ("Größe", "utf-8", None),
        ("Vuë Télö−°", "utf-8", None),
        ("温度", "utf-16", None),
        ("温度", "cp932", "Shift-JIS"),
        ("Größe", "cp1252", "Windows-1252"),
    ],
)
def test_the_encoding_is_found_and_named_unless_it_is_unicode(name, encoding, said):
    table = read_table(f"{name},b,y\n{ROWS}".encode(encoding))
    assert (table.frame.columns[0], table.dialect.encoding) == (name, encoding)
    assert said in table.notices[0] if said else table.notices == ()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["−1.5", "2"], [-1.5, 2]),
        (["(1.5)", "2.5-", "+3"], [-1.5, -2.5, 3]),
        (["12%", "7.5 %"], [0.12, 0.075]),
        (["$1,200.50", "-$3", "$-4"], [1200.5, -3, -4]),
        (["1.234,5 €", "2.000 €"], [1234.5, 2000]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["12,34,567", "1,234"], [1234567, 1234]),
        (["1,5E-3", "２"], [0.0015, 2]),
        (["70 kg", "80kg", "500 g"], [70, 80, NAN]),
        (["1", "2", "3", "5m"], [1, 2, 3, NAN]),
        (["1", "n/a", "-", "None", "#DIV/0!", ".", "?"], [1, *[NAN] * 6]),
        (["1", "2", "inf", "1e999"], [1, 2, NAN, NAN]),
        (["1", "2", "10²"], [1, 2, NAN]),
        (["1", "123456789012345678901234567890"], [1, 1.2345678901234568e29]),
    ],
)
def test_numbers_are_read_however_they_are_spelt(cells, values):
    np.testing.assert_allclose(column(*cells)[0], values)


def test_a_quoted_decimal_comma_is_never_taken_for_thousands():
    assert column('"1,5"', '"1,234"', separator=",")[0] == [1.5, 1.234]


@pytest.mark.parametrize(
    ("cell", "separator", "guess", "decimal", "other"),
    [("1,234", ";", 1.234, ".", 1234), ("1.234", ";", 1.234, ",", 1234), ("1,234", "\t", 1234, ",", 1.234)],
)
def test_an_ambiguous_number_is_named_and_can_be_overridden(cell, separator, guess, decimal, other):
    values, said = column("5", cell, separator=separator)
    assert values == [5, guess]
    assert f"ambiguous: '{cell}' on line 3" in said
    assert column("5", cell, separator=separator, decimal=decimal)[0] == [5, other]


def test_one_name_above_decimal_commas_is_one_column():
    assert read("level\n1,5\n-2\n3,25\n").frame.to_dict("list") == {"level": [1.5, -2, 3.25]}


def test_a_late_fraction_or_stray_is_seen_past_the_first_chunk():
    table = read("a,b,y\n" + "1,2,3\n" * 1_200_000 + "1.5,oops,4\n")
    np.testing.assert_array_equal(table.frame.iloc[[0, -1]], [[1, 2, 3], [1.5, NAN, 4]])
    assert "'b' ('oops' on line 1200002)" in table.notices[0]


def test_a_scale_with_an_open_end_is_a_category_and_says_so():
    values, said = column(*["0", "1", "2", "3+"] * 5)
    assert values[:4] == ["0", "1", "2", "3+"]
    assert "Read as text" in said


def test_a_dash_is_a_gap_unless_there_is_also_a_plus():
    assert pd.isna(column("yes", "-", "no")[0]).tolist() == [False, True, False]
    assert column("+", "-", "+")[0] == ["+", "-", "+"]


def test_spellings_of_a_word_are_one_level_but_genotypes_are_not():
    assert column("Oslo", "OSLO", " Oslo", "oslo.", "Lima")[0] == [*["Oslo"] * 4, "Lima"]
    assert column("AA", "Aa", "aa")[0] == ["AA", "Aa", "aa"]


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y",
     "%Y年%m月%d日", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p"],
)  # fmt: skip
def test_dates_are_read_however_they_are_spelt(spelling):
    dates = [pd.Timestamp("2024-01-02"), pd.Timestamp("2024-01-31")]
    assert column(*(date.strftime(spelling) for date in dates)) == (dates, "")


def test_an_ambiguous_date_is_named():
    assert "'01/02/2024' on line 2" in column("01/02/2024", "03/04/2024")[1]


def test_a_row_is_no_total_because_the_integers_above_it_wrap_around_to_it():
    huge = 2**63 - 1
    rows = f"{huge},1\n" * 2 + "1,1\n" * 4
    assert len(read(f"x,y\n{rows}2,6\n").frame) == 7
    assert len(read(f"x,y\n{rows}{2.0 * huge},6\n").frame) == 6


def test_a_total_without_a_label_is_left_out_but_a_level_named_average_is_not():
    rows = "".join(f"{grade},{i},{i * i}\n" for i, grade in enumerate(["Good", "Average"] * 3))
    assert len(read(f"grade,x,y\n{rows}").frame) == 6
    assert read(f"grade,x,y\n{rows},15,55\n").notices == (
        "Left out line 8: totals or averages of the rows above.",
    )


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (ROWS, ["column 1", "column 2", "column 3"], 4),
        ("Oslo,1,2\nLima,3,5\nOslo,2,9\n", ["column 1", "column 2", "column 3"], 3),
        ("a,a,a (2)\n" + ROWS, ["a", "a (3)", "a (2)"], 4),
        (",b,y\n" + ROWS, ["column 1", "b", "y"], 4),
        ('"b","y"\n"1",1,14\n"2",5,12\n"3",2,7\n', ["column 1", "b", "y"], 3),
        ("0,1,2\n" + ROWS, ["0", "1", "2"], 4),
        ("2019,2020,2021\n" + ROWS, ["2019", "2020", "2021"], 4),
        ("400,402,fat\n" + ROWS, ["400", "402", "fat"], 4),
    ],
)
def test_missing_repeated_and_numeric_names_are_settled_with_a_notice(text, names, rows):
    table = read(text)
    assert (list(table.frame), len(table.frame)) == (names, rows)
    assert table.notices


def test_quotes_keep_separators_and_line_breaks_inside_a_value():
    table = read('part,y\n"a, b",1\n"Flat 2, floor 3,\nOslo",2\n5" nail,3\n6" nail,4\n')
    assert table.frame["part"].tolist() == ["a, b", "Flat 2, floor 3, Oslo", '5" nail', '6" nail']


@pytest.mark.parametrize("number", ["7", "77"])
def test_a_single_late_space_before_a_quote_is_skipped(number):
    table = read_table(("x,place\n" + '1,"Oslo"\n' * 400 + f'{number}, "Lima"\n').encode())
    assert table.frame["place"].iloc[-1] == "Lima"


LEVELS = "red,big,a\nblue,small,b\nred,small,a\n" * 6


@pytest.mark.parametrize("title", ["Survey, 2024\n\n", "Mushrooms, by kind\n", "Exported by:,lab,\n,,\n"])
def test_a_title_with_a_comma_is_not_the_header_of_a_table_of_words(title):
    table = read(title + "colour,size,kind\n" + LEVELS)
    assert table.frame.equals(read("colour,size,kind\n" + LEVELS).frame)


@pytest.mark.parametrize("header", ["size,kind", ",size,kind", "colour,,kind"])
def test_a_table_of_words_keeps_a_header_that_lacks_a_name(header):
    table = read(f"{header}\n{LEVELS}")
    assert (table.dialect.header_row, len(table.frame)) == (1, 18)


def test_a_large_file_is_never_cut_inside_quotes():
    note = "first\n" * 50 + "last"
    table = read("note,y\n" + f'"{note}",1\n' * 30_000)
    assert table.frame.value_counts().to_dict() == {(" ".join(note.split()), 1): 30_000}


@pytest.mark.parametrize("place", range(1, 13))
@pytest.mark.parametrize("row", ["1,2,3,4", "1", "x,2,3", "1,2,OSLO", "1.5,,", '1,2, "a,b"', "1e999,2,Oslo"])
def test_an_odd_row_reads_the_same_wherever_the_file_is_cut(monkeypatch, place, row):
    rows = [f"{i},{i % 3},Oslo" for i in range(20)]
    text = "\n".join(["a,b,c", *rows[:place], row, *rows[place:]])
    whole = read(text)
    monkeypatch.setattr(records, "_CHUNK_CELLS", 1)
    monkeypatch.setattr(records, "_MIN_CHUNK_ROWS", 4)
    cut = read(text)
    pd.testing.assert_frame_equal(cut.frame, whole.frame)
    assert cut.notices == whole.notices


def test_a_late_spelling_is_mended_in_a_long_column_of_identifiers_or_levels():
    table = read(
        "id,city,y\n" + "".join(f"P{i},Oslo,1\n" for i in range(6000)) + " P6000 ,OSLO,2\nn.a.,-,3\n"
    )
    assert table.frame["id"].fillna("gap").tolist() == [*(f"P{i}" for i in range(6001)), "gap"]
    assert table.frame["city"].fillna("gap").tolist() == ["Oslo"] * 6001 + ["gap"]


def test_a_short_row_is_named_and_a_row_of_gaps_is_kept():
    table = read("a,b,y\n1,2\nNA,NA,NA\n" + ROWS)
    assert table.lines.tolist() == [2, 3, 4, 5, 6, 7]
    assert "too few values on line 2" in table.notices[0]


def test_every_finding_can_be_overridden():
    data = "x y z\nя b y\n1,5 2 3\n4 5 6\n".encode("cp1251")
    table = read_table(data, encoding="cp1251", separator="space", decimal="comma", header_row=2)
    assert table.frame.to_dict("list") == {"я": [1.5, 4], "b": [2, 5], "y": [3, 6]}
    assert len(read("a,b,y\n" + ROWS, header_row=0).frame.columns) == 3


def test_a_workbook_gives_its_largest_sheet_with_stored_numbers_unchanged():
    rows = [["Trial"], [], [None, "a", "b", "when"], [None, 1.234, "2,5", pd.Timestamp("2024-01-02")]]
    data = workbook(notes=[["n"], [1]], results=[*rows, [None, 5, "3,5", pd.Timestamp("2024-01-03")]])
    table = read_table(data)
    assert table.frame.iloc[0].tolist() == [1.234, 2.5, pd.Timestamp("2024-01-02")]
    assert (table.dialect.sheet, table.lines.tolist()) == ("results", [4, 5])
    assert read_table(data, sheet="notes").frame.to_dict("list") == {"n": [1]}


@pytest.mark.parametrize(
    ("data", "overrides", "cause"),
    [
        (b"", {}, "empty"),
        (b" \r\n", {}, "empty"),
        (b",,\n,,\n", {}, "no values"),
        (b"a,b,y\n", {}, "no rows"),
        (b"\x89PNG\r\n\x1a\n\x81\x20\x8d\x00", {}, "not text"),
        (b"PK\x03\x04broken", {}, "not a readable .xlsx"),
        (b'a,b,y\n1,2,3\n"4,5\n7,8,9\n1,2,3\n', {}, "quotation mark on line 3"),
        (b"a,b\n1,5,2,5\n3,5,4,5\n", {}, "2 names"),
        (b"a,\xe9\n1,2\n", {"encoding": "utf-8"}, "cannot be read as utf-8"),
        (b"a,b\n1,2\n", {"encoding": "runes"}, "cannot be read as runes"),
        (b"a,b\n1,2\n", {"header_row": 9}, "past the end"),
        (b"a,b\n1,2\n", {"separator": "ab"}, "separator must be"),
    ],
)
def test_a_file_that_cannot_be_read_gets_its_cause(data, overrides, cause):
    with pytest.raises(InputError, match=cause):
        read_table(data, **overrides)


def test_files_past_a_limit_are_refused(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit is 200 MB"):
        read_table(tmp_path / "large.csv")
    with pytest.raises(InputError, match="50,001 columns"):
        read("x," * 50_000 + "y\n" + "1," * 50_000 + "1\n")
    with pytest.raises(InputError, match="50,000,000 cells"):
        read("x," * 999 + "y\n" + "1," * 999 + "1\n" + "1\n" * 50_000 + "1,1\n")


def test_a_workbook_is_measured_before_it_is_loaded(monkeypatch):
    book, stream = Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD9000"] = 1, 2
    book.save(stream)
    with pytest.raises(InputError, match="far from the table"):
        read_table(stream.getvalue())
    with zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2**21)
    monkeypatch.setattr(limits, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacked workbook"):
        read_table(stream.getvalue())


def test_the_digest_changes_with_one_cell_and_with_an_override():
    text = "a,b,y\n" + ROWS * 20_000
    tables = [read(text), read(text), read(text[:-2] + "7\n"), read(text, decimal=",")]
    assert tables[0].digest == tables[1].digest
    assert len({table.digest for table in tables}) == 3


def test_gaps_and_totals_are_found_in_a_long_column_of_identifiers():
    names = [f"P{number}" for number in range(6000)] + ["n.a.", " P7 ", "", "Total"]
    table = read("id,x\n" + "".join(f"{name},{row % 7}\n" for row, name in enumerate(names)))
    assert table.frame["id"].fillna("gap").tolist() == [*names[:6000], "gap", "P7", "gap"]
    assert table.notices == ("Left out line 6005: totals or averages of the rows above.",)


@pytest.mark.parametrize("separator", [";", "\t"])
@pytest.mark.parametrize("words", [3, 12, 40])
@pytest.mark.parametrize("income", ["1234,5", "1\u00a0234,5", "1.234,5"])
@pytest.mark.parametrize("rows", [3, 300])
def test_decimal_commas_after_many_text_columns_are_no_separator(separator, words, income, rows):
    header = [*(f"q{number}" for number in range(words)), "income", "y"]
    lines = [header, *[[*["yes"] * words, income, "0,25"]] * rows]
    frame = read("\n".join(map(separator.join, lines))).frame
    assert list(frame) == header
    assert frame[["income", "y"]].to_numpy().tolist() == [[1234.5, 0.25]] * rows


@pytest.mark.parametrize("separator", [";", "\t"])
def test_commas_in_every_address_are_no_separator(separator):
    table = read(f"name{separator}address\n" + f"Hall{separator}Main Street, 12, Oslo\n" * 30)
    assert table.frame.to_dict("list") == {"name": ["Hall"] * 30, "address": ["Main Street, 12, Oslo"] * 30}
