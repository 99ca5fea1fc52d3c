"""The Hessian of a likelihood in the coefficients of a working set."""

from typing import NamedTuple

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.cholesky import add_multiple, copy
from sparse_core.kernels.jit import kernel
from sparse_core.kernels.products import PIECE, add_gram, diagonalise


class Layout(NamedTuple):
    """Coefficient i adds a multiple of block[slot[i]] to the linear predictor of output[i]."""

    block: Matrix
    slot: Indices
    output: Indices
    weights: Vector
    response: Matrix
    offset: Vector


class Curvature(NamedTuple):
    """The Hessian at one point. In η it is diag(variance) − coupling · couplingᵀ; `coupling` may be empty."""

    variance: Matrix
    coupling: Matrix
    # The inverse on the unpenalised coefficients, how they follow the others, and what that leaves.
    inverse: Matrix
    following: Matrix
    reduced: Matrix
    # The number of directions, among the unpenalised coefficients, in which the loss is curved.
    rank: int


@kernel
def _add_scaled_gram(hessian: Matrix, sign: float, layout: Layout, chosen: Indices, scales: Matrix) -> None:
    """Add the Gram matrix of the chosen coefficients' columns, each times its output's row of `scales`."""
    rows = len(layout.weights)
    gram, piece = np.zeros((len(chosen), len(chosen))), np.empty((len(chosen), min(2 * PIECE + 8, rows)))
    for start in range(0, rows, 2 * PIECE):
        size = min(2 * PIECE, rows - start)
        for k in range(len(chosen)):
            column, scale = (
                layout.block[layout.slot[chosen[k]], start:],
                scales[layout.output[chosen[k]], start:],
            )
            out = piece[k]
            for n in range(size):
                out[n] = column[n] * scale[n]
        add_gram(gram, piece, size)
    for i in range(len(chosen)):
        out = hessian[chosen[i]]
        for j in range(len(chosen)):
            out[chosen[j]] += sign * gram[max(i, j), min(i, j)]


@kernel
def _compute_pseudo_inverse(hessian: Matrix, free: int, largest: float) -> tuple[Matrix, int]:
    """Of the leading block, which is singular if adding one constant to all classes changes nothing."""
    vectors, inverse = hessian[:free, :free].copy(), np.zeros((free, free))
    values, rank = diagonalise(vectors), 0
    for k in range(free):
        # The rank is judged well clear of the rounding error, so that it does not flicker.
        rank += values[k] > 1e-12 * largest
        if values[k] > 1e-14 * largest:
            for i in range(free):
                add_multiple(inverse[i], vectors[k, i] / values[k], vectors[k], free)
    return inverse, rank


@kernel
def measure_curvature(layout: Layout, free: int, variance: Matrix, coupling: Matrix) -> Curvature:
    """The Hessian, with the first `free` coefficients eliminated."""
    size, (outputs, rows) = len(layout.slot), variance.shape
    hessian, scales, chosen = np.zeros((size, size)), np.empty((outputs, rows)), np.empty(size, np.int64)
    for output in range(outputs):
        for n in range(rows):
            scales[output, n] = np.sqrt(variance[output, n] * layout.weights[n])
        count = 0
        for i in range(size):
            chosen[count] = i
            count += layout.output[i] == output
        _add_scaled_gram(hessian, 1.0, layout, chosen[:count], scales)
    # The diagonal before the coupling is subtracted sets the rounding error.
    gross, largest = np.empty(size), 0.0
    for i in range(size):
        chosen[i], gross[i] = i, hessian[i, i]
        largest = max(largest, gross[i] if i < free else 0.0)
    if len(coupling):
        for output in range(outputs):
            for n in range(rows):
                scales[output, n] = coupling[output, n] * np.sqrt(layout.weights[n])
        _add_scaled_gram(hessian, -1.0, layout, chosen, scales)

    inverse, rank = _compute_pseudo_inverse(hessian, free, largest)
    rest = size - free
    following, reduced = np.zeros((free, rest)), np.empty((rest, rest))
    for i in range(free):
        for k in range(free):
            add_multiple(following[i], inverse[i, k], hessian[k, free:], rest)
    for i in range(rest):
        copy(reduced[i], hessian[free + i, free:])
        for k in range(free):
            add_multiple(reduced[i], -hessian[free + i, k], following[k], rest)
        # Rounding must not leave a direction of negative curvature.
        reduced[i, i] += 1e-13 * gross[free + i]
    return Curvature(variance, coupling, inverse, following, reduced, rank)
