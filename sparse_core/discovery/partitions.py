"""Partitions of the variables, and how far apart two of them are."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.optimize import linear_sum_assignment

from sparse_core.arrays import Indices, Matrix

type Group = tuple[int, ...]
type Groups = tuple[Group, ...]


def normalise_partition(groups: Iterable[Iterable[int]]) -> Groups:
    """Members ascending, and groups in the order of their first members."""
    return tuple(sorted(tuple(sorted(map(int, group))) for group in groups))


def build_singletons(width: int) -> Groups:
    return tuple((variable,) for variable in range(width))


def convert_labels_to_groups(labels: Indices) -> Groups:
    return normalise_partition(np.flatnonzero(labels == label) for label in np.unique(labels))


def convert_groups_to_labels(groups: Sequence[Sequence[int]]) -> Indices:
    labels = np.empty(sum(map(len, groups)), np.int64)
    for label, group in enumerate(groups):
        labels[list(group)] = label
    return labels


def _count_overlaps(first: Groups, second: Groups) -> Indices:
    counts = np.zeros((len(first), len(second)), np.int64)
    np.add.at(counts, (convert_groups_to_labels(first), convert_groups_to_labels(second)), 1)
    return counts


def count_misplaced(found: Groups, truth: Groups) -> int:
    """The paper's error: the fewest variables that must move to turn one partition into the other."""
    counts = _count_overlaps(found, truth)
    return int(counts.sum() - counts[linear_sum_assignment(counts, maximize=True)].sum())


def compute_adjusted_rand_index(found: Groups, truth: Groups) -> float:
    """Agreement on pairs of variables: 1 for equal partitions, and 0 on average for unrelated ones."""
    counts = _count_overlaps(found, truth)
    both, first, second, pairs = (
        np.sum(sizes * (sizes - 1) / 2) for sizes in (counts, counts.sum(1), counts.sum(0), counts.sum())
    )
    chance = first * second / pairs
    return 1.0 if both == first == second else float((both - chance) / ((first + second) / 2 - chance))


def compute_absolute_correlations(columns: Matrix) -> Matrix:
    """|correlation| of each pair of columns; a constant column has none."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.nan_to_num(np.abs(np.corrcoef(columns, rowvar=False))).clip(max=1)


def cluster_by_correlation(columns: Matrix, count: int) -> Groups:
    """Ward's clustering into `count` groups, at distance √(1 − |correlation|)."""
    closeness = compute_absolute_correlations(columns)[np.triu_indices(columns.shape[1], 1)]
    return convert_labels_to_groups(cut_tree(linkage(np.sqrt(1 - closeness), "ward"), count)[:, 0])


def describe(group: Group, names: Sequence[str]) -> str:
    """Such as {age, sex}; a run of numbered variables is shortened to {1–4}."""
    runs: list[list[str]] = []
    for name in (names[member] for member in group):
        if runs and runs[-1][-1].isdecimal() and name == str(int(runs[-1][-1]) + 1):
            runs[-1].append(name)
        else:
            runs.append([name])
    return "{" + ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs) + "}"
