"""A path of solutions, which keeps its solver so that it can be solved at any other λ."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sparse_core.arrays import Array, Indices, Matrix, Vector, as_floats, as_vector
from sparse_core.errors import InputError
from sparse_core.messages import format_list
from sparse_core.model.forms import compute_block_norms
from sparse_core.model.group_penalties import Grouped
from sparse_core.model.groups import flatten_groups
from sparse_core.parallel import Progress
from sparse_core.regression.linear_model import Fit, LinearModel, ModelMetadata, build_ungrouped_error
from sparse_core.regression.notices import find_duplicate_sets
from sparse_core.solvers.path import PathSolver, Solution

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

# A single fit is cheap, so it is taken well past the tolerance of a path.
FIT_TOLERANCE = 1e-12


def as_lambdas(values: ArrayLike) -> Vector:
    """Distinct values of λ in decreasing order."""
    lambdas = np.unique(as_vector(np.atleast_1d(as_floats(values, "λ")), "λ"))
    if not len(lambdas) or lambdas[0] < 0:
        raise InputError("λ must be zero or positive, and at least one value is needed.")
    return lambdas[::-1].copy()


def as_lambda(value: float) -> Vector:
    if np.ndim(value):
        raise InputError("λ must be a single number. Use fit_path for several.")
    return as_lambdas(value)


@dataclass(frozen=True)
class FitContext:
    """What a result came from: enough to solve at another λ, without the caller's arrays."""

    solver: PathSolver
    design: Matrix
    metadata: ModelMetadata

    @cached_property
    def duplicate_sets(self) -> tuple[Indices, ...]:
        """Only the plain LASSO splits a coefficient arbitrarily between equal columns."""
        return (
            find_duplicate_sets(self.design) if self.solver.is_linear and not self.solver.substitution else ()
        )

    def in_callers_units(self, solution: Solution) -> tuple[Array, Array]:
        coef, intercept = self.solver.expand(solution)
        if self.solver.substitution:
            coef = self.solver.substitution.restore(coef)
        scaling = self.metadata.scaling
        coef *= scaling.factor
        intercept = intercept - (coef.reshape(-1, coef.shape[2]) @ scaling.centre).reshape(intercept.shape)
        if coef.shape[1] == 1:
            return coef[:, 0], intercept[:, 0]
        # A shift common to all classes changes no probability, so let the intercepts sum to zero.
        return coef.transpose(0, 2, 1), intercept - intercept.mean(axis=1, keepdims=True)

    def path(self, solution: Solution, is_exact: bool = False) -> Path:
        return Path(
            *self.in_callers_units(solution), self.metadata, self, solution, solution.points.lambdas, is_exact
        )

    def solve_path(self, lambdas: Vector | None, progress: Progress | None = None) -> Path:
        """Solve at the decreasing `lambdas`, or on the default grid."""
        solution = self.solver.solve(self.solver.grid() if lambdas is None else lambdas, progress=progress)
        return replace(self.path(solution), has_default_grid=lambdas is None)


class Event(NamedTuple):
    """A variable entering or leaving at a knot; `step` is the knot's index."""

    step: int
    lam: float
    variable: int
    enters: bool


