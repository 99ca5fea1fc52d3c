"""Basis pursuit, as the point of the LASSO path at which the residual has fallen to the noise."""

import sys
from collections.abc import Iterator

import numpy as np

from sparse_core.arrays import Matrix, Vector
from sparse_core.kernels.homotopy import homotopy
from sparse_core.solvers.lasso import iterate_lasso_path, solve_lasso_by_qr
from sparse_core.solvers.points import PathSolutions

# Up to this many columns, the whole Gram matrix costs less than keeping a working set.
_FEW_COLUMNS = 320


def _solve_to_path_end(X: Matrix, y: Vector, nonnegative: bool) -> Vector:
    rows, columns = X.shape
    slopes, coef = y @ X, np.zeros(columns)
    top = float((slopes if nonnegative else np.abs(slopes)).max())
    if top > 0:
        problem = (X.T @ X, slopes, np.ones(columns), float(np.sqrt(y @ y)), rows, nonnegative)
        homotopy(*problem, coef, top, np.zeros(1), 0, sys.maxsize, np.empty(1), np.empty((1, columns)))
    return coef


def _expand_solution(points: PathSolutions, row: int, columns: int) -> Vector:
    return points.on(np.arange(columns), columns, row)


def _interpolate_at_residual(X: Matrix, y: Vector, noise: float, outside: Vector, inside: Vector) -> Vector:
    """Between two knots the residual is linear, so its length meets the bound at a root of a quadratic."""
    end, back = y - X @ inside, X @ (inside - outside)
    a, b, c = back @ back, back @ end, end @ end - noise**2
    return inside + (np.sqrt(np.maximum(b * b - a * c, 0)) - b) / a * (outside - inside)


def _stop_at_noise(X: Matrix, y: Vector, noise: float, stretches: Iterator[PathSolutions]) -> Vector:
    columns = X.shape[1]
    before = next(stretches)
    for stretch in stretches:
        if noise and 2 * stretch.loss[-1] <= noise**2:
            row = int(np.argmax(2 * stretch.loss <= noise**2))
            outside = _expand_solution(stretch if row else before, row - 1, columns)
            return _interpolate_at_residual(X, y, noise, outside, _expand_solution(stretch, row, columns))
        before = stretch
    return _expand_solution(before, -1, columns)


def basis_pursuit(X: Matrix, y: Vector, noise: float, nonnegative: bool) -> Vector:
    """The β of least L1 norm with ‖y − Xβ‖ ≤ noise < ‖y‖, or the end of the path if there is none."""
    if not noise and X.shape[1] <= _FEW_COLUMNS:
        return _solve_to_path_end(X, y, nonnegative)
    return _stop_at_noise(X, y, noise, iterate_lasso_path(X, y, nonnegative, at_knots=noise > 0))


def solve_basis_pursuit_by_qr(X: Matrix, y: Vector, noise: float, nonnegative: bool) -> Vector:
    """The same solution, more slowly, where rounding in XᵀX has stopped `basis_pursuit` short."""
    knots = solve_lasso_by_qr(X, y, nonnegative)
    return _stop_at_noise(X, y, noise, iter([knots[:1], knots[1:]]))
