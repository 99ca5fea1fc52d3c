"""Rows among the data that are not data: totals, footnotes and repeated headers."""

import re
from itertools import compress

import numpy as np
import pandas as pd

from sparse_core.arrays import Indices, Mask, Vector
from sparse_core.io.cells import Cells
from sparse_core.messages import on_lines

_AVERAGE = r"(?i)(?:mean|average|avg|mittelwert|平均):?"
_REMARK = r"(?i)(?:sources?|notes?)\b.*:|[*#`©※]"
_LAST_ROWS = 10


def _match_summary(row: Vector, summary: Vector) -> Mask:
    """For each number in the row, whether it is the summary of its column, to within rounding."""
    return np.isclose(row, summary, rtol=2e-3, atol=5e-3)[np.isfinite(row)]


def _is_bare_total(row: Vector, above: pd.DataFrame) -> bool:
    # One value that is far from its column's sum settles it, which spares a clean file most of a pass.
    filled = np.flatnonzero(np.isfinite(row))
    for columns in (filled[:1], filled):
        if (
            len(above) < 5
            or not _match_summary(row[columns], above.iloc[:, columns].astype(float).sum().to_numpy()).all()
        ):
            return False
    stands_out = np.abs(row) > above.abs().max().to_numpy()
    return len(filled) > 0 and stands_out.sum() >= min(len(filled), 2)


def _find_split_footnote(cells: Cells, last_rows: Indices, unparsed_counts: Indices) -> Indices:
    """A note spread over the cells of several final rows: no number, no known level, and a misplaced word.

    `last_rows` are the final rows that hold no number, from the bottom up.
    """
    for index, row in enumerate(last_rows):
        entries = ((column, column.positions[row]) for column in cells.columns)
        if any(
            cells.is_word[column.distinct[level]] and column.counts[level] > 1 for column, level in entries
        ):
            last_rows = last_rows[:index]
            break
    return last_rows if len(last_rows) > 1 and unparsed_counts[last_rows].any() else last_rows[:0]


@np.errstate(over="ignore", invalid="ignore")
def find_extra_rows(
    values: pd.DataFrame, cells: Cells, lines: Indices, decimal: str
) -> tuple[Mask, list[str]]:
    """Which rows to keep. `values` holds the columns that are not in `cells`."""
    columns, is_value = cells.columns, cells.is_number | cells.is_date
    numeric = np.array([column.count(is_value) > column.count(cells.is_word) for column in columns], bool)
    has_several = numeric.sum() + values.shape[1] > 1
    if worded := [cells.numbers(each.codes, decimal) for each in columns if each.count(cells.is_number)]:
        values = pd.concat([values, pd.DataFrame(np.transpose(worded), values.index)], axis=1)

    def has_no_value(rows: Indices, codes: Indices) -> Mask:
        return np.isnan(values.iloc[rows].to_numpy(float)).all(axis=1) & ~is_value[codes].any(axis=1)

    notes, totals = np.zeros((2, len(lines)), dtype=bool)
    unparsed = cells.count_per_row(cells.is_word, compress(columns, numeric))
    if has_several and len(rows := np.flatnonzero(unparsed)):
        codes = cells.codes(rows)
        is_word = cells.is_word[codes]
        is_label = (is_word.sum(axis=1) == 1) & is_word[:, 0]
        notes[rows] = ((unparsed[rows] > 1) | is_label) & has_no_value(rows, codes)
    says_total = cells.count_per_row(cells.is_total, columns) > 0
    can_label_total = numeric | np.array([column.count(cells.is_total) == 1 for column in columns], bool)
    last = np.arange(len(lines) - 1, max(len(lines) - _LAST_ROWS, 1), -1)
    last_codes = cells.codes(last)
    notes[
        _find_split_footnote(
            cells, last[: np.append(has_no_value(last, last_codes), False).argmin()], unparsed
        )
    ] = True
    for row, codes, is_blank in zip(last, last_codes, has_no_value(last, last_codes), strict=True):
        words = codes[cells.is_word[codes]]
        labels = cells.text.iloc[words[:3]].tolist()
        numbers, above = values.iloc[row].to_numpy(float), values.iloc[:row]
        is_remark = bool(labels) and re.match(_REMARK, labels[0]) is not None
        is_set_apart, is_alone = lines[row] > lines[row - 1] + 1, len(words) == 1 and is_blank
        if notes[row] or sum(map(bool, (is_remark, is_set_apart, is_alone))) >= 2:
            notes[row] = True
        elif (cells.is_total[codes] & can_label_total).any():
            totals[row] = True
        elif any(re.fullmatch(_AVERAGE, label) for label in labels):
            agrees = _match_summary(numbers, above[~says_total[:row]].mean().to_numpy())
            totals[row] = 2 * agrees.sum() > len(agrees)
        else:
            totals[row] = _is_bare_total(numbers, above)
        if not (notes[row] or totals[row]):
            break
    totals |= (cells.count_per_row(cells.is_total, compress(columns, numeric)) > 0) & ~notes
    doubtful = says_total & ~totals & ~notes
    phrases = (
        (notes, "Left out {}: a note or a repeated header."),
        (totals, "Left out {}: totals or averages of the rows above."),
        (doubtful, "Kept {}, where a cell says 'total'. If that sums other rows, remove it from the file."),
    )
    return ~(notes | totals), [phrase.format(on_lines(lines[rows])) for rows, phrase in phrases if rows.any()]
