"""Newton steps for ½βᵀHβ − bᵀβ + Σ ρ(‖β_g‖) on the blocks that are not zero, where it is smooth.

The Cholesky factor is kept from step to step and from λ to λ: only blocks that came, went or changed their
curvature are redone. `slopes` is always b − Hβ.
"""

from typing import NamedTuple

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.cholesky import (
    add_multiple,
    add_product,
    append_row,
    close_gap,
    dot,
    factorise,
    remove_row,
    solve,
)
from sparse_core.kernels.gather import gather
from sparse_core.kernels.jit import kernel, lean_kernel
from sparse_core.kernels.radial import ELASTIC, compute_block_norm, radial

# How far a block's curvature may drift before its rows of the factor are redone.
_DRIFT = 0.45
_DAMPING = 1e-13


class Model(NamedTuple):
    hessian: Matrix
    kind: int
    shape: float
    starts: Indices
    weights: Vector


class Factor(NamedTuple):
    """Cholesky factor of the Newton matrix. Row i is coordinate order[i]; size[0] rows are in use."""

    rows: Matrix
    order: Indices
    size: Indices
    # For each coordinate, what its penalty's curvature depended on when it was factored; NaN if it is out.
    marks: Vector


@lean_kernel
def _load_block(
    model: Model, lam: float, coef: Vector, factor: Factor, block: int, damping: float, concave: bool
) -> None:
    """Write a block's rows of the Newton matrix after those in use, with ρ″ < 0 kept only if `concave`."""
    start, stop, first = model.starts[block], model.starts[block + 1], factor.size[0]
    t = compute_block_norm(coef, start, stop)
    _, slope, bend = radial(model.kind, model.shape, lam * model.weights[block], t)
    for i in range(start, stop):
        position = first + i - start
        factor.order[position] = i
        row = factor.rows[position]
        gather(row, model.hessian[i], factor.order, position + 1)
        if stop - start == 1:
            factor.marks[i] = bend if concave else max(bend, 0.0)
            row[position] += factor.marks[i]
        else:
            for j in range(start, i + 1):
                row[first + j - start] += slope / t * ((i == j) - coef[i] * coef[j] / (t * t))
            factor.marks[i] = coef[i] / lam
        row[position] += damping * abs(row[position])
    factor.size[0] += stop - start


@kernel
def update_factor(model: Model, lam: float, coef: Vector, factor: Factor) -> bool:
    """Bring the factor into step with the non-zero blocks. False if no usable one exists."""
    starts, marks = model.starts, factor.marks
    missing = np.empty(len(model.weights), np.int64)
    count = changed = 0
    for block in range(len(model.weights)):
        start, stop = starts[block], starts[block + 1]
        t = compute_block_norm(coef, start, stop)
        drift = 0.0
        if stop - start > 1:
            for i in range(start, stop):
                drift += (coef[i] / lam - marks[i]) ** 2
            current = np.sqrt(drift) <= _DRIFT * t / lam
        else:
            bend = radial(model.kind, model.shape, lam * model.weights[block], t)[2]
            current = abs(bend - marks[start]) <= _DRIFT / 3 * abs(bend)
        if t == 0.0 or not current:
            for i in range(start, stop):
                changed += (t > 0.0) + (not np.isnan(marks[i]))
                marks[i] = np.nan
            if t > 0.0:
                missing[count] = block
                count += 1

    # A row costs about as much to redo alone as six do in one LAPACK call.
    if 8 * changed <= factor.size[0]:
        for position in range(factor.size[0] - 1, -1, -1):
            if np.isnan(marks[factor.order[position]]):
                remove_row(factor.rows, factor.size[0], position)
                close_gap(factor.order, factor.size[0], position)
                factor.size[0] -= 1
        definite = True
        for block in missing[:count]:
            first = factor.size[0]
            _load_block(model, lam, coef, factor, block, _DAMPING, definite)
            for position in range(first, factor.size[0]):
                definite = definite and append_row(factor.rows, position, 0.0)
        if definite:
            return True

    # Large blocks first: the small ones change most, and the last rows are the cheapest to redo.
    sizes = np.empty(len(model.weights))
    count = 0
    for block in range(len(sizes)):
        t = compute_block_norm(coef, starts[block], starts[block + 1])
        if t > 0.0:
            place = count
            while place and sizes[place - 1] < t:
                sizes[place], missing[place] = sizes[place - 1], missing[place - 1]
                place -= 1
            sizes[place], missing[place] = t, block
            count += 1
    for attempt in range(4):
        factor.size[0] = 0
        for block in missing[:count]:
            _load_block(model, lam, coef, factor, block, _DAMPING * 1e3 ** max(attempt - 1, 0), attempt == 0)
        if factorise(factor.rows, factor.size[0]):
            return True
    factor.size[0] = 0
    for i in range(len(marks)):
        marks[i] = np.nan
    return False


