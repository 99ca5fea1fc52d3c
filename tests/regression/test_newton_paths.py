import numpy as np
import pytest
from numpy.testing import assert_allclose

import sparse_core as sc
from sparse_core.regression.fitting import build_fit_spec
from sparse_core.solvers.newton_path import NewtonPath
from tests.oracles import cvxpy_fit, objective, sample

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


def classes(count, seed, columns=8):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((300, columns))
    return X, (0.7 * X @ rng.standard_normal((columns, count)) + rng.gumbel(size=(300, count))).argmax(axis=1)


@pytest.mark.parametrize("count", [2, 3, 4, 6])
@pytest.mark.parametrize(
    "penalty", [sc.L1(), sc.L1([0, 1, 2, 1, 1, np.inf, 1, 1]), sc.Oscar(0), sc.TotalVariation()]
)
def test_coefficients_depend_on_neither_the_route_nor_the_order_of_the_classes(count, penalty):
    X, y = classes(count, seed=0)
    path = sc.fit_path(X, y, family="multinomial", penalty=penalty)
    for step in (10, 40, 90):
        alone = sc.fit(X, -y, path.lambdas[step], family="multinomial", penalty=penalty)
        assert_allclose(alone.coef[:, ::-1], path.coef[step], atol=1e-3)


def test_the_central_one_of_equally_good_solutions_is_still_optimal():
    X, y = classes(4, seed=1)
    fit, weights, offset = sc.fit(X, y, 0.01, family="multinomial"), np.ones(300), np.zeros(300)
    assert fit.coef.all(axis=1).any()
    assert_allclose(np.median(fit.coef, axis=1), 0, atol=1e-15)
    least, _ = cvxpy_fit(X, y, 0.01, "multinomial", sc.L1(), weights, offset)
    assert_allclose(objective(X, y, fit, weights, offset), least, atol=3e-7)


def test_two_classes_each_get_half_of_the_logistic_coefficient():
    X, y = classes(2, seed=2)
    half = sc.fit(X, y, 0.02, family="binomial").coef / 2
    assert_allclose(sc.fit(X, y, 0.02, family="multinomial").coef, np.outer(half, [-1, 1]), atol=1e-5)


def test_a_drift_that_all_classes_share_does_not_keep_newton_going(monkeypatch):
    original, steps = NewtonPath._iterate_until_converged, []

    def counted(*arguments):
        end, taken = original(*arguments)
        steps.append(taken)
        return end, taken

    monkeypatch.setattr(NewtonPath, "_iterate_until_converged", counted)
    for seed in range(4):
        source = build_fit_spec(*classes(4, seed, columns=25), family="multinomial").source()
        source.solver.solve(source.solver.grid(), tolerance=1e-12)
    assert max(steps) < 30


@pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial"])
@pytest.mark.parametrize("penalty", [sc.L1(), sc.Oscar(), sc.TotalVariation(0.5)])
def test_rows_that_fail_their_check_are_mended(family, penalty):
    X, y = sample(family, 120, 6, seed=3)
    source = build_fit_spec(X, y, family=family, penalty=penalty).source()
    path = source.path(source.solver.solve(source.solver.grid(), tolerance=1e-2))
    assert (path.lambdas == source.solver.grid()).all()
    assert path.gap.max() <= 1e-8
    expected = sc.fit_path(X, y, family=family, penalty=penalty)
    assert_allclose(path.loss, expected.loss, rtol=1e-3)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_the_unpenalised_model_has_the_textbook_aic(count):
    X, y = classes(count, seed=3)
    path = sc.fit_path(X, y, [0.0], family="multinomial")
    assert sc.information_criteria(path).aic[0] == pytest.approx(300 * path.loss[0] + 2 * 9 * (count - 1))


def test_two_classes_have_the_criteria_of_the_logistic_model():
    X, y = classes(2, seed=4)
    lambdas = np.geomspace(0.1, 1e-3, 12)
    both = (sc.fit_path(X, y, lambdas, family=family) for family in ("multinomial", "binomial"))
    assert_allclose(*(sc.information_criteria(path).bic for path in both), rtol=1e-4)
