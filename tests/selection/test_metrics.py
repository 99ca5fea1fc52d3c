import numpy as np
import pytest
from sklearn import metrics

import sparse_core as sc
from sparse_core.selection.metrics import interpolate_at_lambda, make_r_squared_scorer, score_classes


@pytest.mark.parametrize("shape", [(50, 6), (8, 30)])
@pytest.mark.parametrize("known", [2, 30])
def test_r_squared_is_scikit_learns_whichever_columns_were_prepared(shape, known):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=shape) + 1e6, rng.uniform(1, 3, shape[0])
    y = X[:, :3].sum(axis=1) + rng.normal(size=shape[0])
    fit = sc.fit(X, y, 0.1, weights=weights)
    expected = metrics.r2_score(y, fit.predict(X), sample_weight=weights)
    assert make_r_squared_scorer(X, y, np.arange(shape[1])[:known], weights)(fit) == pytest.approx(expected)


def test_two_classes_with_tied_scores_match_scikit_learn():
    rng = np.random.default_rng(1)
    labels, weights = rng.integers(0, 2, 200), rng.uniform(1, 3, 200)
    linear = np.round(labels + rng.normal(size=200)) - 0.5
    scores = score_classes(linear, labels, weights)
    assert scores.auc == pytest.approx(metrics.roc_auc_score(labels, linear, sample_weight=weights))
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(labels, linear > 0, sample_weight=weights))
    assert (scores.confusion == metrics.confusion_matrix(labels, linear > 0)).all()
    assert metrics.auc(*scores.curves[0]) == pytest.approx(scores.auc, abs=1e-3)


def test_several_classes_are_each_scored_against_the_rest():
    rng = np.random.default_rng(2)
    labels = rng.integers(0, 3, 90)
    linear = np.eye(3)[labels] + rng.normal(size=(90, 3))
    probabilities = np.exp(linear) / np.exp(linear).sum(axis=1, keepdims=True)
    assert score_classes(linear, labels).auc == pytest.approx(
        metrics.roc_auc_score(labels, probabilities, multi_class="ovr")
    )


def test_interpolation_holds_its_end_values_beyond_the_grid():
    lambdas, values = np.array([4.0, 2.0, 1.0]), np.array([0.0, 10.0, 30.0])
    assert [interpolate_at_lambda(lam, lambdas, values) for lam in (9, 3, 2, 1.25, 0)] == [0, 5, 10, 25, 30]
