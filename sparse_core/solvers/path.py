"""Solve a scaled problem under a penalty, at any λ."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sparse_core.arrays import Array, Matrix, Vector
from sparse_core.blas import limit_blas_threads
from sparse_core.errors import ConvergenceWarning, InputError
from sparse_core.model.families import GAUSSIAN
from sparse_core.model.forms import Blocks
from sparse_core.model.penalties import Penalty
from sparse_core.model.problem import Problem
from sparse_core.parallel import Progress
from sparse_core.solvers.certificates import TOLERANCE, certify
from sparse_core.solvers.least_squares import (
    BlockCoordinateDescent,
    Homotopy,
    NonConvex,
    Quadratic,
    Ridge,
    build_residual_candidates,
)
from sparse_core.solvers.newton_path import NewtonPath
from sparse_core.solvers.points import PathSolutions, Stepper, join
from sparse_core.solvers.qr_homotopy import compute_lasso_gap, solve_qr_homotopy
from sparse_core.solvers.unpenalised import Unpenalised
from sparse_core.solvers.working_set import compute_correlations, solve_working_set_path

GRID_SIZE = 100
_GRID_STEPS = np.linspace(0.0, 1.0, GRID_SIZE)
# Iterative solvers pass through extra λ so that no step is longer than this factor.
_LONGEST_STEP = 0.6
# Reaches an effect that lies in the difference of two columns whose correlation is 0.99999.
_PROBE_RATIO = 1e-3


@dataclass(frozen=True)
class Solution:
    """Results in the solver's own variables, before any substitution is undone."""

    points: PathSolutions
    # The fit with no penalty, as (coefficients, intercept), where it stands for the last rows.
    direct: tuple[Array, Matrix] | None = None
    direct_rows: int = 0

    def row(self, index: int) -> Solution:
        is_direct = index >= len(self.points.lambdas) - self.direct_rows
        return Solution(self.points[index : index + 1], self.direct if is_direct else None, int(is_direct))


