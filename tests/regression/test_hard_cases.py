"""Small inputs with closed-form answers, on which other tools are known to fail."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sparse_core as sc
from tests.oracles import BASE_X, BASE_Y, A, B, C

ABC = np.column_stack([A, B, C])
ROUTES = {
    "fit": sc.fit,
    "exact": lambda X, y, lam, **options: sc.exact_path(X, y, **options).at(lam),
    "grid": lambda X, y, lam, **options: sc.fit_path(X, y, **options).at(lam),
    # Ten copies of each row pose the same problem, but through the second moments.
    "tall": lambda X, y, lam, **options: sc.fit(np.tile(X, (10, 1)), np.tile(y, 10), lam, **options),
}


@pytest.fixture(params=ROUTES)
def solve(request):
    return ROUTES[request.param]


def test_orthogonal_design_is_soft_thresholded(solve):
    fit = solve(BASE_X, BASE_Y, 0.5)
    assert_allclose([*fit.coef, fit.intercept], [2.5, 0.5, 10])
    assert_allclose(sc.exact_path(BASE_X, BASE_Y).lambdas, [3, 1, 0])


def test_tied_variables_enter_together(solve):
    y = 2 * A + 2 * B + C
    assert_allclose(solve(ABC, y, 1).coef, [1, 1, 0], atol=1e-14)
    events = [(event.lam, event.variable) for event in sc.exact_path(ABC, y).events]
    assert_allclose(events, [(2, 0), (2, 1), (1, 2)])


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_a_tie_that_must_not_enter_is_resolved_in_either_column_order(solve, order):
    X, y = np.array([[1.0, 2], [0, 1]])[:, order], np.array([1.0, -1])
    plain = {"intercept": False, "standardize": False}
    assert_allclose(solve(X, y, 0.25, **plain).coef, np.array([0.5, 0])[order])
    assert_allclose(solve(X, y, 0, **plain).coef, np.array([3, -1])[order])


def test_duplicates_share_one_coefficient_and_say_so(solve):
    fit = solve(np.column_stack([A, A, B]), BASE_Y, 0.5)
    assert_allclose([fit.coef[:2].sum(), fit.coef[2]], [2.5, 0.5])
    assert ["arbitrary" in notice for notice in fit.notices] == [True]
    assert solve(BASE_X, BASE_Y, 0.5).notices == ()


@pytest.mark.parametrize("constant", [[7.0] * 4, [0.0] * 4, [0.3, 0.1 + 0.2] * 2])
@pytest.mark.parametrize("lam", [0.5, 0])
def test_constant_column_gets_zero(solve, constant, lam):
    assert_allclose(solve(np.column_stack([constant, A, B]), BASE_Y, lam).coef, [0, 3 - lam, 1 - lam])


@pytest.mark.parametrize("copies", [1, 10])
def test_column_constant_within_a_fold_gets_zero_there(copies):
    x = np.tile(np.append(A, [9, -9]), copies)
    rare = np.tile([0.1] * 4 + [5, 7], copies)
    folds = np.tile([0, 0, 0, 0, 1, 1], copies)
    cv = sc.cross_validate(np.column_stack([x, rare]), x, folds=folds, lambdas=[0.5, 0])
    # Trained on x = y = ±1 and scaled by those rows alone, x = 9 predicts 4.5.
    assert_allclose(cv.held_out[4], [4.5, 9])


def test_tiny_response_scales_the_answer(solve):
    assert_allclose(solve(BASE_X, BASE_Y * 1e-9, 0.5e-9).coef, [2.5e-9, 5e-10])


def test_large_mean_loses_no_digits(solve):
    assert_allclose(solve(BASE_X + np.array([1e9, 0]), BASE_Y, 0.5).coef, [2.5, 0.5], rtol=1e-12)


@pytest.mark.parametrize("lam", [0.5, 0])
def test_constant_response_gives_zeros(solve, lam):
    fit = solve(BASE_X, np.full(4, 0.1), lam)
    assert_array_equal(fit.coef, 0)
    assert_allclose([fit.intercept, fit.gap], [0.1, 0])


def test_one_predictor(solve):
    assert_allclose(solve(A[:, None], BASE_Y, 0.5).coef, [2.5])


def test_zero_lambda_is_least_squares(solve):
    assert_allclose(solve(BASE_X, BASE_Y, 0).coef, [3, 1])


def test_elastic_net_and_penalty_weights():
    assert_allclose(sc.fit(BASE_X, BASE_Y, 1, penalty=sc.ElasticNet(0.5)).coef, [2.158682, 0.431736], 2e-6)
    unscaled = sc.fit(BASE_X, BASE_Y, 1, penalty=sc.ElasticNet(0.5), standardize=False)
    assert_allclose(unscaled.coef, [5 / 3, 1 / 3])
    assert_allclose(sc.fit(BASE_X, BASE_Y, 0.5, penalty=sc.L1([0, 1])).coef, [3, 0.5])
    assert_allclose(sc.fit(BASE_X, BASE_Y, 0.5, penalty=sc.L1([0, 0])).coef, [3, 1])
    assert_allclose(sc.fit(BASE_X, BASE_Y, 0, penalty=sc.L1([np.inf, 1])).coef, [0, 1])


def test_one_standard_error_rule():
    cv = sc.CrossValidation(np.array([4, 2, 1, 0.5]), np.array([10, 5.4, 5, 5.2]), np.full(4, 0.5))
    assert (cv.lambda_min, cv.lambda_1se) == (1, 2)


@pytest.mark.parametrize(
    ("X", "cause"), [(BASE_X, "exactly"), (np.tile(BASE_X, (10, 1)), "exactly"), (np.eye(4), "more rows")]
)
def test_criteria_refuse_rather_than_choose_the_empty_model(X, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.information_criteria(sc.exact_path(X, 10 + 3 * X[:, 0]))


@pytest.mark.parametrize("lam", [0.4, 0.1, 1e-3, 1e-6])
def test_separable_logistic_has_its_closed_form(lam):
    fit = sc.fit(A[:, None], [1, 1, 0, 0], lam, family="binomial")
    assert_allclose(fit.coef, [np.log((1 - lam) / lam)], rtol=1e-6)


@pytest.mark.parametrize(
    ("family", "x", "y"),
    [
        ("binomial", A, [1, 1, 0, 0]),
        ("binomial", [1, 0, 0, -1], [1, 1, 0, 0]),
        ("multinomial", [0, 0, 1, 1, 1, 1], [0, 0, 1, 2, 1, 2]),
        ("poisson", A, [2, 3, 0, 0]),
    ],
)
def test_separation_without_a_penalty_is_named(family, x, y):
    X = np.array(x)[:, None]
    with pytest.raises(sc.InputError, match="separate"):
        sc.fit(X, y, 0, family=family)
    with pytest.raises(sc.InputError, match="forced in"):
        sc.fit(X, y, 0.1, family=family, penalty=sc.L1([0]))


@pytest.mark.parametrize("seed", range(5))
def test_two_events_cross_validate_and_one_does_not(seed):
    X = np.random.default_rng(seed).normal(size=(12, 2))
    cv = sc.cross_validate(X, [1, 1] + [0] * 10, folds=3, seed=seed, family="binomial")
    assert cv.folds[0] != cv.folds[1]
    assert np.isfinite(cv.mean).all()
    with pytest.raises(sc.InputError, match="'yes' has only one row"):
        sc.cross_validate(X, ["yes"] + ["no"] * 11, folds=3, family="binomial")


@pytest.mark.parametrize("groups", [[[0, 2], [1]], [[1], [2, 0]]])
@pytest.mark.parametrize("penalty", [sc.GroupLasso, sc.LatentGroupLasso])
def test_groups_need_not_be_contiguous(groups, penalty):
    fit = sc.fit(ABC, 3 * A + 0.5 * B + 4 * C, 1, penalty=penalty(groups, [1, 1]))
    assert_allclose(fit.coef, [2.4, 0, 3.2])


def test_overlapping_groups_differ_under_the_two_penalties():
    y, groups = 3 * A + 4 * B, [[0, 1], [1, 2]]
    latent = sc.fit(ABC, y, 1, penalty=sc.LatentGroupLasso(groups, [1, 1]))
    assert_allclose(latent.coef, [2.4, 3.2, 0])
    assert_allclose(latent.group_norms, [4, 0])
    plain = sc.fit(ABC, y, 1, penalty=sc.GroupLasso(groups, [1, 1]))
    assert_allclose(plain.coef, [3 - 0.5**0.5, 3 - 0.5**0.5, 0], atol=1e-9)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"X": BASE_X[:1], "y": [1]}, "one row"),
        ({"X": np.empty((4, 0))}, "no columns"),
        ({"X": A}, "rows and columns"),
        ({"X": [["a", "b"]] * 4}, "real numbers"),
        ({"X": np.where(BASE_X > 0, np.nan, 1)}, r"X holds NaN at index \[0, 0\]"),
        ({"X": np.tile([[1.0], [np.inf]], (9, 1)), "y": np.arange(18)}, "X holds infinity"),
        ({"X": BASE_X * 1e200}, "too large"),
        ({"y": [1, 2, np.inf, 4]}, "y holds infinity"),
        ({"y": [1, 2, 3]}, "4 rows but y has 3"),
        ({"lam": -1}, "zero or positive"),
        ({"lam": np.nan}, "NaN"),
        ({"weights": [1, -1, 1, 1]}, "negative"),
        ({"offset": [1, 2]}, "2 values for 4 rows"),
        ({"penalty": sc.L1([1])}, "1 weights for 2 columns"),
        ({"penalty": "lasso"}, "must be an object"),
        ({"penalty": sc.GroupLasso([[0, 5]])}, "column 5"),
        ({"family": "gamma"}, "no family"),
        ({"family": "binomial", "y": [1, 1, 1, 1]}, "single class"),
        ({"family": "binomial", "y": [0, 1, 2, 1]}, "multinomial"),
        ({"family": "binomial", "y": ["a", None, "b", "a"]}, "missing"),
        ({"family": "binomial", "y": [0, 1, 0, 1], "penalty": sc.MCP()}, "cannot be combined"),
        ({"family": "poisson", "y": [1, -2, 0, 1]}, "negative"),
        ({"family": "poisson", "y": [0, 0, 0, 0]}, "Every count is zero"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.fit(**{"X": BASE_X, "y": BASE_Y, "lam": 0.5} | arguments)


def test_data_frames_are_matched_by_name_and_inputs_are_left_alone():
    frame = pd.DataFrame({"a": A, "b": B})
    X, y = BASE_X.copy(), BASE_Y.copy()
    path = sc.fit_path(X, y)
    assert_array_equal(np.column_stack([X, y]), np.column_stack([BASE_X, BASE_Y]))
    X[:], y[:] = 0, 0
    assert_allclose(path.at(0.5).coef, [2.5, 0.5])
    fit = sc.fit(frame, pd.Series(BASE_Y), 0)
    assert_allclose(fit.predict(frame[["b", "a"]]), BASE_Y)
    with pytest.raises(sc.InputError, match="lacks the column 'b'"):
        fit.predict(frame.rename(columns={"b": "c"}))
