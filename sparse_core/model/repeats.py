"""Rows with the same predictors, which a likelihood sees only through their total weight and mean response.

A table of categories and counts has few distinct rows, however long it is.
"""

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.repeats import label_equal_rows

# Pooling costs about as much as one Newton step, so it must save more than that.
_LEAST_SAVING = 0.1


def find_repeats(design: Matrix, offset: Vector) -> tuple[Indices, Indices] | None:
    """For each row a label that only its equals share, and each label's first row. None if few repeat."""
    # No whole-number combination of these cosines vanishes, so rows of indicators get different keys.
    keys = design @ np.cos(np.arange(1, design.shape[1] + 1)) + offset
    labels, first = label_equal_rows(design, offset, keys)
    return (labels, first) if len(first) <= (1 - _LEAST_SAVING) * len(labels) else None
