"""Weights on a penalty: none for a variable that is forced in, and the adaptive lasso's (Zou 2006)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sparse_core.arrays import Vector
from sparse_core.errors import InputError
from sparse_core.model.group_penalties import Grouped
from sparse_core.model.groups import Groups
from sparse_core.model.penalties import Penalty
from sparse_core.regression.linear_model import Fit

# No adaptive weight is more than this many times the least.
_WIDEST_RATIO = 1e6


def has_weights(penalty: Penalty | type[Penalty]) -> bool:
    return hasattr(penalty, "weights")


def get_selection_units(penalty: Penalty, columns: int) -> tuple[Groups, Vector]:
    """What the penalty selects whole, a group or else a column, and the weight of each."""
    if isinstance(penalty, Grouped):
        complete = penalty.complete(columns)
        return complete.groups, np.array(complete.weights)
    weights = getattr(penalty, "weights", None) or [1.0] * columns
    if len(weights) != columns:
        raise InputError(f"The penalty has {len(weights)} weights for {columns} columns. Give one each.")
    return tuple((column,) for column in range(columns)), np.array(weights)


def find_forced_columns(penalty: Penalty, column_count: int) -> list[int]:
    """The columns that are in a unit of weight 0, and so are not penalised."""
    if getattr(penalty, "weights", None) is None:
        return []
    units, weights = get_selection_units(penalty, column_count)
    return sorted({column for index in np.flatnonzero(weights == 0) for column in units[index]})


def _with_units(penalty: Penalty, units: Groups, weights: Any, purpose: str) -> Penalty:
    if not has_weights(penalty):
        raise InputError(
            f"{penalty.label} ties coefficients to each other and has no weight for each, so it cannot "
            f"{purpose}. Choose another penalty."
        )
    changes = {"weights": weights, **({"groups": units} if isinstance(penalty, Grouped) else {})}
    return replace(penalty, **changes)


def exclude_from_penalty(penalty: Penalty, forced: Sequence[int], columns: int) -> Penalty:
    """The penalty with the columns `forced` left free. They leave their groups, which stay penalised."""
    if not len(forced):
        return penalty
    units, weights = get_selection_units(penalty, columns)
    if isinstance(penalty, Grouped):
        rests = [tuple(column for column in unit if column not in forced) for unit in units]
        shares = np.array([len(rest) / len(unit) for rest, unit in zip(rests, units, strict=True)])
        units = (*filter(None, rests), tuple(forced))
        weights = np.append((weights * np.sqrt(shares))[shares > 0], 0.0)
    else:
        weights[list(forced)] = 0.0
    return _with_units(penalty, units, weights, "force a variable in")


def apply_adaptive_weights(penalty: Penalty, pilot: Fit) -> Penalty:
    """Divide each weight by the size of its unit in the pilot fit, relative to the largest penalised unit."""
    factor = pilot.metadata.scaling.factor
    squares = np.square(pilot.coef.reshape(len(factor), -1)).sum(axis=1)
    squares = np.divide(squares, factor**2, out=np.zeros_like(squares), where=factor > 0)
    units, weights = get_selection_units(penalty, len(factor))
    if isinstance(penalty, Grouped):
        squares = np.array([squares[list(unit)].mean() for unit in units])
    relative = np.sqrt(squares / (squares[weights > 0].max(initial=0.0) or 1.0))
    return _with_units(penalty, units, weights / np.maximum(relative, 1 / _WIDEST_RATIO), "be adaptive")
