import numpy as np
import pytest
from scipy import special

from sparse_core.kernels import exponentials
from sparse_core.model.families import FAMILIES

RNG = np.random.default_rng(0)
PREDICTORS = np.r_[0, 3 * RNG.standard_normal(5000), RNG.uniform(-700, 300, 5000)]
CHANCES = np.r_[0, 0.5, 1, RNG.random(5000), 2.0 ** -np.arange(1, 53)]
MEANS = np.r_[CHANCES, np.exp(RNG.uniform(-600, 300, 5000))]


def apply(function, values):
    out = np.empty(len(values))
    function(np.array(values, float), out)
    return out


@pytest.mark.parametrize(
    ("function", "expected", "values"),
    [
        (exponentials.capped_exp, np.exp, PREDICTORS),
        (exponentials.logistic, special.expit, PREDICTORS),
        (exponentials.softplus, lambda x: np.logaddexp(0, x), PREDICTORS),
        (exponentials.x_log_x, lambda x: special.xlogy(x, x), MEANS),
        (exponentials.minus_entropy, lambda x: -special.entr(x) - special.entr(1 - x), CHANCES),
    ],
)
def test_each_function_matches_scipy_to_the_last_digits(function, expected, values):
    np.testing.assert_allclose(apply(function, values), expected(values), rtol=2e-15)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (exponentials.capped_exp, [0, 0, np.exp(300), np.exp(300), np.nan]),
        (exponentials.logistic, [0, 0, 1, 1, np.nan]),
        (exponentials.softplus, [0, 0, 1e300, np.inf, np.nan]),
    ],
)
def test_extremes_do_not_overflow_and_nan_is_kept(function, expected):
    np.testing.assert_allclose(apply(function, [-np.inf, -1e300, 1e300, np.inf, np.nan]), expected, 2e-15)


@pytest.mark.parametrize(
    "arrange",
    [
        np.transpose,
        lambda x: x.swapaxes(1, 2),
        lambda x: x[::-1, :, ::2],
        lambda x: x[:, :1].swapaxes(1, 2),
        lambda x: np.broadcast_to(x[:, :1], x.shape).T,
        lambda x: x[0, 0, 0],
        lambda x: x[:0],
        lambda x: x.astype(int),
    ],
)
def test_a_family_takes_its_entries_in_any_layout(arrange):
    eta = arrange(np.linspace(-5, 5, 60).reshape(3, 4, 5))
    np.testing.assert_allclose(FAMILIES["binomial"].mean(eta), special.expit(eta), 2e-15, strict=True)
