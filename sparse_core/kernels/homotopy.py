"""The LASSO homotopy: follow the minimiser of ½βᵀGβ − bᵀβ + λ Σ wⱼ|βⱼ| as λ falls.

On the active set A with signs s, β moves along d = G_AA⁻¹(s·w), and the correlations c = b − Gβ along −Gd.
A segment ends when an inactive |cⱼ| meets λwⱼ or an active βⱼ meets zero. Either can happen only if the
segment, continued to λ = 0, ends with cⱼ ≠ 0 or with βⱼ of the wrong sign. Testing that keeps out every
column in the span of the active ones, duplicates included. Ties are taken one at a time in steps of length
zero, lowest index first: Murty's rule, which cannot cycle.
"""

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.cholesky import (
    add_multiple,
    add_product,
    append_row,
    close_gap,
    copy,
    dot,
    dot_four,
    factorise,
    remove_row,
    solve_lower,
    solve_upper,
)
from sparse_core.kernels.gather import gather
from sparse_core.kernels.jit import kernel, lean_kernel
from sparse_core.kernels.polling import INTERRUPTED, poll, read_tick

# Anything smaller than this, relative to the terms that it is the difference of, is rounding.
_RESOLUTION = 1e-13
_PIVOT_FLOOR = 1e-15


@lean_kernel
def _append(factor: Matrix, gram: Matrix, active: Indices, position: int) -> None:
    gather(factor[position], gram[active[position]], active, position + 1)
    append_row(factor, position, _PIVOT_FLOOR * factor[position, position])


@lean_kernel
def _factor_active(factor: Matrix, gram: Matrix, active: Indices, count: int) -> None:
    for position in range(count):
        gather(factor[position], gram[active[position]], active, position + 1)
    if not factorise(factor, count):
        for position in range(count):
            _append(factor, gram, active, position)


@lean_kernel
def _compute_correlation_slopes(
    gram: Matrix, direction: Vector, signs: Vector, count: int, slopes: Vector
) -> None:
    """Gd at the inactive variables, through their rows or the active ones', whichever are fewer."""
    size = len(slopes)
    if 2 * count > size:
        waiting = i = j = k = 0
        for m in range(size):
            if signs[m] == 0.0:
                waiting += 1
                if waiting == 4:
                    products = dot_four(gram[i], gram[j], gram[k], gram[m], direction, size)
                    slopes[i], slopes[j], slopes[k], slopes[m] = products
                    waiting = 0
                i, j, k = j, k, m
        for _ in range(waiting):
            slopes[k] = dot(gram[k], direction, size)
            j, k = i, j
    else:
        for j in range(size):
            slopes[j] = 0.0
        add_product(slopes, 1.0, gram, direction)


@kernel
def homotopy(
    gram: Matrix,
    target: Vector,
    weights: Vector,
    response_norm: float,
    rank: int,
    nonnegative: bool,
    coef: Vector,
    lam: float,
    grid: Vector,
    stride: int,
    budget: int,
    out_lambdas: Vector,
    out_coef: Matrix,
) -> int:
    """Move `coef`, the solution at `lam`, down towards grid[-1]; return the number of solutions written.

    `target` is b, `response_norm` is ‖y‖, and `rank` bounds the rank of G. Solutions are written at each λ of
    the decreasing `grid` and at every `stride`-th knot. It returns early once the output is full, or
    with the solution that it has reached after `budget` segments.
    """
    size = len(coef)
    norms, signs, direction = np.empty(size), np.zeros(size), np.zeros(size)
    correlation, slopes = target.copy(), np.zeros(size)
    add_product(correlation, -1.0, gram, coef)
    active = np.empty(size, np.int64)
    count = 0
    for j in range(size):
        norms[j] = np.sqrt(gram[j, j])
        if coef[j] != 0.0:
            signs[j], active[count] = np.sign(coef[j]), j
            count += 1
    capacity = max(min(rank, size), count)
    factor = np.empty((capacity, capacity))
    _factor_active(factor, gram, active, count)

    # L⁻¹(s·w), of which the first `solved` entries are current: an entry adds only one more.
    half, work = np.empty(capacity), np.empty(capacity)
    solved = written = reached = segments = stalled = 0
    resolution = _RESOLUTION
    tick = read_tick()
    while True:
        tick = poll(tick)
        if tick == INTERRUPTED:
            return written
        if solved < count - 1 or solved == 0:
            for i in range(count):
                half[i] = signs[active[i]] * weights[active[i]]
            solve_lower(factor, count, half)
        elif solved < count:
            j = active[solved]
            half[solved] = (signs[j] * weights[j] - dot(factor[solved], half, solved)) / factor[
                solved, solved
            ]
        solved = count
        for i in range(count):
            work[i] = half[i]
        solve_upper(factor, count, work)
        magnitude = response_norm
        for i in range(count):
            j = active[i]
            direction[j] = work[i]
            magnitude += abs(coef[j] + lam * work[i]) * norms[j]
        _compute_correlation_slopes(gram, direction, signs, count, slopes)

        noise, tie = resolution * magnitude, resolution * response_norm
        step, chosen = np.inf, -1
        for j in range(size):
            length = np.inf
            if signs[j] != 0.0:
                if signs[j] * (coef[j] + lam * direction[j]) * norms[j] < -noise:
                    length = max(-coef[j] / direction[j], 0.0)
            elif count < capacity:
                end = correlation[j] - lam * slopes[j]
                if (end if nonnegative else abs(end)) > noise * norms[j]:
                    slack = lam * weights[j] - np.sign(end) * correlation[j]
                    length = 0.0 if slack <= tie * norms[j] else lam * slack / (slack + abs(end))
            if length < step:
                step, chosen = length, j

        # Walk to the event, stopping at each grid point on the way.
        stalled = stalled + 1 if step <= resolution * lam else 0
        while step > 0.0:
            on_grid = lam - grid[reached] <= step
            length = lam - grid[reached] if on_grid else step
            add_multiple(coef, length, direction, size)
            add_multiple(correlation, -length, slopes, size)
            lam, step = (grid[reached] if on_grid else lam - length), step - length
            for i in range(count):
                j = active[i]
                if signs[j] * coef[j] * norms[j] <= tie or (j == chosen and step == 0.0):
                    coef[j] = 0.0
            if on_grid or (stalled == 0 and (segments >= budget or (stride and segments % stride == 0))):
                out_lambdas[written] = lam
                copy(out_coef[written], coef)
                written += 1
                reached += on_grid
                if reached == len(grid) or written == len(out_lambdas) or segments >= budget:
                    return written
        segments += 1
        if stalled > 10 * size:
            # Only rounding can make Murty's rule cycle, so stop resolving it.
            resolution, stalled = 10 * resolution, 0

        if signs[chosen] == 0.0:
            signs[chosen] = np.sign(correlation[chosen] - lam * slopes[chosen])
            active[count] = chosen
            _append(factor, gram, active, count)
            count += 1
        else:
            position = 0
            while active[position] != chosen:
                position += 1
            remove_row(factor, count, position)
            close_gap(active, count, position)
            count -= 1
            correlation[chosen] = lam * weights[chosen] * signs[chosen]
            signs[chosen] = direction[chosen] = coef[chosen] = 0.0
            solved = 0
