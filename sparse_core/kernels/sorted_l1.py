"""Minimise ½βᵀHβ − bᵀβ + λ Σ wᵢ|β|₍ᵢ₎, the sorted L1 norm with decreasing weights.

While the clusters of equal magnitude keep their members, signs and order, the objective is a quadratic in
one level for each cluster. Newton steps minimise it, merging the clusters that meet. A proximal gradient
step then splits those that should not be whole. `slopes` is always b − Hβ.
"""

from typing import NamedTuple

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.cholesky import (
    add_multiple,
    add_product,
    append_row,
    close_gap,
    count_nonzeros,
    dot,
    factorise,
    move_to,
    remove_row,
    solve,
)
from sparse_core.kernels.jit import kernel, lean_kernel
from sparse_core.kernels.polling import INTERRUPTED, poll, read_tick

_MAX_ROUNDS = 500
_DAMPING = 1e-12


class Clusters(NamedTuple):
    """Cluster k is order[ends[k − 1]:ends[k]]; `order` sorts by falling magnitude."""

    order: Indices
    ends: Indices
    sums: Vector


@kernel
def allocate_clusters(size: int) -> Clusters:
    return Clusters(np.arange(size), np.empty(size, np.int64), np.empty(size))


@lean_kernel
def _sort_by_magnitude(values: Vector, order: Indices) -> None:
    """Shell sort, which is quick on the nearly sorted order that the previous call left."""
    gap = 1
    while 8 * gap < len(order):
        gap = 4 * gap + 1
    while gap:
        for i in range(gap, len(order)):
            index, place = order[i], i
            while place >= gap and abs(values[order[place - gap]]) < abs(values[index]):
                order[place] = order[place - gap]
                place -= gap
            order[place] = index
        gap //= 4


@lean_kernel
def apply_sorted_prox(
    values: Vector, weights: Vector, strength: float, out: Vector, clusters: Clusters
) -> None:
    """A sort and an isotonic fit."""
    order, ends, sums = clusters
    _sort_by_magnitude(values, order)
    count = 0
    for i in range(len(order)):
        total, start = abs(values[order[i]]) - strength * weights[i], i
        while count:
            before = ends[count - 2] if count > 1 else 0
            if sums[count - 1] * (i + 1 - start) > total * (start - before):
                break
            count -= 1
            total, start = total + sums[count], before
        sums[count], ends[count] = total, i + 1
        count += 1
    start = 0
    for k in range(count):
        level = sums[k] / (ends[k] - start)
        for i in range(start, ends[k]):
            out[order[i]] = level * np.sign(values[order[i]]) if level > 0.0 else 0.0
        start = ends[k]


@lean_kernel
def _compute_duality_gap(
    coef: Vector, slopes: Vector, totals: Vector, scale: float, by_coef: Indices, by_slope: Indices
) -> float:
    _sort_by_magnitude(coef, by_coef)
    _sort_by_magnitude(slopes, by_slope)
    penalty, feasible, pulled = 0.0, 1.0, 0.0
    for i in range(len(coef)):
        penalty += (totals[i + 1] - totals[i]) * abs(coef[by_coef[i]])
        pulled += abs(slopes[by_slope[i]])
        if feasible * pulled > totals[i + 1]:
            feasible = totals[i + 1] / pulled
    return penalty - feasible * dot(coef, slopes, len(coef)) + (1 - feasible) ** 2 * scale


@kernel
def _take_proximal_step(
    hessian: Matrix,
    weights: Vector,
    lam: float,
    coef: Vector,
    slopes: Vector,
    clusters: Clusters,
    bound: float,
) -> None:
    """One proximal gradient step, shortened until `bound` covers the curvature along it."""
    size = len(coef)
    point, moved, image = np.empty(size), np.empty(size), np.empty(size)
    for _ in range(60):
        for i in range(size):
            point[i], image[i] = coef[i] + slopes[i] / bound, 0.0
        apply_sorted_prox(point, weights, lam / bound, moved, clusters)
        for i in range(size):
            point[i] = moved[i] - coef[i]
        add_product(image, 1.0, hessian, point)
        if dot(point, image, size) <= bound * dot(point, point, size):
            break
        bound *= 3
    for i in range(size):
        coef[i], slopes[i] = moved[i], slopes[i] - image[i]


