"""Find the rows that name the columns.

1. The body starts at the first three consecutive rows of data: full rows without more words than numbers
   in the numeric columns.
2. A full row above it, or its first row, can be the header if it has a word in a numeric column. A remark
   such as "Operator:" cannot, and a row of data only if no other can.
3. The one with the most distinct names is the header. Of several, it is the first of the last block.
4. If there is none, the first full row is the header where it is an axis, such as years or wavelengths, or,
   in a table of text alone, where its values do not recur below it.
5. A header that lacks or repeats names is joined with a neighbouring row that also does.
"""

import re
from collections import Counter
from itertools import pairwise, zip_longest

import numpy as np

from sparse_core.io.values import DASHES, DATE, NUMERIC_MISSING, is_number, normalise_text, parse_number

type Row = list[str]
# Columns examined at each end of a row.
_SAMPLE_COLUMNS = 16
_BODY_RUN = 3
# An axis has steps within this fraction of one another, or lies this many column ranges from the values.
_AXIS_STEP_TOLERANCE, _AXIS_DISTANCE = 0.1, 3.0


def find_modal_width(rows: list[Row]) -> int:
    """The commonest length of the non-empty rows. A single cell counts half, as titles have one."""
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width] * min(width, 2), width), default=0)


def select_sample_columns(width: int) -> list[int]:
    return [*range(width)[:_SAMPLE_COLUMNS], *range(width)[_SAMPLE_COLUMNS:][-_SAMPLE_COLUMNS:]]


def _classify_cell(cell: str) -> str:
    if cell.removeprefix("-").replace(".", "", 1).isdecimal():
        return "number"
    if cell.lower() in NUMERIC_MISSING:
        return "missing"
    if is_number(cell):
        return "measure" if parse_number(cell)[2].isalpha() else "number"
    return "date" if re.fullmatch(DATE, cell) else "word"


