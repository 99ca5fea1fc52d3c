"""Carry the solution down the path under any likelihood, in batches of λ that share a Hessian."""

from typing import ClassVar

import numpy as np

from sparse_core.arrays import Mask, Matrix, Vector
from sparse_core.kernels.curvature import Curvature
from sparse_core.kernels.newton import extrapolate, find_unconverged_rows, interpolate
from sparse_core.model.forms import Form
from sparse_core.model.problem import Problem
from sparse_core.solvers.certificates import TOLERANCE
from sparse_core.solvers.newton import MAX_ITERATIONS, Iterates, Newton
from sparse_core.solvers.points import CandidateSolutions, PathSolutions, Request

_MAX_BATCH = 26
# With no more coefficients than this, a check costs about as much as the batch that it checks.
_FEW = 128


class NewtonPath:
    spare: ClassVar[int] = 30
    headroom: ClassVar[float] = 0.12
    likely: ClassVar[float] = 0.85
    iterates: ClassVar[bool] = True

    def __init__(self, problem: Problem, basis: Matrix) -> None:
        self.problem, self._newton = problem, Newton(problem, basis)
        self._design, self._batch_size = self._newton.design, 6
        self._last: Iterates | None = None
        self._curvature: Curvature | None = None
        self._multipliers: Matrix | None = None

    def _predict(self, iterates: Iterates, rows: slice, part: Form, known: Matrix, at: Vector) -> None:
        """Continue the last two solutions in a straight line, unless staying put is better."""
        if at[0] <= 1.001 * at[-1]:
            self._newton.start(iterates, rows, known[-1:])
            return
        # Near separation the path is straight in log λ, and far from it in λ.
        lambdas = iterates.lambdas[rows]
        ends, shares = extrapolate(known, at, lambdas)
        etas = self._design.predictors(ends)
        best = self._newton.objective(part, lambdas[-1:].repeat(3), ends, etas).argmin()
        interpolate(iterates.coef[rows], ends[0], ends[best], shares[best])
        # η is linear in the coefficients, so the rows between need no pass over the columns.
        interpolate(
            iterates.eta[rows].reshape(len(lambdas), -1), etas[0].ravel(), etas[best].ravel(), shares[best]
        )

    def _iterate_until_converged(self, iterates: Iterates, rows: slice, request: Request) -> tuple[int, int]:
        """Iterate on a batch. Returns where the rows that were solved end, and the number of steps."""
        first, stop, end = rows.start, rows.stop, rows.stop
        steps, curvature, allowed = 0, self._curvature, request.tolerance * self.problem.null_loss
        iterates.decrement[rows], iterates.earlier = np.inf, self._multipliers
        while steps < MAX_ITERATIONS:
            steps += 1
            if curvature is None:
                curvature = self._design.curvature(iterates.eta[(first + stop - 1) // 2])
            pending = slice(first, stop)
            before = iterates.decrement[pending].copy()
            reach = self._newton.iterate(iterates, pending, request.part, curvature, request.tolerance)
            low, high, contraction = find_unconverged_rows(
                before, iterates.decrement[pending], reach, allowed
            )
            if not high:
                break
            first, stop = first + low, first + high
            if contraction > 0.15:
                # The Hessian is too stale for some row: leave the later half for another batch.
                stop = end = (first + end + 1) // 2
                curvature = None
        # A Hessian that settled its batch at once is good for the next.
        self._curvature = curvature if steps <= 2 else None
        self._multipliers = None if iterates.multipliers is None else iterates.multipliers[end - 1 : end]
        return end, steps

    def _batch(self, lambdas: Vector, first: int) -> slice:
        """A shared Hessian serves only λ that are close together: within one usual step for each row."""
        near = lambdas[first : first + self._batch_size].tolist()
        least = 0.92**self._batch_size * near[0]
        return slice(first, first + sum(lam > least for lam in near))

    def _table(self, points: PathSolutions) -> Matrix:
        size = self.problem.outputs * self.problem.design.shape[1]
        return np.concatenate([points.base, points.on(self._design.coordinates, size, slice(None))], axis=1)

    def _solve_next_batch(self, request: Request, runs_on: bool) -> Iterates:
        """The next batch, or with `runs_on` as many whole ones as the request has room for."""
        lambdas, recent = request.lambdas[: request.rows], request.recent
        lambdas = lambdas if runs_on else lambdas[self._batch(lambdas, 0)]
        known, at, end = self._table(recent), recent.lambdas, 0
        iterates = self._newton.room(lambdas, known.shape[1])
        while end < len(lambdas):
            rows, iterates.is_guess = self._batch(request.lambdas if end else lambdas, end), True
            if end and (not runs_on or rows.stop > len(lambdas)):
                break
            self._predict(iterates, rows, request.part, known, at)
            end, steps = self._iterate_until_converged(iterates, rows, request)
            grown = self._batch_size + max(5 - steps, 0) * 3 if end == rows.stop else end - rows.start + 2
            self._batch_size = min(grown, _MAX_BATCH)
            if end > 1:
                known, at = iterates.coef[end - 2 : end], lambdas[end - 2 : end]
            else:
                known, at = np.concatenate([known[-1:], iterates.coef[:1]]), np.append(at[-1], lambdas[0])
        return iterates[:end]

    def _restart(self, request: Request, rejected: PathSolutions) -> Iterates:
        """Solve a rejected batch again, on the working set as it now is."""
        coef, rows = self._table(rejected), slice(0, len(rejected.lambdas))
        iterates = self._newton.room(rejected.lambdas, coef.shape[1])
        self._newton.start(iterates, rows, coef)
        return iterates[: self._iterate_until_converged(iterates, rows, request)[0]]

    def _refine_unconverged(self, request: Request, iterates: Iterates, has_failed: Mask) -> Iterates:
        """Go on with just the rows whose gap was too wide."""
        while has_failed.any():
            first = int(has_failed.argmax())
            run = int(has_failed[first : first + _MAX_BATCH].cumprod().sum())
            self._curvature = None
            has_failed[: self._iterate_until_converged(iterates, slice(first, first + run), request)[0]] = (
                False
            )
        return iterates

    def advance(self, request: Request) -> CandidateSolutions:
        coordinates, rejected = request.part.coordinates, request.rejected
        if coordinates.tobytes() != self._design.coordinates.tobytes():
            self._design.select(coordinates)
            self._curvature = self._last = None
        # Where no unit can be missing, checks seldom fail, and so one of them can serve many batches.
        runs_on = request.is_whole and len(coordinates) <= _FEW
        if not rejected:
            iterates = self._solve_next_batch(request, runs_on)
        elif self._last is None:
            iterates = self._restart(request, rejected)
        else:
            iterates = self._refine_unconverged(
                request, self._last[-len(rejected.lambdas) :], rejected.error > TOLERANCE
            )
        self._last = iterates if runs_on else None
        return self._newton.trial(iterates)
