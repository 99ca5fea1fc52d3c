"""Steps along the path for the Gaussian family, whose quadratic model is exact."""

from functools import partial
from typing import ClassVar

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.cancellation import checkpoint
from sparse_core.kernels.gather import extend_gram, gather_columns, gather_transposed
from sparse_core.kernels.group_descent import run_block_coordinate_descent
from sparse_core.kernels.group_lengths import GroupRows
from sparse_core.kernels.homotopy import homotopy
from sparse_core.model.forms import Blocks, NonNegative, Subproblem
from sparse_core.model.problem import Problem
from sparse_core.solvers.column_store import ColumnStore
from sparse_core.solvers.points import CandidateSolutions, Request


def _compute_loss_gap(loss: Vector, factor: Vector) -> Vector:
    return (1 - factor) ** 2 * loss


def build_residual_candidates(
    problem: Problem, fitted: Matrix, lambdas: Vector, coef: Matrix, multipliers: Matrix | None = None
) -> CandidateSolutions:
    """The true residuals are the dual points. They overwrite `fitted`."""
    residual = np.subtract(problem.response.T, fitted, out=fitted)
    loss = np.einsum("ij,ij->i", residual, residual) / 2
    base = np.empty((len(lambdas), 0))
    return CandidateSolutions(
        lambdas, coef, base, loss, residual[:, None], partial(_compute_loss_gap, loss), multipliers
    )


class WorkingGram:
    """The working set's columns and Gram matrix. Only products with new columns are computed."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.columns = self._slots = np.empty(0, np.int64)
        self.gram, self._rows, self.target = np.empty((0, 0)), np.empty((0, 0)), np.empty(0)
        self._store: ColumnStore | None = None

    def select(self, columns: Indices) -> None:
        if np.array_equal(columns, self.columns):
            return
        design = self.problem.design
        position = np.full(design.shape[1], -1)
        position[self.columns] = np.arange(len(self.columns))
        old = position[columns]
        new = np.flatnonzero(old < 0)
        if len(columns) == design.shape[1]:
            self._store, self._slots, self._rows = None, columns, design.T
        else:
            self._store = self._store or ColumnStore(design, design[:, :0])
            self._slots, self._rows = self._store.hold(columns), self._store.rows
        rows, slots = self._rows, self._slots
        if 2 * len(new) >= len(columns):
            self.gram = rows @ rows.T
            if len(slots) < len(rows) or (slots[1:] < slots[:-1]).any():
                self.gram = extend_gram(self.gram, slots, new[:0], self.gram[:0])
        else:
            self.gram = extend_gram(self.gram, old, new, gather_columns(rows[slots[new]] @ rows.T, slots))
        self.columns, self.target = columns, (rows @ self.problem.response[:, 0])[slots]

    def trial(self, lambdas: Vector, coef: Matrix, multipliers: Matrix | None = None) -> CandidateSolutions:
        by_slot = np.zeros((len(coef), len(self._rows)))
        by_slot[:, self._slots] = coef
        return build_residual_candidates(self.problem, by_slot @ self._rows, lambdas, coef, multipliers)


class Homotopy(WorkingGram):
    """Follows the LASSO's piecewise-linear path exactly, and reports every `stride`-th knot (0: none)."""

    spare: ClassVar[int] = 120
    headroom: ClassVar[float] = 0.35
    likely: ClassVar[float] = np.inf
    iterates: ClassVar[bool] = False

    def __init__(self, problem: Problem, stride: int) -> None:
        super().__init__(problem)
        self.stride, self._daring = stride, 0.25

    def advance(self, request: Request) -> CandidateSolutions:
        part, lambdas, rows, last = request.part, request.lambdas, request.rows, request.history[-1]
        assert isinstance(part, Blocks)
        self.select(part.coordinates)
        rank, columns = self.problem.design.shape
        coef = last.on(part.coordinates, columns)
        # The further it goes on a partial working set, the likelier that an outsider should have entered.
        self._daring = max(0.7 * self._daring, 0.1) if request.rejected else min(1.2 * self._daring, 0.7)
        budget = max(int(self._daring * (part.units - np.count_nonzero(coef))), 8)
        stride = self.stride
        if lambdas[-1] == 0 and part.units < columns and stride != 1:
            # At λ = 0 any set that fits y looks optimal, so the knots of the last leg must be checked.
            lambdas, stride = (lambdas[:-1], stride) if len(lambdas) > 1 else (lambdas, 1)
        found, path = np.empty(rows), np.empty((rows, part.units))
        count = homotopy(
            self.gram,
            self.target,
            part.weights,
            np.sqrt(2 * self.problem.null_loss),
            rank,
            isinstance(part, NonNegative),
            coef,
            last.lambdas[-1],
            lambdas,
            stride,
            10 * columns if part.units == columns else budget,
            found,
            path,
        )
        checkpoint()
        return self.trial(found[:count], path[:count])


