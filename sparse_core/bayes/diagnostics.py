"""Whether chains can be trusted: rank-normalised split R-hat and effective sample size (Vehtari et al. 2021).

Every function takes draws of shape (chains, draws, quantities) and returns one value a quantity.
"""

import numpy as np
from scipy import fft, special

from sparse_core.arrays import Array, Vector

R_HAT_LIMIT = 1.01
LEAST_EFFECTIVE_DRAWS = 400


def _split_chains(draws: Array) -> Array:
    """Each half as a chain of its own, which exposes drift; shape (quantities, chains, draws)."""
    half = draws.shape[1] // 2
    return np.ascontiguousarray(np.concatenate([draws[:, :half], draws[:, -half:]]).transpose(2, 0, 1))


def _compute_normal_scores(chains: Array) -> Array:
    """Ranks mapped to normal quantiles. Draws are continuous, so ties need no care."""
    flat = chains.reshape(len(chains), -1)
    count = flat.shape[1]
    scores = np.empty_like(flat)
    quantiles = special.ndtri((np.arange(count) + 5 / 8) / (count + 1 / 4))
    np.put_along_axis(scores, flat.argsort(axis=1), quantiles[None], axis=1)
    return scores.reshape(chains.shape)


def _compute_within_and_pooled_variance(chains: Array) -> tuple[Vector, Vector]:
    length = chains.shape[2]
    within = chains.var(axis=2, ddof=1).mean(axis=1)
    return within, within * (length - 1) / length + chains.mean(axis=2).var(axis=1, ddof=1)


def r_hat(draws: Array) -> Vector:
    """Near 1 when the chains agree in both location and spread."""
    chains = _split_chains(draws)
    folded = np.abs(chains - np.median(chains, axis=(1, 2), keepdims=True))
    variances = [
        _compute_within_and_pooled_variance(_compute_normal_scores(values)) for values in (chains, folded)
    ]
    return np.sqrt(np.max([pooled / within for within, pooled in variances], axis=0))


def effective_draws(draws: Array) -> Vector:
    """How many independent draws would locate the posterior's bulk as well."""
    chains = _compute_normal_scores(_split_chains(draws))
    _, count, length = chains.shape
    within, pooled = _compute_within_and_pooled_variance(chains)
    padded = fft.next_fast_len(2 * length)
    spectrum = np.abs(fft.rfft(chains - chains.mean(axis=2, keepdims=True), padded)) ** 2
    covariance = fft.irfft(spectrum.mean(axis=1), padded)[:, : length // 2 * 2] / length
    correlation = 1 - (within[:, None] - covariance) / pooled[:, None]
    correlation[:, 0] = 1
    # Geyer: sums of neighbouring autocorrelations are positive and falling, and the rest is noise.
    pairs = np.minimum.accumulate(correlation[:, ::2] + correlation[:, 1::2], axis=1).clip(0)
    return count * length / np.maximum(2 * pairs.sum(axis=1) - 1, 1 / np.log10(count * length))
