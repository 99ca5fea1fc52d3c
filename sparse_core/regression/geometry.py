"""Least squares on two variables: where a contour touches the L1 diamond, and the ridge circle."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.optimize import brentq

from sparse_core.arrays import Matrix, Vector
from sparse_core.errors import InputError
from sparse_core.regression.fitting import exact_path
from sparse_core.regression.results import Path

_ANGLES = np.linspace(0, 2 * np.pi, 97)
CIRCLE = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
DIAMOND = np.array([[1.0, 0, -1, 0, 1], [0, 1, 0, -1, 0]])


@dataclass(frozen=True, eq=False)
class Plane:
    """The loss is its minimum plus ½‖root (β − least_squares)‖², with β on the scale of the penalty."""

    root: Matrix
    least_squares: Vector

    @cached_property
    def path(self) -> Path:
        # Two rows with the same loss as the data; the mean over two rows needs the factor √2.
        rows = np.sqrt(2) * self.root
        return exact_path(rows, rows @ self.least_squares, standardize=False, intercept=False)

    def lasso(self, lam: float) -> Vector:
        return self.path.at(lam).coef

    def distance(self, coef: Vector) -> float:
        return float(np.linalg.norm(self.root @ (coef - self.least_squares)))

    def contour(self, distance: float) -> Matrix:
        """The ellipse of coefficients at that distance, as a row of x and a row of y."""
        return self.least_squares[:, None] + distance * np.linalg.solve(self.root, CIRCLE)

    def ridge(self, distance: float) -> Vector:
        """The ridge solution on the contour at `distance`: the point of it that is nearest to the origin."""
        curvatures, axes = np.linalg.eigh(self.root.T @ self.root)
        rotated = axes.T @ self.least_squares

        def shrunk(share: float) -> Vector:
            """Ridge at the penalty share/(1 − share), in units of the largest curvature."""
            kept = (1 - share) * curvatures
            return axes @ (rotated * kept / (kept + share * curvatures[-1]))

        if distance <= self.distance(shrunk(0.0)) or distance >= self.distance(shrunk(1.0)):
            return shrunk(float(distance > self.distance(np.zeros(2)) / 2))
        return shrunk(brentq(lambda share: self.distance(shrunk(share)) - distance, 0, 1))


def build_two_variable_plane(
    pair: Matrix, y: Vector, standardize: bool = True, intercept: bool = True, weights: Vector | None = None
) -> Plane:
    """The problem of regressing `y` on the two columns of `pair` alone."""
    joint = np.column_stack([pair, y])
    moments = np.cov(joint.T, aweights=weights, bias=True)
    mean = np.average(joint, axis=0, weights=weights)
    sd = np.sqrt(np.diag(moments)[:2])
    if not intercept:
        moments += np.outer(mean, mean)
    is_constant = (sd <= 1e-14 * np.abs(mean[:2])).any()
    if is_constant or moments[0, 1] ** 2 >= (1 - 1e-10) * moments[0, 0] * moments[1, 1]:
        raise InputError(
            "One of these two variables is constant or a multiple of the other, so the contours are not "
            "ellipses. Choose another pair."
        )
    scale = sd if standardize else np.ones(2)
    gram = moments[:2, :2] / np.outer(scale, scale)
    return Plane(np.linalg.cholesky(gram).T, np.linalg.solve(gram, moments[:2, 2] / scale))


def select_feature_pair(
    columns: Sequence[int], plane_of: Callable[[Sequence[int]], Plane], lam: float
) -> Sequence[int]:
    """The pair that best shows a corner at `lam`: one coefficient is zero, and only through the penalty."""

    def contrast(pair: Sequence[int]) -> float:
        try:
            plane = plane_of(pair)
        except InputError:
            return -1.0
        coef, free = np.abs(plane.lasso(lam)), np.abs(plane.least_squares)
        return min(coef.max(), free[coef == 0].sum()) / (free.sum() or 1.0)

    return max(combinations(columns, 2), key=contrast, default=(0, 1))
