"""The steps of phase retrieval between its Fourier transforms, in place. Each restart is a row of pixels."""

import numpy as np
from numpy.typing import NDArray

from sparse_core.kernels.jit import lean_kernel

type Floats = NDArray[np.float32]
type Spectra = NDArray[np.complex64]

# Keeps the logarithm finite, and is far below one photon on the whole detector.
DARK = 1e-9


@lean_kernel
def _compute_magnitude(value: np.complex64) -> np.float32:
    size: np.float32 = np.sqrt(value.real * value.real + value.imag * value.imag) + np.float32(DARK)
    return size


@lean_kernel
def apply_poisson_prox(spectra: Spectra, counts: Floats, weight: Floats, couplings: Floats) -> None:
    """The Poisson likelihood's proximal step: each amplitude becomes the positive root m of

    (2w + t)m² − t|F|m − 2wN = 0, for weight w, count N and coupling t.
    """
    two, eight = np.float32(2), np.float32(8)
    for restart, coupling in enumerate(couplings):
        spectrum = spectra[restart]
        for k in range(len(spectrum)):
            size = _compute_magnitude(spectrum[k])
            pulled, stiffness = coupling * size, two * weight[k] + coupling
            root = np.sqrt(pulled * pulled + eight * stiffness * weight[k] * counts[k])
            spectrum[k] *= (pulled + root) / (two * stiffness * size)


@lean_kernel
def threshold_pictures(
    pictures: Floats, densities: Floats, duals: Floats, thresholds: Floats, scales: Floats, carries: Floats
) -> None:
    """ADMM's soft threshold and dual step. `pictures` become the next step's input.

    A restart's thresholds are multiplied by its scale, and its dual by its carry.
    """
    for restart, scale in enumerate(scales):
        picture, density, dual, carry = (
            pictures[restart],
            densities[restart],
            duals[restart],
            carries[restart],
        )
        for k in range(len(picture)):
            total = dual[k] + picture[k]
            density[k] = max(total - scale * thresholds[k], np.float32(0))
            dual[k] = carry * (total - density[k])
            picture[k] = density[k] - dual[k]


@lean_kernel
def impose_amplitudes(spectra: Spectra, measured: Floats, free: Floats) -> None:
    """Keep each phase. A masked pixel has `measured` 0 and `free` 1, and so keeps its amplitude too."""
    for restart in range(len(spectra)):
        spectrum = spectra[restart]
        for k in range(len(spectrum)):
            spectrum[k] *= measured[k] / _compute_magnitude(spectrum[k]) + free[k]


@lean_kernel
def apply_hio_update(
    guesses: Floats, outputs: Floats, inside: Floats, feedback: Floats, keep: np.float32
) -> None:
    """Take the output where it is allowed. Elsewhere `keep` is 1 for Fienup's step, and 0 to clear it."""
    for restart, beta in enumerate(feedback):
        guess, output = guesses[restart], outputs[restart]
        for k in range(len(guess)):
            guess[k] = output[k] if inside[k] * output[k] > 0 else keep * (guess[k] - beta * output[k])
