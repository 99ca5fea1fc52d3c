"""From a caller's arrays to the scaled problem that the solvers see."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from sparse_core.arrays import (
    Array,
    Indices,
    Matrix,
    Vector,
    as_floats,
    as_vector,
    require_aligned,
    require_matrix,
)
from sparse_core.blas import limit_blas_threads
from sparse_core.errors import InputError
from sparse_core.model.families import GAUSSIAN, Classes, Family, get_family
from sparse_core.model.repeats import find_repeats
from sparse_core.model.scaling import (
    Moments,
    Scaling,
    choose_scaling,
    compute_deviations,
    measure_moments,
    scale_columns,
)

# Rounding in a Gram matrix moves the objective by about 1e-16 times its condition number.
_MAX_CONDITION = 1e6


@dataclass(frozen=True)
class Observations:
    """Checked inputs. X may be the caller's own array, and is checked for NaN when it is scaled."""

    X: Matrix
    y: Array
    weights: Vector | None
    offset: Vector | None
    family: Family
    classes: Classes
    names: tuple[Any, ...] | None

    @property
    def is_tall(self) -> bool:
        """Whether least squares is quicker through second moments than through the rows."""
        return self.family is GAUSSIAN and len(self.X) >= 4 * self.X.shape[1]

    def counted(self, rows: Indices | None) -> Indices | None:
        """Those of the rows that have a positive weight; None stands for all."""
        if self.weights is None or self.weights.all():
            return rows
        return np.flatnonzero(self.weights) if rows is None else rows[self.weights[rows] > 0]

    def select_rows(self, rows: Indices) -> Observations:
        weights, offset = (None if values is None else values[rows] for values in (self.weights, self.offset))
        return replace(self, X=self.X[rows], y=self.y[rows], weights=weights, offset=offset)

    @cached_property
    def class_codes(self) -> Indices | None:
        """Each row's index into `classes`, or None for a numeric response."""
        if self.classes is None:
            return None
        return self.y.argmax(axis=1) if self.y.ndim > 1 else self.y.astype(np.int64)

    def moments(self, rows: Indices | None) -> Moments:
        y = self.y if self.offset is None else self.y - self.offset
        return measure_moments(self.X, y, self.weights, self.counted(rows))


def get_column_names(X: object) -> tuple[Any, ...] | None:
    return tuple(X.columns) if hasattr(X, "columns") else None


def _put_positive_class_last(response: Array, classes: Classes, positive_class: Any) -> tuple[Array, Classes]:
    if classes is None or response.ndim > 1:
        raise InputError(f"positive_class={positive_class!r} applies only to the binomial family.")
    if positive_class not in classes:
        raise InputError(f"positive_class must be {classes[0]!r} or {classes[1]!r}, got {positive_class!r}.")
    return (response, classes) if positive_class == classes[1] else (1 - response, classes[::-1])


def validate_inputs(
    X: ArrayLike,
    y: ArrayLike,
    family: str,
    weights: ArrayLike | None,
    offset: ArrayLike | None,
    positive_class: Any = None,
) -> Observations:
    require_aligned(X=X, y=y, weights=weights, offset=offset)
    table = as_floats(X, "X")
    require_matrix(table, "X")
    if len(table) < 2:
        raise InputError("X has only one row. A fit needs at least two.")
    likelihood = get_family(family)
    response, classes = likelihood.encode(y)
    if positive_class is not None:
        response, classes = _put_positive_class_last(response, classes, positive_class)
    if len(response) != len(table):
        raise InputError(f"X has {len(table)} rows but y has {len(response)} values. Give one for each row.")
    row_weights = None if weights is None else as_vector(weights, "weights", len(table))
    if row_weights is not None and (row_weights.min() < 0 or np.count_nonzero(row_weights) < 2):
        raise InputError("Row weights cannot be negative, and at least two must be positive.")
    shift = None if offset is None else as_vector(offset, "offset", len(table))
    if shift is not None and response.ndim > 1:
        raise InputError(
            "An offset shared by all classes has no effect on a multinomial model. Leave it out."
        )
    return Observations(table, response, row_weights, shift, likelihood, classes, get_column_names(X))


