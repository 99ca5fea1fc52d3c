"""Methods side by side, and the reasons why L1 recovers a signal."""

import time
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import null_space

from sparse_core.arrays import Matrix, Vector
from sparse_core.errors import InputError
from sparse_core.model.ensembles import SensingProblem, draw_sensing_problem
from sparse_core.parallel import Progress
from sparse_core.sensing.recovery import SUCCESS_ERROR, Recovery, add_notices, solve_recovery
from sparse_core.solvers.lasso import iterate_lasso_path
from sparse_core.solvers.points import join
from sparse_core.solvers.sensing_programs import find_optimal_certificate

METHOD_LABELS = {
    "basis_pursuit": "Basis pursuit (L1), by homotopy",
    "lp": "Basis pursuit (L1), by cvxpy",
    "l0": "L0 search",
    "omp": "Orthogonal matching pursuit",
    "l2": "Minimum L2",
}
# A general solver cannot be interrupted, so a comparison gives it no more entries of X than this.
_PROGRAMME_LIMIT = 100_000


@dataclass(frozen=True)
class Attempt:
    """One method's answer, or its reason for giving none. `found` counts the true non-zeros that it has."""

    label: str
    recovery: Recovery | None = None
    seconds: float | None = None
    error: float | None = None
    found: int | None = None
    refusal: str = ""

    @property
    def exact(self) -> bool:
        return self.error is not None and self.error < SUCCESS_ERROR

    def summary(self) -> dict[str, object]:
        """One row of a table."""
        if self.recovery is None or self.seconds is None:
            return {"Method": self.label}
        return {
            "Method": self.label,
            "Relative error": self.error,
            "Residual": self.recovery.residual,
            "L1 norm": np.abs(self.recovery.coef).sum(),
            "Non-zeros": len(self.recovery.support),
            "Trusted as sparse": "no" if self.recovery.notices else "yes",
            "Of them true": self.found,
            "Milliseconds": 1000 * self.seconds,
        }


@cache
def _load_solvers() -> None:
    """Keep imports and compilation out of the times."""
    small = draw_sensing_problem(6, 4, 1)
    for method in METHOD_LABELS:
        solve_recovery(small.X, small.y, method)


def _require_modest(X: Matrix) -> None:
    if X.size > _PROGRAMME_LIMIT:
        raise InputError(f"X has over {_PROGRAMME_LIMIT:,} entries, too many for cvxpy here. Use fewer.")


def get_known_sparsity(problem: SensingProblem) -> int | None:
    """A size at which the L0 search is sure to have ended, where the truth gives one."""
    if problem.coef is None or (problem.noise and problem.coef.all()):
        return None
    return min(int(np.count_nonzero(problem.coef)), len(problem.X))


def _run_method(
    problem: SensingProblem, method: str, nonnegative: bool, progress: Progress | None
) -> Attempt:
    if method == "lp":
        _require_modest(problem.X)
    start = time.perf_counter()
    settings = (problem.noise, nonnegative, get_known_sparsity(problem), progress)
    recovery = solve_recovery(problem.X, problem.y, method, *settings)
    seconds, label = time.perf_counter() - start, METHOD_LABELS[method]
    if not recovery.converged:
        return Attempt(label, refusal=f"The solver stopped short, at a residual of {recovery.residual:.3g}.")
    recovery = add_notices(recovery, problem.X, problem.y, problem.noise)
    if problem.coef is None:
        return Attempt(label, recovery, seconds)
    found = None if problem.coef.all() else int(np.count_nonzero(problem.coef[recovery.support]))
    return Attempt(label, recovery, seconds, recovery.error(problem.coef), found)


def compare_methods(
    problem: SensingProblem, nonnegative: bool = False, progress: Progress | None = None
) -> dict[str, Attempt]:
    """Every method's attempt. Equations that have no solution raise an `InputError`."""
    _load_solvers()
    attempts = {}
    for method, label in METHOD_LABELS.items():
        try:
            attempts[method] = _run_method(problem, method, nonnegative, progress)
        except InputError as error:
            if method == "basis_pursuit":
                raise
            attempts[method] = Attempt(label, refusal=str(error))
    return attempts


@dataclass(frozen=True)
class Certificate:
    """A vector Xᵀv that equals `signs` on a support. A `height` up to 1 elsewhere proves least L1 norm."""

    values: Vector
    signs: Vector
    nonnegative: bool

    @property
    def height(self) -> float:
        elsewhere = self.values[self.signs == 0]
        return float(np.max(elsewhere if self.nonnegative else np.abs(elsewhere), initial=0))

    @property
    def holds(self) -> bool:
        return self.height <= 1 + 1e-6


def find_dual_certificate(
    problem: SensingProblem, coef: Vector, nonnegative: bool = False
) -> Certificate | None:
    """The best certificate for `coef`, or None if no Xᵀv has its signs. With noise, v is the residual."""
    values: Vector | None
    if problem.noise:
        values = problem.X.T @ (problem.y - problem.X @ coef)
        values = values / (np.max(values if nonnegative else np.abs(values)) or 1)
    else:
        _require_modest(problem.X)
        values = find_optimal_certificate(problem.X, np.sign(coef), nonnegative)
    return None if values is None else Certificate(values, np.sign(coef), nonnegative)


@dataclass(frozen=True)
class LassoLimit:
    """The knots of the LASSO path, from the largest λ down to 0, where it is basis pursuit."""

    lambdas: Vector
    coef: Matrix

    def at(self, lam: float) -> Vector:
        place = np.interp(-lam, -self.lambdas, np.arange(len(self.lambdas)))
        before, after = self.coef[int(place)], self.coef[int(np.ceil(place))]
        return before + place % 1 * (after - before)

    def distance(self, coef: Vector) -> float:
        """How far `coef` is from basis pursuit, relative to that solution's length."""
        return float(np.linalg.norm(coef - self.coef[-1]) / np.linalg.norm(self.coef[-1]))

    @property
    def grid(self) -> Vector:
        """Values of λ over four decades, close enough to draw the path."""
        return self.lambdas[0] * np.geomspace(1, 1e-4, 161)


def compute_lasso_limit(problem: SensingProblem, nonnegative: bool = False) -> LassoLimit:
    knots = join(list(iterate_lasso_path(problem.X, problem.y, nonnegative=nonnegative)))
    if not knots.coef.any():
        raise InputError("The LASSO is zero at every λ, so there is no path. Give y some signal.")
    coef = np.zeros((len(knots.lambdas), problem.X.shape[1]))
    coef[:, knots.coordinates] = knots.coef
    return LassoLimit(knots.lambdas / len(problem.X), coef)


@dataclass(frozen=True)
class SolutionLine:
    """All solutions of one equation too few, truth + t·direction, with those of least L1 and L2 norm."""

    truth: Vector
    direction: Vector
    least_l1: Vector
    least_l2: Vector

    @property
    def recovered(self) -> bool:
        return bool(np.allclose(self.least_l1, self.truth))


def build_solution_line(dimensions: int, tilt: float) -> SolutionLine:
    """The line through the last unit vector that rises at `tilt` degrees, in 2 or 3 dimensions."""
    level = np.array([1.0] if dimensions == 2 else [0.96, 0.28])
    direction = np.append(np.cos(np.radians(tilt)) * level, np.sin(np.radians(tilt)))
    X, truth = null_space(direction[None]).T, np.eye(dimensions)[-1]
    least_l1, least_l2 = (solve_recovery(X, X @ truth, method).coef for method in ("basis_pursuit", "l2"))
    return SolutionLine(truth, direction, least_l1, least_l2)
