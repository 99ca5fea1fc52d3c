"""Searches for a sparse solution. `atoms` holds the columns of X as rows of length 1 or 0."""

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.cholesky import add_multiple, dot
from sparse_core.kernels.jit import kernel, lean_kernel
from sparse_core.kernels.orthogonal import DEPENDENT, assign, extend_basis, least_squares
from sparse_core.kernels.polling import INTERRUPTED, poll, read_tick


@lean_kernel
def _factorise(atoms: Matrix, support: Indices, size: int, basis: Matrix, triangle: Matrix) -> None:
    for i in range(size):
        extend_basis(basis, triangle, i, atoms[support[i]])


@lean_kernel
def _step_to_boundary(coef: Vector, support: Indices, size: int, weights: Vector) -> int:
    """Move coef towards `weights` while it stays non-negative. Return the place that reached 0, or −1."""
    share, blocking = 1.0, -1
    for i in range(size):
        if weights[i] < 0 and coef[support[i]] <= share * (coef[support[i]] - weights[i]):
            share, blocking = coef[support[i]] / (coef[support[i]] - weights[i]), i
    for i in range(size):
        coef[support[i]] += share * (weights[i] - coef[support[i]])
    return blocking


@kernel
def run_matching_pursuit(atoms: Matrix, y: Vector, bound: float, nonnegative: bool) -> Vector:
    """Add the atom most correlated with the residual and refit, until the residual is within `bound`.

    When `nonnegative`, the refit is Lawson and Hanson's, which may drop atoms again.
    """
    count, rows = atoms.shape
    most = min(count, rows)
    basis, triangle = np.empty((most, rows)), np.empty((most, most))
    coef, weights, residual = np.zeros(count), np.empty(most), y.copy()
    support, size = np.empty(most, np.int64), int(np.int64(0))
    tick = read_tick()
    for _ in range(10 * count):
        tick = poll(tick)
        if tick == INTERRUPTED:
            return coef
        length = np.sqrt(dot(residual, residual, rows))
        if length <= bound:
            break
        best, strongest = -1, DEPENDENT * length
        for j in range(count):
            correlation = dot(atoms[j], residual, rows)
            strength = correlation if nonnegative else abs(correlation)
            if strength > strongest:
                best, strongest = j, strength
        if best < 0 or not extend_basis(basis, triangle, size, atoms[best]):
            break
        support[size] = best
        add_multiple(residual, -dot(basis[size], residual, rows), basis[size], rows)
        size += 1
        while nonnegative:
            least_squares(basis, triangle, size, y, weights, residual)
            blocking = _step_to_boundary(coef, support, size, weights)
            if blocking < 0:
                break
            coef[support[blocking]] = 0.0
            size -= 1
            support[blocking] = support[size]
            _factorise(atoms, support, size, basis, triangle)
    least_squares(basis, triangle, size, y, weights, residual)
    for i in range(size):
        coef[support[i]] = weights[i]
    return coef


@kernel
def search_supports(
    atoms: Matrix, y: Vector, size: int, first: int, bound: float, nonnegative: bool, coef: Vector
) -> float:
    """Try every support of this size whose lowest index is `first`.

    If the least residual is below `bound`, write its solution to `coef`. Return the lower of the two.
    Level d of `outside` holds the atoms, then y, less their parts in the span of the first d atoms chosen,
    so a support costs one pass over one atom.
    """
    count, rows = atoms.shape
    outside = np.empty((size, count + 1, rows))
    for j in range(first, count if size > 1 else first + 1):
        assign(outside[0, j], 1.0, atoms[j])
    assign(outside[0, count], 1.0, y)
    basis, triangle = np.empty((size, rows)), np.empty((size, size))
    weights, residual, unexplained = np.empty(size), np.empty(rows), np.empty(size)
    unexplained[0] = dot(y, y, rows)
    support, depth = np.empty(size, np.int64), 0
    support[0] = first - 1
    while depth > 0 or support[0] < first:
        support[depth] += 1
        if support[depth] > count - size + depth:
            depth -= 1
            continue
        atom = outside[depth, support[depth]]
        square = dot(atom, atom, rows)
        if square <= DEPENDENT**2:
            continue
        if depth < size - 1:
            for j in range(support[depth] + 1, count + 1):
                factor = dot(atom, outside[depth, j], rows) / square
                for i in range(rows):
                    outside[depth + 1, j, i] = outside[depth, j, i] - factor * atom[i]
            depth += 1
            support[depth] = support[depth - 1]
            unexplained[depth] = dot(outside[depth, count], outside[depth, count], rows)
        # This difference of squares cancels, so it only screens; the true residual decides.
        elif (1 - 1e-12) * unexplained[depth] - dot(
            atom, outside[depth, count], rows
        ) ** 2 / square < bound**2:
            _factorise(atoms, support, size, basis, triangle)
            least_squares(basis, triangle, size, y, weights, residual)
            length = np.sqrt(dot(residual, residual, rows))
            if length < bound and not (nonnegative and weights.min() < 0):
                bound = length
                coef[:] = 0.0
                for i in range(size):
                    coef[support[i]] = weights[i]
                if length**2 <= DEPENDENT**2 * unexplained[0]:
                    break
    return bound
