"""Random measurement matrices and signals for compressed sensing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.errors import InputError
from sparse_core.model.synthetic import draw_correlated_design


def _draw_signs(shape: tuple[int, ...], rng: Generator) -> Matrix:
    return np.where(rng.random(shape) < 0.5, -1.0, 1.0)


def _draw_partial_dct(rows: int, columns: int, rng: Generator) -> Matrix:
    frequencies = rng.choice(columns, rows, replace=False)[:, None]
    return np.sqrt(1 + (frequencies > 0)) * np.cos(np.pi * frequencies * (np.arange(columns) + 0.5) / columns)


# Each gives entries of mean square 1.
MATRICES: dict[str, Callable[[int, int, Generator], Matrix]] = {
    "gaussian": lambda rows, columns, rng: rng.standard_normal((rows, columns)),
    "bernoulli": lambda rows, columns, rng: _draw_signs((rows, columns), rng),
    "dct": _draw_partial_dct,
    "coherent": lambda rows, columns, rng: draw_correlated_design(rows, columns, 0.98, rng),
}

# Each gives values from the places' random ranks divided by k: the support is where that is below 1.
SIGNALS: dict[str, Callable[[Matrix, Generator], Matrix]] = {
    "signed": lambda rank, rng: np.where(rank < 1, rng.standard_normal(rank.shape), 0),
    "signs": lambda rank, rng: np.where(rank < 1, _draw_signs(rank.shape, rng), 0),
    "nonnegative": lambda rank, rng: np.where(rank < 1, np.abs(rng.standard_normal(rank.shape)), 0),
    "compressible": lambda rank, rng: _draw_signs(rank.shape, rng) / (1 + (2 * rank) ** 6),
}


@dataclass(frozen=True)
class SensingProblem:
    """y = X·coef + an error of length `noise`. The truth, `coef`, is unknown for a user's own data."""

    X: Matrix
    y: Vector
    coef: Vector | None = None
    noise: float = 0.0


def get_choice[Choice](choices: Mapping[str, Choice], name: str, kind: str) -> Choice:
    if name not in choices:
        raise InputError(f"There is no {kind} {name!r}. Choose from {', '.join(choices)}.")
    return choices[name]


def draw_matrix(matrix: str, rows: int, columns: int, rng: Generator) -> Matrix:
    """A matrix whose columns have length about 1."""
    return get_choice(MATRICES, matrix, "matrix")(rows, columns, rng) / np.sqrt(rows)


def draw_signals(signal: str, length: int, sparsities: Indices, rng: Generator) -> Matrix:
    """Independent signals, one row for each sparsity."""
    ranks = rng.permuted(np.tile(np.arange(length), (len(sparsities), 1)), axis=1)
    k = sparsities[:, None]
    return get_choice(SIGNALS, signal, "signal")(ranks / np.maximum(k, 1), rng) * (k > 0)


def draw_sensing_problem(
    n: int,
    m: int,
    k: int,
    noise: float = 0.0,
    matrix: str = "gaussian",
    signal: str = "signed",
    seed: int = 0,
) -> SensingProblem:
    """m measurements of n unknowns, k of them non-zero. `noise` is the error's length over that of Xβ."""
    if not 1 <= m <= n:
        raise InputError(
            f"The measurements must number from 1 to the {n} unknowns, not {m}. Lower M or raise N."
        )
    if not 0 <= k <= m:
        raise InputError(f"{k} non-zeros cannot be found from {m} measurements. Keep k from 0 to M.")
    # Separate streams keep the signal as it is while M changes.
    for_matrix, for_signal, for_noise = np.random.default_rng(seed).spawn(3)
    X = draw_matrix(matrix, m, n, for_matrix)
    coef = draw_signals(signal, n, np.array([k]), for_signal)[0]
    error = for_noise.standard_normal(m)
    length = noise * float(np.linalg.norm(X @ coef))
    return SensingProblem(X, X @ coef + length * error / np.linalg.norm(error), coef, length)
