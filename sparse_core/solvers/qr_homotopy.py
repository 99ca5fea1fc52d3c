"""The LASSO homotopy on a QR factorisation of the active columns, for ill-conditioned problems.

The Gram matrix of the compiled homotopy squares the condition number, and its rounding error hides small
columns beside large ones. This version is much slower, so it runs only where that one fails its
certificate. Each segment is solved from the factors alone, so no error accumulates along the path.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import LinAlgError, qr_delete, qr_insert, solve_triangular

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.blas import limit_blas_threads
from sparse_core.cancellation import checkpoint
from sparse_core.model.forms import Blocks, NonNegative
from sparse_core.model.problem import Problem
from sparse_core.parallel import Progress
from sparse_core.solvers.points import PathSolutions

# Bound on the rounding error of an inner product, relative to the norms of its operands.
_ROUNDING = 1e-14
# A column whose component outside the active span is relatively smaller than this is linearly dependent.
_RANK_TOLERANCE = 1e-12
# A relatively smaller residual changes the objective by less than its rounding error.
_EXACT_FIT = 1e-9


@dataclass(frozen=True)
class _UnitProblem:
    """Minimise ½‖response − design·x‖² + λ Σ weights·|x|, where x = β·norms and columns have unit norm."""

    design: Matrix
    response: Vector
    weights: Vector
    norms: Vector
    nonnegative: bool

    @classmethod
    def from_problem(cls, problem: Problem, form: Blocks) -> _UnitProblem:
        block = np.column_stack([problem.design.take(form.coordinates, axis=1), problem.response])
        if len(block) > block.shape[1]:
            block = np.linalg.qr(block, mode="r")
        norms = np.linalg.norm(block[:, :-1], axis=0)
        norms[norms == 0] = 1.0
        return cls(
            block[:, :-1] / norms,
            block[:, -1].copy(),
            form.weights / norms,
            norms,
            isinstance(form, NonNegative),
        )

    def measure(self, correlations: Vector) -> Vector:
        """The size of each correlation, as the dual constraint sees it."""
        return correlations if self.nonnegative else np.abs(correlations)


@dataclass(frozen=True)
class _Segment:
    """The range of λ over which the `active` columns, which factor as q·r, keep their `signs`."""

    problem: _UnitProblem
    active: Indices
    signs: Vector
    q: Matrix
    r: Matrix

    def _solve(self, vector: Vector, transposed: bool = False) -> Vector:
        return solve_triangular(self.r, vector, int(transposed), check_finite=False)

    @cached_property
    def _rotated(self) -> Matrix:
        """The rows u and v for which r·x = u − λv."""
        subgradient = self.signs * self.problem.weights[self.active]
        return np.array([self.problem.response @ self.q, self._solve(subgradient, transposed=True)])

    @cached_property
    def _dual(self) -> Matrix:
        """The rows a and b of the dual point a + λb, at which every active constraint is tight."""
        residual = self.problem.response - self.q @ self._rotated[0]
        residual -= self.q @ (residual @ self.q)
        if np.linalg.norm(residual) <= _EXACT_FIT * np.linalg.norm(self.problem.response):
            residual[:] = 0.0
        return np.array([residual, self.q @ self._rotated[1]])

    @cached_property
    def _correlations(self) -> Matrix:
        """The products of the inactive columns with each row of `_dual`."""
        products = self._dual @ self.problem.design
        products[:, self.active] = 0.0
        return products

    def compute_coef(self, lam: float) -> Vector:
        coef = np.zeros(len(self.problem.weights))
        coef[self.active] = self._solve(self._rotated[0] - lam * self._rotated[1])
        return coef

    def compute_loss_and_gap(self, coef: Vector, lam: float) -> tuple[float, float]:
        """The duality gap is that of a design within rounding error of the given one."""
        problem, dual = self.problem, self._dual[0] + lam * self._dual[1]
        residual = problem.response - problem.design @ coef
        excess = problem.measure(dual @ problem.design) - _ROUNDING * np.linalg.norm(dual)
        excess[self.active] = 0.0
        feasible_lambda = (excess / problem.weights).max()
        factor = lam / feasible_lambda if feasible_lambda > lam else 1.0
        penalty_gap = problem.weights @ np.abs(coef)
        penalty_gap -= factor * (problem.weights * coef)[self.active] @ self.signs
        return float(residual @ residual) / 2, np.sum((residual - factor * dual) ** 2) / 2 + lam * penalty_gap

    def compute_event_lambdas(self, lam: float) -> Vector:
        """For each column, the largest λ up to `lam` at which it enters or leaves; 0 if it does neither."""
        limit, rate = self._correlations
        enters = self.problem.measure(limit) > _ROUNDING * np.linalg.norm(self._dual[0])
        slack = np.maximum(self.problem.weights - np.sign(limit) * rate, np.abs(limit) / lam)
        lambdas = np.divide(np.abs(limit), slack, out=np.zeros(len(limit)), where=enters)
        limit, rate = (self.signs * self._solve(row) for row in self._rotated)
        leaves = limit < 0
        lambdas[self.active[leaves]] = limit[leaves] / np.minimum(rate, limit / lam)[leaves]
        return np.minimum(lambdas, lam)

    def toggle_column(self, column: int) -> _Segment | None:
        """The next segment, or None if `column` would enter and depends on the active columns."""
        if column in self.active:
            index = int(np.flatnonzero(self.active == column)[0])
            q, r = qr_delete(self.q, self.r, index, which="col", check_finite=False)
            active, signs = np.delete(self.active, index), np.delete(self.signs, index)
            return _Segment(self.problem, active, signs, q[:, : len(active)], r[: len(active)])
        values = self.problem.design[:, column]
        q, r = values[:, None].copy(), np.ones((1, 1))
        if len(self.active):
            try:
                q, r = qr_insert(self.q, self.r, values, len(self.r), "col", _RANK_TOLERANCE)
            except LinAlgError:
                return None
        sign = np.sign(self._correlations[0, column])
        return _Segment(self.problem, np.append(self.active, column), np.append(self.signs, sign), q, r)


def _build_segment(problem: _UnitProblem, coef: Vector) -> _Segment:
    active = np.flatnonzero(coef)
    return _Segment(problem, active, np.sign(coef[active]), *np.linalg.qr(problem.design[:, active]))


def _find_next_knot(segment: _Segment, lam: float, last_column: int) -> tuple[float, int, _Segment]:
    """The λ at which `segment` ends, the column that changes there, and the following segment."""
    event_lambdas = segment.compute_event_lambdas(lam)
    # Only rounding can undo the last change without a decrease in λ.
    if last_column >= 0 and event_lambdas[last_column] >= lam * (1 - _ROUNDING):
        event_lambdas[last_column] = 0.0
    while event_lambdas[column := int(event_lambdas.argmax())] > 0:
        if following := segment.toggle_column(column):
            return float(event_lambdas[column]), column, following
        event_lambdas[column] = 0.0
    return 0.0, -1, segment


def compute_lasso_gap(problem: Problem, form: Blocks, coef: Vector, lam: float) -> float:
    """The duality gap of `coef`, given at the form's coordinates, against its active set's dual optimum."""
    if np.count_nonzero(coef) > len(problem.design):
        return np.inf
    unit = _UnitProblem.from_problem(problem, form)
    return _build_segment(unit, coef).compute_loss_and_gap(coef * unit.norms, lam)[1]


@limit_blas_threads()
def solve_qr_homotopy(
    problem: Problem, form: Blocks, lambdas: Vector, at_knots: bool, progress: Progress | None = None
) -> PathSolutions:
    """Solutions at the decreasing `lambdas`, and with `at_knots` also at every knot above the last."""
    unit = _UnitProblem.from_problem(problem, form)
    segment = _build_segment(unit, np.zeros(form.units))
    lam, column = 2 * form.lambda_max(unit.response @ unit.design * unit.norms), -1
    solutions: dict[float, tuple[Vector, float, float]] = {}

    def record_solution(source: _Segment, at: float) -> None:
        coef = source.compute_coef(at)
        coef[source.active[coef[source.active] * source.signs < 0]] = 0.0
        solutions[at] = (coef / unit.norms, *source.compute_loss_and_gap(coef, at))

    pending, tie_count = lambdas.tolist(), 0
    # More consecutive ties than this are a cycle caused by rounding, which the certificate then reports.
    while tie_count <= 2 * form.units:
        checkpoint()
        knot, column, following = _find_next_knot(segment, lam, column)
        while pending and pending[0] >= knot:
            record_solution(segment, pending.pop(0))
        if not pending:
            break
        if at_knots and knot < lam:
            # In the smaller of the two active sets, the changing coefficient is exactly zero.
            record_solution(min(segment, following, key=lambda each: len(each.active)), knot)
        tie_count = tie_count + 1 if knot >= lam * (1 - _ROUNDING) else 0
        segment, lam = following, knot
        if progress:
            progress(len(segment.active) / min(unit.design.shape))
    for remaining in pending:
        record_solution(segment, remaining)
    coef, loss, gap = map(np.array, zip(*solutions.values(), strict=True))
    base, error = np.empty((len(coef), 0)), np.maximum(gap, 0.0) / problem.null_loss
    return PathSolutions(np.array(list(solutions)), form.coordinates, coef, base, loss, error)
