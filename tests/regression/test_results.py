import inspect
import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV

import sparse_core as sc
from sparse_core.model.forms import NonNegative
from sparse_core.regression.estimators import SparseRegressor
from sparse_core.selection.pipeline import FittingPipeline

# y = 10 + 3a + b on orthogonal columns, so each coefficient is soft-thresholded: the knots are at 3 and 1.
FRAME = pd.DataFrame({"a": [2, 2, -2, -2], "<b>": [1, -1, 1, -1]})
RESPONSE = np.array([14.0, 12, 8, 6])


def draw_sample(family, row_count):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, 3))
    eta = X[:, 0] + rng.normal(size=row_count)
    responses = {
        "binomial": eta > 0,
        "multinomial": np.digitize(eta, [-1, 1]),
        "poisson": np.round(np.exp(eta)),
    }
    return X, responses.get(family, eta)


@pytest.mark.parametrize("relaxation", [0.0, 0.5])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial", "poisson"])
@pytest.mark.parametrize("penalty", [sc.L1(), sc.LatentGroupLasso([[0, 1], [1, 2]])], ids=["L1", "latent"])
def test_a_pickled_fit_does_not_grow_with_the_rows_and_is_complete(penalty, family, relaxation):
    sizes = []
    for row_count in (50, 5000):
        X, y = draw_sample(family, row_count)
        pipeline = FittingPipeline.from_arrays(X, y, family=family, penalty=penalty)
        fit = pipeline.fit_path(relaxation=relaxation).at(0.05)
        sizes.append(len(content := pickle.dumps(fit)))
    assert abs(sizes[1] - sizes[0]) < 100 and sizes[1] < 2000
    restored = pickle.loads(content)
    assert_array_equal(restored.predict(X), fit.predict(X))
    for name in ("gap", "loss", "l1_norm", "dispersion", "notices"):
        assert getattr(restored, name) == getattr(fit, name)


def test_the_summary_and_bars_of_a_fit_hold_its_named_coefficients():
    fit = sc.fit(FRAME, RESPONSE, 0.5)
    assert list(fit.summary().index) == ["(intercept)", "a", "<b>"]
    assert_allclose(fit.summary(), [[10, np.nan], [1.25, 2.5], [0.5, 0.5]])
    assert_allclose(fit.plot().data[0].x, [2.5, 0.5])
    assert fit.plot().layout.yaxis.ticktext == ("a", "&lt;b&gt;")
    assert "&lt;b&gt;" in fit._repr_html_() and "<b>" not in fit._repr_html_()
    sparser = sc.fit(FRAME, RESPONSE, 2)
    assert (len(sparser.summary()), len(sparser.summary(zeros=True))) == (2, 3)


def test_a_multinomial_summary_has_a_column_for_each_class():
    fit = sc.fit(*draw_sample("multinomial", 100), 0.01, family="multinomial")
    assert_array_equal(fit.summary(zeros=True)["coefficient"][2], [fit.intercept[2], *fit.coef[:, 2]])


def test_the_figure_of_an_exact_path_follows_the_soft_threshold_between_knots():
    path = sc.exact_path(FRAME, RESPONSE)
    for line, knot in zip(path.plot().data, (3, 1), strict=True):
        assert_allclose(line.y, np.maximum(knot - line.x, 0), atol=1e-12)
    assert path.summary()[["selected", "new"]].to_numpy().tolist() == [[0, ""], [1, "a"], [2, "<b>"]]


def test_a_cross_validation_shows_the_losses_at_its_two_choices():
    cv = sc.CrossValidation(np.array([4, 2, 1, 0.5]), np.array([10, 5.4, 5, 5.2]), np.full(4, 0.5))
    assert cv.summary().to_numpy().tolist() == [[1, 5, 0.5], [2, 5.4, 0.5]]
    assert [(marker.x[0], marker.y[0]) for marker in cv.plot().data[2:]] == [(1, 5), (2, 5.4)]


def test_results_have_one_line_reprs():
    data = sc.load_example("diabetes")
    path = sc.exact_path(data.X, data.y)
    results = [data, data.table, path, path.at(1), sc.information_criteria(path)]
    results += [sc.cross_validate(data.X, data.y), sc.bayesian_lasso(data.X, data.y, draws=100)]
    assert [text for text in map(repr, results) if "\n" in text or len(text) > 600] == []


@pytest.mark.parametrize("name", ["fit", "fit_path", "exact_path", "cross_validate", "check_with_cvxpy"])
def test_options_are_explicit_and_a_typo_names_the_function_called(name):
    function = getattr(sc, name)
    assert inspect.signature(function).parameters["family"].default == "gaussian"
    assert "positive_class :" in function.__doc__
    with pytest.raises(TypeError, match=rf"^{name}\(\) got .*'standardise'.* standardize"):
        function(FRAME, RESPONSE, 1, standardise=False)


def test_text_columns_are_named_with_a_remedy_that_works():
    frame = FRAME.assign(site=["north", "south", "south", "north"])
    with pytest.raises(sc.InputError, match=r"not numeric: 'site'.*get_dummies\(X, drop_first=True\)"):
        sc.fit(frame, RESPONSE, 0.5)
    assert_allclose(sc.fit(pd.get_dummies(frame, drop_first=True), RESPONSE, 0.5).coef, [1.25, 0.5, 0])


def test_a_grid_search_sets_a_field_of_the_penalty():
    X, y = draw_sample("gaussian", 100)
    estimator = SparseRegressor(0.3, penalty=sc.ElasticNet(0.5))
    search = GridSearchCV(estimator, {"penalty__l1_ratio": [0.1, 0.9]}).fit(X, y)
    penalty = sc.ElasticNet(search.best_params_["penalty__l1_ratio"])
    assert_allclose(search.best_estimator_.coef_, sc.fit(X, y, 0.3, penalty=penalty).coef)
    assert clone(estimator).get_params()["penalty__l1_ratio"] == 0.5
    with pytest.raises(ValueError, match="penalty__gamma"):
        estimator.set_params(penalty__gamma=3)


def test_the_documented_threshold_keeps_every_selected_variable():
    X = np.column_stack([FRAME * [1e9, 1], [1, -1, -1, 1]])
    selector = SelectFromModel(SparseRegressor(0.5), threshold=1e-300).fit(X, RESPONSE)
    assert selector.get_support().tolist() == [True, True, False]


def test_the_non_negative_form_refuses_a_family_that_it_cannot_solve():
    @dataclass(frozen=True)
    class NonNegativeL1(sc.L1):
        def form(self, design, outputs):
            form = super().form(design, outputs)
            return NonNegative(form.coordinates, form.free, form.starts, form.weights)

    with pytest.raises(sc.InputError, match="only the Gaussian"):
        sc.fit(*draw_sample("binomial", 50), 0.01, family="binomial", penalty=NonNegativeL1())
