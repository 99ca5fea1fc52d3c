"""Other solvers, each behind one call: solve the case at a tolerance, or at the default for None.

glmnet and adelie run in processes of their own, which read X (by columns), y and lambdas as raw doubles from
a folder. For each line "solve|time|cv TOLERANCE" they print the seconds that the call took; for "solve" they
also write `coef`, of shape (classes, λ, 1 + columns). ADELIE_PYTHON names adelie's interpreter.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import sparse_core as sc
from benchmarks.cases import GROUP_SIZE, Case
from sparse_core.arrays import Array, Matrix

# (action, tolerance) -> (seconds, table of shape (classes, λ, 1 + columns) if the action is "solve")
type Runner = Callable[[str, float | None], tuple[float, Any]]
_HERE = Path(__file__).parent


def _tolerance(tol: float | None) -> dict[str, float]:
    return {} if tol is None else {"tol": tol}


def _table(coef: Matrix, intercept: Any = 0.0) -> Array:
    return np.column_stack([np.broadcast_to(intercept, len(coef)), coef])[None]


def _lars(case: Case, X: Matrix, action: str, tol: float | None) -> Callable[[], Array]:
    from sklearn.linear_model import lars_path

    knots, _, coef = lars_path(
        X, case.y, Gram="auto", method="lasso", alpha_min=case.lambdas[-1], max_iter=10**5
    )
    return lambda: _table(np.array([np.interp(-case.lambdas, -knots, row) for row in coef]).T)


def _sklearn(case: Case, X: Matrix, action: str, tol: float | None) -> Callable[[], Array]:
    from sklearn.linear_model import LassoCV, lasso_path

    settings = {"alphas": case.lambdas, "max_iter": 10**5, **_tolerance(tol)}
    if action == "cv":
        return LassoCV(cv=10, **settings).fit(X, case.y)
    return partial(_table, lasso_path(X, case.y, **settings)[1].T)


def _celer(case: Case, X: Matrix, action: str, tol: float | None) -> Callable[[], Array]:
    from celer import celer_path

    size = GROUP_SIZE if case.penalty.needs_groups else 1
    kind = {"pb": "grouplasso", "groups": size} if size > 1 else {"pb": "lasso"}
    found = celer_path(
        X, case.y, alphas=case.lambdas * size**0.5, max_iter=200, prune=1, **kind, **_tolerance(tol)
    )
    return partial(_table, found[1].T)


def _skglm(case: Case, X: Matrix, action: str, tol: float | None) -> Callable[[], Array]:
    from skglm import datafits, penalties, solvers
    from skglm.utils.data import grp_converter

    y, settings = case.y, {"max_iter": 200, "fit_intercept": case.family != "gaussian", **_tolerance(tol)}
    solver, datafit, penalty = solvers.AndersonCD(**settings), datafits.Quadratic(), penalties.L1(1.0)
    if case.penalty.needs_groups:
        members, starts = grp_converter(GROUP_SIZE, X.shape[1])
        solver, datafit = solvers.GroupBCD(**settings), datafits.QuadraticGroup(starts, members)
        penalty = penalties.WeightedGroupL2(1.0, np.full(len(starts) - 1, GROUP_SIZE**0.5), starts, members)
    elif isinstance(case.penalty, sc.MCP | sc.SCAD):
        penalty = (penalties.MCPenalty if isinstance(case.penalty, sc.MCP) else penalties.SCAD)(
            1.0, case.penalty.gamma
        )
    elif isinstance(case.penalty, sc.LHalf):
        solver, penalty = solvers.AndersonCD(ws_strategy="fixpoint", **settings), penalties.L0_5(1.0)
    elif case.family == "binomial":
        solver, datafit, y = solvers.ProxNewton(**settings), datafits.Logistic(), 2 * y - 1
    elif case.family == "poisson":
        solver, datafit = solvers.ProxNewton(**settings), datafits.Poisson()
    coef, eta, path = np.zeros(X.shape[1] + solver.fit_intercept), np.zeros(len(y)), []
    for lam in case.lambdas:
        penalty.alpha = lam
        coef = solver.solve(X, y, datafit, penalty, coef, eta, run_checks=False)[0]
        path.append(coef.copy())
    return lambda: _table(np.array(path)[:, : X.shape[1]], np.array(path)[:, -1] * solver.fit_intercept)


def _sortedl1(case: Case, X: Matrix, action: str, tol: float | None) -> Callable[[], Array]:
    from sortedl1 import Slope

    assert isinstance(case.penalty, sc.Oscar)
    model = Slope(
        lam=1 + case.penalty.c * np.arange(X.shape[1])[::-1], fit_intercept=False, **_tolerance(tol)
    )
    found = model.path(X, case.y, alphas=case.lambdas, tol_dev_change=0, tol_dev_ratio=1, max_clusters=10**6)
    return lambda: _table(np.asarray(found.coefs).reshape(X.shape[1], -1).T)


_IN_PROCESS = {"LARS": _lars, "sklearn CD": _sklearn, "celer": _celer, "skglm": _skglm, "sortedl1": _sortedl1}


@contextmanager
def runner(peer: str, case: Case) -> Iterator[Runner]:
    """Each peer gets X in the column order that it prefers, and is not charged for reshaping its answer."""
    if peer in _IN_PROCESS:
        X = np.asfortranarray(case.X)

        def call(action: str, tol: float | None) -> tuple[float, Any]:
            start = time.perf_counter()
            table = _IN_PROCESS[peer](case, X, action, tol)
            return time.perf_counter() - start, table() if action == "solve" else None

        yield call
        return

    with tempfile.TemporaryDirectory() as folder:
        for name, values in {"X": case.X.T, "y": case.y, "lambdas": case.lambdas}.items():
            values.tofile(Path(folder, name))
        command = ["Rscript", str(_HERE / "glmnet_worker.R")]
        if peer == "adelie":
            command = [os.environ["ADELIE_PYTHON"], "-P", str(_HERE / "adelie_worker.py")]
        command += [folder, case.family, str(GROUP_SIZE if case.penalty.needs_groups else 1)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:

            def ask(action: str, tol: float | None) -> tuple[float, Any]:
                assert worker.stdin and worker.stdout
                print(action, tol, file=worker.stdin, flush=True)
                seconds = float(worker.stdout.readline())
                if action != "solve":
                    return seconds, None
                outputs = len(np.unique(case.y)) if case.family == "multinomial" else 1
                return seconds, np.fromfile(Path(folder, "coef")).reshape(outputs, -1, 1 + case.X.shape[1])

            yield ask
