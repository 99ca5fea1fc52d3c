"""What the cells that are not plain numbers could mean. Each distinct spelling is examined once."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from sparse_core.arrays import Indices, Mask, Vector
from sparse_core.io.values import (
    AMBIGUOUS,
    BELOW_DETECTION,
    DATE,
    MISSING,
    NUMERIC_MISSING,
    TOTAL,
    normalise_text,
    parse_number,
)

# Beyond this a square overflows, so the value is as good as infinite.
MAX_MAGNITUDE = 1e150
_PLAIN_NUMBER = r"[-+]?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_UNTIDY, _NUMERAL = r"(?s:.*(?:[^ -~]|  ).*| .*|.* )", "(?s:[^A-Za-z]{0,4}[0-9０-９].*)"
_MISSING = (
    f"(?i:{'|'.join(re.escape(gap) for gap in sorted(NUMERIC_MISSING | BELOW_DETECTION) if gap.isascii())})"
)
_MORE_THAN_A_WORD = "|".join([_UNTIDY, _NUMERAL, _MISSING, DATE, TOTAL])
_SAMPLE_ROWS = 5000
_FRACTION_UNITS = {"%": 100, "‰": 1000}


def _match_pattern(text: pd.Series, among: Mask, pattern: str) -> Mask:
    matches = among.copy()
    # Arrow compiles the pattern at every call, which on a file of numbers would be most of the work.
    if among.any():
        matches[among] = (text if among.all() else text[among]).str.fullmatch(pattern)
    return matches


@dataclass(frozen=True)
class Column:
    """`written` has the spellings `distinct[positions]`. Most questions need only those and their counts."""

    written: ExtensionArray
    distinct: Indices
    positions: Indices

    @cached_property
    def codes(self) -> Indices:
        return self.distinct[self.positions]

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.positions)

    def count(self, spellings: Mask) -> int:
        """How many rows have one of these spellings."""
        marked = spellings[self.distinct]
        return int(self.counts[marked].sum()) if marked.any() else 0

    def keep(self, rows: Mask) -> Column:
        positions, used = pd.factorize(self.positions[rows])
        return Column(self.written[rows], self.distinct[used], positions)


def _factorize_column(written: ExtensionArray) -> tuple[Indices, ExtensionArray]:
    """A column that begins without one repeat holds identifiers, and is not worth searching for any."""
    if len(written) > _SAMPLE_ROWS == len(written[:_SAMPLE_ROWS].unique()):
        return np.arange(len(written)), written
    return written.factorize(use_na_sentinel=False)


def _concatenate(arrays: Iterable[ExtensionArray | pa.Array]) -> pa.Array:
    """In one piece, because Arrow would compile each pattern once for every piece."""
    chunks = [chunk for array in arrays for chunk in pa.chunked_array(pa.array(array)).chunks]
    return pa.chunked_array(chunks, pa.large_string()).combine_chunks()


def _factorize(frame: pd.DataFrame) -> tuple[list[Column], pd.Series]:
    """The columns and their spellings: first those that may be shared, then the identifiers."""
    written = [column.array for _, column in frame.items()]
    found = list(map(_factorize_column, written))
    own = [spellings for _, spellings in found]
    is_id = np.array([spellings is each for spellings, each in zip(own, written, strict=True)], bool)
    shared = _concatenate(compress(own, ~is_id)).dictionary_encode(null_encoding="encode")
    text = _concatenate([shared.dictionary, *compress(own, is_id)])
    codes = np.concatenate([shared.indices.to_numpy(), np.arange(len(shared.dictionary), len(text))])
    order = is_id.argsort(kind="stable")
    distinct = dict(zip(order, np.split(codes, np.cumsum([len(own[j]) for j in order])), strict=False))
    columns = [Column(written[j], distinct[j], positions) for j, (positions, _) in enumerate(found)]
    return columns, pd.Series(text, dtype="str")


def _apply_units(values: Vector, units: NDArray[Any]) -> Vector:
    """Turn percentages into fractions, and values in another unit than their column's into NaN."""
    if not (has_unit := units != "").any():
        return values
    kinds, counts = np.unique(units[has_unit], return_counts=True)
    unit, is_majority = kinds[counts.argmax()], 2 * counts.max() >= np.isfinite(values).sum()
    # Among bare numbers, "5 m" may be in another unit, or five million.
    values = np.where(has_unit & ((units != unit) | (unit.isalpha() and not is_majority)), np.nan, values)
    if divisor := _FRACTION_UNITS.get(unit):
        # Bare numbers above 1 are percentages too, and the commoner spelling sets the column's scale.
        is_mixed = (np.abs(values[~has_unit]) > 1).any()
        return np.where(is_majority if is_mixed else has_unit, values / divisor, values)
    return values


