import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special

import sparse_core as sc
from sparse_core.bayes.mode import estimate_noise_sd, make_conditional_mode_function
from sparse_core.bayes.priors import LAPLACE, PRIORS
from sparse_core.bayes.slices import Slice, SlicePosterior, take_slice
from sparse_core.model.synthetic import draw_synthetic_regression

PROBLEM = draw_synthetic_regression(60, 4, 2, correlation=0.5)
X = (PROBLEM.X - PROBLEM.X.mean(axis=0)) / PROBLEM.X.std(axis=0)
# For each family: a response, and −log likelihood of a linear predictor with one column an output.
LIKELIHOODS = {
    "gaussian": (PROBLEM.y, lambda y, eta: np.sum((y - eta[:, 0]) ** 2) / (2 * 1.5**2)),
    "binomial": (PROBLEM.y > 0, lambda y, eta: np.sum(np.logaddexp(0, eta[:, 0]) - y * eta[:, 0])),
    "poisson": (np.exp(PROBLEM.y / 4).round(), lambda y, eta: np.sum(np.exp(eta[:, 0]) - y * eta[:, 0])),
    "multinomial": (
        np.digitize(PROBLEM.y, [-1, 1]),
        lambda y, eta: -special.log_softmax(eta, 1)[range(60), y].sum(),
    ),
}


@pytest.mark.parametrize("family", LIKELIHOODS)
def test_maximising_the_posterior_directly_gives_the_lasso_at_the_converted_lambda(family):
    y, misfit = LIKELIHOODS[family]
    outputs, phi = 3 if family == "multinomial" else 1, 0.3

    def cost(values):
        parts = values.reshape(9, outputs)
        return misfit(y, parts[8] + X @ (parts[:4] - parts[4:8])) + parts[:8].sum() / phi

    bounds = [(0, None)] * 8 * outputs + [(None, None)] * outputs
    best = optimize.minimize(cost, np.zeros(9 * outputs), bounds=bounds, tol=1e-13).x.reshape(9, outputs)
    fit = sc.fit(X, y, LAPLACE.lam(1.5 if family == "gaussian" else 1.0, phi, 60), family=family)
    assert fit.coef.reshape(4, -1) == pytest.approx(best[:4] - best[4:8], abs=1e-4)
    assert make_conditional_mode_function(X, y, np.arange(4))(fit) == pytest.approx(fit.coef, abs=1e-5)


def test_a_fit_that_is_not_the_mode_is_moved():
    other = sc.fit(X, PROBLEM.y, 0.5, penalty=sc.ElasticNet())
    assert np.abs(make_conditional_mode_function(X, PROBLEM.y, np.arange(4))(other) - other.coef).max() > 0.1


def test_the_noise_estimate_is_near_the_truth():
    problem = draw_synthetic_regression(500, 20, 3, noise=2.0)
    assert estimate_noise_sd(problem.X, problem.y, sc.fit(problem.X, problem.y, 0.1)) == pytest.approx(
        2, rel=0.1
    )


@pytest.mark.parametrize("prior", PRIORS.values(), ids=PRIORS)
def test_a_priors_cost_is_its_penalty_at_the_converted_lambda(prior):
    coef, lam = np.array([0.3, -2.0]), prior.lam(1.7, 0.4, 25)
    assert prior.penalty.value(coef, lam) == pytest.approx(prior.cost(coef, 0.4).sum() * 1.7**2 / 25)
    assert prior.scale(1.7, lam, 25) == pytest.approx(0.4)


def test_the_drawn_posterior_has_mode_zero_and_a_mean_that_is_not():
    a = np.array([[1.0], [1], [-1], [-1]])
    y = 0.25 * a[:, 0]
    posterior = SlicePosterior(take_slice(a, y, sc.fit(a, y, 0.1), [0]), LAPLACE, 1.0, 0.5)
    assert posterior.mode == [0]
    assert posterior.mean() == pytest.approx(0.120509, abs=1e-4)


def test_a_slice_through_a_fit_has_that_fit_as_its_mode():
    weights = np.linspace(1, 3, 60)
    fit = sc.fit(7 * X, PROBLEM.y, 0.05, weights=weights)
    likelihood = take_slice(7 * X, PROBLEM.y, fit, [3, 1], weights)
    mode = SlicePosterior(likelihood, LAPLACE, 2.0, LAPLACE.scale(2.0, 0.05, 60)).mode
    assert mode == pytest.approx(fit.standardized_coef[[3, 1]])


@settings(max_examples=60)
@given(
    st.sampled_from(list(PRIORS)),
    st.floats(-0.95, 0.95),
    st.floats(-3, 3),
    st.floats(-3, 3),
    st.floats(0.05, 5),
)
def test_no_point_of_the_plane_is_more_probable_than_the_mode(label, correlation, first, second, phi):
    gram = np.array([[1, correlation], [correlation, 1]])
    posterior = SlicePosterior(Slice(gram, gram @ [first, second], 4), PRIORS[label], 1.0, phi)
    plane = np.stack(np.meshgrid(*[np.arange(-120, 121) / 20] * 2), axis=-1)
    assert posterior.cost(posterior.mode) <= posterior.cost(plane).min() + 1e-6
    assert posterior.surface()[2].min() > -1e-6