@lean_kernel
def _search_line(
    levels: Vector,
    direction: Vector,
    sizes: Indices,
    ranking: Indices,
    count: int,
    totals: Vector,
    descent: float,
) -> tuple[float, int, bool]:
    """Minimise along a Newton direction, whose initial slope is −`descent` and whose curvature is `descent`.

    Clusters that cross swap places in `ranking`, which steepens the penalty. Returns the step, the rank of
    the cluster that met the next one or zero there (−1 if none did), and whether any swapped.
    """
    slope, length, swapped = -descent, 0.0, False
    while True:
        end, first, above, before = -slope / descent, -1, 0, 0
        for rank in range(count):
            upper = ranking[rank]
            room, closing = levels[upper], -direction[upper]
            if rank + 1 < count:
                room, closing = room - levels[ranking[rank + 1]], closing + direction[ranking[rank + 1]]
            if closing > 0.0 and room < end * closing:
                end, first, before = room / closing, rank, above
            above += sizes[upper]
        length = max(end, length)
        if first < 0 or first == count - 1:
            return length, first, swapped
        upper, lower = ranking[first], ranking[first + 1]
        both = before + sizes[upper] + sizes[lower]
        gain = totals[before + sizes[lower]] - totals[before] - totals[both] + totals[before + sizes[upper]]
        slope += gain * (direction[lower] - direction[upper])
        if slope + length * descent >= 0.0:
            return length, first, swapped
        ranking[first], ranking[first + 1], swapped = lower, upper, True


@kernel
def _minimise_levels(
    matrix: Matrix, levels: Vector, slopes: Vector, sizes: Indices, totals: Vector, parents: Indices
) -> None:
    """Minimise over the levels, given in falling order. A cluster that merges gets a parent, or level 0."""
    count = len(levels)
    factor, ranking, rows = matrix.copy(), np.arange(count), np.arange(count)
    if not factorise(factor, count):
        return
    right, direction, work = np.zeros(count), np.zeros(count), np.empty(count)
    tick = read_tick()
    for _ in range(20 * count):
        tick = poll(tick)
        if tick == INTERRUPTED:
            return
        above = 0
        for k in ranking[:count]:
            right[k] = slopes[k] - (totals[above + sizes[k]] - totals[above])
            above += sizes[k]
        for i in range(count):
            work[i] = right[rows[i]]
        solve(factor, count, work)
        descent = 0.0
        for i in range(count):
            direction[rows[i]] = work[i]
            descent += work[i] * right[rows[i]]
        if not descent > 0.0:
            return
        length, rank, swapped = _search_line(levels, direction, sizes, ranking, count, totals, descent)
        for k in ranking[:count]:
            levels[k] += length * direction[k]
            slopes[k] -= length * right[k]
        if rank < 0:
            if swapped:
                continue
            return

        upper = ranking[rank]
        lower = ranking[rank + 1] if rank + 1 < count else upper
        close_gap(ranking, count, rank)
        for position in range(count - 1, -1, -1):
            if rows[position] == upper or rows[position] == lower:
                remove_row(factor, count, position)
                close_gap(rows, count, position)
                count -= 1
        levels[upper] = 0.0
        if lower != upper:
            parents[upper] = lower
            sizes[lower] += sizes[upper]
            slopes[lower] += slopes[upper]
            floor = _DAMPING * (matrix[lower, lower] + matrix[upper, upper])
            add_multiple(matrix[lower], 1.0, matrix[upper], len(levels))
            matrix[lower, lower] += matrix[lower, upper]
            rows[count] = lower
            for i in range(count + 1):
                factor[count, i] = matrix[rows[i], lower] = matrix[lower, rows[i]]
            append_row(factor, count, floor)
            count += 1


