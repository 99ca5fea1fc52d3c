import numpy as np
import pandas as pd
import pytest

import sparse_core as sc
from sparse_core.regression.estimators import SparseClassifier, SparseRegressor

X = pd.DataFrame({"a": np.arange(10.0), "b": np.arange(10.0) % 3})
Y = 2 * X["a"]
REVERSED = Y.sort_values(ascending=False)
MASKED = np.ma.masked_equal(Y.replace(4, -9999).to_numpy(), -9999)
CALLS = {
    "fit": lambda y: sc.fit(X, y, 0),
    "exact_path": lambda y: sc.exact_path(X, y),
    "classes": lambda y: sc.fit(X, y > 9, 0.1, family="binomial"),
    "weights": lambda values: sc.fit(X, Y, 0, weights=values),
    "weights without a frame": lambda values: sc.fit(X.to_numpy(), Y, 0, weights=values),
    "offset": lambda values: sc.fit_path(X, Y, offset=values),
    "fold labels": lambda values: sc.cross_validate(X, Y, folds=values // 8),
    "prediction offset": lambda values: sc.fit(X, Y, 0).predict(X, offset=values),
    "stability": lambda y: sc.stability_selection(X, y, pairs=2),
    "sampler": lambda y: sc.bayesian_lasso(X, y, rate=1.0, noise_sd=1.0),
    "recover": lambda y: sc.recover(X, y),
    "estimator": lambda y: SparseRegressor(0.1).fit(X, y),
    "estimator groups": lambda values: SparseRegressor(cv=2).fit(X, Y, groups=values // 8),
    "classifier weights": lambda values: SparseClassifier(0.1).fit(X, Y > 9, sample_weight=values),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_rows_are_never_paired_across_different_indexes(call):
    with pytest.raises(sc.InputError, match=r"indexes of .* differ"):
        call(REVERSED)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_masked_entry_is_a_missing_value(call):
    with pytest.raises(ValueError, match=r"NaN|missing"):
        call(MASKED)


def test_equal_indexes_and_an_empty_mask_are_accepted():
    assert sc.fit(X.loc[REVERSED.index], REVERSED, 0).coef == pytest.approx([2, 0], abs=1e-9)
    assert sc.fit(np.ma.array(X.to_numpy()), np.ma.masked_equal(Y, -1), 0).coef == pytest.approx(
        [2, 0], abs=1e-9
    )
    with pytest.raises(sc.InputError, match=r"X holds NaN at index \[2, 0\]"):
        sc.fit(np.ma.column_stack([MASKED, Y]), Y, 0)


@pytest.mark.parametrize("kind", [sc.L1, sc.ElasticNet, sc.MCP])
@pytest.mark.parametrize("container", [pd.Series, dict])
def test_labelled_weights_are_matched_by_name(kind, container):
    penalty = kind(weights=container({"b": 1, "a": 0}))
    assert sc.fit(X, Y, 100, penalty=penalty).coef == pytest.approx([2, 0])
    assert SparseRegressor(100, penalty=penalty).fit(X, Y).coef_ == pytest.approx([2, 0])
    assert penalty != kind(weights=container({"a": 1, "b": 0}))


def test_weights_that_name_other_columns_are_refused_and_a_default_index_is_positional():
    with pytest.raises(sc.InputError, match="no entry for the column 'a'"):
        sc.fit(X, Y, 1, penalty=sc.L1(pd.Series({"b": 1, "c": 0})))
    assert sc.fit(X, Y, 100, penalty=sc.L1(pd.Series([0, 1]))).coef == pytest.approx([2, 0])


def test_a_model_with_an_offset_asks_for_one():
    fit = sc.fit(X, np.full(10, 300), 1, family="poisson", offset=np.full(10, np.log(100)))
    for predict in (fit.predict, fit.linear):
        with pytest.raises(sc.InputError, match="offset"):
            predict(X)
    assert fit.predict(X, np.log(100)) == pytest.approx([300] * 10)
    assert fit.predict(X, offset=0) == pytest.approx([3] * 10)


def test_the_positive_class_sets_whose_odds_are_modelled():
    x, y = [[1], [1], [-1], [-1]], ["died", "died", "survived", "survived"]
    fit = sc.fit(x, y, 0.25, family="binomial", positive_class="died")
    assert (fit.classes, fit.classify(x).tolist()) == (("survived", "died"), y)
    assert fit.coef == pytest.approx([np.log(3)], rel=1e-5)
    with pytest.raises(sc.InputError, match="'died' or 'survived', got 'dead'"):
        sc.fit(x, y, 0.25, family="binomial", positive_class="dead")
