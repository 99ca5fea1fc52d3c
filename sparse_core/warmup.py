"""Small problems that between them compile every kernel and load every slow import."""

from collections.abc import Callable
from importlib import import_module

import numpy as np

import sparse_core as sc
from sparse_core.arrays import Matrix, Vector


def _draw_problem(rows: int = 30, columns: int = 6) -> tuple[Matrix, Vector]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    return X, X[:, 0] - X[:, 1] + rng.standard_normal(rows)


def _warm_up_lasso() -> None:
    X, y = _draw_problem()
    sc.exact_path(X, y).at(0.1)
    sc.fit_path(*_draw_problem(30, 600))
    sc.cross_validate(X, y, folds=3)


def _warm_up_figures() -> None:
    import plotly.graph_objects as go

    import_module("sparse_core.analysis")
    # Plotly loads its classes on first use.
    go.Figure([go.Scatter(), go.Bar(), go.Heatmap()]).to_json()


def _warm_up_penalties() -> None:
    X, y = _draw_problem()
    for family in ("binomial", "multinomial", "poisson"):
        sc.fit(X, y > 0, 0.05, family=family)
    overlapping = sc.GroupLasso([[0, 1, 2], [2, 3, 4, 5]])
    for penalty in (sc.MCP(), sc.Oscar(), sc.TotalVariation(0.5), overlapping):
        sc.fit(X, y, 0.1, penalty=penalty)
    sc.fit(*_draw_problem(30, 40), 0.1, penalty=sc.GroupLasso(np.arange(40).reshape(-1, 5)))
    for shrinking in (sc.LHalf(), sc.Oscar(), sc.TotalVariation()):
        shrinking.prox(X[0], 0.1)


def _warm_up_sensing() -> None:
    from sparse_core.model.operators import radial_lines
    from sparse_core.sensing.images import recover_image
    from sparse_core.sensing.retrieval_trials import run_trial

    X, _ = _draw_problem(4, 8)
    for method in ("basis_pursuit", "omp", "l0"):
        sc.recover(X, X[:, 0], method)
    sc.phase_diagram(10, [0.5], [0.2], trials=1, workers=1)
    recover_image(np.eye(16), radial_lines((16, 16), 4), max_iterations=10)
    sc.denoise_tv(X, 0.1)
    run_trial(1000)


def _warm_up_bayes() -> None:
    for shape in ((30, 3), (5, 40)):
        sc.bayesian_lasso(*_draw_problem(*shape), rate=1.0, noise_sd=1.0, draws=1000)


def _warm_up_discovery() -> None:
    from sparse_core.discovery.discover import discover
    from sparse_core.discovery.simulation import Truth, simulate

    for rows in (None, 4):
        tasks = simulate(Truth(((0, 1), (2,)), (0.1, 0.1)), 20, rows).tasks
        discover(tasks, 1.0, "best")
    discover(simulate(Truth(((0, 1),), (0.1,)), 20).tasks, 1.0, "active_set")


def _warm_up_programmes() -> None:
    import_module("cvxpy")


STAGES: dict[str, Callable[[], None]] = {
    "the LASSO": _warm_up_lasso,
    "the figures": _warm_up_figures,
    "other penalties": _warm_up_penalties,
    "compressed sensing": _warm_up_sensing,
    "the Bayesian sampler": _warm_up_bayes,
    "group discovery": _warm_up_discovery,
    "linear programmes": _warm_up_programmes,
}