class Quadratic(WorkingGram):
    """Solves for one λ after another, each from the last, under any penalty."""

    spare: ClassVar[int] = 50
    headroom: ClassVar[float] = 0.12
    likely: ClassVar[float] = 0.93
    iterates: ClassVar[bool] = True
    _BATCH = 8
    _multipliers: Matrix | None = None

    def _batch(self, request: Request) -> Vector:
        is_whole = len(request.part.coordinates) == self.problem.design.shape[1]
        return request.lambdas[: request.rows if is_whole else min(request.rows, self._BATCH)]

    def advance(self, request: Request) -> CandidateSolutions:
        part, lambdas = request.part, self._batch(request)
        self.select(part.coordinates)
        coef, slopes = np.empty((2, len(lambdas), len(part.coordinates)))
        start = request.rejected[:1] if request.rejected else request.history[-1]
        coef[:] = start.on(part.coordinates, self.problem.design.shape[1])
        slopes[:] = self.target - self.gram @ coef[0]
        model = Subproblem(
            self.gram, lambdas, coef, slopes, True, self.problem.null_loss, request.tolerance / 2
        )
        multipliers = part.minimise(model, self._multipliers)
        self._multipliers = None if multipliers is None else multipliers[-1:]
        return self.trial(lambdas, coef, multipliers)


class Ridge(Quadratic):
    """One eigendecomposition solves every λ. The kernel mends what it loses on columns of unequal scale."""

    spare: ClassVar[int] = 2**31
    # With fewer, a Cholesky factor for each is cheaper.
    _FEW_LAMBDAS = 6
    _spectrum: tuple[Vector, Matrix] | None = None

    def advance(self, request: Request) -> CandidateSolutions:
        part, lambdas = request.part, request.lambdas[: request.rows]
        assert isinstance(part, Blocks)
        if request.rejected or (self._spectrum is None and len(lambdas) < self._FEW_LAMBDAS):
            return super().advance(request)
        self.select(part.coordinates)
        if self._spectrum is None:
            spread = part.weights**-0.5
            values, vectors = np.linalg.eigh(self.gram * np.outer(spread, spread))
            self._spectrum = np.maximum(values, 0.0), vectors.T * spread
        values, vectors = self._spectrum
        return self.trial(lambdas, (vectors @ self.target / np.add.outer(lambdas, values)) @ vectors)


class NonConvex(Quadratic):
    """Local solutions jump, which lets in variables that seemed far off. So it takes more, for fewer λ."""

    headroom: ClassVar[float] = 0.3
    likely: ClassVar[float] = 0.7
    _BATCH = 4


class BlockCoordinateDescent(Quadratic):
    """Follows the group lasso's path from its last two solutions, for as long as the sweeps converge."""

    _stalled = False

    def advance(self, request: Request) -> CandidateSolutions:
        part, recent, design = request.part, request.recent, self.problem.design
        assert isinstance(part, Blocks)
        if self._stalled:
            return super().advance(request)
        known, lambdas = len(recent.lambdas), np.concatenate([recent.lambdas, self._batch(request)])
        coef = np.zeros((len(lambdas), len(part.coordinates)))
        coef[:known] = recent.on(part.coordinates, design.shape[1], slice(None))
        if is_wide := len(part.coordinates) > len(design):
            rows = np.empty((len(part.coordinates), len(design)))
            gather_transposed(design, part.coordinates, rows, np.arange(len(rows)))
            origin = self.problem.response.T
        else:
            self.select(part.coordinates)
            rows, origin = self.gram, self.target
        groups, states = GroupRows(rows, not is_wide, part.starts, part.weights), origin - coef @ rows
        done = run_block_coordinate_descent(
            groups, known, lambdas, coef, states, True, request.tolerance / 2, self.problem.null_loss
        )
        checkpoint()
        self._stalled = done < len(lambdas)
        if done == known:
            return super().advance(request)
        lambdas, coef = lambdas[known:done], coef[known:done]
        return (
            build_residual_candidates(self.problem, coef @ rows, lambdas, coef)
            if is_wide
            else self.trial(lambdas, coef)
        )
