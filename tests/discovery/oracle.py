# mypy: ignore-errors
"""The evidence and Algorithm 1 for X = I, in plain NumPy. It shares no code with the library."""

from functools import cache

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import gammaln

A, STEP = 1.5, 0.2
LOG_VARIANCES = np.arange(-12, 16, STEP)


def group_evidence(columns, noise_sd=1.0):
    """(log evidence, f) of one group, on a fixed grid over the log variance."""
    totals = noise_sd**2 + np.exp(LOG_VARIANCES)
    logs = -(columns.shape[1] * np.log(2 * np.pi * totals) + np.sum(columns**2, axis=1)[:, None] / totals) / 2
    tops = logs.max(axis=1)
    likelihoods = np.exp(logs - tops[:, None])

    def loss(log_f):
        log_u = -log_f - LOG_VARIANCES
        return -np.sum(np.log(likelihoods @ (STEP * np.exp(A * log_u - np.exp(log_u) - gammaln(A)))))

    best = minimize_scalar(loss, bounds=(-7, np.log(1e3)), options={"xatol": 1e-3})
    return tops.sum() - best.fun, np.exp(best.x)


def algorithm_one(Y, noise_sd=1.0):
    """The groups, and the array l[] of every step, as in the paper's pseudocode."""
    score = cache(lambda group: group_evidence(Y[:, group], noise_sd)[0])
    built, steps = [], []
    for i in range(Y.shape[1]):
        waiting = [(j,) for j in range(i + 1, Y.shape[1])]
        options = [[*built, (i,)]] + [[(*g, i) if g == joined else g for g in built] for joined in built]
        steps.append([sum(map(score, option + waiting)) for option in options])
        built = options[np.argmax(steps[-1])]
    return tuple(sorted(built)), steps
