"""Permutation tests of whether responses resemble one another within clusters, or in time order."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparse_core.arrays import Indices, Matrix, Vector

# A statistic must exceed that of every permutation, so a test has a level of 1 in this many.
_MAX_PERMUTATIONS = 2000
# On long tables the thresholds below are stricter than any level, so fewer permutations do.
_MIN_PERMUTATIONS, _PERMUTED_CELLS = 20, 5_000_000
# Weaker dependence changes a cross-validated R² by a point or two at most.
_MIN_INTRACLASS, _MIN_AUTOCORRELATION = 0.02, 0.1
_MIN_TIMESTAMPS = 8
# The evidence needed where only the order of the file suggests time: see `resembles_random_walk`.
_WALK_AUTOCORRELATION, _WALK_LAG, _WALK_GROWTH, _WALK_MIN_ROWS = 0.8, 4, 1.4, 30
# A series is sorted if fewer than this fraction of its steps go against the rest.
_MAX_REVERSALS = 0.2


def score_response(y: NDArray[Any], classifies: bool) -> Matrix:
    """Centred ranks, or class indicators, with a row for each observation."""
    scores = y[:, None] == np.unique(y) if classifies else pd.Series(y).rank().to_numpy()[:, None]
    return scores - scores.mean(axis=0)


def sum_by_label(scores: Matrix, labels: Indices) -> Matrix:
    return np.column_stack([np.bincount(labels, column) for column in scores.T])


def subtract_cluster_means(scores: Matrix, labels: Indices) -> Matrix:
    return scores - (sum_by_label(scores, labels) / np.bincount(labels)[:, None])[labels]


def compute_intraclass_correlation(scores: Matrix, labels: Indices) -> float:
    """The adjusted R² of centred `scores` on `labels`, which count from 0 with none unused."""
    sizes, total = np.bincount(labels), float(np.vdot(scores, scores))
    if total == 0 or len(sizes) == len(labels):
        return 0.0
    within = total - float(np.sum(sum_by_label(scores, labels) ** 2 / sizes[:, None]))
    return 1 - within / (len(labels) - len(sizes)) / (total / (len(labels) - 1))


def _compute_autocorrelation(series: Matrix) -> float:
    """At lag 1, by von Neumann's ratio, which a short trending series does not bias towards 0."""
    return 1 - float(np.sum(np.diff(series, axis=0) ** 2)) / (2 * float(np.vdot(series, series)) or np.inf)


def _exceeds_permutations(statistic: Callable[[Matrix], float], scores: Matrix, threshold: float) -> bool:
    observed, rng = statistic(scores), np.random.default_rng(0)
    count = int(np.clip(_PERMUTED_CELLS // scores.size, _MIN_PERMUTATIONS, _MAX_PERMUTATIONS))
    return observed >= threshold and all(statistic(rng.permutation(scores)) < observed for _ in range(count))


def is_clustered(scores: Matrix, labels: Indices) -> bool:
    return _exceeds_permutations(
        lambda values: compute_intraclass_correlation(values, labels), scores, _MIN_INTRACLASS
    )


def label_time_blocks(times: Indices) -> Indices:
    """Divide the T distinct `times`, which count from 0, into √T consecutive blocks."""
    count = int(times.max()) + 1
    return times * int(np.sqrt(count)) // count


def is_serially_correlated(scores: Matrix, times: Indices) -> bool:
    """Test neighbouring times, and blocks of times, which reveal a slow drift under heavy noise.

    Rows with equal `times` are summed, so their order in the file has no effect.
    """
    series = sum_by_label(scores, times) / np.sqrt(np.bincount(times))[:, None]
    series -= series.mean(axis=0)
    if len(series) < _MIN_TIMESTAMPS or np.abs(series).max() < 1e-6:
        return False
    blocks = label_time_blocks(np.arange(len(series)))
    return _exceeds_permutations(_compute_autocorrelation, series, _MIN_AUTOCORRELATION) or is_clustered(
        series, blocks
    )


def is_nearly_sorted(values: Vector) -> bool:
    steps = np.diff(values)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(rises + falls < 3 or min(rises, falls) < _MAX_REVERSALS * (rises + falls))


def resembles_random_walk(values: Vector) -> bool:
    """Whether `values` drift as a time series does, and not as the rows of a sorted file do.

    Sorting by the response leaves few reversals. Sorting by a predictor leaves independent noise between
    neighbours, whose differences do not grow with the lag.
    """
    if len(values) < _WALK_MIN_ROWS or is_nearly_sorted(values):
        return False
    near, far = (np.median(np.abs(values[lag:] - values[:-lag])) for lag in (1, _WALK_LAG))
    autocorrelation = _compute_autocorrelation(values[:, None] - values.mean())
    return bool(autocorrelation >= _WALK_AUTOCORRELATION and far > _WALK_GROWTH * near)
