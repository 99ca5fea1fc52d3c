"""The LASSO path of a matrix as it is given: no scaling, no intercept, and ½‖y − Xβ‖² + λ‖β‖₁."""

from collections.abc import Iterator

import numpy as np

from sparse_core.arrays import Matrix, Vector
from sparse_core.blas import limit_blas_threads
from sparse_core.model.forms import Blocks, NonNegative
from sparse_core.model.problem import least_squares
from sparse_core.solvers.certificates import TOLERANCE
from sparse_core.solvers.least_squares import Homotopy
from sparse_core.solvers.points import PathSolutions
from sparse_core.solvers.qr_homotopy import solve_qr_homotopy
from sparse_core.solvers.working_set import solve_working_set_path


def _build_form(column_count: int, nonnegative: bool) -> Blocks:
    starts = np.arange(column_count + 1)
    return (NonNegative if nonnegative else Blocks)(starts[:-1], starts[:0], starts, np.ones(column_count))


def solve_lasso_by_qr(X: Matrix, y: Vector, nonnegative: bool) -> PathSolutions:
    """Every knot down to λ = 0, for columns too nearly dependent for `iterate_lasso_path`."""
    return solve_qr_homotopy(least_squares(X, y), _build_form(X.shape[1], nonnegative), np.zeros(1), True)


def iterate_lasso_path(
    X: Matrix, y: Vector, nonnegative: bool = False, at_knots: bool = True
) -> Iterator[PathSolutions]:
    """Stretches of the path from the empty model down to λ = 0: every knot, or just enough to get there."""
    problem, form = least_squares(X, y), _build_form(X.shape[1], nonnegative)
    slopes = y @ X
    top = form.lambda_max(slopes)
    nothing = np.empty((1, 0))
    start = PathSolutions(np.full(1, top), form.free, nothing, nothing, np.full(1, y @ y / 2), np.zeros(1))
    yield start
    if top > 0:
        stops = np.zeros(1) if at_knots else np.array([1e-6 * top, 0.0])
        stepper = Homotopy(problem, stride=1 if at_knots else 6)
        with limit_blas_threads(keep_numpy=True):
            yield from solve_working_set_path(problem, form, stepper, start, slopes, stops, TOLERANCE)
