from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

import sparse_core as sc
from sparse_core.discovery.evidence import build_initial_evidence
from sparse_core.discovery.partitions import (
    compute_adjusted_rand_index,
    convert_groups_to_labels,
    convert_labels_to_groups,
    count_misplaced,
    normalise_partition,
)
from sparse_core.discovery.posterior import Sampler, partition_prior
from sparse_core.discovery.simulation import TABLE_1, Truth, draw_truth, simulate
from sparse_core.kernels.partition_sampling import log_posterior, relabel

PARTITIONS = sorted({convert_labels_to_groups(np.array(labels)) for labels in product(range(5), repeat=5)})


def test_the_prior_is_proper_over_all_partitions():
    by_size, by_count = partition_prior(5)
    logs = [by_count[len(groups)] + sum(by_size[len(group)] for group in groups) for groups in PARTITIONS]
    assert len(PARTITIONS) == 52
    assert np.exp(logsumexp(logs)) == pytest.approx(1)


def test_the_sampler_visits_partitions_as_often_as_enumeration_says():
    tasks = simulate(Truth(((0, 1, 2), (3, 4)), (0.3, 0.3)), 20, seed=1).tasks
    sampler, logs = Sampler(build_initial_evidence(tasks, 1.0), 0), []
    for groups in PARTITIONS:
        relabel(sampler.chain, convert_groups_to_labels(groups))
        logs.append(log_posterior(sampler.tables, sampler.chain))
    samples, counts = np.unique(sampler.sweep(40_000), axis=0, return_counts=True)
    visits = np.bincount(
        [PARTITIONS.index(convert_labels_to_groups(labels)) for labels in samples], counts, 52
    )
    assert softmax(logs).max() < 0.6
    np.testing.assert_allclose(visits / 40_000, softmax(logs), atol=0.01)


@pytest.mark.parametrize(("count", "rows", "noise_sd"), [(30, None, 1), (60, None, None), (60, 8, 1)])
def test_the_order_of_the_columns_changes_nothing_even_where_the_groups_are_in_doubt(count, rows, noise_sd):
    tasks = simulate(TABLE_1, count, rows).tasks
    order = np.random.default_rng(0).permutation(10)
    found = sc.discover_groups(tasks.responses, tasks.designs, noise_sd)
    if rows:
        shuffled = sc.discover_groups(tasks.responses, [X[:, order] for X in tasks.designs], noise_sd)
    else:
        shuffled = sc.discover_groups(tasks.responses[:, order], None, noise_sd)
    assert found.expected_misplaced > 0.5
    assert normalise_partition(order[list(group)] for group in shuffled.groups) == found.groups
    np.testing.assert_allclose(shuffled.together, found.together[np.ix_(order, order)])


def test_expected_errors_match_the_errors_made():
    truths = [draw_truth(0.2, seed) for seed in range(60)]
    results = [
        sc.discover_groups(simulate(t, 50, seed=100 + k).tasks.responses, None, 1)
        for k, t in enumerate(truths)
    ]
    made = np.mean(
        [count_misplaced(found.groups, t.groups) for found, t in zip(results, truths, strict=True)]
    )
    assert np.mean([found.expected_misplaced for found in results]) == pytest.approx(made, abs=0.5)


@pytest.mark.parametrize(("f", "count", "doubtful"), [(20, 1000, True), (0.2, 10, True), (0.2, 1000, False)])
def test_it_says_when_the_data_cannot_tell(f, count, doubtful):
    Y = simulate(draw_truth(f), count).tasks.responses
    assert sc.discover_groups(Y, noise_sd=1).cannot_tell == doubtful


def test_distances_between_partitions():
    truth, found = ((0, 1, 2), (3, 4, 5)), ((0, 1), (2, 3), (4, 5))
    assert count_misplaced(found, truth) == count_misplaced(truth, found) == 2
    assert count_misplaced((tuple(range(6)),), truth) == 3
    assert compute_adjusted_rand_index(found, truth) == pytest.approx(8 / 33)
    assert compute_adjusted_rand_index(truth, truth) == 1
