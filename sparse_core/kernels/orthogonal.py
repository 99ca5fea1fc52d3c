"""A QR factorisation that grows by one vector at a time: vector i is Σⱼ triangle[i, j]·basis[j]."""

import numpy as np

from sparse_core.arrays import Matrix, Vector
from sparse_core.kernels.cholesky import add_multiple, dot
from sparse_core.kernels.jit import lean_kernel

# A vector with less than this share of its length outside a span counts as lying in it.
DEPENDENT = 1e-10


@lean_kernel
def assign(target: Vector, factor: float, source: Vector) -> None:
    for i in range(len(target)):
        target[i] = factor * source[i]


@lean_kernel
def extend_basis(basis: Matrix, triangle: Matrix, size: int, vector: Vector) -> bool:
    """Add `vector` after the first `size`, unless it lies in their span."""
    if size == len(basis):
        return False
    new = basis[size]
    assign(new, 1.0, vector)
    triangle[size, :size] = 0.0
    original = length = np.sqrt(dot(new, new, len(new)))
    for _ in range(2):
        for i in range(size):
            overlap = dot(basis[i], new, len(new))
            triangle[size, i] += overlap
            add_multiple(new, -overlap, basis[i], len(new))
        length = np.sqrt(dot(new, new, len(new)))
        # Only heavy cancellation spoils orthogonality, and a second pass restores it.
        if length > 0.1 * original:
            break
    if length <= DEPENDENT * original:
        return False
    triangle[size, size] = length
    for i in range(len(new)):
        new[i] /= length
    return True


@lean_kernel
def back_substitute(triangle: Matrix, size: int, values: Vector) -> None:
    """Turn coordinates in the basis into weights of the original vectors, in place."""
    for i in range(size - 1, -1, -1):
        values[i] /= triangle[i, i]
        add_multiple(values, -values[i], triangle[i], i)


@lean_kernel
def least_squares(
    basis: Matrix, triangle: Matrix, size: int, y: Vector, weights: Vector, residual: Vector
) -> None:
    """Fit y by the first `size` vectors, and write their weights and the residual."""
    assign(residual, 1.0, y)
    for i in range(size):
        weights[i] = dot(basis[i], residual, len(y))
        add_multiple(residual, -weights[i], basis[i], len(y))
    back_substitute(triangle, size, weights)
