"""The columns on which Newton steps work, and the likelihood's curvature in their coefficients."""

import numpy as np

from sparse_core.arrays import Array, Indices, Matrix
from sparse_core.kernels.curvature import Curvature, Layout, measure_curvature
from sparse_core.kernels.newton import fill_predictors
from sparse_core.model.problem import Problem
from sparse_core.solvers.column_store import ColumnStore


class WorkingDesign:
    """The unpenalised basis followed by the working set, as a map from coefficients to η.

    Kernels want the rows last, and families want the outputs last; `swapaxes` turns one into the other.
    """

    def __init__(self, problem: Problem, basis: Matrix) -> None:
        self.problem, self.free = problem, problem.outputs * basis.shape[1]
        self.coordinates, self._store = np.empty(0, np.int64), ColumnStore(problem.design, basis)
        self._basis_output, self._basis_slot = np.divmod(np.arange(self.free), max(basis.shape[1], 1))
        response, offset = np.array(problem.response.T, order="C"), problem.offset.ravel()
        self.layout = Layout(
            self._store.rows, self._basis_slot, self._basis_output, problem.weights, response, offset
        )

    def select(self, coordinates: Indices) -> None:
        output, column = np.divmod(coordinates, self.problem.design.shape[1])
        slots = self._store.hold(column)
        self.coordinates = coordinates
        self.layout = self.layout._replace(
            block=self._store.rows,
            slot=np.concatenate([self._basis_slot, slots]),
            output=np.concatenate([self._basis_output, output]),
        )

    def predictors(self, coef: Matrix) -> Array:
        """η, of shape (λ, outputs, rows)."""
        eta = np.empty((len(coef), *self.layout.response.shape))
        fill_predictors(self.layout, coef, eta)
        return eta

    def mean(self, eta: Array) -> Array:
        return _move_rows_last(self.problem.family.mean(eta.swapaxes(-1, -2)))

    def curvature(self, eta: Matrix) -> Curvature:
        """The Hessian at one η, with the unpenalised coefficients eliminated."""
        family = self.problem.family
        mean = family.mean(eta.T)
        variance, coupling = _move_rows_last(family.variance(mean)), family.coupling(mean)
        return measure_curvature(
            self.layout, self.free, variance, variance[:0] if coupling is None else _move_rows_last(coupling)
        )


def _move_rows_last(values: Array) -> Array:
    return np.ascontiguousarray(values.swapaxes(-1, -2))
