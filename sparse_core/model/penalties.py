"""Penalties: frozen, hashable, and without λ.

To add one, subclass `Penalty`, return one of the solvers' forms from `form`, and list it in registry.py.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from sparse_core.arrays import Array, Indices, Matrix, Vector, as_floats, as_vector
from sparse_core.errors import InputError
from sparse_core.kernels import radial
from sparse_core.kernels.composite import Operator
from sparse_core.kernels.total_variation import denoise_1d
from sparse_core.model.forms import Blocks, Composite, Form, SortedL1, Subproblem
from sparse_core.model.row_space import RowSpace

# A composite penalty factors a matrix over all coefficients at every step.
MAX_COMPOSITE_COEFFICIENTS = 1500
_NONE = np.empty(0, np.int64)


@dataclass(frozen=True)
class Substitution:
    """The same problem in other variables, under a simpler penalty."""

    design: Matrix
    penalty: Penalty
    # From the new variables to the old, along the last axis.
    restore: Callable[[Array], Array]


def setting(default: float, label: str, low: float, high: float, meaning: str) -> Any:
    """A numeric field, with the range and words that a page's control for it uses."""
    return field(default=default, metadata={"label": label, "min": low, "max": high, "help": meaning})


class LabelledWeights(tuple[float, ...]):
    """Weights from a pandas Series or a mapping, with the `labels` by which they are matched to columns."""

    labels: tuple[Any, ...] = ()

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and self.labels == getattr(other, "labels", self.labels)

    __hash__ = tuple.__hash__


def _as_weights(weights: Any) -> tuple[float, ...]:
    if isinstance(weights, LabelledWeights):
        return weights
    if hasattr(weights, "items"):
        pairs = list(weights.items())
        labelled = LabelledWeights(_as_weights([value for _, value in pairs]))
        labelled.labels = tuple(label for label, _ in pairs)
        return labelled
    values = as_floats(weights, "The penalty's weights")
    if values.ndim != 1 or not (values >= 0).all():
        raise InputError("The penalty's weights must be a list of numbers, none negative or NaN.")
    return tuple(values.tolist())


def build_composite_form(coordinates: Indices, free: Indices, operator: Operator, label: str) -> Composite:
    if len(coordinates) > MAX_COMPOSITE_COEFFICIENTS:
        raise InputError(
            f"{label} is limited to {MAX_COMPOSITE_COEFFICIENTS:,} coefficients, and this model has "
            f"{len(coordinates):,}. Use fewer columns or another penalty."
        )
    return Composite(coordinates, free, operator)


@dataclass(frozen=True)
class Penalty(ABC):
    label: ClassVar[str]
    convex: ClassVar[bool] = True
    needs_groups: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if each.metadata:
                object.__setattr__(self, each.name, float(as_vector([value], each.name)[0]))
            elif each.name == "weights" and value is not None:
                object.__setattr__(self, "weights", _as_weights(value))
        self._check()

    def _check(self) -> None:  # noqa: B027
        """Refuse settings out of range."""

    @classmethod
    def supports(cls, family: str) -> bool:
        # Newton's method on another likelihood has no descent guarantee under a non-convex penalty.
        return cls.convex or family == "gaussian"

    def match_columns(self, names: tuple[Any, ...] | None) -> Penalty:
        """The penalty with any labelled weights put in the order of the column `names`."""
        return self

    def substitute(self, design: Matrix) -> Substitution | None:
        return None

    def standardize_response(self, design: Matrix, response_sd: float) -> Substitution | None:
        """For a penalty whose path depends on the unit of y, the substitution that removes the dependence."""
        return None

    @abstractmethod
    def form(self, design: Matrix, outputs: int) -> Form: ...

    def prox(self, z: ArrayLike, lam: float) -> Vector:
        """The x that minimises ½‖x − z‖² plus the penalty at λ. Override it where there is a formula."""
        result = as_vector(z, "z").copy()
        form = self.form(np.ones((1, len(result))), 1)
        slopes = result[None, form.coordinates].copy()
        coef, energy = np.zeros_like(slopes), float(result @ result)
        if lam > 0 and energy > 0:
            identity = np.eye(len(form.coordinates))
            form.minimise(
                Subproblem(identity, np.full(1, float(lam)), coef, slopes, True, energy, 1e-13), None
            )
            result[form.coordinates] = coef[0]
        return result

    def value(self, coef: ArrayLike, lam: float) -> float:
        """The penalty's term of the objective. Coefficients have shape (columns,) or (columns, outputs)."""
        table = np.atleast_2d(as_floats(coef, "coef").T)
        form = self.form(np.ones((1, table.shape[1])), len(table))
        return float(form.value(table.ravel()[None, form.coordinates].copy(), np.full(1, float(lam)))[0])


