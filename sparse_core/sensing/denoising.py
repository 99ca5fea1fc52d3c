"""Total-variation denoising of a signal or a picture."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from sparse_core.arrays import (
    Array,
    Matrix,
    as_floats,
    as_kernel_array,
    require_finite,
)
from sparse_core.errors import ConvergenceWarning, InputError
from sparse_core.kernels.total_variation import denoise_1d, denoise_rows

_GAP_TOLERANCE = 1e-8
_SWEEPS_BETWEEN_CHECKS = 10
# Beyond this, a sum of values times a length could overflow.
_LARGEST_VALUE = 1e250


def denoise_tv(y: ArrayLike, lam: float, max_sweeps: int = 5000) -> Array:
    """The array x that minimises ½‖y − x‖² + lam·TV(x).

    TV sums |difference| over neighbours, along rows and along columns in a picture. A signal is solved
    exactly, and a picture to a duality gap of 1e-8 of the objective at its mean.
    """
    values, strength = as_floats(y, "y"), as_floats(lam, "lam")
    if values.ndim not in (1, 2) or values.size == 0:
        raise InputError(
            f"y must be a signal or a grey picture with values, but its shape is {values.shape}."
        )
    if strength.ndim or not 0 <= strength < np.inf:
        raise InputError(f"lam must be one finite number, 0 or more, not {lam}.")
    if not -_LARGEST_VALUE < values.min() <= values.max() < _LARGEST_VALUE:
        require_finite(values, "y")
        raise InputError(f"y holds values beyond {_LARGEST_VALUE:g}. Divide y and lam by a common factor.")
    values = as_kernel_array(values)
    if values.size > max(values.shape) and strength > 0 and np.ptp(values) > 0:
        mean, spread = values.mean(), float(np.ptp(values))
        # At unit spread the picture is flat long before λ reaches its number of pixels.
        scaled = min(float(strength) / spread, float(values.size))
        return mean + spread * _denoise_picture((values - mean) / spread, scaled, max_sweeps)
    out = np.empty(values.shape)
    denoise_1d(values.ravel(), float(strength), out.ravel())
    return out


def _denoise_rows(picture: Matrix, lam: float) -> Matrix:
    out = np.empty(picture.shape)
    denoise_rows(np.ascontiguousarray(picture), lam, out)
    return out


def _average_fused_regions(x: Matrix, by_rows: Matrix) -> Matrix:
    """Average x over the regions that the two passes fused. With the right regions this is the minimiser."""
    # Pixels sit at the even places of a finer grid, and the links between them at the places in between.
    linked = np.zeros((2 * x.shape[0] - 1, 2 * x.shape[1] - 1), dtype=bool)
    linked[::2, ::2] = True
    linked[::2, 1::2] = by_rows[:, 1:] == by_rows[:, :-1]
    linked[1::2, ::2] = x[1:] == x[:-1]
    regions = ndimage.label(linked)[0][::2, ::2].ravel() - 1
    return (np.bincount(regions, x.ravel()) / np.bincount(regions))[regions].reshape(x.shape)


def _denoise_picture(y: Matrix, lam: float, max_sweeps: int) -> Matrix:
    """Solve rows and columns exactly in turn, with momentum that restarts when it points uphill.

    The dual minimises ½‖y − u − v‖², where u is what denoising rows can remove, and v columns.
    """
    v = ahead = np.zeros_like(y)
    best, gap, streak = y, np.inf, 0
    for sweep in range(1, max_sweeps + 1):
        by_rows = _denoise_rows(y - ahead, lam)
        without_u = by_rows + ahead
        x = _denoise_rows(without_u.T, lam).T
        previous, v = v, without_u - x
        step = v - previous
        streak = 0 if np.vdot(ahead - v, step) > 0 else streak + 1
        ahead = v + streak / (streak + 3) * step
        if sweep % _SWEEPS_BETWEEN_CHECKS == 0 or sweep == max_sweeps:
            best = _average_fused_regions(x, by_rows)
            variation = sum(np.abs(np.diff(best, axis=axis)).sum() for axis in (0, 1))
            gap = (np.sum((y - best) ** 2) + 2 * lam * variation + np.sum(x**2)) / np.sum(y**2) - 1
            if gap <= _GAP_TOLERANCE:
                return best
    message = f"Denoising stopped after {max_sweeps} sweeps at a gap of {gap:.1e}. Raise max_sweeps."
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return best
