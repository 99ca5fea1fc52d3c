"""The regression problems that are timed. Columns are standardised, so all solvers share one objective."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import sparse_core as sc
from sparse_core.arrays import Array, Matrix, Vector
from sparse_core.data.examples import load_example
from sparse_core.model.families import FAMILIES
from sparse_core.model.penalties import Penalty
from sparse_core.model.synthetic import draw_correlated_design
from sparse_core.regression.fitting import lambda_grid

GROUP_SIZE = 5
LASSO = sc.L1()


@dataclass(frozen=True)
class Case:
    name: str
    X: Matrix
    y: Vector
    family: str = "gaussian"
    penalty: Penalty = LASSO

    @cached_property
    def lambdas(self) -> Vector:
        top = lambda_grid(self.X, self.y, family=self.family, penalty=self.penalty)[0]
        return np.geomspace(top, top / (100 if self.X.shape[1] >= len(self.X) else 1000), 100)

    def objectives(self, coef: Array, intercept: Array) -> Vector:
        """At each λ, given coefficients of shape (λ, columns[, classes])."""
        family = FAMILIES[self.family]
        eta = np.tensordot(self.X, coef, (1, 1)) + intercept
        loss = family.loss(family.encode(self.y)[0][:, None], eta).mean(axis=0) / 2
        return loss + [self.penalty.value(row, lam) for row, lam in zip(coef, self.lambdas, strict=True)]


def _standardised(name: str, X: Matrix, y: np.ndarray, family: str, penalty: Penalty) -> Case:
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    return Case(
        name, X, (y - y.mean()) / y.std() if family == "gaussian" else y.astype(float), family, penalty
    )


def example(name: str, family: str = "gaussian", penalty: Penalty = LASSO) -> Case:
    data = load_example(name)
    y = FAMILIES[data.family].encode(data.y)[0]
    label = f"{name} {len(y):,} x {data.X.shape[1]:,}"
    return _standardised(label, data.X, y.argmax(axis=1) if y.ndim > 1 else y, family, penalty)


def synthetic(
    rows: int,
    columns: int,
    seed: int,
    family: str = "gaussian",
    penalty: Penalty = LASSO,
    pairs: bool = False,
    adjacent: bool = False,
    true: int = 20,
) -> Case:
    """Noise is a third of the signal. Neighbours, or all pairs, correlate 0.5."""
    rng = np.random.default_rng(seed)
    X = draw_correlated_design(rows, columns, 0.0 if pairs else 0.5, rng) + pairs * rng.normal(size=(rows, 1))
    signals = []
    for _ in range(4 if family == "multinomial" else 1):
        support = np.arange(true) if adjacent else rng.choice(columns, true, replace=False)
        signal = X[:, support] @ rng.normal(size=true)
        signals.append(signal / signal.std())
    y = {
        "gaussian": signals[0] + rng.normal(size=rows) / 3,
        "binomial": 2 * signals[0] + rng.logistic(size=rows) > 0,
        "poisson": rng.poisson(np.exp(0.5 + 0.7 * signals[0])),
        "multinomial": (2 * np.array(signals) + rng.gumbel(size=(len(signals), rows))).argmax(axis=0),
    }[family]
    name = f"{rows:,} x {columns:,}" + ", all pairs 0.5" * pairs + ", four true groups" * adjacent
    return _standardised(name + f", {true} true" * (true != 20), X, y, family, penalty)


def large_support(seed: int, penalty: Penalty = LASSO) -> Case:
    return synthetic(1000, 600, seed, penalty=penalty, true=400)


def grouped(rows: int, columns: int, seed: int, adjacent: bool = False) -> Case:
    penalty = sc.GroupLasso(np.arange(columns).reshape(-1, GROUP_SIZE))
    return synthetic(rows, columns, seed, penalty=penalty, adjacent=adjacent)
