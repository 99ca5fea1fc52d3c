import numpy as np
import pytest
from scipy import optimize, special

import sparse_core as sc
from sparse_core.model.synthetic import draw_synthetic_regression

A = np.array([1.0, 1, -1, -1])
B = np.array([1.0, -1, 1, -1])


def centred_problem(rows, columns, seed=0):
    problem = draw_synthetic_regression(rows, columns, 1, noise=1.5, correlation=0.7, seed=seed)
    return problem.X - problem.X.mean(axis=0), problem.y - problem.y.mean()


def coefficient_grid(X, y, reach, points):
    axes = np.meshgrid(*[np.linspace(-reach, reach, points)] * X.shape[1])
    coef = np.column_stack([axis.ravel() for axis in axes])
    return coef, np.sum((y - coef @ X.T) ** 2, axis=1), np.abs(coef).sum(axis=1)


def log_joint(X, squares, norm, sigma, rate):
    """The model's density, written from its definition, for a flat prior on log σ."""
    rows, columns = X.shape
    prior = columns * np.log(rate / sigma) - rate * norm / sigma
    return prior - (rows - 1) * np.log(sigma) - squares / (2 * sigma**2)


def assert_moments(draws, values, mass, tolerance=0.03):
    mean = mass @ values
    sd = np.sqrt(mass @ (values - mean) ** 2)
    assert np.all(np.abs(draws.mean(axis=(0, 1)) - mean) < tolerance * sd)
    assert draws.std(axis=(0, 1)) == pytest.approx(sd, rel=tolerance)


def test_the_mean_is_not_zero_where_the_mode_is():
    posterior = sc.bayesian_lasso(A[:, None], 0.25 * A, rate=1 / 0.5, noise_sd=1, draws=50_000)
    assert posterior.mean == pytest.approx([0.120509], abs=0.003)
    assert sc.fit(A[:, None], 0.25 * A, 1 / (4 * 0.5)).coef == [0]


@pytest.mark.parametrize(("rows", "columns"), [(12, 1), (12, 2), (2, 2)])
def test_the_papers_model_matches_quadrature(rows, columns):
    X, y = centred_problem(rows, columns)
    coef, squares, norm = coefficient_grid(X, y, 8, 401)
    mass = special.softmax(log_joint(X, squares, norm, 1.5, 2.0))
    draws = sc.bayesian_lasso(X, y, 2.0, 1.5, draws=20_000, standardize=False).draws
    assert_moments(draws, coef, mass)
    corner = (coef < 0.02).all(axis=1)
    assert (draws < 0.02).all(axis=2).mean() == pytest.approx(mass[corner].sum(), abs=0.01)


@pytest.mark.parametrize("noise_sd", [None, 1.5])
@pytest.mark.parametrize("design", ["one column", "two columns", "a repeated column"])
def test_a_sampled_rate_and_noise_match_quadrature(design, noise_sd):
    X, y = centred_problem(12, 1 + (design == "two columns"))
    X = X[:, [0, 0]] if design == "a repeated column" else X
    coef, squares, norm = coefficient_grid(X, y, 7, 113)
    sigmas = np.geomspace(0.5, 6, 20) if noise_sd is None else np.array([noise_sd])
    rates = np.geomspace(0.2, 6, 20)
    log_prior = 2 * 3 * np.log(rates) - rates**2
    joint = log_joint(X, squares, norm, sigmas[:, None, None], rates[:, None]) + log_prior[:, None]
    mass = special.softmax(joint)
    posterior = sc.bayesian_lasso(X, y, None, noise_sd, 20_000, standardize=False, rate_prior=(3, 1))
    assert_moments(posterior.draws, coef, mass.sum(axis=(0, 1)))
    assert_moments(posterior.rate, rates, mass.sum(axis=(0, 2)))
    if noise_sd is None:
        assert_moments(posterior.noise_sd, sigmas, mass.sum(axis=(1, 2)))


@pytest.mark.parametrize("columns", [[0, 1], [0, 0]])
def test_the_marginal_rate_maximises_the_integrated_likelihood(columns):
    X, y = centred_problem(12, 2)
    X = X[:, columns]
    _, squares, norm = coefficient_grid(X, y, 10, 301)
    best = optimize.minimize_scalar(
        lambda rate: -special.logsumexp(log_joint(X, squares, norm, 1.5, rate)), bounds=(0.1, 10)
    )
    posterior = sc.bayesian_lasso(X, y, "marginal", 1.5, standardize=False)
    assert posterior.rate == pytest.approx(best.x, rel=0.08)


