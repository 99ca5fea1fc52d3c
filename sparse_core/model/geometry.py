"""What a penalty looks like: its ball in two dimensions, and its thresholding rule."""

import numpy as np

from sparse_core.arrays import Matrix, Vector
from sparse_core.model.penalties import Penalty, Separable


def is_coupled(penalty: Penalty) -> bool:
    return not isinstance(penalty, Separable)


def compute_unit_ball(penalty: Penalty, lam: float, radius: float = 1.0) -> Matrix:
    """The outline of the pairs that cost as much as (radius, 0). Only some penalties change shape with λ."""
    if is_coupled(penalty):
        # Polygons with corners on the axes and diagonals. Total variation alone is an endless strip.
        corners = np.array([[1.0, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1], [1, 0]])
        cost = np.array([penalty.value(corner, 1.0) for corner in corners])
        return radius * corners * (cost[0] / cost.clip(cost[0] / 1000))[:, None]
    size = radius * np.linspace(0, 1, 25) ** 2
    cost = np.array([penalty.value(size[[i]], lam) for i in range(len(size))])
    share = np.linspace(0, 1, len(size))
    # A flat penalty reaches its full cost early; the tilt picks the first size at which it does.
    across = np.interp(share * cost[-1], cost * (1 + 1e-9 * share), size)
    quarter = np.vstack([[radius, 0], np.column_stack([across[::-1], across]), [0, radius]])
    half = np.vstack([quarter, quarter[::-1] * [-1, 1]])
    return np.vstack([half, -half])


def compute_thresholding_rule(penalty: Penalty, lam: float, estimates: Vector, neighbour: float) -> Vector:
    """What becomes of each least-squares estimate, beside one other whose estimate is `neighbour`."""
    if is_coupled(penalty):
        return np.array([penalty.prox(np.array([estimate, neighbour]), lam)[0] for estimate in estimates])
    return penalty.prox(estimates, lam)
