"""The posterior of one or two coefficients while the others are held still: small enough to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparse_core.arrays import Array, Matrix, Vector
from sparse_core.bayes.mode import normalise_row_weights
from sparse_core.bayes.priors import Prior
from sparse_core.errors import InputError
from sparse_core.regression.linear_model import Fit

# Multiples of a width, close together near 0, where a density may have a corner.
_SPREAD = 6 * np.linspace(-1, 1, 41) * np.abs(np.linspace(-1, 1, 41))
# A normal density in two dimensions keeps 99.8% of its mass within this fall of its logarithm.
_VISIBLE_FALL = 6.2


@dataclass(frozen=True)
class Slice:
    """A Gaussian likelihood in standardised coefficients: mean loss = ½βᵀ·gram·β − slope·β + constant."""

    gram: Matrix
    slope: Vector
    rows: int

    @cached_property
    def centre(self) -> Vector:
        """Where the likelihood peaks."""
        return np.linalg.inv(self.gram) @ self.slope

    def standard_errors(self, noise_sd: float) -> Vector:
        return noise_sd * np.sqrt(np.diag(np.linalg.inv(self.gram)) / self.rows)

    def misfit(self, coef: Array, noise_sd: float) -> Array:
        """−log likelihood, less its least value. The last axis of `coef` runs over the coefficients."""
        away = coef - self.centre
        return self.rows * np.sum(away @ self.gram * away, axis=-1) / (2 * noise_sd**2)


def take_slice(
    X: Matrix, y: Vector, held: Fit, columns: Sequence[int], weights: Vector | None = None
) -> Slice:
    """The likelihood of `columns`, with the other coefficients as in `held`. `y` is net of any offset."""
    columns = list(columns)
    share = normalise_row_weights(len(y), weights)
    scaled = (X[:, columns] - share @ X[:, columns]) / held.scale[columns]
    gram = scaled.T * share @ scaled
    if np.linalg.det(gram) < 1e-6:
        raise InputError("These variables repeat each other, so the likelihood has no peak. Choose others.")
    return Slice(
        gram,
        scaled.T @ (share * (y - held.linear(X, offset=0))) + gram @ held.standardized_coef[columns],
        len(y),
    )


def rank_columns_for_display(X: Matrix, y: Vector, held: Fit, forced: Sequence[int]) -> list[int]:
    """The columns that have a prior, led by a telling pair: one held at 0, and the smallest that is not."""
    columns = np.setdiff1d(np.flatnonzero(held.scale), forced)
    residual = y - held.linear(X, offset=0)
    pull = np.abs((residual - residual.mean()) @ X)[columns] / held.scale[columns]
    size = np.abs(held.standardized_coef[columns])
    # A copy of a selected column feels the full λ, and would make a degenerate pair with it.
    pull[pull > 0.9 * len(y) * held.lam] = 0
    zeros = columns[size == 0][np.argsort(-pull[size == 0])]
    selected = columns[size > 0][np.argsort(size[size > 0])]
    return np.concatenate([zeros[:1], selected, zeros[1:]]).tolist()


@dataclass(frozen=True)
class SlicePosterior:
    """Prior × likelihood on a slice, at one σ and φ."""

    likelihood: Slice
    prior: Prior
    noise_sd: float
    scale: float

    @property
    def lam(self) -> float:
        return self.prior.lam(self.noise_sd, self.scale, self.likelihood.rows)

    def cost(self, coef: Array) -> Array:
        """−log posterior, up to a constant."""
        return self.likelihood.misfit(coef, self.noise_sd) + self.prior.cost(coef, self.scale).sum(axis=-1)

    @cached_property
    def mode(self) -> Vector:
        """The highest peak. The L1/2 prior has one on each axis as well as one between them."""
        on_axes = np.diag(self.prior.penalty.prox(self.likelihood.slope, self.lam))
        peaks = np.vstack([on_axes, self._inner_peaks()]) if len(on_axes) == 2 else on_axes
        return peaks[self.cost(peaks).argmin()]

    def _inner_peaks(self) -> Matrix:
        """A candidate in each quadrant: least squares under the penalty's slope, repeated to settle."""
        signs = np.array([[1.0, 1], [1, -1], [-1, 1], [-1, -1]])
        gram, centre, prior = self.likelihood.gram, self.likelihood.centre, self.prior
        if prior.power == 2:
            return self.likelihood.slope[None] @ np.linalg.inv(gram + self.lam * np.eye(2))
        pull = self.lam * prior.power * np.linalg.inv(gram)
        size = np.full((4, 2), np.abs(centre).sum())
        for _ in range(1 if prior.power == 1 else 30):
            size = np.abs(centre - signs * size.clip(1e-100) ** (prior.power - 1) @ pull)
        return signs * size

    def _axes(self) -> list[Vector]:
        """For each coefficient, points that crowd around the mode, the likelihood's peak and zero."""
        errors = self.likelihood.standard_errors(self.noise_sd)
        narrow = 1 / (1 / errors + 1 / (2 * self.scale))
        return [
            np.sort([*(mode + width * _SPREAD), *(centre + error * _SPREAD[::2]), *(width * _SPREAD[::2])])
            for mode, width, centre, error in zip(
                self.mode, narrow, self.likelihood.centre, errors, strict=True
            )
        ]

    def curve(self) -> tuple[Vector, Vector]:
        """Points along one coefficient, and the density there as a share of its peak."""
        [points] = self._axes()
        return points, np.exp(self.cost(self.mode) - self.cost(points[:, None]))

    def mean(self) -> float:
        """The mean of one coefficient, by quadrature."""
        [coarse] = self._axes()
        points = np.interp(np.arange(0, len(coarse) - 1, 0.125), np.arange(len(coarse)), coarse)
        density = np.exp(self.cost(self.mode) - self.cost(points[:, None]))
        return float(np.trapezoid(points * density, points) / np.trapezoid(density, points))

    def _fall(self, axes: Sequence[Vector]) -> Matrix:
        return self.cost(np.stack(np.meshgrid(*axes), axis=-1)) - self.cost(self.mode)

    def surface(self, points: int = 25) -> tuple[Vector, Vector, Matrix]:
        """A grid over the posterior of two coefficients, and its logarithm's fall from the peak."""
        axes = self._axes()
        visible = self._fall(axes) < _VISIBLE_FALL
        grids = []
        for axis, seen, mode in zip(axes, (visible.any(axis=0), visible.any(axis=1)), self.mode, strict=True):
            first, last = np.flatnonzero(seen)[[0, -1]]
            low, high = axis[max(first - 1, 0)], axis[min(last + 1, len(axis) - 1)]
            even = np.linspace(low, high, points)
            # The ridge along an axis must lie on the grid.
            even[np.abs(even - mode).argmin()] = mode
            even[np.abs(even).argmin()] *= not low < 0 < high
            grids.append(even)
        return grids[0], grids[1], self._fall(grids)
