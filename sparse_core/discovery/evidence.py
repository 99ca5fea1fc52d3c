"""The marginal likelihood of groups, equation (14) with the multivariate t prior of equation (15)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from sparse_core.arrays import Mask, Matrix, Vector, as_kernel_array
from sparse_core.cancellation import checkpoint
from sparse_core.discovery.partitions import Groups, build_singletons
from sparse_core.discovery.tasks import Tasks, compute_root_mean_square
from sparse_core.errors import InputError
from sparse_core.kernels import group_evidence as kernels

# f is sought up to this multiple of the noise's precision, where no signal is left to see.
_F_CEILING = 1e3
_LOWEST = -np.log(_F_CEILING) - kernels.PRIOR_REACH
# How far the grid runs, in log s, past the largest observation.
_TAIL = 6.0
_MAX_SPAN = 70.0
_SLOTS = 96
_REFINEMENTS = 3
_LEAST_PRECISION = 0.5


class GroupFit(NamedTuple):
    log_evidence: float
    f: float


class GaussianPriors(NamedTuple):
    """Stand-ins for the t priors, each (task, variable)."""

    means: Matrix
    variances: Matrix


def _require_span(low: float, high: float) -> None:
    if not high - low < _MAX_SPAN:
        raise InputError(
            "The columns and the noise differ too much in scale. Standardise, or raise the noise."
        )


def _build_equal_noise_tables(responses: Matrix, noise_sd: float) -> kernels.Tables:
    squares = as_kernel_array((responses.T / noise_sd) ** 2)
    width, count = squares.shape
    reach = float(np.log1p(squares.max()))
    _require_span(_LOWEST, reach + _TAIL)
    step, slots = kernels.compute_node_step(width), min(width + 1, _SLOTS)
    rows, nodes = int(2 * reach / step) + kernels.STENCIL + 1, int((reach + _TAIL - _LOWEST) / step) + 1
    return kernels.Tables(
        squares=squares,
        likelihoods=np.empty((0, 0, 0), np.float32),
        offsets=np.full(width, -count * np.log(np.sqrt(2 * np.pi) * noise_sd)),
        low=_LOWEST,
        high=reach + _TAIL,
        step=step,
        start=-np.log(np.maximum(squares.mean(axis=1) - 1, 0.02) / 2),
        rows=np.empty((slots, rows, nodes)),
        row_offsets=np.empty((slots, rows)),
        slot_sizes=np.zeros(slots, np.int64),
    )


def _build_unequal_noise_tables(precision: Matrix, pull: Matrix) -> kernels.Tables:
    width, count = precision.shape
    typical = np.maximum(np.sum(precision**2, axis=1) / np.maximum(precision.sum(axis=1), 1e-300), 1e-150)
    low = float(_LOWEST - np.log(typical.max()))
    # Ratios are the observations r; the floor on precision discounts tasks that barely see a variable.
    squares = (pull / np.maximum(precision, 0.1 * typical[:, None])) ** 2
    high = float(np.log(np.max(squares.max(axis=1) + 1 / typical)) + _TAIL)
    _require_span(low, high)
    step = kernels.compute_node_step(min(width, 40))
    nodes = int((high - low) / step) + 1
    excess = np.sum(pull**2 - precision, axis=1) / np.maximum(np.sum(precision**2, axis=1), 1e-300)
    tables = kernels.Tables(
        squares=np.empty((0, 0)),
        likelihoods=np.empty((width, count, nodes), np.float32),
        offsets=np.zeros(width),
        low=low,
        high=high,
        step=step,
        start=-np.log(np.maximum(excess, 0.02 / typical) / 2),
        rows=np.empty((1, count, nodes)),
        row_offsets=np.empty((0, 0)),
        slot_sizes=np.zeros(0, np.int64),
    )
    kernels.fill_likelihoods(tables, precision, pull)
    return tables


class Evidence:
    """Scores that add over disjoint groups. An instance has working memory, so it serves one thread.

    Without designs the scores are exact. With designs, each coefficient is scored on what the data say
    about it when all the others have the Gaussian `priors` (expectation propagation): one
    observation with its own noise. That is exact for orthogonal designs.
    """

    def __init__(
        self, tasks: Tasks, noise_sd: float, priors: GaussianPriors | None, pulse: Callable[[], object]
    ) -> None:
        # Building one is the slow step with large designs, so `pulse` lets the caller report or cancel.
        pulse()
        self._pulse = pulse
        self.tasks, self.noise_sd, self.priors = tasks, noise_sd, priors
        if priors is None:
            self.tables, self._f_unit = _build_equal_noise_tables(tasks.responses, noise_sd), noise_sd**-2
            self._constant = 0.0
        else:
            means, variances = priors
            pull, precision, log_density = tasks.gaussian_fit(variances, noise_sd, means)
            # Dividing by the share of prior variance that remains takes a coefficient's own prior out.
            remaining = np.maximum(1 - variances * precision, 1e-13)
            pull, precision = (pull + precision * means) / remaining, precision / remaining
            self._precision, self._pull = as_kernel_array(precision.T), as_kernel_array(pull.T)
            self.tables = _build_unequal_noise_tables(self._precision, self._pull)
            self._f_unit = 1.0
            exponent = remaining * (pull**2 * variances + 2 * pull * means - precision * means**2)
            self._constant = log_density - np.sum(exponent + np.log(remaining)) / 2

    def fit(self, group: Sequence[int]) -> GroupFit:
        """The group's log evidence at its best f."""
        checkpoint()
        value, log_f, _ = kernels.fit_group(self.tables, np.array(group, np.int64), 0.0, 0.0, 1e-3)
        return GroupFit(value, float(np.exp(log_f) * self._f_unit))

    def total(self, groups: Groups) -> float:
        """log Lh of a partition."""
        return float(self._constant + sum(self.fit(group).log_evidence for group in groups))

    def f(self, groups: Groups) -> Vector:
        return np.array([self.fit(group).f for group in groups])

    def coefficients(self) -> Matrix:
        """What the search sees of each task: its response, or with designs its posterior mean."""
        if self.priors is None:
            return self.tasks.responses
        means, variances = self.priors
        return means + variances * self.tasks.gaussian_fit(variances, self.noise_sd, means).pull

    def is_silent(self, f: Vector) -> Mask:
        """Whether each f is so near its ceiling that the group cannot be told from noise."""
        return np.log(f / self._f_unit) > -self.tables.low - kernels.PRIOR_REACH - 1

    def refined(self, groups: Groups, centred: bool = False) -> Evidence:
        """With designs, the evidence once the Gaussian priors give the posterior moments of these groups.

        `centred` priors keep a mean of zero, and match the posterior mean alone.
        """
        if self.priors is None:
            return self
        moments = np.empty((3, *self._precision.shape))
        for group in groups:
            log_f = np.log(self.fit(group).f)
            kernels.compute_shrinkage_moments(
                self.tables, np.array(group, np.int64), log_f, self._precision, moments
            )
        first, second, remaining = moments
        mean, extra = self._pull * first, 0.0 if centred else self._pull**2 * (second - first**2)
        # Matching the variance could ask for a negative precision, so the prior is widened only so far.
        precision = np.maximum(remaining - self._precision * extra, _LEAST_PRECISION * remaining) / (
            first + extra
        )
        means = mean + (mean * self._precision - self._pull) / precision
        return Evidence(self.tasks, self.noise_sd, GaussianPriors(means.T, 1 / precision.T), self._pulse)

    def for_search(self) -> Evidence:
        """With designs, priors fitted to each variable alone; those fitted to a partition would favour it."""
        evidence = self
        for _ in range(_REFINEMENTS):
            evidence = evidence.refined(build_singletons(self.tasks.width), centred=True)
        return evidence

    def for_groups(self, groups: Groups) -> Evidence:
        evidence = self
        for _ in range(_REFINEMENTS):
            evidence = evidence.refined(groups)
        return evidence

    def with_noise(self, noise_sd: float) -> Evidence:
        return Evidence(self.tasks, noise_sd, self.priors, self._pulse)

    def with_best_noise(self, groups: Groups) -> Evidence:
        """The evidence at the noise that maximises it for these groups."""
        best = minimize_scalar(
            lambda log_noise: -self.with_noise(np.exp(log_noise)).total(groups),
            bounds=np.log(compute_noise_bounds(self.tasks)),
            options={"xatol": 0.01},
        )
        return self.with_noise(float(np.exp(best.x)))


def compute_noise_bounds(tasks: Tasks) -> tuple[float, float]:
    """Where the noise is sought: up to the size of the responses, and down to where it stops mattering."""
    if tasks.designs is None:
        sizes = compute_root_mean_square(tasks.responses)
        return 0.02 * sizes.min(), 1.2 * sizes.max()
    size = float(compute_root_mean_square(np.concatenate(tasks.responses)))
    return 1e-3 * size, 1.2 * size


def build_initial_evidence(
    tasks: Tasks, noise_sd: float | None, pulse: Callable[[], object] = lambda: None
) -> Evidence:
    """The starting point: half the variance is noise, and the variables share the rest equally."""
    if tasks.designs is None:
        return Evidence(
            tasks,
            noise_sd or float(np.median(compute_root_mean_square(tasks.responses))) / np.sqrt(2),
            None,
            pulse,
        )
    half = float(np.mean(np.concatenate(tasks.responses) ** 2)) / 2
    variances = np.tile(half / tasks.width / compute_root_mean_square(tasks.stacked) ** 2, (tasks.count, 1))
    return Evidence(
        tasks, noise_sd or np.sqrt(half), GaussianPriors(np.zeros_like(variances), variances), pulse
    )
