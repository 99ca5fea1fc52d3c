"""What the solvers pass around: solutions at several λ, and trials that await their certificate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from sparse_core.arrays import Array, Indices, Matrix, Vector
from sparse_core.model.forms import Form


@dataclass(frozen=True)
class PathSolutions:
    """Solutions at decreasing λ, one a row, that are zero outside `coordinates`."""

    lambdas: Vector
    coordinates: Indices
    coef: Matrix
    # Coefficients on the basis of what is not penalised.
    base: Matrix
    loss: Vector
    # The relative duality gap, or for a non-convex penalty the stationarity residual.
    error: Vector

    def __getitem__(self, rows: slice | Indices) -> PathSolutions:
        return PathSolutions(
            self.lambdas[rows],
            self.coordinates,
            self.coef[rows],
            self.base[rows],
            self.loss[rows],
            self.error[rows],
        )

    def on(self, coordinates: Indices, size: int, row: int | slice = -1) -> Array:
        """The coefficients of a row, or of several, at other coordinates, out of `size` in all."""
        if coordinates is self.coordinates:
            return self.coef[row].copy()
        position = np.full(size, len(self.coordinates))
        position[self.coordinates] = np.arange(len(self.coordinates))
        coef = self.coef[row]
        return np.concatenate([coef, np.zeros((*coef.shape[:-1], 1))], axis=-1).take(
            position[coordinates], -1
        )


def join(parts: Sequence[PathSolutions]) -> PathSolutions:
    if len(parts) == 1:
        return parts[0]
    used = [part.coef.any(axis=0) for part in parts]
    coordinates = np.unique(
        np.concatenate([part.coordinates[mask] for part, mask in zip(parts, used, strict=True)])
    )
    lambdas = np.concatenate([part.lambdas for part in parts])
    coef, row = np.zeros((len(lambdas), len(coordinates))), 0
    for part, mask in zip(parts, used, strict=True):
        coef[row : row + len(part.coef), coordinates.searchsorted(part.coordinates[mask])] = part.coef[
            :, mask
        ]
        row += len(part.coef)
    base, loss, error = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("base", "loss", "error")
    )
    return PathSolutions(lambdas, coordinates, coef, base, loss, error)


@dataclass(frozen=True)
class CandidateSolutions:
    """Solutions on a working set, with the dual points by which they are judged on all columns."""

    lambdas: Vector
    coef: Matrix
    base: Matrix
    loss: Vector
    # Weighted residuals, of shape (λ, outputs, rows).
    dual: Array
    # The loss's part of the gap, once each dual point is scaled by the given factor.
    loss_gap: Callable[[Vector], Vector]
    multipliers: Matrix | None = None


@dataclass(frozen=True)
class Request:
    """Solutions are wanted on the working set `part`: at most `rows`, on the way down through `lambdas`."""

    part: Form
    is_whole: bool
    lambdas: Vector
    rows: int
    tolerance: float
    # The latest stretches that passed their check.
    history: Sequence[PathSolutions]
    # Solutions at the next λ that failed theirs, and so are near the right ones.
    rejected: PathSolutions | None

    @property
    def recent(self) -> PathSolutions:
        """The last two solutions, or the only one."""
        last = self.history[-1]
        return last[-2:] if len(last.lambdas) > 1 else join([points[-1:] for points in self.history])


class Stepper(Protocol):
    """A way to carry the solution on a working set down the path."""

    # The least number of coefficients, beyond the non-zero ones, that it wants in the working set.
    spare: ClassVar[int]
    # And the least as a share of the non-zero ones.
    headroom: ClassVar[float]
    # It also wants each unit whose entry λ is heading above this share of λ.
    likely: ClassVar[float]
    # Whether a smaller tolerance makes its solutions any better.
    iterates: ClassVar[bool]

    def advance(self, request: Request) -> CandidateSolutions: ...
