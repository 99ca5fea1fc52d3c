"""Combine the separator, the header and the decimal mark into the layout of a delimited file."""

import re
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper

from sparse_core.errors import InputError
from sparse_core.io.header import Row, Sample, find_header_rows, find_modal_width, join_names
from sparse_core.io.separators import SEPARATORS, find_decimal_mark, find_separator, split_lines
from sparse_core.io.table import MAX_COLUMNS, check_size
from sparse_core.io.values import is_number
from sparse_core.messages import on_lines

_SAMPLE_LINES, _MIN_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 8, 100_000
# Text cells can hold separators, so a line is refused unsplit only at this multiple of the column limit.
_SEPARATOR_MARGIN = 4


@dataclass(frozen=True)
class Layout:
    """The data begins at byte `start`, on line `first_line`. `names` has a "" for each column without one."""

    separator: str
    decimal: str
    is_decimal_known: bool
    header_row: int
    names: list[str]
    start: int
    first_line: int
    notices: list[str]


def _read_first_lines(data: bytes, skipped_count: int) -> list[str]:
    lines: list[str] = []
    size, max_separators = 0, _SEPARATOR_MARGIN * MAX_COLUMNS
    for line in TextIOWrapper(BytesIO(data), encoding="utf-8", newline=""):
        # Splitting such a line would spend the memory that the limit is there to save.
        if len(line) > max_separators:
            counts = [
                len(re.findall("[^ ] ", line)) if mark == " " else line.count(mark) for mark in SEPARATORS
            ]
            check_size(1, max(counts) + 1 if max(counts) > max_separators else 1)
        lines.append(line)
        size += len(line)
        if len(lines) > skipped_count + (_SAMPLE_LINES if size < _SAMPLE_CHARACTERS else _MIN_SAMPLE_LINES):
            break
    return lines


def _match_names(names: list[str], body: list[Row], line: int) -> tuple[list[str], list[str]]:
    """Pad `names` to the width of the rows below, with notices. R writes no name above its row names."""
    body = [row for row in body if any(row)]
    width = find_modal_width(body)
    # A spreadsheet that did not split the file pads its header with the spreadsheet's own separator.
    names = [*names[:-1], re.sub(r"(?<=[^,;])[,;]+$", "", names[-1])]
    unnamed_count = width - len(names)
    if unnamed_count <= 0 or 2 * sum(any(row[len(names) :]) for row in body) <= len(body):
        return names + [""] * unnamed_count, []
    if unnamed_count > 1:
        raise InputError(
            f"Line {line} has {len(names)} names, but the rows below it have {width} values. "
            "Set the separator or the header row, or put quotes around values that hold the separator."
        )
    labels = [row[0] for row in body]
    has_row_names = len(set(labels)) == len(labels) and all(
        text.isdigit() or not is_number(text) for text in labels
    )
    return ["", *names] if has_row_names else [*names, ""], [
        f"Line {line} has one name fewer than the rows have values. "
        f"The {'first' if has_row_names else 'last'} column was taken to be the one without a name."
    ]


def _read_header(sample: Sample, header_rows: list[int]) -> tuple[list[str], int, list[str]]:
    """Return the names, the index of the first row of data, and notices."""
    last = header_rows[-1]
    first = last + 1
    while first < len(sample.rows) - 1 and (not sample.cells[first] or sample.is_units(first)):
        first += 1
    names, notices = _match_names(
        join_names([sample.rows[row] for row in header_rows]), sample.rows[first:], last + 1
    )
    if len(header_rows) > 1:
        notices.append(f"The names were joined from {on_lines([last, last + 1])}.")
    if units := [row + 1 for row in range(last + 1, first) if sample.cells[row]]:
        notices.append(f"Left out {on_lines(units)}: units or other words below the header.")
    if empty := [row + 1 for row in range(last + 1, first) if not sample.cells[row]]:
        notices.append(f"Left out {on_lines(empty)}: empty.")
    return names, first, notices


def find_layout(data: bytes, separator: str | None, decimal: str | None, header_row: int | None) -> Layout:
    """Return the layout of UTF-8 text. Whatever is not None is taken as given."""
    lines = _read_first_lines(data, header_row or 0)
    declared = re.fullmatch(r'"?sep=([ -~\t])"?[,;\t]*\s*', lines[0], re.IGNORECASE)
    table_lines = ["\n", *lines[1:]] if declared else lines
    if declared and declared[1] != '"':
        separator = separator or declared[1]
    separator = separator or find_separator(table_lines)
    rows, starts = split_lines(table_lines, separator)
    sample = Sample(rows)
    if not any(sample.cells):
        raise InputError("The file has no values in its first lines. Check that the export finished.")
    if header_row and (header_row > len(rows) or not sample.cells[header_row - 1]):
        raise InputError(f"Line {header_row} is empty or past the end of the file. Set another header row.")

    header_rows = find_header_rows(sample) if header_row is None else [header_row - 1] * (header_row > 0)
    if header_rows:
        names, first, notices = _read_header(sample, header_rows)
        if header_row is None and sample.numeric and sample.is_data(header_rows[0]):
            notices.append(f"Line {header_rows[0] + 1} holds numbers, but was taken as the header.")
    else:
        names, first = [""] * sample.width, next(filter(sample.is_full, range(len(rows))), 0)
        notices = ["No header row was found, so the columns are numbered."] if header_row is None else []
    check_size(1, len(names))
    if titles := [row + 1 for row in range(min([*header_rows, first])) if sample.cells[row]]:
        notices.insert(0, f"Left out {on_lines(titles)}: a title or notes above the table.")
    mark, is_known, guesses = (decimal, True, []) if decimal else find_decimal_mark(sample, first, separator)
    return Layout(
        separator=separator,
        decimal=mark,
        is_decimal_known=is_known,
        header_row=header_rows[-1] + 1 if header_rows else 0,
        names=names,
        start=sum(len(line.encode()) for line in lines[: starts[first]]),
        first_line=first + 1,
        notices=notices + guesses,
    )
