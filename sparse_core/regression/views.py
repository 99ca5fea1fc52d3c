"""Other views of one solution: the paper's λ, cvxpy's answer, and the unpenalised refit."""

import time
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from sparse_core.arrays import Array
from sparse_core.display import ShortRepr
from sparse_core.errors import InputError
from sparse_core.model.forms import Blocks, Form
from sparse_core.model.penalties import L1
from sparse_core.regression import fitting
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.options import Options, accept_fit_options
from sparse_core.solvers.path import PathSolver, Solution
from sparse_core.solvers.points import PathSolutions
from sparse_core.solvers.working_design import WorkingDesign

# Beyond these an interior-point solver takes minutes.
_MOST_ZEROS, _MOST_CELLS, _MOST_CONES = 300, 1_500_000, 10_000


def to_paper_lambda(lam: float, rows: int) -> float:
    """λ in Ikeda's (7), ‖y − Xβ‖² + λ‖β‖₁, whose loss is 2n times ours."""
    return 2 * rows * lam


def refit(X: ArrayLike, y: ArrayLike, fit: Fit, **options: Any) -> Fit:
    """The unpenalised fit on the variables that `fit` selected. Pass its `weights` and `offset`, if any."""
    excluded = np.full(len(fit.scale), np.inf)
    excluded[fit.support] = 1.0
    settings: Any = {"standardize": False, "intercept": fit.metadata.has_intercept, **options}
    if fit.classes and fit.coef.ndim == 1:
        settings["positive_class"] = fit.classes[1]
    return fitting.fit(X, y, 0.0, **settings | {"family": fit.family, "penalty": L1(excluded)})


@dataclass(frozen=True, repr=False)
class SolverCheck(ShortRepr):
    """cvxpy's solution beside ours."""

    coef: Array
    # The largest difference in a coefficient, and cvxpy's objective less ours over the objective at zero.
    difference: float
    objective_difference: float
    our_seconds: float
    cvxpy_seconds: float
    formulation: str


def _evaluate(solver: PathSolver, part: Form, points: PathSolutions) -> tuple[Array, float]:
    """The correlations at every coordinate, and the objective, of a solution that lies within `part`."""
    problem = solver.rest
    coef = points.on(part.coordinates, problem.outputs * problem.design.shape[1])
    basis = solver.free.basis[:, : points.base.size // problem.outputs]
    design = WorkingDesign(problem, basis)
    design.select(part.coordinates)
    eta = design.predictors(np.append(points.base, coef)[None]).swapaxes(1, 2)
    residual = (problem.response - problem.family.mean(eta[0])).T * problem.weights
    return (residual @ problem.design).ravel(), float(
        (problem.mean_loss(eta) + part.value(coef[None], points.lambdas))[0]
    )


def _restrict_to_likely_units(solver: PathSolver, points: PathSolutions) -> Form:
    """The penalty on the units in the model and the zeros nearest to entering it."""
    form = solver.form
    if form.units <= _MOST_ZEROS:
        return form
    used = form.occupied(points.on(form.coordinates, solver.rest.outputs * solver.rest.design.shape[1]))
    slopes, _ = _evaluate(solver, form.restrict(used), points)
    nearest = form.entry(slopes[None, form.coordinates])[0].argsort()[-len(used) - _MOST_ZEROS :]
    return form.restrict(np.union1d(used, nearest))


@accept_fit_options
def check_with_cvxpy(X: ArrayLike, y: ArrayLike, lam: float, **options: Unpack[Options]) -> SolverCheck:
    """Solve at λ twice: by our solver, and by cvxpy, which for the LASSO gets the paper's programme (8)."""
    from sparse_core.solvers import programs

    fitting.fit(X, y, lam, **options)  # So that loading the kernels is not timed.
    started = time.perf_counter()
    ours = fitting.build_fit_spec(X, y, **options).solve_at(lam)
    our_seconds = time.perf_counter() - started
    solver, points = ours.source.solver, ours.solution.points
    problem = solver.rest
    if not solver.convex:
        raise InputError(f"{ours.penalty.label} is not convex, so cvxpy cannot solve it.")
    if ours.solution.direct or not solver.form.units:
        raise InputError("Nothing is penalised here, so this is a plain fit. Check at a λ above zero.")
    part = _restrict_to_likely_units(solver, points)
    cones = 0 if ours.family == "gaussian" else problem.response.size
    if len(problem.design) * len(part.coordinates) > _MOST_CELLS or cones > _MOST_CONES:
        raise InputError(
            "This problem is too large for cvxpy to solve while you wait. The duality gap certifies it."
        )

    started = time.perf_counter()
    if solver.is_linear and isinstance(part, Blocks):
        formulation, base = "the quadratic programme (8)", np.empty(0)
        block = problem.design[:, part.coordinates]
        coef = programs.solve_lasso_quadratic_programme(block, problem.response[:, 0], 2 * lam * part.weights)
    else:
        formulation = "a conic programme"
        coef, base = programs.solve_conic_programme(problem, solver.free.basis, part, lam)
    cvxpy_seconds = time.perf_counter() - started
    if part.units < solver.form.units:
        formulation += (
            f", on the {len(part.coordinates):,} coefficients in the model or nearest to entering it"
        )

    theirs = replace(points, coordinates=part.coordinates, coef=coef[None], base=base[None])
    found = ours.source.in_callers_units(Solution(theirs))[0][0]
    excess = (
        _evaluate(solver, part, theirs)[1] - _evaluate(solver, part, points)[1]
    ) / solver.problem.null_loss
    return SolverCheck(
        found, float(np.abs(found - ours.coef[0]).max()), excess, our_seconds, cvxpy_seconds, formulation
    )
