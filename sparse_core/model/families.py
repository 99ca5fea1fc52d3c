"""Likelihoods. A family sees only the linear predictor η, never the design.

Every family has its canonical link, so the gradient of its loss is mean(η) − y. To add one, subclass `Family`
and list it in `FAMILIES`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from sparse_core.arrays import Array, Vector, as_vector, unmask
from sparse_core.errors import InputError
from sparse_core.kernels.exponentials import (
    MAX_EXPONENT,
    capped_exp,
    logistic,
    minus_entropy,
    softplus,
    x_log_x,
    x_log_x_minus_x,
)

type Classes = tuple[Any, ...] | None
MAX_CLASSES = 30
# A step moves η by at most 1, and no mean of practical size has a larger logarithm.
MAX_LINK_STEPS = 100


def _apply_elementwise(function: Callable[[Vector, Vector], None], values: Array) -> Array:
    """Apply a kernel, without a copy if the entries lie end to end in any order of the axes."""
    values = np.asarray(values, float)
    flat = values.ravel("K")
    if flat.base is None or not flat.flags.writeable:
        values = values.copy()
        flat = values.ravel()
    result = np.empty_like(values)
    function(flat, result.ravel("K"))
    return result[()]


class Family(ABC):
    name: ClassVar[str]
    label: ClassVar[str]
    loss_name: ClassVar[str] = "deviance"
    classifies: ClassVar[bool] = False
    # Whether the variance may exceed `variance(mean)` by a factor that must be estimated.
    allows_overdispersion: ClassVar[bool] = False
    # The range of the mean.
    bounds: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    # Why an unpenalised fit can run off to infinity.
    unbounded: ClassVar[str] = "The likelihood has no maximum"

    def __reduce__(self) -> tuple[Any, ...]:
        # Families are compared by identity, so a copy must be the registered one.
        return get_family, (self.name,)

    def encode(self, y: ArrayLike) -> tuple[Array, Classes]:
        """The response as numbers on the scale of the mean, and its class labels if it has any."""
        return as_vector(y, "y"), None

    @abstractmethod
    def mean(self, eta: Array) -> Array: ...

    @abstractmethod
    def variance(self, mean: Array) -> Array:
        """The loss's second derivative in η is diag(variance) − coupling · couplingᵀ."""

    def coupling(self, mean: Array) -> Array | None:
        return None

    def link(self, mean: Array) -> Array:
        """The η whose `mean` is given, which must lie strictly inside `bounds`. By damped Newton steps."""
        eta = np.zeros_like(mean)
        for _ in range(MAX_LINK_STEPS):
            fitted = self.mean(eta)
            step = (mean - fitted) / self.variance(fitted)
            eta += step.clip(-1.0, 1.0)
            if np.abs(step).max() < 1e-9:
                break
        return eta

    @abstractmethod
    def cumulant(self, eta: Array) -> Array:
        """The function whose derivative is `mean`. Only its sum over a row's outputs matters."""

    @abstractmethod
    def conjugate(self, mean: Array) -> Array:
        """The cumulant's convex conjugate."""

    def divergence(self, mean: Array, eta: Array) -> Array:
        """Kullback-Leibler divergence from `mean` to the model at η, entry by entry. At y it is the loss."""
        return self.cumulant(eta) - mean * eta + self.conjugate(mean)

    @abstractmethod
    def null_intercept(self, y: Array, offset: Array, weights: Vector) -> Array:
        """The intercept, or a close start for it, when every coefficient is zero."""

    def loss(self, y: Array, eta: Array) -> Array:
        """Each row's deviance, which for the Gaussian family is its squared error."""
        return 2 * self.divergence(y, eta)


class Gaussian(Family):
    name, label, loss_name = "gaussian", "Linear (Gaussian)", "mean squared error"

    def mean(self, eta: Array) -> Array:
        return eta

    def variance(self, mean: Array) -> Array:
        return np.ones_like(mean)

    def link(self, mean: Array) -> Array:
        return mean

    def cumulant(self, eta: Array) -> Array:
        return eta**2 / 2

    def conjugate(self, mean: Array) -> Array:
        return mean**2 / 2

    def divergence(self, mean: Array, eta: Array) -> Array:
        # The general formula would cancel where y is far from zero.
        return (mean - eta) ** 2 / 2

    def null_intercept(self, y: Array, offset: Array, weights: Vector) -> Array:
        return weights @ (y - offset)


