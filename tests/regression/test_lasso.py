import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import sparse_core as sc
from sparse_core.regression.views import refit, to_paper_lambda
from sparse_core.solvers.lasso import iterate_lasso_path
from sparse_core.solvers.points import join
from tests.oracles import cp, lasso_violation, minimum, sample


def worst_violation(X, y, path, scale):
    """At every knot and half way between knots, which together cover the whole path."""
    rows = np.column_stack([path.lambdas, path.intercept, path.coef])
    rows = np.vstack([rows, (rows[1:] + rows[:-1]) / 2])
    return max(lasso_violation(X, y, row[2:], row[1], row[0], scale) for row in rows)


@settings(max_examples=600)
@given(st.integers(0, 2**32), st.integers(2, 12), st.integers(1, 14), st.booleans(), st.booleans())
def test_exact_path_is_optimal_on_integer_designs_full_of_ties(seed, rows, columns, standardize, intercept):
    rng = np.random.default_rng(seed)
    X = rng.integers(-(seed % 2), 2, (rows, columns)).astype(float)
    y = rng.integers(-2, 3, rows).astype(float)
    if standardize and not intercept:
        X[:, X.std(axis=0) == 0] = 0
    path = sc.exact_path(X, y, standardize, intercept)
    assert path.lambdas[-1] == 0
    assert (np.diff(path.lambdas) < 0).all()
    assert worst_violation(X, y, path, X.std(axis=0) if standardize else 1.0) < 1e-10
    assert not ((path.coef != 0) & (np.abs(path.coef) < 1e-11)).any()


@pytest.mark.parametrize("shape", [(40, 3000), (300, 20), (150, 400), (500, 300)])
@pytest.mark.parametrize("binary", [False, True])
def test_screened_paths_are_optimal_on_every_column(shape, binary):
    X, y = sample("gaussian", *shape, seed=1)
    if binary:
        X, y = (X > 0.5).astype(float), y.round()
    exact, grid = sc.exact_path(X, y), sc.fit_path(X, y)
    assert worst_violation(X, y, exact, X.std(axis=0)) < 1e-9
    assert max(exact.gap.max(), grid.gap.max()) <= 1e-8
    assert_allclose(grid.predict(X)[:, 60], exact.at(grid.lambdas[60]).predict(X), atol=1e-8)


@pytest.mark.parametrize("difference", [1e-3, 1e-5, 1e-7, 1e-9, 1e-13])
@pytest.mark.parametrize("rows", [20, 400])
def test_nearly_equal_columns_are_solved_down_to_zero(difference, rows):
    X, y = sample("gaussian", rows, 8, seed=2)
    X[:, 4:] = X[:, :4] + difference * np.random.default_rng(0).normal(size=(rows, 4))
    path = sc.fit_path(X, y)
    worst = max(
        lasso_violation(X, y, coef, level, lam, X.std(axis=0))
        for coef, level, lam in zip(path.coef, path.intercept, path.lambdas, strict=True)
    )
    assert worst < 1e-8
    if difference > 1e-10:
        design = np.column_stack([np.ones(rows), X])
        least = np.mean((y - design @ np.linalg.lstsq(design, y)[0]) ** 2)
        assert_allclose(np.mean((y - sc.fit(X, y, 0).predict(X)) ** 2), least, rtol=1e-6)


@pytest.mark.parametrize("rows", [30, 200])
def test_row_weights_repeat_rows(rows):
    X, y = sample("gaussian", rows, 10, seed=3)
    counts = np.random.default_rng(0).integers(0, 4, rows)
    weighted, repeated = sc.fit(X, y, 0.1, weights=counts), sc.fit(X.repeat(counts, 0), y.repeat(counts), 0.1)
    assert_allclose([*weighted.coef, weighted.intercept], [*repeated.coef, repeated.intercept], atol=1e-10)


