import numpy as np
import pytest
from numpy.testing import assert_allclose

import sparse_core as sc
from sparse_core.model.families import FAMILIES
from sparse_core.model.repeats import find_repeats
from tests.oracles import cvxpy_fit, objective, sample

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


@pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial"])
@pytest.mark.parametrize(
    "penalty", [sc.L1([0, 1, 1, 2]), sc.GroupLasso([[0, 1], [2, 3]]), sc.ElasticNet(0.0)]
)
def test_a_table_of_indicators_agrees_with_cvxpy_on_every_row(family, penalty):
    X, y = sample(family, 150, 4, seed=0)
    X = 1.0 * (np.median(X, axis=0) < X)
    rng = np.random.default_rng(1)
    weights, offset = rng.uniform(0.5, 2, 150), rng.choice([0, 0.7], 150) * (family != "multinomial")
    given = offset if offset.any() else None
    path = sc.fit_path(X, y, [0.1], family=family, penalty=penalty, weights=weights, offset=given)
    assert len(path.source.design) <= 32
    fit = path.at(0.02)
    least, eta = cvxpy_fit(X, y, fit.lam, family, penalty, weights, offset)
    assert_allclose(objective(X, y, fit, weights, offset), least, atol=3e-7)
    deviances = FAMILIES[family].loss(FAMILIES[family].encode(y)[0], eta.squeeze())
    assert fit.loss == pytest.approx(np.average(deviances, weights=weights), rel=1e-4)


def test_two_kinds_of_row_give_the_log_odds_ratio_of_their_table():
    counts = [30, 10, 15, 45]
    fit = sc.fit(
        np.repeat([0.0, 0, 1, 1], counts)[:, None], np.repeat([0, 1, 0, 1], counts), 0, family="binomial"
    )
    assert (fit.intercept, *fit.coef) == pytest.approx((np.log(1 / 3), np.log(9)))


def test_a_level_with_one_class_is_still_found_to_separate():
    with pytest.raises(sc.InputError, match="separate"):
        sc.fit(np.repeat([0.0, 0, 1], 9)[:, None], np.repeat([0, 1, 1], 9), 0, family="binomial")


def test_rows_that_are_all_alike_give_the_mean():
    path = sc.fit_path(np.ones((8, 3)), np.arange(8), family="poisson")
    assert not path.coef.any()
    assert path.intercept == pytest.approx(np.log(3.5))


def test_rows_whose_keys_round_alike_stay_apart():
    design = np.column_stack([np.full(6, 1e20), [1, 1, 2, 2, 3, 3]])
    labels, first = find_repeats(design, np.array([0.0, 0, 0, 0, 0, 1]))
    assert (labels.tolist(), first.tolist()) == ([0, 0, 1, 1, 2, 3], [0, 2, 4, 5])


@pytest.mark.parametrize("seed", range(5))
def test_rows_are_pooled_exactly_when_they_are_equal(seed):
    rng = np.random.default_rng(seed)
    table = rng.integers(-1, 2, (rng.integers(300, 3000), 5)).astype(float)
    labels, first = find_repeats(table[:, 1:].copy(), table[:, 0].copy())
    assert (table[first[labels]] == table).all()
    assert len(first) == len(np.unique(table, axis=0))


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_wide_ridge_without_a_penalty_gives_each_repeated_row_its_mean(family):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3, 30)).repeat(4, axis=0), np.arange(1.0, 13)
    fit = sc.fit(X, y, 0, family=family, penalty=sc.ElasticNet(0.0))
    assert fit.predict(X) == pytest.approx(np.repeat([2.5, 6.5, 10.5], 4))


def test_rows_whose_share_of_the_weight_underflows_count_for_nothing():
    X, y = np.repeat([0.0, 1, 2], 9)[:, None], np.arange(27) % 4
    fit = sc.fit(X, y, 0.01, family="poisson", weights=np.repeat([1e-320, 1e10, 1e10], 9))
    assert fit.coef == pytest.approx(sc.fit(X[9:], y[9:], 0.01, family="poisson").coef)
