"""Lists of column groups: checking them, and laying them out as blocks of coordinates."""

import operator
from collections.abc import Iterable
from itertools import chain

import numpy as np

from sparse_core.arrays import Indices
from sparse_core.errors import InputError

type Groups = tuple[tuple[int, ...], ...]


def as_groups(groups: Iterable[Iterable[int]]) -> Groups:
    try:
        listed = tuple(tuple(map(operator.index, group)) for group in groups)
    except TypeError as error:
        raise InputError("Groups must be lists of column indices, such as [[0, 1], [2]].") from error
    for position, group in enumerate(listed):
        if not group:
            raise InputError(f"The group at index {position} is empty. Give it a column or remove it.")
        if len(set(group)) < len(group):
            raise InputError(f"The group {list(group)} lists a column twice. List each once.")
    return listed


def find_ungrouped_columns(groups: Groups, columns: int) -> list[int]:
    named = set(chain.from_iterable(groups))
    if unknown := named.difference(range(columns)):
        raise InputError(f"A group names column {min(unknown)}, but the indices run from 0 to {columns - 1}.")
    return [column for column in range(columns) if column not in named]


def flatten_groups(groups: Groups, columns: int, outputs: int) -> tuple[Indices, Indices]:
    """The groups' coordinates end to end, each column with all its outputs, and where each group starts."""
    members = np.fromiter(chain.from_iterable(groups), np.int64)
    starts = np.cumsum([0, *map(len, groups)], dtype=np.int64)
    return (members[:, None] + columns * np.arange(outputs)).ravel(), outputs * starts
