"""Files as surveys, statistics offices, R and instruments write them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sparse_core as sc
from sparse_core.analysis import ModelSettings, fit_at, predict_table
from sparse_core.data.dataset import default_roles, prepare

NAN = np.nan
NOISE = np.random.default_rng(0).normal(size=(12, 3)).round(2)


def read(text, **overrides):
    return sc.read_table(text.encode(), **overrides)


def write_rows(template):
    return "".join(template.format(*values, index=index) + "\n" for index, values in enumerate(NOISE))


def read_column(cells, **overrides):
    table = read("x;y\n" + "".join(f"{cell};{index % 7}\n" for index, cell in enumerate(cells)), **overrides)
    return table.frame["x"].tolist(), " ".join(table.notices)


def prepare_text(text, **roles):
    table = read(text)
    return prepare(table, replace(default_roles(table, "y"), **roles))


def predict(dataset, text):
    return (
        predict_table(dataset, fit_at(dataset, ModelSettings(), 0), read(text)).frame["Predicted y"].tolist()
    )


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("id,1650.5,1648.6,1646.7\n", ["id", "1650.5", "1648.6", "1646.7"]),
        ("id,440,550,870\n", ["id", "440", "550", "870"]),
        ("id,Rate these,,Age\n,Tea,Milk,Response\n", ["id", "Rate these Tea", "Rate these Milk", "Age"]),
        (",Before,,After\nid,low,high,low\n", ["id", "Before low", "Before high", "After low"]),
        ("Operator:,Kim,Gain:,high\nid,a,b,c\n", ["id", "a", "b", "c"]),
    ],
)
def test_names_are_found_in_numbers_and_across_two_rows(header, expected):
    frame = read(header + write_rows("S{index},{},{},{}")).frame
    assert list(frame) == expected and frame.iloc[:, 1:].to_numpy().tolist() == NOISE.tolist()


def test_a_table_of_recurring_words_has_no_header():
    assert read("red,big\nblue,small\nred,small\nblue,big\n").frame.shape == (4, 2)
    assert read("colour,size\nred,big\ncolour,size\nblue,small\n").dialect.header_row == 1


def test_colons_and_flags_are_missing_values_and_numbers():
    table = read(
        "geo\t2001 \t2002 \t2003 \nAT\t: \t: \t3.5 \nBE\t1.5 p\t: c\t2 \nCZ\t4 \t6.5 be\t.b\nDK\t7\t8*\t9\n"
    )
    assert list(table.frame) == ["geo", "2001", "2002", "2003"]
    np.testing.assert_equal(
        table.frame.iloc[:, 1:].to_numpy(), [[NAN, NAN, 3.5], [1.5, NAN, 2], [4, 6.5, NAN], [7, 8, 9]]
    )


@pytest.mark.parametrize("header", ['"a","y"', '"","a","y"'])
@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_row_names_in_any_order_are_no_predictor(header, separator):
    rows = "".join(f'"{17 * index % 31}",{a},{y}\n' for index, (a, y, _) in enumerate(NOISE, 1))
    dataset = prepare_text(f"{header}\n{rows}".replace(",", separator))
    assert (
        dataset.names == ("a",) and np.column_stack([dataset.X, dataset.y]).tolist() == NOISE[:, :2].tolist()
    )


@pytest.mark.parametrize("template", ["  {:6} {:6}   {:6}  ", "{}  {}\t{}"])
def test_runs_of_white_space_separate_columns(template):
    assert read(write_rows(template)).frame.to_numpy().tolist() == NOISE.tolist()
    assert list(read("a  b c\n" + write_rows(template)).frame) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "cells",
    [["1 234", "5 678"], ["3 kg", "4 kg"], ["2 Jan 2024", "13 Jan 2024"], ["New York", "Los Angeles"]],
)
def test_a_space_within_the_values_of_one_column_is_no_separator(cells):
    assert read("\n".join(["total weight", *cells * 3])).frame.shape == (6, 1)


def test_padding_with_another_separator_does_not_decide_the_separator():
    frame = read("a;b;y,,,\n" + write_rows("{};{};{};;").replace(".", ",")).frame
    assert list(frame) == ["a", "b", "y"] and frame.to_numpy().tolist() == NOISE.tolist()


@pytest.mark.parametrize("closing", ["nut", 'nut 2"', '"nut"', '"nut'])
def test_a_stray_quote_loses_no_row(closing):
    table = read(f'item,y\nrod,1\n"bolt,2\nrod,3\n{closing},4\nrod,5\n')
    assert table.frame["y"].tolist() == [1, 2, 3, 4, 5] and table.frame["item"][1] == "bolt"
    assert "quotation mark on line" in table.notices[0]


def test_a_quoted_line_break_before_numbers_is_one_cell():
    assert read('note,x,y\n"mg:\n1, 2, 4",1,2\nb,2,3\n').frame["note"].tolist() == ["mg: 1, 2, 4", "b"]


def test_a_footnote_across_cells_is_left_out_but_a_last_row_with_a_word_is_not():
    rows = "name,age,y\n" + "".join(f"P{index},{30 + index},{'ab'[index % 2]}\n" for index in range(8))
    assert read(rows + "Data,,\nfrom the,last,census\n").frame["y"].tolist() == list("ab" * 4)
    assert len(read(rows + "P8,unknown,a\nP9,,b\n").frame) == 10


@pytest.mark.parametrize(
    ("others", "codes"),
    [
        ([0.2, 1.4, -0.7], [-200]),
        ([0.2, 1.4, 2.5], [-9.99]),
        ([21, 48, 83], [999]),
        ([1, 3, 5], [97, 98, 99]),
        ([650, 900, 2040], [-200]),
        ([3, 7, 12], [-99, 9999]),
    ],
)
def test_a_recurring_far_code_is_missing_unless_it_is_kept(others, codes):
    cells = [*others * 3, *codes * 2]
    values, notices = read_column(cells)
    np.testing.assert_equal(values, [*others * 3, *[NAN] * 2 * len(codes)])
    assert "Read as missing" in notices
    assert read_column(cells, keep_sentinels=True) == (cells, "")


@pytest.mark.parametrize(
    "cells", [[0, 1, 10, 100, 1000], [-1, 0, 1], [0, 51, 53, 58], [95, 96, 97], [40, 75, 99], [0, 99]]
)
def test_doses_zeros_and_neighbours_are_no_codes(cells):
    assert read_column(cells * 3) == (cells * 3, "")


@pytest.mark.parametrize("cells", [[1, 2, 3, 4, -999], [1, 2, 4, 9, 9], [19, 29, 49, 999, 999]])
def test_a_doubtful_code_is_kept_and_named_above_the_result(cells):
    dataset = prepare_text(
        "x,y\n" + "".join(f"{cell},{y}\n" for cell, y in zip(cells, NOISE[:, 0], strict=False))
    )
    assert dataset.X[:, 0].tolist() == cells and "may be codes" in dataset.priority_notices[0]


def test_a_file_to_predict_inherits_codes_and_the_decimal_mark():
    assert predict(prepare_text("x,y\n1,2\n2,4\n3,6\n-999,4\n-999,4\n"), "x\n-999\n3\n") == pytest.approx(
        [4, 6]
    )
    assert predict(prepare_text("x;y\n1.000;0,5\n2.000;1,0\n4.000;2,0\n"), "x\n3.000\n") == pytest.approx(
        [1.5]
    )


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["<0.1", "0.4", "2", "< 0.1", ">50"], [0.05, 0.4, 2, 0.05, 50]),
        (["<LOD", "0.4", "2"], [0.2, 0.4, 2]),
        (["<18", "18-65", ">65"], None),
        (["0", "1", "2", ">2"] * 3, None),
        (["2S", "2M", "3L", "1S", "3M"], None),
        (["007", "12", "45"], None),
        (["5%", "12.5%", "0"], [0.05, 0.125, 0]),
        (["5%", "12%", "15"], [0.05, 0.12, 0.15]),
        (["5", "12", "15%"], [5, 12, 15]),
        (["Dec-99", "Jan-24", "March 2024"], list(pd.to_datetime(["1999-12", "2024-01", "2024-03"]))),
        (["2024-01-02 09:00 GMT+9"] * 2, [pd.Timestamp("2024-01-02")] * 2),
    ],
)
def test_limits_codes_percentages_and_months_keep_their_meaning(cells, expected):
    assert read_column(cells)[0] == (expected or cells)


def test_zero_padded_codes_leave_other_whole_numbers_exact():
    assert read("zip,id\n01001,9007199254740993\n90210,5\n").frame.iloc[0].tolist() == ["01001", 2**53 + 1]


def test_decimal_codes_keep_their_spelling_as_categories():
    dataset = prepare_text("code,y\n41.1,1\n41.10,5\n41.1,1\n41.10,5\n7.5,9\n", categorical=("code",))
    assert sorted(dataset.design.levels["code"]) == ["41.1", "41.10", "7.5"]
    assert predict(dataset, "code\n41.10\n41.1\n") == pytest.approx([5, 1])


def test_an_unknown_column_names_the_encoding_or_the_separator():
    with pytest.raises(sc.InputError, match="encoding, such as cp1251"):
        default_roles(sc.read_table("Вес;Цена\n1;2\n3;5\n".encode("cp1251")), "Цена")
    table = read("first~second~y\nsecret~1~2\nsecret~3~4\n")
    for response in ("y", None):
        with pytest.raises(sc.InputError, match="Set the separator") as raised:
            prepare(table, default_roles(table, response))
        assert "~" not in str(raised.value)


@pytest.mark.parametrize("pattern", ["%m/%d/%Y", "%d/%m/%Y"])
def test_monthly_dates_are_read_in_either_order(pattern):
    months = pd.date_range("2020-03-01", periods=14, freq="MS")
    assert read_column(months.strftime(pattern))[0] == list(months)


@pytest.mark.parametrize(("template", "expected"), [("3/{}/2024", 4), ("{}/3/2024", 34)])
def test_a_file_to_predict_inherits_the_order_of_day_and_month(template, expected):
    rows = "".join(f"{template.format(day)},{day}\n" for day in range(10, 25))
    dataset = prepare_text("visit,y\n" + rows, predictors=("visit",))
    # y counts days from the end of February, so 4 March is 4 and 3 April is 34.
    assert predict(dataset, "Visit,site\n3/4/2024,a\n3/4/2024,b\n") == pytest.approx([expected] * 2)