@dataclass(frozen=True)
class Separable(Penalty):
    """Σ ρ(|βⱼ|), with λ·weights[j] for λ. A weight of 0 forces a variable in, and infinity keeps it out."""

    @abstractmethod
    def _radial(self) -> tuple[int, float]:
        """The kernels' code for ρ, and its shape parameter."""

    def match_columns(self, names: tuple[Any, ...] | None) -> Penalty:
        weights = getattr(self, "weights", None)
        if not isinstance(weights, LabelledWeights) or names is None or weights.labels == names:
            return self
        by_label = dict(zip(weights.labels, weights, strict=True))
        unmatched = [name for name in names if name not in by_label]
        if unmatched and weights.labels == tuple(range(len(weights))):
            return self  # A default index labels nothing.
        if unmatched or len(by_label) < len(weights):
            cause = f"have no entry for the column {unmatched[0]!r}" if unmatched else "repeat a label"
            raise InputError(f"The penalty's weights {cause}. Give one weight for each column name of X.")
        changes: dict[str, Any] = {"weights": [by_label[name] for name in names]}
        return replace(self, **changes)

    def _weights(self, columns: int) -> Vector:
        weights = getattr(self, "weights", None)
        if weights is not None and len(weights) != columns:
            raise InputError(f"The penalty has {len(weights)} weights for {columns} columns. Give one each.")
        return np.ones(columns) if weights is None else np.array(weights)

    def form(self, design: Matrix, outputs: int) -> Blocks:
        weights = self._weights(design.shape[1])
        free = np.flatnonzero(weights == 0)
        weights = np.tile(weights, outputs) if outputs > 1 else weights
        chosen = np.flatnonzero((weights > 0) & (weights < np.inf))
        curvatures = None if self.convex else np.tile(np.einsum("ij,ij->j", design, design), outputs)[chosen]
        return Blocks(chosen, free, np.arange(len(chosen) + 1), weights[chosen], *self._radial(), curvatures)

    def prox(self, z: ArrayLike, lam: float) -> Vector:
        values = as_vector(z, "z")
        strengths = lam * self._weights(len(values))
        pairs = zip(strengths, np.abs(values), strict=True)
        return np.sign(values) * [radial.shrink(*self._radial(), *pair, 1.0) for pair in pairs]


@dataclass(frozen=True)
class L1(Separable):
    """Σ|βⱼ|: the LASSO."""

    label = "LASSO"
    weights: Any = None

    def _radial(self) -> tuple[int, float]:
        return radial.ELASTIC, 1.0


@dataclass(frozen=True)
class ElasticNet(Separable):
    """α‖β‖₁ + (1 − α)‖β‖²/2, which is ridge regression at α = 0.

    As in glmnet, a standardised Gaussian fit with α > 0 divides the second term by the deviation of y.
    """

    label = "Elastic net"
    l1_ratio: float = setting(0.5, "L1 share α", 0.05, 1.0, "1 is the LASSO; lower adds a ridge penalty.")
    weights: Any = None

    def _check(self) -> None:
        if not 0 <= self.l1_ratio <= 1:
            raise InputError(f"l1_ratio must lie between 0 and 1, not {self.l1_ratio:g}.")

    def _radial(self) -> tuple[int, float]:
        return radial.ELASTIC, self.l1_ratio

    def standardize_response(self, design: Matrix, response_sd: float) -> Substitution | None:
        """With β = s·b, α|β| + (1 − α)β²/(2s) is s times the plain penalty of b."""
        if not 0 < self.l1_ratio < 1:
            return None
        scaled = replace(self, weights=response_sd * self._weights(design.shape[1]))
        return Substitution(response_sd * design, scaled, partial(np.multiply, response_sd))

    def substitute(self, design: Matrix) -> Substitution | None:
        """Ridge coefficients lie in the row space, so wide data needs only as many variables as rows."""
        if self.l1_ratio > 0:
            return None
        weights = self._weights(design.shape[1])
        free, shrunk = np.flatnonzero(weights == 0), np.flatnonzero((weights > 0) & design.any(axis=0))
        if len(shrunk) <= len(design):
            return None
        spread = weights[shrunk] ** -0.5
        space = RowSpace.of(design.take(shrunk, axis=1) * spread)
        inner = ElasticNet(0.0, [0.0] * len(free) + [1.0] * len(design))
        restore = partial(_from_row_space, space, free, shrunk, spread, len(weights))
        return Substitution(np.hstack([design[:, free], space.rows]), inner, restore)


