"""Find the columns that structure a table's rows: times, and identifiers of repeated units."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sparse_core.arrays import Indices, Matrix
from sparse_core.data.roles import MIN_UNIT_COUNT, is_date_column, is_unit_identifier
from sparse_core.errors import InputError
from sparse_core.messages import quote_name
from sparse_core.selection.dependence import (
    compute_intraclass_correlation,
    is_clustered,
    is_nearly_sorted,
    sum_by_label,
)

_CALENDAR_UNITS = ("year", "quarter", "month", "week", "day", "hour")
_TIME_NAME = re.compile(
    rf"(t|yr|time|time.?step|step|period|wave|visit|session|{'|'.join(_CALENDAR_UNITS)})s?"
    r"([\W_]?(id|no|nr|num|number|index))?|年|年度|月|日|時刻",
    re.I,
)
_CLUSTER_NAME = re.compile(
    r"(school|classroom|hospital|clinic|cent(re|er)|site|village|household|family|litter|cage|plot|batch|firm"
    r"|company|cluster)([\W_]?(no|nr|num|number|code|name))?",
    re.I,
)
_BIRTH_NAME = re.compile(r"birth|born|(^|[\W_])dob($|[\W_])|生年", re.I)
_PERIOD = r"(?i)^([12][0-9]{3})(?:\W?[qmwh]|\W)([0-9]{1,2})$"
# Key columns without a telling name come first in a file; examining all of a wide table would take seconds.
_MAX_EXAMINED_COLUMNS = 40
# A panel has a row for at least this fraction of the pairs of a unit and a time.
_MIN_PANEL_DENSITY = 0.5
# A numeric column indexes time only if this fraction of its steps have the usual length.
_MIN_REGULAR_STEPS = 0.6
# Undated rows are in no fold, so a column is chosen automatically only if they are few.
_MIN_DATED_FRACTION = 0.9
# This many columns that are constant within a unit are enough for a model to recognise the unit.
_MIN_UNIT_ATTRIBUTES = 3
# With fewer clusters a standard error means little; with this many more, grouping costs no precision.
_MIN_CLUSTERS, _AMPLE_CLUSTERS = 5, 20


@dataclass(frozen=True, eq=False)
class Key:
    """A column, with each row's label counted from 0. Times are ranks, and a missing time is -1."""

    name: str
    labels: Indices

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1


@dataclass(frozen=True, eq=False)
class Clustering(Key):
    """`correlation` is the response's within clusters; `is_dependent` says whether that is beyond chance."""

    correlation: float
    is_dependent: bool


def label_clusters(column: pd.Series) -> Indices:
    """Rows without a value are unrelated, so each is a cluster of its own."""
    labels, values = pd.factorize(column)
    labels[labels < 0] = len(values) + np.arange(np.count_nonzero(labels < 0))
    return labels


def _parse_periods(column: pd.Series) -> pd.Series | None:
    """Text such as 2021Q3 or 2021-W07 as numbers in time order; None for other text."""
    parts = column.dropna().head(1).str.extract(_PERIOD)
    if parts.isna().any(axis=None) or (parts := column.str.extract(_PERIOD))[0].count() < column.count():
        return None
    return 100 * parts[0].astype(float) + parts[1].astype(float)


def _parse_digits(column: pd.Series) -> pd.Series:
    """Text such as the months 01 to 12 as numbers, and any other column as it is."""
    return (
        column.astype(float)
        if column.dtype == "str" and column.dropna().str.fullmatch("[0-9]+").all()
        else column
    )


def rank_times(column: pd.Series) -> Indices:
    values = _parse_digits(column)
    values = values if values.dtype.kind in "iufM" else _parse_periods(column)
    if values is None:
        raise InputError(
            f"The time column {quote_name(column.name)} holds text such as "
            f"{quote_name(column.dropna().iloc[0])}, "
            "which has no order. Choose a column of dates, numbers, or periods such as 2021Q3."
        )
    return pd.factorize(values, sort=True)[0]


def _is_regular(column: pd.Series) -> bool:
    steps = np.diff(np.unique(column.dropna()))
    return len(steps) > 0 and np.isclose(steps, np.median(steps), rtol=0.1).mean() >= _MIN_REGULAR_STEPS


def _is_panel(units: Key, times: Key) -> bool:
    row_count = len(units.labels)
    if not _MIN_PANEL_DENSITY * units.count * times.count <= row_count <= units.count * times.count:
        return False
    return times.count > 1 and len(pd.unique(units.labels * (times.count + 1) + times.labels)) == row_count


