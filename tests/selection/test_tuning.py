import numpy as np
import pytest

import sparse_core as sc
from sparse_core.analysis import ModelSettings, analyse
from sparse_core.data.examples import load_example
from sparse_core.figures.live import log_range
from sparse_core.figures.path_story import select_tabulated_lambdas
from sparse_core.selection.pipeline import FittingPipeline
from tests.tables import prepare_arrays


def generate_dominant_predictor(size=1e3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(120, 12))
    return X, size * X[:, 0] + 1.5 * X[:, 1] + 0.5 * rng.normal(size=120)


@pytest.mark.parametrize(
    "penalty", [sc.L1(), sc.ElasticNet(0.5), sc.MCP(), sc.GroupLasso([[2, 3]]), sc.Oscar()]
)
def test_the_grid_extends_past_a_dominant_predictor(penalty):
    X, y = generate_dominant_predictor()
    cv = sc.cross_validate(X, y, folds=5, penalty=penalty)
    assert cv.mean.min() < 0.35
    assert sc.fit(X, y, cv.lambda_min, penalty=penalty).coef[1] == pytest.approx(1.5, abs=0.2)


@pytest.mark.parametrize("settings", [{}, {"adaptive": True}])
def test_an_extended_curve_equals_one_computed_on_its_grid_from_the_start(settings):
    X, y = generate_dominant_predictor()
    pipeline = FittingPipeline.from_arrays(X, y, fold_count=3, **settings)
    cv, (train, test) = pipeline.tune()[0], pipeline.split(3)[0]
    assert len(cv.lambdas) > 100 and np.diff(np.log(cv.lambdas)) == pytest.approx(np.log(1e-3) / 99)
    expected = FittingPipeline.from_arrays(X[train], y[train], **settings).fit_path(cv.lambdas)
    for step in (50, 105, -1):
        assert cv.held_out[test, step] == pytest.approx(expected.at(cv.lambdas[step]).linear(X[test]))


def test_a_flat_curve_is_extended_to_an_effect_in_the_difference_of_two_columns():
    rng = np.random.default_rng(0)
    common, difference, noise = rng.normal(size=(3, 200))
    X = np.column_stack([common, common + 3e-4 * difference])
    assert sc.cross_validate(X, common + difference + 0.1 * noise, folds=5).mean.min() < 0.015


def test_given_lambdas_and_a_curve_that_has_turned_up_are_not_extended():
    X, y = generate_dominant_predictor()
    assert len(sc.cross_validate(X, y, lambdas=[100, 50, 20]).lambdas) == 3
    assert len(sc.cross_validate(X[:30], X[:30, 0] + y[30:60] / 1e3).lambdas) == 100


def test_separable_classes_end_the_grid_at_saturation():
    x = np.append(np.linspace(-2, -1, 20), np.linspace(1, 2, 20))
    assert len(sc.cross_validate(x[:, None], x > 0, family="binomial", folds=4).lambdas) <= 133


@pytest.mark.parametrize(
    "settings", [ModelSettings(), ModelSettings(sc.ElasticNet()), ModelSettings(relaxed=True)]
)
def test_the_slider_reaches_every_rule_s_lambda(settings):
    analysis = analyse(prepare_arrays(*generate_dominant_predictor(1e6)), settings)
    low, _ = log_range(select_tabulated_lambdas(analysis.path, analysis.choices.values()))
    for lam in analysis.choices.values():
        assert low <= lam or lam == 0
        assert analysis.at(lam).coef[1] == pytest.approx(1.5, abs=0.35)


def test_information_criteria_extend_a_default_grid_only():
    X, y = generate_dominant_predictor()
    path = sc.fit_path(X, y)
    assert path.at(sc.information_criteria(path).lambda_bic).coef[1] == pytest.approx(1.5, abs=0.2)
    assert len(sc.information_criteria(sc.fit_path(X, y, path.lambdas)).lambdas) == 100


def test_ridge_in_the_checks_is_tuned_as_deep_as_it_needs():
    result = analyse(
        prepare_arrays(*generate_dominant_predictor(1e6)), ModelSettings(folds=3)
    ).held_out_error()
    assert result.get_score("Ridge").loss < 0.4


@pytest.mark.parametrize("unit", [1e-9, 1e-3, 1e12])
def test_the_elastic_net_ignores_the_unit_of_the_response(unit):
    data, penalty = load_example("penguins"), sc.ElasticNet(0.3)
    expected, scaled = (sc.cross_validate(data.X, data.y * each, penalty=penalty) for each in (1, unit))
    assert scaled.lambda_1se / unit == pytest.approx(expected.lambda_1se)
    coef = sc.fit(data.X, unit * data.y, scaled.lambda_1se, penalty=penalty).coef / unit
    assert coef == pytest.approx(sc.fit(data.X, data.y, expected.lambda_1se, penalty=penalty).coef)
    assert expected.mean.min() < 1.01 * sc.cross_validate(data.X, data.y).mean.min()


def test_the_dispersion_is_pearson_s_statistic_also_when_rows_are_pooled():
    rng = np.random.default_rng(0)
    X, exposure = rng.integers(2, size=(400, 3)).astype(float), rng.choice([1.0, 2.0], 400)
    y = rng.poisson(exposure * np.exp(1 + X[:, 0]) * rng.gamma(1, size=400))
    fit = sc.fit(X, y, 0.01, family="poisson", offset=np.log(exposure))
    mean = fit.predict(X, np.log(exposure))
    assert fit.dispersion == pytest.approx(np.sum((y - mean) ** 2 / mean) / (399 - len(fit.support)))
    assert sc.fit(X, y, 0.01).dispersion is None


@pytest.mark.parametrize("shape", [0.5, 1e6], ids=["overdispersed", "poisson"])
def test_poisson_bic_keeps_the_signal_and_little_noise(shape):
    false_counts = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1000, 31))
        y = rng.poisson(np.exp(1.5 + 0.4 * X[:, 0]) * rng.gamma(shape, 1 / shape, 1000))
        path = sc.fit_path(X, y, family="poisson")
        support = path.at(sc.information_criteria(path).lambda_bic).support
        assert 0 in support
        false_counts.append(len(support) - 1)
    assert np.mean(false_counts) < 1
