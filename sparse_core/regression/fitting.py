"""Fit at one λ, along a grid, or along the exact path.

The objective is the mean loss plus λ times the penalty: for the LASSO, ‖y − b − Xβ‖²/(2n) + λ‖β‖₁.
"""

from dataclasses import dataclass, replace
from typing import Any, Unpack

from numpy.typing import ArrayLike

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.errors import InputError
from sparse_core.model.penalties import L1, Penalty
from sparse_core.model.problem import Observations, Problem, build_scaled_problem, validate_inputs
from sparse_core.model.scaling import Scaling
from sparse_core.parallel import Progress
from sparse_core.regression.linear_model import Fit, ModelMetadata
from sparse_core.regression.options import DEFAULT_OPTIONS, Options, accept_fit_options
from sparse_core.regression.results import FIT_TOLERANCE, FitContext, Path, as_lambda, as_lambdas
from sparse_core.solvers.path import PathSolver


@dataclass(frozen=True)
class Specification:
    """Checked data and options."""

    data: Observations
    penalty: Penalty
    standardize: bool
    intercept: bool

    def source(self, rows: Indices | None = None, posed: tuple[Problem, Scaling] | None = None) -> FitContext:
        problem, scaling = posed or build_scaled_problem(self.data, self.standardize, self.intercept, rows)
        solver, data = PathSolver(problem, self.penalty, self.standardize), self.data
        has_offset = data.offset is not None and bool(data.offset.any())
        metadata = ModelMetadata(
            data.family.name, self.penalty, self.intercept, has_offset, data.classes, data.names, scaling
        )
        return FitContext(solver, problem.design, metadata)

    def solve_at(self, lam: float) -> Path:
        """A path with the single λ `lam`."""
        lambdas, source = as_lambda(lam), self.source()
        return source.path(source.solver.solve(lambdas, tolerance=FIT_TOLERANCE))

    def fit(self, lam: float) -> Fit:
        return self.solve_at(lam).to_fit()

    def select_rows(self, rows: Indices) -> Specification:
        return replace(self, data=self.data.select_rows(rows))

    def with_columns(self, X: Matrix, penalty: Penalty) -> Specification:
        """The same response and options with another design, whose columns are unnamed."""
        return replace(self, data=replace(self.data, X=X, names=None), penalty=penalty)


@accept_fit_options
def build_fit_spec(X: ArrayLike, y: ArrayLike, **options: Unpack[Options]) -> Specification:
    """Validate the data and the options."""
    options = DEFAULT_OPTIONS | options
    penalty = L1() if options["penalty"] is None else options["penalty"]
    if not isinstance(penalty, Penalty):
        raise InputError(f"penalty must be an object such as L1() or ElasticNet(0.5), not {penalty!r}.")
    data = validate_inputs(
        X, y, options["family"], options["weights"], options["offset"], options["positive_class"]
    )
    return Specification(
        data, penalty.match_columns(data.names), options["standardize"], options["intercept"]
    )


@accept_fit_options
def fit(X: ArrayLike, y: ArrayLike, lam: float, **options: Unpack[Options]) -> Fit:
    """Minimise the mean loss plus `lam` times the penalty.

    Parameters
    ----------
    X : array or data frame of shape (row_count, column_count)
        Finite numbers. The result keeps a data frame's column names.
    y : array of shape (row_count,)
        Numbers, or class labels.
    lam : float
        The strength of the penalty, at least 0.
    """
    return build_fit_spec(X, y, **options).fit(lam)


def lambda_grid(X: ArrayLike, y: ArrayLike, **options: Unpack[Options]) -> Vector:
    """The 100 values of λ that a path has by default."""
    return build_fit_spec(X, y, **options).source().solver.grid()


@accept_fit_options
def fit_path(
    X: ArrayLike,
    y: ArrayLike,
    lambdas: ArrayLike | None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Path:
    """Solve at several values of λ, each from the solution before.

    Parameters
    ----------
    X, y
        As for `fit`.
    lambdas : array, optional
        Sorted downwards in the result. By default, 100 values that start at the empty model.
    progress : callable, optional
        Called with the fraction done.
    """
    return (
        build_fit_spec(X, y, **options)
        .source()
        .solve_path(None if lambdas is None else as_lambdas(lambdas), progress)
    )


@accept_fit_options
def exact_path(
    X: ArrayLike,
    y: ArrayLike,
    standardize: bool = True,
    intercept: bool = True,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> Path:
    """Find every knot of the Gaussian LASSO's piecewise-linear path, down to λ = 0.

    Parameters
    ----------
    X, y
        As for `fit`.
    progress : callable, optional
        Called with the fraction done.
    """
    source = build_fit_spec(X, y, standardize=standardize, intercept=intercept, **options).source()
    if not source.solver.is_linear:
        raise InputError("Only the Gaussian LASSO has a piecewise-linear path here. Use fit_path.")
    return source.path(source.solver.knots(progress), is_exact=True)
