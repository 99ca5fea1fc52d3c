"""The cross-validation loop. Scaling, like all that is learnt, is learnt inside each fold."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from sparse_core.arrays import Array, Indices, Matrix, Vector, require_aligned
from sparse_core.cancellation import install_monitor
from sparse_core.display import TabularRepr
from sparse_core.errors import InputError
from sparse_core.parallel import Progress, choose_thread_count, run_jobs
from sparse_core.regression.fitting import Specification, build_fit_spec
from sparse_core.regression.options import Options, accept_fit_options
from sparse_core.regression.relaxed import interpolate_paths, refit_supports
from sparse_core.regression.results import as_lambdas
from sparse_core.selection.folds import FoldFit, FoldProblems, PrepareFold, sum_test_weights
from sparse_core.selection.grid import extend_grid, measure_final_decrease
from sparse_core.selection.splitters import Split, build_splits
from sparse_core.solvers.points import PathSolutions

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

# The held-out loss has converged once the end of the grid lowers it by less than this fraction.
_CONVERGED_DECREASE = 1e-4
# A model interpolates when its training loss is below this fraction of its held-out loss.
_INTERPOLATING_RATIO = 1e-2
# It is saturated below this fraction of the null loss: classes are separated, or the fit is exact.
_SEPARATED_LOSS, _EXACT_FIT_LOSS = 1e-2, 1e-14
# A flat curve is extended if a far smaller λ would lower the training loss by this fraction.
_HIDDEN_GAIN = 0.05
# The share of the progress bar that the first grid takes; each extension takes half of the remainder.
_FIRST_GRID_PROGRESS = 0.8


@dataclass(frozen=True, repr=False)
class CrossValidation(TabularRepr):
    """Held-out mean squared error, or deviance, with one entry for each λ."""

    lambdas: Vector
    mean: Vector
    se: Vector
    # The fold that tests each row, or -1 if none does.
    folds: Indices = field(default_factory=lambda: np.empty(0, np.int64), repr=False)
    _fits: tuple[FoldFit, ...] = field(default=(), repr=False)

    @property
    def lambda_min(self) -> float:
        return float(self.lambdas[self.mean.argmin()])

    @property
    def lambda_1se(self) -> float:
        """The largest λ whose loss is within one standard error of the best."""
        best = self.mean.argmin()
        return float(self.lambdas[self.mean <= self.mean[best] + self.se[best]].max())

    @cached_property
    def held_out(self) -> Array:
        """Each row's linear predictor from the fit that tested it, or NaN; of shape (rows, λ[, classes])."""
        result = np.full((len(self.folds), *self._fits[0].intercept.shape), np.nan)
        for fit in self._fits:
            for rows, eta in fit.predict_chunks():
                result[rows] = eta
        return result

    @property
    def fold_count(self) -> int:
        return len(self._fits)

    def _get_repr_values(self) -> dict[str, Any]:
        return {"lambda_min": self.lambda_min, "lambda_1se": self.lambda_1se, "lambdas": self.lambdas}

    def summary(self) -> pd.DataFrame:
        """The λ that each rule chooses, with its held-out loss and standard error."""
        import pandas as pd

        choices = {"lambda_min": self.lambda_min, "lambda_1se": self.lambda_1se}
        steps = [int(np.argmax(self.lambdas == lam)) for lam in choices.values()]
        columns = {"lambda": self.lambdas[steps], "mean": self.mean[steps], "se": self.se[steps]}
        return pd.DataFrame(columns, list(choices))

    def plot(self) -> go.Figure:
        """Draw the held-out loss against λ."""
        from sparse_core.figures.results import plot_cross_validation

        return plot_cross_validation(self)

    def predict_test_rows(self, step: int) -> Array:
        """The linear predictor at `lambdas[step]` for the test rows of each fold in turn."""
        chunks = (chunk for fit in self._fits for chunk in fit.predict_chunks(slice(step, step + 1)))
        return np.concatenate([eta[:, 0] for _, eta in chunks])


@dataclass(frozen=True)
class _FoldResult:
    """One fold's fit and total test loss for each relaxation, and the solution from which to continue."""

    fits: Sequence[FoldFit]
    total_losses: Matrix
    last_solution: PathSolutions
    null_loss: float


def _average_folds(losses: Matrix, sizes: Vector) -> tuple[Vector, Vector]:
    """The mean of `losses`, of shape (folds, models), over folds of these `sizes`, and its standard error."""
    fractions = sizes / sizes.sum()
    mean = fractions @ losses
    return mean, np.sqrt(fractions @ (losses - mean) ** 2 / (np.count_nonzero(sizes) - 1))


def _fit_fold(
    problems: FoldProblems,
    fold: int,
    lambdas: Vector,
    relaxations: Sequence[float],
    earlier: _FoldResult | None,
    progress: Progress | None,
) -> _FoldResult:
    (train, test), (spec, source) = problems.splits[fold], problems.build_fold(fold)
    if any(relaxations) and earlier is None:
        # The first λ stands for the empty model. Any variable in a fold there would count in full.
        lambdas = np.append(1e3 * lambdas[0], lambdas[1:])
    solution = source.solver.solve(lambdas, earlier.last_solution if earlier else None, progress=progress)
    paths = [source.path(solution)]
    if any(relaxations):
        unshrunk = refit_supports(spec.select_rows(train), paths[0])
        paths = [interpolate_paths(paths[0], unshrunk, relaxation) for relaxation in relaxations]
    fits = [
        FoldFit.from_path(path, spec.data, test, earlier.fits[index] if earlier else None)
        for index, path in enumerate(paths)
    ]
    losses = np.array([fit.compute_total_loss(spec.data, slice(-len(lambdas), None)) for fit in fits])
    losses = np.hstack([earlier.total_losses, losses]) if earlier else losses
    return _FoldResult(fits, losses, solution.points[-1:], source.solver.problem.null_loss)


