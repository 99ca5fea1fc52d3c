"""A simulated diffraction experiment, and the score of a reconstruction against its object."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from sparse_core.arrays import Mask, Matrix, as_matrix
from sparse_core.errors import InputError

SIZE = 48
MAX_ATOMS = 20
_ATOM_RADIUS, _ATOM_SPACING = 2.0, 3.2


@dataclass(frozen=True)
class Experiment:
    """The object, scaled so that Σ density² is the photon budget, and what the detector saw of it."""

    density: Matrix
    counts: Matrix
    seen: Mask


def compute_radial_distance(shape: tuple[int, ...]) -> Matrix:
    return np.hypot(np.arange(shape[0])[:, None] - shape[0] // 2, np.arange(shape[1]) - shape[1] // 2)


def molecule(atoms: int = 10, seed: int = 0) -> Matrix:
    """Round atoms of unequal weight, scattered over a disc half as wide as the picture."""
    if not 1 <= atoms <= MAX_ATOMS:
        raise InputError(f"The molecule has room for 1 to {MAX_ATOMS} atoms, not {atoms}.")
    rng = np.random.default_rng(seed)
    plane = np.arange(SIZE)[:, None] + 1j * np.arange(SIZE) - SIZE // 2 * (1 + 1j)
    # The places on offer are finer than the pixels, so that atoms do not line up with them.
    free = 0.43 * plane.ravel()
    free = free[np.abs(free) <= SIZE / 4 - _ATOM_RADIUS]
    density = np.zeros((SIZE, SIZE))
    for _ in range(atoms):
        centre = rng.choice(free)
        free = free[np.abs(free - centre) > _ATOM_SPACING]
        density += rng.uniform(0.6, 1) * np.maximum(1 - np.abs((plane - centre) / _ATOM_RADIUS) ** 2, 0) ** 2
    return density


def diffract(density: ArrayLike, photons: float, masked_radius: float = 0.0, seed: int = 0) -> Experiment:
    """Poisson counts with mean |F|², zero frequency in the middle. The beam stop takes its share."""
    shape = as_matrix(density, "density")
    if shape.min() < 0 or shape.max() == 0:
        raise InputError("The density must be 0 or more everywhere, and above 0 somewhere.")
    if not 0 < photons <= 1e12:
        raise InputError(f"The photon budget must be above 0 and at most 1e12, not {photons}.")
    shape = shape / shape.max()
    scaled = shape * np.sqrt(photons / np.sum(shape**2))
    intensity = np.abs(fft.fftshift(fft.fft2(scaled, norm="ortho"))) ** 2
    seen = compute_radial_distance(shape.shape) >= masked_radius
    return Experiment(scaled, np.random.default_rng(seed).poisson(intensity) * seen.astype(float), seen)


def align(estimate: Matrix, truth: Matrix) -> Matrix:
    """The shift or half-turn of the estimate that is nearest the truth. All of them diffract alike."""
    turns = np.array([estimate, estimate[::-1, ::-1]])
    overlap = fft.irfft2(fft.rfft2(truth) * fft.rfft2(turns).conj(), truth.shape)
    turn, down, across = np.unravel_index(overlap.argmax(), overlap.shape)
    return np.roll(turns[turn], (down, across), axis=(0, 1))


def aligned_error(estimate: Matrix, truth: Matrix) -> float:
    """‖estimate − truth‖ / ‖truth‖ after alignment. An empty picture scores 1."""
    return float(np.linalg.norm(align(estimate, truth) - truth) / np.linalg.norm(truth))
