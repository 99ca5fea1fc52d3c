"""Centre and scale the columns, from the rows themselves or from their second moments."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector, require_finite
from sparse_core.errors import InputError

# A column that varies by less than this share of its mean differs only in the last bits.
_CONSTANT = 4e-15
_CHUNK_CELLS = 2**17


@dataclass(frozen=True)
class Scaling:
    """A column as penalised is (x − centre)·factor. The factor is 0 for a column left out as constant."""

    centre: Vector
    factor: Vector
    deviation: Vector


def compute_deviations(mean: Vector, variance: Vector) -> Vector:
    """Population standard deviations, exactly zero for constants."""
    deviation = np.sqrt(np.maximum(variance, 0.0))
    deviation[deviation <= _CONSTANT * np.abs(mean)] = 0.0
    return deviation


def choose_scaling(mean: Vector, variance: Vector, standardize: bool, intercept: bool) -> Scaling:
    deviation = compute_deviations(mean, variance)
    varies = deviation > 0
    if standardize:
        factor = np.divide(1.0, deviation, out=np.zeros(len(mean)), where=varies)
    else:
        factor = varies.astype(float) if intercept else np.ones(len(mean))
    return Scaling(mean if intercept else np.zeros(len(mean)), factor, deviation)


def _require_finite_moments(moments: Matrix, X: Matrix) -> None:
    """Any NaN or infinity reaches the moments, so X itself is searched only when one did."""
    if not np.isfinite(moments).all():
        require_finite(X, "X")
        raise InputError("Some values are too large to square (above 1e150). Change their units.")


@np.errstate(all="ignore")
def scale_columns(
    X: Matrix, rows: Indices | None, weights: Vector, standardize: bool, intercept: bool, gain: float = 1.0
) -> tuple[Matrix, Scaling]:
    """A copy of the chosen rows as penalised, times `gain`. The weights sum to 1."""
    # Measuring from one of the rows keeps a column like 1e9 ± 1 exact.
    origin = X[weights.argmax() if rows is None else rows[weights.argmax()]]
    design = np.subtract(X, origin, order="C") if rows is None else np.ascontiguousarray(X[rows])
    if rows is not None:
        design -= origin
    shift = weights @ design
    if weights.min() == weights.max():
        squares = weights[0] * np.einsum("ij,ij->j", design, design)
    else:
        squares = np.einsum("i,ij,ij->j", weights, design, design)
    _require_finite_moments(squares, X)
    scaling = choose_scaling(origin + shift, squares - shift**2, standardize, intercept)
    design -= shift if intercept else -origin
    design *= gain * scaling.factor
    return design, scaling


@dataclass(frozen=True)
class Moments:
    """Total weight, mean and covariance of the columns of [X y]: all that least squares needs."""

    rows: int
    weight: float
    origin: Vector
    # The mean is origin + shift, kept apart so that the difference of two means loses no digits.
    shift: Vector
    covariance: Matrix


@np.errstate(all="ignore")
def measure_moments(X: Matrix, y: Vector, weights: Vector | None, rows: Indices | None) -> Moments:
    """One pass over the chosen rows, in pieces that stay in the cache."""
    count, columns = len(X) if rows is None else len(rows), X.shape[1]
    heaviest = 0 if weights is None else (weights if rows is None else weights[rows]).argmax()
    first = heaviest if rows is None else rows[heaviest]
    origin = np.append(X[first], y[first])
    buffer = np.empty((min(count, max(_CHUNK_CELLS // columns, 2 * columns)), columns + 2))
    products = np.zeros((columns + 2, columns + 2))
    for start in range(0, count, len(buffer)):
        piece = buffer[: count - start]
        chosen = slice(start, start + len(piece)) if rows is None else rows[start : start + len(piece)]
        np.subtract(X[chosen], origin[:-1], out=piece[:, :-2])
        piece[:, -2], piece[:, -1] = y[chosen] - origin[-1], 1.0
        if weights is not None:
            piece *= np.sqrt(weights[chosen])[:, None]
        products += piece.T @ piece
    _require_finite_moments(products.diagonal(), X)
    weight = products[-1, -1]
    products /= weight
    shift = products[-1, :-1]
    return Moments(count, weight, origin, shift, products[:-1, :-1] - np.outer(shift, shift))


def pool_moments(parts: Sequence[Moments]) -> Moments:
    """The moments of the parts' rows together. Nothing is subtracted, so a constant stays constant."""
    weights = np.array([part.weight for part in parts])
    shares, origin = weights / weights.sum(), parts[0].origin
    shifts = np.array([part.origin - origin + part.shift for part in parts])
    shift = shares @ shifts
    covariance = (shifts - shift).T * shares @ (shifts - shift)
    for share, part in zip(shares, parts, strict=True):
        covariance += share * part.covariance
    return Moments(sum(part.rows for part in parts), weights.sum(), origin, shift, covariance)
