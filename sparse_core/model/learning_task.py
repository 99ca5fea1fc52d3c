"""Rows split into training and held-out ones, and scaled for a network by the training rows alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sparse_core.arrays import Mask, Matrix, Vector, as_vector, unmask
from sparse_core.errors import InputError

Floats = NDArray[np.floating[Any]]

MAX_INPUTS, MAX_CLASSES, MAX_ROWS, MAX_CELLS = 1000, 20, 2000, 200_000


@dataclass(frozen=True, eq=False)
class _Scale:
    centre: Vector
    spread: Vector

    @classmethod
    def of(cls, values: Matrix) -> _Scale:
        """A column that varies only by rounding gets an infinite spread, and so becomes zero."""
        centre, spread = values.mean(axis=0), values.std(axis=0)
        return cls(centre, np.where(spread > 1e-14 * np.abs(centre), spread, np.inf))

    def columns(self, values: Matrix) -> Floats:
        return np.ascontiguousarray(((values - self.centre) / self.spread).T, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class LearningTask:
    """Each example is a column. `classes` is None for a numeric response, which `y_scale` standardises."""

    columns: Floats
    targets: Floats
    held_out_columns: Floats
    held_out_y: NDArray[Any]
    classes: NDArray[Any] | None
    x_scale: _Scale
    y_scale: _Scale
    notices: tuple[str, ...]

    @property
    def score_name(self) -> str:
        return "R²" if self.classes is None else "accuracy"

    def standardise(self, X: Matrix) -> Floats:
        if X.shape[1] != len(self.columns):
            raise InputError(f"X has {X.shape[1]} columns. Give the {len(self.columns)} used in training.")
        return self.x_scale.columns(X)

    def _answers(self, output: Floats) -> NDArray[Any]:
        if self.classes is None:
            return self.y_scale.centre + self.y_scale.spread * output[..., 0, :]
        return output.argmax(axis=-2) if len(self.classes) > 2 else (output[..., 0, :] > 0).astype(int)

    def decode(self, output: Floats) -> NDArray[Any]:
        return self._answers(output) if self.classes is None else self.classes[self._answers(output)]

    def errors(self, output: Floats) -> Matrix:
        """For each held-out row, 1 for a wrong class, or the squared error as a share of the variance."""
        if self.classes is None:
            return (self._answers(output) - self.held_out_y) ** 2 / self.held_out_y.var()
        return (self._answers(output) != self.held_out_y).astype(float)

    def score(self, output: Floats) -> Vector:
        return 1 - self.errors(output).mean(axis=-1)


def encode_classes(y: ArrayLike, rows: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The number of each row's class, and the classes."""
    if np.shape(y) != (rows,):
        raise InputError(f"y has shape {np.shape(y)} for {rows} rows. Give one label for each row.")
    codes, classes = pd.factorize(unmask(y), sort=True)
    if codes.min() < 0:
        raise InputError(f"y has no label at index [{codes.argmin()}]. Remove or fill that row.")
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(
            f"A network here tells apart 2 to {MAX_CLASSES} classes, and the response has {len(classes)}. "
            "Choose another response, or treat it as a number."
        )
    return codes, classes


def learning_task(X: Matrix, y: ArrayLike, classify: bool, held_out: Mask, seed: int) -> LearningTask:
    if X.shape[1] > MAX_INPUTS:
        raise InputError(f"A network here takes up to {MAX_INPUTS:,} inputs, not {X.shape[1]:,}. Use fewer.")
    order = np.random.default_rng(seed).permutation(len(X))
    train, test = order[~held_out[order]], order[held_out[order]]
    if min(len(train), len(test)) < 2:
        raise InputError("A network needs two rows to train on and two to hold out. Add rows.")
    most = min(MAX_ROWS, MAX_CELLS // X.shape[1])
    notices = tuple(
        f"Of the {len(rows):,} {kind} rows, a random {limit:,} are used."
        for kind, rows, limit in (("training", train, most), ("held-out", test, MAX_ROWS))
        if len(rows) > limit
    )
    train, test = train[:most], test[:MAX_ROWS]
    response, classes = encode_classes(y, len(X)) if classify else (as_vector(y, "y", len(X)), None)
    x_scale, y_scale = _Scale.of(X[train]), _Scale.of(response[train, None])
    if np.isinf(y_scale.spread[0]) or (classes is None and np.ptp(response[test]) == 0):
        raise InputError("The response is constant on the training or the held-out rows. Choose another.")
    if classes is None:
        targets = y_scale.columns(response[train, None])
    else:
        outputs = np.arange(len(classes)) if len(classes) > 2 else np.array([1])
        targets = (outputs[:, None] == response[train]).astype(np.float32)
    columns, held_out_columns = x_scale.columns(X[train]), x_scale.columns(X[test])
    return LearningTask(
        columns, targets, held_out_columns, response[test], classes, x_scale, y_scale, notices
    )
