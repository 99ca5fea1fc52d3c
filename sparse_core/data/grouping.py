"""Groups of a data set's columns: from names, from categories, from a table, or from a list."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sparse_core.data.dataset import Dataset
from sparse_core.discovery.partitions import cluster_by_correlation
from sparse_core.errors import InputError
from sparse_core.model.group_penalties import Grouped

MOST_CLUSTERED = 2000
_WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Grouping:
    """Labelled groups of column indices, which may overlap. Every column is in at least one."""

    labels: tuple[str, ...]
    groups: tuple[tuple[int, ...], ...]
    weights: tuple[float, ...]

    def as_fitted(self, forced: Collection[int], penalty: Grouped) -> Grouping:
        """The groups of the penalty that was fitted, in which forced columns have left for a last group."""
        labels = [
            label for label, group in zip(self.labels, self.groups, strict=True) if set(group) - set(forced)
        ]
        return Grouping((*labels, *["forced in"] * bool(forced)), penalty.groups, penalty.weights)

    def first_group(self, columns: int) -> list[int]:
        """For each column, the first group that holds it."""
        owner = {index: place for place, group in reversed(list(enumerate(self.groups))) for index in group}
        return [owner[index] for index in range(columns)]


def _parse_weight(label: str, given: object, size: int) -> float:
    if pd.isna(given) or given == "":
        return math.sqrt(size)
    weight = float(pd.to_numeric(given, errors="coerce"))
    if not 0 <= weight < math.inf:
        raise InputError(f'The weight of group "{label}" is {given}. Give a number of 0 or more, or none.')
    return weight


def resolve_named_groups(
    dataset: Dataset, members: Mapping[str, Iterable[str]], weights: Mapping[str, object] | None = None
) -> Grouping:
    """Groups given by name; a categorical column stands for all of its levels.

    A weight defaults to √size, and a column in no group becomes a group of its own.
    """
    columns = {**{name: (index,) for index, name in enumerate(dataset.names)}, **dataset.column_groups}
    found = []
    for label, listed in members.items():
        names = list(listed)
        if unknown := [name for name in names if name not in columns]:
            raise InputError(
                f'Group "{label}" names "{unknown[0]}", which is not a predictor of {dataset.name}. '
                "Correct the name or remove it."
            )
        group = tuple(sorted({index for name in names for index in columns[name]}))
        if not group:
            raise InputError(f'Group "{label}" is empty. Give it a variable or remove it.')
        found.append((str(label), group, _parse_weight(label, (weights or {}).get(label), len(group))))
    grouped = {index for _, group, _ in found for index in group}
    found += [(name, (index,), 1.0) for index, name in enumerate(dataset.names) if index not in grouped]
    return Grouping(*zip(*found, strict=True))


def _group_by_label(dataset: Dataset, label_of: Callable[[str], str]) -> Grouping:
    """Group the table's columns that get the same label. A column that is alone keeps its name."""
    members = defaultdict(list)
    for source, columns in dataset.column_groups.items():
        if columns:
            members[label_of(source)].append(source)
    return resolve_named_groups(
        dataset, {label if names[1:] else names[0]: names for label, names in members.items()}
    )


def group_by_category(dataset: Dataset) -> Grouping:
    """One group for the levels of each categorical column."""
    return _group_by_label(dataset, str)


def _extract_word(name: str, position: int) -> str:
    return (_WORD.findall(name) or [name])[position]


def group_by_prefix(dataset: Dataset) -> Grouping:
    """One group for the names that start with one word: bill_length and bill_depth, or age1 and age2."""
    return _group_by_label(dataset, lambda name: _extract_word(name, 0))


def group_by_name(dataset: Dataset) -> Grouping:
    """By prefix, and then the names left over by their last word: area_error and radius_error."""
    starts = Counter(_extract_word(name, 0) for name in dataset.column_groups)
    return _group_by_label(
        dataset, lambda name: _extract_word(name, 0 if starts[_extract_word(name, 0)] > 1 else -1)
    )


