"""Score several models and their baselines on the same test rows, and test their differences."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr, stdtrit

from sparse_core.arrays import Array, Indices, Matrix, Vector
from sparse_core.model.problem import Observations
from sparse_core.selection.baselines import BASELINES, predict_baselines
from sparse_core.selection.cross_validation import CrossValidation
from sparse_core.selection.metrics import compute_auc, predict_classes
from sparse_core.selection.pipeline import FittingPipeline
from sparse_core.selection.splitters import Split

# One model is called better at the level of two normal standard errors: 2.3%, one-sided.
_CONFIDENCE = ndtr(2.0)


@dataclass(frozen=True)
class Score:
    label: str
    loss: float
    se: float
    # 1 − loss / the best baseline's loss. For Gaussian rows without a time order, the held-out R².
    explained: float
    accuracy: float | None
    variables: float
    auc: float | None = None
    log_loss: float | None = None


@dataclass(frozen=True)
class Predictions:
    """A model's linear predictor for the test rows of each split in turn, and its mean size."""

    linear: Array
    variable_count: float


@dataclass(frozen=True)
class HeldOutScores:
    """The score of each model in `predictions`, in that order."""

    scores: tuple[Score, ...]
    loss_name: str
    splits: Sequence[Split] = field(repr=False)
    predictions: dict[str, Predictions] = field(repr=False)
    # Of the models' mean losses, estimated from this many independent rows, clusters or blocks of time.
    covariance: Matrix = field(repr=False)
    unit_count: int

    def get_score(self, label: str) -> Score:
        return self.scores[list(self.predictions).index(label)]

    @property
    def baselines(self) -> list[Score]:
        """The best first."""
        scores = [score for score in self.scores if score.label in BASELINES]
        return sorted(scores, key=lambda score: score.loss)

    def beats(self, first: Score, second: Score) -> bool:
        """Whether the first has the lower loss, by a paired t test."""
        contrast = np.array([(score is second) - (score is first) for score in self.scores])
        se = max(contrast @ self.covariance @ contrast, 0.0) ** 0.5
        return bool(second.loss - first.loss > stdtrit(self.unit_count - 1, _CONFIDENCE) * se)

    def has_clear_gain(self, score: Score) -> bool:
        """Whether the model beats the best baseline, and so the data support using it."""
        return self.beats(score, self.baselines[0])


def _average_losses(losses: Matrix, weights: Vector, units: Indices) -> tuple[Vector, Matrix]:
    """Each model's mean loss, and their cluster-robust covariance. Five fold means would be far noisier."""
    fractions = weights / weights.sum()
    mean = fractions @ losses
    parts = np.column_stack([np.bincount(units, fractions * centred) for centred in (losses - mean).T])
    return mean, parts.T @ parts * len(parts) / (len(parts) - 1)


def _score_classes(
    data: Observations, splits: Sequence[Split], linear: Array, weights: Vector
) -> tuple[float, float]:
    """Accuracy and AUC. Rows are ranked within folds, since each fold has its own intercept."""
    assert data.class_codes is not None
    labels = data.class_codes[np.concatenate([test for _, test in splits])]
    folds = np.split(np.arange(len(labels)), np.cumsum([len(test) for _, test in splits])[:-1])
    areas = np.array([compute_auc(linear[rows], labels[rows], weights[rows]) for rows in folds])
    auc = compute_auc(linear, labels, weights) if np.isnan(areas).all() else float(np.nanmean(areas))
    return float(np.average(predict_classes(linear) == labels, weights=weights)), auc


def score_models(
    pipeline: FittingPipeline, splits: Sequence[Split], predictions: dict[str, Predictions]
) -> HeldOutScores:
    data, rows = pipeline.data, np.concatenate([test for _, test in splits])
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
    units = pipeline.splitter.label_independent_units(rows)
    losses = np.column_stack([data.family.loss(data.y[rows], each.linear) for each in predictions.values()])
    mean, covariance = _average_losses(losses, weights, units)
    baseline_loss = mean[np.isin(list(predictions), BASELINES)].min()
    scores = []
    for (label, each), loss, variance in zip(predictions.items(), mean, covariance.diagonal(), strict=True):
        accuracy = auc = log_loss = None
        if data.classes:
            accuracy, area = _score_classes(data, splits, each.linear, weights)
            auc, log_loss = None if np.isnan(area) else area, float(loss / 2)
        explained = float(1 - loss / baseline_loss) if baseline_loss > 0 else 0.0
        se = float(np.sqrt(variance))
        scores.append(Score(label, float(loss), se, explained, accuracy, each.variable_count, auc, log_loss))
    loss_name, unit_count = data.family.loss_name.capitalize(), int(units.max()) + 1
    return HeldOutScores(tuple(scores), loss_name, splits, predictions, covariance, unit_count)


def score_with_baselines(
    pipeline: FittingPipeline, splits: Sequence[Split], predictions: dict[str, Predictions]
) -> HeldOutScores:
    baselines = predict_baselines(pipeline.spec, pipeline.splitter, splits)
    return score_models(
        pipeline,
        splits,
        predictions | {label: Predictions(linear, 0.0) for label, linear in baselines.items()},
    )


@dataclass(frozen=True)
class Baseline:
    """The baseline with the lowest cross-validated loss, and whether the best λ clearly improves on it."""

    label: str
    loss: float
    is_beaten: bool


def compare_with_baselines(
    pipeline: FittingPipeline, splits: Sequence[Split], cv: CrossValidation
) -> Baseline:
    """The folds that chose λ flatter it, so only a failure to beat the baseline is a verdict."""
    best = Predictions(cv.predict_test_rows(int(cv.mean.argmin())), np.nan)
    result = score_with_baselines(pipeline, splits, {"Best λ": best})
    return Baseline(
        result.baselines[0].label, result.baselines[0].loss, result.has_clear_gain(result.scores[0])
    )
