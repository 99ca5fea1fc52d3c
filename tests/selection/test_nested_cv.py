import numpy as np
import pytest

from sparse_core.model.synthetic import draw_synthetic_regression
from sparse_core.regression.fitting import build_fit_spec
from sparse_core.selection.nested_cv import run_nested_cv
from sparse_core.selection.pipeline import FittingPipeline
from sparse_core.selection.ridge import fit_ridge
from sparse_core.selection.splitters import ForwardSplitter, GroupedSplitter

build_pipeline = FittingPipeline.from_arrays


def label_folds(splits):
    labels = np.empty(sum(len(test) for _, test in splits), int)
    for fold, (_, test) in enumerate(splits):
        labels[test] = fold
    return labels


def test_ridge_is_the_closed_form_at_p_over_n():
    problem = draw_synthetic_regression(10, 25, 3)
    Z = (problem.X - problem.X.mean(axis=0)) / problem.X.std(axis=0)
    expected = np.linalg.solve(Z.T @ Z + 25 * np.eye(25), Z.T @ problem.y)
    assert fit_ridge(build_fit_spec(problem.X, problem.y)).standardized_coef == pytest.approx(
        expected, abs=1e-5
    )


def test_the_null_model_predicts_the_weighted_mean_of_the_other_folds():
    problem, weights = draw_synthetic_regression(30, 4, 2), np.arange(1.0, 31)
    pipeline = build_pipeline(problem.X, problem.y, weights=weights, fold_count=3)
    labels = label_folds(pipeline.split(5))
    means = [np.average(problem.y[labels != fold], weights=weights[labels != fold]) for fold in labels]
    null = run_nested_cv(pipeline).scores[-1]
    assert null.loss == pytest.approx(np.average((problem.y - means) ** 2, weights=weights))


def test_the_standard_error_counts_clusters_and_not_their_copied_rows():
    problem = draw_synthetic_regression(20, 3, 1)
    copies = np.repeat(np.arange(20), 3)
    error = run_nested_cv(
        build_pipeline(problem.X[copies], problem.y[copies], splitter=GroupedSplitter(copies), fold_count=3)
    )
    rows = np.concatenate([test for _, test in error.splits])
    losses = ((problem.y[copies[rows]] - error.predictions["Sparse, CV minimum"].linear) ** 2)[::3]
    assert error.scores[0].se == pytest.approx(losses.std(ddof=1) / 20**0.5)


def test_no_prediction_depends_on_the_responses_of_its_own_fold():
    problem = draw_synthetic_regression(30, 8, 2, noise=2.0)
    held = label_folds(build_pipeline(problem.X, problem.y).split(5)) == 0
    before, after = (
        run_nested_cv(
            build_pipeline(problem.X, problem.y + shift * held, adaptive=True, fold_count=3)
        ).predictions
        for shift in (0, 50)
    )
    for label in before:
        assert np.array_equal(before[label].linear[:6], after[label].linear[:6])
        assert not np.allclose(before[label].linear[6:], after[label].linear[6:])


def test_a_sparse_truth_favours_the_lasso_and_its_error_nears_the_noise():
    problem = draw_synthetic_regression(100, 150, 3, noise=1.0)
    error = run_nested_cv(build_pipeline(problem.X, problem.y, fold_count=3))
    sparse, _, dense, null = error.scores
    assert error.beats(sparse, dense) and not error.beats(dense, sparse)
    assert 0.7 < sparse.loss < 2 < dense.loss < null.loss


def test_noise_explains_nothing():
    rng = np.random.default_rng(0)
    error = run_nested_cv(build_pipeline(rng.normal(size=(40, 200)), rng.normal(size=40), fold_count=3))
    assert max(score.explained for score in error.scores) < 0.05
    assert not error.beats(error.scores[0], error.scores[-1])


@pytest.mark.parametrize("embargo", [0, 4])
def test_no_change_repeats_the_last_response_before_the_embargo_net_of_the_offset(embargo):
    rng = np.random.default_rng(0)
    level, offset, order = rng.normal(size=60).cumsum(), rng.normal(size=60), rng.permutation(60)
    splitter = ForwardSplitter(order, embargo)
    pipeline = build_pipeline(
        rng.normal(size=(60, 2)), level[order] + offset, offset=offset, splitter=splitter, fold_count=3
    )
    tested = np.arange((60 + embargo) // 2, 60)
    expected = np.mean((level[tested] - level[tested - embargo - 1]) ** 2)
    assert run_nested_cv(pipeline).get_score("No change").loss == pytest.approx(expected)


def test_no_change_looks_back_within_each_series_of_a_panel():
    rng = np.random.default_rng(0)
    levels = rng.normal(size=(3, 20)).cumsum(axis=1) + 100 * np.arange(3)[:, None]
    splitter = ForwardSplitter(np.tile(np.arange(20), 3), series=np.repeat(np.arange(3), 20))
    result = run_nested_cv(build_pipeline(rng.normal(size=(60, 2)), levels.ravel(), splitter=splitter))
    assert result.get_score("No change").loss == pytest.approx(np.mean(np.diff(levels)[:, 9:] ** 2))


def test_classifier_scores_match_scikit_learn():
    from scipy.special import expit
    from sklearn.metrics import accuracy_score, log_loss, roc_auc_score

    problem = draw_synthetic_regression(100, 5, 2, noise=3.0)
    y = problem.y > 1
    result = run_nested_cv(build_pipeline(problem.X, y, family="binomial", fold_count=3))
    truth = np.concatenate([y[test] for _, test in result.splits])
    linear, score = result.predictions["Sparse, CV minimum"].linear, result.scores[0]
    assert score.log_loss == pytest.approx(log_loss(truth, expit(linear)))
    assert score.accuracy == pytest.approx(accuracy_score(truth, linear > 0))
    folds = zip(truth.reshape(5, 20), linear.reshape(5, 20), strict=True)
    assert score.auc == pytest.approx(np.mean([roc_auc_score(*fold) for fold in folds]))
    assert result.get_score("No predictors").auc == 0.5
