from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import nnls
from sklearn.linear_model import orthogonal_mp

import sparse_core as sc
from sparse_core.model.ensembles import MATRICES, SIGNALS, draw_sensing_problem
from sparse_core.sensing import recovery
from sparse_core.sensing.searches import count_supports

METHODS = ["basis_pursuit", "lp", "l0", "omp"]
THREE_COLUMNS = np.array([[1, 0, 0.6], [0, 1, 0.8]])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("y_scale", "X_scale"), [(1e-9, 1), (1, 1), (1e9, 1), (1, 1e-9), (1e200, 1e180)])
def test_scaling_only_rescales_the_answer_and_zeros_stay_exact(method, y_scale, X_scale):
    coef = sc.recover(X_scale * THREE_COLUMNS, y_scale * np.array([0.6, 0.8]), method).coef
    np.testing.assert_allclose(coef, [0, 0, y_scale / X_scale], rtol=1e-9, atol=0)


@pytest.mark.parametrize("method", [*METHODS, "l2"])
@pytest.mark.parametrize(("noise", "message"), [(0, "No exact solution"), (0.5, "residual is 0.7071")])
def test_contradictory_equations_are_named(method, noise, message):
    with pytest.raises(sc.InputError, match=message):
        sc.recover([[1, 1, 0], [1, 1, 0]], [1, 2], method, noise)


@pytest.mark.parametrize("method", METHODS)
def test_repeated_equations_do_no_harm(method):
    X = np.vstack([THREE_COLUMNS, THREE_COLUMNS, [0, 0, 0]])
    np.testing.assert_allclose(sc.recover(X, X[:, 2], method).coef, [0, 0, 1])


@pytest.mark.parametrize("method", METHODS)
def test_a_target_out_of_reach_of_nonnegative_coefficients_is_named(method):
    with pytest.raises(sc.InputError, match="non-negative"):
        sc.recover(THREE_COLUMNS, [1, -1], method, nonnegative=True)


@pytest.mark.parametrize("method", METHODS)
def test_zero_is_the_answer_when_the_noise_covers_y(method):
    assert not sc.recover(THREE_COLUMNS, [0, 0], method).coef.any()
    assert not sc.recover(THREE_COLUMNS, [3, 4], method, noise=5).coef.any()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("matrix", ["gaussian", "bernoulli", "dct"])
def test_a_sparse_signal_comes_back_with_its_exact_support(method, matrix):
    problem = draw_sensing_problem(40, 24, 3, matrix=matrix)
    np.testing.assert_allclose(sc.recover(problem.X, problem.y, method).coef, problem.coef, rtol=1e-8)


def test_the_shortest_solution_is_dense_and_wrong():
    problem = draw_sensing_problem(40, 24, 3)
    result = sc.recover(problem.X, problem.y, "l2")
    assert len(result.support) == 40
    assert result.error(problem.coef) > 0.3


@settings(max_examples=150)
@given(
    st.integers(1, 30),
    st.floats(0, 1),
    st.sampled_from([0, 0, 0.01, 0.3]),
    st.sampled_from(list(MATRICES)),
    st.sampled_from(list(SIGNALS)),
    st.integers(0, 999),
)
def test_the_homotopy_agrees_with_the_programme(m, rho, noise, matrix, signal, seed):
    problem = draw_sensing_problem(30, m, max(1, round(rho * m)), noise, matrix, signal, seed)
    options = {"noise": problem.noise, "nonnegative": signal == "nonnegative"}
    homotopy, programme = (sc.recover(problem.X, problem.y, method, **options) for method in METHODS[:2])
    assert np.abs(homotopy.coef).sum() == pytest.approx(np.abs(programme.coef).sum(), rel=1e-6)
    assert np.linalg.norm(problem.y - problem.X @ homotopy.coef) == pytest.approx(problem.noise, abs=1e-7)
    assert signal != "nonnegative" or min(homotopy.coef.min(), programme.coef.min()) >= 0


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("signal", ["signed", "nonnegative"])
def test_the_homotopy_agrees_with_the_programme_on_a_wide_matrix(signal, noise):
    problem = draw_sensing_problem(700, 50, 20, noise, signal=signal)
    options = {"noise": problem.noise, "nonnegative": signal == "nonnegative"}
    homotopy, programme = (sc.recover(problem.X, problem.y, method, **options) for method in METHODS[:2])
    np.testing.assert_allclose(homotopy.coef, programme.coef, atol=1e-5)


