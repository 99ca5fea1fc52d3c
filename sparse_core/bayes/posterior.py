"""Draws from a posterior, and what is read from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sparse_core.arrays import Array, Matrix, Vector
from sparse_core.bayes import diagnostics
from sparse_core.bayes.priors import LAPLACE
from sparse_core.display import ShortRepr


@dataclass(frozen=True, repr=False)
class Posterior(ShortRepr):
    """`draws` is (chains, draws, p) in the caller's units; `intercept`, `noise_sd` and `rate` are
    (chains, draws), and constant where held fixed. The prior acts on `draws * scale`.
    `least_squares` is None where it is not unique."""

    draws: Array
    intercept: Matrix
    noise_sd: Matrix
    rate: Matrix
    scale: Vector
    rows: int
    least_squares: Vector | None = None
    model_notices: tuple[str, ...] = ()

    @property
    def mean(self) -> Vector:
        return self.draws.mean(axis=(0, 1))

    @property
    def typical_model(self) -> tuple[float, float, float]:
        """σ, φ and λ of the LASSO that is the mode when the noise and the rate are at their medians."""
        sigma, rate = float(np.median(self.noise_sd)), float(np.median(self.rate))
        return sigma, sigma / rate, LAPLACE.lam(sigma, sigma / rate, self.rows)

    def interval(self, level: float = 0.95) -> Matrix:
        """The lower and upper ends of each coefficient's equal-tailed credible interval."""
        return np.quantile(self.draws, [(1 - level) / 2, (1 + level) / 2], axis=(0, 1))

    @property
    def variables(self) -> dict[str, Array]:
        """Everything that was sampled, as `arviz.convert_to_dataset` takes it."""
        scalars = {"intercept": self.intercept, "noise_sd": self.noise_sd, "rate": self.rate}
        return {"beta": self.draws} | {name: values for name, values in scalars.items() if np.ptp(values)}

    def labels(self, names: Sequence[str] | None = None) -> list[str]:
        """A label for each coefficient and then each sampled scalar."""
        coefficients = range(len(self.scale)) if names is None else names
        return [f"beta[{name}]" for name in coefficients] + list(self.variables)[1:]

    @property
    def quantities(self) -> Array:
        """The draws of everything that `labels` names, side by side."""
        return np.dstack(list(self.variables.values()))

    @cached_property
    def _diagnosis(self) -> Matrix:
        quantities = self.quantities
        moving = np.flatnonzero(np.ptp(quantities, axis=(0, 1)))
        values = np.full((2, quantities.shape[2]), np.nan)
        for block in np.array_split(moving, 1 + len(moving) // 64):
            part = quantities[..., block]
            values[:, block] = diagnostics.r_hat(part), diagnostics.effective_draws(part)
        return values

    @property
    def r_hat(self) -> Vector:
        """One value for each of `labels`; NaN for a constant column, whose coefficient is always 0."""
        return self._diagnosis[0]

    @property
    def effective_draws(self) -> Vector:
        return self._diagnosis[1]

    @property
    def mixing_warning(self) -> str | None:
        """What is wrong with the chains, in plain words, or None when they can be trusted."""
        worst, fewest = np.nanmax(self.r_hat), np.nanmin(self.effective_draws)
        faults = []
        if worst > diagnostics.R_HAT_LIMIT:
            faults.append(f"the chains disagree (R-hat {worst:.3f}, above {diagnostics.R_HAT_LIMIT})")
        if fewest < diagnostics.LEAST_EFFECTIVE_DRAWS:
            faults.append(
                f"the draws are worth only {fewest:.0f} independent ones "
                f"({diagnostics.LEAST_EFFECTIVE_DRAWS} are needed)"
            )
        return (
            f"Do not trust these intervals yet: {' and '.join(faults)}. Take more draws." if faults else None
        )

    @property
    def notices(self) -> tuple[str, ...]:
        return (*self.model_notices, *filter(None, [self.mixing_warning]))

    def summary(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        quantities = self.quantities
        lower, median, upper = np.quantile(quantities, [0.025, 0.5, 0.975], axis=(0, 1))
        return pd.DataFrame(
            {
                "quantity": self.labels(names),
                "mean": quantities.mean(axis=(0, 1)),
                "sd": quantities.std(axis=(0, 1), ddof=1),
                "2.5%": lower,
                "median": median,
                "97.5%": upper,
                "R-hat": self.r_hat,
                "effective draws": self.effective_draws,
            }
        )

    def to_frame(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """One row a draw, led by its `chain` and `draw`."""
        index = pd.MultiIndex.from_product(map(range, self.rate.shape), names=["chain", "draw"])
        return pd.DataFrame(self.quantities.reshape(len(index), -1), index, self.labels(names)).reset_index()
