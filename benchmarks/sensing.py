"""Basis pursuit, the phase diagram and total-variation recovery, beside their peers."""

import warnings
from collections.abc import Callable
from functools import partial

import cvxpy as cp
import numpy as np
import pylops
import pyproximal
import spgl1
from scipy.optimize import linprog
from scipy.sparse.linalg import aslinearoperator
from sklearn.linear_model import lars_path
from threadpoolctl import threadpool_limits

import sparse_core as sc
from benchmarks.timing import milliseconds, print_table
from sparse_core.arrays import Matrix, Vector
from sparse_core.model.ensembles import draw_sensing_problem
from sparse_core.model.operators import Sampling, radial_lines
from sparse_core.sensing.images import psnr, recover_image
from sparse_core.sensing.phase_transition import build_uniform_grid
from sparse_core.sensing.pictures import shepp_logan
from sparse_core.sensing.recovery import SUCCESS_ERROR

# For each target in dB, the dual step out of 3, 10, 30 and 100 with which PyProximal gets there soonest.
_DUAL_STEPS = {40: 10.0, 60: 30.0}


def _highs(X: Matrix, y: Vector) -> Vector:
    parts = linprog(np.ones(2 * X.shape[1]), A_eq=np.hstack([X, -X]), b_eq=y, method="highs").x
    return np.subtract(*parts.reshape(2, -1))


def _cvxpy(X: Matrix, y: Vector) -> Vector:
    coef = cp.Variable(X.shape[1])
    cp.Problem(cp.Minimize(cp.norm1(coef)), [X @ coef == y]).solve()
    return coef.value


def _spgl1(X: Matrix, y: Vector) -> Vector:
    operator = aslinearoperator(X)
    operator.imag = np.zeros(1)  # spgl1 0.0.3 asks np.isreal of it, which fails on SciPy's current operators.
    return spgl1.spg_bp(operator, y)[0]


PURSUITS: dict[str, Callable[[Matrix, Vector], Vector]] = {
    "ours": lambda X, y: sc.recover(X, y).coef,
    "HiGHS": _highs,
    "cvxpy": _cvxpy,
    "spgl1": _spgl1,
    "sklearn LARS": lambda X, y: lars_path(X, y, method="lasso", max_iter=10_000, return_path=False)[2],
}


def pursuit_row(m: int, n: int, k: int) -> list[object]:
    problem = draw_sensing_problem(n, m, k, seed=int(np.random.default_rng().integers(10**6)))
    times = {
        name: milliseconds(partial(solve, problem.X, problem.y), 0.4) for name, solve in PURSUITS.items()
    }
    ours, *peers = times.values()
    difference = np.abs(PURSUITS["ours"](problem.X, problem.y) - _highs(problem.X, problem.y)).max()
    return [f"{m} x {n}, {k}", ours, *peers, min(peers) / ours, times["HiGHS"] / ours, float(difference)]


def diagram_row(n: int, cells: int, trials: int, sampled: int) -> list[object]:
    """HiGHS solves the first `sampled` trials of every cell, and its time is scaled up to all of them."""
    grid = build_uniform_grid(cells)
    one, two = (milliseconds(partial(sc.phase_diagram, n, grid, grid, trials, workers=w)) for w in (1, 2))
    diagram = sc.phase_diagram(n, grid, grid, sampled)
    successes = np.zeros((cells, cells, sampled), dtype=bool)

    def through_highs() -> None:
        for column, trial in np.ndindex(cells, sampled):
            X, signals = diagram.study.draw(column, trial)
            errors = np.linalg.norm([_highs(X, X @ signal) - signal for signal in signals], axis=1)
            successes[:, column, trial] = errors < SUCCESS_ERROR * np.linalg.norm(signals, axis=1)

    highs = milliseconds(through_highs) * trials / sampled
    disagreements = int(np.abs(successes.sum(axis=2) - diagram.successes).sum())
    return [f"N = {n}, {cells} x {cells} x {trials}", one, two, highs, highs / one, disagreements]


class _Measured(pyproximal.ProxOperator):
    """The constraint that a picture agrees with the measurements, through the same transforms as ours."""

    def __init__(self, picture: Matrix, sampling: Sampling) -> None:
        super().__init__()
        self.sampling, self.naive = sampling, sampling.seen(picture).astype(np.float32)

    def __call__(self, _: Vector) -> float:
        return 0.0

    def prox(self, x: Vector, tau: float) -> Vector:
        return x + (self.naive - self.sampling.seen(x.reshape(self.naive.shape))).ravel()


def _pyproximal(
    picture: Matrix, sampling: Sampling, step: float, iterations: int, callback: object = None
) -> None:
    measured = _Measured(picture, sampling)
    gradient = pylops.Gradient(picture.shape, kind="forward", dtype="float32")
    pyproximal.optimization.primaldual.PrimalDual(
        *(measured, pyproximal.L21(ndim=2), gradient, measured.naive.ravel()),
        tau=0.99 / 8 / step,
        mu=step,
        niter=iterations,
        callback=callback,
    )


def image_row(size: int, lines: int, target: int) -> list[object]:
    """Each solver runs for just the iterations that it needs to reach the target."""
    picture, sampling = shepp_logan(size), radial_lines((size, size), lines)
    ours = partial(recover_image, picture, sampling, "tv")
    theirs = partial(_pyproximal, picture, sampling, _DUAL_STEPS[target])
    quality: list[float] = []
    theirs(1000, lambda x: quality.append(psnr(x.reshape(size, size), picture)))
    our_steps = next(steps for steps in range(10, 500, 10) if ours(steps).psnr >= target)
    their_steps = next(steps for steps, reached in enumerate(quality, 1) if reached >= target)
    times = milliseconds(partial(ours, our_steps)), milliseconds(partial(theirs, their_steps))
    return [f"{target} dB", our_steps, their_steps, *times, times[1] / times[0]]


def main() -> None:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        print_table(
            "Basis pursuit (ms)",
            ["M x N, k", *PURSUITS, "x fastest peer", "x HiGHS", "largest difference from HiGHS"],
            (pursuit_row(*shape) for shape in ((50, 100, 10), (100, 256, 60), (400, 1000, 80))),
        )
        print_table(
            "Phase diagram (ms; HiGHS scaled up from 5 trials a cell)",
            ["Study", "ours", "ours, 2 threads", "HiGHS", "x HiGHS", "disagreements"],
            [diagram_row(100, 20, 20, 5)],
        )
        print_table(
            "Total variation: the 256 x 256 phantom from 22 radial lines (ms)",
            ["PSNR", "our iterations", "PyProximal's", "ours", "PyProximal", "x PyProximal"],
            (image_row(256, 22, target) for target in _DUAL_STEPS),
        )


if __name__ == "__main__":
    main()