def test_with_noise_the_programme_finds_the_same_zeros_as_the_homotopy():
    problem = draw_sensing_problem(60, 24, 5, 0.05)
    homotopy, programme = (sc.recover(problem.X, problem.y, method, problem.noise) for method in METHODS[:2])
    np.testing.assert_allclose(programme.coef, homotopy.coef, rtol=1e-7)


def test_basis_pursuit_feels_the_length_of_a_column_and_matching_pursuit_does_not():
    X = THREE_COLUMNS * [1, 1, 0.1]
    np.testing.assert_allclose(sc.recover(X, [0.6, 0.8]).coef, [0.6, 0.8, 0])
    np.testing.assert_allclose(sc.recover(X, [0.6, 0.8], "omp").coef, [0, 0, 10])


@pytest.mark.parametrize("seed", range(5))
def test_matching_pursuit_agrees_with_scikit_learn(seed):
    problem = draw_sensing_problem(50, 25, 12, 0.05, seed=seed)
    X = problem.X / np.linalg.norm(problem.X, axis=0)
    expected = orthogonal_mp(X, problem.y, tol=problem.noise**2)
    np.testing.assert_allclose(sc.recover(X, problem.y, "omp", problem.noise).coef, expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_nonnegative_matching_pursuit_reaches_the_nonnegative_least_squares_fit(seed):
    problem = draw_sensing_problem(20, 15, 15, matrix="coherent", seed=seed)
    expected, least = nnls(problem.X, problem.y)
    found = sc.recover(problem.X, problem.y, "omp", least * (1 + 1e-12), nonnegative=True)
    np.testing.assert_allclose(found.coef, expected, atol=1e-5)


@pytest.mark.parametrize("nonnegative", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_the_l0_search_agrees_with_plain_enumeration(seed, nonnegative):
    problem = draw_sensing_problem(10, 6, 4, 0.1, signal="nonnegative", seed=seed)

    def residual(support):
        X = problem.X[:, support]
        weights = nnls(X, problem.y)[0] if nonnegative else np.linalg.lstsq(X, problem.y)[0]
        return np.linalg.norm(problem.y - X @ weights)

    best_of_each_size = (min(combinations(range(10), size), key=residual) for size in range(1, 5))
    expected = next(support for support in best_of_each_size if residual(support) <= problem.noise)
    assert tuple(sc.recover(problem.X, problem.y, "l0", problem.noise, nonnegative).support) == expected


def test_the_l0_search_recovers_where_l1_fails():
    problem = draw_sensing_problem(24, 5, 4)
    assert sc.recover(problem.X, problem.y).error(problem.coef) > 0.1
    assert sc.recover(problem.X, problem.y, "l0").error(problem.coef) < 1e-9


def test_a_hopeless_l0_search_is_refused_before_any_support_is_tried():
    problem = draw_sensing_problem(200, 100, 20)
    with pytest.raises(sc.InputError, match=r"1\.8e\+27 supports"):
        sc.recover(problem.X, problem.y, "l0", sparsity=20, progress=lambda _: pytest.fail("searched"))


def test_an_l0_search_of_unknown_size_ends_at_the_limit():
    problem = draw_sensing_problem(200, 100, 20)
    with pytest.raises(sc.InputError, match="No solution has under 4 non-zeros"):
        sc.recover(problem.X, problem.y, "l0")


def test_supports_are_counted():
    assert count_supports(10, 2) == 10 + 45
    assert count_supports(10, 99) == 2**10 - 1


def test_a_solver_that_stops_short_warns(monkeypatch):
    monkeypatch.setattr(recovery, "solve_l1_programme", lambda *_: None)
    with pytest.warns(sc.ConvergenceWarning):
        assert not sc.recover(THREE_COLUMNS, [1, 1], "lp").converged


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "magic"}, "no method"),
        ({"method": "l0", "sparsity": 1.5}, "whole number"),
        ({"noise": -1}, "0 or more"),
        ({"noise": np.nan}, "0 or more"),
        ({"y": [1, 2, 3]}, "3 values for 2 rows"),
        ({"y": [1, np.nan]}, "NaN"),
        ({"X": np.zeros((2, 3))}, "No exact solution"),
    ],
)
def test_bad_input_is_named(options, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.recover(**{"X": THREE_COLUMNS, "y": [1, 1], **options})


def test_more_nonzeros_than_measurements_are_refused():
    with pytest.raises(sc.InputError, match="6 non-zeros cannot be found from 5"):
        draw_sensing_problem(20, 5, 6)
