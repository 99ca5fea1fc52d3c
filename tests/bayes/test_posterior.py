import io

import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy import signal

import sparse_core as sc
from sparse_core.bayes import diagnostics
from sparse_core.bayes.posterior import Posterior
from sparse_core.model.synthetic import draw_synthetic_regression
from sparse_core.text import to_safe_csv


def autoregression(correlation, draws):
    noise = np.random.default_rng(0).standard_normal((4, draws, 3))
    return signal.lfilter([1], [1, -correlation], noise, axis=1)


def posterior_of(draws):
    fixed = np.ones(draws.shape[:2])
    return Posterior(draws, fixed, fixed, fixed, np.ones(draws.shape[2]), rows=10)


def test_effective_draws_of_an_autoregression_follow_the_closed_form():
    expected = 80_000 * (1 - 0.6) / (1 + 0.6)
    assert diagnostics.effective_draws(autoregression(0.6, 20_000)) == pytest.approx(expected, rel=0.07)


@pytest.mark.parametrize("correlation", [0.3, 0.95])
def test_diagnostics_agree_with_arviz(correlation):
    draws = np.exp(autoregression(correlation, 1001))
    dataset = az.convert_to_dataset({"x": draws})
    assert diagnostics.r_hat(draws) == pytest.approx(az.rhat(dataset).x.values, rel=1e-6)
    assert diagnostics.effective_draws(draws) == pytest.approx(az.ess(dataset).x.values, rel=0.03)


def test_poor_chains_get_a_plain_warning():
    good = autoregression(0, 1000)
    assert posterior_of(good).notices == ()
    assert "chains disagree" in posterior_of(good * np.array([1, 1, 1, 3])[:, None, None]).notices[0]
    assert "worth only" in posterior_of(autoregression(0.9, 1000)).notices[0]


def test_draws_load_into_arviz_directly_and_from_the_download():
    problem = draw_synthetic_regression(30, 2, 1)
    posterior = sc.bayesian_lasso(problem.X, problem.y, draws=300)
    assert az.convert_to_dataset(posterior.variables).beta.shape == (4, 300, 2)
    download = io.BytesIO(to_safe_csv(posterior.to_frame(["chain", "rate"])))
    theirs = az.summary(pd.read_csv(download, index_col=["chain", "draw"]).to_xarray(), round_to="none")
    ours = posterior.summary(["chain", "rate"])
    assert list(theirs.index) == ["beta[chain]", "beta[rate]", "intercept", "noise_sd", "rate"]
    assert theirs[["mean", "sd"]].to_numpy() == pytest.approx(ours[["mean", "sd"]].to_numpy())
    # The two middle draws are equally far from the median, and ArviZ averages their ranks.
    assert theirs["r_hat"].to_numpy() == pytest.approx(ours["R-hat"].to_numpy(), abs=2e-5)
