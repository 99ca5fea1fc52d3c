"""Extend a logarithmic grid of λ downwards, while a score that is being minimised may fall further."""

import numpy as np

from sparse_core.arrays import Vector

# Below this fraction of the first λ, correlations are mostly rounding error.
_MIN_RATIO = 1e-10
# The end of the grid is the range in which λ is within this factor of its last value.
_END_FACTOR = 1.4


def extend_grid(lambdas: Vector, count: int) -> Vector:
    """Return up to `count` further values with the same ratio; none once the grid is at its lower limit."""
    further = lambdas[-1] * (lambdas[-1] / lambdas[-2]) ** np.arange(1, count + 1)
    return further[further >= _MIN_RATIO * lambdas[0]]


def measure_final_decrease(lambdas: Vector, scores: Vector) -> float:
    """By how much the lowest score at the end of the grid is below the lowest before it."""
    is_end = lambdas < _END_FACTOR * lambdas[-1]
    return float(scores[~is_end].min(initial=scores[0]) - scores[is_end].min())
