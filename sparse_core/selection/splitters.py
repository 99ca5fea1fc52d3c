"""Divide rows into training and test sets: at random, by cluster, or forward in time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector, unmask
from sparse_core.errors import InputError
from sparse_core.model.problem import Observations

# Enough for a standard error, and few enough that neighbouring blocks are nearly independent.
_TIME_BLOCK_COUNT = 10


class Split(NamedTuple):
    """Row indices, each in increasing order."""

    train: Indices
    test: Indices


def _rank(values: Any) -> Indices:
    return np.unique(values, return_inverse=True)[1]


def _rank_classes(data: Observations) -> Indices:
    """Each row's class in sorted order, so that the choice of positive class does not change the folds."""
    return _rank(data.classes)[data.class_codes]


def _has_every_class(data: Observations, rows: Indices) -> bool:
    return data.class_codes is None or len(np.unique(data.class_codes[rows])) == len(data.classes or ())


def _split_by_label(labels: Indices, data: Observations) -> list[Split]:
    """One split for each label, counted from 0, that tests the rows with that label."""
    if not labels.any():
        raise InputError("All rows are in one fold. Cross-validation needs at least two.")
    for code, name in enumerate(data.classes or ()):
        members = labels[data.class_codes == code]
        if len(members) < 2 or members.min() == members.max():
            cause = "has only one row" if len(members) == 1 else "lies within one fold"
            raise InputError(
                f"The class {name!r} {cause}, so it is too rare to cross-validate. Merge or remove it."
            )
    return [
        Split(np.flatnonzero(labels != fold), np.flatnonzero(labels == fold))
        for fold in range(labels.max() + 1)
    ]


class Splitter(ABC):
    """How rows depend on one another, and so which of them may be used to predict which."""

    @abstractmethod
    def split(self, data: Observations, fold_count: int, seed: int) -> list[Split]:
        """Return at most `fold_count` splits, whose test sets are disjoint."""

    def split_halves(self, data: Observations, seed: int) -> list[Indices]:
        """Return two complementary halves of the rows, or those of them that can be fitted."""
        return [split.test for split in self.split(data, 2, seed)]

    def select_rows(self, rows: Indices) -> Self:
        """Return the splitter for a subset of the rows."""
        return self

    def label_independent_units(self, rows: Indices) -> Indices:
        """Label `rows` from 0. Rows with different labels count as independent in a standard error."""
        return np.arange(len(rows))


@dataclass(frozen=True)
class RandomSplitter(Splitter):
    """Independent rows. Folds are stratified by class; with fewer rows than folds, each row is a fold."""

    def split(self, data: Observations, fold_count: int, seed: int) -> list[Split]:
        order = np.random.default_rng(seed).permutation(len(data.y))
        if data.class_codes is not None:
            order = order[_rank_classes(data)[order].argsort(kind="stable")]
        labels = np.empty(len(order), np.int64)
        labels[order] = np.arange(len(order)) % fold_count
        return _split_by_label(labels, data)


@dataclass(frozen=True, eq=False)
class GroupedSplitter(Splitter):
    """Rows with the same entry of `clusters` are never separated."""

    clusters: Indices

    def split(self, data: Observations, fold_count: int, seed: int) -> list[Split]:
        clusters = _rank(self.clusters)
        order = np.random.default_rng(seed).permutation(clusters.max() + 1)
        if data.class_codes is not None:
            # Stratify by the rarest class of each cluster.
            codes = _rank_classes(data)
            rarity = np.bincount(codes).argsort().argsort()
            rarest = np.full(len(order), len(rarity))
            np.minimum.at(rarest, clusters, rarity[codes])
            order = order[rarest[order].argsort(kind="stable")]
        return _split_by_label(order.argsort()[clusters] % fold_count, data)

    def select_rows(self, rows: Indices) -> Self:
        return replace(self, clusters=self.clusters[rows])

    def label_independent_units(self, rows: Indices) -> Indices:
        return _rank(self.clusters[rows])


