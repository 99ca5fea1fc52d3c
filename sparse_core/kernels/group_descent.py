"""Block coordinate descent for the group lasso, with a joint solve for the group norms after each sweep.

The penalty has curvature across a group's direction and none along it, so the norms converge slowly under
coordinate descent, and they need a matrix of only one row for each group. If the iterations stall, the caller
continues with Newton's method on every coefficient.
"""

from typing import NamedTuple

import numpy as np

from sparse_core.arrays import Matrix, Vector
from sparse_core.kernels.cholesky import (
    add_multiple,
    append_row,
    compute_extrapolation,
    copy,
    dot,
    dot_four,
    extend,
    factorise,
    move_to,
    solve,
)
from sparse_core.kernels.group_lengths import GroupRows, Lengths, set_lengths
from sparse_core.kernels.jit import kernel, lean_kernel
from sparse_core.kernels.polling import INTERRUPTED, poll, read_tick
from sparse_core.kernels.radial import compute_block_norm, group_norm

# How many iterations Anderson's extrapolation remembers.
_MEMORY = 5
_DRIFT = 0.2


class _Blocks(NamedTuple):
    """What `_update_block` keeps for each group, in the group's rows."""

    own: Matrix
    factors: Matrix
    ridges: Vector


@lean_kernel
def _load_slopes(groups: GroupRows, state: Vector, start: int, size: int, out: Vector) -> None:
    rows, width = groups.rows, len(state)
    whole = 0 if groups.is_hessian else size - size % 4
    for i in range(0, whole, 4):
        k = start + i
        found = dot_four(rows[k], rows[k + 1], rows[k + 2], rows[k + 3], state, width)
        out[i], out[i + 1], out[i + 2], out[i + 3] = found
    for i in range(whole, size):
        out[i] = state[start + i] if groups.is_hessian else dot(rows[start + i], state, width)


@lean_kernel
def _update_block(
    own: Matrix, factor: Matrix, ridge: Vector, strength: float, coef: Vector, work: Matrix
) -> None:
    """Given a group's slopes in work[0], leave better coefficients there.

    `own` is the group's Hessian, and `factor` is kept for the Hessian plus ridge[0] while that serves.
    """
    new, pull, size, length = work[0], work[1], len(coef), compute_block_norm(coef, 0, len(coef))
    for i in range(size):
        pull[i] = new[i] + dot(own[i], coef, size)
    force = compute_block_norm(pull, 0, size)
    if force <= strength:
        for i in range(size):
            new[i] = 0.0
        return
    if length == 0.0:
        for i in range(size):
            length += pull[i] * dot(own[i], pull, size)
        length = (force - strength) * force * force / length
    # The penalty lies below the ridge that touches it at this length, so a step under that goes downhill.
    if not abs(ridge[0] * length - strength) <= _DRIFT * strength:
        ridge[0] = strength / length
        for i in range(size):
            copy(factor[i, : i + 1], own[i])
            factor[i, i] += ridge[0]
            append_row(factor, i, ridge[0])
    add_multiple(new, -strength / length, coef, size)
    solve(factor, size, new)
    add_multiple(new, 1.0, coef, size)


@lean_kernel
def _move(rows: Matrix, new: Vector, coef: Vector, direction: Vector, state: Vector, effect: Vector) -> None:
    """Give one group the coefficients `new`. Its rows are read once, and four at a time."""
    size, length = len(coef), compute_block_norm(new, 0, len(coef))
    for i in range(size):
        direction[i], coef[i] = new[i] / length if length else 0.0, new[i] - coef[i]
    for j in range(len(effect)):
        effect[j] = 0.0
    for i in range(size % 4):
        row, move, share = rows[i], coef[i], direction[i]
        for j in range(len(effect)):
            value = row[j]
            state[j] -= move * value
            effect[j] += share * value
    for i in range(size % 4, size, 4):
        a, b, c, d = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        moves = coef[i], coef[i + 1], coef[i + 2], coef[i + 3]
        shares = direction[i], direction[i + 1], direction[i + 2], direction[i + 3]
        for j in range(len(effect)):
            w, x, y, z = a[j], b[j], c[j], d[j]
            state[j] -= moves[0] * w + moves[1] * x + moves[2] * y + moves[3] * z
            effect[j] += shares[0] * w + shares[1] * x + shares[2] * y + shares[3] * z
    copy(coef, new)


@lean_kernel
def _sweep(
    groups: GroupRows,
    blocks: _Blocks,
    lam: float,
    coef: Vector,
    state: Vector,
    lengths: Lengths,
    work: Matrix,
) -> float:
    """Update each group once. Return the largest 1 − cos between a group and its negative gradient."""
    rows, _, starts, weights = groups
    worst, new = 0.0, work[0]
    for group in range(len(weights)):
        start, stop = starts[group], starts[group + 1]
        size, length, members = stop - start, compute_block_norm(coef, start, stop), coef[start:stop]
        _load_slopes(groups, state, start, size, new)
        pull = compute_block_norm(new, 0, size)
        if length > 0.0:
            worst = max(worst, (pull - dot(new, members, size) / length) / (lam * weights[group]))
        elif pull <= lam * weights[group]:
            continue
        own, factor, ridge = blocks.own[start:stop], blocks.factors[start:stop], blocks.ridges[group:]
        _update_block(own, factor, ridge, lam * weights[group], members, work)
        _move(rows[start:stop], new, members, lengths.directions[start:stop], state, lengths.effects[group])
    return worst


