"""The same problems handed to cvxpy, as an independent check."""

from itertools import pairwise
from typing import Any

import cvxpy as cp
import numpy as np

from sparse_core.arrays import Matrix, Vector
from sparse_core.errors import InputError
from sparse_core.model.forms import Blocks, Composite, Form, SortedL1
from sparse_core.model.problem import Problem
from sparse_core.solvers.conic import solve_conic

_PRECISION = {"tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-11}
_CUMULANTS = {
    "binomial": lambda eta: cp.logistic(eta[:, 0]),
    "multinomial": lambda eta: cp.log_sum_exp(eta, axis=1),
    "poisson": lambda eta: cp.exp(eta[:, 0]),
}


def _solve(objective: Any) -> None:
    program = cp.Problem(cp.Minimize(objective))
    try:
        solve_conic(program, time_limit=20, **_PRECISION)
    except cp.SolverError as error:
        raise InputError("cvxpy's solver failed on this problem. Try a larger λ.") from error
    if program.status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
        raise InputError(f"cvxpy stopped without a solution ({program.status}). Try a larger λ or less data.")


def solve_lasso_quadratic_programme(X: Matrix, y: Vector, strengths: Vector) -> Vector:
    """Ikeda's (8): minimise ½uᵀHu + fᵀu over u = (β⁺, β⁻) ≥ 0, for ‖y − Xβ‖² + Σ strengths·|β|.

    H = 2AᵀA with A = (X, −X), twice the H that the paper prints. It is passed in that factored form.
    """
    size = np.linalg.norm(y) or 1.0
    A = np.hstack([X, -X])
    f = (np.tile(strengths, 2) - 2 * y @ A) / size
    u = cp.Variable(A.shape[1], nonneg=True)
    _solve(cp.sum_squares(A @ u) + f @ u)
    return size * (u.value[: X.shape[1]] - u.value[X.shape[1] :])


def _sum_block_norms(values: Any, starts: Any, weights: Vector) -> Any:
    if len(weights) == starts[-1]:
        return weights @ cp.abs(values)
    return weights @ cp.hstack([cp.norm(values[a:b]) for a, b in pairwise(starts)])


def _build_penalty_expression(form: Form, coef: Any) -> Any:
    if isinstance(form, SortedL1):
        return cp.dotsort(cp.abs(coef), form.weights)
    if isinstance(form, Composite):
        return _sum_block_norms(form.matrix @ coef, form.operator.starts, form.operator.weights)
    assert isinstance(form, Blocks)
    norm = _sum_block_norms(coef, form.starts, form.weights)
    return form.shape * norm + form.ridge / 2 * (form.weights @ cp.square(coef)) if form.ridge else norm


def solve_conic_programme(problem: Problem, basis: Matrix, form: Form, lam: float) -> tuple[Vector, Vector]:
    """The coefficients at the form's coordinates, and those of the unpenalised `basis`."""
    output, column = np.divmod(form.coordinates, problem.design.shape[1])
    coef, base = cp.Variable(len(column)), cp.Variable((problem.outputs, max(basis.shape[1], 1)))
    if problem.family.name == "gaussian":
        size = np.sqrt(problem.null_loss)
        residual = problem.response[:, 0] / size - problem.design[:, column] @ coef
        penalty = _build_penalty_expression(form, size * coef) / size**2
        _solve(cp.sum_squares(residual) / 2 + lam * penalty)
        return size * coef.value, np.empty(0)
    if problem.family.name not in _CUMULANTS:
        raise InputError(f"The {problem.family.name} family has no cvxpy form to check against.")
    eta = cp.vstack([problem.design[:, column] * (output == k) @ coef for k in range(problem.outputs)]).T
    eta = eta + problem.offset + (basis @ base.T if basis.size else 0)
    loss = _CUMULANTS[problem.family.name](eta) - cp.sum(cp.multiply(problem.response, eta), axis=1)
    _solve(problem.weights @ loss + lam * _build_penalty_expression(form, coef))
    return coef.value, base.value.ravel() if basis.size else np.empty(0)
