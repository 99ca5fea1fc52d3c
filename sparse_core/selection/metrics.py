"""How well each model along a path predicts: R², and held-out ROC curves and confusion matrices."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from sparse_core.arrays import Array, Indices, Mask, Matrix, Vector
from sparse_core.regression.linear_model import Fit
from sparse_core.selection.cross_validation import CrossValidation

# A ROC curve is read at these values of (false + true positive rate)/2, which rises along every curve.
_ALONG_ROC = np.linspace(0, 1, 161)


def make_r_squared_scorer(
    X: Matrix, y: Vector, columns: Indices, weights: Vector | None = None
) -> Callable[[Fit], float]:
    """A function from a fit to its R². Fits that use only `columns` cost no pass over the rows."""
    share = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    block = np.column_stack([X[:, columns], y])
    mean = share @ block
    block -= mean
    block *= np.sqrt(share)[:, None]
    moments = block.T @ block if len(columns) < len(y) else None
    total = float(block[:, -1] @ block[:, -1]) if np.ptp(y) else np.nan

    def score(fit: Fit) -> float:
        if moments is not None and np.count_nonzero(fit.coef[columns]) == len(fit.support):
            signed = np.append(fit.coef[columns], -1.0)
            error = signed @ moments @ signed + (fit.intercept + mean @ signed) ** 2
        else:
            error = share @ (y - fit.intercept - X[:, fit.support] @ fit.coef[fit.support]) ** 2
        return float(1 - error / total)

    return score


def interpolate_at_lambda(lam: float, lambdas: Vector, values: Array) -> Array:
    """`values`, one for each of the decreasing `lambdas`, interpolated linearly at `lam`."""
    above = max(int(np.count_nonzero(lambdas >= lam)) - 1, 0)
    if lam >= lambdas[above] or above == len(lambdas) - 1:
        return values[above]
    share = (lambdas[above] - lam) / (lambdas[above] - lambdas[above + 1])
    return (1 - share) * values[above] + share * values[above + 1]


def interpolate_loss(cv: CrossValidation, lam: float) -> float:
    return float(interpolate_at_lambda(lam, cv.lambdas, cv.mean))


def interpolate_validated_loss(cv: CrossValidation, lam: float) -> float:
    """`interpolate_loss`, but NaN below the values of λ that were validated."""
    return interpolate_loss(cv, lam) if lam >= 0.999 * cv.lambdas[-1] else np.nan


def compute_roc_curve(score: Vector, positive: Mask, weights: Vector) -> tuple[Matrix, float]:
    """False and true positive rates at a fixed number of points, and the exact area under the curve."""
    order = np.argsort(-score)
    ends = np.append(np.diff(score[order]) != 0, True)  # tied rows cross a threshold together
    counts = [np.append(0, np.cumsum((weights * side)[order])[ends]) for side in (~positive, positive)]
    false, true = (count / (count[-1] or 1.0) for count in counts)
    curve = np.array([np.interp(_ALONG_ROC, (false + true) / 2, rate) for rate in (false, true)])
    return curve, float(np.diff(false) @ (true[1:] + true[:-1]) / 2)


@dataclass(frozen=True)
class Classification:
    """`curves` has one ROC curve for the second of two classes, or one for each class against the rest."""

    curves: list[Matrix]
    auc: float
    accuracy: float
    log_loss: float
    confusion: Indices  # rows counted by observed class, then by predicted class


def predict_classes(linear: Array) -> Indices:
    """The index of each row's most probable class."""
    return (linear > 0).astype(np.int64) if linear.ndim == 1 else linear.argmax(axis=1)


def _compute_log_probabilities(linear: Array) -> Matrix:
    return log_softmax(
        np.column_stack([np.zeros_like(linear), linear]) if linear.ndim == 1 else linear, axis=1
    )


def _compute_roc_curves(linear: Array, labels: Indices, weights: Vector) -> tuple[list[Matrix], float]:
    """The curves of `Classification`, and their mean area over the classes that `labels` can score."""
    scores = {1: linear} if linear.ndim == 1 else dict(enumerate(log_softmax(linear, axis=1).T))
    results = {code: compute_roc_curve(score, labels == code, weights) for code, score in scores.items()}
    areas = [
        area for code, (_, area) in results.items() if 0 < np.count_nonzero(labels == code) < len(labels)
    ]
    return [curve for curve, _ in results.values()], float(np.mean(areas)) if areas else np.nan


def compute_auc(linear: Array, labels: Indices, weights: Vector) -> float:
    """The area under the ROC curve, or NaN if `labels` hold a single class."""
    return _compute_roc_curves(linear, labels, weights)[1]


def score_classes(linear: Array, labels: Indices, weights: Vector | None = None) -> Classification:
    """Score a linear predictor against classes numbered from 0."""
    weights = np.ones(len(labels)) if weights is None else weights
    log_probabilities, predicted = _compute_log_probabilities(linear), predict_classes(linear)
    count = log_probabilities.shape[1]
    confusion = np.bincount(labels * count + predicted, minlength=count**2).reshape(count, count)
    accuracy = float(np.average(predicted == labels, weights=weights))
    log_loss = -float(np.average(log_probabilities[np.arange(len(labels)), labels], weights=weights))
    return Classification(*_compute_roc_curves(linear, labels, weights), accuracy, log_loss, confusion)
