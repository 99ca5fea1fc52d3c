import numpy as np
import pytest

import sparse_core as sc
from sparse_core.model.ensembles import draw_sensing_problem
from sparse_core.sensing.explanation import (
    build_solution_line,
    compare_methods,
    compute_lasso_limit,
    find_dual_certificate,
)


@pytest.mark.parametrize("signal", ["signed", "nonnegative"])
@pytest.mark.parametrize("k", [2, 5, 7, 9, 12])
def test_the_truth_has_a_certificate_exactly_when_it_is_recovered(k, signal):
    problem, nonnegative = draw_sensing_problem(40, 16, k, signal=signal), signal == "nonnegative"
    result = sc.recover(problem.X, problem.y, nonnegative=nonnegative)
    assert find_dual_certificate(problem, result.coef, nonnegative).holds
    assert find_dual_certificate(problem, problem.coef, nonnegative).holds == (
        result.error(problem.coef) < 1e-4
    )


def test_with_noise_the_residual_certifies_the_recovery():
    problem = draw_sensing_problem(40, 20, 4, 0.1)
    result = sc.recover(problem.X, problem.y, noise=problem.noise)
    certificate = find_dual_certificate(problem, result.coef)
    np.testing.assert_allclose(certificate.values[result.support], np.sign(result.coef[result.support]))


def test_the_lasso_tends_to_basis_pursuit():
    problem = draw_sensing_problem(60, 24, 5)
    limit = compute_lasso_limit(problem)
    fit = sc.fit(problem.X, problem.y, limit.grid[40], standardize=False, intercept=False)
    np.testing.assert_allclose(limit.at(limit.grid[40]), fit.coef, atol=1e-6)
    np.testing.assert_allclose(limit.at(limit.grid[-1]), problem.coef, atol=1e-3)


@pytest.mark.parametrize(("dimensions", "edge"), [(2, 45), (3, np.degrees(np.arctan(0.96 + 0.28)))])
def test_l1_finds_the_truth_until_the_line_cuts_into_the_ball(dimensions, edge):
    assert build_solution_line(dimensions, edge - 1).recovered
    assert not build_solution_line(dimensions, edge + 1).recovered


def test_a_hopeless_search_leaves_the_other_methods_to_answer():
    attempts = compare_methods(draw_sensing_problem(120, 70, 10))
    assert [name for name, attempt in attempts.items() if attempt.exact] == ["basis_pursuit", "lp", "omp"]
    assert "supports" in attempts["l0"].refusal
