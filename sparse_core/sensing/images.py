"""Recover a picture from some of its pixels or frequencies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from sparse_core.arrays import Mask, Matrix, Vector, as_matrix
from sparse_core.errors import InputError
from sparse_core.kernels.image_steps import take_primal_dual_step
from sparse_core.model.ensembles import get_choice
from sparse_core.model.operators import (
    FourierSampling,
    Picture,
    Sampling,
    Shape,
    Transform,
    build_dct_basis,
    build_wavelet_basis,
)
from sparse_core.parallel import Progress

# An iterate, which agrees with every measurement, and its distance from a fixed point in tolerances.
Iterates = Iterator[tuple[Picture, float]]

_STEPS_BETWEEN_CHECKS = 10


@dataclass(frozen=True)
class ImageRecovery:
    original: Matrix
    mask: Mask
    naive: Matrix
    recovered: Matrix
    iterations: int
    notices: tuple[str, ...]

    @property
    def naive_psnr(self) -> float:
        return psnr(self.naive, self.original)

    @property
    def psnr(self) -> float:
        return psnr(self.recovered, self.original)


def psnr(estimate: Picture, original: Picture) -> float:
    """Peak signal-to-noise ratio in decibels; the peak is the original's range of values."""
    error = np.sqrt(np.mean((estimate - original) ** 2))
    return float(20 * np.log10((np.ptp(original) or 1) / error)) if error else np.inf


def _compute_root_mean_square(picture: Picture) -> float:
    return float(np.sqrt(np.vdot(picture, picture) / picture.size))


def _minimise_total_variation(measured: Picture, sampling: Sampling) -> Iterates:
    """min Σ‖∇x‖₂ over pictures that agree with the measurements, by a primal-dual method.

    The primal step inverts ∇ᵀ∇ where the sampling allows it, which makes it ADMM for Fourier masks.
    """
    step = np.float32(25 if isinstance(sampling, FourierSampling) else 4)
    image, divergence = measured.copy(), np.zeros_like(measured)
    padded = (image.shape[0] + 1, image.shape[1] + 1)
    dual, ahead = np.zeros((2, *padded), np.float32), np.zeros(padded, np.float32)
    while True:
        for _ in range(_STEPS_BETWEEN_CHECKS):
            move = sampling.smooth_unseen(divergence)
            take_primal_dual_step(image, move, dual, ahead, divergence, step, np.float32(1.9))
        yield image, _compute_root_mean_square(move) / float(step) / 4e-5


def _minimise_l1(
    basis: Callable[[Shape], tuple[Transform, Transform]], measured: Picture, sampling: Sampling
) -> Iterates:
    """min ‖Wx‖₁ over pictures that agree with the measurements, by Douglas-Rachford splitting."""
    analyse, synthesise = basis(measured.shape)
    threshold = 0.01 if isinstance(sampling, FourierSampling) else 0.06
    point = measured.copy()
    while True:
        for _ in range(_STEPS_BETWEEN_CHECKS):
            image = point + measured - sampling.seen(point)
            coef = analyse(2 * image - point)
            move = synthesise(coef - coef.clip(-threshold, threshold)) - image
            point += 1.5 * move
        yield image, _compute_root_mean_square(move) / threshold / 4e-3


PRIORS: dict[str, Callable[[Picture, Sampling], Iterates]] = {
    "tv": _minimise_total_variation,
    "wavelet": partial(_minimise_l1, build_wavelet_basis),
    "dct": partial(_minimise_l1, build_dct_basis),
}


def recover_image(
    picture: ArrayLike,
    sampling: Sampling,
    prior: str = "tv",
    max_iterations: int = 3000,
    progress: Progress | None = None,
) -> ImageRecovery:
    """Measure `picture`, then recover it from those measurements alone."""
    original = as_matrix(picture, "The picture")
    if sampling.mask.shape != original.shape:
        raise InputError(f"The mask is {sampling.mask.shape} and the picture {original.shape}. Match them.")
    naive = sampling.seen(original).astype(np.float64)
    # Total variation ignores a constant, and single precision would lose the detail on top of a large one.
    level = float(naive.sum() / (sampling.seen(np.ones_like(naive)).sum() or 1)) if prior == "tv" else 0.0
    measured = sampling.seen(original - level)
    scale = float(np.ptp(measured) or np.abs(measured).max() or 1)
    iterates = get_choice(PRIORS, prior, "prior")((measured / scale).astype(np.float32), sampling)
    iterations, notices = 0, []
    for image, distance in iterates:  # noqa: B007
        iterations += _STEPS_BETWEEN_CHECKS
        if distance <= 1:
            break
        if iterations >= max_iterations:
            notices.append(
                f"The solver stopped after {iterations} iterations, with the picture still changing."
            )
            break
        if progress:
            progress(max(iterations / max_iterations, distance**-0.5))
    recovered = level + scale * image.astype(np.float64)
    recovered += naive - sampling.seen(recovered)
    return ImageRecovery(original, sampling.mask, naive, recovered, iterations, tuple(notices))


def compute_residual_energy(picture: Matrix) -> tuple[Vector, dict[str, Vector]]:
    """Shares of the values kept, and for each description the share of energy outside those largest ones."""
    centred = picture - picture.mean()
    down, right = (np.diff(picture, axis=axis, append=picture.take([-1], axis)) for axis in (0, 1))
    descriptions = {
        "pixels": centred,
        "dct": build_dct_basis(picture.shape)[0](centred),
        "wavelet": build_wavelet_basis(picture.shape)[0](centred),
        "tv": np.hypot(down, right),
    }
    kept = np.unique(np.geomspace(picture.size / 1000, picture.size - 1, 200).astype(int))
    tails = {name: np.sort(values**2, axis=None).cumsum()[::-1] for name, values in descriptions.items()}
    return kept / picture.size, {name: tail[kept] / (tail[0] or 1) for name, tail in tails.items()}
