import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sparse_core as sc
from sparse_core.model.families import FAMILIES
from tests.oracles import cvxpy_fit, objective, sample

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")

OVERLAPS = [[0, 1, 2], [2, 3, 4], [4, 5, 0], [6, 7]]
CONVEX = {
    "lasso": sc.L1(),
    "forced": sc.L1([0, 1, 2, 0.5, 1, 1, 0, 1, 1]),
    "net": sc.ElasticNet(0.3),
    "ridge": sc.ElasticNet(0.0),
    "groups": sc.GroupLasso([[0, 4], [1, 2, 8], [5, 6]], [1, 2, 0]),
    "overlaps": sc.GroupLasso(OVERLAPS),
    "latent": sc.LatentGroupLasso(OVERLAPS),
    "oscar": sc.Oscar(0.2),
    "variation": sc.TotalVariation(),
    "fused": sc.TotalVariation(0.5),
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("name", CONVEX)
def test_convex_paths_agree_with_cvxpy(family, name):
    X, y = sample(family, 50, 9, seed=0)
    rng = np.random.default_rng(1)
    weights, offset = rng.uniform(0.5, 2, 50), rng.normal(size=50) * 0.3 * (family != "multinomial")
    options = {"family": family, "penalty": CONVEX[name], "weights": weights}
    options["offset"] = offset if offset.any() else None
    path = sc.fit_path(X, y, **options)
    assert path.gap.max() <= 1e-8
    for fit in path.at(path.lambdas[12]), sc.fit(X, y, 0.9 * path.lambdas[60], **options):
        least, eta = cvxpy_fit(X, y, fit.lam, family, CONVEX[name], weights, offset)
        assert_allclose(objective(X, y, fit, weights, offset), least, atol=3e-7)
        expected = FAMILIES[family].mean(eta).squeeze()
        assert_allclose(fit.predict(X, options["offset"]), expected, atol=2e-3)
    assert abs(sc.check_with_cvxpy(X, y, fit.lam, **options).objective_difference) < 1e-6


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("name", ["lasso", "net", "groups", "oscar", "overlaps", "fused"])
def test_path_starts_at_the_empty_model_and_soon_leaves_it(family, name):
    X, y = sample(family, 50, 9, seed=2)
    penalty = sc.GroupLasso([[0, 1], [2, 3, 4]]) if name == "groups" else CONVEX[name]
    path = sc.fit_path(X, y, family=family, penalty=penalty)
    assert not path.coef[0].any()
    assert path.coef[1].any()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("name", ["lasso", "net", "ridge", "groups"])
def test_wide_paths_are_optimal_on_every_column(family, name):
    X, y = sample(family, 40, 600, seed=3)
    size = 4 if name == "groups" else 1
    penalty = sc.GroupLasso(np.arange(600).reshape(-1, 4)) if name == "groups" else CONVEX[name]
    fit = sc.fit_path(X, y, family=family, penalty=penalty).at(0.03)
    targets = np.eye(3)[y] if family == "multinomial" else y
    slopes = ((X - X.mean(axis=0)) / X.std(axis=0)).T @ (targets - fit.predict(X)) / 40
    share, beta = getattr(penalty, "l1_ratio", 1.0), fit.standardized_coef
    slopes = slopes - 0.03 * (1 - share) * beta / (y.std() if family == "gaussian" and share else 1)
    shape = (150, -1) if name == "groups" else (-1, 1)
    slopes, beta, bound = slopes.reshape(shape), beta.reshape(shape), 0.03 * share * np.sqrt(size)
    norms = np.linalg.norm(beta, axis=1)
    assert np.linalg.norm(slopes, axis=1).max() <= bound + 1e-6
    assert_allclose(slopes[norms > 0], bound * beta[norms > 0] / norms[norms > 0, None], atol=1e-6)


def test_screened_oscar_is_a_fixed_point_of_its_prox():
    X, y = sample("gaussian", 40, 600, seed=4)
    penalty = sc.Oscar(0.005)
    path = sc.fit_path(X, y, penalty=penalty)
    slopes = ((X - X.mean(axis=0)) / X.std(axis=0)).T @ (y[:, None] - path.predict(X)) / 40
    for row in 10, 50, 99:
        beta = path.standardized_coef[row]
        assert_allclose(penalty.prox(beta + slopes[:, row], path.lambdas[row]), beta, atol=1e-6)


@pytest.mark.parametrize("family", ["binomial", "multinomial", "poisson"])
def test_zero_lambda_solves_the_score_equations(family):
    X, y = sample(family, 200, 4, seed=5)
    fit = sc.fit(X, y, 0, family=family)
    residual = (np.eye(3)[y] if family == "multinomial" else y) - fit.predict(X)
    assert_allclose(np.column_stack([np.ones(200), X]).T @ residual, 0, atol=1e-8)


@pytest.mark.parametrize("penalty", [sc.MCP(), sc.SCAD(), sc.LHalf()], ids=lambda penalty: penalty.label)
@pytest.mark.parametrize("shape", [(100, 12), (40, 500), (300, 200)])
def test_non_convex_fits_cannot_be_improved_one_coefficient_at_a_time(penalty, shape):
    X, y = sample("gaussian", *shape, seed=6)
    path = sc.fit_path(X, y, penalty=penalty)
    assert path.gap is None
    assert path.stationarity.max() <= 1e-8
    assert "local solution" in path.notices[-1]
    slopes = ((X - X.mean(axis=0)) / X.std(axis=0)).T @ (y[:, None] - path.predict(X)) / len(y)
    for row in 5, 40, 99:
        beta = path.standardized_coef[row]
        assert_allclose(penalty.prox(beta + slopes[:, row], path.lambdas[row]), beta, atol=1e-7)
    assert_allclose(sc.fit(X, y, path.lambdas[20], penalty=penalty).coef, path.coef[20], atol=1e-6)


def test_class_labels_keep_their_names():
    X, y = sample("multinomial", 150, 4, seed=7)
    names = np.array(["pear", "apple", "fig"])
    fit = sc.fit(X, names[y], 0.01, family="multinomial")
    assert fit.classes == ("apple", "fig", "pear")
    assert (fit.classify(X) == np.array(fit.classes)[fit.predict(X).argmax(axis=1)]).all()
    assert (fit.classify(X) == names[y]).mean() > 0.5


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("rows", [40, 400])
def test_cross_validation_equals_fitting_each_fold_by_hand(family, rows):
    X, y = sample(family, rows, 12, seed=8)
    weights, lambdas = np.random.default_rng(0).uniform(0.5, 2, rows), [0.2, 0.05]
    cv = sc.cross_validate(X, y, folds=4, lambdas=lambdas, family=family, weights=weights)
    losses, sizes = [], np.bincount(cv.folds, weights)
    for fold in range(4):
        held = cv.folds == fold
        mean = sc.fit(X[~held], y[~held], 0.05, family=family, weights=weights[~held]).predict(X[held])
        seen = y[held]
        loss = {
            "gaussian": lambda m, t: (t - m) ** 2,
            "binomial": lambda m, t: -2 * np.log(np.where(t, m, 1 - m)),
            "multinomial": lambda m, t: -2 * np.log(m[np.arange(len(t)), t]),
            "poisson": lambda m, t: 2 * (t * np.log(np.maximum(t, 1) / m) - t + m),
        }[family](mean, seen)
        losses.append(np.average(loss, weights=weights[held]))
    mean = np.average(losses, weights=sizes)
    assert_allclose(cv.mean[1], mean, rtol=1e-4)
    assert_allclose(cv.se[1] ** 2, np.average((losses - mean) ** 2, weights=sizes) / 3, rtol=1e-2)
    again = sc.cross_validate(X, y, folds=4, lambdas=lambdas, family=family, weights=weights, workers=3)
    assert (again.mean == cv.mean).all()


@pytest.mark.parametrize("family", ["gaussian", "multinomial"])
@pytest.mark.parametrize("name", ["lasso", "ridge", "latent", "variation"])
def test_a_pickled_path_still_solves(family, name):
    X, y = sample(family, 30, 40, seed=9)
    path = sc.fit_path(X, y, [0.5, 0.1], family=family, penalty=CONVEX[name])
    assert_allclose(pickle.loads(pickle.dumps(path)).at(0.2).coef, path.at(0.2).coef)


@pytest.mark.parametrize("seed", range(60))
def test_awkward_designs_converge(seed):
    """The suite turns a ConvergenceWarning into a failure, so this holds every solver to its tolerance."""
    rng = np.random.default_rng(seed)
    family, penalty = list(FAMILIES)[seed % 4], list(CONVEX.values())[2 + seed // 4 % 8]
    X, y = sample(family, rng.choice([20, 60]), rng.choice([9, 30]), seed, rng.choice([0, 0.99]))
    X = [(X > 1) * 1.0, X.cumsum(axis=1), X**3, np.hstack([X, X[:, :3], X[:, :1] * 0])][rng.integers(4)]
    if isinstance(penalty, sc.GroupLasso):
        penalty = sc.GroupLasso(penalty.groups)
    path = sc.fit_path(X, y, family=family, penalty=penalty, standardize=seed % 3 > 0)
    assert path.gap.max() <= 1e-8
    assert np.isfinite(path.coef).all()


@pytest.mark.parametrize("size", [1e-9, 1, 1e9])
def test_ridge_has_its_closed_form_in_any_units_of_y(size):
    X, y = sample("gaussian", 40, 5, seed=10)
    Z, lambdas = (X - X.mean(axis=0)) / X.std(axis=0), np.geomspace(100, 1e-5, 29)
    path = sc.fit_path(X, size * y, lambdas, penalty=sc.ElasticNet(0.0))
    expected = [np.linalg.solve(Z.T @ Z / 40 + lam * np.eye(5), Z.T @ y / 40) for lam in lambdas]
    assert_allclose(path.standardized_coef / size, expected, rtol=1e-8)


@pytest.mark.parametrize("decades", [0, 3, 6])
@pytest.mark.parametrize("shape", [(200, 12), (40, 30), (20, 70)])
def test_weighted_ridge_is_a_stacked_least_squares_fit_on_columns_of_any_scale(shape, decades):
    X, y = sample("gaussian", *shape, seed=12)
    rng, lambdas = np.random.default_rng(decades), np.geomspace(100, 1e-2, 20)
    X = X * 10 ** rng.uniform(-decades / 2, decades / 2, shape[1])
    weights = np.r_[0, rng.uniform(0.2, 5, shape[1] - 1)]
    path = sc.fit_path(X, y, lambdas, penalty=sc.ElasticNet(0.0, weights), standardize=False)
    for lam, coef in zip(lambdas, path.coef, strict=True):
        stacked = np.vstack([X - X.mean(axis=0), np.diag(np.sqrt(len(y) * lam * weights))])
        expected = np.linalg.lstsq(stacked, np.r_[y - y.mean(), 0 * weights])[0]
        assert_allclose(coef * X.std(axis=0), expected * X.std(axis=0), atol=1e-5)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("name", ["lasso", "net", "groups", "oscar", "fused"])
def test_a_lambda_below_rounding_gives_the_unpenalised_fit(family, name):
    X, y = sample(family, 200, 9, seed=11)
    path = sc.fit_path(X, y, [0.1, 1e-16, 1e-300, 0], family=family, penalty=CONVEX[name])
    residuals = y[:, None] - path.predict(X)[:, 1:]
    assert_allclose(X.T @ residuals, 0, atol=1e-7)
    assert_allclose(path.at(1e-16).coef, path.at(1e-200).coef)
