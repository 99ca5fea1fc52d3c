"""Proximal Newton iterations for any likelihood.

Several λ move together and share one Hessian, so passes over the data are matrix products. The residual of
the last quadratic model, rather than the true one, is the dual point: it meets the optimality conditions
exactly, which makes the gap second order in the last step.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from sparse_core.arrays import Array, Indices, Matrix, Vector
from sparse_core.cancellation import checkpoint
from sparse_core.kernels.curvature import Curvature
from sparse_core.kernels.newton import (
    compute_dual_points,
    draw_towards,
    finish_step,
    start_step,
)
from sparse_core.model.forms import Form, Subproblem
from sparse_core.model.problem import Problem
from sparse_core.solvers.points import CandidateSolutions
from sparse_core.solvers.working_design import WorkingDesign

MAX_ITERATIONS = 100
# A step that moves no linear predictor further than this changes the curvature too little to overshoot.
# Separated classes drift apart by at least 1 a step, which is ½ each, and that must count as further.
_SAFE_SHIFT = 0.45
_FAR = 2  # past both of the limits that `finish_step` is given


def _compute_loss_gap(
    problem: Problem, response: Matrix, mean: Array, aligned: Vector, rest: Vector, factor: Vector
) -> Vector:
    """The divergence from the dual point's mean, given the `rest` that does not depend on that mean."""
    drawn = np.empty_like(mean)
    draw_towards(response, mean, factor, drawn)
    return problem.total(problem.family.conjugate(drawn.swapaxes(1, 2))) + factor * aligned + rest


@dataclass
class Iterates:
    """The iterates for several λ. `decrement` is the size of the last step."""

    lambdas: Vector
    coef: Matrix
    # η, the last model's mean, and the dual point. As one block they are not paged in again for each fit.
    states: Array
    decrement: Vector
    multipliers: Matrix | None = None
    is_guess: bool = True
    # The multipliers of the solution before, from which a guess starts.
    earlier: Matrix | None = None

    def __post_init__(self) -> None:
        self.eta, self.mean, self.dual = self.states

    def __getitem__(self, rows: slice) -> Iterates:
        multipliers = None if self.multipliers is None else self.multipliers[rows]
        parts = self.lambdas[rows], self.coef[rows], self.states[:, rows], self.decrement[rows]
        return Iterates(*parts, multipliers, self.is_guess)


