"""The three shapes of penalty that the solvers know. Every public penalty is put into one of them.

Coefficients are flat: column j's for output k is coordinate k·columns + j. A form covers the penalised
`coordinates`, in units that enter the working set whole. Its methods take one row for each λ.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.cancellation import checkpoint
from sparse_core.errors import InputError
from sparse_core.kernels import blocks, composite, group_descent, radial, sorted_l1
from sparse_core.kernels.block_newton import Model
from sparse_core.kernels.group_lengths import GroupRows


@dataclass(frozen=True)
class Subproblem:
    """A quadratic model for each λ, all with one Hessian. Solving it updates the arrays in place."""

    hessian: Matrix
    lambdas: Vector
    coef: Matrix
    # Minus the model's gradient at `coef`.
    slopes: Matrix
    # Whether the solution of the row before is a better start than a row's own.
    chained: bool
    # The objective at zero, and the gap allowed relative to it.
    scale: float
    tolerance: float

    @property
    def arguments(self) -> tuple[Vector, Matrix, Matrix, bool, float, float]:
        """What the kernels take after the Hessian and the penalty."""
        return self.lambdas, self.coef, self.slopes, self.chained, self.tolerance, self.scale


@dataclass(frozen=True)
class Form(ABC):
    coordinates: Indices
    # Columns that are not penalised.
    free: Indices

    @property
    def units(self) -> int:
        return len(self.coordinates)

    @property
    def is_lasso(self) -> bool:
        return False

    @abstractmethod
    def restrict(self, units: Indices) -> Self:
        """The same penalty with every other unit held at zero."""

    @abstractmethod
    def entry(self, slopes: Matrix) -> Matrix:
        """For each unit, the λ above which it may stay at zero, given its correlations."""

    @abstractmethod
    def value(self, coef: Matrix, lambdas: Vector) -> Vector: ...

    @abstractmethod
    def minimise(self, problem: Subproblem, multipliers: Matrix | None) -> Matrix | None:
        """Solve in place. A form that has multipliers takes a guess at them and returns the new ones."""

    def occupied(self, coef: Vector) -> Indices:
        """The units that are not zero."""
        return np.flatnonzero(coef)

    def dual_norm(self, slopes: Matrix, lambdas: Vector, multipliers: Matrix | None) -> Vector:
        """A bound on the smallest λ at which the correlations are dual feasible."""
        return self.entry(slopes).max(axis=1, initial=0.0)

    def lambda_max(self, slopes: Vector) -> float:
        return float(self.entry(slopes[None]).max(initial=0.0))


def compute_block_norms(values: Matrix, starts: Indices) -> Matrix:
    if len(starts) - 1 == values.shape[-1]:
        return np.abs(values)
    return np.sqrt(np.add.reduceat(values * values, starts[:-1], axis=-1))


@dataclass(frozen=True)
class Blocks(Form):
    """Σ ρ(‖β_g‖) over disjoint blocks g = coordinates[starts[g]:starts[g + 1]], with λ·weights[g] for λ."""

    starts: Indices
    weights: Vector
    kind: int = radial.ELASTIC
    shape: float = 1.0
    # Each column's squared norm, on which the thresholds of a non-convex ρ depend.
    curvatures: Vector | None = None

    @property
    def units(self) -> int:
        return len(self.weights)

    @property
    def is_lasso(self) -> bool:
        return self.kind == radial.ELASTIC and self.shape == 1 and self.units == len(self.coordinates)

    @property
    def ridge(self) -> float:
        return 1 - self.shape if self.kind == radial.ELASTIC else 0.0

    @property
    def prefers_block_descent(self) -> bool:
        """Whether a matrix over the groups is so much smaller than Newton's that block descent is faster."""
        return len(self.coordinates) >= max(2 * self.units, 40)

    def restrict(self, units: Indices) -> Self:
        if self.units == len(self.coordinates):
            members, starts = units, self.starts[: len(units) + 1]
        else:
            sizes = self.starts[units + 1] - self.starts[units]
            starts = np.concatenate([[0], sizes.cumsum()])
            members = np.arange(starts[-1]) + np.repeat(self.starts[units] - starts[:-1], sizes)
        curvatures = None if self.curvatures is None else self.curvatures[units]
        chosen, weights = self.coordinates[members], self.weights[units]
        return replace(self, coordinates=chosen, starts=starts, weights=weights, curvatures=curvatures)

    @cached_property
    def _entry_rates(self) -> Vector:
        if self.kind == radial.HALF and self.curvatures is not None:
            return 1 / (self.weights * np.sqrt(1.5**3 * np.maximum(self.curvatures, 1e-300)))
        return 1 / (self.weights * max(1 - self.ridge, 1e-100))

    def entry(self, slopes: Matrix) -> Matrix:
        sizes = compute_block_norms(slopes, self.starts)
        if self.kind == radial.HALF:
            sizes *= np.sqrt(sizes)
        sizes *= self._entry_rates
        return sizes

    def occupied(self, coef: Vector) -> Indices:
        return np.flatnonzero(compute_block_norms(coef, self.starts))

    def value(self, coef: Matrix, lambdas: Vector) -> Vector:
        return radial.compute_block_penalties(self.kind, self.shape, self.starts, self.weights, lambdas, coef)

    def minimise(self, problem: Subproblem, multipliers: Matrix | None) -> None:
        if self.prefers_block_descent:
            groups = GroupRows(problem.hessian, True, self.starts, self.weights)
            done = group_descent.run_block_coordinate_descent(groups, 0, *problem.arguments)
            checkpoint()
            if done == len(problem.lambdas):
                return
            problem = replace(
                problem,
                lambdas=problem.lambdas[done:],
                coef=problem.coef[done:],
                slopes=problem.slopes[done:],
            )
        model = Model(problem.hessian, self.kind, self.shape, self.starts, self.weights)
        blocks.minimise_blocks(model, *problem.arguments)
        checkpoint()