@dataclass(frozen=True, eq=False)
class RowStructure:
    """The candidate keys of `frame`, which holds the rows in use, without the response."""

    frame: pd.DataFrame
    # The response's ranks or class indicators, centred.
    scores: Matrix
    # The columns that are left out as identifiers or free text.
    identifiers: frozenset[str]

    @cached_property
    def _text_columns(self) -> list[str]:
        names = [name for name, dtype in self.frame.dtypes.items() if dtype.kind not in "iufM"]
        return names[:_MAX_EXAMINED_COLUMNS]

    @cached_property
    def _dates(self) -> list[Key]:
        names = [name for name, dtype in self.frame.dtypes.items() if is_date_column(self.frame, name, dtype)]
        names += [name for name in self._text_columns if _parse_periods(self.frame[name]) is not None]
        keys = [Key(name, rank_times(self.frame[name])) for name in names if not _BIRTH_NAME.search(name)]
        return [key for key in keys if np.mean(key.labels >= 0) >= _MIN_DATED_FRACTION]

    @cached_property
    def _numeric_times(self) -> list[Key]:
        """Numbers with a name such as year. A calendar that is spread over several columns comes first."""
        names = [name for name in self.frame if _TIME_NAME.fullmatch(name) and self.frame[name].notna().all()]
        columns = {name: _parse_digits(self.frame[name]) for name in names}
        names = [
            name for name, column in columns.items() if column.dtype.kind in "iuf" and _is_regular(column)
        ]
        calendar = [name for unit in _CALENDAR_UNITS for name in names if name.lower() == unit]
        keys = [Key(name, rank_times(self.frame[name])) for name in names]
        if len(calendar) > 1:
            keys.insert(0, Key(", ".join(calendar), self.frame.groupby(calendar).ngroup().to_numpy()))
        return keys

    @cached_property
    def _repeating_columns(self) -> list[Key]:
        """Columns of text or whole numbers in which some value recurs."""
        named = [name for name in self.frame if name in self.identifiers]
        names = dict.fromkeys([*named, *self._text_columns, *self.frame.columns[:_MAX_EXAMINED_COLUMNS]])
        dates, keys = {key.name for key in self._dates}, []
        for name in names:
            column = self.frame[name]
            is_discrete = column.dtype.kind not in "fM" or (
                column.dtype.kind == "f" and not (column % 1).any()
            )
            if is_discrete and name not in dates and not _TIME_NAME.fullmatch(name):
                keys.append(Key(name, label_clusters(column)))
        return [key for key in keys if 1 < key.count < len(self.frame)]

    def find_series(self, times: Key) -> Key | None:
        """The column that, with `times`, identifies each row of a panel."""
        return next((key for key in self._repeating_columns if _is_panel(key, times)), None)

    def find_times(self) -> list[Key]:
        """Dates, then numbers that index a series or a panel. A year that is an attribute does neither."""
        is_index = (key.count == len(self.frame) or self.find_series(key) for key in self._numeric_times)
        return [*self._dates, *(key for key, keep in zip(self._numeric_times, is_index, strict=True) if keep)]

    def _count_attributes(self, units: Key) -> int:
        """The number of other columns that vary between `units` and never within them."""
        others = self.frame.iloc[:, :_MAX_EXAMINED_COLUMNS].drop(columns=units.name, errors="ignore")
        first_rows = np.unique(units.labels, return_index=True)[1][units.labels]
        codes = (pd.factorize(column)[0] for _, column in others.items())
        return sum(bool(each.any()) and np.array_equal(each, each[first_rows]) for each in codes)

    def _is_code(self, key: Key) -> bool:
        """Whether the values label units. The response follows a quantity, such as a dose, in order."""
        column = self.frame[key.name]
        if column.dtype.kind not in "iuf":
            return True
        means = sum_by_label(self.scores, key.labels)[:, 0] / np.bincount(key.labels)
        values = column.groupby(key.labels).first().to_numpy()
        return not is_nearly_sorted(means[values.argsort()].round(9))

    def _find_unit_keys(self) -> Iterator[tuple[Key, bool]]:
        """Yield each column that may identify units, and whether that is certain without the response."""
        row_count, times = len(self.frame), [*self._dates, *self._numeric_times]
        for key in self._repeating_columns:
            if key.name in self.identifiers:
                yield key, is_unit_identifier(key.name)
            elif key.count < MIN_UNIT_COUNT or 2 * key.count > row_count:
                continue
            elif any(_is_panel(key, each) for each in times):
                yield key, True
            elif (correlation := compute_intraclass_correlation(self.scores, key.labels)) > 0:
                is_unit = key.count**2 >= row_count and (
                    _CLUSTER_NAME.fullmatch(key.name) or self._count_attributes(key) >= _MIN_UNIT_ATTRIBUTES
                )
                if (correlation > 1 - 1e-9 or is_unit) and self._is_code(key):
                    yield key, False

    def measure_clustering(self, key: Key) -> Clustering:
        correlation = compute_intraclass_correlation(self.scores, key.labels)
        return Clustering(key.name, key.labels, correlation, is_clustered(self.scores, key.labels))

    def find_clusters(self, is_required: bool = False) -> Clustering | None:
        """The repeated unit within which the most rows are redundant. `is_required` waives the evidence."""
        candidates = []
        for key, is_certain in self._find_unit_keys():
            clustering = self.measure_clustering(key)
            is_usable = key.count >= _MIN_CLUSTERS and 2 * np.bincount(key.labels).max() <= len(key.labels)
            is_needed = clustering.is_dependent or (is_certain and key.count >= _AMPLE_CLUSTERS)
            if is_required or (is_usable and is_needed):
                candidates.append(clustering)
        return max(
            candidates, key=lambda each: each.correlation * (len(each.labels) - each.count), default=None
        )

    def find_clustered_date(self) -> Clustering | None:
        """A date whose rows resemble one another, as a batch's do, without following earlier dates."""
        keys = [Key(key.name, label_clusters(self.frame[key.name])) for key in self._dates]
        candidates = (self.measure_clustering(key) for key in keys if key.count >= MIN_UNIT_COUNT)
        return next((each for each in candidates if each.is_dependent), None)
