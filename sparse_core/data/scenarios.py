"""Synthetic problems on which one penalty or another wins."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sparse_core.arrays import Matrix, Vector
from sparse_core.data.dataset import Dataset
from sparse_core.data.examples import build_dataset_with_truth
from sparse_core.model.penalties import L1, MCP, SCAD, ElasticNet, Oscar, Penalty, TotalVariation
from sparse_core.model.synthetic import SyntheticRegression, draw_correlated_design

type Design = Callable[[int, int, np.random.Generator], Matrix]


def _make_autoregressive_design(correlation: float) -> Design:
    return lambda rows, columns, rng: draw_correlated_design(rows, columns, correlation, rng)


def _make_block_design(size: int, count: int, correlation: float) -> Design:
    """The first `count` blocks of `size` columns each measure one hidden factor."""

    def design(rows: int, columns: int, rng: np.random.Generator) -> Matrix:
        X = rng.standard_normal((rows, columns))
        factors = rng.standard_normal((rows, count)).repeat(size, axis=1)
        X[:, : size * count] = (
            np.sqrt(correlation) * factors + np.sqrt(1 - correlation) * X[:, : size * count]
        )
        return X

    return design


def _make_spike_coefficients(columns: int, *values: float) -> Vector:
    coef = np.zeros(columns)
    coef[np.linspace(2, columns - 3, len(values)).astype(int)] = values
    return coef


@dataclass(frozen=True)
class Scenario:
    """`rival` is set beside the LASSO and the elastic net, and `winner` is the one that the problem suits."""

    label: str
    story: str
    rival: Penalty
    winner: type[Penalty]
    rows: int
    design: Design
    coef: Vector
    noise: float

    def dataset(self, seed: int = 0) -> Dataset:
        rng = np.random.default_rng(seed)
        X = self.design(self.rows, len(self.coef), rng)
        y = X @ self.coef + self.noise * rng.standard_normal(self.rows)
        return build_dataset_with_truth(SyntheticRegression(X, y, self.coef), self.label)


SCENARIOS = {
    "large": Scenario(
        "Large coefficients",
        "To keep noise out, the LASSO must shrink the real effects too. MCP, SCAD and L1/2 spare them.",
        rival=MCP(),
        winner=MCP,
        rows=60,
        design=_make_autoregressive_design(0.3),
        coef=_make_spike_coefficients(60, 3, -2.5, 2, -3, 2.5, -2),
        noise=1.5,
    ),
    "clusters": Scenario(
        "Correlated clusters",
        "Each block of four measures one thing, and five blocks matter equally. The LASSO picks favourites "
        "within a block; OSCAR ties them.",
        rival=Oscar(1.0),
        winner=Oscar,
        rows=60,
        design=_make_block_design(4, 5, 0.8),
        coef=np.repeat([2.0, -2, 2, -2, 2, 0], 4),
        noise=5.0,
    ),
    "ordered": Scenario(
        "Ordered features",
        "Neighbouring columns act alike, as in a spectrum. Total variation pays only for the steps.",
        rival=TotalVariation(0.6),
        winner=TotalVariation,
        rows=50,
        design=_make_autoregressive_design(0.3),
        coef=np.repeat([0, 2, 0, -1.5, 0], [10, 12, 14, 10, 14]),
        noise=3.0,
    ),
    "weak": Scenario(
        "Weak signals",
        "When a few effects barely rise above the noise, shrinking them helps, and the LASSO beats MCP.",
        rival=MCP(1.5),
        winner=L1,
        rows=100,
        design=_make_autoregressive_design(0.5),
        coef=_make_spike_coefficients(60, 1, -1, 1, -1, 1),
        noise=3.0,
    ),
    "redundant": Scenario(
        "Redundant measurements",
        "Many noisy copies of two causes. The elastic net averages them; the sparser penalties bet on a few.",
        rival=SCAD(),
        winner=ElasticNet,
        rows=40,
        design=_make_block_design(20, 2, 0.7),
        coef=np.repeat([1.0, -1, 0], 20),
        noise=3.0,
    ),
}
