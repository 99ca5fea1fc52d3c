"""Choose λ by AIC, BIC or Mallows' Cp, with the number of non-zeros as the LASSO's degrees of freedom."""

from dataclasses import dataclass

import numpy as np

from sparse_core.arrays import Vector
from sparse_core.display import ShortRepr
from sparse_core.errors import InputError
from sparse_core.model.penalties import L1
from sparse_core.regression.results import Path
from sparse_core.selection.grid import extend_grid, measure_final_decrease

# The grid is extended while AIC is still falling by more than the cost of one parameter.
_MIN_AIC_DECREASE = 2.0


@dataclass(frozen=True, repr=False)
class Criteria(ShortRepr):
    """One entry for each λ. `cp` exists for the Gaussian family only, and `dispersion` for counts."""

    lambdas: Vector
    aic: Vector
    bic: Vector
    cp: Vector | None
    dispersion: float | None = None

    @property
    def lambda_aic(self) -> float:
        return float(self.lambdas[self.aic.argmin()])

    @property
    def lambda_bic(self) -> float:
        return float(self.lambdas[self.bic.argmin()])

    @property
    def lambda_cp(self) -> float | None:
        return None if self.cp is None else float(self.lambdas[self.cp.argmin()])


def _evaluate_criteria(path: Path) -> Criteria:
    problem = path.source.solver.problem
    row_count, intercept_count = problem.rows, int(path.metadata.has_intercept)
    # Only differences between classes are estimated, so each variable has one parameter fewer than classes.
    max_per_variable = max(problem.outputs - 1, 1)
    counts = np.count_nonzero(path.coef.reshape(len(path.lambdas), -1, problem.outputs), axis=2)
    freedom = counts.clip(max=max_per_variable).sum(axis=1) + intercept_count * max_per_variable
    misfit, cp, dispersion = row_count * path.loss, None, None
    if path.family == "gaussian":
        full = path.at(0.0)
        if full.loss <= 1e-13 * problem.null_loss or not problem.response.any():
            raise InputError(
                "The predictors fit y exactly, so AIC, BIC and Cp have no noise to judge by. Use λ = 0."
            )
        noise = row_count * full.loss / (row_count - len(full.support) - intercept_count)
        misfit, cp = row_count * np.log(path.loss), misfit / noise - row_count + 2 * freedom
    elif problem.family.allows_overdispersion:
        # Quasi-likelihood. The dispersion is the largest model's, as a smaller one's includes omitted signal.
        largest = path.at(min(path.lambdas[-1], path.source.solver.grid()[-1]))
        dispersion = max(largest.dispersion or 1.0, 1.0)
        misfit = misfit / dispersion
    return Criteria(path.lambdas, misfit + 2 * freedom, misfit + np.log(row_count) * freedom, cp, dispersion)


def information_criteria(path: Path) -> Criteria:
    """Compute the criteria along a LASSO path.

    On an exact path their minima are at knots, so none is missed. A default grid is extended while AIC is
    still falling at its end, so the result's `lambdas` may be longer than the path's.
    """
    if not isinstance(path.penalty, L1):
        raise InputError("AIC, BIC and Cp count non-zeros, which suits only the LASSO. Use cross-validation.")
    source = path.source
    row_count, column_count = source.solver.problem.rows, np.count_nonzero(path.metadata.scaling.factor)
    if column_count + path.metadata.has_intercept >= row_count:
        raise InputError(
            f"AIC, BIC and Cp need more rows than variables, and there are {row_count} rows for "
            f"{column_count}. Use cross-validation."
        )
    criteria, extension_size = _evaluate_criteria(path), len(path.lambdas) // 3
    while (
        path.has_default_grid and measure_final_decrease(criteria.lambdas, criteria.aic) > _MIN_AIC_DECREASE
    ):
        if not len(further := extend_grid(criteria.lambdas, extension_size)):
            break
        criteria = _evaluate_criteria(source.solve_path(np.append(criteria.lambdas, further)))
    return criteria