def test_bound_lambda_and_quadratic_programme_are_one_solution():
    X, y = sample("gaussian", 40, 12, seed=4)
    X, y = (X - X.mean(axis=0)) / X.std(axis=0), y - y.mean()
    bounded = sc.exact_path(X, y).at_bound(3.0)
    beta = cp.Variable(12)
    minimum(cp.sum_squares(y - X @ beta), [cp.norm1(beta) <= 3.0])
    assert_allclose(bounded.coef, beta.value, atol=1e-5)
    minimum(cp.sum_squares(y - X @ beta) + to_paper_lambda(bounded.lam, 40) * cp.norm1(beta), [])
    assert_allclose(bounded.coef, beta.value, atol=1e-5)
    check = sc.check_with_cvxpy(X, y, bounded.lam)
    assert_allclose(check.coef, bounded.coef, atol=1e-6)
    assert "(8)" in check.formulation


def test_cvxpy_check_of_wide_data_says_what_it_left_out():
    check = sc.check_with_cvxpy(*sample("gaussian", 30, 2000, seed=4), 0.3)
    assert check.difference < 1e-6
    assert "nearest to entering" in check.formulation


def test_refit_is_least_squares_on_the_support():
    X, y = sample("gaussian", 50, 10, seed=5)
    fit = sc.fit(X, y, 0.3)
    expected = np.linalg.lstsq(np.column_stack([np.ones(50), X[:, fit.support]]), y)[0]
    again = refit(X, y, fit)
    assert_allclose([again.intercept, *again.coef[again.support]], expected)


def test_non_negative_path_ends_at_non_negative_least_squares():
    from scipy.optimize import nnls

    X, y = sample("gaussian", 60, 300, seed=6)
    path = join(list(iterate_lasso_path(X, y, nonnegative=True)))
    assert path.coef.min() >= 0
    assert_allclose(np.linalg.norm(y - X[:, path.coordinates] @ path.coef[-1]), nnls(X, y)[1], atol=1e-8)


def test_criteria_match_their_formulas():
    X, y = sample("gaussian", 60, 8, seed=7)
    path = sc.exact_path(X, y)
    squares = ((y[:, None] - path.intercept - X @ path.coef.T) ** 2).sum(axis=0)
    freedom = (path.coef != 0).sum(axis=1) + 1
    criteria = sc.information_criteria(path)
    assert_allclose(criteria.aic, 60 * np.log(squares / 60) + 2 * freedom)
    assert_allclose(criteria.bic, 60 * np.log(squares / 60) + np.log(60) * freedom)
    assert_allclose(criteria.cp, squares / (squares[-1] / 51) - 60 + 2 * freedom)
    assert set(path.at(criteria.lambda_bic).support) >= {0, 1, 2}


def test_gap_bounds_the_error_of_a_wrong_solution(monkeypatch):
    from sparse_core.solvers import least_squares, qr_homotopy

    X, y = sample("gaussian", 30, 8, seed=8)
    right = sc.fit(X, y, 0.2)
    exact = least_squares.homotopy

    def spoilt(*arguments):
        count = exact(*arguments)
        arguments[-1][:count] *= 1.01
        return count

    monkeypatch.setattr(least_squares, "homotopy", spoilt)
    assert sc.fit(X, y, 0.2).coef == pytest.approx(right.coef)
    compute_coef = qr_homotopy._Segment.compute_coef
    monkeypatch.setattr(
        qr_homotopy._Segment, "compute_coef", lambda *arguments: 1.01 * compute_coef(*arguments)
    )
    with pytest.warns(sc.ConvergenceWarning):
        wrong = sc.fit(X, y, 0.2)
    excess = (wrong.loss - right.loss) / 2 + 0.2 * (wrong.l1_norm - right.l1_norm)
    assert wrong.gap >= excess / (y.var() / 2) > 1e-6
    assert "stopped short" in wrong.notices[0]


def test_wide_fit_at_zero_is_the_interpolant_of_least_norm():
    X, y = sample("gaussian", 30, 900, seed=9)
    beta = cp.Variable(900)
    least = minimum(cp.norm1(beta), [(X - X.mean(axis=0)) / X.std(axis=0) @ beta == y - y.mean()])
    assert_allclose([sc.fit(X, y, 0).l1_norm, sc.fit_path(X, y).at(0).l1_norm], least, rtol=1e-7)
