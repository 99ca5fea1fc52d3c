"""Group lasso problems large enough for block coordinate descent, checked by optimality conditions."""

import numpy as np
import pytest

import sparse_core as sc
from sparse_core.kernels import group_descent
from sparse_core.model.forms import Subproblem
from sparse_core.solvers import least_squares
from tests.oracles import sample

DESIGNS = {
    "plain": lambda X: X,
    "spectra": lambda X: X.cumsum(axis=1).cumsum(axis=1),
    "duplicates": lambda X: np.hstack([X[:, :60], X[:, :1], X[:, :59]]),
    "indicators": lambda X: (X > 1).astype(float),
}


def uneven_groups(columns, seed):
    cuts = np.random.default_rng(seed).integers(1, 12, columns).cumsum()
    return np.split(np.arange(columns), cuts[cuts < columns])


def relative_gaps(X, y, path, groups):
    """From the residual, scaled until it is dual feasible."""
    scale, centred = X.std(axis=0), y - y.mean()
    for lam, coef, intercept in zip(path.lambdas, path.coef, path.intercept, strict=True):
        residual = y - intercept - X @ coef
        slopes = X.T @ residual / len(y) / np.where(scale > 0, scale, np.inf)
        penalty = lam * sum(np.sqrt(len(g)) * np.linalg.norm((coef * scale)[g]) for g in groups)
        dual = residual / max(1, *(np.linalg.norm(slopes[g]) / np.sqrt(len(g)) / lam for g in groups))
        gap = residual @ residual + 2 * len(y) * penalty - dual @ (2 * centred - dual)
        yield gap / (centred @ centred)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("rows", [12, 50, 200, 600])
def test_every_solution_has_a_small_gap(design, rows):
    X, y = sample("gaussian", rows, 120, seed=rows)
    X, groups = DESIGNS[design](X), uneven_groups(120, rows)
    path = sc.fit_path(X, y, penalty=sc.GroupLasso(groups))
    assert max(relative_gaps(X, y, path, groups)) < 1.1e-8


@pytest.mark.parametrize("rows", [30, 200])
def test_newton_steps_finish_after_block_descent_stalls(monkeypatch, rows):
    original = group_descent.run_block_coordinate_descent

    def stall_after_one(groups, known, lambdas, *rest):
        return original(groups, known, lambdas[: known + 1], *rest)

    for module in group_descent, least_squares:
        monkeypatch.setattr(module, "run_block_coordinate_descent", stall_after_one)
    X, y = sample("gaussian", rows, 120, seed=1)
    groups = uneven_groups(120, 1)
    path = sc.fit_path(X, y, penalty=sc.GroupLasso(groups))
    assert max(relative_gaps(X, y, path, groups)) < 1.1e-8


def test_a_logistic_fit_meets_its_conditions():
    X, y = sample("binomial", 80, 120, seed=2)
    groups, lam = uneven_groups(120, 2), 0.01
    fit = sc.fit(X, y, lam, family="binomial", penalty=sc.GroupLasso(groups))
    slopes = X.T @ (y - 1 / (1 + np.exp(-fit.intercept - X @ fit.coef))) / len(y) / X.std(axis=0)
    active = [g for g in groups if fit.coef[g].any()]
    assert len(active) > 5
    for g in active:
        coef = (fit.coef * X.std(axis=0))[g]
        assert slopes[g] / (lam * np.sqrt(len(g))) == pytest.approx(coef / np.linalg.norm(coef), abs=1e-4)
    assert max(np.linalg.norm(slopes[g]) / np.sqrt(len(g)) for g in groups) < lam * (1 + 1e-5)


def test_chained_rows_each_keep_their_own_linear_term():
    rng = np.random.default_rng(3)
    X, targets, lambdas = rng.normal(size=(90, 60)), rng.normal(size=(4, 60)), np.array([0.9, 0.8, 0.7, 0.6])
    hessian, coef = X.T @ X / 90, np.zeros((4, 60))
    form = sc.GroupLasso(np.arange(60).reshape(-1, 4)).form(X, 1)
    form.minimise(Subproblem(hessian, lambdas, coef, targets.copy(), True, 30.0, 1e-12), None)
    pulls = np.linalg.norm((targets - coef @ hessian).reshape(4, -1, 4), axis=2) / (2 * lambdas[:, None])
    assert pulls[coef.reshape(4, -1, 4).any(axis=2)] == pytest.approx(1, abs=1e-8)
    assert pulls.max() == pytest.approx(1, abs=1e-8)