@lean_kernel
def _extend_step(
    model: Model, lam: float, coef: Vector, step: Vector, gain: float, curvature: float, rise: float
) -> float:
    """Double a step while that pays: where ρ″ < 0 had to be left out, Newton's falls short."""
    stretch = 1.0
    while True:
        longer = 2 * stretch
        further = longer * (longer * curvature / 2 - gain)
        for i in range(len(coef)):
            if step[i] != 0.0:
                moved, strength = coef[i] + longer * step[i], lam * model.weights[i]
                if moved * coef[i] <= 0.0:
                    return stretch
                further += radial(model.kind, model.shape, strength, abs(moved))[0]
                further -= radial(model.kind, model.shape, strength, abs(coef[i]))[0]
        if further >= 1.2 * rise or longer > 1000:
            return stretch
        stretch, rise = longer, further


@lean_kernel
def take_newton_step(
    model: Model, lam: float, coef: Vector, slopes: Vector, factor: Factor, work: Matrix
) -> bool:
    """Step on the non-zero blocks, at most until one reaches zero. True if one did."""
    hessian, kind, shape, starts, weights = model
    direction, step, change = work[0], work[1], work[2]
    if not update_factor(model, lam, coef, factor):
        return False
    for block in range(len(weights)):
        t = compute_block_norm(coef, starts[block], starts[block + 1])
        ratio = radial(kind, shape, lam * weights[block], t)[1] / t if t else 0.0
        for i in range(starts[block], starts[block + 1]):
            step[i], direction[i] = slopes[i] - ratio * coef[i], 0.0
    size = factor.size[0]
    for k in range(size):
        change[k] = step[factor.order[k]]
    solve(factor.rows, size, change)
    for k in range(size):
        direction[factor.order[k]] = change[k]

    length, vanishing = 1.0, -1
    for block in range(len(weights)):
        inward = square = 0.0
        for i in range(starts[block], starts[block + 1]):
            inward -= coef[i] * direction[i]
            square += coef[i] * coef[i]
        if square > 0.0 and length * inward >= square:
            length, vanishing = square / inward, block

    for _ in range(12):
        rise = scale = 0.0
        for block in range(len(weights)):
            before = after = 0.0
            for i in range(starts[block], starts[block + 1]):
                step[i] = -coef[i] if block == vanishing else length * direction[i]
                change[i] = 0.0
                before += coef[i] * coef[i]
                after += (coef[i] + step[i]) ** 2
            if before > 0.0:
                old = radial(kind, shape, lam * weights[block], np.sqrt(before))[0]
                rise += radial(kind, shape, lam * weights[block], np.sqrt(after))[0] - old
                scale += old
        add_product(change, 1.0, hessian, step)
        rise += dot(step, change, len(coef)) / 2 - dot(step, slopes, len(coef))
        if rise <= 1e-14 * scale:
            stretch = 1.0
            if kind != ELASTIC and length == 1.0 and rise < -1e-10 * scale:
                stretch = _extend_step(
                    model, lam, coef, step, dot(step, slopes, len(coef)), dot(step, change, len(coef)), rise
                )
            add_multiple(coef, stretch, step, len(coef))
            add_multiple(slopes, -stretch, change, len(coef))
            return vanishing >= 0
        length, vanishing = length / 2, -1
    return False
