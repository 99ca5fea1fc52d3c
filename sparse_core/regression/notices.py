"""What a reader of the coefficients should know about the columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sparse_core.arrays import Indices, Matrix
from sparse_core.model.scaling import Scaling

_MOST_LISTED = 8


def _format_columns(columns: Indices, names: Sequence[Any] | None) -> str:
    shown = [repr(names[j]) if names else f"index {j}" for j in columns[:_MOST_LISTED]]
    return ", ".join(shown) + (f" and {len(columns) - len(shown)} more" if len(columns) > len(shown) else "")


def describe_constant_columns(scaling: Scaling, names: Sequence[Any] | None) -> list[str]:
    constant = np.flatnonzero(scaling.factor == 0)
    return (
        [f"Constant columns get the coefficient 0: {_format_columns(constant, names)}."]
        if len(constant)
        else []
    )


def find_duplicate_sets(design: Matrix) -> tuple[Indices, ...]:
    """The sets of non-zero columns that are equal up to sign."""
    # Equal columns have equal products with any vector, and with two random ones no others do.
    hashes = np.random.default_rng(0).standard_normal((2, len(design))) @ design
    hashes *= np.sign(hashes[0])
    order = hashes[0].argsort(kind="stable")[np.count_nonzero(hashes[0] == 0) :]
    hashes = hashes[:, order]
    is_repeat = np.abs(np.diff(hashes)).max(axis=0) <= 1e-10 * np.abs(hashes[:, 1:]).max(axis=0)
    run_bounds = np.flatnonzero(np.diff(is_repeat, prepend=False, append=False)).reshape(-1, 2)
    return tuple(np.sort(order[first : last + 1]) for first, last in run_bounds)


def describe_duplicate_columns(
    duplicate_sets: Sequence[Indices], active_columns: Indices, names: Sequence[Any] | None
) -> list[str]:
    """One notice for each set of duplicates that has a column in the model."""
    active = set(active_columns.tolist())
    return [
        f"Duplicate columns share one coefficient, and its split is arbitrary: "
        f"{_format_columns(columns, names)}."
        for columns in duplicate_sets
        if not active.isdisjoint(columns.tolist())
    ][:_MOST_LISTED]