@kernel
def _minimise_on_clusters(
    hessian: Matrix, totals: Vector, coef: Vector, slopes: Vector, order: Indices
) -> None:
    """`totals` holds the running sums of λw, from zero."""
    size = len(coef)
    _sort_by_magnitude(coef, order)
    labels, levels, sizes = np.empty(size, np.int64), np.empty(size), np.zeros(size, np.int64)
    count = active = 0
    while active < size and coef[order[active]] != 0.0:
        if count == 0 or abs(coef[order[active]]) != levels[count - 1]:
            levels[count] = abs(coef[order[active]])
            count += 1
        labels[active] = count - 1
        sizes[count - 1] += 1
        active += 1

    matrix, pulls, work, signs = np.zeros((count, count)), np.zeros(count), np.zeros(size), np.empty(active)
    for i in range(active):
        signs[i] = np.sign(coef[order[i]])
    start = 0
    for k in range(count):
        spread = 1e-300
        for i in range(start, start + sizes[k]):
            add_multiple(work, signs[i], hessian[order[i]], size)
            pulls[k] += signs[i] * slopes[order[i]]
            spread += abs(hessian[order[i], order[i]])
        start += sizes[k]
        for i in range(start):
            matrix[k, labels[i]] += signs[i] * work[order[i]]
        matrix[k, k] += _DAMPING * spread * sizes[k]
        for i in range(k):
            matrix[i, k] = matrix[k, i]
        for i in range(size):
            work[i] = 0.0

    parents = np.arange(count)
    _minimise_levels(matrix, levels[:count], pulls, sizes, totals, parents)
    for i in range(active):
        k = labels[i]
        while parents[k] != k:
            k = parents[k]
        value = signs[i] * levels[k] if levels[k] > 0.0 else 0.0
        work[order[i]], coef[order[i]] = value - coef[order[i]], value
    add_product(slopes, -1.0, hessian, work)


@kernel
def minimise_sorted(
    hessian: Matrix,
    weights: Vector,
    lambdas: Vector,
    coef: Matrix,
    slopes: Matrix,
    chained: bool,
    tolerance: float,
    scale: float,
) -> None:
    """As `minimise_blocks`, for the sorted L1 norm."""
    size = coef.shape[1]
    clusters, by_slope, totals = allocate_clusters(size), np.arange(size), np.zeros(size + 1)
    curvature = 1e-300
    for i in range(size):
        curvature += hessian[i, i] / size
    tick = read_tick()
    for row in range(len(lambdas)):
        lam, beta, slope = lambdas[row], coef[row], slopes[row]
        for i in range(size):
            totals[i + 1] = totals[i] + lam * weights[i]
        if chained and row:
            move_to(hessian, coef[row - 1], beta, slope)
        for attempt in range(_MAX_ROUNDS):
            tick = poll(tick)
            if tick == INTERRUPTED:
                return
            # Every merger costs Newton's method a step, so with many levels cheaper steps go first.
            for _ in range(count_nonzeros(beta) // 15):
                tick = poll(tick)
                if tick == INTERRUPTED:
                    return
                _take_proximal_step(hessian, weights, lam, beta, slope, clusters, 2 * curvature)
            _minimise_on_clusters(hessian, totals, beta, slope, clusters.order)
            # A tolerance below rounding is given up by degrees.
            allowed = max(tolerance, min(1e-14 * attempt**3, 1e-9)) * scale
            if _compute_duality_gap(beta, slope, totals, scale, clusters.order, by_slope) <= allowed:
                break
            _take_proximal_step(hessian, weights, lam, beta, slope, clusters, 2 * curvature)