@dataclass(frozen=True)
class Problem:
    """Minimise Σ weights · divergence(response, offset + intercept + design·β) plus a penalty.

    Least squares has its weights, offset and intercept folded in already, and is ½‖response − design·β‖².
    Its rows need not be the observations: any with the same Gram matrix do. Other families pool equal rows.
    """

    design: Matrix
    # One column for each output.
    response: Matrix
    weights: Vector
    offset: Matrix
    family: Family
    intercept: bool
    # What was taken off the response of least squares, and the number of observations.
    response_centre: float
    rows: int
    # The loss within pooled rows, which no model can explain.
    pooled_loss: float = 0.0
    # The variance of the response within each pooled row, kept where the dispersion needs it.
    pooled_variance: Vector | float = 0.0

    @property
    def outputs(self) -> int:
        return self.response.shape[1]

    def total(self, terms: Array) -> Vector:
        """The weighted sum over rows and outputs, for each leading index."""
        return (terms[..., 0] if terms.shape[-1] == 1 else terms.sum(axis=-1)) @ self.weights

    def mean_loss(self, eta: Array) -> Vector:
        return self.total(self.family.divergence(self.response, eta)) + self.pooled_loss

    @cached_property
    def saturated(self) -> float:
        """The terms of the loss that do not depend on η."""
        return float(self.total(self.family.conjugate(self.response))) + self.pooled_loss

    def pooled(self) -> Problem:
        """The same objective, on one row for each set of equal predictors."""
        if (repeats := find_repeats(self.design, self.offset[:, 0])) is None:
            return self
        labels, first = repeats
        weights = np.bincount(labels, self.weights)
        totals = np.array([np.bincount(labels, output * self.weights) for output in self.response.T])
        response = (totals / np.where(weights > 0, weights, 1.0)).clip(*self.family.bounds).T
        design, offset = self.design.take(first, axis=0), self.offset[first]
        pooled = replace(self, design=design, response=response, weights=weights, offset=offset)
        if self.family.allows_overdispersion:
            squares = np.bincount(labels, self.weights * (self.response[:, 0] - response[labels, 0]) ** 2)
            pooled = replace(pooled, pooled_variance=squares / np.where(weights > 0, weights, 1.0))
        return replace(pooled, pooled_loss=self.saturated - pooled.saturated)

    def compute_pearson_statistic(self, eta: Vector) -> float:
        """Pearson's χ² over the observations, for a family with one output. `eta` excludes the offset."""
        mean = self.family.mean(eta + self.offset[:, 0])
        squares = (self.response[:, 0] - mean) ** 2 + self.pooled_variance
        return self.rows * float(self.weights @ (squares / np.maximum(self.family.variance(mean), 1e-300)))

    @cached_property
    def null_intercept(self) -> Vector:
        if not self.intercept:
            return np.zeros(self.outputs)
        return self.family.null_intercept(self.response, self.offset, self.weights)

    @cached_property
    def null_loss(self) -> float:
        """The objective at β = 0, to which gaps are relative."""
        if self.family is GAUSSIAN:
            return max(float(self.response[:, 0] @ self.response[:, 0]) / 2, 1e-300)
        # Where the intercept alone is a perfect fit, what is left is the rounding of terms as large as y.
        floor = 1e-5 * float(self.weights @ self.response.sum(axis=1))
        return max(float(self.mean_loss(self.offset + self.null_intercept)), floor, 1e-300)


def least_squares(design: Matrix, response: Vector, centre: float = 0.0, rows: int = 0) -> Problem:
    size = len(design)
    return Problem(
        design, response[:, None], np.ones(size), np.zeros((size, 1)), GAUSSIAN, False, centre, rows or size
    )


@limit_blas_threads(keep_numpy=True)
def from_moments(moments: Moments, standardize: bool, intercept: bool) -> tuple[Problem, Scaling] | None:
    """Least squares on the rows of a Cholesky factor, or None where its rounding could matter."""
    mean, variance = moments.origin + moments.shift, moments.covariance.diagonal()
    scaling = choose_scaling(mean[:-1], variance[:-1], standardize, intercept)
    products = moments.covariance if intercept else moments.covariance + np.outer(mean, mean)
    kept = np.flatnonzero((scaling.factor > 0) & (products.diagonal()[:-1] > 0))
    if not len(kept):
        return None
    norms = np.sqrt(products.diagonal()[kept])
    gram = products.take(kept, axis=0).take(kept, axis=1) / np.outer(norms, norms)
    triangle, failed = lapack.dpotrf(gram)
    if failed or lapack.dpocon(triangle, 1.0)[0] < 1 / _MAX_CONDITION:
        return None
    design, response = np.zeros((len(kept) + 1, len(mean) - 1)), np.zeros(len(kept) + 1)
    design[:-1, kept] = triangle * (norms * scaling.factor[kept])
    if not intercept or compute_deviations(mean[-1:], variance[-1:])[0]:
        response[:-1] = lapack.dtrtrs(triangle, products[-1, kept] / norms, trans=1)[0]
        response[-1] = np.sqrt(max(products[-1, -1] - response @ response, 0.0))
    return least_squares(design, response, mean[-1] if intercept else 0.0, moments.rows), scaling


def from_rows(
    data: Observations, rows: Indices | None, standardize: bool, intercept: bool
) -> tuple[Problem, Scaling]:
    rows = data.counted(rows)
    chosen = slice(None) if rows is None else rows
    y = data.y[chosen]
    weights = (
        np.full(len(y), 1 / len(y))
        if data.weights is None
        else data.weights[chosen] / data.weights[chosen].sum()
    )
    offset = np.zeros(len(y)) if data.offset is None else data.offset[chosen]
    if data.family is not GAUSSIAN:
        design, scaling = scale_columns(data.X, rows, weights, standardize, intercept)
        # Outputs are the slow axis in memory, so that sums over them run along whole rows.
        response = y.reshape(len(y), -1).copy(order="F")
        shift = offset[:, None].copy()
        return Problem(
            design, response, weights, shift, data.family, intercept, 0.0, len(y)
        ).pooled(), scaling
    roots = np.sqrt(weights)
    design, scaling = scale_columns(
        data.X, rows, weights, standardize, intercept, roots[0] if data.weights is None else 1.0
    )
    if data.weights is not None:
        design *= roots[:, None]
    centred, level = scale_columns((y - offset)[:, None], None, weights, False, intercept)
    return least_squares(design, roots * centred[:, 0], level.centre[0]), scaling


def build_scaled_problem(
    data: Observations, standardize: bool, intercept: bool, rows: Indices | None = None
) -> tuple[Problem, Scaling]:
    """The scaled problem on the given rows, or on all."""
    compact = from_moments(data.moments(rows), standardize, intercept) if data.is_tall else None
    return compact or from_rows(data, rows, standardize, intercept)
