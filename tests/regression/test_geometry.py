import numpy as np
import pytest

import sparse_core as sc
from sparse_core.regression.geometry import build_two_variable_plane


def problem(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, 2)) @ rng.normal(size=(2, 2)) + 1
    return X, X @ rng.normal(size=2) + rng.normal(size=30), rng.uniform(0.5, 2, 30)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("intercept", [True, False])
def test_the_picture_shows_the_lasso_on_the_two_columns(standardize, intercept):
    X, y, weights = problem(0)
    plane = build_two_variable_plane(X, y, standardize, intercept, weights)
    for lam in (0.0, 0.05, 0.4, 100.0):
        fit = sc.fit(X, y, lam, standardize=standardize, intercept=intercept, weights=weights)
        assert plane.lasso(lam) == pytest.approx(fit.standardized_coef if standardize else fit.coef, abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_the_contour_touches_the_diamond_and_the_circle_without_entering(seed):
    plane = build_two_variable_plane(*problem(seed)[:2])
    lasso = plane.lasso(plane.path.lambdas[0] / 2)
    distance = plane.distance(lasso)
    contour, ridge = plane.contour(distance), plane.ridge(distance)
    assert plane.distance(ridge) == pytest.approx(distance)
    assert np.abs(contour).sum(axis=0).min() >= np.abs(lasso).sum() - 1e-9
    assert np.linalg.norm(contour, axis=0).min() >= np.linalg.norm(ridge) - 1e-9
    assert ridge.all()


def test_proportional_columns_are_refused():
    X, y, _ = problem(0)
    with pytest.raises(sc.InputError, match="another pair"):
        build_two_variable_plane(X[:, [0, 0]] * [1, -3], y)
