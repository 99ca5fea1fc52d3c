"""The passes over the rows in a proximal Newton step, for several λ at once.

Arrays over the rows have the shape (λ, outputs, rows). The unpenalised coefficients come first.
"""

import numpy as np

from sparse_core.arrays import Array, Indices, Matrix, Vector
from sparse_core.kernels.cholesky import add_multiple, add_product, dot, extend
from sparse_core.kernels.curvature import Curvature, Layout
from sparse_core.kernels.jit import kernel, lean_kernel
from sparse_core.kernels.products import PIECE, add_products, multiply_piece


@kernel
def _arrange_coefficients(layout: Layout, coef: Matrix) -> Matrix:
    """The coefficients by slot, with a row for each λ and output."""
    outputs = len(layout.response)
    table = np.zeros((len(coef) * outputs, len(layout.block)))
    for row in range(len(coef)):
        for i in range(coef.shape[1]):
            table[row * outputs + layout.output[i], layout.slot[i]] = coef[row, i]
    return table


@kernel
def fill_predictors(layout: Layout, coef: Matrix, eta: Array) -> None:
    table, (outputs, rows) = _arrange_coefficients(layout, coef), layout.response.shape
    piece = np.empty((len(table), PIECE + 8))
    for start in range(0, rows, PIECE):
        size = min(PIECE, rows - start)
        multiply_piece(piece, table, layout.block, start, size)
        for k in range(len(table)):
            out, linear, offset = eta[k // outputs, k % outputs, start:], piece[k], layout.offset[start:]
            for n in range(size):
                out[n] = linear[n] + offset[n]


@kernel
def extrapolate(known: Matrix, known_lambdas: Vector, lambdas: Vector) -> tuple[Matrix, Matrix]:
    """Three ways on from two solutions: stay, or go straight in log λ, or in λ. Zeros stay zero.

    Returns the coefficients that each reaches at the last λ, and the share of the way that each λ stands for.
    """
    ends, shares = np.empty((3, known.shape[1])), np.zeros((3, len(lambdas)))
    first, last = known_lambdas[0], known_lambdas[1]
    for row in range(len(lambdas)):
        shares[1, row] = np.log(lambdas[row] / last) / np.log(last / first)
        shares[2, row] = (lambdas[row] - last) / (last - first)
    for way in range(3):
        stride = shares[way, -1]
        for i in range(known.shape[1]):
            ends[way, i] = known[1, i] + stride * (known[1, i] - known[0, i]) * (known[1, i] != 0.0)
        for row in range(len(lambdas)):
            shares[way, row] /= stride if stride else 1.0
    return ends, shares


@lean_kernel
def interpolate(out: Matrix, start: Vector, end: Vector, shares: Vector) -> None:
    for row in range(len(shares)):
        extend(out[row], start, end, -shares[row])


@kernel
def start_step(layout: Layout, curvature: Curvature, mean: Array, step: Matrix, decrement: Vector) -> Matrix:
    """Write the unpenalised coefficients' own step and its size. Returns the slopes left for the others."""
    (outputs, rows), free = layout.response.shape, len(curvature.inverse)
    residual = np.empty((len(mean) * outputs, 2 * PIECE + 8))
    products = np.zeros((len(layout.block), len(residual)))
    for start in range(0, rows, 2 * PIECE):
        size, weights = min(2 * PIECE, rows - start), layout.weights[start:]
        for k in range(len(residual)):
            y, fitted = layout.response[k % outputs, start:], mean[k // outputs, k % outputs, start:]
            out = residual[k]
            for n in range(size):
                out[n] = weights[n] * (y[n] - fitted[n])
        add_products(products, layout.block, residual, start, size, False)
    slopes, reduced = np.empty(step.shape[1]), np.empty((len(mean), step.shape[1] - free))
    for row in range(len(mean)):
        for i in range(len(slopes)):
            slopes[i] = products[layout.slot[i], row * outputs + layout.output[i]]
        for i in range(free):
            step[row, i] = dot(curvature.inverse[i], slopes, free)
            add_multiple(slopes[free:], -slopes[i], curvature.following[i], len(slopes) - free)
        decrement[row] = dot(step[row], slopes, free)
        for i in range(len(slopes) - free):
            reduced[row, i] = slopes[free + i]
    return reduced


@kernel
def _move_coefficients(
    curvature: Curvature, solved: Matrix, coef: Matrix, step: Matrix, decrement: Vector
) -> None:
    """Move the penalised coefficients to `solved`, with the others following."""
    free, size = len(curvature.inverse), solved.shape[1]
    for row in range(len(coef)):
        moves, change = step[row, free:], np.zeros(size)
        for i in range(size):
            moves[i], coef[row, free + i] = solved[row, i] - coef[row, free + i], solved[row, i]
        for i in range(free):
            step[row, i] -= dot(curvature.following[i], moves, size)
            coef[row, i] += step[row, i]
        add_product(change, 1.0, curvature.reduced, moves)
        decrement[row] += dot(change, moves, size)


@kernel
def finish_step(
    layout: Layout,
    curvature: Curvature,
    solved: Matrix,
    coef: Matrix,
    step: Matrix,
    decrement: Vector,
    mean: Array,
    eta: Array,
    modelled: Array,
    low: float,
    high: float,
) -> Indices:
    """Move the coefficients and η, and write the quadratic model's mean there.

    Returns how many of the two limits each λ's largest move in η passed. What all classes share is no move.
    """
    _move_coefficients(curvature, solved, coef, step, decrement)
    table, (outputs, rows) = _arrange_coefficients(layout, step), layout.response.shape
    shift, common, shared = np.empty((len(table), PIECE + 8)), np.zeros(PIECE), np.empty(PIECE)
    passed = np.zeros(len(step), np.int64)
    for start in range(0, rows, PIECE):
        size = min(PIECE, rows - start)
        multiply_piece(shift, table, layout.block, start, size)
        for row in range(len(step)):
            for k in range(len(curvature.coupling)):
                move, coupling = shift[row * outputs + k], curvature.coupling[k, start:]
                for n in range(size):
                    common[n] = move[n] * (1 / outputs) + (common[n] if k else 0.0)
                    shared[n] = coupling[n] * move[n] + (shared[n] if k else 0.0)
            for k in range(outputs):
                move, variance = shift[row * outputs + k], curvature.variance[k, start:]
                linear, fitted, out = eta[row, k, start:], mean[row, k, start:], modelled[row, k, start:]
                over_low = over_high = 0
                for n in range(size):
                    out[n], linear[n] = fitted[n] + variance[n] * move[n], linear[n] + move[n]
                    own = abs(move[n] - common[n])
                    over_low, over_high = over_low + (own > low), over_high + (own > high)
                passed[row] = max(passed[row], (over_low > 0) + (over_high > 0))
            for k in range(len(curvature.coupling)):
                out, coupling = modelled[row, k, start:], curvature.coupling[k, start:]
                for n in range(size):
                    out[n] -= coupling[n] * shared[n]
    return passed


@kernel
def compute_dual_points(
    layout: Layout, low: float, high: float, base: Matrix, mean: Array, eta: Array, dual: Array
) -> Matrix:
    """Clip the means, and write their weighted residuals.

    Returns each λ's Σ w·y·η and Σ dual·η, and the part of the latter that lies along the unpenalised columns,
    whose coefficients are `base`. That part is zero but for rounding.
    """
    sums, weights = np.zeros((3, len(mean))), layout.weights
    for row in range(len(mean)):
        for k in range(len(layout.response)):
            y, fitted, linear, out = layout.response[k], mean[row, k], eta[row, k], dual[row, k]
            observed = aligned = 0.0
            for n in range(len(y)):
                fitted[n] = low if fitted[n] < low else high if fitted[n] > high else fitted[n]
                out[n] = weights[n] * (y[n] - fitted[n])
                observed, aligned = observed + weights[n] * y[n] * linear[n], aligned + out[n] * linear[n]
            sums[0, row] += observed
            sums[1, row] += aligned
        for i in range(base.shape[1]):
            along = dot(layout.block[layout.slot[i]], dual[row, layout.output[i]], len(weights))
            sums[2, row] += base[row, i] * along
    return sums


@kernel
def draw_towards(response: Matrix, mean: Array, factor: Vector, out: Array) -> None:
    """The means whose residuals are `factor` times those of `mean`."""
    for row in range(len(mean)):
        for k in range(len(response)):
            y, fitted, drawn, share = response[k], mean[row, k], out[row, k], factor[row]
            for n in range(len(y)):
                drawn[n] = y[n] - share * (y[n] - fitted[n])


@lean_kernel
def find_unconverged_rows(
    before: Vector, after: Vector, reach: Indices, tolerance: float
) -> tuple[int, int, float]:
    """The range of the rows that need another step, and the slowest contraction of their decrements."""
    first, stop, slowest = 0, 0, 0.0
    for row in range(len(after)):
        contraction = after[row] / max(before[row], 1e-300) if before[row] < np.inf else 0.05
        # The gap is about the next decrement.
        if after[row] * min(max(contraction, 0.01), 1.0) > tolerance / 2 or reach[row]:
            first, stop, slowest = first if stop else row, row + 1, max(slowest, contraction)
    return first, stop, slowest
