import numpy as np
import pandas as pd
import pytest

import sparse_core as sc
from sparse_core.discovery.held_out import compare_on_held_out, shrink_groups
from sparse_core.discovery.simulation import TABLE_1, Truth, draw_truth, simulate
from sparse_core.discovery.truth_text import parse_truth

TWELVE = Truth(((0, 3, 6, 9), (1, 4, 7, 10), (2, 5, 8, 11)), (0.2, 0.3, 0.5))
Y = simulate(TABLE_1, 1000).tasks.responses


@pytest.mark.parametrize(("method", "noise_sd"), [("best", 1), ("best", None), ("greedy", 1)])
def test_eight_rows_a_task_recover_twelve_variables(method, noise_sd):
    tasks = simulate(TWELVE, 1000, rows=8).tasks
    found = sc.discover_groups(tasks.responses, tasks.designs, noise_sd, method)
    assert found.groups == TWELVE.groups
    np.testing.assert_allclose(found.f, TWELVE.f, rtol=0.2)
    assert found.noise_sd == pytest.approx(1, abs=0.25)


def test_tasks_may_differ_in_rows_and_lack_a_column():
    simulation, rng = simulate(TWELVE, 400), np.random.default_rng(1)
    designs = [rng.normal(size=(rng.integers(1, 25), 12)) * (np.arange(12) != k % 12) for k in range(400)]
    responses = [X @ w + 0.5 * rng.normal(size=len(X)) for X, w in zip(designs, simulation.coef, strict=True)]
    found = sc.discover_groups(responses, designs)
    assert found.groups == TWELVE.groups
    assert found.noise_sd == pytest.approx(0.5, rel=0.1)


def test_one_design_may_serve_every_task():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(30, 12))
    responses = simulate(TWELVE, 400).coef @ X.T + rng.normal(size=(400, 30))
    assert sc.discover_groups(responses, pd.DataFrame(X)).groups == TWELVE.groups


@pytest.mark.parametrize("unit", [1e-9, 1.0, 1e9])
def test_noise_and_f_are_estimated_in_any_unit(unit):
    found = sc.discover_groups(Y * unit)
    assert found.groups == TABLE_1.groups
    assert found.noise_sd == pytest.approx(unit, rel=0.15)
    np.testing.assert_allclose(found.f * unit**2, TABLE_1.f, rtol=0.25)


def test_sixty_variables_are_grouped_with_steady_progress():
    truth, reported = draw_truth(0.2, width=60, count=8), []
    found = sc.discover_groups(simulate(truth, 500).tasks.responses, progress=reported.append)
    assert found.groups == truth.groups
    assert len(reported) > 20 and reported == sorted(reported) and 0.9 < reported[-1] <= 1


def test_pure_noise_is_not_passed_off_as_groups():
    noise = np.random.default_rng(0).normal(size=(500, 8))
    assert sc.discover_groups(noise).cannot_tell
    assert "cannot be told from noise" in sc.discover_groups(noise, noise_sd=1.3).notices[0]


def test_the_callers_data_are_left_alone():
    copy = Y.copy()
    sc.discover_groups(copy)
    np.testing.assert_array_equal(copy, Y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Y[:1],), "single task"),
        ((Y[0],), "single task"),
        (([Y[0]], [np.eye(10)]), "single task"),
        ((3.0,), "one entry for each task"),
        ((Y[:, :1],), "2 to 500 variables"),
        ((pd.DataFrame(Y).assign(flat=4.0),), "'flat' is constant"),
        ((Y[:2], [np.column_stack([y, np.ones(10)]) for y in Y[:2]]), "'1' is constant"),
        ((np.where(Y > 9, np.nan, Y),), "NaN"),
        (([[1.0, 2.0], [1.0]],), "equal length"),
        ((Y[:3], [np.eye(10)] * 2), "2 designs for 3 tasks"),
        ((Y[:2], [np.eye(10), np.eye(9, 10)]), r"Y\[1\] has 10 values for 9 rows"),
        ((Y[:2], [np.eye(10), np.eye(10, 9)]), r"designs\[1\] differs"),
        ((0 * Y[:2], [np.eye(10)] * 2), "zero in every task"),
        ((Y, None, 0), "positive"),
        ((Y, None, np.nan), "positive"),
        ((Y, None, 1e-30), "differ too much in scale"),
        ((Y * 1e200,), "too large or too small"),
        ((Y, None, 1, "fastest"), "no method 'fastest'"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(sc.InputError, match=message):
        sc.discover_groups(*arguments)


def test_a_truth_is_read_from_text():
    assert parse_truth("7 - 10: 1\n{5, 6}: .5; 1-4:0.2;", 20) == TABLE_1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1, age: 1", "'age' names no variable"),
        ("1-99: 1", "'1-99' names no variable"),
        ("1-2: 1; : 1", "Group 2 is empty"),
        ("1-2", "Group 1 needs an f"),
        ("1-2: nan", "Group 1 needs an f"),
        ("1-2: 1; 2-3: 1", "Variable 2 is listed 2 times"),
        ("1, 3: 1", "Variable 2 is listed 0 times"),
        ("", "Variable 1 is listed 0 times"),
    ],
)
def test_a_faulty_truth_is_named(text, message):
    with pytest.raises(sc.InputError, match=message):
        parse_truth(text, 20)


def test_shrinking_groups_is_the_latent_group_lasso_on_the_identity():
    weights = np.sqrt(TABLE_1.f)
    penalty = sc.LatentGroupLasso(TABLE_1.groups, weights)
    fits = [
        sc.fit(np.eye(10), y, 0.3, penalty=penalty, standardize=False, intercept=False).coef for y in Y[:5]
    ]
    np.testing.assert_allclose(shrink_groups(Y[:5], TABLE_1.groups, 3 * weights), fits, atol=1e-4)


@pytest.mark.parametrize("rows", [None, 10])
def test_discovered_groups_match_the_true_ones_and_beat_the_lasso_on_new_tasks(rows):
    result = compare_on_held_out(simulate(Truth(TWELVE.groups, (0.2, 1, 2)), 800, rows), 1.0)
    change, se = result.change("Discovered groups")
    assert change < -2 * se
    assert result.mean("Discovered groups") == pytest.approx(result.mean("True groups"), rel=0.03)
