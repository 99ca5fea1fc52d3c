"""A connection to a Dask cluster that notices lost workers, a lost scheduler and other versions."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from sparse_core.cancellation import checkpoint
from sparse_core.errors import InputError

DISTRIBUTION = "sparsity-explorer"
_TIMEOUT_SECONDS = 10
_CHECK_INTERVAL_SECONDS = 1.0


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._executor = client.get_executor(pure=False)
        self._verified_workers: set[str] = set()
        self._next_check_time = 0.0

    def _build_lost_scheduler_error(self) -> InputError:
        return InputError(f"The connection to the Dask scheduler at {self._address} was lost. Restart it.")

    def _verify_versions(self, workers: set[str]) -> None:
        expected = version(DISTRIBUTION)
        versions = self._client.run(version, DISTRIBUTION, workers=list(workers), on_error="return")
        for worker, actual in versions.items():
            if actual == expected:
                self._verified_workers.add(worker)
            elif not isinstance(actual, OSError):  # An unreachable worker is checked again next time.
                installed = f"version {actual}" if isinstance(actual, str) else "no installation"
                raise InputError(
                    f"The Dask worker at {worker} has {installed} of {DISTRIBUTION}. "
                    f"Install version {expected} on every worker."
                )

    def wait_for_workers(self) -> int:
        """Return the number of worker threads. Dask itself would hold the tasks for ever if it is zero."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        try:
            while not (thread_counts := self._client.nthreads(callback_timeout=_TIMEOUT_SECONDS)):
                if time.monotonic() > deadline:
                    state = "lost all of its" if self._verified_workers else "no"
                    raise InputError(
                        f"The Dask scheduler at {self._address} has {state} workers. Start at least one."
                    )
                time.sleep(0.1)
                checkpoint()
            if new_workers := thread_counts.keys() - self._verified_workers:
                self._verify_versions(new_workers)
        except (OSError, CancelledError, RuntimeError, AttributeError) as error:
            # A closed client raises RuntimeError, and one that is reconnecting has no `scheduler` attribute.
            raise self._build_lost_scheduler_error() from error
        return sum(thread_counts.values())

    def check_workers(self) -> None:
        if time.monotonic() >= self._next_check_time:
            self.wait_for_workers()
            self._next_check_time = time.monotonic() + _CHECK_INTERVAL_SECONDS

    def submit_job[Job, Result](self, function: Callable[[Job], Result], job: Job) -> Future[Result]:
        if self._client.status != "running":
            raise self._build_lost_scheduler_error()
        return self._executor.submit(function, job)

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except CancelledError as error:
            raise self._build_lost_scheduler_error() from error
        except KilledWorker as error:
            raise InputError(
                "A job ended every Dask worker that ran it. Check the workers' memory."
            ) from error


@contextmanager
def connect_cluster(address: str) -> Iterator[Cluster]:
    try:
        from distributed import Client

        client = Client(address, set_as_default=False, timeout=_TIMEOUT_SECONDS)
    except ImportError as error:
        raise InputError("A scheduler needs Dask. Install the project with its [dask] extra.") from error
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from error
    with client:
        cluster = Cluster(client, address)
        with cluster.translate_errors():
            yield cluster
            # A worker may have joined since the last check.
            cluster.wait_for_workers()
