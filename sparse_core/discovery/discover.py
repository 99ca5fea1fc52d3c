"""Find which variables form groups, from many regression tasks that share them."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from sparse_core.arrays import Matrix, Vector
from sparse_core.discovery.active_set import active_set
from sparse_core.discovery.evidence import Evidence, build_initial_evidence, compute_noise_bounds
from sparse_core.discovery.greedy import Step, run_algorithm_one
from sparse_core.discovery.partitions import Groups, build_singletons, describe, normalise_partition
from sparse_core.discovery.posterior import sample_posterior, scale_progress, search_partition
from sparse_core.discovery.tasks import Tasks, as_tasks
from sparse_core.display import ShortRepr
from sparse_core.errors import InputError
from sparse_core.parallel import Progress

METHODS = {"best": "Best", "greedy": "Algorithm 1", "active_set": "Active set"}
_ROUNDS = 5


@dataclass(frozen=True, repr=False)
class Discovery(ShortRepr):
    """Groups of column indices, each with its f; a small f means an important group."""

    method: str
    groups: Groups
    f: Vector
    noise_sd: float
    log_evidence: float | None = None  # None for the active set, whose groups overlap
    together: Matrix | None = None  # "best": the probability that two variables share a group
    expected_misplaced: float | None = None  # "best"
    cannot_tell: bool = False  # "best": the data do not decide the groups
    steps: tuple[Step, ...] = ()  # "greedy"
    observed: Matrix | None = None  # (task, variable): the responses, or estimates of the coefficients
    notices: tuple[str, ...] = ()

    @property
    def weights(self) -> Vector:
        """f^½, the latent group lasso's weights in the paper's equation (2)."""
        return np.sqrt(self.f)


@dataclass
class _Tracker:
    """Passes progress on. Called with no fraction, it repeats the last."""

    progress: Progress | None
    done: float = 0.0

    def __call__(self, fraction: float = 0.0) -> None:
        self.done = max(self.done, fraction)
        if self.progress:
            self.progress(self.done)


def _estimate_noise_iteratively(evidence: Evidence, method: str, seed: int, progress: Progress) -> Evidence:
    """Search for groups and estimate the noise by turns, until the noise stays put."""
    fitted, groups = evidence, None
    for done in range(_ROUNDS):
        report = scale_progress(progress, done / _ROUNDS, (done + 1) / _ROUNDS)
        if method == "best":
            groups = search_partition(evidence, groups, seed, report)
        else:
            groups = run_algorithm_one(evidence, report)[-1].outcome
        fitted = fitted.for_groups(groups).with_best_noise(groups)
        settled = abs(np.log(fitted.noise_sd / evidence.noise_sd)) < 0.03
        evidence = evidence.with_noise(fitted.noise_sd).for_search()
        if settled:
            break
    return evidence


def _build_notices(evidence: Evidence, groups: Groups, f: Vector, noise_given: bool) -> tuple[str, ...]:
    notices = [
        f"{describe(group, evidence.tasks.names)} cannot be told from noise, so its f is only a lower bound."
        for group, silent in zip(groups, evidence.is_silent(f), strict=True)
        if silent
    ]
    if not noise_given and evidence.noise_sd < 1.5 * compute_noise_bounds(evidence.tasks)[0]:
        notices.append(
            "The data are explained best with no noise at all, so the noise is at its lower limit."
        )
    if evidence.tasks.too_few_rows:
        notices.append(
            "With so few rows for its variables, a task blurs them, and groups may be merged wrongly."
        )
    return tuple(notices)


def discover(
    tasks: Tasks,
    noise_sd: float | None = None,
    method: str = "best",
    seed: int = 0,
    progress: Progress | None = None,
) -> Discovery:
    """`discover_groups` for tasks that are already checked."""
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose one of: {', '.join(METHODS)}.")
    if noise_sd is not None and not (isinstance(noise_sd, Real) and 0 < noise_sd < np.inf):
        raise InputError(f"The noise must be a positive number, not {noise_sd}. Leave it out to estimate it.")
    tracker = _Tracker(progress)
    evidence, report = (
        build_initial_evidence(tasks, noise_sd, tracker).for_search(),
        scale_progress(tracker, 0, 1),
    )
    if noise_sd is None:
        evidence = _estimate_noise_iteratively(evidence, method, seed, scale_progress(tracker, 0, 0.4))
        report = scale_progress(tracker, 0.4, 1)
    if method == "active_set":
        single_f = evidence.f(build_singletons(tasks.width))
        return Discovery(method, *active_set(tasks, single_f, evidence.noise_sd, report), evidence.noise_sd)
    details: dict[str, Any]
    if method == "greedy":
        details = {"steps": run_algorithm_one(evidence, report)}
        groups = normalise_partition(details["steps"][-1].outcome)
    else:
        details = sample_posterior(evidence, seed, report)._asdict()
        groups = details.pop("groups")
    details["observed"] = evidence.coefficients()
    evidence = evidence.for_groups(groups)
    f = evidence.f(groups)
    notices = _build_notices(evidence, groups, f, noise_sd is not None)
    return Discovery(
        method, groups, f, float(evidence.noise_sd), evidence.total(groups), notices=notices, **details
    )


def discover_groups(
    Y: Any,
    designs: Any = None,
    noise_sd: float | None = None,
    method: str = "best",
    seed: int = 0,
    progress: Progress | None = None,
) -> Discovery:
    """Find groups of variables whose coefficients are large in the same tasks.

    `Y[k]` is task k's response and `designs[k]` its matrix: the identity when `designs` is None, and the
    same for all when it is one matrix. The data are used as given, with no centring or scaling. The noise
    is estimated unless `noise_sd` is given. `method` is "best" (the partition of least expected error under
    the posterior), "greedy" (the paper's Algorithm 1) or "active_set" (its comparator's top ten groups).
    """
    return discover(as_tasks(Y, designs), noise_sd, method, seed, progress)
