"""Tables whose truth is known, for measuring how often a model is wrongly said to predict."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter

PREDICTOR_COUNT = 20


def _build_frame(X: np.ndarray, y: np.ndarray, **keys: object) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x").assign(**keys, y=y)


def generate_independent_rows(rng: Generator, effect: float = 0.0) -> pd.DataFrame:
    """A cross-section with an unrelated date, sorted by its response."""
    X, dates = rng.normal(size=(200, PREDICTOR_COUNT)), pd.date_range("2020-01-01", periods=150)
    frame = _build_frame(X, effect * X[:, 0] + rng.normal(size=200), date=rng.choice(dates, 200))
    return frame.sort_values("y")


def generate_series(
    rng: Generator, persistence: float = 1.0, noise: float = 0.0, effect: float = 0.0
) -> pd.DataFrame:
    """Autoregressions, or random walks at a `persistence` of 1. With an `effect`, y follows x0."""
    series = lfilter([1], [1, -persistence], rng.normal(size=(200, PREDICTOR_COUNT + 1)), axis=0)
    y = (effect * series[:, 0] if effect else series[:, -1]) + noise * rng.normal(size=200)
    return _build_frame(series[:, :-1], y, date=pd.date_range("2020-01-01", periods=200))


def generate_subjects(
    rng: Generator, subject_count: int = 60, effect: float = 0.0, is_binary: bool = True
) -> pd.DataFrame:
    """420 rows, whose predictors and response vary mostly between subjects."""
    subjects = np.arange(420) % subject_count
    traits = rng.normal(size=(subject_count, PREDICTOR_COUNT + 1))[subjects]
    latent = traits[:, -1] + effect * traits[:, 0]
    y = np.where(latent > 0, "heads", "tails") if is_binary else latent + 0.5 * rng.normal(size=420)
    return _build_frame(traits[:, :-1] + 0.3 * rng.normal(size=(420, PREDICTOR_COUNT)), y, subject=subjects)


type Case = Callable[[Generator], pd.DataFrame]

NULL_CASES: dict[str, Case] = {
    "Pure noise": generate_independent_rows,
    "Random walks": generate_series,
    "Random walks under heavy noise": partial(generate_series, noise=8.0),
    "Random walks with no date": lambda rng: generate_series(rng).drop(columns="date"),
    "Autoregressions of 0.6": partial(generate_series, persistence=0.6),
    "A coin flip for each of 60 subjects": generate_subjects,
    "A level for each of 12 subjects": partial(generate_subjects, subject_count=12, is_binary=False),
}
SIGNAL_CASES: dict[str, Case] = {
    "Independent rows, R² 0.2": partial(generate_independent_rows, effect=0.5),
    "A random walk plus noise": partial(generate_series, noise=1.0, effect=1.0),
    "A trait of 60 subjects": partial(generate_subjects, effect=1.0, is_binary=False),
}
