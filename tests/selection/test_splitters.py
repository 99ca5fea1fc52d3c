import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparse_core as sc
from sparse_core.regression.fitting import build_fit_spec
from sparse_core.selection.splitters import ForwardSplitter, GroupedSplitter

LABELS = st.lists(st.integers(0, 14), min_size=4, max_size=60).map(np.array)


def build_data(y, family="gaussian"):
    return build_fit_spec(np.ones((len(y), 1)), y, family=family).data


@given(LABELS.filter(lambda labels: len(set(labels)) > 1), st.integers(2, 6))
def test_clusters_stay_whole_and_every_row_is_tested_once(clusters, fold_count):
    splits = GroupedSplitter(clusters).split(build_data(clusters), fold_count, 0)
    assert len(splits) == min(fold_count, len(set(clusters)))
    assert all(set(clusters[train]).isdisjoint(clusters[test]) for train, test in splits)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(clusters)))


def test_clusters_that_hold_a_rare_class_go_to_different_folds():
    data = build_data(np.isin(np.arange(40), [0, 21]), "binomial")
    for seed in range(10):
        first, _ = GroupedSplitter(np.arange(40) // 4).split_halves(data, seed)
        assert (0 in first) != (21 in first)


@given(LABELS, st.integers(2, 6), st.integers(0, 3))
def test_forward_splits_train_on_exactly_the_times_before_the_embargo(times, fold_count, embargo):
    splitter, timestamps = ForwardSplitter(times, embargo), np.unique(times)
    if len(timestamps) < embargo + 4:
        with pytest.raises(sc.InputError, match="distinct times"):
            splitter.split(build_data(times), fold_count, 0)
        return
    ranks = timestamps.searchsorted(times)
    splits = splitter.split(build_data(times), fold_count, 0)
    for train, test in splits:
        assert train.tolist() == np.flatnonzero(ranks < ranks[test].min() - embargo).tolist()
        assert test.tolist() == np.flatnonzero(np.isin(times, times[test])).tolist()
    assert times[splits[-1].test].max() == times.max()


def test_an_undated_row_is_in_no_split():
    times = np.append(np.arange(12), -1)
    assert all(12 not in np.append(*split) for split in ForwardSplitter(times).split(build_data(times), 3, 0))


def test_a_window_is_skipped_until_every_class_has_been_seen():
    y = np.append(np.zeros(12), np.arange(8) % 2)
    splits = ForwardSplitter(np.arange(20)).split(build_data(y, "binomial"), 5, 0)
    assert [test[0] for _, test in splits] == [14, 16, 18]


@pytest.mark.parametrize("seed", range(5))
def test_one_half_in_time_is_an_unbroken_block(seed):
    halves = ForwardSplitter(np.arange(30)).split_halves(build_data(np.arange(30)), seed)
    assert sorted(np.concatenate(halves)) == list(range(30))
    assert any(np.ptp(half) == 14 for half in halves)
