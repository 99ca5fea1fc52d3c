"""Fitted coefficients in the caller's units. Nothing here holds a solver or a row of training data."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparse_core.arrays import Array, Indices, Matrix, Vector, as_matrix, as_vector, require_aligned
from sparse_core.display import TabularRepr
from sparse_core.errors import InputError
from sparse_core.model.families import FAMILIES, Classes
from sparse_core.model.penalties import Penalty
from sparse_core.model.problem import get_column_names
from sparse_core.model.scaling import Scaling
from sparse_core.regression.notices import describe_constant_columns, describe_duplicate_columns
from sparse_core.solvers.certificates import TOLERANCE
from sparse_core.solvers.path import format_convergence_warning

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go


@dataclass(frozen=True)
class ModelMetadata:
    """The options of a fit, and what it knows of each column."""

    family: str
    penalty: Penalty
    has_intercept: bool
    has_offset: bool
    classes: Classes
    names: tuple[Any, ...] | None
    scaling: Scaling


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel(TabularRepr):
    """What a fit and a path share. Each array of a path has a leading axis for λ."""

    coef: Array
    intercept: Any
    metadata: ModelMetadata

    @property
    @abstractmethod
    def _lambda_vector(self) -> Vector: ...

    @property
    @abstractmethod
    def _error_vector(self) -> Vector:
        """For each λ, the duality gap, or the stationarity residual under a non-convex penalty."""

    @property
    @abstractmethod
    def _duplicate_sets(self) -> tuple[Indices, ...]: ...

    def _shape_per_lambda(self, rows: Array) -> Any:
        """From one row for each λ to the shape of this result."""
        return rows

    @property
    def _coef_tensor(self) -> Array:
        """The coefficients with shape (λ, columns, outputs)."""
        return self.coef.reshape(len(self._lambda_vector), len(self.scale), -1)

    @cached_property
    def _active_columns(self) -> Indices:
        return np.flatnonzero(self._coef_tensor.any(axis=(0, 2)))

    @property
    def family(self) -> str:
        return self.metadata.family

    @property
    def penalty(self) -> Penalty:
        return self.metadata.penalty

    @property
    def classes(self) -> Classes:
        return self.metadata.classes

    @property
    def names(self) -> tuple[Any, ...]:
        """The column names of a data frame, or else x0, x1 and so on."""
        return self.metadata.names or tuple(f"x{index}" for index in range(len(self.scale)))

    @property
    def scale(self) -> Vector:
        """Each column's population standard deviation."""
        return self.metadata.scaling.deviation

    @property
    def gap(self) -> Any:
        """The duality gap over the objective at β = 0; None for a non-convex penalty."""
        return self._shape_per_lambda(self._error_vector) if self.penalty.convex else None

    @property
    def stationarity(self) -> Any:
        """For a non-convex penalty, how far re-optimising one coefficient moves the fit, relative to y."""
        return None if self.penalty.convex else self._shape_per_lambda(self._error_vector)

    @property
    def standardized_coef(self) -> Array:
        return (self._coef_tensor * self.scale[:, None]).reshape(self.coef.shape)

    @cached_property
    def l1_norm(self) -> Any:
        """Σ|βⱼ| of the coefficients as penalised: the bound t of the constrained form."""
        active = self._active_columns
        magnitudes = np.abs(self._coef_tensor[:, active]).sum(axis=2)
        return self._shape_per_lambda(magnitudes @ (1 / self.metadata.scaling.factor[active]))

    @cached_property
    def notices(self) -> tuple[str, ...]:
        names = self.metadata.names
        notices = describe_constant_columns(self.metadata.scaling, names)
        notices += describe_duplicate_columns(self._duplicate_sets, self._active_columns, names)
        if not self.penalty.convex:
            notices.append(
                f"{self.penalty.label} is not convex: this is a local solution, and others may exist."
            )
        if not self._error_vector.max() <= TOLERANCE:
            notices.append(format_convergence_warning(self._lambda_vector, self._error_vector))
        return tuple(notices)

    def _align_columns(self, X: Any) -> Matrix:
        expected, actual = self.metadata.names, get_column_names(X)
        if expected and actual and expected != actual:
            if missing := [name for name in expected if name not in actual]:
                raise InputError(f"X lacks the column {missing[0]!r}, which the model was fitted on.")
            X = X[list(expected)]
        table = as_matrix(X, "X")
        if table.shape[1] != len(self.scale):
            raise InputError(
                f"X has {table.shape[1]} columns, but the model was fitted on {len(self.scale)}."
            )
        return table

    def linear(self, X: ArrayLike, offset: ArrayLike | None = None) -> Array:
        """The linear predictor, with rows first. A data frame's columns are matched by name."""
        require_aligned(X=X, offset=offset)
        if offset is None and self.metadata.has_offset:
            raise InputError(
                "The model was fitted with an offset, so predictions need one too. Pass offset= with a value "
                "for each row, or offset=0 for predictions per unit of exposure."
            )
        table, active = self._align_columns(X), self._active_columns
        eta = np.tensordot(table.take(active, axis=1), self._coef_tensor[:, active], (1, 1))
        if offset is not None:
            offset = offset if np.ndim(offset) else np.full(len(table), offset)
            eta += as_vector(offset, "offset", len(table))[:, None, None]
        return eta.reshape(len(table), *np.shape(self.intercept)) + self.intercept

    def predict(self, X: ArrayLike, offset: ArrayLike | None = None) -> Array:
        """The mean response: a value, the probability of `classes[1]` or of each class, or a rate."""
        return FAMILIES[self.family].mean(self.linear(X, offset))

    def classify(self, X: ArrayLike, offset: ArrayLike | None = None) -> NDArray[Any]:
        """The label of the most probable class."""
        if self.classes is None:
            raise InputError(f"A {self.family} model has no classes. Use predict.")
        eta = self.linear(X, offset)
        is_multinomial = self._coef_tensor.shape[2] > 1
        return np.array(self.classes)[eta.argmax(axis=-1) if is_multinomial else (eta > 0).astype(int)]