class Cells:
    """The spellings that `columns` use. Their codes index every other attribute."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.rows, self._words = len(frame), dict[bytes, list[str]]()
        self.columns, written = _factorize(frame)
        self.text = written.fillna("")
        # One search sets aside the plain words, of which there can be millions.
        odd = np.flatnonzero(_match_pattern(self.text, np.ones(len(written), bool), _MORE_THAN_A_WORD))
        text, every = self.text.iloc[odd], np.ones(len(odd), bool)

        def spread(among_odd: Mask) -> Mask:
            among_all = np.zeros(len(written), bool)
            among_all[odd] = among_odd
            return among_all

        untidy = _match_pattern(text, every, _UNTIDY)
        if untidy.any():
            text[untidy] = [normalise_text(cell) for cell in text[untidy].tolist()]
            self.text[spread(untidy)] = text[untidy].array
        lower, given = text.str.lower(), written.iloc[odd]
        is_missing, is_date = lower.isin(MISSING).to_numpy(), _match_pattern(text, every, DATE)
        self.is_missing, self.is_numeric_missing = (
            spread(is_missing),
            spread(lower.isin(NUMERIC_MISSING).to_numpy()),
        )
        self.is_respelt = spread((is_missing | (text != given).to_numpy()) & given.notna().to_numpy())
        self.is_below_detection = spread(lower.isin(BELOW_DETECTION).to_numpy())
        self.is_digits = spread(_match_pattern(text, every, "[0-9]+"))
        self.is_zero_padded = spread(_match_pattern(text, every, "0[0-9]+"))
        self.is_date, self.is_total = spread(is_date), spread(_match_pattern(text, every, TOTAL))

        numeral = _match_pattern(text, ~is_date, _NUMERAL)
        is_plain = _match_pattern(text, numeral, _PLAIN_NUMBER)
        easy = is_plain & ~_match_pattern(text, is_plain, AMBIGUOUS)
        self.is_plain = spread(is_plain)
        self.point, self.comma = np.full((2, len(written)), np.nan)
        self.point[odd[easy]] = text[easy].astype(float)
        whole = odd[_match_pattern(text, easy, "[^.]*")]
        self.comma[whole] = self.point[whole]
        self.unit = np.zeros(len(written), np.dtypes.StringDType())
        hard = numeral & ~easy
        for code, cell in zip(odd[hard], text[hard].tolist(), strict=True):
            self.point[code], self.comma[code], self.unit[code] = parse_number(cell)
        self.is_number: Mask = np.isfinite(self.point) | np.isfinite(self.comma)
        self.is_bound: Mask = np.strings.startswith(self.unit, "<") | np.strings.startswith(self.unit, ">")
        self.is_word: Mask = ~(
            self.is_number | self.is_numeric_missing | self.is_date | self.is_below_detection
        )

    def words(self, codes: Indices) -> list[str]:
        """These spellings. The many columns of a wide table mostly have the same few."""
        if (key := codes.tobytes()) not in self._words:
            self._words[key] = self.text.array.take(codes).tolist()
        return self._words[key]

    def codes(self, rows: Indices) -> Indices:
        """The spellings in these rows, with a column for each of `columns`."""
        codes = [column.distinct[column.positions[rows]] for column in self.columns]
        return np.array(codes, np.int64).reshape(len(codes), len(rows)).T

    def count_per_row(self, spellings: Mask, columns: Iterable[Column]) -> Indices:
        """For each row, how many of these columns have one of these spellings."""
        count_per_row = np.zeros(self.rows, np.int64)
        for column in columns:
            if (marked := spellings[column.distinct]).any():
                count_per_row += marked[column.positions]
        return count_per_row

    def numbers(self, codes: Indices, decimal: str, strict: bool = False) -> Vector:
        """The values of one column, with NaN for whatever is no number in the column's usual unit.

        A value such as 1,234 follows the decimal mark that its column shows, or else `decimal`.
        With `strict` there is no other decimal mark than `decimal`.
        """
        point, comma = self.point[codes], self.comma[codes]
        lead = 0 if strict else np.isnan(point).sum() - np.isnan(comma).sum()
        usual, other = (comma, point) if lead > 0 or (lead == 0 and decimal == ",") else (point, comma)
        values = usual if strict else np.where(np.isnan(usual), other, usual)
        units = self.unit[codes]
        values = _apply_units(values, np.strings.lstrip(units, "<>"))
        values = np.where(np.abs(values) > MAX_MAGNITUDE, np.nan, values)
        # Half of a detection limit is the usual substitute, and lies within the known range.
        values[np.strings.startswith(units, "<") & (values > 0)] /= 2
        if (is_undetected := self.is_below_detection[codes]).any() and (values > 0).any():
            values[is_undetected] = values[values > 0].min() / 2
        return values
