"""The one loop that every path goes through: step on a working set, then check on all columns.

Several λ are checked in one matrix product. Those before the first failure are kept, and the units that
came nearest to entering make up the next working set.
"""

from collections.abc import Iterator

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.cancellation import checkpoint
from sparse_core.model.forms import Form
from sparse_core.model.problem import Problem
from sparse_core.solvers.certificates import TOLERANCE, certify
from sparse_core.solvers.points import CandidateSolutions, PathSolutions, Request, Stepper


def compute_correlations(problem: Problem, trial: CandidateSolutions) -> Matrix:
    """Xᵀθ at every coordinate, for each row of the trial."""
    return (trial.dual.reshape(-1, len(problem.design)) @ problem.design).reshape(len(trial.dual), -1)


def _select_working_set(form: Form, kept: Indices, screening_scores: Vector, stepper: Stepper) -> Indices:
    """The units to keep, those likely to enter, and a few more."""
    screening_scores[kept] = np.inf
    least = max(stepper.spare * form.units // len(form.coordinates), int(stepper.headroom * len(kept)), 4)
    size = min(
        max(int(np.count_nonzero(screening_scores > stepper.likely)), len(kept) + least),
        len(kept) + max(6 * least, len(kept)),
    )
    if 3 * size >= 2 * form.units and size + least >= form.units:
        return np.arange(form.units)
    return np.sort(np.argpartition(screening_scores, -size)[-size:])


def _compute_screening_scores(entry: Matrix, lambdas: Vector, good: int) -> Vector:
    """Each unit's entry λ over λ: at its highest in the rows that failed, or else as it is heading."""
    first, last = entry[0] / lambdas[0], entry[-1] / lambdas[-1]
    if good == len(entry):
        return last + np.maximum(last - first, 0.0)
    failing = entry[good] / lambdas[good]
    screening_scores = np.maximum(last, failing)
    # Whatever else happens, those that caused the failure come next.
    screening_scores[failing > 1] += screening_scores.max()
    return screening_scores


def solve_working_set_path(
    problem: Problem,
    form: Form,
    stepper: Stepper,
    start: PathSolutions,
    slopes: Vector,
    lambdas: Vector,
    tolerance: float,
) -> Iterator[PathSolutions]:
    """Solutions from `start` down through the decreasing `lambdas`. `slopes` ranks the first candidates."""
    size = problem.outputs * problem.design.shape[1]
    in_order = len(form.coordinates) == size and bool((form.coordinates[1:] > form.coordinates[:-1]).all())
    # Keep the residuals and correlations of a batch well below the size of the data.
    rows = max(problem.design.size // 4, 2**17) // (problem.outputs * max(problem.design.shape))
    rows = min(max(rows, 1), 128)
    history, rejected, goal, noise = [start], None, tolerance, 0.0
    kept, screening_scores = form.occupied(start.on(form.coordinates, size)), np.ones(1)
    if form.units > 1:
        screening_scores = form.entry(slopes[None, form.coordinates])[0]
        noise = 1e-13 * min(screening_scores.max(), start.lambdas[0])
        screening_scores /= screening_scores.max()
    while len(lambdas):
        checkpoint()
        units = _select_working_set(form, kept, screening_scores, stepper)
        part = form if len(units) == form.units else form.restrict(units)
        trial = stepper.advance(Request(part, part is form, lambdas, rows, goal, history, rejected))
        found = compute_correlations(problem, trial)
        outside = np.zeros(len(found))
        if part is not form:
            entry = form.entry(found if in_order else found.take(form.coordinates, axis=1))
            inside, entry[:, units] = entry[:, units], 0.0
            outside, entry[:, units] = entry.max(axis=1), inside
        error = certify(part, trial, found.take(part.coordinates, axis=1), outside, problem.null_loss)
        points = PathSolutions(trial.lambdas, part.coordinates, trial.coef, trial.base, trial.loss, error)

        missed = outside > trial.lambdas * (1 + 1e-10) + noise
        # A gap too wide with nothing missing asks for a tighter inner solve, while rounding allows one.
        failed = missed | (error > TOLERANCE) if stepper.iterates and goal > 1e-4 * TOLERANCE else missed
        good = int(failed.argmax()) if failed.any() else len(failed)
        rejected = points[good:] if good < len(failed) else None
        if good:
            history, goal = [history[-1], points[:good]], tolerance
            yield history[-1]
            lambdas = lambdas[lambdas < trial.lambdas[good - 1]]
        if rejected and not missed[good]:
            goal /= 100
        # With no progress the working set may only grow, or it could cycle.
        kept = units
        if part is not form and len(lambdas):
            screening_scores = _compute_screening_scores(entry, np.maximum(trial.lambdas, noise), good)
            if good:
                kept = units[part.occupied(np.abs(trial.coef[good - 1 :]).max(axis=0))]
