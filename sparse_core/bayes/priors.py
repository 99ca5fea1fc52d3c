"""A prior and a penalty are one thing: −log p(β) = penalty(β/φ) + constant."""

from dataclasses import dataclass

import numpy as np

from sparse_core.arrays import Array
from sparse_core.model.penalties import L1, ElasticNet, LHalf, Penalty


@dataclass(frozen=True)
class Prior:
    """The density ∝ exp(−factor·|β/φ|^power), whose mode with a likelihood is a fit under `penalty`."""

    label: str
    power: float
    factor: float
    penalty: Penalty
    penalty_name: str
    rule_name: str

    def cost(self, coef: Array, scale: float) -> Array:
        """−log density, less its value at 0."""
        return self.factor * np.abs(coef / scale) ** self.power

    def lam[Value: (float, Array)](self, noise_sd: Value, scale: Value, rows: int) -> Value:
        """The λ at which the fit is the posterior mode. Families other than the Gaussian have σ = 1."""
        return noise_sd**2 / (rows * scale**self.power)

    def scale(self, noise_sd: float, lam: float, rows: int) -> float:
        """The φ that `lam` stands for."""
        return (noise_sd**2 / (rows * lam)) ** (1 / self.power)


LAPLACE = Prior("Laplace", 1.0, 1.0, L1(), "the LASSO's |β|", "soft thresholding")
PRIORS = {
    prior.label: prior
    for prior in (
        LAPLACE,
        Prior("Gaussian", 2.0, 0.5, ElasticNet(0.0), "ridge's β²/2", "proportional shrinkage"),
        Prior("L1/2", 0.5, 1.0, LHalf(), "√|β|", "half thresholding"),
    )
}
