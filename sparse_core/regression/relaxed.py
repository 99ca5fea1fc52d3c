"""The relaxed lasso (Meinshausen 2007), in the form of Hastie, Tibshirani and Tibshirani (2020).

The penalty selects the variables. Their coefficients then move a fraction `relaxation` of the way to the
unpenalised fit on those variables, or stay where they are if that fit does not exist.
"""

from dataclasses import dataclass, replace

import numpy as np

from sparse_core.arrays import Indices
from sparse_core.errors import SeparationError, UnboundedFitError
from sparse_core.model.penalties import L1
from sparse_core.regression.fitting import Specification
from sparse_core.regression.results import Path

RELAXATIONS = (0.0, 0.25, 0.5, 0.75, 1.0)


def refit_supports(spec: Specification, model: Path) -> Path:
    """Return `model` with the coefficients of the unpenalised fit to its support, at each of its λ."""
    separating: list[Indices] = []

    def refit(support: Indices) -> Path | None:
        # With as many coefficients as rows it would only interpolate.
        is_determined = 0 < len(support) < len(spec.data.y) - 1
        # More columns cannot undo a separation.
        if not is_determined or any(np.isin(columns, support).all() for columns in separating):
            return None
        try:
            return spec.with_columns(spec.data.X[:, support], L1()).solve_at(0.0)
        except UnboundedFitError as error:
            if isinstance(error, SeparationError):
                separating.append(support)
            return None

    step_count = len(model.solution.points.lambdas)
    coef = model.coef.reshape(step_count, len(model.scale), -1).copy()
    intercept = np.reshape(model.intercept, (step_count, -1)).copy()
    support, unpenalised = np.empty(0, np.int64), None
    for step, row in enumerate(coef):
        previous, support = support, np.flatnonzero(row.any(axis=1))
        unpenalised = unpenalised if np.array_equal(previous, support) else refit(support)
        if unpenalised:
            row[support], intercept[step] = (
                unpenalised.coef.reshape(len(support), -1),
                unpenalised.intercept[0],
            )
    return replace(
        model, coef=coef.reshape(model.coef.shape), intercept=intercept.reshape(np.shape(model.intercept))
    )


def interpolate_paths(shrunk: Path, unshrunk: Path, relaxation: float) -> Path:
    return replace(
        shrunk,
        coef=shrunk.coef + relaxation * (unshrunk.coef - shrunk.coef),
        intercept=shrunk.intercept + relaxation * (unshrunk.intercept - shrunk.intercept),
    )


def relax(spec: Specification, model: Path, relaxation: float) -> Path:
    """Return `model` with relaxed coefficients and their loss. Its gap still certifies the selection."""
    data, points = spec.data, model.solution.points
    relaxed = interpolate_paths(model, refit_supports(spec, model), relaxation)
    eta = relaxed.linear(data.X, data.offset).reshape(len(data.y), -1, *data.y.shape[1:])
    loss = np.average(data.family.loss(data.y[:, None], eta), axis=0, weights=data.weights) / 2
    return replace(relaxed, solution=replace(model.solution, points=replace(points, loss=loss)))


@dataclass(frozen=True, eq=False, repr=False)
class RelaxedPath(Path):
    """A path that jumps wherever the selection changes."""

    penalised: Path
    spec: Specification
    relaxation: float

    def solve_at(self, lam: float) -> Path:
        return relax(self.spec, self.penalised.solve_at(lam), self.relaxation)


def relax_path(spec: Specification, path: Path, relaxation: float) -> RelaxedPath:
    relaxed = relax(spec, path, relaxation)
    return RelaxedPath(
        relaxed.coef,
        relaxed.intercept,
        path.metadata,
        path.source,
        relaxed.solution,
        path.lambdas,
        False,
        path,
        spec,
        relaxation,
    )
