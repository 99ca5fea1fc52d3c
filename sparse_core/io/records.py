"""Parse the rows below the header. Each keeps its line number, as a spreadsheet would count it."""

import csv
import re
from collections.abc import Iterator
from io import BytesIO, TextIOWrapper
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sparse_core.errors import InputError
from sparse_core.io.header import Row
from sparse_core.io.layout import Layout
from sparse_core.io.separators import normalise_white_space
from sparse_core.io.table import check_size
from sparse_core.io.values import is_number
from sparse_core.messages import on_lines

# Other spellings of a missing value leave a column as text at first, and are found more slowly.
_COMMON_MISSING = ["", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "NULL", "null"]
# Parsing in chunks bounds the tokenizer's memory.
_CHUNK_CELLS, _MIN_CHUNK_ROWS = 2**19, 2000
# Each stray quote is followed to its end, which without this bound could take quadratic time.
_MAX_RESCANS = 20


def _search(body: bytes, pattern: str) -> bool:
    """By Arrow's automaton, which is many times faster than `re` on a large file."""
    return pc.match_substring_regex(pa.scalar(body, pa.large_binary()), pattern).as_py()


def _parse(body: bytes, layout: Layout, as_text: bool) -> pd.DataFrame:
    """Columns of numbers or of text, named by position."""

    def read(**options: Any) -> pd.DataFrame:
        with pd.read_csv(
            BytesIO(body),
            sep=layout.separator,
            decimal=layout.decimal,
            header=None,
            # This switches off pandas' fastest tokenizer, and only a space before a quote needs it.
            skipinitialspace=b' "' in body,
            keep_default_na=False,
            na_values=_COMMON_MISSING,
            # pandas' own chunks are a few rows high in a wide file, and warn when their types differ.
            low_memory=False,
            chunksize=max(_MIN_CHUNK_ROWS, _CHUNK_CELLS // len(layout.names)),
            **options,
        ) as chunks:
            # A copy joins the columns into blocks, without which every later step is a loop over them.
            return pd.concat([chunk.copy() for chunk in chunks], ignore_index=True)

    if as_text:
        return read(dtype="str")
    frame = read()
    # Booleans, chunks of different types and codes such as 007 lose their spelling, so they are read again.
    lossy = {j for j, dtype in frame.dtypes.items() if dtype.kind not in "iuf" and dtype != "str"}
    boundary = f"[{re.escape(layout.separator)}\\r\\n]"
    has_padding = _search(body, f'(^|{boundary})[ "]*0[0-9]+[ "]*($|{boundary})')
    numbers = frame.select_dtypes("number") if has_padding else frame[[]]
    whole = numbers.columns[~(numbers.where(numbers.abs() < 2**63) % 1 > 0).any()]
    if lossy or len(whole):
        text = read(dtype="str", usecols=[*lossy, *whole])
        lossy |= {j for j in whole if text[j].str.fullmatch(r"\s*0[0-9]+\s*").any()}
        frame = pd.concat([frame.drop(columns=[*lossy]), text[[*lossy]]], axis=1)
    return frame.sort_index(axis=1)


def _has_empty_row(frame: pd.DataFrame) -> bool:
    blank = frame.index
    for _, column in frame.items():
        cells = column if len(blank) == len(frame) else column.loc[blank]
        blank = blank[cells.isna() | cells.str.isspace() if cells.dtype == "str" else cells.isna()]
        if blank.empty:
            return False
    return True


def _parse_if_regular(body: bytes, layout: Layout, as_text: bool) -> pd.DataFrame | None:
    """The rows, if each line is one row with one value for each column.

    pandas refuses a long row, but pads a short one and skips a blank line. Counting the marks reveals those.
    """
    width, line_count = len(layout.names), max(body.count(b"\n"), body.count(b"\r")) + 1
    check_size(line_count, width)
    if layout.separator == " ":
        return None
    try:
        frame = _parse(body, layout, as_text)
    except ValueError:
        return None
    if frame.shape != (line_count, width) or _has_empty_row(frame):
        return None
    if frame.iloc[:, -1].hasnans:  # Otherwise no row was padded.
        text_columns = frame.select_dtypes("str").items() if b'"' in body else ()
        quoted_count = sum(column.str.count(re.escape(layout.separator)).sum() for _, column in text_columns)
        if body.count(layout.separator.encode()) != line_count * (width - 1) + quoted_count:
            return None
    return frame


def _split_line(line: str, separator: str, **options: Any) -> Row:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True, **options))


def _split_with_stray_quote(line: str, separator: str) -> Row:
    """Ignore an opening quote that is not closed on this line."""
    marked = _split_line(line.rstrip("\r\n") + "\n", separator)
    if not marked[-1].endswith("\n"):
        return marked
    return [*marked[:-1], *(_split_line(marked[-1], separator, quoting=csv.QUOTE_NONE) or [""])]


