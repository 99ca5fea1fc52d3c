"""scikit-learn estimators. They need the project's `sklearn` extra."""

from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_regressor
from sklearn.model_selection import check_cv
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from sparse_core.arrays import Array, Matrix, require_aligned, unmask
from sparse_core.errors import InputError
from sparse_core.model.families import FAMILIES
from sparse_core.model.penalties import L1, Penalty
from sparse_core.model.problem import Observations
from sparse_core.selection.cross_validation import CrossValidation
from sparse_core.selection.pipeline import FittingPipeline
from sparse_core.selection.splitters import GroupedSplitter, Split, build_splits, encode_labels

_PENALTY_PREFIX = "penalty__"


def _reveal_missing(values: Any) -> Any:
    return unmask(values) if np.ma.isMaskedArray(values) else values


class _SparseModel(BaseEstimator):
    def __init__(
        self,
        lam: float | str = "min",
        *,
        penalty: Penalty | None = None,
        standardize: bool = True,
        fit_intercept: bool = True,
        adaptive: bool = False,
        relaxed: bool = False,
        cv: Any = 10,
        seed: int = 0,
    ) -> None:
        self.lam = lam
        self.penalty = penalty
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.adaptive = adaptive
        self.relaxed = relaxed
        self.cv = cv
        self.seed = seed

    def _get_penalty_params(self) -> dict[str, Any]:
        penalty = self.penalty
        declared = fields(penalty) if isinstance(penalty, Penalty) else ()
        return {f"{_PENALTY_PREFIX}{field.name}": getattr(penalty, field.name) for field in declared}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | (self._get_penalty_params() if deep else {})

    def set_params(self, **params: Any) -> Self:
        """A penalty is immutable, so a key such as `penalty__l1_ratio` replaces it with a changed copy."""
        nested = {key: params.pop(key) for key in list(params) if key.startswith(_PENALTY_PREFIX)}
        super().set_params(**params)
        if unknown := nested.keys() - self._get_penalty_params().keys():
            raise InputError(f"Invalid parameter {min(unknown)!r} for penalty={self.penalty!r}.")
        if nested and self.penalty:
            changes = {key.removeprefix(_PENALTY_PREFIX): value for key, value in nested.items()}
            self.penalty = replace(self.penalty, **changes)
        return self

    def _build_splits(self, data: Observations, y: Array, groups: ArrayLike | None) -> list[Split]:
        clusters = None if groups is None else encode_labels(groups, len(y), "groups")
        if not isinstance(self.cv, int | np.integer):
            return build_splits(
                list(map(tuple, check_cv(self.cv).split(data.X, y, clusters))), data, self.seed
            )
        if clusters is None or self.cv < 2:
            return build_splits(self.cv, data, self.seed)
        return GroupedSplitter(clusters).split(data, int(self.cv), self.seed)

    def _validate_training_data(self, X: Any, y: Any, **row_values: Any) -> tuple[Matrix, Array]:
        """Check what scikit-learn's conversion to arrays would discard: indexes and masks."""
        require_aligned(X=X, y=y, **row_values)
        X, y = _reveal_missing(X), _reveal_missing(y)
        return validate_data(self, X, y, y_numeric=is_regressor(self), ensure_min_samples=2)

    def _fit(
        self, X: Matrix, y: Array, sample_weight: ArrayLike | None, groups: ArrayLike | None, family: str
    ) -> Self:
        is_tuned = isinstance(self.lam, str)
        if is_tuned and self.lam not in ("min", "1se"):
            raise InputError(f'lam must be a number, "min" or "1se", not {self.lam!r}.')
        penalty = L1() if self.penalty is None else self.penalty
        if isinstance(penalty, Penalty) and hasattr(self, "feature_names_in_"):
            penalty = penalty.match_columns(tuple(self.feature_names_in_))
        pipeline = FittingPipeline.from_arrays(
            X,
            y,
            family=family,
            penalty=penalty,
            standardize=self.standardize,
            intercept=self.fit_intercept,
            weights=None
            if sample_weight is None
            else _check_sample_weight(_reveal_missing(sample_weight), X),
            adaptive=self.adaptive,
            relaxed=self.relaxed,
        )
        cv, self.relaxation_ = None, 0.0
        if is_tuned or self.relaxed:
            cv, self.relaxation_ = pipeline.tune(splits=self._build_splits(pipeline.data, y, groups))
        self.lambda_ = float(getattr(cv, f"lambda_{self.lam}") if is_tuned else self.lam)
        fit = pipeline.fit(self.lambda_, self.relaxation_)
        # Only numbers are kept, so that a saved estimator holds none of the rows that it was fitted on.
        self.cv_ = cv and CrossValidation(cv.lambdas, cv.mean, cv.se)
        self.coef_, self.intercept_, self.gap_ = fit.coef.T, fit.intercept, fit.gap
        return self

    def _linear(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return validate_data(self, _reveal_missing(X), reset=False) @ self.coef_.T + self.intercept_


class SparseRegressor(RegressorMixin, _SparseModel):
    """Penalised least squares.

    `lam` is a number, or "min" or "1se" to choose it by cross-validation. `cv` is a number of folds, any
    scikit-learn splitter, or (train, test) pairs. Rows that share a value of `fit`'s `groups` stay in one of
    the counted folds, and a splitter receives `groups`. Once fitted, `lambda_` is the λ used and `cv_` its
    curve.
    """

    _family = "gaussian"

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        table, response = self._validate_training_data(X, y, sample_weight=sample_weight, groups=groups)
        return self._fit(table, response, sample_weight, groups, self._family)

    def predict(self, X: ArrayLike) -> Array:
        return FAMILIES[self._family].mean(self._linear(X))


class SparsePoissonRegressor(SparseRegressor):
    """Penalised Poisson regression, with the parameters of `SparseRegressor`."""

    _family = "poisson"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class SparseClassifier(ClassifierMixin, _SparseModel):
    """Penalised logistic or multinomial regression, with the parameters of `SparseRegressor`."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        table, labels = self._validate_training_data(X, y, sample_weight=sample_weight, groups=groups)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        self._fit(
            table, labels, sample_weight, groups, "multinomial" if len(self.classes_) > 2 else "binomial"
        )
        self.coef_, self.intercept_ = np.atleast_2d(self.coef_), np.atleast_1d(self.intercept_)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        eta = self._linear(X)
        return eta[:, 0] if eta.shape[1] == 1 else eta - eta.mean(axis=1, keepdims=True)

    def predict_proba(self, X: ArrayLike) -> Matrix:
        eta = self._linear(X)
        return FAMILIES["multinomial"].mean(
            np.hstack([np.zeros_like(eta), eta]) if eta.shape[1] == 1 else eta
        )

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
