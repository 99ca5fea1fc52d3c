import signal
import threading
import time
from concurrent.futures import CancelledError
from dataclasses import astuple
from itertools import count

import numpy as np
import pytest

import sparse_core as sc
from sparse_core.cancellation import checkpoint, install_monitor
from sparse_core.kernels import polling
from sparse_core.model.forms import Subproblem
from sparse_core.model.synthetic import draw_synthetic_regression
from sparse_core.parallel import run_jobs
from sparse_core.sensing.phase_retrieval import hybrid_input_output, retrieve_phase
from sparse_core.solvers.programs import solve_lasso_quadratic_programme


class StopRequest(BaseException):
    pass


def stop_at(checkpoint_number):
    numbers = count(1)

    def monitor():
        if next(numbers) >= checkpoint_number:
            raise StopRequest

    return install_monitor(monitor)


@pytest.mark.parametrize(
    "penalty",
    [
        sc.ElasticNet(0.5),
        sc.MCP(),
        sc.Oscar(),
        sc.TotalVariation(),
        sc.GroupLasso(np.arange(600).reshape(-1, 10).tolist()),
    ],
    ids=lambda penalty: penalty.label,
)
def test_a_kernel_stops_part_way_and_leaves_no_pending_exception(penalty):
    X, y, _ = astuple(draw_synthetic_regression(700, 600, 200, 2.0, 0.99, 0))
    form, lambdas = penalty.form(X, 1), np.geomspace(1e3, 1e-2, 3000)
    coef, slopes = np.zeros((len(lambdas), 600)), np.tile(y @ X, (len(lambdas), 1))
    with pytest.raises(StopRequest), stop_at(1):
        form.minimise(Subproblem(X.T @ X, lambdas, coef, slopes, True, y @ y, 1e-10), None)
    assert not coef[-1].any()
    checkpoint()


@pytest.mark.parametrize("method", ["basis_pursuit", "omp"])
def test_one_large_trial_of_a_phase_diagram_passes_checkpoints(method):
    with pytest.raises(StopRequest), stop_at(4):
        sc.phase_diagram(2000, [0.9], [0.6], 1, method=method, workers=1)


def test_ctrl_c_inside_a_kernel_reaches_the_caller():
    X, y, _ = astuple(draw_synthetic_regression(600, 1200, 200, 2.0, 0.99, 0))
    sc.fit(X[:, :20], y, 1.0, penalty=sc.Oscar())
    previous_handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        with pytest.raises(KeyboardInterrupt):
            sc.fit_path(X, y, np.geomspace(1, 1e-4, 5000), penalty=sc.Oscar())
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)


def test_a_poll_defers_the_exception_to_the_next_checkpoint():
    with stop_at(1):
        assert polling.poll(0) == polling.INTERRUPTED
    with pytest.raises(StopRequest):
        checkpoint()
    assert polling.poll(0) > 0


@pytest.mark.parametrize(
    "compute",
    [
        lambda X, y: sc.exact_path(X, y),
        lambda X, y: sc.fit_path(X, y > 0, family="binomial"),
        lambda X, y: sc.cross_validate(X, y, workers=2),
        lambda X, y: sc.stability_selection(X, y),
        lambda X, y: solve_lasso_quadratic_programme(X, y, np.ones(X.shape[1])),
        lambda X, y: retrieve_phase(X**2),
        lambda X, y: hybrid_input_output(X**2),
    ],
    ids=["homotopy", "Newton", "folds", "stability", "cvxpy", "phase retrieval", "HIO"],
)
def test_a_computation_passes_checkpoints_throughout(compute):
    with pytest.raises(StopRequest), stop_at(4):
        compute(*astuple(draw_synthetic_regression(200, 300, 20, 2.0, 0.5, 0))[:2])


def test_nested_workers_pause_with_their_parent_and_end_when_it_raises():
    step_counts, finished, counts_while_paused = [0, 0], threading.Semaphore(0), []

    def run_until_cancelled(index):
        try:
            for _ in range(60_000):
                checkpoint()
                step_counts[index] += 1
                time.sleep(0.001)
        except CancelledError:
            finished.release()

    def pause_then_stop():
        if min(step_counts):
            for _ in range(2):
                time.sleep(1)
                counts_while_paused.append(list(step_counts))
            raise StopRequest

    with pytest.raises(StopRequest), install_monitor(pause_then_stop):
        run_jobs(lambda _: run_jobs(run_until_cancelled, range(2), workers=2), [0], workers=2)
    assert counts_while_paused[0] == counts_while_paused[1]
    assert finished.acquire(timeout=30) and finished.acquire(timeout=30)


def test_cross_validation_reports_progress_inside_a_fold_on_the_calling_thread():
    X, y, _ = astuple(draw_synthetic_regression(200, 300, 20, 2.0, 0.5, 0))
    reports = []
    options = {"penalty": sc.MCP(), "lambdas": np.geomspace(1, 0.01, 100), "workers": 1}
    sc.cross_validate(X, y, 2, progress=lambda done: reports.append((done, threading.get_ident())), **options)
    fractions, threads = zip(*reports, strict=True)
    assert sum(fraction < 0.5 for fraction in fractions) > 3
    assert list(fractions) == sorted(fractions) and fractions[-1] == 1
    assert set(threads) == {threading.get_ident()}
