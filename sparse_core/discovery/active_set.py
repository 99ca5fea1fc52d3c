"""The paper's comparator, "Active Set Manner": overlapping groups by a variational bound.

The updates are derived from the model of Shervashidze and Bach (2015). The rule that proposes groups is
this project's reading of their method, and has not been checked against their code.
"""

from itertools import combinations

import numpy as np

from sparse_core.arrays import Vector
from sparse_core.discovery.partitions import Group, Groups
from sparse_core.discovery.posterior import scale_progress
from sparse_core.discovery.tasks import Tasks
from sparse_core.kernels.variational import update_groups
from sparse_core.parallel import Progress

_ROUNDS = 4
_UPDATES = 100
_PARENTS = 12
_LISTED = 10
# A new union starts at this multiple of its parents' f.
_NEWCOMER = 1.5


def estimate_variational_f(
    tasks: Tasks, groups: list[Group], f: Vector, noise_sd: float, progress: Progress
) -> Vector:
    """Update each group's f, and its variance h in each task, a fixed number of times."""
    members, starts = np.concatenate(groups), np.cumsum([0, *map(len, groups)])
    f, h = f.copy(), np.outer(1 / f, np.ones(tasks.count))
    variances = np.zeros((tasks.width, tasks.count))
    np.add.at(variances, members, h.repeat(np.diff(starts), axis=0))
    for done in range(_UPDATES):
        pull, precision, _ = tasks.gaussian_fit(np.ascontiguousarray(variances.T), noise_sd)
        variances = update_groups(np.ascontiguousarray((pull**2 - precision).T), members, starts, f, h)
        progress(done / _UPDATES)
    return f


def active_set(tasks: Tasks, single_f: Vector, noise_sd: float, progress: Progress) -> tuple[Groups, Vector]:
    """The ten groups of least f/|A|, as the paper lists them, starting from each variable's own f."""
    active: dict[Group, float] = {(variable,): f for variable, f in enumerate(single_f)}
    tried = set(active)
    for done in range(_ROUNDS):
        for first, second in combinations(list(active)[:_PARENTS] if done else [], 2):
            union = tuple(sorted({*first, *second}))
            if union not in tried:
                tried.add(union)
                active[union] = _NEWCOMER * max(active[first], active[second])
        start = np.array(list(active.values()))
        f = estimate_variational_f(
            tasks,
            list(active),
            start,
            noise_sd,
            scale_progress(progress, done / _ROUNDS, (done + 1) / _ROUNDS),
        )
        ranked = sorted(zip(active, f, strict=True), key=lambda pair: pair[1] / len(pair[0]))
        active = {group: f for rank, (group, f) in enumerate(ranked) if rank < _PARENTS or len(group) == 1}
    groups = tuple(active)[:_LISTED]
    return groups, np.array([active[group] for group in groups])