def group_in_blocks(dataset: Dataset, size: int) -> Grouping:
    """Neighbouring columns, `size` at a time."""
    sources = [source for source, columns in dataset.column_groups.items() if columns]
    blocks = [sources[start : start + size] for start in range(0, len(sources), size)]
    return resolve_named_groups(
        dataset, {"–".join(dict.fromkeys([block[0], block[-1]])): block for block in blocks}
    )


def group_by_correlation(dataset: Dataset, count: int) -> Grouping:
    """About `count` clusters of correlated columns, each named for its first. The response plays no part."""
    varying = np.flatnonzero(np.ptp(dataset.X, axis=0))
    if len(varying) > MOST_CLUSTERED:
        raise InputError(f"Clustering is limited to {MOST_CLUSTERED:,} columns. Choose other groups.")
    clusters = (
        cluster_by_correlation(dataset.X[:, varying], min(count, len(varying))) if len(varying) > 1 else ()
    )
    members = [[dataset.names[varying[index]] for index in cluster] for cluster in clusters]
    return resolve_named_groups(
        dataset, {f"{names[0]} +{len(names) - 1}": names for names in members if names[1:]}
    )


def _format_cell(cell: object) -> str:
    if pd.isna(cell):
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def parse_group_table(dataset: Dataset, frame: pd.DataFrame) -> Grouping:
    """Groups from rows of variable, group and, optionally, weight. A variable may have several rows.

    Columns with those headings may come in any order. A row without a group leaves its variable alone.
    """
    if frame.shape[1] < 2:
        raise InputError("A table of groups needs two columns: a variable, and the group that it belongs to.")
    headed = {str(heading).strip().lower(): heading for heading in frame.columns}
    if {"variable", "group"} <= headed.keys():
        frame = frame[[headed[heading] for heading in ("variable", "group", "weight") if heading in headed]]
    rows = list(frame.itertuples(index=False))
    if str(frame.columns[0]) in {*dataset.names, *dataset.column_groups} and "group" not in headed:
        rows.insert(0, tuple(frame.columns))  # the file has no header, so its first row was taken for one
    members: dict[str, list[str]] = defaultdict(list)
    weights: dict[str, object] = {}
    for variable, group, *rest in rows:
        if not (label := _format_cell(group)):
            continue
        members[label] += [_format_cell(variable)] if _format_cell(variable) else []
        if (
            rest
            and _format_cell(rest[0])
            and _format_cell(weights.setdefault(label, rest[0])) != _format_cell(rest[0])
        ):
            raise InputError(f'Group "{label}" has two weights, {weights[label]} and {rest[0]}. Give it one.')
    return resolve_named_groups(dataset, members, weights)


def build_grouping_table(dataset: Dataset, grouping: Grouping) -> pd.DataFrame:
    """The table that `parse_group_table` reads. A weight of √size is left blank, to follow an edit."""
    rows = [
        (dataset.names[index], label, math.nan if weight == math.sqrt(len(group)) else weight)
        for label, group, weight in zip(grouping.labels, grouping.groups, grouping.weights, strict=True)
        for index in group
    ]
    return pd.DataFrame(rows, columns=["variable", "group", "weight"])


def choose_automatic_groups(dataset: Dataset) -> tuple[str, Grouping]:
    """Groups by the first of name, category, correlation and position that makes any, and which did."""
    named = group_by_name(dataset)
    if len(named.groups) == 1:
        named = group_by_category(dataset)
    has_categories = len(dataset.column_groups) < len(dataset.names)
    if has_categories or 1 < len(named.groups) <= 0.75 * len(dataset.names):
        return "by name and category", named
    if len(dataset.names) <= MOST_CLUSTERED:
        return "by correlation", group_by_correlation(dataset, max(2, round(len(dataset.names) ** 0.6)))
    return "in blocks of five", group_in_blocks(dataset, 5)
