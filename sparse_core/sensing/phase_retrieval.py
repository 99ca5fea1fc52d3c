"""Recover a non-negative density f from photon counts N ~ Poisson(|F|²), where F is its unitary DFT.

The sparse estimate minimises Σ(|F|² − N ln|F|²) + Σρf over f ≥ 0, which is Ikeda and Kono's MAP problem.
The shape of ρ and the search are this project's own.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft, optimize, special

from sparse_core.arrays import Matrix, Vector, as_matrix
from sparse_core.cancellation import checkpoint
from sparse_core.errors import ConvergenceWarning, InputError
from sparse_core.kernels.phase_steps import (
    DARK,
    apply_hio_update,
    apply_poisson_prox,
    impose_amplitudes,
    threshold_pictures,
)
from sparse_core.sensing.diffraction import compute_radial_distance

# Pictures or their half spectra, one for each restart. Searches run in single precision.
type Stack = NDArray[Any]

STRENGTH = 0.6
RESTARTS = 6
_MAX_PIXELS, _MAX_RESTARTS = 512 * 512, 64
_SEARCH_STEPS, _SETTLING_STEPS = 140, 140
_STATIONARY = 1e-2


@dataclass(frozen=True)
class Retrieval:
    """The restart with the lowest objective. The problem is not convex, so it is a local solution.

    `objectives` has each restart's, and `objective` the winner's after its final descent. `stationarity` is
    the size of the projected gradient there; it is None for hybrid input-output, which descends nothing.
    """

    density: Matrix
    objectives: Vector
    objective: float
    stationarity: float | None = None

    @property
    def stopped_short(self) -> bool:
        return self.stationarity is not None and self.stationarity > _STATIONARY


@dataclass(frozen=True)
class _Pattern:
    """Counts on half of the spectrum: a real density has |F(k)| = |F(−k)|, so opposite pixels are pooled."""

    counts: Stack
    weight: Stack
    distance: Stack  # Of each pixel of the picture from its centre, in radii of the object.

    @cached_property
    def multiplicity(self) -> Stack:
        """How many detector pixels each entry stands for."""
        column = np.arange(self.counts.shape[1])
        return self.weight * np.where(2 * column % self.distance.shape[1] == 0, 1, 2)

    @cached_property
    def amplitude(self) -> float:
        """The density of a uniform disc that scatters as many photons."""
        return float(np.sqrt(np.sum(self.multiplicity * self.counts) / np.sum(self.distance <= 1)))

    def random_starts(self, restarts: int, seed: int) -> Stack:
        if not 1 <= restarts <= _MAX_RESTARTS:
            raise InputError(f"Ask for 1 to {_MAX_RESTARTS} restarts, not {restarts}.")
        noise = np.random.default_rng(seed).random((restarts, *self.distance.shape), dtype=np.float32)
        return noise * (self.distance <= 1) * self.amplitude

    def spectrum(self, pictures: Stack) -> Stack:
        return fft.rfft2(pictures, norm="ortho")

    def picture(self, spectra: Stack) -> Stack:
        return fft.irfft2(spectra, self.distance.shape, norm="ortho")

    def deviance(self, intensity: Stack) -> Stack:
        """The negative log-likelihood above that of a perfect fit."""
        return np.sum(self.multiplicity * special.kl_div(self.counts, intensity), axis=(-2, -1))


def _read_pattern(counts: ArrayLike, seen: ArrayLike | None, radius: float | None) -> _Pattern:
    detector = as_matrix(counts, "counts")
    mask = np.ones_like(detector) if seen is None else as_matrix(seen, "seen") != 0
    if mask.shape != detector.shape:
        raise InputError(f"seen has shape {mask.shape} and counts {detector.shape}. Give them one shape.")
    if detector.size > _MAX_PIXELS or min(detector.shape) < 4:
        raise InputError(f"The pattern is {detector.shape}. Crop or bin it to between 4 x 4 and 512 x 512.")
    detector = detector * mask
    if detector.min() < 0 or detector.max() > 1e12:
        raise InputError("Photon counts must lie between 0 and 1e12. Mask bad pixels with `seen`.")
    if detector.sum() < 1:
        raise InputError("No photon reached the detector. Raise the photon budget or mask fewer pixels.")
    radius = min(detector.shape) / 4 if radius is None else radius
    if not 1 <= radius < np.inf:
        raise InputError(f"The object's radius must be at least 1 pixel, not {radius}.")

    def pooled(values: Stack) -> Stack:
        corner = fft.ifftshift(values).astype(np.float32)
        return (corner + np.roll(corner[::-1, ::-1], 1, axis=(0, 1)))[:, : values.shape[1] // 2 + 1] / 2

    weight = pooled(mask)
    distance = (compute_radial_distance(detector.shape) / radius).astype(np.float32)
    return _Pattern(pooled(detector) / np.maximum(weight, 0.5), weight, distance)


def _flatten_stack(stack: Stack) -> Stack:
    return np.reshape(stack, (len(stack), -1), copy=False)


def _run_admm(pattern: _Pattern, density: Stack, couplings: Stack, thresholds: Stack, hold: bool) -> Stack:
    """ADMM between the likelihood's proximal step on the spectrum and a soft threshold on the picture.

    A weak coupling roams as hybrid input-output does, and a strong one settles. Unless `hold` is set, the
    threshold is a prior's weight, and is divided by the coupling. `couplings` has a row for each step.
    """
    scales, carries = np.ones_like(couplings), np.ones_like(couplings)
    if not hold:
        scales, carries[:-1] = 1 / couplings, couplings[:-1] / couplings[1:]
    pictures, density, dual = density, np.empty_like(density), np.zeros_like(density)
    counts, weight = pattern.counts.ravel(), pattern.weight.ravel()
    for coupling, scale, carry in zip(couplings, scales, carries, strict=True):
        checkpoint()
        spectra = pattern.spectrum(pictures)
        apply_poisson_prox(_flatten_stack(spectra), counts, weight, coupling)
        pictures = pattern.picture(spectra)
        threshold_pictures(
            _flatten_stack(pictures),
            _flatten_stack(density),
            _flatten_stack(dual),
            thresholds.ravel(),
            scale,
            carry,
        )
    return density


def _run_lbfgs(pattern: _Pattern, prior: Matrix, start: Matrix) -> tuple[Matrix, float, float]:
    """Run L-BFGS-B to a stationary point; return it, its objective and its stationarity."""

    def objective(flat: Vector) -> tuple[float, Vector]:
        checkpoint()
        spectrum = pattern.spectrum(flat.reshape(start.shape))
        intensity = np.abs(spectrum) ** 2 + DARK
        slope = 2 * pattern.picture(pattern.weight * (1 - pattern.counts / intensity) * spectrum) + prior
        return float(pattern.deviance(intensity) + prior.ravel() @ flat), slope.ravel()

    options = {"gtol": _STATIONARY / 10, "ftol": 0, "maxiter": 3000, "maxcor": 5, "maxls": 60}
    bounds = optimize.Bounds(0, np.inf)
    end = optimize.minimize(
        objective, start.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    stationarity = float(np.abs(np.minimum(end.jac, end.x)).max())
    return end.x.reshape(start.shape), end.fun, stationarity


def retrieve_phase(
    counts: ArrayLike,
    seen: ArrayLike | None = None,
    radius: float | None = None,
    strength: float = STRENGTH,
    restarts: int = RESTARTS,
    seed: int = 0,
) -> Retrieval:
    """The MAP density under the prior ρ = strength · (1 + (r/radius)²), at distance r from the centre.

    `counts` has zero frequency in its middle, and pixels where `seen` is false are left out. `radius` is
    roughly the object's, in pixels: by default a quarter of the picture's side.
    """
    pattern = _read_pattern(counts, seen, radius)
    if not 0 <= strength <= 100:
        raise InputError(f"The prior's strength must lie between 0 and 100, not {strength}.")
    densities = pattern.random_starts(restarts, seed)
    # The prior alone is too gentle to gather a random start, so the search begins inside a soft wall.
    wall = 0.5 * pattern.amplitude * np.minimum(pattern.distance, 10) ** 8
    roaming = np.geomspace(np.geomspace(0.06, 0.4, restarts), 1, _SEARCH_STEPS, dtype=np.float32)
    densities = _run_admm(pattern, densities, roaming, wall, hold=True)
    prior = float(strength) * (1 + pattern.distance**2)
    # A first threshold near the density itself would wipe the picture out.
    first = max(1.5, 8 * strength / pattern.amplitude)
    settling = np.geomspace(np.full(restarts, first), 10 * first, _SETTLING_STEPS, dtype=np.float32)
    densities = _run_admm(pattern, densities, settling, prior, hold=False).astype(float)

    objectives = pattern.deviance(np.abs(pattern.spectrum(densities)) ** 2 + DARK)
    objectives += np.sum(prior * densities, axis=(1, 2))
    density, objective, stationarity = _run_lbfgs(pattern, prior, densities[objectives.argmin()])
    result = Retrieval(density, objectives, objective, stationarity)
    if result.stopped_short:
        message = f"Phase retrieval stopped at a slope of {stationarity:.1e}. Try another seed."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return result


def hybrid_input_output(
    counts: ArrayLike,
    seen: ArrayLike | None = None,
    radius: float | None = None,
    feedback: Sequence[float] = (0.15, 0.2, 0.25, 0.3, 0.4, 0.6),
    seed: int = 0,
) -> Retrieval:
    """Fienup's method for a non-negative object in a disc, finished by error reduction.

    There is one restart for each feedback β, and the one that best fits the measured amplitudes wins.
    """
    pattern = _read_pattern(counts, seen, radius)
    guesses = pattern.random_starts(len(feedback), seed)
    beta = np.array(feedback, dtype=np.float32)
    if not ((beta > 0) & (beta <= 1)).all():
        raise InputError(f"Each feedback must be above 0 and at most 1, not {feedback}.")
    measured = np.sqrt(pattern.counts)
    free, inside = (mask.astype(np.float32).ravel() for mask in (pattern.weight == 0, pattern.distance <= 1))
    for step in range(_SEARCH_STEPS + _SETTLING_STEPS):
        checkpoint()
        spectra = pattern.spectrum(guesses)
        impose_amplitudes(_flatten_stack(spectra), measured.ravel(), free)
        outputs = pattern.picture(spectra)
        apply_hio_update(
            _flatten_stack(guesses), _flatten_stack(outputs), inside, beta, np.float32(step < _SEARCH_STEPS)
        )
    misfits = np.sum(pattern.multiplicity * (np.abs(pattern.spectrum(guesses)) - measured) ** 2, axis=(1, 2))
    return Retrieval(guesses[misfits.argmin()].astype(float), misfits, float(misfits.min()))
