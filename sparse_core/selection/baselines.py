"""What a model must beat: the null model, and for rows in time order the latest responses."""

from collections.abc import Sequence

import numpy as np

from sparse_core.arrays import Array, Indices
from sparse_core.model.penalties import L1
from sparse_core.regression.fitting import Specification
from sparse_core.selection.folds import compute_total_loss
from sparse_core.selection.splitters import ForwardSplitter, Split, Splitter

NO_PREDICTORS, NO_CHANGE, RECENT_AVERAGE = BASELINES = ("No predictors", "No change", "Recent average")
# A repeated class or zero count has infinite deviance when it is wrong, so it is mixed with the null mean.
_HISTORY_WEIGHTS = (0.6, 0.9, 0.99)
# Under heavy noise the last value is a poor baseline, which unrelated trends beat by tracking the level.
_WINDOWS = (1, 3, 10, 30, 100)


def _predict_null(spec: Specification, train: Indices, rows: Indices) -> Array:
    data = spec.data
    null = spec.with_columns(np.zeros((len(data.y), 1)), L1()).select_rows(train).fit(1.0)
    return null.linear(np.zeros((len(rows), 1)), None if data.offset is None else data.offset[rows])


def _predict_from_history(spec: Specification, splitter: ForwardSplitter, null: Array, window: int) -> Array:
    """Linear predictors, of shape (rows, candidates[, classes]), from the last `window` times.

    `null` is the null model's linear predictor, through which any offset enters.
    """
    data, family = spec.data, spec.data.family
    recent, recent_null = (
        splitter.average_history(values.reshape(len(null), -1), data.weights, window).reshape(null.shape)
        for values in (data.y, family.mean(null))
    )
    is_known = ~np.isnan(recent.reshape(len(null), -1)[:, 0])
    recent, recent_null = recent[is_known], recent_null[is_known]
    shift = null[is_known] - family.link(recent_null)
    weights = _HISTORY_WEIGHTS if np.isfinite(family.bounds).any() else (1.0,)
    candidates = np.repeat(null[:, None], len(weights), axis=1)
    for index, weight in enumerate(weights):
        candidates[is_known, index] = shift + family.link(weight * recent + (1 - weight) * recent_null)
    return candidates


def _predict_time_baselines(
    spec: Specification, splitter: ForwardSplitter, rows: Indices
) -> dict[str, Array]:
    """The window and the weight are chosen on the test `rows`, which can only favour the baseline."""
    every_row = np.arange(len(spec.data.y))
    null, best = _predict_null(spec, every_row, every_row), []
    for window in _WINDOWS:
        candidates = _predict_from_history(spec, splitter, null, window)[rows]
        losses = compute_total_loss(spec.data, rows, candidates)
        best.append((losses.min(), candidates[:, losses.argmin()]))
    index = int(np.argmin([loss for loss, _ in best]))
    return {NO_CHANGE: best[0][1]} | ({RECENT_AVERAGE: best[index][1]} if index else {})


def predict_baselines(spec: Specification, splitter: Splitter, splits: Sequence[Split]) -> dict[str, Array]:
    """Each baseline's linear predictor for the test rows of `splits`, one split after another."""
    baselines = {NO_PREDICTORS: np.concatenate([_predict_null(spec, *split) for split in splits])}
    if isinstance(splitter, ForwardSplitter):
        baselines |= _predict_time_baselines(spec, splitter, np.concatenate([test for _, test in splits]))
    return baselines