@dataclass(frozen=True, eq=False, repr=False)
class Path(LinearModel):
    """Solutions at decreasing λ. If `is_exact`, these are the knots, and it is linear between them."""

    source: FitContext
    solution: Solution
    lambdas: Vector
    is_exact: bool
    has_default_grid: bool = field(default=False, kw_only=True)

    @property
    def _lambda_vector(self) -> Vector:
        return self.lambdas

    @property
    def _error_vector(self) -> Vector:
        return self.solution.points.error

    @property
    def _duplicate_sets(self) -> tuple[Indices, ...]:
        return self.source.duplicate_sets

    @property
    def ever_active(self) -> Indices:
        return self._active_columns

    @property
    def loss(self) -> Vector:
        """The mean deviance, which for the Gaussian family is the mean squared error, on the rows fitted."""
        return 2 * self.solution.points.loss

    @cached_property
    def group_norms(self) -> Matrix:
        """The norm, as penalised, of each group of `penalty.complete(columns)`, or of its latent part."""
        solver, factor = self.source.solver, self.metadata.scaling.factor
        if not isinstance(self.penalty, Grouped):
            raise build_ungrouped_error(self.penalty)
        members, starts = flatten_groups(self.penalty.complete(len(factor)).groups, len(factor), 1)
        parts = self._coef_tensor[:, members] / np.where(factor > 0, factor, np.inf)[members, None]
        if solver.substitution:
            # Relaxing changes a coefficient, but not the proportions in which its groups share it.
            latent = solver.expand(self.solution)[0]
            totals = solver.substitution.restore(latent)[..., members]
            parts *= np.divide(latent, totals, out=np.zeros_like(latent), where=totals != 0).swapaxes(1, 2)
        return compute_block_norms(np.linalg.norm(parts, axis=2), starts)

    def _compute_dispersion(self) -> float | None:
        problem, scaling, support = self.source.solver.problem, self.metadata.scaling, self._active_columns
        residual_freedom = problem.rows - len(support) - self.metadata.has_intercept
        if not problem.family.allows_overdispersion or residual_freedom < 1:
            return None
        eta = self.source.design[:, support] @ (self.coef[0, support] / scaling.factor[support])
        eta += self.intercept[0] + self.coef[0] @ scaling.centre
        return problem.compute_pearson_statistic(eta) / residual_freedom

    def to_fit(self) -> Fit:
        """The solution of a path that has a single λ, detached from the solver and the data."""
        (coef,), (intercept,) = self.coef, self.intercept
        return Fit(
            coef,
            intercept if intercept.ndim else float(intercept),
            self.metadata,
            lam=float(self.lambdas[0]),
            loss=float(self.loss[0]),
            dispersion=self._compute_dispersion(),
            _error=float(self._error_vector[0]),
            _group_norms=self.group_norms[0] if isinstance(self.penalty, Grouped) else None,
            _duplicates=self._duplicate_sets,
        )

    def solve_at(self, lam: float) -> Path:
        """A path with the single λ `lam`, solved there if this one does not already determine it."""
        requested, points, solver = as_lambda(lam), self.solution.points, self.source.solver
        above = int(np.count_nonzero(self.lambdas >= requested[0]))
        if above and self.lambdas[above - 1] == requested[0]:
            solution = self.solution.row(above - 1)
        elif self.is_exact and above and not (self.solution.direct and above == len(self.lambdas) - 1):
            solution = solver.between(points[above - 1 : above + 1], requested[0])
        else:
            solution = solver.solve(requested, points[above - 1 : above] if above else None, FIT_TOLERANCE)
        return replace(self.source.path(solution), metadata=self.metadata)

    def at(self, lam: float) -> Fit:
        """The solution at any λ ≥ 0, which is solved for and not interpolated."""
        return self.solve_at(lam).to_fit()

    def _get_repr_values(self) -> dict[str, Any]:
        return {
            "family": self.family,
            "penalty": self.penalty.label,
            "lambdas": f"{len(self.lambdas)} from {self.lambdas[0]:.4g} to {self.lambdas[-1]:.4g}",
            "columns": len(self.scale),
            "is_exact": self.is_exact,
        }

    def summary(self) -> pd.DataFrame:
        """A row for each λ: the number of variables selected, those that are new, and the training loss."""
        import pandas as pd

        is_selected, names = self._coef_tensor.any(axis=2), self.names
        is_new = is_selected & ~np.roll(is_selected, 1, axis=0)
        is_new[0] = is_selected[0]
        columns = {
            "lambda": self.lambdas,
            "selected": is_selected.sum(axis=1),
            "new": [
                format_list((names[column] for column in np.flatnonzero(row)), limit=3) for row in is_new
            ],
            "loss": self.loss,
        }
        return pd.DataFrame(columns)

    def plot(self) -> go.Figure:
        """Draw the standardised coefficients against λ."""
        from sparse_core.figures.results import plot_path

        return plot_path(self)

    def _require_exact(self) -> None:
        if not self.is_exact:
            raise InputError("Only an exact path knows its knots. Use exact_path.")

    def at_bound(self, t: float) -> Fit:
        """The least-squares fit subject to `l1_norm` ≤ t."""
        self._require_exact()
        if not t >= 0:
            raise InputError(f"The bound t must be zero or positive, not {t}.")
        if getattr(self.penalty, "weights", None) is not None or self.source.solver.substitution:
            raise InputError("A bound on ‖β‖₁ describes only the LASSO without penalty weights. Use at(λ).")
        return self.at(float(np.interp(t, np.maximum.accumulate(self.l1_norm), self.lambdas)))

    @cached_property
    def events(self) -> tuple[Event, ...]:
        """Every entry and exit. An unpenalised variable is in the model from the start, and has none."""
        self._require_exact()
        nonzero = self.coef[:, self._active_columns] != 0
        on_segment = np.vstack([nonzero[:1], nonzero[:-1] | nonzero[1:]])
        return tuple(
            Event(
                int(step),
                float(self.lambdas[step]),
                int(self._active_columns[j]),
                bool(on_segment[step + 1, j]),
            )
            for step, j in np.argwhere(on_segment[1:] != on_segment[:-1])
        )
