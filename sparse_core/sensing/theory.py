"""Where recovery stops: Donoho and Tanner's curve, and the same edge estimated from trials."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, ndtr

from sparse_core.arrays import Array, Matrix, Vector, as_floats
from sparse_core.errors import InputError


def compute_donoho_tanner_threshold(deltas: ArrayLike, nonnegative: bool = False) -> Array:
    """The ρ = k/M below which basis pursuit recovers almost every signal, as N grows with δ = M/N fixed.

    ρ = max over z of (1 − κm/δ)/(1 + z² − κm), with m = (1 + z²)Φ(−z) − zφ(z), and κ = 2, or 1 for β ≥ 0.
    """
    delta = as_floats(deltas, "deltas")[..., None]
    if not ((delta > 0) & (delta <= 1)).all():
        raise InputError("δ = M/N must lie above 0 and at most at 1.")
    # The maximum is flat, so this grid finds it to about 1e-6.
    z = np.geomspace(1e-6, 10, 10_000)
    m = (1 + z**2) * ndtr(-z) - z * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    kappa_m = m if nonnegative else 2 * m
    return np.max((1 - kappa_m / delta) / (1 + z**2 - kappa_m), axis=-1)


def estimate_transition(rhos: Matrix, successes: Matrix, trials: Matrix) -> Vector:
    """For each column, the ρ at which a logistic fit gives 50% success; NaN where that is off the grid."""
    design = np.stack([np.ones_like(rhos), rhos - 0.5], axis=-1)
    # A slight ridge keeps the fit finite when success turns to failure between two neighbouring cells.
    ridge = np.diag([1e-6, 1e-5])
    line = np.zeros((rhos.shape[1], 2))
    for _ in range(60):
        chance = expit(np.einsum("rck,ck->rc", design, line))
        gradient = np.einsum("rc,rck->ck", successes - trials * chance, design) - line @ ridge
        hessian = np.einsum("rc,rck,rcl->ckl", trials * chance * (1 - chance), design, design) + ridge
        line += 0.5 * np.linalg.solve(hessian, gradient[..., None])[..., 0]
    crosses = (line[:, 1] < 0) & (successes.sum(axis=0) > 0) & ((trials - successes).sum(axis=0) > 0)
    edge = 0.5 - line[:, 0] / np.where(crosses, line[:, 1], np.nan)
    return np.where((edge >= rhos.min(axis=0)) & (edge <= rhos.max(axis=0)), edge, np.nan)