def test_a_response_unrelated_to_the_predictors_gets_a_notice_from_the_marginal_likelihood():
    posterior = sc.bayesian_lasso(A[:, None], B, "marginal", draws=200)
    assert "no signal" in posterior.notices[0]


def test_a_flat_prior_gives_the_sampling_distribution_of_weighted_least_squares():
    rng = np.random.default_rng(0)
    X, y, offset = rng.normal(5, [1, 10, 100], (30, 3)), rng.normal(size=30), rng.normal(size=30)
    weights = rng.dirichlet(np.ones(30)) * 30
    posterior = sc.bayesian_lasso(X, y, 1e-6, 2.0, 20_000, weights=weights, offset=offset, forced=[1])
    full = np.column_stack([X, np.ones(30)])
    precision = full.T * weights @ full
    exact = np.linalg.solve(precision, full.T * weights @ (y - offset))
    whitened = (posterior.quantities.reshape(-1, 4) - exact) @ np.linalg.cholesky(precision) / 2
    assert whitened.mean(axis=0) == pytest.approx(0, abs=0.02)
    assert np.cov(whitened.T) == pytest.approx(np.eye(4), abs=0.02)


def test_a_forced_column_escapes_the_prior():
    posterior = sc.bayesian_lasso(np.column_stack([A, B]), 10 + 3 * A + B, 1e4, 0.1, forced=[1])
    assert posterior.mean == pytest.approx([0, 1], abs=0.005)


def test_more_columns_than_rows_finds_the_signal_and_mixes():
    problem = draw_synthetic_regression(40, 80, 2, noise=0.3, seed=1)
    posterior = sc.bayesian_lasso(problem.X, problem.y)
    assert set(np.argsort(-np.abs(posterior.mean))[:2]) == set(np.flatnonzero(problem.coef))
    assert posterior.notices == ()


@pytest.mark.parametrize("standardize", [True, False])
def test_the_default_prior_follows_the_units(standardize):
    X, y = centred_problem(30, 3)
    plain = sc.bayesian_lasso(X, y, draws=50, standardize=standardize)
    rescaled = sc.bayesian_lasso(1e3 * X + 1e6, 1e-9 * y, draws=50, standardize=standardize)
    assert rescaled.draws * 1e12 == pytest.approx(plain.draws, abs=1e-6)


def test_a_constant_column_has_coefficient_zero():
    X = np.column_stack([A, [0.3, 0.1 + 0.2, 0.3, 0.1 + 0.2]])
    posterior = sc.bayesian_lasso(X, 3 * A + B, 1.0, 1.0)
    assert not posterior.draws[..., 1].any()
    assert posterior.notices == ()


def test_draws_depend_on_the_seed_and_not_on_the_workers():
    X, y = centred_problem(20, 3)
    first, second = (sc.bayesian_lasso(X, y, draws=20, workers=workers).draws for workers in (1, 3))
    assert np.array_equal(first, second)
    assert not np.array_equal(first, sc.bayesian_lasso(X, y, draws=20, seed=1).draws)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 0}, "rate"),
        ({"rate": "best"}, "rate"),
        ({"noise_sd": np.nan}, "noise_sd"),
        ({"rate_prior": (1, -1)}, "rate_prior"),
        ({"draws": 2}, "at least 4 draws"),
        ({"draws": 10**9}, "fewer draws"),
        ({"y": np.ones(4)}, "constant"),
        ({"y": 2 * A}, "exactly"),
        ({"X": np.ones((4, 1))}, "No predictor"),
        ({"forced": [0]}, "No predictor"),
        ({"forced": [5]}, "Forced columns"),
        ({"weights": -np.ones(4)}, "(?i)weights"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(sc.InputError, match=message):
        sc.bayesian_lasso(**{"X": A[:, None], "y": A + B} | options)


@pytest.mark.parametrize("columns", [[0, 1], [0, 1, 1]])
def test_a_start_far_from_a_narrow_posterior_is_forgotten_at_once(columns):
    X, y = centred_problem(30, 2)
    draws = sc.bayesian_lasso(X[:, columns], y, 1e-9, 1e-6, draws=4).draws
    fitted = X @ np.linalg.lstsq(X, y)[0]
    assert np.abs(draws @ X[:, columns].T - fitted).max() < 1e-4


@pytest.mark.parametrize("columns", [[0, 1], [0, 1, 1]])
def test_the_draws_locate_a_gaussian_mean_better_than_independent_ones(columns):
    X, y = centred_problem(200, 2)
    assert sc.bayesian_lasso(X[:, columns], y, 0.1).effective_draws[0] > 2 * 8000
