"""Read a denoised signal as levels and change points, and suggest its λ."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sparse_core.arrays import Indices, Vector, as_vector
from sparse_core.errors import InputError
from sparse_core.sensing.denoising import denoise_tv

# The median of |z − z′| for independent standard normals.
_MEDIAN_DIFFERENCE = 0.9539


@dataclass(frozen=True)
class ChangePoints:
    """Where a denoised signal jumps: the first index of each new level, and the levels on either side."""

    index: Indices
    before: Vector
    after: Vector


def change_points(x: Vector) -> ChangePoints:
    index = np.flatnonzero(np.diff(x)) + 1
    return ChangePoints(index, x[index - 1], x[index])


def segment_means(y: Vector, starts: Indices) -> Vector:
    """Each value replaced by the plain mean between its change points `starts`, free of shrinkage."""
    edges = np.r_[0, starts, len(y)]
    return np.repeat(np.add.reduceat(y, edges[:-1]) / np.diff(edges), np.diff(edges))


def flattening_lambda(y: ArrayLike) -> float:
    """The least lam at which the denoised signal is constant."""
    signal = as_vector(y, "y")
    return float(np.abs(np.cumsum(signal - signal.mean())).max())


def estimate_noise_sd(y: Vector) -> float:
    """The noise's standard deviation, from differences of neighbours, which a few jumps hardly move."""
    steps = np.abs(np.diff(y))
    return float((np.median(steps) or steps.mean()) / _MEDIAN_DIFFERENCE)


def denoising_lambdas(y: Vector, count: int = 80) -> Vector:
    """Increasing values, from one that leaves nearly all the noise to one that leaves nothing."""
    if len(y) < 2 or np.ptp(y) == 0:
        raise InputError("The signal never changes, so it has no change points. Choose another column.")
    top = 1.1 * flattening_lambda(y)
    return np.geomspace(min(estimate_noise_sd(y) / 20, top / 100), top, count)


def compute_segment_bic(y: Vector, means: Vector, jumps: int, noise: float) -> float:
    """It counts a place and a level for each jump."""
    return float(np.sum(((y - means) / noise) ** 2) + 2 * jumps * np.log(len(y)))


def suggest_lambda(y: Vector, lambdas: Vector) -> float:
    """The least λ whose segments have the best BIC."""
    noise = estimate_noise_sd(y)

    def criterion(lam: float) -> float:
        starts = change_points(denoise_tv(y, lam)).index
        return compute_segment_bic(y, segment_means(y, starts), len(starts), noise)

    return float(min(np.sort(lambdas), key=criterion))


def draw_step_signal(
    length: int = 300, jumps: int = 5, noise: float = 0.5, seed: int = 0
) -> tuple[Vector, Vector]:
    """A noisy signal and its truth, which jumps up and down in turn by 1 to 3 at irregular places."""
    if not 0 <= 2 * jumps < length:
        raise InputError(f"{jumps} jumps do not fit in {length} points. Use fewer jumps.")
    rng = np.random.default_rng(seed)
    places = (np.arange(jumps) + 1 + rng.uniform(-0.25, 0.25, jumps)) * length / (jumps + 1)
    steps = np.zeros(length)
    steps[places.astype(int)] = rng.uniform(1, 3, jumps) * (-1) ** np.arange(jumps)
    truth = steps.cumsum()
    return truth + noise * rng.standard_normal(length), truth