class Sample:
    """The non-empty cells of the first rows, by column, and which columns hold numbers or dates."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows, self.width = rows, find_modal_width(rows)
        columns = select_sample_columns(self.width)
        self.cells = [
            {j: normalise_text(row[j]) for j in columns if j < len(row) and row[j].strip()} for row in rows
        ]
        self._kinds = [{j: _classify_cell(cell) for j, cell in row.items()} for row in self.cells]
        filled = [row for row in self._kinds if row]
        counts = Counter(item for row in filled[len(filled) // 2 :] for item in row.items())
        usual = {
            j: max(("number", "measure", "date", "word"), key=lambda kind: counts[j, kind]) for j in columns
        }
        self.numeric = {j for j in columns if usual[j] != "word" and counts[j, usual[j]]}
        self.used = {j for j, _ in counts}
        for row in self._kinds:
            for j in (j for j in row if row[j] in ("measure", "date")):
                # Above bare numbers, 24h and Jan 2024 are names.
                row[j] = "number" if row[j] == usual[j] else "word"

    def find_columns(self, row: int, kind: str) -> list[int]:
        """The numeric columns in which `row` has a "number" or a "word"."""
        return [j for j in self.numeric if self._kinds[row].get(j) == kind]

    def count_names(self, row: int) -> int:
        """Distinct cells. A blank first cell counts, as the column of row labels often has no name."""
        return len(set(self.cells[row].values())) + (0 not in self.cells[row] and 0 in self.used)

    def is_full(self, row: int) -> bool:
        has_blank_label = bool(self.cells[row]) and 0 not in self.cells[row] and 0 in self.used
        return 2 * (len(self.cells[row]) + has_blank_label) > len(self.used)

    def is_data(self, row: int) -> bool:
        number_count, word_count = (len(self.find_columns(row, kind)) for kind in ("number", "word"))
        return self.is_full(row) and word_count < max(number_count, 1)

    def is_remark(self, row: int) -> bool:
        first = next(iter(self.cells[row].values()), "")
        return first.endswith(":") or first.startswith("# ")

    def is_units(self, row: int) -> bool:
        """Whether `row` has words above the numbers, of a sort that the rows below do not have."""
        if len(self.cells[row]) > 1 and set(self.cells[row].values()) <= DASHES:
            return True  # Quantities without a dimension
        words = self.find_columns(row, "word")
        covers = len(words) > 1 or len(self.numeric) == 1 or len(self.cells[row]) == 1
        is_new = set(words).isdisjoint(self.find_recurring(row))
        return bool(words) and is_new and covers and not self.find_columns(row, "number")

    def find_recurring(self, row: int) -> list[int]:
        """The columns in which the cell of `row` occurs again below, copies of the whole row apart."""
        cells = self.cells[row]
        below = [other for other in self.cells[row + 1 :] if other != cells]
        return [j for j in cells if any(other.get(j) == cells[j] for other in below)]


def _is_axis(sample: Sample, row: int) -> bool:
    """Whether the numbers of `row` are monotonic, and evenly spaced or far from all the values below."""
    columns = sorted(j for j in sample.find_columns(row, "number") if j < _SAMPLE_COLUMNS)
    table = np.array([[parse_number(cells.get(j, ""))[0] for j in columns] for cells in sample.cells[row:]])
    steps = np.diff(table[0])
    if len(columns) < 2 or not ((steps > 0).all() or (steps < 0).all()):
        return False
    is_even = np.isclose(np.diff(table[:2]), steps[0], rtol=_AXIS_STEP_TOLERANCE, atol=0).all(axis=1)
    # Small even numbers are as likely to be data, apart from pandas' 0, 1, 2.
    if len(columns) > 2 and is_even[0] and (table[0, 0] == 0 or table[0].min() >= 100):
        return not is_even[1:].any()
    low, high = np.fmin.reduce(table[1:], initial=np.inf), np.fmax.reduce(table[1:], initial=-np.inf)
    return len(table) > 4 and bool(
        (table[0] > high + _AXIS_DISTANCE * (high - low)).all() and (high > low).all()
    )


def _find_worded_header(sample: Sample) -> int | None:
    rows = range(len(sample.cells))
    starts = (row for row in rows[: 1 - _BODY_RUN] if all(map(sample.is_data, rows[row : row + _BODY_RUN])))
    above = rows[: next(starts, len(rows)) + 1]
    worded = [row for row in above if sample.is_full(row) and sample.find_columns(row, "word")]
    candidates = [row for row in worded if not sample.is_remark(row)] or worded
    candidates = [row for row in candidates if not sample.find_columns(row, "number")] or candidates
    max_count = max(map(sample.count_names, candidates), default=0)
    best = [row for row in candidates if sample.count_names(row) == max_count]
    header = best[0] if best else None
    for previous, row in pairwise(best):
        between = range(previous, row)
        if not all(sample.cells[each] for each in between) and not any(map(sample.is_data, between)):
            header = row
    return header


def _find_unworded_header(sample: Sample) -> int | None:
    rows = range(len(sample.cells))
    first = next(filter(sample.is_full, rows), 0)
    if sample.numeric:
        if first and len(sample.find_columns(first - 1, "word")) > 1:
            return first - 1
        return first if _is_axis(sample, first) else None
    # A title with a separator in it can fill most of a row.
    whole = next((row for row in rows[:-2] if len(sample.cells[row]) >= len(sample.used)), first)
    if whole > first and not sample.find_recurring(whole) and sample.find_recurring(whole + 1):
        return whole
    return None if 2 * len(sample.find_recurring(first)) > len(sample.cells[first]) else first


def _are_partial_headers(sample: Sample, upper: int) -> bool:
    if upper < 0 or upper + 2 >= len(sample.rows) or len(sample.rows[upper]) < sample.width:
        return False
    pair = (upper, upper + 1)
    named_count = len(sample.cells[upper] | sample.cells[upper + 1])
    is_partial = all(1 < len(set(sample.cells[row].values())) < named_count for row in pair)
    return is_partial and not sample.is_remark(upper) and not any(map(sample.is_data, pair))


def find_header_rows(sample: Sample) -> list[int]:
    """The indices of the rows that hold names: none, one, or two consecutive ones."""
    header = _find_worded_header(sample)
    header = _find_unworded_header(sample) if header is None else header
    if header is None:
        return []
    upper = next((row for row in (header - 1, header) if _are_partial_headers(sample, row)), None)
    return [header] if upper is None else [upper, upper + 1]


def join_names(rows: list[Row]) -> list[str]:
    """The names in one row, or in two. A name in the upper row also spans the blanks to its right."""
    upper, lower = ([normalise_text(cell) for cell in row] for row in (rows[0], rows[-1]))
    if len(rows) == 1:
        return upper
    names, spanning = [], ""
    for top, bottom in zip_longest(upper, lower, fillvalue=""):
        spanning = top or (spanning if bottom else "")
        # SurveyMonkey writes "Response" under every question that has no parts.
        parts = [spanning] if top and bottom in (top, "Response") else [spanning, bottom]
        names.append(" ".join(filter(None, parts)))
    return names
