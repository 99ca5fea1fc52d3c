"""Several penalties on one data set. Their λ differ in size and in units, so each is set by λ/λmax."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sparse_core.arrays import Array, Vector
from sparse_core.model.penalties import Penalty
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.results import Path
from sparse_core.selection.cross_validation import CrossValidation
from sparse_core.selection.metrics import interpolate_validated_loss


@dataclass(frozen=True)
class Contender:
    penalty: Penalty
    path: Path
    cv: CrossValidation

    @property
    def lambda_max(self) -> float:
        """Where the path starts; 1 if nothing ever enters."""
        return float(self.path.lambdas[0]) or 1.0

    @property
    def best_share(self) -> float:
        return self.cv.lambda_min / self.lambda_max

    def at(self, share: float) -> Fit:
        """The fit at λ = share · λmax. Rounding must not turn a solved point into a new problem."""
        lam = share * self.lambda_max
        nearest = float(self.path.lambdas[np.abs(self.path.lambdas - lam).argmin()])
        return self.path.at(nearest if abs(nearest - lam) <= 1e-9 * lam else lam)

    def held_out_error(self, share: float) -> float:
        """NaN below the λ that were validated, since another penalty's path may run further."""
        return interpolate_validated_loss(self.cv, share * self.lambda_max)


@dataclass(frozen=True)
class Standing:
    """Every contender's fit at one λ/λmax, which is `lam`."""

    lam: float
    fits: tuple[Fit, ...]

    @classmethod
    def at(cls, contenders: Sequence[Contender], share: float) -> Standing:
        return cls(share, tuple(contender.at(share) for contender in contenders))


def selections(coef: Array, truth: Vector | None) -> tuple[int, int]:
    """How many variables are selected rightly and wrongly. Without a truth, all count as right."""
    selected = coef.reshape(len(coef), -1).any(axis=1)
    false = 0 if truth is None else int(np.count_nonzero(selected & (truth == 0)))
    return int(selected.sum()) - false, false


def build_comparison_table(contenders: Sequence[Contender], truth: Vector | None) -> pd.DataFrame:
    """Each penalty at its own cross-validated λ."""
    rows = []
    for contender in contenders:
        fit, best = contender.at(contender.best_share), contender.cv.mean.argmin()
        true, false = selections(fit.coef, truth)
        row = {
            "penalty": contender.penalty.label,
            "λ": fit.lam,
            "held-out error": contender.cv.mean[best],
            "standard error": contender.cv.se[best],
            "variables": true + false,
        }
        if truth is not None:
            row |= {"true": true, "false": false, "distance from the truth": np.linalg.norm(fit.coef - truth)}
        rows.append(row)
    return pd.DataFrame(rows)
