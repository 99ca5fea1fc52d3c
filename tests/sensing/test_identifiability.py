import numpy as np
import pytest

import sparse_core as sc
from sparse_core.model.ensembles import draw_sensing_problem


@pytest.mark.parametrize("method", ["basis_pursuit", "lp", "omp"])
def test_as_many_non_zeros_as_measurements_is_not_trusted(method):
    problem = draw_sensing_problem(60, 20, 16)
    with pytest.warns(sc.IdentifiabilityWarning, match="20 non-zeros from 20 measurements"):
        assert sc.recover(problem.X, problem.y, method).notices


def test_repeated_measurements_and_duplicate_columns_are_not_trusted():
    problem, sparse = draw_sensing_problem(60, 20, 16), draw_sensing_problem(60, 30, 3)
    with pytest.warns(sc.IdentifiabilityWarning, match="other columns"):
        sc.recover(np.tile(problem.X, (2, 1)), np.tile(problem.y, 2))
    with pytest.warns(sc.IdentifiabilityWarning, match="other columns"):
        sc.recover(np.tile(sparse.X, 2), sparse.y)


def test_the_only_solution_of_a_determined_system_is_trusted():
    assert sc.recover(np.eye(3), [1, 2, 3]).notices == ()


@pytest.mark.parametrize("noise", [0, 0.02])
def test_trusted_solutions_are_right_and_easy_ones_are_trusted(noise):
    for sparsity in range(2, 40, 2):
        problem = draw_sensing_problem(120, 50, sparsity, noise, seed=100 + sparsity)
        result = sc.recover(problem.X, problem.y, noise=problem.noise)
        assert result.notices or result.error(problem.coef) < 1e-6 + 5 * noise
        assert sparsity > 8 or not result.notices
