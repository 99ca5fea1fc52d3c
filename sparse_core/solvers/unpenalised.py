"""The part of a model that no penalty touches: the intercept, forced-in columns, or at λ = 0 everything."""

from dataclasses import replace

import numpy as np

from sparse_core.arrays import Array, Indices, Matrix, Vector
from sparse_core.blas import limit_blas_threads
from sparse_core.errors import SeparationError, UnboundedFitError
from sparse_core.model.families import GAUSSIAN
from sparse_core.model.problem import Problem
from sparse_core.solvers.least_squares import build_residual_candidates
from sparse_core.solvers.newton import Newton
from sparse_core.solvers.points import CandidateSolutions
from sparse_core.solvers.separation import has_recession_direction

# Directions weaker than this, among columns of equal length, are exact dependencies blurred by rounding.
_RANK_TOLERANCE = 1e-11
# Each restart resolves about six more orders of magnitude between rows.
_MAX_RESTARTS = 6
# Keeps the weighted basis invertible where a row's curvature has underflowed.
_MIN_CURVATURE = 1e-24


class Unpenalised:
    """An orthonormal basis for the intercept and the given columns, and its fit.

    Least squares is rid of them by projection: `rest` is the problem that remains for the other columns.
    """

    def __init__(self, problem: Problem, columns: Indices, remedy: str) -> None:
        self.problem, self.columns, self.rest = problem, columns, problem
        block = problem.design.take(columns, axis=1)
        if problem.intercept:
            block = np.column_stack([np.ones(len(block)), block])
        self.basis, self._from_basis = block, np.empty((0, 0))
        if problem.intercept and not len(columns):
            # The usual case, in which an SVD would be a noticeable share of a small path.
            self._from_basis = np.full((1, 1), len(block) ** -0.5)
            self.basis = block * self._from_basis
        elif block.size:
            norms = np.linalg.norm(block, axis=0)
            inverse_norms = np.divide(1.0, norms, out=np.zeros(len(norms)), where=norms > 0)
            left, values, right = np.linalg.svd(block * inverse_norms, full_matrices=False)
            kept = values > _RANK_TOLERANCE * values[0]
            self.basis, self._from_basis = left[:, kept], right[kept] / values[kept, None] * inverse_norms
        self.trial = self._project() if problem.family is GAUSSIAN else self._maximise_likelihood(remedy)

    def _without_basis(self, values: Matrix) -> Matrix:
        rest = values - self.basis @ (self.basis.T @ values)
        rest[:, np.linalg.norm(rest, axis=0) <= _RANK_TOLERANCE * np.linalg.norm(values, axis=0)] = 0.0
        return rest

    def _project(self) -> CandidateSolutions:
        problem = self.problem
        if self.basis.size:
            self._loadings = self.basis.T @ problem.design
            design, response = self._without_basis(problem.design), self._without_basis(problem.response)
            self.rest = replace(problem, design=design, response=response)
        return build_residual_candidates(
            self.rest, np.zeros((1, len(problem.design))), np.zeros(1), np.empty((1, 0))
        )

    @limit_blas_threads(keep_numpy=True)
    def _maximise_likelihood(self, remedy: str) -> CandidateSolutions:
        start = np.outer(self.problem.null_intercept, self.basis.sum(axis=0)).ravel()
        problem = self.problem
        # Without an offset, every family's null intercept is exact.
        is_solved = not len(self.columns) and not problem.offset.any()
        for restart in range(_MAX_RESTARTS):
            newton = Newton(problem, self.basis)
            iterates, has_converged = newton.fit_basis(start, is_solved, is_bounded=restart > 0)
            if has_converged:
                return newton.trial(iterates)
            eta, block = iterates.eta[0].T, problem.design.take(self.columns, axis=1)
            if not restart and has_recession_direction(problem, block, eta - problem.offset):
                raise SeparationError(
                    f"{problem.family.unbounded}, so the coefficients are infinite. {remedy}"
                )
            start = self._whiten_basis(eta, iterates.coef[0])
        raise UnboundedFitError(
            f"The unpenalised fit did not converge in {_MAX_RESTARTS} restarts of Newton's method: the "
            f"likelihood is nearly flat in some direction. {remedy}"
        )

    def _whiten_basis(self, eta: Matrix, coef: Vector) -> Vector:
        """Make the basis orthonormal under the curvature at `eta`, and return `coef` in the new basis.

        An outlier that is fitted perfectly has no curvature, yet it dominated the norms of the old basis.
        """
        family = self.problem.family
        mean = family.mean(eta)
        coupling = family.coupling(mean)
        curvature = (family.variance(mean) - (0.0 if coupling is None else coupling**2)).sum(axis=1)
        row_scales = np.sqrt(np.maximum(curvature, _MIN_CURVATURE) * self.problem.weights)
        triangle = np.linalg.qr(self.basis * row_scales[:, None], mode="r")
        inverse = np.linalg.inv(triangle)
        self.basis, self._from_basis = self.basis @ inverse, inverse.T @ self._from_basis
        return (coef.reshape(self.problem.outputs, -1) @ triangle.T).ravel()

    def complete(self, coef: Array, base: Matrix) -> Matrix:
        """Fill in these columns of `coef`, of shape (λ, outputs, columns); return the intercepts."""
        problem = self.problem
        intercept = np.full(coef.shape[:2], problem.response_centre)
        if not self.basis.size:
            return intercept
        if problem.family is GAUSSIAN:
            base = problem.response.T @ self.basis - coef[:, 0] @ self._loadings.T
        values = base.reshape(*coef.shape[:2], -1) @ self._from_basis
        coef[..., self.columns] = values[..., int(problem.intercept) :]
        return values[..., 0] if problem.intercept else intercept
