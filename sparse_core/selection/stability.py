"""Stability selection (Meinshausen and Bühlmann 2010), on complementary halves (Shah and Samworth 2013)."""

from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparse_core.arrays import Indices, Mask, Matrix, Vector
from sparse_core.display import ShortRepr
from sparse_core.errors import InputError
from sparse_core.model.penalties import Penalty, TotalVariation
from sparse_core.parallel import Progress, choose_thread_count, run_jobs
from sparse_core.regression.results import Path
from sparse_core.regression.weighting import get_selection_units
from sparse_core.selection.pipeline import FittingPipeline

THRESHOLD = 0.8


@dataclass(frozen=True, repr=False)
class Stability(ShortRepr):
    """How often each unit (a group of the penalty, or else a column) was among the first q to enter."""

    units: tuple[tuple[int, ...], ...]
    frequency: Vector
    # Unpenalised units are in every model, so they take no part in the contest or in the bound.
    forced: Mask
    q: int
    threshold: float
    samples: int
    # Total variation alone keeps every column. Its units are neighbours, chosen when they differ.
    jumps: bool

    @property
    def ranking(self) -> Indices:
        """The units that were ever chosen, the most frequent first."""
        order = np.argsort(-self.frequency, kind="stable")
        return order[(self.frequency[order] > 0) & ~self.forced[order]]

    @property
    def selected(self) -> Indices:
        return self.ranking[self.frequency[self.ranking] >= self.threshold]

    @property
    def false_selection_bound(self) -> float:
        """q²/((2·threshold − 1)·p) bounds the expected number of selected units that are noise."""
        return self.q**2 / ((2 * self.threshold - 1) * int((~self.forced).sum()))


def _is_jump_penalty(penalty: Penalty) -> bool:
    return isinstance(penalty, TotalVariation) and not penalty.l1


def _compute_unit_norms(path: Path) -> Matrix:
    if path.penalty.needs_groups:
        return path.group_norms
    if not _is_jump_penalty(path.penalty):
        return np.abs(path.standardized_coef).reshape(*path.coef.shape[:2], -1).max(axis=2)
    # The solver's variables are the first level and then the jumps.
    return np.abs(path.source.solver.expand(path.solution)[0][:, :, 1:]).max(axis=1)


def _select_first_units(half: FittingPipeline, q: int, forced: Mask, rng: np.random.Generator) -> Indices:
    """Units that enter at one λ are ranked by size, and then by lot."""
    source = half.weighted_spec.source()
    lambdas = source.solver.grid()
    # The first q seldom need more than the start of the path.
    for divisor in (3, 1):
        path = source.solve_path(lambdas[: len(lambdas) // divisor + 1 : 2].copy())
        sizes = _compute_unit_norms(path) * ~forced
        entered = np.flatnonzero(sizes.any(axis=0))
        if len(entered) >= q:
            break
    step = (sizes[:, entered] > 0).argmax(axis=0)
    return entered[np.lexsort((rng.random(len(entered)), -sizes[step, entered], step))[:q]]


def compute_selection_frequencies(
    pipeline: FittingPipeline,
    q: int | None = None,
    threshold: float = THRESHOLD,
    tolerated: float = 1.0,
    pairs: int = 50,
    progress: Progress | None = None,
) -> Stability:
    """Without q, it is the largest (but at least 1) whose bound on false selections is `tolerated`."""
    units, weights = get_selection_units(pipeline.spec.penalty, pipeline.data.X.shape[1])
    if jumps := _is_jump_penalty(pipeline.spec.penalty):
        units, weights = tuple(pairwise(range(len(units)))), weights[1:]
    forced, candidates = weights == 0, np.count_nonzero(weights)
    if not 0.5 < threshold <= 1:
        raise InputError(f"The threshold must be above 0.5 and at most 1, not {threshold}.")
    if candidates < 2:
        raise InputError("Stability selection needs at least two penalised variables to choose between.")
    if len(pipeline.data.X) < 8:
        raise InputError(
            f"Stability selection fits half of the rows, and needs 8; there are {len(pipeline.data.X)}."
        )
    if q is None:
        q = int(np.clip(np.sqrt(tolerated * (2 * threshold - 1) * candidates + 1e-9), 1, candidates - 1))
    if not 1 <= q < candidates or pairs < 1:
        raise InputError(f"q must lie between 1 and {candidates - 1}, and pairs must be at least 1.")

    def select_in_halves(seed: int) -> list[Indices]:
        halves, rng = pipeline.splitter.split_halves(pipeline.data, seed), np.random.default_rng(seed)
        return [_select_first_units(pipeline.select_rows(rows), q, forced, rng) for rows in halves]

    seeds = np.random.default_rng(pipeline.seed).integers(2**32, size=pairs).tolist()
    try:
        by_pair = run_jobs(select_in_halves, seeds, progress, choose_thread_count(pipeline.data.X.size))
    except InputError as error:
        raise InputError(f"Stability selection cannot run on half of the rows. {error}") from error
    if len(selections := list(chain.from_iterable(by_pair))) < pairs:
        raise InputError("Stability selection cannot run on half of the rows: most halves lack a class.")
    frequency = forced + np.bincount(np.concatenate(selections), minlength=len(units)) / len(selections)
    return Stability(units, frequency, forced, q, threshold, len(selections), jumps)


def stability_selection(
    X: ArrayLike,
    y: ArrayLike,
    q: int | None = None,
    threshold: float = THRESHOLD,
    pairs: int = 50,
    seed: int = 0,
    **options: Any,
) -> Stability:
    """Split the rows in two `pairs` times, and count how often each variable is among a half's first q.

    q defaults to the most that keeps the bound on false selections at 1. `options` are those of `fit`.
    """
    return compute_selection_frequencies(
        FittingPipeline.from_arrays(X, y, seed=seed, **options), q, threshold, pairs=pairs
    )
