"""Regression problems whose true coefficients are known."""

from dataclasses import dataclass

import numpy as np

from sparse_core.arrays import Matrix, Vector
from sparse_core.errors import InputError


@dataclass(frozen=True)
class SyntheticRegression:
    X: Matrix
    y: Vector
    coef: Vector


def draw_correlated_design(rows: int, columns: int, correlation: float, rng: np.random.Generator) -> Matrix:
    """Standard normal columns, of which the i-th and j-th have correlation `correlation` ** |i − j|."""
    transposed = rng.standard_normal((columns, rows))
    transposed[1:] *= np.sqrt(1 - correlation**2)
    for column in range(1, columns):
        transposed[column] += correlation * transposed[column - 1]
    return np.ascontiguousarray(transposed.T)


def draw_synthetic_regression(
    rows: int, columns: int, sparsity: int, noise: float = 1.0, correlation: float = 0.0, seed: int = 0
) -> SyntheticRegression:
    """y = Xβ + noise, with `sparsity` coefficients of random sign and of size 1 to 3."""
    if not 0 <= sparsity <= columns:
        raise InputError(f"{sparsity} true variables do not fit in {columns} columns. Lower the sparsity.")
    if not abs(correlation) < 1:
        raise InputError(f"The correlation must lie strictly between -1 and 1, not {correlation}.")
    rng = np.random.default_rng(seed)
    X = draw_correlated_design(rows, columns, correlation, rng)
    coef = np.zeros(columns)
    support = rng.choice(columns, sparsity, replace=False)
    coef[support] = rng.choice([-1.0, 1.0], sparsity) * rng.uniform(1, 3, sparsity)
    return SyntheticRegression(X, X @ coef + noise * rng.standard_normal(rows), coef)