def _are_separate_rows(lines: list[str], layout: Layout) -> bool:
    """Whether the lines of one quoted record are each a whole row, with a number in a common column."""
    numeric = set(range(len(layout.names)))
    for line in filter(str.strip, lines):
        row = _split_with_stray_quote(line, layout.separator)
        numeric = {j for j in numeric if len(row) == len(layout.names) and is_number(row[j].strip())}
    return bool(numeric)


def _read_record(lines: list[str], start: int, layout: Layout) -> tuple[Row, int, bool]:
    """Return the record at index `start`, the number of lines scanned, and whether it has a stray quote."""
    separator, width = layout.separator, len(layout.names)
    reader = csv.reader(
        map(lines.__getitem__, range(start, len(lines))), delimiter=separator, skipinitialspace=True
    )
    try:
        row = next(reader)
    except csv.Error:  # The field is too long.
        row = []
    spanned = lines[start : start + reader.line_num]
    if len(spanned) == 1 and row and not row[-1].endswith("\n"):
        return row, 1, False
    # In valid RFC 4180, a closing quote is the last character of its field.
    is_valid = len(row) <= width and _is_strict_csv(spanned, separator)
    if is_valid and not _are_separate_rows(spanned, layout):
        return row, len(spanned), False
    return _split_with_stray_quote(lines[start], separator), len(spanned), True


def _is_strict_csv(lines: list[str], separator: str) -> bool:
    try:
        return bool(list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)))
    except csv.Error:
        return False


def _iterate_records(body: bytes, layout: Layout) -> Iterator[tuple[Row, bool]]:
    """Yield each record, and whether it has a stray quote, which would otherwise swallow the lines below."""
    source = TextIOWrapper(BytesIO(body + b"\n"), encoding="utf-8", newline=None)
    lines = list(map(normalise_white_space, source) if layout.separator == " " else source)
    index, rescanned_count = 0, 0
    while index < len(lines):
        row, line_count, has_stray_quote = (
            _read_record(lines, index, layout) if lines[index].strip() else ([], 1, False)
        )
        yield row, has_stray_quote
        index += 1 if has_stray_quote else line_count
        rescanned_count += line_count * has_stray_quote
        if rescanned_count > _MAX_RESCANS * len(lines):
            raise InputError("Many quotation marks in the file are not closed. Close or remove them.")


def _regularise(body: bytes, layout: Layout) -> tuple[bytes, list[int], list[str]]:
    """Return the rows written again with one value for each column, their lines, and notices."""
    width, output = len(layout.names), BytesIO()
    text = TextIOWrapper(output, encoding="utf-8", newline="", write_through=True)
    writer = csv.writer(text, delimiter=layout.separator, quoting=csv.QUOTE_ALL)
    named_count = max((j + 1 for j, name in enumerate(layout.names) if name), default=width)
    kept: list[int] = []
    empty, short, long, stray = [], [], [], []
    for line, (row, has_stray_quote) in enumerate(_iterate_records(body, layout), layout.first_line):
        if has_stray_quote:
            if not named_count <= len(row) <= width:
                raise InputError(f"A quotation mark on line {line} is not closed. Close or remove it.")
            stray.append(line)
        if not "".join(row).strip():
            empty.append(line)
        elif "".join(row[width:]).strip():
            long.append(line)
        else:
            if len(row) < named_count and "".join(row[1:]):
                short.append(line)
            kept.append(line)
            writer.writerow(row[:width] + [""] * (width - len(row)))
    if 4 * len(long) > len(kept) + 4:
        raise InputError(
            f"There are more values than the table's {width} columns on {on_lines(long)}. "
            "Set the separator, or put quotes around values that hold it."
        )
    messages = (
        ([line for line in empty if kept and line < kept[-1]], "Left out {}: empty."),
        (long, "Left out {}: more values than there are columns, so they cannot be matched to names."),
        (short, "There are too few values on {}. The last columns were taken to be the missing ones."),
        (stray, "A quotation mark on {} is not closed, and was ignored."),
    )
    return output.getvalue(), kept, [message.format(on_lines(lines)) for lines, message in messages if lines]


def read_records(data: bytes, layout: Layout, as_text: bool = False) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows, indexed by line, and notices. With `as_text`, numbers keep their spelling."""
    body = data[layout.start :].rstrip(b"\r\n")
    if (frame := _parse_if_regular(body, layout, as_text)) is not None:
        return frame.set_axis(pd.RangeIndex(len(frame)) + layout.first_line), []
    try:
        regular, lines, notices = _regularise(body, layout)
    except csv.Error as error:
        raise InputError(
            f"A value is longer than {csv.field_size_limit():,} characters. Shorten it, or set the separator."
        ) from error
    if not lines:
        raise InputError("The file has no rows of data below its header. Add some, or set the header row.")
    return _parse(regular, layout, as_text).set_axis(lines), notices
