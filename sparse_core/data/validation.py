"""Choose random, grouped or forward-in-time folds from the structure of the rows, and say why."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparse_core.data.roles import Roles
from sparse_core.data.row_structure import Clustering, Key, RowStructure, label_clusters, rank_times
from sparse_core.errors import InputError
from sparse_core.messages import format_count, quote_name
from sparse_core.selection.dependence import (
    compute_intraclass_correlation,
    is_serially_correlated,
    label_time_blocks,
    resembles_random_walk,
    score_response,
    subtract_cluster_means,
)
from sparse_core.selection.splitters import ForwardSplitter, GroupedSplitter, RandomSplitter, Splitter

AUTO, RANDOM, GROUPED, FORWARD = SCHEMES = ("auto", "random", "grouped", "forward")
_REQUESTED = "as requested"


@dataclass(frozen=True, eq=False)
class Validation:
    """`column` is None for random folds and for the order of the file. `description` is one sentence."""

    scheme: str
    column: str | None
    splitter: Splitter
    description: str


def _build_random(reason: str) -> Validation:
    return Validation(RANDOM, None, RandomSplitter(), f"Validated on random folds, {reason}.")


def _build_grouped(clusters: Key, reason: str) -> Validation:
    description = (
        f"Validated on folds grouped by {quote_name(clusters.name)}, {reason}: "
        f"each of its {clusters.count:,} values is held out whole."
    )
    return Validation(GROUPED, clusters.name, GroupedSplitter(clusters.labels), description)


def _build_forward(times: Key, series: Key | None, gap: int, reason: str) -> Validation:
    parts = [f"Validated forward in time by {quote_name(times.name) if times.name else 'row order'}"]
    parts += [f"with a gap of {format_count(gap, 'step')}"] if gap else []
    parts += (
        [f"without {format_count(int(undated), 'undated row')}"]
        if (undated := np.sum(times.labels < 0))
        else []
    )
    splitter = ForwardSplitter(times.labels, gap, series.labels if series else None)
    return Validation(FORWARD, times.name or None, splitter, f"{', '.join([*parts, reason])}.")


def _is_time_series(structure: RowStructure, times: Key, clusters: Clustering | None) -> bool:
    """Whether the order in time matters, and matters more than any `clusters` do."""
    is_dated = times.labels >= 0
    scores, ranks = structure.scores, times.labels[is_dated]
    if clusters and clusters.is_dependent:
        if times.count <= clusters.count:
            return False
        drift = compute_intraclass_correlation(scores[is_dated], label_time_blocks(ranks))
        has_long_series = len(scores) > clusters.count**2
        if not has_long_series and drift <= clusters.correlation:
            return False
        scores = subtract_cluster_means(scores, clusters.labels)
    elif clusters and times.count <= clusters.count and structure.find_series(times):
        return False
    return is_serially_correlated(scores[is_dated], ranks)


def _find_series(structure: RowStructure, times: Key, clusters: Clustering | None) -> Key | None:
    return structure.find_series(times) or (clusters if clusters and clusters.is_dependent else None)


def _choose_automatically(structure: RowStructure, y: NDArray[Any] | None, gap: int) -> Validation:
    """`y` is the response if it is numeric."""
    clusters, all_times = structure.find_clusters(), structure.find_times()
    for times in all_times:
        if _is_time_series(structure, times, clusters):
            reason = "because the response is serially correlated in that order"
            return _build_forward(times, _find_series(structure, times, clusters), gap, reason)
    if clusters:
        return _build_grouped(clusters, "because it identifies units with several rows")
    if dates := structure.find_clustered_date():
        return _build_grouped(dates, "because rows of one date resemble one another")
    if y is not None and resembles_random_walk(y):
        reason = "because the response drifts from row to row like a time series"
        return _build_forward(Key("", np.arange(len(y))), None, gap, reason)
    if all_times:
        return _build_random(
            f"because the response is not serially correlated in {quote_name(all_times[0].name)}"
        )
    return _build_random("because the rows show no repeated units and no order in time")


def resolve_scheme(roles: Roles) -> str:
    """The scheme that `roles` name, or that their time or fold column implies."""
    if roles.validation not in SCHEMES:
        raise InputError(f"validation must be one of {', '.join(SCHEMES)}, got {roles.validation!r}.")
    if roles.validation_gap < 0:
        raise InputError(f"The validation gap must be >= 0, got {roles.validation_gap}.")
    if roles.validation != AUTO:
        return roles.validation
    return FORWARD if roles.time else GROUPED if roles.fold else AUTO


def choose_validation(
    frame: pd.DataFrame, roles: Roles, y: NDArray[Any], classifies: bool, identifiers: frozenset[str]
) -> Validation:
    """Return the scheme that `roles` ask for, or else the one that the rows of `frame` need."""
    scheme = resolve_scheme(roles)
    if scheme == RANDOM:
        return _build_random(_REQUESTED)
    others = frame.drop(columns=[name for name in (roles.response, roles.weights, roles.offset) if name])
    structure = RowStructure(others, score_response(y, classifies), identifiers)
    if scheme == AUTO:
        return _choose_automatically(structure, None if classifies else y, roles.validation_gap)
    given_clusters = Key(roles.fold, label_clusters(frame[roles.fold])) if roles.fold else None
    if scheme == GROUPED:
        if (clusters := given_clusters or structure.find_clusters(is_required=True)) is None:
            raise InputError(
                "Grouped validation needs a column whose values repeat, and none looks like an identifier. "
                "Choose that column (--fold-column on the command line)."
            )
        return _build_grouped(clusters, _REQUESTED)
    candidates = [Key(roles.time, rank_times(frame[roles.time]))] if roles.time else structure.find_times()
    serial = (times for times in candidates if _is_time_series(structure, times, None))
    times = next(serial, candidates[0] if candidates else Key("", np.arange(len(y))))
    series = given_clusters or _find_series(structure, times, structure.find_clusters())
    return _build_forward(times, series, roles.validation_gap, _REQUESTED)
