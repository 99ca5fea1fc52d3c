import numpy as np
import pytest
from scipy.special import expit

import sparse_core as sc
from sparse_core.kernels.recovery_certificates import SUCCESS, UNDECIDED, certify_recovery
from sparse_core.model.ensembles import MATRICES, SIGNALS
from sparse_core.sensing import recovery
from sparse_core.sensing.phase_transition import METHODS, PhaseStudy, build_uniform_grid, stream_diagram
from sparse_core.sensing.theory import compute_donoho_tanner_threshold, estimate_transition


@pytest.mark.parametrize(
    ("nonnegative", "expected"),
    [
        (False, [0.1894, 0.2674, 0.3857, 0.5337, 0.6782, 1]),
        (True, [0.2410, 0.3651, 0.5582, 0.7659, 0.9027, 1]),
    ],
)
def test_the_curve_has_its_reference_values(nonnegative, expected):
    np.testing.assert_allclose(
        compute_donoho_tanner_threshold([0.1, 0.25, 0.5, 0.75, 0.9, 1], nonnegative), expected, atol=1e-4
    )


@pytest.mark.parametrize(
    ("matrix", "signal"),
    [("gaussian", "signed"), ("gaussian", "nonnegative"), ("bernoulli", "signs"), ("dct", "signed")],
)
def test_the_measured_transition_lies_on_the_curve(matrix, signal):
    diagram = sc.phase_diagram(
        300, [0.25, 0.5, 0.75], build_uniform_grid(20)[2:18], 30, matrix=matrix, signal=signal
    )
    np.testing.assert_allclose(
        diagram.transition, diagram.theory, atol=0.02 if matrix == "gaussian" else 0.04
    )


def test_coherent_columns_mislead_matching_pursuit_and_spare_basis_pursuit():
    greedy, convex = (
        sc.phase_diagram(100, [0.5], [0.3], 60, matrix="coherent", method=method).success.item()
        for method in ("omp", "basis_pursuit")
    )
    assert greedy < 0.5 < 0.8 < convex


@pytest.mark.parametrize("signal", SIGNALS)
@pytest.mark.parametrize("matrix", MATRICES)
def test_counts_are_those_of_solving_every_trial_to_the_end(matrix, signal):
    diagram = sc.phase_diagram(30, [0.1, 0.3, 0.6, 1], [0.1, 0.3, 0.5, 0.7, 1], 5, 1, matrix, signal)
    solved = np.zeros((5, 4, 5))
    for place in np.ndindex(solved.shape):
        problem, result = diagram.study.replay(*place)
        solved[place] = result.error(problem.coef) < 1e-4
    np.testing.assert_array_equal(diagram.success, solved.mean(axis=2))


def test_certificates_decide_nearly_every_trial_and_as_the_linear_programme_does():
    X, signals = PhaseStudy(60, (0.5,), build_uniform_grid(60)).draw(0, 0)
    found = certify_recovery(X, signals, 1e-4, False)
    recovered = np.array([sc.recover(X, X @ signal, "lp").error(signal) < 1e-4 for signal in signals])
    decided = found != UNDECIDED
    assert decided.mean() > 0.95
    np.testing.assert_array_equal(found[decided] == SUCCESS, recovered[decided])


@pytest.mark.parametrize("method", METHODS)
def test_rows_are_rho_and_columns_are_delta(method):
    success = sc.phase_diagram(80, [0.4, 0.5, 1], [0.03, 0.95], 4, method=method).success
    np.testing.assert_array_equal(success, [[1, 1, 1], [0, 0, 1]])


def test_the_seed_decides_the_trials():
    first, again, other = (
        sc.phase_diagram(40, build_uniform_grid(6), build_uniform_grid(6), 5, seed).success
        for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).any()


def test_every_cell_has_a_trial_early_in_the_stream():
    diagrams = list(
        stream_diagram(PhaseStudy(30, build_uniform_grid(6), build_uniform_grid(4), 16), workers=1)
    )
    assert diagrams[6].trials.min() >= 1
    assert diagrams[6].fraction_done < 0.1
    assert (diagrams[-1].trials == 16).all()


def test_a_failing_solver_is_counted_apart(monkeypatch):
    working = recovery.solve_orthogonal_matching_pursuit
    monkeypatch.setattr(
        recovery,
        "solve_orthogonal_matching_pursuit",
        lambda X, *rest: working(X, *rest) if len(X) == 20 else None,
    )
    with pytest.warns(sc.ConvergenceWarning, match="3 trials"):
        diagram = sc.phase_diagram(20, [0.5, 1], [0.1], 3, method="omp")
    np.testing.assert_array_equal(diagram.solver_failures, [[3, 0]])
    np.testing.assert_array_equal(diagram.success, [[np.nan, 1]])


def test_the_fitted_edge_is_the_middle_of_a_logistic_or_of_a_step():
    rhos = np.tile(np.array(build_uniform_grid(20))[:, None], 4)
    rates = np.column_stack([expit(30 * (0.37 - rhos[:, 0])), rhos[:, 0] < 0.8, np.ones(20), np.zeros(20)])
    edge = estimate_transition(rhos, 20 * rates, np.full((20, 4), 20.0))
    np.testing.assert_allclose(edge, [0.37, 0.775, np.nan, np.nan], atol=0.003)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rhos": [1.2]}, "k > M"),
        ({"deltas": [0]}, "δ"),
        ({"deltas": []}, "δ"),
        ({"trials": 0}, "trials"),
        ({"n": 2.5}, "whole number"),
        ({"n": 10**6}, "limit"),
        ({"matrix": "other"}, "no matrix"),
    ],
)
def test_bad_settings_are_named(options, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.phase_diagram(**{"n": 20, "deltas": [0.5], "rhos": [0.5], **options})
