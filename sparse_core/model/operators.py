"""Matrix-free ways to sample a picture, and orthonormal bases in which it may be sparse."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pywt
from numpy.typing import NDArray
from scipy import fft

from sparse_core.arrays import Mask
from sparse_core.errors import InputError

type Picture = NDArray[np.floating[Any]]
type Shape = tuple[int, ...]
type Transform = Callable[[Picture], Picture]

_WAVELET = {"wavelet": "sym4", "mode": "periodization"}


@dataclass(frozen=True, eq=False)
class PixelSampling:
    """Measures the pixels where `mask` is true."""

    measures: ClassVar = "pixels"
    mask: Mask

    def seen(self, picture: Picture) -> Picture:
        """The orthogonal projection on what is measured: the naive reconstruction."""
        return picture * self.mask

    def smooth_unseen(self, picture: Picture) -> Picture:
        """The unmeasured part, divided by an upper bound on ∇ᵀ∇."""
        return picture * self._gain

    @cached_property
    def _gain(self) -> Picture:
        return ~self.mask / np.float32(8)


@dataclass(frozen=True, eq=False)
class FourierSampling:
    """Measures the frequencies where `mask` is true. The mask is symmetric about zero, at its centre."""

    measures: ClassVar = "frequencies"
    mask: Mask

    def seen(self, picture: Picture) -> Picture:
        return _apply_filter(picture, self._half)

    def smooth_unseen(self, picture: Picture) -> Picture:
        return _apply_filter(picture, self._gain)

    @cached_property
    def _half(self) -> Mask:
        return fft.ifftshift(self.mask)[:, : self.mask.shape[1] // 2 + 1].copy()

    @cached_property
    def _gain(self) -> Picture:
        # The periodic Laplacian is diagonal here, and bounds the one whose differences stop at the edges.
        rows, columns = self.mask.shape
        laplacian = np.add.outer(
            *(4 * np.sin(np.pi * f) ** 2 for f in (fft.fftfreq(rows), fft.rfftfreq(columns)))
        )
        laplacian[0, 0] = np.inf
        return (~self._half / laplacian).astype(np.float32)


type Sampling = PixelSampling | FourierSampling


def _apply_filter(picture: Picture, gain: NDArray[Any]) -> Picture:
    spectrum = fft.rfft2(picture)
    spectrum *= gain
    return fft.irfft2(spectrum, picture.shape, overwrite_x=True)


def _reflect_frequencies(centred: NDArray[Any]) -> NDArray[Any]:
    """The value at the opposite frequency, which a real picture determines."""
    return fft.fftshift(np.roll(fft.ifftshift(centred)[::-1, ::-1], 1, axis=(0, 1)))


def _select_largest(scores: Picture, fraction: float) -> Mask:
    if not 0 < fraction <= 1:
        raise InputError(f"The fraction measured must lie above 0 and at most at 1, not {fraction}.")
    return scores >= np.quantile(scores, 1 - fraction)


def random_pixels(shape: Shape, fraction: float, seed: int = 0) -> PixelSampling:
    return PixelSampling(_select_largest(np.random.default_rng(seed).random(shape), fraction))


def radial_lines(shape: Shape, lines: int) -> FourierSampling:
    """Evenly turned lines through zero frequency, as in tomography and radial MRI."""
    if lines < 1:
        raise InputError(f"At least one radial line is needed, not {lines}.")
    angles = np.pi * np.arange(lines) / lines
    directions = np.array([np.sin(angles), np.cos(angles)])
    directions /= np.abs(directions).max(axis=0)
    reach = np.linspace(0, 1, max(shape) // 2 + 1)
    mask = np.zeros(shape, dtype=bool)
    places = (
        np.rint(np.outer(direction, reach) * (side // 2)).astype(int) % side
        for direction, side in zip(directions, shape, strict=True)
    )
    mask[tuple(places)] = True
    mask = fft.fftshift(mask)
    return FourierSampling(mask | _reflect_frequencies(mask))


def variable_density(shape: Shape, fraction: float, seed: int = 0) -> FourierSampling:
    """Random frequencies, drawn with weight 1/|f|², since pictures keep their energy near zero."""
    squared = np.add.outer(*(fft.fftshift(fft.fftfreq(side)) ** 2 for side in shape))
    waits = np.random.default_rng(seed).exponential(size=shape) * squared
    return FourierSampling(_select_largest(-np.minimum(waits, _reflect_frequencies(waits)), fraction))


def build_dct_basis(shape: Shape) -> tuple[Transform, Transform]:
    """The transform to coefficients, and its inverse."""
    return lambda picture: fft.dctn(picture, norm="ortho"), lambda coef: fft.idctn(coef, norm="ortho")


def build_wavelet_basis(shape: Shape) -> tuple[Transform, Transform]:
    # The transform is orthonormal only while both sides halve evenly.
    halvings = min((side & -side).bit_length() - 1 for side in shape)
    levels = min(halvings, pywt.dwtn_max_level(shape, _WAVELET["wavelet"]))
    if levels == 0:
        raise InputError(f"Wavelets need even sides of at least 14 pixels, not {shape}. Crop the picture.")

    def packed(picture: Picture) -> tuple[Picture, Any]:
        return pywt.coeffs_to_array(pywt.wavedec2(picture, level=levels, **_WAVELET))

    layout = packed(np.zeros(shape))[1]
    return (
        lambda picture: packed(picture)[0],
        lambda coef: pywt.waverec2(pywt.array_to_coeffs(coef, layout, "wavedec2"), **_WAVELET),
    )
