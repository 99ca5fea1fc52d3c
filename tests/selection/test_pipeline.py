from dataclasses import replace

import numpy as np
import pytest

import sparse_core as sc
from sparse_core.model.synthetic import draw_synthetic_regression
from sparse_core.regression.relaxed import RELAXATIONS
from sparse_core.regression.weighting import exclude_from_penalty
from sparse_core.selection.pipeline import FittingPipeline

A, B = np.array([1.0, 1, -1, -1]), np.array([1.0, -1, 1, -1])
X, Y = np.column_stack([A, B]), 10 + 3 * A + B
build_pipeline = FittingPipeline.from_arrays
BASE = build_pipeline(X, Y)


def test_adaptive_weights_are_inverse_to_the_first_fit():
    # The pilot is proportional to (3, 1), so the weights are (1, 3).
    assert replace(BASE, adaptive=True).fit(0.25).coef == pytest.approx([2.75, 0.25])


def test_the_adaptive_lasso_ignores_the_units_of_a_column():
    scaled = build_pipeline(X * [1e3, 1e-3], Y, adaptive=True)
    assert scaled.fit(0.25).coef == pytest.approx([2.75e-3, 250])


def test_relaxing_moves_the_selected_variables_towards_least_squares():
    fit = BASE.fit(2.0, relaxation=0.5)
    assert fit.coef == pytest.approx([2, 0])
    assert fit.loss == pytest.approx(2)
    assert BASE.fit_path(relaxation=1.0).at(1.7).coef == pytest.approx([3, 0])


def test_a_relaxed_fit_stays_penalised_where_the_classes_separate():
    separated = build_pipeline(A[:, None], np.array([1, 1, 0, 0]), family="binomial")
    assert separated.fit(0.25, relaxation=1.0).coef == pytest.approx([np.log(3)], rel=1e-5)


@pytest.mark.parametrize("variant", ["adaptive", "relaxed"])
def test_a_fold_is_predicted_without_its_own_responses(variant):
    problem = draw_synthetic_regression(30, 6, 2, noise=2.0)
    pipeline = build_pipeline(problem.X, problem.y, fold_count=3, **{variant: True})
    cv, relaxation = pipeline.tune()
    train = cv.folds != 0
    alone = build_pipeline(problem.X[train], problem.y[train], **{variant: True})
    for step in (5, 30, 60):
        expected = alone.fit(cv.lambdas[step], relaxation).linear(problem.X[~train])
        assert cv.held_out[~train, step] == pytest.approx(expected, abs=1e-6)


def test_relaxing_wins_on_a_strong_sparse_signal():
    problem = draw_synthetic_regression(60, 80, 3, noise=0.5)
    plain = build_pipeline(problem.X, problem.y, fold_count=3)
    cv, relaxation = replace(plain, relaxed=True).tune()
    assert relaxation in RELAXATIONS[3:]
    assert cv.mean.min() < plain.tune()[0].mean.min()
    assert set(plain.fit(cv.lambda_1se, relaxation).support) == set(np.flatnonzero(problem.coef))


def test_relaxing_never_credits_the_empty_model_with_a_variable():
    problem = draw_synthetic_regression(40, 5, 1)
    cv, _ = build_pipeline(problem.X, problem.y, relaxed=True, fold_count=4).tune()
    assert cv.mean[0] >= problem.y.var() and cv.lambda_min < cv.lambdas[0]


def test_a_forced_column_leaves_its_group():
    penalty = exclude_from_penalty(sc.GroupLasso([[0, 1]]), [0], 2)
    assert sc.fit(X, Y, 0.5, penalty=penalty).coef == pytest.approx([3, 0.5])


@pytest.mark.parametrize("penalty", [sc.Oscar(), sc.TotalVariation()])
def test_a_penalty_without_weights_cannot_adapt_or_force(penalty):
    with pytest.raises(sc.InputError, match="be adaptive"):
        build_pipeline(X, Y, penalty=penalty, adaptive=True).fit(1.0)
    with pytest.raises(sc.InputError, match="force a variable"):
        exclude_from_penalty(penalty, [0], 2)


@pytest.mark.parametrize(
    ("penalty", "expected"),
    [
        (sc.GroupLasso([[0, 1], [2]]), [5, 0]),
        (sc.LatentGroupLasso([[0, 1], [1, 2]]), [5, 0]),
    ],
)
def test_group_norms_of_a_relaxed_fit_are_those_of_its_own_coefficients(penalty, expected):
    design = np.column_stack([A, B, A * B])
    pipeline = build_pipeline(design * [10, 1, 1], 3 * A + 4 * B, penalty=penalty)
    assert pipeline.fit(1.0, relaxation=1.0).group_norms == pytest.approx(expected)
    assert pipeline.fit(1.0).group_norms == pytest.approx([5 - 2**0.5, 0])
    assert pipeline.fit_path(np.array([9.0, 1.0]), 1.0).group_norms[1] == pytest.approx(expected)
