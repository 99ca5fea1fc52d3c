"""With the directions of the groups held, their lengths solve a small non-negative LASSO."""

from typing import NamedTuple

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.cholesky import (
    add_multiple,
    append_row,
    close_gap,
    dot,
    factorise,
    multiply_rows,
    remove_row,
    solve,
)
from sparse_core.kernels.jit import kernel, lean_kernel
from sparse_core.kernels.radial import compute_block_norm

_DAMPING = 1e-12


class GroupRows(NamedTuple):
    """Raising coefficient i by 1 takes rows[i] off the state.

    Either the rows are the Hessian's and the state is the slopes, or they are the design's columns and the
    state is the residual, which is shorter when there are more coefficients than observations.
    """

    rows: Matrix
    is_hessian: bool
    starts: Indices
    weights: Vector


class Lengths(NamedTuple):
    """The problem in the lengths alone. Row k of the factor is group order[k], for k below counts[0]."""

    # Unit directions, and what a unit step along each takes off the state.
    directions: Vector
    effects: Matrix
    factor: Matrix
    order: Indices
    # The factor's size, and the extra steps that its age has cost.
    counts: Indices


@lean_kernel
def _compute_directional_gradient(groups: GroupRows, lengths: Lengths, state: Vector, group: int) -> float:
    """The slope along a group's direction."""
    if not groups.is_hessian:
        return dot(lengths.effects[group], state, len(state))
    total = 0.0
    for i in range(groups.starts[group], groups.starts[group + 1]):
        total += lengths.directions[i] * state[i]
    return total


@lean_kernel
def _load_row(groups: GroupRows, lengths: Lengths, position: int) -> None:
    effect, row = lengths.effects[lengths.order[position]], lengths.factor[position]
    for k in range(position + 1):
        row[k] = _compute_directional_gradient(groups, lengths, effect, lengths.order[k])
    row[position] *= 1 + _DAMPING


@kernel
def _update_factor(groups: GroupRows, lengths: Lengths, sizes: Vector) -> bool:
    """Give the factor a row for each group of positive size. Old rows stay until that costs more steps."""
    _, effects, factor, order, counts = lengths
    missing = sizes > 0.0
    for position in range(counts[0] - 1, -1, -1):
        missing[order[position]] = False
        if sizes[order[position]] == 0.0:
            remove_row(factor, counts[0], position)
            close_gap(order, counts[0], position)
            counts[0] -= 1
    first = counts[0]
    for group in range(len(sizes)):
        if missing[group]:
            order[counts[0]] = group
            counts[0] += 1
    size = counts[0]
    usable = 4 * (size - first) + 16 * counts[1] <= size
    for position in range(first, size if usable else first):
        _load_row(groups, lengths, position)
        usable = usable and append_row(factor, position, 0.01 * factor[position, position])
    if usable:
        return True
    counts[1] = 0
    if groups.is_hessian:
        for position in range(size):
            _load_row(groups, lengths, position)
    else:
        multiply_rows(effects, order[:size], factor)
        for position in range(size):
            factor[position, position] *= 1 + _DAMPING
    return factorise(factor, size)


@kernel
def set_lengths(
    groups: GroupRows, lam: float, coef: Vector, state: Vector, lengths: Lengths, tolerance: float
) -> bool:
    """Minimise over the lengths, dropping any group that reaches zero. False if that cannot be done."""
    _, is_hessian, starts, weights = groups
    sizes, slopes, step = np.empty(len(weights)), np.empty(len(weights)), np.empty(len(weights))
    change, order = np.empty(len(state)), lengths.order
    for group in range(len(weights)):
        sizes[group] = compute_block_norm(coef, starts[group], starts[group + 1])
    settled, full_steps = False, 0
    while full_steps < 20 and _update_factor(groups, lengths, sizes):
        count, worst = lengths.counts[0], 0.0
        for k in range(count):
            strength = lam * weights[order[k]]
            slopes[k] = step[k] = _compute_directional_gradient(groups, lengths, state, order[k]) - strength
            worst = max(worst, abs(slopes[k]) / strength)
        settled = worst <= tolerance
        if settled:
            break
        solve(lengths.factor, count, step)
        for j in range(len(change)):
            change[j] = 0.0
        for k in range(count):
            add_multiple(change, step[k], lengths.effects[order[k]], len(change))
        curvature = 0.0 if is_hessian else dot(change, change, len(change))
        for k in range(count if is_hessian else 0):
            curvature += step[k] * _compute_directional_gradient(groups, lengths, change, order[k])
        reach, vanishing = dot(step, slopes, count) / max(curvature, 1e-300), -1
        for k in range(count):
            if sizes[order[k]] + reach * step[k] <= 0.0:
                reach, vanishing = -sizes[order[k]] / step[k], k
        for k in range(count):
            sizes[order[k]] = 0.0 if k == vanishing else max(sizes[order[k]] + reach * step[k], 0.0)
        add_multiple(state, -reach, change, len(state))
        lengths.counts[1] += full_steps > 0
        full_steps += vanishing < 0
    for group in range(len(weights)):
        for i in range(starts[group], starts[group + 1]):
            coef[i] = sizes[group] * lengths.directions[i] if sizes[group] else 0.0
    return settled
