"""Run independent jobs on threads, or on a Dask cluster."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

from sparse_core.blas import limit_blas_threads
from sparse_core.cancellation import WorkerGroup, checkpoint
from sparse_core.cluster import connect_cluster
from sparse_core.errors import InputError

# Called with the fraction done. An exception raised in it cancels the work that remains.
type Progress = Callable[[float], object]

# Only whoever starts the program can set this; no page offers it.
SCHEDULER_VARIABLE = "SPARSITY_EXPLORER_SCHEDULER"
_CHECKPOINT_INTERVAL_SECONDS = 0.1
_FEW_CELLS = 100_000


@cache
def get_cpu_count() -> int:
    """The CPUs that this process may use. Unlike `os.process_cpu_count`, it respects a container's quota."""
    from joblib import cpu_count

    return cpu_count()


def choose_thread_count(cells: int) -> int:
    """Fits to a small table are mostly Python, over which threads only wait for each other."""
    return 1 if cells <= _FEW_CELLS else get_cpu_count()


@dataclass(frozen=True)
class _Pool:
    submit_job: Callable[[Callable[[Any], Any], Any], Future[Any]]
    slot_count: int
    check_health: Callable[[], None] = lambda: None


@contextmanager
def _open_cluster_pool(address: str) -> Iterator[_Pool]:
    with connect_cluster(address) as cluster:
        yield _Pool(cluster.submit_job, cluster.wait_for_workers(), cluster.check_workers)


@contextmanager
def _open_thread_pool(workers: int) -> Iterator[_Pool]:
    if workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}. Leave it out to use every core.")
    executor, group = ThreadPoolExecutor(workers), WorkerGroup()
    try:
        with limit_blas_threads():
            yield _Pool(lambda function, job: executor.submit(group.run_job, function, job), workers)
    finally:
        group.cancel()
        executor.shutdown(wait=False, cancel_futures=True)


def stream_jobs[Job, Result](
    function: Callable[[Job], Result], jobs: Iterable[Job], workers: int | None = None, cluster: bool = False
) -> Generator[tuple[int, Result]]:
    """Yield (position, result) as jobs finish. Closing the generator cancels the rest.

    `cluster=True` marks jobs that hold only seeds and settings. No others ever leave this machine.
    """
    address = os.environ.get(SCHEDULER_VARIABLE) if cluster else None
    waiting = enumerate(jobs)
    if workers == 1 and not address:
        # Handing each job to a thread would cost small ones more than the work.
        with limit_blas_threads():
            for position, job in waiting:
                checkpoint()
                yield position, function(job)
        return
    running: dict[Future[Result], int] = {}
    with _open_cluster_pool(address) if address else _open_thread_pool(workers or get_cpu_count()) as pool:
        try:
            while True:
                # Few jobs are in flight, so that abandoned work ends soon.
                for position, job in islice(waiting, 2 * pool.slot_count - len(running)):
                    running[pool.submit_job(function, job)] = position
                if not running:
                    return
                finished = wait(running, _CHECKPOINT_INTERVAL_SECONDS, FIRST_COMPLETED).done
                checkpoint()
                pool.check_health()
                for future in finished:
                    yield running.pop(future), future.result()
        finally:
            for future in running:
                future.cancel()


def run_jobs[Job, Result](
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    progress: Progress | None = None,
    workers: int | None = None,
    cluster: bool = False,
) -> list[Result]:
    """The result of every job, in the order of the jobs."""
    listed = list(jobs)
    results: dict[int, Result] = {}
    stream = stream_jobs(function, listed, workers or min(len(listed), get_cpu_count()), cluster)
    try:
        for position, result in stream:
            results[position] = result
            if progress:
                progress(len(results) / len(listed))
    finally:
        stream.close()
    return [results[position] for position in range(len(listed))]
