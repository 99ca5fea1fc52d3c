"""Copy chosen rows and columns of a matrix, in one pass where NumPy takes several."""

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.jit import kernel, lean_kernel


@lean_kernel
def gather(out: Vector, values: Vector, positions: Indices, size: int) -> None:
    for i in range(size):
        # Unsigned, so that numba leaves out its test for a negative index.
        out[i] = values[np.uint64(positions[i])]


@kernel
def gather_columns(matrix: Matrix, columns: Indices) -> Matrix:
    out = np.empty((len(matrix), len(columns)))
    for row in range(len(matrix)):
        gather(out[row], matrix[row], columns, len(columns))
    return out


@kernel
def extend_gram(old: Matrix, positions: Indices, new: Indices, fresh: Matrix) -> Matrix:
    """A Gram matrix whose rows `new` are `fresh`. The rest come from `positions` in the old one."""
    size = len(positions)
    gram, present = np.empty((size, size)), positions.copy()
    for k in range(len(new)):
        present[new[k]] = 0
        for j in range(size):
            gram[new[k], j] = fresh[k, j]
    for i in range(size):
        if positions[i] >= 0:
            gather(gram[i], old[positions[i]], present, size)
            for k in range(len(new)):
                gram[i, new[k]] = fresh[k, i]
    return gram


@lean_kernel
def gather_transposed(matrix: Matrix, columns: Indices, out: Matrix, slots: Indices) -> None:
    """Each chosen column becomes its slot's row of `out`. A few rows at a time stay in the cache."""
    for start in range(0, len(matrix), 64):
        piece = matrix[start : start + 64]
        for k in range(len(columns)):
            target, column = out[slots[k], start : start + 64], np.uint64(columns[k])
            for row in range(len(piece)):
                target[row] = piece[row, column]