@dataclass(frozen=True, eq=False, repr=False)
class Fit(LinearModel):
    """The solution at one λ: a plain value, which can be pickled without the data that it was fitted on.

    Attributes
    ----------
    coef : ndarray of shape (column_count,), or (column_count, class_count) for a multinomial model
    intercept : float, or ndarray of shape (class_count,)
    lam : float
    loss : float
        The mean deviance on the rows fitted, which for the Gaussian family is the mean squared error.
    dispersion : float or None
        For counts, Pearson's χ² per residual degree of freedom: 1 if they are Poisson.
    """

    lam: float
    loss: float
    dispersion: float | None
    _error: float
    _group_norms: Vector | None
    _duplicates: tuple[Indices, ...]

    @property
    def _lambda_vector(self) -> Vector:
        return np.full(1, self.lam)

    @property
    def _error_vector(self) -> Vector:
        return np.full(1, self._error)

    @property
    def _duplicate_sets(self) -> tuple[Indices, ...]:
        return self._duplicates

    def _shape_per_lambda(self, rows: Array) -> float:
        return float(rows[0])

    @property
    def support(self) -> Indices:
        """The columns whose coefficient is not zero."""
        return self._active_columns

    @property
    def group_norms(self) -> Vector:
        """The norm, as penalised, of each group of `penalty.complete(columns)`, or of its latent part."""
        if self._group_norms is None:
            raise build_ungrouped_error(self.penalty)
        return self._group_norms

    def _get_repr_values(self) -> dict[str, Any]:
        values = {"family": self.family, "penalty": self.penalty.label, "lam": self.lam}
        values |= {"selected": f"{len(self.support)} of {len(self.scale)}"}
        return values | ({"odds_of": self.classes[1]} if self.classes and self.coef.ndim == 1 else {})

    def summary(self, zeros: bool = False) -> pd.DataFrame:
        """The intercept and the coefficients by name, per unit and per standard deviation.

        Parameters
        ----------
        zeros : bool
            Also list the variables that were not selected.
        """
        import pandas as pd

        columns, names = np.arange(len(self.scale)) if zeros else self.support, self.names
        coef = np.vstack([self.intercept, self._coef_tensor[0, columns]])
        values = np.hstack([coef, coef * np.append(np.nan, self.scale[columns])[:, None]]) + 0.0
        headings: Any = ["coefficient", "standardized"]
        if self.coef.ndim > 1:
            headings = pd.MultiIndex.from_product([headings, self.classes])
        table = pd.DataFrame(values, ["(intercept)", *(names[column] for column in columns)], headings)
        return table if self.metadata.has_intercept else table.iloc[1:]

    def plot(self) -> go.Figure:
        """Draw the largest standardised coefficients as bars."""
        from sparse_core.figures.results import plot_fit

        return plot_fit(self)


def build_ungrouped_error(penalty: Penalty) -> InputError:
    return InputError(f"{penalty.label} has no groups. Fit with GroupLasso or LatentGroupLasso.")