class Poisson(Family):
    name, label = "poisson", "Counts (Poisson)"
    allows_overdispersion = True
    bounds = (0.0, np.inf)
    unbounded = "The predictors separate rows whose counts are all zero"

    def encode(self, y: ArrayLike) -> tuple[Array, Classes]:
        counts = as_vector(y, "y")
        if (counts < 0).any():
            raise InputError(
                f"Counts cannot be negative, but y holds {counts.min():g}. Use the Gaussian family."
            )
        return counts, None

    def mean(self, eta: Array) -> Array:
        return _apply_elementwise(capped_exp, eta)

    def variance(self, mean: Array) -> Array:
        return mean

    def cumulant(self, eta: Array) -> Array:
        return self.mean(eta)

    def conjugate(self, mean: Array) -> Array:
        return _apply_elementwise(x_log_x_minus_x, mean)

    def null_intercept(self, y: Array, offset: Array, weights: Vector) -> Array:
        if not y.any():
            raise InputError("Every count is zero, so there is no rate to model. Choose another response.")
        if np.abs(offset).max() > MAX_EXPONENT / 3:
            raise InputError("The offset is too large to be a logarithm. Give the log of the exposure.")
        return np.log(weights @ y) - np.log(weights @ np.exp(offset))


class Classifier(Family):
    classifies = True
    bounds = (0.0, 1.0)
    unbounded = "The predictors separate the classes"

    def _codes(self, y: ArrayLike) -> tuple[Any, tuple[Any, ...]]:
        labels = unmask(y)
        labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
        if labels.dtype.kind in "fc" or labels.ndim != 1:
            labels = as_vector(labels, "y")
        try:
            found, codes = np.unique(labels, return_inverse=True)
        except TypeError as error:
            raise InputError(
                "y mixes labels with numbers or missing values. Give each row a class."
            ) from error
        classes = tuple(found.tolist())
        if any(label is None or label != label for label in classes):
            raise InputError("y holds a missing label. Remove the rows that have no class.")
        if len(classes) < 2:
            raise InputError("y holds a single class. Classification needs rows from at least two.")
        if len(classes) > MAX_CLASSES:
            raise InputError(f"y has {len(classes)} classes; the limit is {MAX_CLASSES}. Merge rare ones.")
        return codes, classes

    def _log_shares(self, shares: Array) -> Array:
        if shares.min() < 1e-15:
            raise InputError("A class has no rows of positive weight among those fitted. Merge or remove it.")
        return np.log(shares)


class Binomial(Classifier):
    name, label = "binomial", "Two classes (logistic)"

    def encode(self, y: ArrayLike) -> tuple[Array, Classes]:
        codes, classes = self._codes(y)
        if len(classes) > 2:
            raise InputError(f"y has {len(classes)} classes, not two. Use the multinomial family.")
        return codes.astype(float), classes

    def mean(self, eta: Array) -> Array:
        return _apply_elementwise(logistic, eta)

    def variance(self, mean: Array) -> Array:
        return mean * (1 - mean)

    def cumulant(self, eta: Array) -> Array:
        return _apply_elementwise(softplus, eta)

    def conjugate(self, mean: Array) -> Array:
        return _apply_elementwise(minus_entropy, mean)

    def null_intercept(self, y: Array, offset: Array, weights: Vector) -> Array:
        return self._log_shares(weights @ y) - self._log_shares(weights @ (1 - y)) - weights @ offset


class Multinomial(Classifier):
    """One linear predictor for each class, along the last axis."""

    name, label = "multinomial", "Several classes (multinomial)"

    def encode(self, y: ArrayLike) -> tuple[Array, Classes]:
        codes, classes = self._codes(y)
        return np.eye(len(classes))[codes], classes

    def mean(self, eta: Array) -> Array:
        odds = _apply_elementwise(capped_exp, eta - eta.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    def variance(self, mean: Array) -> Array:
        return mean

    def coupling(self, mean: Array) -> Array:
        return mean

    def link(self, mean: Array) -> Array:
        return np.log(mean)

    def cumulant(self, eta: Array) -> Array:
        top = eta.max(axis=-1, keepdims=True)
        total = top + np.log(_apply_elementwise(capped_exp, eta - top).sum(axis=-1, keepdims=True))
        return np.divide(total, eta.shape[-1], out=np.empty_like(eta))

    def conjugate(self, mean: Array) -> Array:
        return _apply_elementwise(x_log_x, mean)

    def null_intercept(self, y: Array, offset: Array, weights: Vector) -> Array:
        logs = self._log_shares(weights @ y)
        return logs - logs.mean()

    def loss(self, y: Array, eta: Array) -> Array:
        return super().loss(y, eta).sum(axis=-1)


GAUSSIAN = Gaussian()
FAMILIES: dict[str, Family] = {
    family.name: family for family in (GAUSSIAN, Binomial(), Multinomial(), Poisson())
}


def get_family(name: str) -> Family:
    if name not in FAMILIES:
        raise InputError(f"There is no family {name!r}. Choose from {', '.join(FAMILIES)}.")
    return FAMILIES[name]