@lean_kernel
def _compute_max_violation(groups: GroupRows, lam: float, state: Vector, work: Vector) -> float:
    """The most that a group's slopes exceed its threshold, as a share of that."""
    worst = 0.0
    for group in range(len(groups.weights)):
        size = groups.starts[group + 1] - groups.starts[group]
        _load_slopes(groups, state, groups.starts[group], size, work)
        worst = max(worst, compute_block_norm(work, 0, size) / (lam * groups.weights[group]) - 1)
    return worst


@lean_kernel
def _stop_at_zero(groups: GroupRows, last: Vector, coef: Vector, state: Vector) -> None:
    """After an extrapolation from `last`, zero each group that was zero there, or that passed through it."""
    for group in range(len(groups.weights)):
        start, stop = groups.starts[group], groups.starts[group + 1]
        if dot(coef[start:stop], last[start:stop], stop - start) <= 0.0:
            for i in range(start, stop):
                if coef[i] != 0.0:
                    add_multiple(state, coef[i], groups.rows[i], len(state))
                    coef[i] = 0.0


@kernel
def _apply_anderson_acceleration(
    groups: GroupRows, lam: float, iteration: int, point: Vector, reached: Matrix, moves: Matrix
) -> None:
    """Anderson's mix of the points that the last iterations reached, unless it raises the objective."""
    count, size, last = min(iteration + 1, _MEMORY), len(groups.rows), reached[iteration % _MEMORY]
    products, shares = np.empty((count, count)), np.empty(count)
    for i in range(count):
        for j in range(i + 1):
            products[i, j] = dot(moves[i], moves[j], size)
        shares[i], products[i, i] = 1.0, products[i, i] * (1 + 1e-8)
    if count < 2 or not factorise(products, count):
        return
    solve(products, count, shares)
    total = 0.0
    for i in range(count):
        total += shares[i]
    for j in range(len(point)):
        point[j] = 0.0
    for i in range(count):
        add_multiple(point, shares[i] / total, reached[i], len(point))
    _stop_at_zero(groups, last, point[:size], point[size:])
    rise = lam * (
        group_norm(point, groups.starts, groups.weights) - group_norm(last, groups.starts, groups.weights)
    )
    for j in range(size, len(point)):
        change = last[j - size] - point[j - size] if groups.is_hessian else point[j] - last[j]
        rise += change * (point[j] + last[j]) / 2
    if not rise <= 0.0:
        copy(point, last)


@kernel
def run_block_coordinate_descent(
    groups: GroupRows,
    known: int,
    lambdas: Vector,
    coef: Matrix,
    states: Matrix,
    chained: bool,
    tolerance: float,
    scale: float,
) -> int:
    """Solve in place like `minimise_blocks`, and return the row where it stopped.

    If some leading rows are `known` solutions, all rows share their linear term. Otherwise each has its own.
    """
    rows, _, starts, weights = groups
    (size, width), count, widest = rows.shape, len(weights), 0
    for group in range(count):
        widest = max(widest, starts[group + 1] - starts[group])
    own, work = np.empty((size, widest)), np.empty((2, widest))
    blocks = _Blocks(own, np.empty((size, widest)), np.zeros(count))
    for group in range(count):
        for i in range(starts[group], starts[group + 1]):
            _load_slopes(groups, rows[i], starts[group], starts[group + 1] - starts[group], own[i])
    lengths = Lengths(
        np.empty(size),
        np.empty((count, width)),
        np.empty((count, count)),
        np.empty(count, np.int64),
        np.zeros(2, np.int64),
    )
    # A point is the coefficients followed by their state, since both are mixed alike.
    point, reached, moves = (
        np.empty(size + width),
        np.empty((_MEMORY, size + width)),
        np.empty((_MEMORY, size)),
    )
    beta, state = point[:size], point[size:]
    tick = read_tick()
    for row in range(known, len(lambdas)):
        lam = lambdas[row]
        copy(beta, coef[row])
        copy(state, states[row])
        if chained and row:
            before, share = compute_extrapolation(lambdas, row)
            extend(moves[0], coef[row - 1], coef[before], share)
            if known:
                copy(beta, moves[0])
                extend(state, states[row - 1], states[before], share)
            else:
                move_to(rows, moves[0], beta, state)
            _stop_at_zero(groups, coef[row - 1], beta, state)
        # Newton's method is the dearer the more coefficients there are.
        for iteration in range(12 + size // 20):
            tick = poll(tick)
            if tick == INTERRUPTED:
                return row
            move = moves[iteration % _MEMORY]
            copy(move, beta)
            worst = _sweep(groups, blocks, lam, beta, state, lengths, work)
            # Once the lengths are right, the gap is the penalty times the excess.
            allowed = (
                tolerance * scale / (0.01 * scale + lam * group_norm(beta, groups.starts, groups.weights))
            )
            is_near = worst <= 12 * allowed
            if not set_lengths(
                groups, lam, beta, state, lengths, allowed / 8 if is_near else worst**0.5 / 50
            ):
                return row
            if is_near and _compute_max_violation(groups, lam, state, work[0]) <= allowed:
                break
            add_multiple(move, -1.0, beta, size)
            copy(reached[iteration % _MEMORY], point)
            _apply_anderson_acceleration(groups, lam, iteration, point, reached, moves)
        else:
            return row
        copy(coef[row], beta)
        copy(states[row], state)
    return len(lambdas)