class PathSolver:
    """Holds what all λ share. It never changes, so threads may share it."""

    def __init__(self, problem: Problem, penalty: Penalty, standardize: bool) -> None:
        if not penalty.supports(problem.family.name):
            raise InputError(
                f"{penalty.label} cannot be combined with the {problem.family.name} family. "
                "Use a convex penalty, or the gaussian family."
            )
        self.substitution = penalty.substitute(problem.design)
        if standardize and problem.family is GAUSSIAN and problem.response.any() and not self.substitution:
            self.substitution = penalty.standardize_response(problem.design, np.sqrt(2 * problem.null_loss))
        self._columns = problem.design.shape[1]
        if self.substitution:
            problem, penalty = replace(problem, design=self.substitution.design), self.substitution.penalty
        self.problem, self.convex = problem, penalty.convex
        self.form = penalty.form(problem.design, problem.outputs)
        self.free = Unpenalised(problem, self.form.free, "Penalise the variables that are forced in.")
        self.rest = self.free.rest
        if self.rest is not problem and not self.convex:
            self.form = penalty.form(self.rest.design, 1)
        self.is_linear = problem.family is GAUSSIAN and isinstance(self.form, Blocks) and self.form.is_lasso
        self._slopes = self._initial_slopes()
        self.lambda_max = self.form.lambda_max(self._slopes[self.form.coordinates])

    @property
    def _is_ridge(self) -> bool:
        return isinstance(self.form, Blocks) and self.form.ridge == 1

    def _initial_slopes(self) -> Vector:
        """The correlations of the empty model, or zeros where nothing but rounding is left to explain."""
        design, coordinates = self.rest.design, self.form.coordinates
        slopes = compute_correlations(self.rest, self.free.trial)[0]
        # The largest settles the matter for most data, without another pass over the columns.
        for tested in (
            (coordinates[np.abs(slopes[coordinates]).argmax()], coordinates) if len(coordinates) else ()
        ):
            squares = self.rest.weights @ design[:, tested % design.shape[1]] ** 2
            if (slopes[tested] ** 2 > 1e-24 * self.problem.null_loss * squares).any():
                return slopes
        return np.zeros_like(slopes)

    def grid(self) -> Vector:
        """λ spaced evenly in its logarithm, from the empty model down to nearly no penalty."""
        form, rows = self.form, self.problem.rows
        columns = max(self._columns, self.rest.design.shape[1])
        ratio = 1e-2 if columns >= rows else 1e-3
        top, depth = self.lambda_max, ratio
        if self._is_ridge:
            # Ridge never empties the model; it acts where λ is near the eigenvalues of the Hessian.
            top, depth = 30 * self._trace, ratio / (300 * min(rows, columns))
        elif isinstance(form, Blocks) and top:
            depth = form.lambda_max(ratio * self._slopes[form.coordinates]) / top * (1 - form.ridge)
        return (top or 1.0) * depth**_GRID_STEPS

    @cached_property
    def _negligible(self) -> float:
        """The λ below which rounding hides the penalty from an iterative solver. The homotopy needs none."""
        if self.is_linear:
            return -1.0
        ridge = isinstance(self.form, Blocks) and self.form.ridge
        return 1e-13 * min(self.lambda_max, self._trace if ridge else np.inf)

    @cached_property
    def _trace(self) -> float:
        return float(self.rest.weights @ np.einsum("ij,ij->i", self.rest.design, self.rest.design))

    @cached_property
    def _empty_error(self) -> Vector:
        return np.maximum(self.free.trial.loss_gap(np.ones(1)), 0.0) / self.problem.null_loss

    def _empty(self, lambdas: Vector) -> PathSolutions:
        """The solution at and above `lambda_max`."""
        trial, each = self.free.trial, np.zeros(len(lambdas), np.int64)
        error = self._empty_error[each]
        return PathSolutions(lambdas, each[:0], trial.coef[each], trial.base[each], trial.loss[each], error)

    def _waypoints(self, start: float, lambdas: Vector) -> Vector:
        """`lambdas` with more between them, as warm starts."""
        if not self.convex:
            # Which local solution is found depends on the route, so a single fit takes the path's.
            grid = self.grid()
            lambdas = np.union1d(lambdas, grid[(grid < start) & (grid > lambdas[0])])[::-1]
        above = np.append(start, lambdas[:-1])
        is_long = lambdas < _LONGEST_STEP * above
        extra = [
            np.geomspace(high, low, int(np.log(low / high) / np.log(_LONGEST_STEP)) + 2)[1:-1]
            for high, low in zip(above[is_long], lambdas[is_long], strict=True)
        ]
        return np.sort(np.concatenate([lambdas, *extra]))[::-1].copy()

    def _stepper(self, at_knots: bool) -> Stepper:
        if self.is_linear:
            return Homotopy(self.rest, stride=int(at_knots))
        if self.rest.family is not GAUSSIAN:
            return NewtonPath(self.rest, self.free.basis)
        if not self.convex:
            return NonConvex(self.rest)
        if self._is_ridge:
            return Ridge(self.rest)
        uses_block_descent = isinstance(self.form, Blocks) and self.form.prefers_block_descent
        return BlockCoordinateDescent(self.rest) if uses_block_descent else Quadratic(self.rest)

    @limit_blas_threads(keep_numpy=True)
    def _descend(
        self,
        start: PathSolutions,
        lambdas: Vector,
        at_knots: bool,
        tolerance: float,
        progress: Progress | None,
    ) -> list[PathSolutions]:
        stepper = self._stepper(at_knots)
        route = lambdas if self.is_linear else self._waypoints(start.lambdas[0], lambdas)
        parts, requested = [], set(lambdas.tolist())
        for points in solve_working_set_path(
            self.rest, self.form, stepper, start, self._slopes, route, tolerance
        ):
            asked = [row for row, lam in enumerate(points.lambdas.tolist()) if at_knots or lam in requested]
            parts.append(points if len(asked) == len(points.lambdas) else points[np.array(asked, int)])
            if progress:
                filled = np.count_nonzero(points.coef[-1]) / min(self.rest.design.shape)
                progress(filled if at_knots else float(np.mean(route >= points.lambdas[-1])))
        return parts

    @cached_property
    def _saturated(self) -> Unpenalised:
        """The fit with no penalty, on every column that the penalty allows in."""
        columns = np.union1d(self.form.coordinates % self.problem.design.shape[1], self.form.free)
        return Unpenalised(self.problem, columns, "Use a larger λ.")

    def _recertify(self, points: PathSolutions) -> PathSolutions:
        """Near λ = 0 the best dual point is the unpenalised residual, whose value is the least loss."""
        scale = self.problem.null_loss
        error = points.error * (self.rest.null_loss / scale if self.convex else 1.0)
        if self.is_linear and error.max(initial=0.0) > TOLERANCE:
            assert isinstance(self.form, Blocks)
            part = self.form.restrict(self.form.coordinates.searchsorted(points.coordinates))
            objective = points.loss + part.value(points.coef, points.lambdas)
            error = np.minimum(error, np.maximum(objective - self._saturated.trial.loss, 0.0) / scale)
        return replace(points, error=error)

    def _certify_or_resolve(
        self, points: PathSolutions, at_knots: bool, progress: Progress | None
    ) -> PathSolutions:
        """Solve again by the QR homotopy if rounding in the Gram matrix has defeated the compiled one."""
        points = self._recertify(points)
        if not self.is_linear or points.error[points.lambdas > 0].max(initial=0.0) <= TOLERANCE:
            return points
        assert isinstance(self.form, Blocks)
        lambdas = points.lambdas[-1:] if at_knots else points.lambdas
        return self._recertify(solve_qr_homotopy(self.rest, self.form, lambdas, at_knots, progress))

    def _finish(
        self, points: PathSolutions, at_knots: bool = False, progress: Progress | None = None
    ) -> Solution:
        points, direct = self._certify_or_resolve(points, at_knots, progress), None
        rows = np.isinf(points.error) | ((points.lambdas == 0) & (points.error > TOLERANCE))
        if rows.any():
            trial = self._saturated.trial
            coef = np.zeros((1, self.problem.outputs, self.problem.design.shape[1]))
            direct = coef, self._saturated.complete(coef, trial.base)
            flat = np.tile(coef.ravel()[self.form.coordinates], (rows.sum(), 1))
            gap = max(trial.loss_gap(np.ones(1))[0], 0.0) + self.form.value(flat, points.lambdas[rows])
            points.loss[rows], points.error[rows] = trial.loss[0], gap / self.problem.null_loss
        if not points.error.max() <= TOLERANCE:
            warnings.warn(
                format_convergence_warning(points.lambdas, points.error), ConvergenceWarning, stacklevel=4
            )
        return Solution(points, direct, int(rows.sum()))

    def solve(
        self,
        lambdas: Vector,
        start: PathSolutions | None = None,
        tolerance: float = TOLERANCE,
        progress: Progress | None = None,
    ) -> Solution:
        """Solutions at the decreasing `lambdas`, from `start` at a larger λ or from the empty model."""
        top = self.lambda_max
        if self._is_ridge and top:
            top = 1.5 * lambdas[0]
        empty = (lambdas >= top) & (self.lambda_max <= top)
        unpenalised = ~empty & (lambdas <= self._negligible)
        parts = [self._empty(lambdas[empty])]
        if (rest := lambdas[~empty & ~unpenalised]).size:
            if start is None or start.lambdas[0] >= top:
                start = self._empty(np.full(1, top))
            parts += self._descend(start, rest, False, tolerance, progress)
        if unpenalised.any():
            # An infinite error marks the rows that are to be solved directly.
            parts.append(replace(self._empty(lambdas[unpenalised]), error=np.full(unpenalised.sum(), np.inf)))
        return self._finish(join(parts), False, progress)

    def estimate_min_loss(self, start: PathSolutions) -> float:
        """The uncertified loss at a λ far below that of `start`."""
        if start.lambdas[0] >= self.lambda_max:
            return float(start.loss[0])
        return float(self._descend(start, _PROBE_RATIO * start.lambdas, False, TOLERANCE, None)[-1].loss[-1])

    def knots(self, progress: Progress | None = None) -> Solution:
        """The solution at every knot of a piecewise-linear path."""
        start = self._empty(np.full(1, self.lambda_max))
        below = self._descend(start, np.zeros(1), True, TOLERANCE, progress) if self.lambda_max else []
        return self._finish(join([start, *below]), True, progress)

    def between(self, points: PathSolutions, lam: float) -> Solution:
        """The LASSO solution at a λ between the two knots in `points`, with a certificate of its own."""
        share = (points.lambdas[0] - lam) / (points.lambdas[0] - points.lambdas[1])
        row = replace(points, coef=(1 - share) * points.coef[:1] + share * points.coef[1:])
        coef = row.on(self.form.coordinates, self.rest.design.shape[1])[None]
        fitted = row.coef @ self.rest.design.take(points.coordinates, axis=1).T
        trial = replace(build_residual_candidates(self.rest, fitted, np.full(1, lam), row.coef), coef=coef)
        slopes = compute_correlations(self.rest, trial).take(self.form.coordinates, axis=1)
        error = certify(self.form, trial, slopes, np.zeros(1), self.rest.null_loss)
        if error[0] > TOLERANCE:
            assert isinstance(self.form, Blocks)
            error[0] = min(
                error[0], compute_lasso_gap(self.rest, self.form, coef[0], lam) / self.rest.null_loss
            )
        return self._finish(
            PathSolutions(trial.lambdas, points.coordinates, row.coef, trial.base, trial.loss, error)
        )

    def expand(self, solution: Solution) -> tuple[Array, Matrix]:
        """Dense coefficients of shape (λ, outputs, variables), and intercepts of shape (λ, outputs)."""
        points, problem = solution.points, self.problem
        flat = np.zeros((len(points.lambdas), problem.outputs * problem.design.shape[1]))
        flat[:, points.coordinates] = points.coef
        coef = flat.reshape(len(flat), problem.outputs, -1)
        if problem.outputs % 2 == 0 and self.form.is_lasso:
            # Every shift that keeps zero between a variable's middle classes is as good. Take the median.
            used = np.unique(points.coordinates % coef.shape[2])
            coef[..., used] -= np.median(coef[..., used], axis=1, keepdims=True)
        intercept = self.free.complete(coef, points.base)
        if solution.direct:
            coef[-solution.direct_rows :], intercept[-solution.direct_rows :] = solution.direct
        return coef, intercept


def format_convergence_warning(lambdas: Vector, errors: Vector) -> str:
    worst = errors.argmax()
    return (
        f"The solver stopped short: at λ = {lambdas[worst]:.4g} its error bound is {errors[worst]:.1e}, not "
        f"{TOLERANCE:.0e}. The columns may be nearly dependent or in very different units; try a larger λ."
    )
