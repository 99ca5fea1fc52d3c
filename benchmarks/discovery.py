"""Group discovery: Algorithm 1 against its plain NumPy oracle, growth with K, large problems, and errors."""

from collections.abc import Iterator, Sequence
from functools import partial

from threadpoolctl import threadpool_limits

import sparse_core as sc
from benchmarks.timing import milliseconds, print_table
from sparse_core.discovery.partitions import count_misplaced
from sparse_core.discovery.simulation import TABLE_1, draw_truth, run_experiment_two, simulate
from tests.discovery import oracle


def growth(task_counts: Sequence[int]) -> Iterator[Sequence[object]]:
    for count in task_counts:
        Y = simulate(TABLE_1, count).tasks.responses
        plain = milliseconds(partial(oracle.algorithm_one, Y), 0.5)
        greedy, best = (
            milliseconds(partial(sc.discover_groups, Y, None, 1, m), 0.5) for m in ("greedy", "best")
        )
        yield count, plain, greedy, plain / greedy, 1000 * greedy / count, best


def large(shapes: Sequence[tuple[int, int, int, int | None]]) -> Iterator[Sequence[object]]:
    for width, groups, count, rows in shapes:
        truth = draw_truth(0.2, 0, width, groups)
        tasks = simulate(truth, count, rows).tasks
        for noise_sd in (1.0, None):
            search = partial(sc.discover_groups, tasks.responses, tasks.designs, noise_sd)
            errors = count_misplaced(search().groups, truth.groups)
            yield width, count, rows or "identity", noise_sd or "estimated", milliseconds(search, 0.2), errors


def errors(trials: int, seed: int) -> Iterator[Sequence[object]]:
    curves = run_experiment_two([0.2], [50, 100, 200], trials, seed)
    for count, (greedy, best) in zip(
        (*curves.task_counts, "all"), (*curves.mean[0], curves.mean[0].mean(0)), strict=True
    ):
        yield count, greedy, best, f"{1 - best / greedy:.0%}"


def main() -> None:
    with threadpool_limits(1):
        header = ["K", "NumPy oracle, ms", "Algorithm 1, ms", "Ratio", "µs a task", "Best, ms"]
        print_table("Ten variables", header, growth([1000, 4000, 16_000]))
        header = ["Variables", "K", "Rows a task", "Noise", "Best, ms", "Misplaced"]
        print_table("Larger problems", header, large([(200, 20, 1000, None), (12, 3, 1000, 8)]))
    print_table("Variables misplaced at f = 0.2", ["K", "Algorithm 1", "Best", "Fewer"], errors(500, seed=3))


if __name__ == "__main__":
    main()
