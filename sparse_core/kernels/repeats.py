"""Find the equal rows of a table in one pass."""

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.jit import inline_kernel, kernel

# 2⁶⁴ over the golden ratio: multiplying by it carries every bit of a key into the highest ones.
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


@inline_kernel
def _are_equal(design: Matrix, offset: Vector, row: int, other: int) -> bool:
    differences = int(offset[row] != offset[other])
    for j in range(design.shape[1]):
        differences += design[row, j] != design[other, j]
    return not differences


@kernel
def label_equal_rows(design: Matrix, offset: Vector, keys: Vector) -> tuple[Indices, Indices]:
    """Each row's label, and each label's first row. Only equal rows with equal keys share one.

    A key remembers just its latest label, so that keys which rounding has made equal cannot slow the search.
    """
    bits = int(np.log2(len(keys))) + 2
    latest, words = np.full(1 << bits, -1), keys.view(np.uint64)
    labels, first, count = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64), 0
    for row in range(len(keys)):
        slot = np.int64(words[row] * _SCATTER >> np.uint64(64 - bits))
        while latest[slot] >= 0 and words[latest[slot]] != words[row]:
            slot = (slot + 1) & (len(latest) - 1)
        if latest[slot] >= 0 and _are_equal(design, offset, row, latest[slot]):
            labels[row] = labels[latest[slot]]
        else:
            latest[slot], labels[row], first[count] = row, count, row
            count += 1
    return labels, first[:count]
