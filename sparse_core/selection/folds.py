"""Fit a path to the training rows of a split, and predict its test rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sparse_core.arrays import Array, Indices, Matrix, Vector
from sparse_core.model.problem import Observations, from_moments, from_rows
from sparse_core.model.scaling import Moments, pool_moments
from sparse_core.regression.fitting import Specification
from sparse_core.regression.results import FitContext, Path
from sparse_core.selection.splitters import Split

# From the training rows, the specification for all rows with its design and penalty learnt from those alone.
type PrepareFold = Callable[[Indices], Specification]
_CHUNK_ROWS = 1024
# Beyond this many folds, pooling their moments costs more than reading the rows again.
_MAX_POOLED_FOLDS = 20


@dataclass(frozen=True)
class FoldFit:
    """One fold's path with its test rows, reduced to the `columns` that the path uses."""

    rows: Indices
    columns: Indices
    X: Matrix
    offset: Vector | None
    # Of shape (columns, λ[, classes]).
    coef: Array
    intercept: Array

    @classmethod
    def from_path(cls, path: Path, data: Observations, rows: Indices, earlier: FoldFit | None) -> FoldFit:
        """`earlier` is the same fold at larger λ, which `path` continues."""
        columns = path.ever_active if earlier is None else np.union1d(path.ever_active, earlier.columns)
        X = data.X[rows]
        # Gathering most of the columns would cost more than multiplying by their zeros.
        if 2 * len(columns) < X.shape[1]:
            X = X.take(columns, axis=1)
        else:
            columns = np.arange(X.shape[1])
        coef, intercept = np.ascontiguousarray(path.coef[:, columns].swapaxes(0, 1)), path.intercept
        if earlier is not None:
            earlier_coef = np.zeros((len(columns), *earlier.coef.shape[1:]))
            earlier_coef[columns.searchsorted(earlier.columns)] = earlier.coef
            coef = np.concatenate([earlier_coef, coef], axis=1)
            intercept = np.concatenate([earlier.intercept, intercept])
        return cls(rows, columns, X, None if data.offset is None else data.offset[rows], coef, intercept)

    def predict_chunks(self, steps: slice = slice(None)) -> Iterator[tuple[Indices, Array]]:
        """Yield test rows with their linear predictors, of shape (rows, λ[, classes]), at these `steps`."""
        for start in range(0, len(self.rows), _CHUNK_ROWS):
            chunk = slice(start, start + _CHUNK_ROWS)
            eta = np.tensordot(self.X[chunk], self.coef[:, steps], 1)
            eta += self.intercept[steps]
            yield self.rows[chunk], eta if self.offset is None else eta + self.offset[chunk, None]

    def compute_total_loss(self, data: Observations, steps: slice) -> Vector:
        return np.sum([compute_total_loss(data, *chunk) for chunk in self.predict_chunks(steps)], axis=0)


def compute_total_loss(data: Observations, rows: Indices, eta: Array) -> Vector:
    """The weighted loss of `rows` under each model; `eta` has shape (rows, models[, classes])."""
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
    return weights @ data.family.loss(data.y[rows, None], eta)


def sum_test_weights(data: Observations, splits: Sequence[Split]) -> Vector:
    return np.array([len(test) if data.weights is None else data.weights[test].sum() for _, test in splits])


class FoldProblems:
    """Builds each fold's scaled problem on request, so that only the folds being solved hold a design."""

    def __init__(
        self, spec: Specification, splits: Sequence[Split], prepare_fold: PrepareFold | None
    ) -> None:
        self.spec, self.splits, self._prepare_fold = spec, splits, prepare_fold
        # On tall data each row is read once: a training set's moments are those of the other folds, pooled.
        self._moments = [spec.data.moments(test) for _, test in splits] if self._can_pool_moments() else []

    def _can_pool_moments(self) -> bool:
        data, splits = self.spec.data, self.splits
        row_count, column_count = data.X.shape
        return bool(
            data.is_tall
            and not self._prepare_fold
            and len(splits) <= min(_MAX_POOLED_FOLDS, 2 * row_count / column_count)
            and all(len(train) + len(test) == row_count for train, test in splits)
            and (np.bincount(np.concatenate([test for _, test in splits]), minlength=row_count) == 1).all()
            and sum_test_weights(data, splits).all()
        )

    def _build_source(self, spec: Specification, rows: Indices | None, moments: list[Moments]) -> FitContext:
        if not moments:
            return spec.source(rows)
        scaling = spec.standardize, spec.intercept
        posed = from_moments(pool_moments(moments), *scaling) or from_rows(spec.data, rows, *scaling)
        return spec.source(posed=posed)

    def build_default_grid(self) -> Vector:
        return self._build_source(self.spec, None, self._moments).solver.grid()

    def build_fold(self, fold: int) -> tuple[Specification, FitContext]:
        train = self.splits[fold].train
        spec = self._prepare_fold(train) if self._prepare_fold else self.spec
        return spec, self._build_source(spec, train, self._moments[:fold] + self._moments[fold + 1 :])
