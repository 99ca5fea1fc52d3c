"""A Cholesky factor that gains and loses rows, and the vector operations under it.

A factor is the lower triangle of the leading `size` rows of a square array.
"""

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.jit import inline_kernel, kernel, lean_kernel
from sparse_core.kernels.products import UPPER, Three, add_gram, at, bind_routine, multiply_tile

_dpotrf = bind_routine("cython_lapack", "dpotrf", 5)
# Up to this size, LAPACK spends longer on its blocks than they save.
_LARGEST_BY_TILES = 300


@lean_kernel
def dot(left: Vector, right: Vector, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += left[i] * right[i]
    return total


@lean_kernel
def add_multiple(out: Vector, multiple: float, values: Vector, size: int) -> None:
    for i in range(size):
        out[i] += multiple * values[i]


@lean_kernel
def count_nonzeros(values: Vector) -> int:
    count = 0
    for value in values:
        count += value != 0.0
    return count


@lean_kernel
def copy(out: Vector, values: Vector) -> None:
    """Slice assignment takes seconds to compile."""
    for i in range(len(out)):
        out[i] = values[i]


@lean_kernel
def close_gap(values: Indices, count: int, position: int) -> None:
    """Delete one of the first `count` values."""
    for i in range(position, count - 1):
        values[i] = values[i + 1]


@lean_kernel
def extend(out: Vector, last: Vector, before: Vector, share: float) -> None:
    """Go on from `last` by a share of the step that led there."""
    for i in range(len(out)):
        out[i] = last[i] + share * (last[i] - before[i])


@lean_kernel
def compute_extrapolation(lambdas: Vector, row: int) -> tuple[int, float]:
    """A path of groups is smooth enough for the last step to predict the next: its start, and its share."""
    if row < 2:
        return 0, 0.0
    return row - 2, min((lambdas[row - 1] - lambdas[row]) / (lambdas[row - 2] - lambdas[row - 1]), 1.0)


@lean_kernel
def dot_four(
    a: Vector, b: Vector, c: Vector, d: Vector, values: Vector, size: int
) -> tuple[float, float, float, float]:
    """Four rows at once read `values` once, and keep four sums in flight."""
    first = second = third = fourth = 0.0
    for i in range(size):
        first += a[i] * values[i]
        second += b[i] * values[i]
        third += c[i] * values[i]
        fourth += d[i] * values[i]
    return first, second, third, fourth


@lean_kernel
def _add_four(
    out: Vector, sign: float, matrix: Matrix, values: Vector, i: int, j: int, k: int, m: int, size: int
) -> None:
    a, b, c, d = matrix[i], matrix[j], matrix[k], matrix[m]
    first, second, third, fourth = sign * values[i], sign * values[j], sign * values[k], sign * values[m]
    for n in range(size):
        out[n] += first * a[n] + second * b[n] + third * c[n] + fourth * d[n]


@lean_kernel
def add_product(out: Vector, sign: float, symmetric: Matrix, values: Vector) -> None:
    """out += sign · symmetric @ values, at a cost in step with the non-zero values."""
    waiting = i = j = k = 0
    for m in range(len(values)):
        if values[m] != 0.0:
            waiting += 1
            if waiting == 4:
                _add_four(out, sign, symmetric, values, i, j, k, m, len(out))
                waiting = 0
            i, j, k = j, k, m
    for _ in range(waiting):
        add_multiple(out, sign * values[k], symmetric[k], len(out))
        j, k = i, j


@lean_kernel
def move_to(hessian: Matrix, target: Vector, coef: Vector, slopes: Vector) -> None:
    """Set `coef` to `target`, and keep `slopes` = b − H·coef in step."""
    for i in range(len(coef)):
        coef[i] -= target[i]
    add_product(slopes, 1.0, hessian, coef)
    copy(coef, target)


@inline_kernel
def _divide_three(factor: Matrix, i: int, j: int, known: Three, inverse: Three, below: Three) -> None:
    """Finish factor[i, j : j + 3], if there is such a row, given the corner above it."""
    if i < len(factor):
        row = at(i)
        first = (factor[row, at(j)] - known[0]) * inverse[0]
        second = (factor[row, at(j + 1)] - known[1] - first * below[0]) * inverse[1]
        third = (factor[row, at(j + 2)] - known[2] - first * below[1] - second * below[2]) * inverse[2]
        factor[row, at(j)], factor[row, at(j + 1)], factor[row, at(j + 2)] = first, second, third


@lean_kernel
def _factorise_by_tiles(factor: Matrix) -> bool:
    """Three columns at a time: take off what the earlier ones explain, then divide by their own corner."""
    size = len(factor)
    for j in range(0, size, 3):
        sums = multiply_tile(factor, j, factor, j, 0, j)
        for i in range(j, min(j + 3, size)):
            for column in range(j, i + 1):
                rest = factor[i, column] - sums[i - j][column - j]
                for k in range(j, column):
                    rest -= factor[i, k] * factor[column, k]
                factor[i, column] = np.sqrt(rest) if column == i else rest / factor[column, column]
            if not factor[i, i] > 0.0:
                return False
        if j + 3 >= size:
            break
        inverse = 1 / factor[j, j], 1 / factor[j + 1, j + 1], 1 / factor[j + 2, j + 2]
        below = factor[j + 1, j], factor[j + 2, j], factor[j + 2, j + 1]
        for i in range(j + 3, size, 4):
            sums = multiply_tile(factor, i, factor, j, 0, j)
            # A loop over the four would move the sums out of their registers.
            _divide_three(factor, i, j, sums[0], inverse, below)
            _divide_three(factor, i + 1, j, sums[1], inverse, below)
            _divide_three(factor, i + 2, j, sums[2], inverse, below)
            _divide_three(factor, i + 3, j, sums[3], inverse, below)
    return True


@kernel
def factorise(factor: Matrix, size: int) -> bool:
    """Turn a lower triangle into its factor, in place. False if it is not positive definite."""
    if size <= _LARGEST_BY_TILES:
        return _factorise_by_tiles(factor[:size])
    triangle = np.empty(1, np.uint8)
    triangle[0] = UPPER
    # The last integer receives the status.
    integers = np.empty(3, np.int32)
    integers[0], integers[1], integers[2] = size, factor.shape[1], 0
    _dpotrf(triangle.ctypes, integers.ctypes, factor.ctypes, integers[1:].ctypes, integers[2:].ctypes)
    return integers[2] == 0


@kernel
def multiply_rows(matrix: Matrix, chosen: Indices, out: Matrix) -> None:
    """Write the products of the chosen rows with each other into a lower triangle."""
    rows = np.empty((len(chosen), matrix.shape[1]))
    for k in range(len(chosen)):
        copy(rows[k], matrix[chosen[k]])
        for j in range(k + 1):
            out[k, j] = 0.0
    add_gram(out, rows, rows.shape[1])


@lean_kernel
def solve_lower(factor: Matrix, size: int, values: Vector) -> None:
    for i in range(size % 4):
        values[i] = (values[i] - dot(factor[i], values, i)) / factor[i, i]
    for i in range(size % 4, size, 4):
        a, b, c, d = factor[i], factor[i + 1], factor[i + 2], factor[i + 3]
        first, second, third, fourth = dot_four(a, b, c, d, values, i)
        first = (values[i] - first) / a[i]
        second = (values[i + 1] - second - b[i] * first) / b[i + 1]
        third = (values[i + 2] - third - c[i] * first - c[i + 1] * second) / c[i + 2]
        fourth = (values[i + 3] - fourth - d[i] * first - d[i + 1] * second - d[i + 2] * third) / d[i + 3]
        values[i], values[i + 1], values[i + 2], values[i + 3] = first, second, third, fourth


@lean_kernel
def solve_upper(factor: Matrix, size: int, values: Vector) -> None:
    for i in range(size - 4, -1, -4):
        a, b, c, d = factor[i], factor[i + 1], factor[i + 2], factor[i + 3]
        fourth = values[i + 3] / d[i + 3]
        third = (values[i + 2] - d[i + 2] * fourth) / c[i + 2]
        second = (values[i + 1] - d[i + 1] * fourth - c[i + 1] * third) / b[i + 1]
        first = (values[i] - d[i] * fourth - c[i] * third - b[i] * second) / a[i]
        values[i], values[i + 1], values[i + 2], values[i + 3] = first, second, third, fourth
        _add_four(values, -1.0, factor, values, i, i + 1, i + 2, i + 3, i)
    for i in range(size % 4 - 1, -1, -1):
        values[i] /= factor[i, i]
        add_multiple(values, -values[i], factor[i], i)


@lean_kernel
def solve(factor: Matrix, size: int, values: Vector) -> None:
    solve_lower(factor, size, values)
    solve_upper(factor, size, values)


@lean_kernel
def append_row(factor: Matrix, size: int, floor: float) -> bool:
    """Factor row `size`, which holds the matrix's new row. False if its pivot had to be raised to `floor`."""
    row = factor[size]
    solve_lower(factor, size, row)
    pivot = row[size] - dot(row, row, size)
    row[size] = np.sqrt(max(pivot, floor))
    return pivot > floor


@kernel
def remove_row(factor: Matrix, size: int, position: int) -> None:
    """Delete a row and column of the matrix, and restore the triangle by Givens rotations."""
    cosines, sines = np.empty(size), np.empty(size)
    for i in range(position, size - 1):
        source, row = factor[i + 1], factor[i]
        for j in range(position):
            row[j] = source[j]
        carried = source[position]
        for j in range(position, i):
            row[j] = cosines[j] * carried + sines[j] * source[j + 1]
            carried = cosines[j] * source[j + 1] - sines[j] * carried
        row[i] = np.sqrt(carried * carried + source[i + 1] * source[i + 1])
        cosines[i], sines[i] = carried / row[i], source[i + 1] / row[i]
