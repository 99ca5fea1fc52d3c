"""Everything that is learnt from rows, as one object that can be run again on some of them.

That is how imputation, scaling, adaptive weights, the relaxation and λ all stay inside their fold.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from sparse_core.arrays import Indices, Matrix, Vector, as_matrix
from sparse_core.errors import InputError
from sparse_core.model.penalties import L1
from sparse_core.model.problem import Observations
from sparse_core.parallel import Progress
from sparse_core.regression.fitting import Specification, build_fit_spec
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.options import Options
from sparse_core.regression.relaxed import RELAXATIONS, relax, relax_path
from sparse_core.regression.results import Path
from sparse_core.regression.weighting import apply_adaptive_weights
from sparse_core.selection.cross_validation import CrossValidation, run_cross_validation
from sparse_core.selection.ridge import fit_ridge
from sparse_core.selection.splitters import RandomSplitter, Split, Splitter

# An exact path has a row of p coefficients for each knot, and a knot or two for each variable that fits in.
_MAX_EXACT_RANK, _MAX_EXACT_CELLS = 500, 5_000_000


@dataclass(frozen=True, eq=False)
class FittingPipeline:
    spec: Specification
    splitter: Splitter = field(default_factory=RandomSplitter)
    adaptive: bool = False
    relaxed: bool = False
    fold_count: int = 10
    seed: int = 0
    # Returns X for all rows, with missing values imputed from the given rows alone.
    impute: Callable[[Indices], Matrix] | None = None

    @classmethod
    def from_arrays(cls, X: ArrayLike, y: ArrayLike, **settings: Any) -> FittingPipeline:
        """`settings` are the options of `fit` and the other fields of this class."""
        options = {name: settings.pop(name) for name in Options.__annotations__ if name in settings}
        spec = build_fit_spec(X, y, **options)
        return cls(replace(spec, data=replace(spec.data, X=as_matrix(spec.data.X, "X"))), **settings)

    @property
    def data(self) -> Observations:
        return self.spec.data

    @cached_property
    def weighted_spec(self) -> Specification:
        """`spec` with any adaptive weights written into its penalty."""
        if not self.adaptive:
            return self.spec
        return replace(self.spec, penalty=apply_adaptive_weights(self.spec.penalty, fit_ridge(self.spec)))

    def build_design(self, train: Indices) -> Matrix:
        return self.impute(train) if self.impute else self.data.X

    def select_rows(self, rows: Indices) -> FittingPipeline:
        """The same pipeline, knowing only of `rows`."""

        def impute(train: Indices) -> Matrix:
            return self.build_design(rows[train])[rows]

        spec = self.spec.with_columns(self.build_design(rows), self.spec.penalty).select_rows(rows)
        splitter = self.splitter.select_rows(rows)
        return replace(self, spec=spec, splitter=splitter, impute=impute if self.impute else None)

    def split(self, fold_count: int) -> list[Split]:
        return self.splitter.split(self.data, fold_count, self.seed)

    def _prepare_fold(self, train: Indices) -> Specification:
        penalty = self.select_rows(train).weighted_spec.penalty if self.adaptive else self.spec.penalty
        return self.spec.with_columns(self.build_design(train), penalty)

    def tune(
        self, progress: Progress | None = None, splits: Sequence[Split] | None = None
    ) -> tuple[CrossValidation, float]:
        """Cross-validate on `splits`, or on the splitter's. Returns the curve and its relaxation."""
        splits = splits or self.split(self.fold_count)
        if min(len(split.train) for split in splits) < 2:
            raise InputError("Setting a fold aside leaves fewer than two rows to fit. Add rows.")
        return run_cross_validation(
            self.weighted_spec,
            splits,
            relaxations=RELAXATIONS if self.relaxed else (0.0,),
            prepare_fold=self._prepare_fold if self.adaptive or self.impute else None,
            progress=progress,
        )

    def fit(self, lam: float, relaxation: float = 0.0) -> Fit:
        penalised = self.weighted_spec.solve_at(lam)
        return (relax(self.spec, penalised, relaxation) if relaxation else penalised).to_fit()

    def fit_path(
        self, lambdas: Vector | None = None, relaxation: float = 0.0, progress: Progress | None = None
    ) -> Path:
        """Every knot where the path is piecewise linear and of moderate size; otherwise at `lambdas`."""
        source, rank = self.weighted_spec.source(), min(self.data.X.shape)
        is_moderate = rank <= _MAX_EXACT_RANK and rank * self.data.X.shape[1] <= _MAX_EXACT_CELLS
        if source.solver.is_linear and isinstance(self.spec.penalty, L1) and is_moderate and not relaxation:
            return source.path(source.solver.knots(progress), is_exact=True)
        path = source.solve_path(lambdas, progress)
        return relax_path(self.spec, path, relaxation) if relaxation else path
