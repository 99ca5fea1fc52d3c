"""The likelihoods' exponentials and logarithms, to a few units in the last digit.

NumPy vectorises these only on processors with AVX-512. Elsewhere they would be half of a logistic path.
"""

import math

import numpy as np

from sparse_core.arrays import Vector
from sparse_core.kernels.jit import lean_kernel, ordered_kernel

# exp() of anything larger could overflow once it is squared or summed.
MAX_EXPONENT = 300.0
_MIN_EXPONENT = -708.0
# ln 2 in two parts, the first so short that its multiples are exact.
_LN2_HIGH = round(math.log(2) * 2**32) / 2**32
_LN2_LOW = -4.2009150726810846e-11
# Adding this rounds to a whole number, which then stands in the lowest bits.
_ROUNDER = 1.5 * 2**52
_ROUNDER_BITS, _ROOT_HALF_BITS = np.array([_ROUNDER, math.sqrt(0.5)]).view(np.int64).tolist()
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(14))
_ATANH_SERIES = tuple(2 / (2 * power + 1) for power in range(10))


@ordered_kernel
def _polynomial(terms: tuple[float, ...], x: float) -> float:
    """Even and odd powers apart, so that the processor works on two chains at once."""
    square, even, odd = x * x, terms[-2], terms[-1]
    for power in range(len(terms) - 4, -1, -2):
        even, odd = even * square + terms[power], odd * square + terms[power + 1]
    return even + x * odd


@ordered_kernel
def _exp(x: float) -> float:
    capped = MAX_EXPONENT if x > MAX_EXPONENT else x
    shifted = capped * (1 / math.log(2)) + _ROUNDER
    doublings = shifted - _ROUNDER
    rest = capped - doublings * _LN2_HIGH - doublings * _LN2_LOW
    scale = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return 0.0 if x < _MIN_EXPONENT else _polynomial(_EXP_SERIES, rest) * scale


@ordered_kernel
def _log(x: float, excess: float) -> float:
    """ln(x + excess), for a positive normal x and an excess within its rounding error, or 0 if x > 1.4."""
    bits = np.float64(x).view(np.int64)
    biased = (bits - _ROOT_HALF_BITS + (1023 << 52)) >> 52
    near_one = np.int64(bits - ((biased - 1023) << 52)).view(np.float64)
    doublings = np.int64(biased + _ROUNDER_BITS).view(np.float64) - (_ROUNDER + 1023)
    ratio = (near_one - 1 + excess) / (near_one + 1)
    return doublings * math.log(2) + ratio * _polynomial(_ATANH_SERIES, ratio * ratio)


@lean_kernel
def capped_exp(values: Vector, out: Vector) -> None:
    for i in range(len(values)):
        out[i] = _exp(values[i])


@lean_kernel
def logistic(values: Vector, out: Vector) -> None:
    for i in range(len(values)):
        odds = _exp(values[i])
        out[i] = odds / (1 + odds)


@ordered_kernel
def softplus(values: Vector, out: Vector) -> None:
    """ln(1 + eˣ)"""
    for i in range(len(values)):
        small = _exp(-abs(values[i]))
        total = 1 + small
        excess = small - (total - 1) if total < 1.4 else 0.0
        out[i] = (0.0 if values[i] < 0 else values[i]) + _log(total, excess)


@ordered_kernel
def _x_log_x(x: float) -> float:
    return x * _log(x + 1e-300, 0.0)


@lean_kernel
def x_log_x(values: Vector, out: Vector) -> None:
    for i in range(len(values)):
        out[i] = _x_log_x(values[i])


@lean_kernel
def x_log_x_minus_x(values: Vector, out: Vector) -> None:
    for i in range(len(values)):
        out[i] = _x_log_x(values[i]) - values[i]


@lean_kernel
def minus_entropy(chances: Vector, out: Vector) -> None:
    for i in range(len(chances)):
        out[i] = _x_log_x(chances[i]) + _x_log_x(1 - chances[i])