def _summarise_folds(
    problems: FoldProblems, lambdas: Vector, results: Sequence[_FoldResult], index: int
) -> CrossValidation:
    """The curve of the relaxation at `index`."""
    sizes = sum_test_weights(problems.spec.data, problems.splits)
    losses = np.array([result.total_losses[index] for result in results]) / np.maximum(sizes, 1e-300)[:, None]
    labels = np.full(len(problems.spec.data.y), -1)
    for fold, split in enumerate(problems.splits):
        labels[split.test] = fold
    fits = tuple(result.fits[index] for result in results)
    return CrossValidation(lambdas, *_average_folds(losses, sizes), labels, fits)


def _needs_smaller_lambdas(problems: FoldProblems, cv: CrossValidation, last_fold: _FoldResult) -> bool:
    """Whether the minimum may lie below the grid: the model is not saturated, nor has the curve turned up."""
    data, best = problems.spec.data, cv.mean.argmin()
    training_loss = float(last_fold.last_solution.loss[0])
    saturated_loss = last_fold.null_loss * (_SEPARATED_LOSS if data.classes else _EXACT_FIT_LOSS)
    if training_loss <= saturated_loss or 2 * training_loss < _INTERPOLATING_RATIO * cv.mean[best]:
        return False
    if measure_final_decrease(cv.lambdas, cv.mean) > _CONVERGED_DECREASE * cv.mean[best]:
        return True
    if cv.mean[-1] > cv.mean[best] + cv.se[best] or data.X.shape[1] >= len(problems.splits[-1].train):
        return False
    # The curve is flat. An effect in the difference of two collinear columns may yet enter far below.
    solver = problems.build_fold(len(problems.splits) - 1)[1].solver
    return solver.estimate_min_loss(last_fold.last_solution) < (1 - _HIDDEN_GAIN) * training_loss


def run_cross_validation(
    spec: Specification,
    splits: Sequence[Split],
    lambdas: Vector | None = None,
    *,
    extends_grid: bool = True,
    relaxations: Sequence[float] = (0.0,),
    prepare_fold: PrepareFold | None = None,
    progress: Progress | None = None,
    workers: int | None = None,
) -> tuple[CrossValidation, float]:
    """Return the curve with the lowest held-out loss among `relaxations`, and its relaxation.

    `lambdas` defaults to the path's grid. With `extends_grid` it continues downwards, each fold from its last
    solution, until the minimum is inside it or the model is saturated.
    """
    if np.count_nonzero(sum_test_weights(spec.data, splits)) < 2:
        raise InputError("Only one fold has rows of positive weight. Cross-validation needs at least two.")
    problems = FoldProblems(spec, splits, prepare_fold)
    grid = pending = problems.build_default_grid() if lambdas is None else lambdas
    extension_size, progress_range = len(grid) // 3, (0.0, _FIRST_GRID_PROGRESS if extends_grid else 1.0)
    results: list[_FoldResult] = []

    fold_fractions, reported_fraction = [0.0] * len(splits), 0.0

    def fit_fold(fold: int) -> _FoldResult:
        def record_progress(fraction: float) -> None:
            fold_fractions[fold] = fraction

        earlier = results[fold] if results else None
        result = _fit_fold(problems, fold, pending, relaxations, earlier, progress and record_progress)
        record_progress(1.0)
        return result

    def report_progress(_finished_fraction: float = 0.0) -> None:
        """Runs on the calling thread, while the folds record their progress on theirs."""
        nonlocal reported_fraction
        start, end = progress_range
        fraction = start + (end - start) * sum(fold_fractions) / len(splits)
        if progress and fraction > reported_fraction:
            progress(reported_fraction := fraction)

    while True:
        fold_fractions[:] = [0.0] * len(splits)
        with install_monitor(report_progress):
            worker_count = workers or choose_thread_count(spec.data.X.size)
            results = run_jobs(fit_fold, range(len(splits)), report_progress, worker_count)
        curves = [_summarise_folds(problems, grid, results, index) for index in range(len(relaxations))]
        best = int(np.argmin([curve.mean.min() for curve in curves]))
        is_complete = not extends_grid or not _needs_smaller_lambdas(problems, curves[best], results[-1])
        if is_complete or not len(pending := extend_grid(grid, extension_size)):
            break
        grid, progress_range = np.append(grid, pending), (progress_range[1], (1 + progress_range[1]) / 2)
    if progress:
        progress(1.0)
    return curves[best], relaxations[best]


@accept_fit_options
def cross_validate(
    X: ArrayLike,
    y: ArrayLike,
    folds: Any = 10,
    seed: int = 0,
    lambdas: ArrayLike | None = None,
    *,
    progress: Progress | None = None,
    workers: int | None = None,
    **options: Unpack[Options],
) -> CrossValidation:
    """Compute the held-out loss along a path.

    Parameters
    ----------
    X, y
        As for `fit`.
    folds : int, array of shape (row_count,), or list of (train, test) pairs
        A number of random folds, stratified for classes; a fold label for each row; or row indices.
    seed : int
        Seed of the random folds.
    lambdas : array, optional
        By default, the grid of `fit_path`, extended until the minimum is inside it or the model is saturated.
    progress : callable, optional
        Called with the fraction done.
    workers : int, optional
        Number of threads, which does not change the result.
    """
    spec = build_fit_spec(X, y, **options)
    require_aligned(X=X, y=y, folds=folds)
    splits = build_splits(folds, spec.data, seed)
    grid = None if lambdas is None else as_lambdas(lambdas)
    return run_cross_validation(
        spec, splits, grid, extends_grid=grid is None, progress=progress, workers=workers
    )[0]
