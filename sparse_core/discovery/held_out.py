"""Do the discovered groups help? Latent group lasso against its rivals, on tasks that discovery never saw."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.discovery.discover import discover
from sparse_core.discovery.evidence import build_initial_evidence
from sparse_core.discovery.partitions import (
    Groups,
    build_singletons,
    cluster_by_correlation,
    convert_groups_to_labels,
)
from sparse_core.discovery.posterior import scale_progress
from sparse_core.discovery.simulation import Simulation
from sparse_core.discovery.tasks import Tasks, compute_root_mean_square, validate_tasks
from sparse_core.errors import InputError
from sparse_core.model.group_penalties import LatentGroupLasso
from sparse_core.model.penalties import L1
from sparse_core.parallel import Progress, run_jobs
from sparse_core.regression.fitting import fit_path

LASSO = "LASSO"
_LEAST_TASKS = 8
# With designs, every task costs a path for each rival.
_MOST_FITTED = 120
# λ as a share of the value at which a typical task's first group enters.
_LAMBDA_SHARES = np.geomspace(10, 1e-3, 41)


@dataclass(frozen=True)
class HeldOut:
    """`errors[rival]` has one entry for each held-out task, and `measure` says of what."""

    errors: dict[str, Vector]
    measure: str

    def mean(self, rival: str) -> float:
        return float(self.errors[rival].mean())

    def change(self, rival: str) -> tuple[float, float]:
        """The error relative to the LASSO's, less 1, and the standard error of that paired difference."""
        difference = (self.errors[rival] - self.errors[LASSO]) / self.mean(LASSO)
        return float(difference.mean()), float(difference.std(ddof=1) / np.sqrt(len(difference)))


def _group_norms(values: Matrix, groups: Groups) -> Matrix:
    return np.sqrt(values**2 @ np.eye(len(groups))[convert_groups_to_labels(groups)])


def shrink_groups(responses: Matrix, groups: Groups, thresholds: Vector) -> Matrix:
    """The group lasso for identity designs, row by row: argmin ½‖y − w‖² + Σ threshold·‖w_A‖."""
    kept = 1 - thresholds / np.maximum(_group_norms(responses, groups), thresholds)
    return responses * kept[:, convert_groups_to_labels(groups)]


def _compute_task_errors(tasks: Tasks, targets: Tasks, groups: Groups, weights: Vector) -> Matrix:
    """The mean squared error in predicting `targets` from fits to `tasks`, by task and by λ."""
    pulls = tasks.pulls
    lambdas = _LAMBDA_SHARES * np.mean(np.max(_group_norms(pulls, groups) / weights, axis=1))
    if tasks.designs is None or targets.designs is None:
        fits = (shrink_groups(tasks.responses, groups, lam * weights) for lam in lambdas)
        return np.column_stack([np.mean((coef - targets.responses) ** 2, axis=1) for coef in fits])
    penalty = L1(weights) if len(groups) == tasks.width else LatentGroupLasso(groups, weights)
    errors = []
    for X, y, new_X, new_y in zip(
        tasks.designs, tasks.responses, targets.designs, targets.responses, strict=True
    ):
        path = fit_path(X, y, lambdas / len(y), penalty=penalty, standardize=False, intercept=False)
        errors.append(np.mean((path.coef @ new_X.T - new_y) ** 2, axis=1))
    return np.array(errors)


def _split_for_evaluation(
    tasks: Tasks, coef: Matrix | None, rng: np.random.Generator
) -> tuple[Tasks, Tasks, str]:
    """What to fit, what to predict, and what that error is called."""
    if coef is not None:
        designs = None if tasks.designs is None else [np.eye(tasks.width)] * tasks.count
        return tasks, Tasks(coef, designs, tasks.names), "squared error of the coefficients"
    if tasks.designs is None:
        # A row cannot be split, so it is hidden under fresh noise and must be recovered.
        noise = rng.standard_normal(tasks.responses.shape) * compute_root_mean_square(tasks.responses.ravel())
        return (
            Tasks(tasks.responses + noise, None, tasks.names),
            tasks,
            "squared error in removing added noise",
        )
    splits = [np.split(rng.permutation(len(y)), [-(-len(y) // 4)]) for y in tasks.responses]
    scored, fitted = (
        Tasks(
            [y[split[side]] for y, split in zip(tasks.responses, splits, strict=True)],
            [X[split[side]] for X, split in zip(tasks.designs, splits, strict=True)],
            tasks.names,
        )
        for side in (0, 1)
    )
    return fitted, scored, "squared error on a quarter of each task's rows"


def _compute_tuned_errors(fitted: Tasks, scored: Tasks, tuning: int, rival: tuple[Groups, Vector]) -> Vector:
    errors = _compute_task_errors(fitted, scored, *rival)
    return errors[tuning:, errors[:tuning].mean(axis=0).argmin()]


def compare_on_held_out(
    source: Tasks | Simulation, noise_sd: float | None = None, seed: int = 0, progress: Progress | None = None
) -> HeldOut:
    """Find groups, f and λ on 70% of the tasks, and score each rival on the others."""
    tasks = source.tasks if isinstance(source, Simulation) else source
    progress = progress or (lambda fraction: None)
    rng = np.random.default_rng(seed)
    order = rng.permutation(
        np.flatnonzero([tasks.designs is None or len(response) > 2 for response in tasks.responses])
    )
    if len(order) < _LEAST_TASKS:
        raise InputError(
            f"Holding out tasks takes at least {_LEAST_TASKS} of them, of three rows or more each."
        )
    learning, held = np.split(order, [round(0.7 * len(order))])
    seen = validate_tasks(tasks.take(learning))
    found = discover(seen, noise_sd, seed=seed, progress=scale_progress(progress, 0, 0.5))
    clusters = cluster_by_correlation(seen.stacked, len(found.groups))
    cluster_f = build_initial_evidence(seen, found.noise_sd).for_search().for_groups(clusters).f(clusters)
    rivals = {
        LASSO: (build_singletons(tasks.width), np.ones(tasks.width)),
        "Groups from correlation": (clusters, np.sqrt(cluster_f)),
        "Discovered groups": (found.groups, found.weights),
    }
    most = None if tasks.designs is None else _MOST_FITTED
    used: Indices = np.append(learning[:most], held[:most])
    coef = None
    if isinstance(source, Simulation):
        rivals["True groups"], coef = (source.truth.groups, np.sqrt(source.truth.f)), source.coef[used]
    fitted, scored, measure = _split_for_evaluation(tasks.take(used), coef, rng)
    score = partial(_compute_tuned_errors, fitted, scored, len(learning[:most]))
    errors = run_jobs(score, rivals.values(), scale_progress(progress, 0.5, 1))
    return HeldOut(dict(zip(rivals, errors, strict=True)), measure)
