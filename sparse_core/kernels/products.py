"""Dense linear algebra for kernels. Thin products are our own: BLAS spends half of its time copying them."""

import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import get_cython_function_address

from sparse_core.arrays import Matrix, Vector
from sparse_core.kernels.jit import inline_kernel, kernel, lean_kernel

type Three = tuple[float, float, float]
# Columns are taken this many at a time, so that a piece is used again while it is in the cache.
# Buffers are 8 longer, since rows a power of two apart would compete for the same lines of it.
PIECE = 256
_MOST_ROWS_BY_TILES = 160
# An unsigned index is spared the test for counting from the end.
at = np.uint64


def bind_routine(library: str, name: str, arguments: int) -> types.ExternalFunction:
    """Bound by name, since a ctypes pointer cannot be cached and np.linalg takes seconds to compile."""
    binding.add_symbol(f"sparse_core_{name}", get_cython_function_address(f"scipy.linalg.{library}", name))
    return types.ExternalFunction(f"sparse_core_{name}", types.void(*[types.voidptr] * arguments))


_dsyrk, _dsyevd = bind_routine("cython_blas", "dsyrk", 10), bind_routine("cython_lapack", "dsyevd", 11)
# Our lower triangle is Fortran's upper one.
UPPER, _TRANSPOSED, _VECTORS = map(ord, "UTV")


@inline_kernel
def multiply_tile(
    left: Matrix, i: int, right: Matrix, j: int, start: int, size: int
) -> tuple[Three, Three, Three, Three]:
    """Products of four rows from left[i, start:] with three from right[j]. Past the end, the last repeats.

    Twelve sums and their inputs just fit the sixteen registers of AVX2.
    """
    last, end = len(left) - 1, len(right) - 1
    i0, i1, i2, i3 = at(i), at(min(i + 1, last)), at(min(i + 2, last)), at(min(i + 3, last))
    j0, j1, j2 = at(j), at(min(j + 1, end)), at(min(j + 2, end))
    ap = aq = ar = bp = bq = br = cp = cq = cr = dp = dq = dr = 0.0
    for k in range(at(size)):
        n = at(start) + k
        a, b, c, d = left[i0, n], left[i1, n], left[i2, n], left[i3, n]
        p, q, r = right[j0, k], right[j1, k], right[j2, k]
        ap, aq, ar = ap + a * p, aq + a * q, ar + a * r
        bp, bq, br = bp + b * p, bq + b * q, br + b * r
        cp, cq, cr = cp + c * p, cq + c * q, cr + c * r
        dp, dq, dr = dp + d * p, dq + d * q, dr + d * r
    return (ap, aq, ar), (bp, bq, br), (cp, cq, cr), (dp, dq, dr)


@inline_kernel
def _add_three(out: Matrix, i: int, j: int, sums: Three) -> None:
    out[at(i), at(j)] += sums[0]
    out[at(i), at(j + 1)] += sums[1]
    out[at(i), at(j + 2)] += sums[2]


@lean_kernel
def add_products(out: Matrix, left: Matrix, right: Matrix, start: int, size: int, lower: bool) -> None:
    """out += left[:, start : start + size] @ right[:, :size].T, or if `lower` just that triangle of it."""
    for i in range(0, len(left), 4):
        for j in range(0, min(i + 4, len(left)) if lower else len(right), 3):
            sums = multiply_tile(left, i, right, j, start, size)
            if i + 4 <= len(left) and j + 3 <= (i + 1 if lower else len(right)):
                _add_three(out, i, j, sums[0])
                _add_three(out, i + 1, j, sums[1])
                _add_three(out, i + 2, j, sums[2])
                _add_three(out, i + 3, j, sums[3])
                continue
            for row in range(i, min(i + 4, len(left))):
                for column in range(j, min(j + 3, row + 1 if lower else len(right))):
                    out[at(row), at(column)] += sums[row - i][column - j]


@kernel
def add_gram(out: Matrix, rows: Matrix, size: int) -> None:
    """Add the products of rows[:, :size] with each other to a lower triangle."""
    if len(rows) <= _MOST_ROWS_BY_TILES:
        add_products(out, rows, rows, 0, size, True)
        return
    letters, integers, one = np.empty(2, np.uint8), np.empty(4, np.int32), np.ones(1)
    letters[0], letters[1] = UPPER, _TRANSPOSED
    integers[0], integers[1], integers[2], integers[3] = len(rows), size, rows.shape[1], out.shape[1]
    count, length, width, stride = (
        integers.ctypes,
        integers[1:].ctypes,
        integers[2:].ctypes,
        integers[3:].ctypes,
    )
    _dsyrk(
        letters.ctypes,
        letters[1:].ctypes,
        count,
        length,
        one.ctypes,
        rows.ctypes,
        width,
        one.ctypes,
        out.ctypes,
        stride,
    )


@lean_kernel
def _load_four(values: Vector, k: int) -> tuple[float, float, float, float]:
    """Past the end they are zero."""
    left = len(values) - k
    return (
        values[k],
        values[k + 1] if left > 1 else 0.0,
        values[k + 2] if left > 2 else 0.0,
        values[k + 3] if left > 3 else 0.0,
    )


@lean_kernel
def multiply_piece(out: Matrix, left: Matrix, right: Matrix, start: int, size: int) -> None:
    """out[:, :size] = left @ right[:, start : start + size], four rows of `right` into three of `out`."""
    count, last = len(left), len(right) - 1
    for i in range(count):
        for n in range(size):
            out[i, n] = 0.0
    for k in range(0, len(right), 4):
        a, b = right[k, start:], right[min(k + 1, last), start:]
        c, d = right[min(k + 2, last), start:], right[min(k + 3, last), start:]
        for i in range(count % 3):
            row, p = out[i], _load_four(left[i], k)
            for n in range(size):
                row[n] += p[0] * a[n] + p[1] * b[n] + p[2] * c[n] + p[3] * d[n]
        for i in range(count % 3, count, 3):
            first, second, third = out[i], out[i + 1], out[i + 2]
            p, q, r = _load_four(left[i], k), _load_four(left[i + 1], k), _load_four(left[i + 2], k)
            for n in range(size):
                w, x, y, z = a[n], b[n], c[n], d[n]
                first[n] = first[n] + p[0] * w + p[1] * x + p[2] * y + p[3] * z
                second[n] = second[n] + q[0] * w + q[1] * x + q[2] * y + q[3] * z
                third[n] = third[n] + r[0] * w + r[1] * x + r[2] * y + r[3] * z


@kernel
def diagonalise(symmetric: Matrix) -> Vector:
    """Overwrite the matrix with its eigenvectors, one a row, and return their eigenvalues."""
    size = len(symmetric)
    values, work, indices = (
        np.empty(size),
        np.empty(1 + 2 * size * (size + 3)),
        np.empty(5 * size + 3, np.int32),
    )
    letters, integers = np.empty(2, np.uint8), np.empty(5, np.int32)
    letters[0], letters[1] = _VECTORS, UPPER
    integers[0], integers[1], integers[2], integers[3] = size, max(size, 1), len(work), len(indices)
    _dsyevd(
        letters.ctypes,
        letters[1:].ctypes,
        integers.ctypes,
        symmetric.ctypes,
        integers[1:].ctypes,
        values.ctypes,
        work.ctypes,
        integers[2:].ctypes,
        indices.ctypes,
        integers[3:].ctypes,
        integers[4:].ctypes,
    )
    return values