def _from_row_space(
    space: RowSpace, free: Indices, shrunk: Indices, spread: Vector, columns: int, coef: Array
) -> Array:
    short = coef.reshape(-1, coef.shape[-1])
    long = np.zeros((len(short), columns))
    long[:, free], long[:, shrunk] = short[:, : len(free)], space.expand(short[:, len(free) :]) * spread
    return long.reshape(*coef.shape[:-1], columns)


@dataclass(frozen=True)
class LHalf(Separable):
    """Σ|βⱼ|^½."""

    label, convex = "L1/2", False
    weights: Any = None

    def _radial(self) -> tuple[int, float]:
        return radial.HALF, 0.0


@dataclass(frozen=True)
class MCP(Separable):
    """The minimax concave penalty, whose slope at t = |βⱼ| is (λ − t/γ)₊."""

    label, convex = "MCP", False
    gamma: float = setting(3.0, "Concavity γ", 1.1, 20.0, "Coefficients above γλ are not shrunk at all.")
    weights: Any = None

    def _check(self) -> None:
        if self.gamma <= 1:
            raise InputError(f"MCP needs gamma above 1, not {self.gamma:g}.")

    def _radial(self) -> tuple[int, float]:
        return radial.MINIMAX, self.gamma


@dataclass(frozen=True)
class SCAD(Separable):
    """The smoothly clipped absolute deviation, whose slope at t = |βⱼ| is min(λ, (γλ − t)₊/(γ − 1))."""

    label, convex = "SCAD", False
    gamma: float = setting(3.7, "Concavity γ", 2.1, 20.0, "Coefficients above γλ are not shrunk at all.")
    weights: Any = None

    def _check(self) -> None:
        if self.gamma <= 2:
            raise InputError(f"SCAD needs gamma above 2, not {self.gamma:g}.")

    def _radial(self) -> tuple[int, float]:
        return radial.CLIPPED, self.gamma


@dataclass(frozen=True)
class Oscar(Penalty):
    """Σ|βⱼ| + c Σ_{j<k} max(|βⱼ|, |βₖ|), which ties correlated variables into clusters."""

    label = "OSCAR"
    c: float = setting(0.1, "Tying strength c", 0.0, 2.0, "0 is the LASSO; more ties coefficients together.")

    def _check(self) -> None:
        if self.c < 0:
            raise InputError(f"OSCAR needs c of 0 or more, not {self.c:g}.")

    def form(self, design: Matrix, outputs: int) -> SortedL1:
        size = outputs * design.shape[1]
        return SortedL1(np.arange(size), _NONE, 1 + self.c * np.arange(size - 1.0, -1, -1))


@dataclass(frozen=True)
class TotalVariation(Penalty):
    """Σ|βⱼ₊₁ − βⱼ| + l1 Σ|βⱼ|: the fused lasso, for columns that come in an order."""

    label = "Total variation"
    l1: float = setting(
        0.0, "L1 weight", 0.0, 5.0, "0 only flattens neighbours; more also sets runs to zero."
    )

    def _check(self) -> None:
        if self.l1 < 0:
            raise InputError(f"Total variation needs l1 of 0 or more, not {self.l1:g}.")

    def substitute(self, design: Matrix) -> Substitution | None:
        """Without the L1 term this is the LASSO on the jumps, with the first level free."""
        if self.l1:
            return None
        tails = np.ascontiguousarray(design[:, ::-1].cumsum(axis=1)[:, ::-1])
        # Columns that sum to a constant, such as shares, cancel to rounding error here.
        tails[:, np.abs(tails).max(axis=0) <= 1e-12 * np.abs(design).max()] = 0.0
        return Substitution(tails, L1(np.arange(design.shape[1]) > 0), partial(np.cumsum, axis=-1))

    def form(self, design: Matrix, outputs: int) -> Composite:
        every = np.arange(outputs * design.shape[1])
        later = every[every % design.shape[1] > 0]
        plus, minus = np.concatenate([every, later]), np.concatenate([np.full(len(every), -1), later - 1])
        operator = Operator(plus, minus, np.arange(len(plus) + 1), np.where(minus < 0, self.l1, 1.0))
        return build_composite_form(every, _NONE, operator, "Total variation with an L1 term")

    def value(self, coef: ArrayLike, lam: float) -> float:
        values = as_floats(coef, "coef")
        return float(lam * (np.abs(np.diff(values, axis=0)).sum() + self.l1 * np.abs(values).sum()))

    def prox(self, z: ArrayLike, lam: float) -> Vector:
        values = as_vector(z, "z")
        flattened = np.empty_like(values)
        denoise_1d(values, float(lam), flattened)
        return L1().prox(flattened, lam * self.l1)
