"""The Gaussian likelihood, reduced once to the few numbers that sampling and drawing need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from sparse_core.arrays import Indices, Matrix, Vector, as_matrix, as_vector, require_aligned
from sparse_core.errors import InputError
from sparse_core.model.scaling import scale_columns

_EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Likelihood:
    """‖y − Xβ‖² = outside + ‖z − design·β‖², in the `penalised` columns as scaled.

    The intercept and the `forced` columns have flat priors and are integrated out. Given β they are
    normal, with mean `flat_mean − flat_slope·β` and covariance σ²·flat_root·flat_rootᵀ.
    """

    design: Matrix
    z: Vector
    outside: float
    rows: int
    freedom: int
    scale: Vector
    penalised: Indices
    forced: Indices
    flat_mean: Vector
    flat_slope: Matrix
    flat_root: Matrix

    @property
    def total(self) -> float:
        return self.outside + float(self.z @ self.z)

    @property
    def fits_exactly(self) -> bool:
        return self.outside <= (1e3 * _EPSILON) ** 2 * self.total

    @property
    def column_square(self) -> float:
        """The mean squared length of a column, by which a prior on the rate follows the scaling."""
        return float(np.sum(self.design**2)) / len(self.penalised)

    @cached_property
    def least_squares(self) -> Vector | None:
        """Every column's coefficient in the caller's units, or None where they are not unique."""
        if len(self.z) < len(self.penalised):
            return None
        scaled = np.linalg.solve(self.design, self.z).astype(float)
        return self.in_callers_units(scaled, self.flat_mean - self.flat_slope @ scaled)

    @property
    def residual_sd(self) -> float | None:
        """The unbiased estimate of σ from least squares, or None when no residual is left."""
        return None if self.fits_exactly else float(np.sqrt(self.outside / (self.freedom - len(self.z))))

    def in_callers_units(self, scaled: Matrix, flat: Matrix) -> Matrix:
        """Coefficients of all columns; those that carry no information are 0."""
        if len(self.penalised) == len(self.scale):
            return scaled / self.scale
        coef = np.zeros((*scaled.shape[:-1], len(self.scale)))
        coef[..., self.penalised] = scaled / self.scale[self.penalised]
        coef[..., self.forced] = flat[..., 1:]
        return coef


def _compute_truncated_svd(matrix: Matrix) -> tuple[Matrix, Vector, Matrix]:
    """The singular value decomposition, cut to the rank."""
    left, singular, right = np.linalg.svd(matrix, full_matrices=False)
    kept = singular > singular.max(initial=0) * max(matrix.shape) * _EPSILON
    return left[:, kept], singular[kept], right[kept]


def reduce_likelihood(
    X: ArrayLike,
    y: ArrayLike,
    standardize: bool = True,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    forced: Sequence[int] = (),
) -> Likelihood:
    require_aligned(X=X, y=y, weights=weights, offset=offset)
    X = as_matrix(X, "X")
    rows, columns = X.shape
    y = as_vector(y, "y", rows) - (0 if offset is None else as_vector(offset, "offset", rows))
    weights = np.ones(rows) if weights is None else as_vector(weights, "weights", rows)
    if weights.min() < 0 or weights.sum() == 0:
        raise InputError("Weights must not be negative or all zero. Give each row a weight of 0 or more.")
    if not set(forced) <= set(range(columns)):
        raise InputError(f"Forced columns must be indices from 0 to {columns - 1}, not {list(forced)}.")
    share = weights / weights.sum()
    centred, scaling = scale_columns(np.column_stack([X, y]), None, share, standardize=True, intercept=True)
    centred *= np.sqrt(rows * share)[:, None]
    centred[:, -1] *= scaling.deviation[-1]
    centre, varies = scaling.centre, scaling.deviation > 0
    spread = np.where(varies, scaling.deviation, 1.0)[:-1]
    is_forced = np.isin(np.arange(columns), forced)
    free, penalised = np.flatnonzero(is_forced & varies[:-1]), np.flatnonzero(~is_forced & varies[:-1])

    basis, singular, right = _compute_truncated_svd(centred[:, free])
    inverse_root = right.T / singular / spread[free, None]
    rest = centred[:, [*penalised, columns]]
    along = basis.T @ rest
    rest -= basis @ along
    freedom = int(np.count_nonzero(weights)) - 1 - len(singular)
    if freedom < 1 or np.abs(rest[:, :-1]).max(initial=0) < 1e-10:
        raise InputError(
            "No predictor is left for the prior to act on. Give one that varies and is not forced."
        )

    left, singular, right = _compute_truncated_svd(rest[:, :-1])
    left, singular, right = left[:, :freedom], singular[:freedom], right[:freedom]
    z = left.T @ rest[:, -1]
    scale = spread if standardize else np.ones(columns)
    stretch = (spread / scale)[penalised]
    slope = inverse_root @ along
    slope = np.vstack(
        [np.append((centre[:-1] / spread)[penalised], centre[-1]) - centre[free] @ slope, slope]
    )
    root = np.vstack([-centre[free] @ inverse_root, inverse_root])
    return Likelihood(
        design=np.ascontiguousarray(singular[:, None] * right * stretch),
        z=z,
        outside=float(np.sum((rest[:, -1] - left @ z) ** 2)) if len(z) < freedom else 0.0,
        rows=rows,
        freedom=freedom,
        scale=scale,
        penalised=penalised,
        forced=free,
        flat_mean=slope[:, -1],
        flat_slope=slope[:, :-1] * stretch,
        flat_root=np.column_stack([np.eye(len(root))[0] / np.sqrt(rows), root]),
    )
