"""Decide whether each column holds numbers, dates or text, and say which cells did not fit."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from sparse_core.arrays import Indices, Mask, Vector
from sparse_core.io.cells import Cells, Column
from sparse_core.io.table import Table
from sparse_core.io.values import DASHES, MISSING, DateOrder, find_synonyms, fold_case, parse_dates
from sparse_core.messages import Findings, format_list, on_lines, quote_name

_FEW_LEVELS, _MANY_LEVELS = 10, 1000
# With a larger fraction of other units, as in the sizes 1S, 1M and 2L, the values are codes.
_MAX_OTHER_UNITS = 0.2


def _is_scale(numbers: Indices, unparsed: Indices) -> bool:
    """A scale such as 0, 1, 2, 3+ is a category: its odd level is common, and no slip of the hand.

    Each argument holds how often each spelling of its kind occurs.
    """
    is_common = unparsed.sum() >= max(3, numbers.sum() / 20, 2 * len(unparsed))
    return bool(is_common and len(numbers) <= min(_FEW_LEVELS, numbers.sum() / 2))


def _expand_levels(levels: ExtensionArray, is_missing: Mask, column: Column) -> ExtensionArray:
    """The column with a level, or a gap, in location of each of its spellings."""
    return levels.take(np.where(is_missing, -1, np.arange(len(levels)))[column.positions], allow_fill=True)


class ColumnReader:
    """Reads columns of `cells`, whose rows lie on `lines`, and gathers `findings` as it goes."""

    def __init__(
        self,
        cells: Cells,
        lines: Indices,
        decimal: str,
        strict: bool = False,
        month_first: Collection[str] = (),
    ) -> None:
        self.cells, self.lines, self.decimal, self.strict = cells, lines, decimal, strict
        self.month_first, self.findings = month_first, Findings()
        self.date_orders: dict[str, DateOrder] = {}

    def _describe_cells(self, name: str, codes: Indices, rows: Mask) -> str:
        spellings = [self.cells.text.iat[code] for code in pd.unique(codes[rows])[:3]]
        return f"{quote_name(name)} ({format_list(spellings, quote_name)} on {on_lines(self.lines[rows])})"

    def read(self, name: str, column: Column) -> object:
        cells, distinct = self.cells, column.distinct
        number_count, date_count = column.count(cells.is_number), column.count(cells.is_date)
        word_count = column.count(cells.is_word) + date_count
        if 2 * date_count > number_count + word_count:
            return self.dates(name, column)
        if not number_count or 10 * number_count < word_count:
            return self.text(name, column)
        is_plain = cells.is_number[distinct] & ~cells.is_bound[distinct]
        if not is_plain.any():
            return self.text(name, column)
        is_other = ~is_plain & ~cells.is_numeric_missing[distinct]
        if number_count < word_count or _is_scale(column.counts[is_plain], column.counts[is_other]):
            cause, rows = "words are mixed with the numbers", is_other[column.positions]
        elif self._has_padded_codes(column):
            cause, rows = "leading zeros mark codes", cells.is_zero_padded[column.codes]
        elif (rows := self._find_mixed_units(column)).any():
            cause = "the numbers have different letters or units"
        else:
            return self.numbers(name, column.codes)
        self.findings.add(f"Read as text, as {cause}: {{}}.", self._describe_cells(name, column.codes, rows))
        return self.text(name, column)

    def _has_padded_codes(self, column: Column) -> bool:
        cells = self.cells
        return bool(column.count(cells.is_zero_padded)) and column.count(cells.is_digits) == column.count(
            cells.is_number
        )

    def _find_mixed_units(self, column: Column) -> Mask:
        """The rows that another unit would make missing, if they are too many to be slips."""
        cells, codes = self.cells, column.codes
        if (cells.unit[column.distinct] == "").all():
            return np.zeros(len(codes), bool)
        is_lost = (cells.unit[codes] != "") & np.isnan(cells.numbers(codes, self.decimal, self.strict))
        return is_lost & (is_lost.sum() > max(1, _MAX_OTHER_UNITS * column.count(cells.is_number)))

    def numbers(self, name: str, codes: Indices) -> Vector:
        cells = self.cells
        values = cells.numbers(codes, self.decimal, self.strict)
        if (unparsed := np.isnan(values) & ~cells.is_numeric_missing[codes]).any():
            location = self._describe_cells(name, codes, unparsed)
            self.findings.add("Entries that are not numbers were read as missing: {}.", location)
        if (
            is_censored := np.isfinite(values) & (cells.is_bound[codes] | cells.is_below_detection[codes])
        ).any():
            self.findings.add(
                "Values below a limit were read as half of it, and those above one as the limit: {}.",
                self._describe_cells(name, codes, is_censored),
            )
        respelt = (
            np.isfinite(values) & ~is_censored & ~(cells.is_plain[codes] & (values == cells.point[codes]))
        )
        if respelt.any():
            # Where there is one, show a value that the other decimal mark would change.
            row = (respelt * (1 + (cells.point[codes] != cells.comma[codes]))).argmax()
            example = (
                f"{quote_name(cells.text.iat[codes[row]])} on line {self.lines[row]} is {values[row]:.12g}"
            )
            self.findings.add("Read as numbers: {}.", f"{quote_name(name)} ({example})")
        return values

    def dates(self, name: str, column: Column) -> object:
        cells, distinct = self.cells, column.distinct
        is_date = cells.is_date[distinct]
        dates = np.full(len(distinct), np.datetime64("NaT", "us"))
        order = DateOrder.MONTH_FIRST if name in self.month_first else None
        dates[is_date], self.date_orders[name] = parse_dates(cells.text.iloc[distinct[is_date]], order)
        if self.date_orders[name] is DateOrder.GUESSED:
            is_first = np.arange(len(self.lines)) == is_date[column.positions].argmax()
            location = self._describe_cells(name, column.codes, is_first)
            self.findings.add(
                "Day and month are ambiguous, and the day was taken to come first: {}.", location
            )
        if (is_unparsed := np.isnat(dates) & ~cells.is_numeric_missing[distinct]).any():
            location = self._describe_cells(name, column.codes, is_unparsed[column.positions])
            self.findings.add("Entries that are not dates were read as missing: {}.", location)
        return dates[column.positions]

    def text(self, name: str, column: Column) -> object:
        cells, distinct = self.cells, column.distinct
        is_missing, is_respelt = cells.is_missing[distinct], cells.is_respelt[distinct].any()
        if len(distinct) > _MANY_LEVELS:
            return (
                _expand_levels(cells.text.array.take(distinct), is_missing, column)
                if is_respelt
                else column.written
            )
        words = cells.words(distinct)
        merged = self._merge_spellings(name, words, column.counts)
        is_dash = [word in DASHES and "+" not in words for word in words]
        if is_respelt or any(is_dash) or merged != words:
            return _expand_levels(pd.array(merged, dtype="str"), is_missing | is_dash, column)
        return column.written

    def _merge_spellings(self, name: str, levels: list[str], counts: Indices) -> list[str]:
        """Give Oslo, OSLO and oslo. their commonest spelling, but keep the genotypes AA and aa apart."""
        spellings: dict[str, dict[str, None]] = defaultdict(dict)
        keys = list(map(fold_case, levels))
        synonyms = find_synonyms(set(keys) - MISSING - DASHES)
        for position in np.argsort(-counts, kind="stable"):
            spellings[synonyms.get(keys[position], keys[position])][levels[position]] = None
        merged: dict[str, str] = {}
        for key, (usual, *others) in spellings.items():
            if not others or not key or key in MISSING:
                continue
            location = f"{quote_name(name)} ({format_list([usual, *others], quote_name)})"
            is_word = all(
                s.islower() or s.isupper() or s[1:].islower() or s.istitle() for s in [usual, *others]
            )
            if is_word and (len(key) > 2 or key == "no"):
                merged |= dict.fromkeys(others, usual)
                self.findings.add("Spellings of one word were taken as one level: {}.", location)
            else:
                self.findings.add(
                    "Levels that differ only in case or punctuation were kept apart: {}.", location
                )
        return [merged.get(level, level) for level in levels]


def coerce_to_numbers(table: Table, names: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The table's frame with these text columns as numbers, and notices of what was no number."""
    if not names:
        return table.frame, []
    reader = ColumnReader(Cells(table.frame[names]), table.lines, table.dialect.decimal)
    frame = table.frame.copy(deep=False)
    for name, column in zip(names, reader.cells.columns, strict=True):
        frame[name] = reader.numbers(name, column.codes)
    return frame, reader.findings.notices()
