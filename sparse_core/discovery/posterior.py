"""The posterior over partitions, and the partition that is expected to misplace the fewest variables."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, logsumexp

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.cancellation import checkpoint
from sparse_core.discovery.evidence import Evidence
from sparse_core.discovery.partitions import Groups, convert_groups_to_labels, convert_labels_to_groups
from sparse_core.kernels import partition_sampling as kernels
from sparse_core.parallel import Progress

# The Dirichlet parameter of the groups' shares of the variables.
_EVENNESS = 4.0
# The prior standard deviation of the log of the number of groups.
_COUNT_SPREAD = 0.5
_STARTS = 4
_CONSENSUS_STARTS = 12
# Groups are not to be believed if more than this share of the variables is expected to be misplaced,
_DOUBT = 0.15
# or if most variables could move for less than this much log evidence: then the prior alone has chosen.
_LEAST_MARGIN = 2.0


class Posterior(NamedTuple):
    groups: Groups
    together: Matrix  # the probability that two variables share a group
    expected_misplaced: float
    cannot_tell: bool


@cache
def partition_prior(width: int) -> tuple[Vector, Vector]:
    """The log prior's terms by group size and by number of groups.

    Variables fall into k bins with Dirichlet shares: a mixture of finite mixtures. k is log-normal about
    √width, midway between one group and all singletons.
    """
    counts, bins = np.arange(width + 1), np.arange(1, 4 * width + 1)[:, None]
    ways = gammaln(bins + 1) - gammaln(np.maximum(bins - counts + 1, 0))
    bin_prior = -np.log(bins) - (np.log(bins / np.sqrt(width)) / _COUNT_SPREAD) ** 2 / 2
    terms = (
        ways
        + bin_prior
        - logsumexp(bin_prior)
        + gammaln(_EVENNESS * bins)
        - gammaln(_EVENNESS * bins + width)
    )
    return gammaln(_EVENNESS + counts) - gammaln(_EVENNESS), logsumexp(terms, axis=0)


class Sampler:
    """Gibbs and split-merge moves. Random choices go by a variable's values, never by its position."""

    def __init__(self, evidence: Evidence, seed: int) -> None:
        self.tables, self.width = evidence.tables, evidence.tasks.width
        self.rng = np.random.default_rng(seed)
        self.ranked = _rank_variables(evidence)
        start = np.sort(self.tables.start)
        codes = np.append(self.rng.integers(1, 2**62, self.width)[self.ranked.argsort()], 0)
        memo = min(2 ** (self.width + 4), 2**19)
        self.chain = kernels.Chain(
            np.full(self.width, kernels.NONE),
            np.zeros(self.width + 1, np.int64),
            np.zeros(self.width + 1, np.int64),
            codes,
            np.zeros(memo, np.int64),
            np.zeros(memo),
            *partition_prior(self.width),
            centre=float(start.mean()),
            stiffness=float(1 / (0.5 + start.var())),
        )

    def sweep(self, count: int) -> Indices:
        """The labels after each of `count` sweeps."""
        shape = (count, 2 + self.width // 12, self.width)
        orders = self.rng.permuted(np.broadcast_to(self.ranked, shape), axis=2).copy()
        draws = self.rng.random(shape).take(self.ranked.argsort(), axis=2)
        samples = np.empty((count, self.width), np.int64)
        kernels.run_sweeps(self.tables, self.chain, orders, draws, samples)
        checkpoint()
        return samples

    def climb(self, labels: Indices, rebuilds: int, progress: Progress) -> tuple[float, Indices]:
        """From `labels`, dissolve two groups and rebuild them, again and again; keep the most probable."""
        best, trial = (-np.inf, labels), labels
        for done in range(rebuilds + 1):
            kernels.relabel(self.chain, trial)
            labels = self.sweep(2)[-1]
            score = kernels.log_posterior(self.tables, self.chain)
            if score > best[0] + 1e-6:
                best = score, labels
            dissolved = best[1][self.ranked[self.rng.integers(self.width, size=2)]]
            trial = np.where(np.isin(best[1], dissolved), kernels.NONE, best[1])
            progress((done + 1) / (rebuilds + 1))
        return best


def _rank_variables(evidence: Evidence) -> Indices:
    """An order of the variables that follows from their values alone."""
    columns = evidence.tasks.stacked
    return np.argsort(np.cos(np.arange(len(columns))) @ columns)


def scale_progress(progress: Progress, start: float, end: float) -> Progress:
    """A callback for the part of a job between two fractions of it."""
    return lambda fraction: progress(start + (end - start) * fraction)


def search_partition(evidence: Evidence, groups: Groups | None, seed: int, progress: Progress) -> Groups:
    """A quick search for a probable partition, from `groups` or from nothing."""
    sampler = Sampler(evidence, seed)
    labels = np.full(sampler.width, kernels.NONE)
    if groups:
        first_ranks = [sampler.ranked.argsort()[list(group)].min() for group in groups]
        labels = np.array(first_ranks)[convert_groups_to_labels(groups)]
    return convert_labels_to_groups(sampler.climb(labels, 2, progress)[1])


def _find_consensus_partition(samples: Indices) -> tuple[float, Indices]:
    """Lower the mean distance to the samples by turns: match their groups to ours, then let them vote."""
    count, width = samples.shape
    best = (np.inf, samples[0])
    for labels in np.unique(samples[:: max(1, count // _CONSENSUS_STARTS)], axis=0):
        previous = np.inf
        while True:
            votes = np.zeros((width, width), np.int64)
            kernels.count_votes(samples, labels, votes)
            error = width - votes[np.arange(width), labels].sum() / count
            if error >= previous:
                break
            best = min(best, (error, labels), key=lambda pair: pair[0])
            previous, labels = error, votes.argmax(axis=1)
    return best


def _compute_evidence_margins(evidence: Evidence, groups: Groups) -> list[float]:
    """For each variable, the log evidence lost by moving it to its next best place."""

    @cache
    def score(*members: int) -> float:
        return evidence.fit(members).log_evidence if members else 0.0

    margins = []
    for group in groups:
        for variable in group:
            rest = tuple(member for member in group if member != variable)
            others = [other for other in ((), *groups) if other not in (group, rest)]
            elsewhere = max(score(*other, variable) - score(*other) for other in others)
            margins.append(score(*group) - score(*rest) - elsewhere)
    return margins


def sample_posterior(evidence: Evidence, seed: int, progress: Progress) -> Posterior:
    sampler = Sampler(evidence, seed)
    width, nothing = sampler.width, sampler.chain.labels.copy()
    # With many tasks the posterior has sharp, separate peaks, so the chain starts on the highest one found.
    climbs = [
        sampler.climb(
            nothing,
            min(width // 4, 8),
            scale_progress(progress, start / _STARTS / 2, (start + 1) / _STARTS / 2),
        )
        for start in range(_STARTS)
    ]
    kernels.relabel(sampler.chain, max(climbs, key=lambda climb: round(climb[0], 5))[1])
    sweeps, batch = max(60, min(500, 10_000 // width)), max(1, 10_000 // width**2)
    batches = []
    for done in range(0, sweeps, batch):
        batches.append(sampler.sweep(min(batch, sweeps - done)))
        progress(0.5 + 0.5 * done / sweeps)
    samples = np.vstack(batches)[sweeps // 20 :]
    error, labels = _find_consensus_partition(samples.take(sampler.ranked, axis=1))
    together = np.mean(samples[:, :, None] == samples[:, None, :], axis=0)
    groups = convert_labels_to_groups(labels[sampler.ranked.argsort()])
    cannot_tell = (
        error > _DOUBT * width or np.median(_compute_evidence_margins(evidence, groups)) < _LEAST_MARGIN
    )
    return Posterior(groups, together, float(error), bool(cannot_tell or evidence.tasks.too_few_rows))
