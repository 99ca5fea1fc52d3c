"""The posterior's mode, read from the prior and the likelihood, to set beside a penalised fit."""

from collections.abc import Callable, Sequence

import numpy as np

from sparse_core.arrays import Array, Indices, Matrix, Vector
from sparse_core.bayes.priors import LAPLACE
from sparse_core.regression.linear_model import Fit


def normalise_row_weights(rows: int, weights: Vector | None) -> Vector:
    return np.full(rows, 1 / rows) if weights is None else weights / weights.sum()


def estimate_noise_sd(X: Matrix, y: Vector, fit: Fit, weights: Vector | None = None) -> float:
    """σ from a LASSO fit's residuals, with a degree of freedom for each variable. `y` is net of offsets."""
    squares = len(y) * normalise_row_weights(len(y), weights) @ (y - fit.linear(X, offset=0)) ** 2
    return float(np.sqrt(squares / max(len(y) - 1 - len(fit.support), 1))) or 1.0


def make_conditional_mode_function(
    X: Matrix,
    y: Array,
    columns: Indices,
    weights: Vector | None = None,
    offset: Vector | None = None,
    forced: Sequence[int] = (),
) -> Callable[[Fit], Array]:
    """A function from a fit to where the posterior sends each standardised coefficient of `columns`.

    That is one proximal step uphill, and for the Gaussian family exactly the peak given the others.
    The log posterior is concave, so a fit stays where it is if and only if it is the mode.
    """
    share = normalise_row_weights(len(y), weights)
    weighted = (X[:, columns] - share @ X[:, columns]).T * share
    is_forced = np.isin(columns, forced)
    found, codes = np.unique(y, return_inverse=True)

    def peaks(fit: Fit) -> Array:
        mean = fit.predict(X, offset)
        observed = y
        if fit.classes:
            indicators = found[:, None] == np.array(fit.classes)
            observed = indicators[codes] if mean.ndim == 2 else indicators[codes, 1]
        residual = observed - mean
        scale = np.where(fit.scale[columns] > 0, fit.scale[columns], np.inf)
        uphill = fit.standardized_coef[columns] + ((weighted @ residual).T / scale).T
        shrunk = LAPLACE.penalty.prox(uphill.ravel(), fit.lam).reshape(uphill.shape)
        return np.where(is_forced, uphill.T, shrunk.T).T

    return peaks
