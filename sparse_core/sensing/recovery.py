"""Recover a sparse β from y = Xβ, or from y within a known distance of Xβ."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import norm

from sparse_core.arrays import Indices, Matrix, Vector, as_matrix, as_vector, require_aligned
from sparse_core.display import ShortRepr
from sparse_core.errors import ConvergenceWarning, IdentifiabilityWarning, InputError
from sparse_core.model.ensembles import get_choice
from sparse_core.parallel import Progress
from sparse_core.sensing.basis_pursuit import basis_pursuit, solve_basis_pursuit_by_qr
from sparse_core.sensing.identifiability import check_identifiability
from sparse_core.sensing.searches import EXACT, find_sparsest_solution, solve_orthogonal_matching_pursuit
from sparse_core.solvers.sensing_programs import solve_l1_programme

# A recovery succeeds when its relative error is below this.
SUCCESS_ERROR = 1e-4
# By how much a residual may pass the bound, beside ‖y‖, before the solver counts as having failed.
_SLACK = 1e-8


@dataclass(frozen=True, repr=False)
class Recovery(ShortRepr):
    """`residual` is ‖y − Xβ‖₂, and `converged` says whether it is within the bound asked for.

    `notices` is empty unless the solution cannot be trusted as the sparse signal.
    """

    coef: Vector
    residual: float
    converged: bool
    notices: tuple[str, ...] = ()

    @property
    def support(self) -> Indices:
        return np.flatnonzero(self.coef)

    def error(self, truth: Vector) -> float:
        """The distance from the truth, relative to its length."""
        return float(np.linalg.norm(self.coef - truth) / (np.linalg.norm(truth) or 1))


def _solve_minimum_norm(X: Matrix, y: Vector, noise: float, nonnegative: bool) -> Vector:
    """The shortest least-squares solution, a baseline that ignores the noise and the signs."""
    return np.linalg.lstsq(X, y)[0].astype(np.float64)


def _require_solvable(X: Matrix, y: Vector, noise: float, nonnegative: bool, unit: float) -> None:
    least = np.linalg.norm(y - X @ np.linalg.lstsq(X, y)[0])
    cause = "the equations contradict each other"
    if nonnegative and least <= noise + _SLACK:
        least = np.linalg.norm(y - X @ solve_orthogonal_matching_pursuit(X, y, 0.0, True))
        cause = "y cannot be reached with non-negative coefficients"
    if least > noise + _SLACK:
        wanted = f"solution within a noise of {noise * unit:.6g}" if noise else "exact solution"
        raise InputError(
            f"No {wanted} exists: {cause}. The smallest possible residual is {least * unit:.6g}; "
            "allow more noise than that."
        )


def _rescale_matrix(X: Matrix) -> tuple[Matrix, float]:
    """X with entries near 1, and what it was divided by. Most matrices need no copy."""
    if 1e-4 < np.vdot(X, X) / X.size < 1e2:
        return X, 1.0
    unit = float(np.abs(X).max() or 1)
    return X / unit, unit


def _clean_solution(X: Matrix, y: Vector, found: Vector | None) -> tuple[Vector, float]:
    """Return a solver's coefficients with rounding errors set to zero, and the norm of their residual."""
    coef = np.zeros(X.shape[1]) if found is None else found
    small = np.flatnonzero((coef != 0) & (np.abs(coef) < 1e-6))
    if len(small):
        coef[small] *= np.abs(coef[small]) * np.linalg.norm(X[:, small], axis=0) > EXACT
    return coef, float(np.linalg.norm(y - X @ coef))


def solve_recovery(
    X: Matrix,
    y: Vector,
    method: str,
    noise: float = 0.0,
    nonnegative: bool = False,
    sparsity: int | None = None,
    progress: Progress | None = None,
) -> Recovery:
    """`recover` for checked arrays. A solver's failure is reported in the result alone."""
    solvers: dict[str, Callable[[Matrix, Vector, float, bool], Vector | None]] = {
        "basis_pursuit": basis_pursuit,
        "lp": solve_l1_programme,
        "l0": partial(find_sparsest_solution, sparsity=sparsity, progress=progress),
        "omp": solve_orthogonal_matching_pursuit,
        "l2": _solve_minimum_norm,
    }
    solver = get_choice(solvers, method, "method")
    # The solvers see ‖y‖ = 1 and entries near 1, so their tolerances do not depend on the units.
    peak = np.abs(y).max() or 1
    y_unit = float(peak * np.linalg.norm(y / peak))
    if y_unit <= noise:
        return Recovery(np.zeros(X.shape[1]), y_unit, True)
    (X, X_unit), y, noise = _rescale_matrix(X), y / y_unit, noise / y_unit
    if method == "l0":
        _require_solvable(X, y, noise, nonnegative, y_unit)
    coef, residual = _clean_solution(X, y, solver(X, y, noise, nonnegative))
    if residual > noise + _SLACK:
        _require_solvable(X, y, noise, nonnegative, y_unit)
        if solver is basis_pursuit:
            coef, residual = _clean_solution(X, y, solve_basis_pursuit_by_qr(X, y, noise, nonnegative))
    converged = residual <= noise + _SLACK
    return Recovery(coef * (y_unit / X_unit) + 0.0, residual * y_unit, converged)


def add_notices(result: Recovery, X: Matrix, y: Vector, noise: float) -> Recovery:
    # SciPy's norm does not overflow.
    relative_noise = noise / (norm(y) or 1.0)
    return replace(result, notices=check_identifiability(_rescale_matrix(X)[0], result.coef, relative_noise))


def recover(
    X: ArrayLike,
    y: ArrayLike,
    method: str = "basis_pursuit",
    noise: float = 0.0,
    nonnegative: bool = False,
    sparsity: int | None = None,
    progress: Progress | None = None,
) -> Recovery:
    """Find a sparse β with ‖y − Xβ‖₂ ≤ noise.

    "basis_pursuit" and "lp" minimise ‖β‖₁, by homotopy and through cvxpy. "omp" is orthogonal matching
    pursuit. "l0" tries every support, up to `sparsity` non-zeros if that is given. "l2" is the shortest
    least-squares solution, which is not sparse.
    """
    require_aligned(X=X, y=y)
    X = as_matrix(X, "X")
    y = as_vector(y, "y", len(X))
    if not (isinstance(noise, Real) and 0 <= noise < np.inf):
        raise InputError(f"noise bounds the length of the residual, so it must be 0 or more, not {noise!r}.")
    if not (sparsity is None or (isinstance(sparsity, Integral) and sparsity > 0)):
        raise InputError(f"sparsity must be a whole number of at least 1, not {sparsity!r}.")
    result = solve_recovery(X, y, method, float(noise), bool(nonnegative), sparsity, progress)
    if not result.converged:
        message = f"The {method} solver stopped at a residual of {result.residual:.3g}, above {noise:.3g}."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    result = add_notices(result, X, y, noise)
    # The least-squares baseline makes no claim to be sparse.
    if result.notices and method != "l2":
        warnings.warn(result.notices[0], IdentifiabilityWarning, stacklevel=2)
    return result
