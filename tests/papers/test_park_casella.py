"""Park and Casella (2008), The Bayesian Lasso: the diabetes data, with columns of unit length."""

import numpy as np
import pytest

import sparse_core as sc
from sparse_core.data.examples import load_example

DIABETES = load_example("diabetes")
ROOT_ROWS = np.sqrt(len(DIABETES.y))
UNIT_LENGTH = DIABETES.X / DIABETES.X.std(axis=0) / ROOT_ROWS
# Read from their Figure 2, good to about 30.
INTERVALS = {"sex": (-335, -94), "bmi": (393, 655), "bp": (180, 438), "tc": (-580, 129), "ltg": (332, 733)}


@pytest.mark.parametrize(("standardize", "unit"), [(False, 1), (True, ROOT_ROWS)])
def test_the_default_prior_gives_their_posterior_of_the_rate_under_either_scaling(standardize, unit):
    rate = sc.bayesian_lasso(UNIT_LENGTH, DIABETES.y, draws=10_000, standardize=standardize).rate / unit
    assert np.quantile(rate, [0.025, 0.5, 0.975]) == pytest.approx([0.139, 0.279, 0.486], abs=0.006)


def test_the_marginal_likelihood_gives_their_rate_and_intervals():
    posterior = sc.bayesian_lasso(UNIT_LENGTH, DIABETES.y, "marginal", draws=10_000, standardize=False)
    assert posterior.rate == pytest.approx(0.237, abs=0.005)
    for name, interval in INTERVALS.items():
        assert posterior.interval()[:, DIABETES.names.index(name)] == pytest.approx(interval, abs=40)
