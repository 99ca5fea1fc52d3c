import os
import socket
import threading
import time
from importlib import metadata
from operator import call

import numpy as np
import pytest
from distributed import LocalCluster

import sparse_core as sc
from sparse_core import parallel
from sparse_core.parallel import SCHEDULER_VARIABLE, run_jobs, stream_jobs

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **LOOPBACK) as started:
        yield started


def test_results_keep_the_order_of_the_jobs_even_when_the_first_ends_last():
    released = threading.Event()
    jobs = [lambda: released.wait(60) and "slow", lambda: "quick"]
    assert run_jobs(call, jobs, lambda _: released.set(), workers=2) == ["slow", "quick"]


def test_progress_rises_to_one():
    seen = []
    run_jobs(abs, range(4), seen.append)
    assert seen == [0.25, 0.5, 0.75, 1]


def test_no_jobs_give_no_results():
    assert run_jobs(abs, []) == []


def test_an_exception_in_the_progress_callback_cancels_the_rest():
    started = []

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_jobs(started.append, range(1000), interrupt, workers=2)
    assert len(started) <= 4


@pytest.mark.parametrize(("workers", "taken"), [(1, 1), (2, 4)])
def test_a_stream_takes_jobs_only_as_it_needs_them(workers, taken):
    jobs = iter(range(1000))
    stream = stream_jobs(abs, jobs, workers=workers)
    next(stream)
    stream.close()
    assert next(jobs) == taken


def test_an_error_in_a_job_reaches_the_caller():
    with pytest.raises(ValueError, match="invalid literal"):
        run_jobs(int, ["1", "x"])


def test_a_negative_number_of_workers_is_refused():
    with pytest.raises(sc.InputError, match="at least 1"):
        run_jobs(abs, [1], workers=-1)


def test_only_jobs_marked_for_the_cluster_leave_the_process(cluster, monkeypatch):
    monkeypatch.setenv(SCHEDULER_VARIABLE, cluster.scheduler_address)
    assert os.getpid() not in run_jobs(call, [os.getpid] * 6, cluster=True)
    assert run_jobs(call, [os.getpid]) == [os.getpid()]


def test_a_cluster_serves_again_after_a_cancelled_run(cluster, monkeypatch):
    monkeypatch.setenv(SCHEDULER_VARIABLE, cluster.scheduler_address)
    stream = stream_jobs(abs, range(10**9), cluster=True)
    next(stream)
    stream.close()
    assert run_jobs(abs, [-1, -2], cluster=True) == [1, 2]


def test_a_phase_diagram_is_identical_on_threads_and_on_a_cluster(cluster, monkeypatch):
    study = {"n": 40, "deltas": [0.3, 0.6], "rhos": [0.2, 0.35, 0.5], "trials": 12, "seed": 3}
    alone, together = sc.phase_diagram(**study, workers=1), sc.phase_diagram(**study, workers=3)
    tasks_before = cluster.scheduler.n_tasks
    monkeypatch.setenv(SCHEDULER_VARIABLE, cluster.scheduler_address)
    remote = sc.phase_diagram(**study)
    assert cluster.scheduler.n_tasks > tasks_before
    assert 0 < alone.success.mean() < 1
    np.testing.assert_array_equal(together.success, alone.success)
    np.testing.assert_array_equal(remote.success, alone.success)


def test_a_scheduler_without_workers_is_reported(monkeypatch):
    monkeypatch.setattr("sparse_core.cluster._TIMEOUT_SECONDS", 2)
    with LocalCluster(n_workers=0, **LOOPBACK) as empty:
        monkeypatch.setenv(SCHEDULER_VARIABLE, empty.scheduler_address)
        with pytest.raises(sc.InputError, match="no workers"):
            run_jobs(abs, [1], cluster=True)


def test_an_address_with_no_scheduler_is_reported(monkeypatch):
    monkeypatch.setattr("sparse_core.cluster._TIMEOUT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv(SCHEDULER_VARIABLE, f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(sc.InputError, match="No Dask scheduler"):
            run_jobs(abs, [1], cluster=True)


@pytest.mark.parametrize(
    ("lost", "message"), [("workers", "lost all of its workers"), ("scheduler", "was lost")]
)
def test_a_run_that_loses_its_cluster_ends_with_the_cause(monkeypatch, lost, message):
    monkeypatch.setattr("sparse_core.cluster._TIMEOUT_SECONDS", 3)
    with LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **LOOPBACK
    ) as local:
        monkeypatch.setenv(SCHEDULER_VARIABLE, local.scheduler_address)
        stream = stream_jobs(time.sleep, [0.05] * 2000, cluster=True)
        next(stream)
        local.scale(0) if lost == "workers" else local.sync(local.scheduler.close)
        with pytest.raises(sc.InputError, match=message):
            list(stream)


@pytest.mark.parametrize("installed", ["0.1.0", None])
def test_a_worker_with_another_version_is_refused(monkeypatch, installed):
    def replace_version():
        def version(name):
            if installed is None:
                raise metadata.PackageNotFoundError(name)
            return installed

        metadata.version = version

    with LocalCluster(n_workers=1, threads_per_worker=1, processes=True, **LOOPBACK) as local:
        with local.get_client() as client:
            client.run(replace_version)
        monkeypatch.setenv(SCHEDULER_VARIABLE, local.scheduler_address)
        with pytest.raises(sc.InputError, match="version 0.1.0 of" if installed else "no installation of"):
            run_jobs(abs, [1], cluster=True)


def test_the_thread_count_respects_a_cpu_quota(monkeypatch):
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda _: 1)
    assert parallel.get_cpu_count.__wrapped__() == 1
