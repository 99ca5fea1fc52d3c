"""Checks that share no code with the solvers: optimality conditions, and objectives written out for cvxpy."""

import cvxpy as cp
import numpy as np
from scipy.special import logsumexp

import sparse_core as sc

A, B, C = np.array([[1.0, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])
BASE_X, BASE_Y = np.column_stack([A, B]), 10 + 3 * A + B


def lasso_violation(X, y, coef, intercept, lam, scale=1.0):
    """The largest breach of the LASSO's optimality conditions, where column j is penalised by scale[j]."""
    slopes = X.T @ (y - intercept - X @ coef) / len(y)
    bound = lam * scale
    return np.where(coef != 0, np.abs(slopes - bound * np.sign(coef)), np.abs(slopes) - bound).max()


def sample(family, rows, columns, seed, correlation=0.5):
    rng = np.random.default_rng(seed)
    Z = np.sqrt(1 - correlation) * rng.normal(size=(rows, columns))
    Z += np.sqrt(correlation) * rng.normal(size=(rows, 1))
    eta = Z[:, :3] @ [1.0, -0.8, 0.6]
    y = {
        "gaussian": 3 + 2 * eta + rng.normal(size=rows),
        "binomial": (eta + rng.logistic(size=rows) > 0).astype(int),
        "poisson": rng.poisson(np.exp(0.5 + eta / 2)),
        "multinomial": (1.5 * Z[:, :3] + rng.gumbel(size=(rows, 3))).argmax(axis=1),
    }[family]
    return Z * rng.uniform(0.5, 3, columns) + rng.normal(size=columns), y


def penalty_expression(penalty, beta, response_sd=1.0):
    """The penalty of a (columns, outputs) expression, and any constraints that define it."""
    columns = beta.shape[0]
    if isinstance(penalty, sc.L1 | sc.ElasticNet):
        weights = np.ones(columns) if penalty.weights is None else np.array(penalty.weights)
        share = getattr(penalty, "l1_ratio", 1.0)
        ridge = (1 - share) / (2 * response_sd if share else 2)
        return cp.sum(weights @ (share * cp.abs(beta) + ridge * cp.square(beta))), []
    if isinstance(penalty, sc.TotalVariation):
        return cp.sum(cp.abs(beta[1:] - beta[:-1])) + penalty.l1 * cp.sum(cp.abs(beta)), []
    if isinstance(penalty, sc.Oscar):
        sizes = cp.abs(cp.vec(beta, order="F"))
        first, second = np.triu_indices(beta.size, 1)
        return cp.sum(sizes) + penalty.c * cp.sum(cp.maximum(sizes[first], sizes[second])), []
    groups = [list(group) for group in penalty.groups]
    weights = list(penalty.weights or [np.sqrt(len(group)) for group in groups])
    for column in sorted(set(range(columns)).difference(*groups)):
        groups.append([column])
        weights.append(1.0)
    if isinstance(penalty, sc.GroupLasso):
        return sum(w * cp.norm(beta[g], "fro") for g, w in zip(groups, weights, strict=True)), []
    parts = [cp.Variable((len(group), beta.shape[1])) for group in groups]
    total = sum(np.eye(columns)[:, group] @ part for group, part in zip(groups, parts, strict=True))
    return sum(w * cp.norm(part, "fro") for part, w in zip(parts, weights, strict=True)), [beta == total]


def minimum(objective, constraints):
    problem = cp.Problem(cp.Minimize(objective), constraints)
    precision = {"tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10, "tol_feas": 1e-10}
    return problem.solve(solver=cp.CLARABEL, canon_backend=cp.SCIPY_CANON_BACKEND, **precision)


def _compute_response_sd(family, y, shares):
    """What glmnet divides the elastic net's ridge term by."""
    return np.sqrt(shares @ (y - shares @ y) ** 2) if family == "gaussian" else 1.0


def _targets(family, y):
    return np.eye(y.max() + 1)[y] if family == "multinomial" else y[:, None]


def cvxpy_fit(X, y, lam, family, penalty, weights, offset):
    """The least objective and its linear predictor, with standardised columns and an intercept."""
    shares = weights / weights.sum()
    Z = (X - shares @ X) / np.sqrt(shares @ (X - shares @ X) ** 2)
    targets = _targets(family, y)
    beta, level = cp.Variable((X.shape[1], targets.shape[1])), cp.Variable((1, targets.shape[1]))
    eta = Z @ beta + np.ones((len(y), 1)) @ level + offset[:, None]
    cumulant = {
        "gaussian": lambda: cp.square(eta[:, 0]) / 2,
        "binomial": lambda: cp.logistic(eta[:, 0]),
        "poisson": lambda: cp.exp(eta[:, 0]),
        "multinomial": lambda: cp.log_sum_exp(eta, axis=1),
    }[family]()
    size, constraints = penalty_expression(penalty, beta, _compute_response_sd(family, y - offset, shares))
    loss = shares @ (cumulant - cp.sum(cp.multiply(targets, eta), axis=1))
    return minimum(loss + lam * size, constraints), eta.value


def objective(X, y, fit, weights, offset):
    """The objective that `cvxpy_fit` minimises, at our coefficients."""
    shares = weights / weights.sum()
    coef = fit.coef.reshape(X.shape[1], -1)
    eta = X @ coef + fit.intercept + offset[:, None]
    cumulant = {
        "gaussian": lambda: eta[:, 0] ** 2 / 2,
        "binomial": lambda: np.logaddexp(0, eta[:, 0]),
        "poisson": lambda: np.exp(eta[:, 0]),
        "multinomial": lambda: logsumexp(eta, axis=1),
    }[fit.family]()
    scaled = coef * np.sqrt(shares @ (X - shares @ X) ** 2)[:, None]
    size, constraints = penalty_expression(
        fit.penalty, cp.Constant(scaled), _compute_response_sd(fit.family, y - offset, shares)
    )
    size = minimum(size, constraints) if constraints else size.value
    return shares @ (cumulant - (_targets(fit.family, y) * eta).sum(axis=1)) + fit.lam * size
