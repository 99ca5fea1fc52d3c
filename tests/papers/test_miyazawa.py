"""Miyazawa, Kawahara and Washio's Tables 1 and 2, and Figure 4."""

import numpy as np
import pytest

import sparse_core as sc
from sparse_core.discovery.simulation import TABLE_1, TABLE_2, run_experiment_two, simulate


@pytest.mark.parametrize("method", ["greedy", "best"])
@pytest.mark.parametrize("truth", [TABLE_1, TABLE_2])
def test_the_tables_are_recovered_with_f_within_five_percent(truth, method):
    samples = [simulate(truth, 1000, seed=seed).tasks.responses for seed in range(20)]
    results = [sc.discover_groups(Y, noise_sd=1, method=method) for Y in samples]
    assert {found.groups for found in results} == {truth.groups}
    np.testing.assert_allclose(np.mean([found.f for found in results], axis=0), truth.f, rtol=0.05)


def test_the_active_set_lists_ten_overlapping_groups_led_by_the_papers_first():
    found = sc.discover_groups(simulate(TABLE_1, 1000).tasks.responses, noise_sd=1, method="active_set")
    sizes = np.array([len(group) for group in found.groups])
    assert found.groups[0] == (0, 1, 2, 3)
    assert found.f[0] == pytest.approx(0.20, abs=0.03)
    assert len(sizes) == 10 < sizes.sum()
    assert (np.diff(found.f / sizes) >= 0).all()


def test_best_misplaces_thirty_percent_fewer_than_algorithm_one():
    greedy, best = run_experiment_two([0.2], [50, 100, 200], trials=60, seed=7).errors.sum(axis=(0, 1, 2))
    assert best <= 0.7 * greedy


def test_errors_vanish_with_many_tasks_only_where_the_signal_is_strong():
    (few, many), (_, weak) = run_experiment_two(task_counts=[10, 1000], trials=8).mean
    assert (few > 3).all() and (many < 0.3).all() and (weak > 3).all()


def test_the_replay_marks_a_step_exactly_when_algorithm_one_goes_wrong():
    flagged = 0
    for seed in range(20):
        found = sc.discover_groups(simulate(TABLE_1, 80, seed=seed).tasks.responses, None, 1, "greedy")
        marks = [
            bool(s.broken_merges(TABLE_1.groups)) or s.joins_strangers(TABLE_1.groups) for s in found.steps
        ]
        assert any(marks) == (found.groups != TABLE_1.groups)
        flagged += any(marks)
    assert 0 < flagged < 20
