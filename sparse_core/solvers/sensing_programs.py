"""Basis pursuit and its dual certificate as convex programmes, through cvxpy."""

import numpy as np

from sparse_core.arrays import Matrix, Vector

_SIMPLEX = {"method": "highs-ds", "primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


def _on_support(X: Matrix, y: Vector, noise: float, signs: Vector) -> Vector:
    """The closed-form optimum for these signs, which turns an interior point's near-zeros into zeros."""
    support = np.flatnonzero(signs)
    inverse = np.linalg.pinv(X[:, support])
    fitted, dual = inverse @ y, signs[support] @ inverse
    slack = np.sqrt(max(noise**2 - np.sum((y - X[:, support] @ fitted) ** 2), 0))
    coef = np.zeros(len(signs))
    coef[support] = fitted - slack * inverse @ dual / np.linalg.norm(dual)
    agrees = coef * signs >= 0
    return coef if agrees.all() else _on_support(X, y, noise, signs * agrees)


def solve_l1_programme(X: Matrix, y: Vector, noise: float, nonnegative: bool) -> Vector | None:
    """Ikeda's (3): min Σ(β⁺ + β⁻) subject to X(β⁺ − β⁻) = y and β⁺, β⁻ ≥ 0. None if it was not solved.

    With noise the equality becomes a bound on the residual, and the programme a second-order cone one.
    """
    import cvxpy as cp

    from sparse_core.solvers.conic import solve_conic

    sides = np.array([1.0] if nonnegative else [1.0, -1.0])
    split = np.kron(sides, X)
    parts = cp.Variable(split.shape[1])
    positive = parts >= 0
    fits = cp.norm(split @ parts - y) <= noise if noise else split @ parts == y
    problem = cp.Problem(cp.Minimize(cp.sum(parts)), [fits, positive])
    try:
        if noise:
            solve_conic(problem)
        else:
            problem.solve(solver=cp.SCIPY, scipy_options=dict(_SIMPLEX))
    except cp.SolverError:
        return None
    if parts.value is None:
        return None
    coef = sides @ parts.value.clip(0).reshape(len(sides), -1)
    if not noise:
        return coef
    # At the optimum either a part or its multiplier is zero, so the larger of the two says which.
    kept = parts.value > positive.dual_value * parts.value.max()
    exact = _on_support(X, y, noise, sides @ kept.reshape(len(sides), -1))
    fits_as_well = np.linalg.norm(y - X @ exact) <= noise + 1e-9
    return exact if fits_as_well and np.abs(exact).sum() <= (1 + 1e-6) * np.abs(coef).sum() else coef


def find_optimal_certificate(X: Matrix, signs: Vector, nonnegative: bool) -> Vector | None:
    """The w = Xᵀv that equals `signs` where they are not 0, and is smallest elsewhere. None if none does."""
    import cvxpy as cp

    X = X / (np.abs(X).max() or 1)
    v, height = cp.Variable(len(X)), cp.Variable(nonneg=True)
    on, off = np.flatnonzero(signs), np.flatnonzero(signs == 0)
    constraints = [X[:, on].T @ v == signs[on]] if len(on) else []
    if len(off):
        constraints += [side * X[:, off].T @ v <= height for side in ((1,) if nonnegative else (1, -1))]
    cp.Problem(cp.Minimize(height), constraints).solve(solver=cp.SCIPY, scipy_options={"method": "highs-ds"})
    return None if v.value is None else X.T @ v.value