@dataclass(frozen=True, eq=False)
class ForwardSplitter(Splitter):
    """Expanding windows: the later half of the times is tested, each window from the times before it.

    Parameters
    ----------
    times : ndarray of shape (row_count,)
        Rank of each row's time. Rows with equal times stay together, and a row with -1 is in no split.
    embargo : int
        Number of times excluded between each training set and its test window.
    series : ndarray of shape (row_count,), optional
        For a panel, the label of each row's series, within which the baselines look back.
    """

    times: Indices
    embargo: int = 0
    series: Indices | None = None

    def _get_rows(self, timestamps: Indices) -> Indices:
        return np.flatnonzero(np.isin(self.times, timestamps))

    @property
    def _timestamps(self) -> Indices:
        return np.unique(self.times[self.times >= 0])

    def split(self, data: Observations, fold_count: int, seed: int) -> list[Split]:
        timestamps = self._timestamps
        tested = np.arange((len(timestamps) + self.embargo) // 2, len(timestamps))
        if len(timestamps) < self.embargo + 4:
            raise InputError(
                f"Forward validation with a gap of {self.embargo} needs {self.embargo + 4} distinct times; "
                f"got {len(timestamps)}."
            )
        splits = [
            Split(self._get_rows(timestamps[: window[0] - self.embargo]), self._get_rows(timestamps[window]))
            for window in np.array_split(tested, min(fold_count, len(tested)))
        ]
        splits = [split for split in splits if _has_every_class(data, split.train)]
        if len(splits) < 2:
            raise InputError(
                "A class first occurs too late for forward validation. Merge it with another, or choose "
                "random validation."
            )
        return splits

    def split_halves(self, data: Observations, seed: int) -> list[Indices]:
        """One half is a contiguous block of time. Interleaved halves would share every spurious trend."""
        timestamps = self._timestamps
        rotated = np.roll(timestamps, np.random.default_rng(seed).integers(len(timestamps)))
        halves = map(self._get_rows, np.array_split(rotated, 2))
        return [rows for rows in halves if len(rows) > 1 and _has_every_class(data, rows)]

    def select_rows(self, rows: Indices) -> Self:
        return replace(
            self, times=self.times[rows], series=None if self.series is None else self.series[rows]
        )

    def label_independent_units(self, rows: Indices) -> Indices:
        ranks = _rank(self.times[rows])
        return _rank(ranks * _TIME_BLOCK_COUNT // (ranks.max() + 1))

    def average_history(self, values: Matrix, weights: Vector | None, window: int) -> Matrix:
        """Each row's mean of `values` at its series' last `window` times before the embargo, or NaN."""
        series = np.zeros_like(self.times) if self.series is None else _rank(self.series)
        stride = self.times.max() + 1
        keys = np.where(self.times >= 0, series * stride + self.times, -1)
        cell_keys, cells = np.unique(keys, return_inverse=True)
        weights = np.ones(len(keys)) if weights is None else weights
        # Centring keeps the digits that differences of running sums would lose.
        centre = values.mean(axis=0)
        terms = np.column_stack([weights, weights[:, None] * (values - centre)])
        sums = np.column_stack([np.append(0, np.bincount(cells, term).cumsum()) for term in terms.T])
        stop = cell_keys.searchsorted(keys - self.embargo)
        start = np.clip(cell_keys.searchsorted(series * stride), stop - window, stop)
        totals = sums[stop] - sums[start]
        return centre + totals[:, 1:] / np.where(totals[:, :1] > 0, totals[:, :1], np.nan)


def encode_labels(labels: Any, row_count: int, name: str) -> Indices:
    """Number a caller's fold or cluster labels from 0."""
    from pandas import isna  # Imported here, as arrays alone need no pandas.

    values = unmask(labels)
    if values.shape != (row_count,):
        raise InputError(f"{name} has {values.size} labels for {row_count} rows. Give a label for each row.")
    if isna(values).any():
        raise InputError(f"{name} holds a missing label. Give a label for each row.")
    return _rank(values.astype(str) if values.dtype == object else values)


def _check_split(pair: Any, row_count: int) -> Split:
    train, test = (np.sort(np.arange(row_count)[np.asarray(rows)]) if len(rows) else rows for rows in pair)
    if len(train) < 2 or not len(test) or np.isin(test, train).any():
        raise InputError("Each split needs two training rows, a test row, and no row that is in both.")
    return Split(train, test)


def build_splits(folds: Any, data: Observations, seed: int) -> list[Split]:
    """Interpret `folds`: a count, a label for each row, or (train, test) pairs of row indices."""
    if isinstance(folds, list | tuple) and folds and isinstance(folds[0], tuple) and np.ndim(folds[0][0]):
        return [_check_split(pair, len(data.y)) for pair in folds]
    if np.ndim(folds):
        return _split_by_label(encode_labels(folds, len(data.y), "folds"), data)
    if np.asarray(folds).dtype.kind not in "iu" or folds < 2:
        raise InputError(f"Cross-validation needs a whole number of folds, at least 2, not {folds!r}.")
    return RandomSplitter().split(data, int(folds), seed)
