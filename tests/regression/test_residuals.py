import numpy as np
import pytest
from scipy import stats

import sparse_core as sc
from sparse_core.regression.residuals import bin_by_quantile, residuals

RNG = np.random.default_rng(0)
X = RNG.normal(size=(2000, 2))
RATES = np.exp(0.7 * X[:, 0])
RESPONSES = {
    "gaussian": X[:, 0] + RNG.normal(size=2000),
    "binomial": np.where(RNG.random(2000) < RATES / (1 + RATES), "yes", "no"),
    "multinomial": np.digitize(X[:, 0] + RNG.normal(size=2000), [-1, 1]),
    "poisson": RNG.poisson(RATES) * 1.0,
}


@pytest.mark.parametrize("family", RESPONSES)
def test_squared_residuals_average_to_the_deviance(family):
    fit = sc.fit(X, RESPONSES[family], 0.01, family=family)
    assert np.mean(residuals(fit, X, RESPONSES[family]).values ** 2) == pytest.approx(fit.loss)


def test_scores_of_counts_are_normal_only_if_the_counts_are_poisson():
    def p_value(counts):
        fit = sc.fit(X, counts, 0.0, family="poisson")
        return stats.kstest(residuals(fit, X, counts, seed=1).normal_scores, "norm").pvalue

    assert p_value(RESPONSES["poisson"]) > 0.05
    assert p_value(3 * RESPONSES["poisson"]) < 1e-6


def test_rows_with_one_fitted_value_share_a_bin_however_the_file_is_sorted():
    bins = bin_by_quantile(np.repeat([1.0, 2.0], 100), np.tile(np.linspace(-1, 1, 100), 2))
    assert bins.position.tolist() == [1, 2] and bins.mean == pytest.approx([0, 0])
