"""Tasks drawn from the paper's model, and its two experiments."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from sparse_core.arrays import Array, Matrix
from sparse_core.discovery.discover import discover
from sparse_core.discovery.partitions import (
    Groups,
    convert_groups_to_labels,
    convert_labels_to_groups,
    count_misplaced,
)
from sparse_core.discovery.tasks import Tasks, validate_tasks
from sparse_core.kernels.group_evidence import SHAPE
from sparse_core.parallel import Progress, run_jobs

TASK_COUNTS = (*range(10, 100, 10), *range(100, 1001, 100))
SEARCHES = ("greedy", "best")


@dataclass(frozen=True)
class Truth:
    groups: Groups
    f: tuple[float, ...]


TABLE_1 = Truth(((0, 1, 2, 3), (4, 5), (6, 7, 8, 9)), (0.2, 0.5, 1.0))
TABLE_2 = Truth(((0,), (1,), (2,), (3,), (4, 5, 6, 7, 8, 9)), (0.2,) * 5)


@dataclass(frozen=True)
class Simulation:
    tasks: Tasks
    coef: Matrix  # (task, variable)
    truth: Truth


def draw_truth(f: float, seed: int | Sequence[int] = 0, width: int = 10, count: int = 3) -> Truth:
    """Variables fall at random into `count` groups, none of them empty."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(count, size=width)
    if len(set(labels)) < count:
        labels[rng.choice(width, count, replace=False)] = np.arange(count)
    return Truth(convert_labels_to_groups(labels), (f,) * count)


def simulate(
    truth: Truth, count: int, rows: int | None = None, noise_sd: float = 1.0, seed: int | Sequence[int] = 0
) -> Simulation:
    """`count` tasks, each with its own standard normal design of `rows` rows, or with the identity."""
    rng = np.random.default_rng(seed)
    labels = convert_groups_to_labels(truth.groups)
    precisions = truth.f * rng.gamma(SHAPE, size=(count, len(truth.groups)))
    coef = rng.standard_normal((count, len(labels))) / np.sqrt(precisions[:, labels])
    designs = None if rows is None else rng.standard_normal((count, rows, len(labels)))
    signal = coef if designs is None else np.matvec(designs, coef)
    responses = signal + noise_sd * rng.standard_normal(signal.shape)
    names = tuple(str(variable + 1) for variable in range(len(labels)))
    return Simulation(
        validate_tasks(Tasks(responses, None if designs is None else list(designs), names)), coef, truth
    )


@dataclass(frozen=True)
class ErrorCurves:
    """Misplaced variables, indexed by (f, number of tasks, trial, search)."""

    f_values: tuple[float, ...]
    task_counts: tuple[int, ...]
    errors: Array

    @property
    def mean(self) -> Array:
        return self.errors.mean(axis=2)

    @property
    def se(self) -> Array:
        return self.errors.std(axis=2, ddof=1) / np.sqrt(self.errors.shape[2])


def _run_trial(job: tuple[float, int, int, int]) -> list[int]:
    f, count, trial, seed = job
    truth = draw_truth(f, (seed, count, trial, 0))
    tasks = simulate(truth, count, seed=(seed, count, trial, 1)).tasks
    return [count_misplaced(discover(tasks, 1.0, method).groups, truth.groups) for method in SEARCHES]


def run_experiment_two(
    f_values: Sequence[float] = (0.2, 20.0),
    task_counts: Sequence[int] = TASK_COUNTS,
    trials: int = 20,
    seed: int = 0,
    progress: Progress | None = None,
) -> ErrorCurves:
    """The paper's Figure 4: ten variables in three random groups, searched by Algorithm 1 and by "best"."""
    jobs = product(f_values, task_counts, range(trials), [seed])
    errors = np.array(run_jobs(_run_trial, jobs, progress, cluster=True), float)
    shape = (len(f_values), len(task_counts), trials, len(SEARCHES))
    return ErrorCurves(tuple(f_values), tuple(task_counts), errors.reshape(shape))
