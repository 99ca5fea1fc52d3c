"""What a fit leaves unexplained, in a form that suits its family."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from sparse_core.arrays import Array, Matrix, Vector
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.results import Path


@dataclass(frozen=True)
class Residuals:
    """With `classes`, `fitted` and `observed` have a column for each: its probability, and 0 or 1."""

    fitted: Array
    observed: Array
    # Observed − fitted for a number, the deviance residual for a count, and its size alone for a class.
    values: Vector
    # Standard normal when the model is right. Classes have none.
    normal_scores: Vector | None = None
    classes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Bins:
    """Means over runs of rows that are neighbours in `position`; `se` is the standard error of `mean`."""

    position: Vector
    mean: Vector
    se: Vector


def bin_by_quantile(position: Vector, values: Vector) -> Bins:
    """Up to 12 bins of about equal count. Ties share a bin, or a sorted file would show a trend."""
    count = int(np.clip(np.sqrt(len(position)) / 2, 1, 12))
    bins = np.searchsorted(np.quantile(position, np.arange(1, count) / count), position)
    runs = [np.flatnonzero(bins == index) for index in np.unique(bins)]
    return Bins(
        np.array([position[run].mean() for run in runs]),
        np.array([values[run].mean() for run in runs]),
        np.array([values[run].std() / np.sqrt(len(run)) for run in runs]),
    )


def _count_scores(counts: Vector, rates: Vector, seed: int) -> Vector:
    """Dunn and Smyth's residuals: Φ⁻¹ of a uniform draw from the Poisson CDF's step at the count."""
    below = np.where(counts >= 1, special.pdtr(np.maximum(counts - 1, 0), rates), 0)
    level = below + np.random.default_rng(seed).random(len(counts)) * (special.pdtr(counts, rates) - below)
    return special.ndtri(np.clip(level, 1e-15, 1 - 1e-15))


def residuals(
    fit: Fit, X: Matrix, y: Array, weights: Vector | None = None, offset: Vector | None = None, seed: int = 0
) -> Residuals:
    if fit.classes:
        fitted = predict_class_probabilities(fit, X, offset)
        observed = (y[:, None] == np.asarray(fit.classes)).astype(float)
        deviance = -2 * np.log(np.maximum((fitted * observed).sum(axis=1), 1e-300))
        return Residuals(fitted, observed, np.sqrt(np.abs(deviance)), classes=format_class_names(fit))
    fitted = fit.predict(X, offset)
    errors = y - fitted
    if fit.family == "poisson":
        deviance = 2 * np.maximum(special.kl_div(y, fitted), 0)
        return Residuals(fitted, y, np.sign(errors) * np.sqrt(deviance), _count_scores(y, fitted, seed))
    scaled = errors if weights is None else errors * np.sqrt(weights)
    return Residuals(fitted, y, errors, scaled / (scaled.std() or 1.0))


def predict_class_probabilities(fit: Fit, X: Matrix, offset: Vector | None = None) -> Matrix:
    """A column for each class, also where there are only two."""
    mean = fit.predict(X, offset)
    return np.column_stack([1 - mean, mean]) if mean.ndim == 1 else mean


def format_class_names(fit: Fit | Path) -> tuple[str, ...]:
    """The classes as a person writes them: a class read as the number 1.0 is "1"."""
    classes = () if fit.classes is None else fit.classes
    return tuple(f"{label:.15g}" if isinstance(label, float) else str(label) for label in classes)