class Newton:
    def __init__(self, problem: Problem, basis: Matrix) -> None:
        self.problem, self.design = problem, WorkingDesign(problem, basis)
        self._weighted_response = (self.design.layout.response * problem.weights).ravel()
        self._states = np.empty((3, 0, *self.design.layout.response.shape))

    def _cumulant(self, eta: Array) -> Vector:
        return self.problem.total(self.problem.family.cumulant(eta.swapaxes(1, 2)))

    def objective(self, part: Form | None, lambdas: Vector, coef: Matrix, eta: Array) -> Vector:
        """Up to a constant."""
        loss = self._cumulant(eta) - eta.reshape(len(eta), -1) @ self._weighted_response
        return loss + part.value(coef[:, self.design.free :].copy(), lambdas) if part else loss

    def room(self, lambdas: Vector, width: int) -> Iterates:
        """Space for new iterates, which take the place of the last ones."""
        if len(lambdas) > self._states.shape[1]:
            self._states = np.empty((3, len(lambdas), *self.design.layout.response.shape))
        states = self._states[:, : len(lambdas)]
        return Iterates(lambdas, np.empty((len(lambdas), width)), states, np.full(len(lambdas), np.inf))

    def start(self, iterates: Iterates, rows: slice, coef: Matrix) -> None:
        iterates.coef[rows], iterates.eta[rows] = coef, self.design.predictors(coef)

    def iterate(
        self, iterates: Iterates, rows: slice, part: Form | None, curvature: Curvature, tolerance: float
    ) -> Indices:
        """One step for the given rows. Returns how far each moved η: 0 barely, 1 safely, or `_FAR`."""
        checkpoint()
        design, scale = self.design, self.problem.null_loss
        lambdas, coef, eta, decrement = (
            iterates.lambdas[rows],
            iterates.coef[rows],
            iterates.eta[rows],
            iterates.decrement[rows],
        )
        mean, origin, step = design.mean(eta), coef.copy(), np.empty_like(coef)
        slopes = start_step(design.layout, curvature, mean, step, decrement)
        solved = coef[:, design.free :].copy()
        if part:
            model = Subproblem(
                curvature.reduced, lambdas, solved, slopes, iterates.is_guess, scale, tolerance / 4
            )
            guess = (
                iterates.earlier
                if iterates.is_guess or iterates.multipliers is None
                else iterates.multipliers[rows]
            )
            found = part.minimise(model, guess)
            if found is not None:
                if iterates.multipliers is None:
                    iterates.multipliers = np.empty((len(iterates.lambdas), found.shape[1]))
                iterates.multipliers[rows] = found
        iterates.is_guess = False
        # Near separation a small gap alone would leave η loose.
        limits = min(3e6 * tolerance, _SAFE_SHIFT), _SAFE_SHIFT
        reach = finish_step(
            design.layout, curvature, solved, coef, step, decrement, mean, eta, iterates.mean[rows], *limits
        )
        if _FAR in reach.tolist():
            self._backtrack(part, lambdas, coef, eta, origin, (reach == _FAR).nonzero()[0])
        return reach

    def _backtrack(
        self, part: Form | None, lambdas: Vector, coef: Matrix, eta: Array, origin: Matrix, risky: Indices
    ) -> None:
        """Halve the risky rows' steps from `origin` until none raises the objective."""
        before = self.objective(part, lambdas[risky], origin[risky], self.design.predictors(origin[risky]))
        before += 1e-14 * (self.problem.null_loss + abs(before))
        for _ in range(60):
            worse = ~(self.objective(part, lambdas[risky], coef[risky], eta[risky]) <= before)
            risky, before = risky[worse], before[worse]
            if not risky.size:
                break
            coef[risky] = (coef[risky] + origin[risky]) / 2
            eta[risky] = self.design.predictors(coef[risky])

    def trial(self, iterates: Iterates) -> CandidateSolutions:
        problem, design, free = self.problem, self.design, self.design.free
        eta, coef, mean = iterates.eta, iterates.coef, iterates.mean
        dual, (low, high) = iterates.dual, problem.family.bounds
        base = coef[:, :free].copy()
        observed, aligned, leak = compute_dual_points(
            design.layout, float(low), float(high), base, mean, eta, dual
        )
        fit = self._cumulant(eta) - observed
        loss_gap = partial(_compute_loss_gap, problem, design.layout.response, mean, aligned, fit + abs(leak))
        loss = np.maximum(fit + problem.saturated, 0.0)
        return CandidateSolutions(
            iterates.lambdas, coef[:, free:].copy(), base, loss, dual, loss_gap, iterates.multipliers
        )

    def fit_basis(self, start: Vector, is_solved: bool, is_bounded: bool) -> tuple[Iterates, bool]:
        """Maximise the likelihood over the basis alone. Returns the iterate, and whether it converged.

        It stops early where the Hessian loses rank, and on signs of divergence unless `is_bounded`.
        """
        iterates, rank = self.room(np.zeros(1), len(start)), 0
        self.start(iterates, slice(None), start[None].copy())
        if is_solved:
            iterates.mean[:] = self.design.mean(iterates.eta)
            return iterates, True
        for _ in range(MAX_ITERATIONS):
            curvature = self.design.curvature(iterates.eta[0])
            is_far = self.iterate(iterates, slice(None), None, curvature, 0.0)[0] == _FAR
            decrement = iterates.decrement[0] / self.problem.null_loss
            rank = max(rank, curvature.rank)
            if decrement < 1e-11 and (curvature.rank < rank or (is_far and not is_bounded)):
                return iterates, False
            if decrement < 1e-18 and not is_far:
                break
        return iterates, not is_far