@dataclass(frozen=True)
class NonNegative(Blocks):
    """The LASSO with β ≥ 0, which only the homotopy solves."""

    def entry(self, slopes: Matrix) -> Matrix:
        return super().entry(np.maximum(slopes, 0.0))

    def minimise(self, problem: Subproblem, multipliers: Matrix | None) -> None:
        raise InputError("The non-negative form supports only the Gaussian LASSO.")


@dataclass(frozen=True)
class SortedL1(Form):
    """Σ weights[i] · (the i-th largest magnitude), for decreasing weights."""

    weights: Vector

    @property
    def is_lasso(self) -> bool:
        return bool(self.weights[0] == self.weights[-1])

    def restrict(self, units: Indices) -> Self:
        return replace(self, coordinates=self.coordinates[units], weights=self.weights[: len(units)])

    def entry(self, slopes: Matrix) -> Matrix:
        # The k largest correlations must sum to at most the k largest weights, for each k that includes it.
        sizes = np.abs(slopes)
        falling = (-sizes).argsort(axis=1)
        ratios = np.take_along_axis(sizes, falling, axis=1).cumsum(axis=1) / self.weights.cumsum()
        np.put_along_axis(sizes, falling, np.maximum.accumulate(ratios[:, ::-1], axis=1)[:, ::-1], axis=1)
        return sizes

    def value(self, coef: Matrix, lambdas: Vector) -> Vector:
        return lambdas * (np.sort(np.abs(coef), axis=1) @ self.weights[::-1])

    def minimise(self, problem: Subproblem, multipliers: Matrix | None) -> None:
        sorted_l1.minimise_sorted(problem.hessian, self.weights, *problem.arguments)
        checkpoint()


@dataclass(frozen=True)
class Composite(Form):
    """Σ w_g‖D_g β‖ for blocks that share coefficients, which makes all of them a single unit.

    Each coordinate must have a row of D to itself.
    """

    operator: composite.Operator

    @property
    def units(self) -> int:
        return 1

    def restrict(self, units: Indices) -> Self:
        return self

    def occupied(self, coef: Vector) -> Indices:
        return np.zeros(1, np.int64)

    @cached_property
    def matrix(self) -> Any:
        """D, as a sparse array."""
        from scipy.sparse import eye_array

        rows = eye_array(len(self.coordinates) + 1, len(self.coordinates), format="csr")
        return rows[self.operator.plus] - rows[self.operator.minus]

    def _largest_ratio(self, multipliers: Matrix) -> Vector:
        return (compute_block_norms(multipliers, self.operator.starts) / self.operator.weights).max(axis=-1)

    def entry(self, slopes: Matrix) -> Matrix:
        """Any u with Dᵀu = c bounds the dual norm of c. Lawson's reweighting brings the bound close."""
        from scipy.sparse.linalg import spsolve

        _, _, starts, weights = self.operator
        bounds = np.zeros((len(slopes), 1))
        for row in np.flatnonzero(slopes.any(axis=1)):
            emphasis, bounds[row] = np.ones(len(weights)), np.inf
            for _ in range(40):
                checkpoint()
                spread = self.matrix * np.repeat(weights**2 / emphasis, np.diff(starts))[:, None]
                multipliers = spread @ np.atleast_1d(spsolve((self.matrix.T @ spread).tocsc(), slopes[row]))
                ratios = compute_block_norms(multipliers, starts) / weights
                bounds[row] = min(bounds[row, 0], ratios.max())
                emphasis = np.maximum(emphasis * ratios / (emphasis * ratios).max(), 1e-6)
        return bounds

    def dual_norm(self, slopes: Matrix, lambdas: Vector, multipliers: Matrix | None) -> Vector:
        assert multipliers is not None
        exact = multipliers * lambdas[:, None]
        own_rows = np.flatnonzero(self.operator.minus < 0)
        _, first = np.unique(self.operator.plus[own_rows], return_index=True)
        exact[:, own_rows[first]] += slopes - exact @ self.matrix
        return self._largest_ratio(exact)

    def value(self, coef: Matrix, lambdas: Vector) -> Vector:
        return lambdas * (
            compute_block_norms((self.matrix @ coef.T).T, self.operator.starts) @ self.operator.weights
        )

    def minimise(self, problem: Subproblem, multipliers: Matrix | None) -> Matrix:
        result = np.zeros((len(problem.lambdas), len(self.operator.plus)))
        result[:] = 0.0 if multipliers is None else multipliers
        composite.minimise_composite(
            problem.hessian,
            self.operator,
            problem.lambdas,
            problem.coef,
            problem.slopes,
            result,
            problem.chained,
            problem.scale,
        )
        checkpoint()
        return result
