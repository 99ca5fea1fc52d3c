"""Learning with forgetting (an L1 penalty on a network's weights), beside weight decay (an L2 penalty)."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparse_core.arrays import Indices, Mask, Matrix, Vector, as_matrix, as_vector, require_aligned
from sparse_core.errors import InputError
from sparse_core.model.learning_task import Floats, LearningTask, encode_classes, learning_task
from sparse_core.parallel import Progress
from sparse_core.solvers.network import Architecture, descend

LAMBDAS = np.geomspace(3e-5, 0.3, 21)
EPOCHS, CHECKPOINTS = 512, 19
MAX_HIDDEN, MAX_EPOCHS, MAX_LAMBDAS = 32, 20_000, 100
_MOST_RECENT = 30 * CHECKPOINTS


@dataclass(frozen=True, eq=False)
class Network:
    """A network on standardised inputs. `score` is its held-out accuracy, or R² for a numeric response."""

    task: LearningTask
    shape: Architecture
    parameters: Floats
    score: float

    @property
    def input_weights(self) -> Matrix:
        """Shape (hidden, inputs)."""
        return self.shape.layers(self.parameters)[0].astype(float)

    @property
    def output_weights(self) -> Matrix:
        """Shape (outputs, hidden)."""
        return self.shape.layers(self.parameters)[1].astype(float)

    @cached_property
    def connections(self) -> int:
        return int(np.count_nonzero(self.parameters[: self.shape.connections]))

    @property
    def influence(self) -> Vector:
        """For each input, the sum over its routes to an output of |the product of the weights|."""
        return np.abs(self.output_weights).sum(axis=0) @ np.abs(self.input_weights)

    @property
    def inputs(self) -> Indices:
        """The inputs that still reach an output."""
        return np.flatnonzero(self.influence)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class or the value of each row."""
        columns = self.task.standardise(as_matrix(X, "X"))
        return self.task.decode(self.shape.forward(self.parameters, columns)[1])


class Pair(NamedTuple):
    """Two networks trained from one start at one λ: under λ·Σ|w|, and under λ·Σw²/2."""

    lam: float
    forgetting: Network
    decay: Network


@dataclass(frozen=True, eq=False)
class Trainer:
    task: LearningTask
    shape: Architecture
    seed: int

    def train(
        self, lambdas: Vector, epochs: Sequence[int], progress: Progress | None = None
    ) -> list[list[Pair]]:
        """For each of the increasing `epochs`, a pair for each λ."""
        if not 1 <= len(lambdas) <= MAX_LAMBDAS or not all(0 <= lam <= 1e6 for lam in lambdas):
            raise InputError(f"Give 1 to {MAX_LAMBDAS} values of λ, each between 0 and 1e6.")
        if epochs[0] < 1 or epochs[-1] > MAX_EPOCHS:
            raise InputError(f"Train for 1 to {MAX_EPOCHS:,} epochs.")
        task, shape, none = self.task, self.shape, np.zeros_like(lambdas)
        start = shape.random_start(self.seed)
        shape.layers(start)[0][:, ~task.columns.any(axis=1)] = 0  # A constant input is never connected.
        steps = descend(shape, start, task.columns, task.targets, np.r_[lambdas, none], np.r_[none, lambdas])
        history = []
        for epoch, batch in zip(range(epochs[-1] + 1), steps, strict=False):
            if epoch in epochs:
                scores = task.score(shape.forward(batch, task.held_out_columns)[1]).tolist()
                networks = [Network(task, shape, *each) for each in zip(batch, scores, strict=True)]
                forgetful, decayed = networks[: len(lambdas)], networks[len(lambdas) :]
                history.append(list(map(Pair, lambdas.tolist(), forgetful, decayed, strict=True)))
            if progress:
                progress(epoch / epochs[-1])
        return history


@dataclass(frozen=True, eq=False)
class ForgettingStudy:
    """`history[e][l]` is the pair after `epochs[e]` epochs at `lambdas[l]`. Solutions are local."""

    trainer: Trainer
    lambdas: Vector
    epochs: list[int]
    history: list[list[Pair]]
    _recent: dict[tuple[float, int], Pair] = field(default_factory=dict, repr=False)

    @property
    def task(self) -> LearningTask:
        return self.trainer.task

    def over_training(self, lam: float) -> list[Pair]:
        return [self.at(lam, epoch) for epoch in self.epochs]

    def at(self, lam: float, epochs: float | None = None) -> Pair:
        """The pair at any λ and epoch. What the study does not hold is trained, never interpolated."""
        epoch = self.epochs[-1] if epochs is None else round(epochs)
        place = bisect_left(self.lambdas, lam * (1 - 1e-9))
        if place < len(self.lambdas) and self.lambdas[place] <= lam * (1 + 1e-9) and epoch in self.epochs:
            return self.history[self.epochs.index(epoch)][place]
        # Visitors share a study, so another thread may clear the record at any time.
        if (pair := self._recent.get((lam, epoch))) is None:
            wanted = sorted({epoch, *self.epochs})
            trained = self.trainer.train(np.array([lam], dtype=float), wanted)
            pairs = {(lam, each): pair for each, (pair,) in zip(wanted, trained, strict=True)}
            if len(self._recent) > _MOST_RECENT:
                self._recent.clear()
            self._recent.update(pairs)
            return pairs[lam, epoch]
        return pair

    @cached_property
    def chosen(self) -> Pair:
        """The sparsest forgetting network whose held-out error is within one standard error of the best."""
        pairs, task = self.history[-1], self.task
        batch = np.array([pair.forgetting.parameters for pair in pairs])
        errors = task.errors(self.trainer.shape.forward(batch, task.held_out_columns)[1])
        best = errors[errors.mean(axis=1).argmin()]
        good = np.flatnonzero(errors.mean(axis=1) <= best.mean() + best.std() / np.sqrt(len(best)))
        sizes = [(len(pairs[each].forgetting.inputs), pairs[each].forgetting.connections) for each in good]
        sparsest = good[[size == min(sizes) for size in sizes]]
        return pairs[sparsest[len(sparsest) // 2]]


def select_stratified_test_rows(y: ArrayLike, rows: int, classify: bool, seed: int) -> Mask:
    """Every third row in order of the response, ties shuffled, so that both parts cover its range."""
    response = encode_classes(y, rows)[0] if classify else as_vector(y, "y", rows)
    order = np.lexsort((np.random.default_rng(seed).random(rows), response))
    return np.argsort(order) % 3 == 1


def forgetting_study(
    X: ArrayLike,
    y: ArrayLike,
    classify: bool = True,
    held_out: ArrayLike | None = None,
    hidden: int = 6,
    lambdas: ArrayLike = LAMBDAS,
    epochs: int = EPOCHS,
    seed: int = 0,
    progress: Progress | None = None,
) -> ForgettingStudy:
    """Train a pair at every λ. `held_out` marks the rows that score them: by default a third."""
    if not 1 <= hidden <= MAX_HIDDEN:
        raise InputError(f"Use 1 to {MAX_HIDDEN} hidden units, not {hidden}.")
    require_aligned(X=X, y=y, held_out=held_out)
    design = as_matrix(X, "X")
    rows = len(design)
    split = (
        select_stratified_test_rows(y, rows, classify, seed)
        if held_out is None
        else as_vector(held_out, "held_out", rows) != 0
    )
    task = learning_task(design, y, classify, split, seed)
    trainer = Trainer(task, Architecture(len(task.columns), hidden, len(task.targets), classify), seed)
    checkpoints = sorted(
        {round(each) for each in np.geomspace(1, max(epochs, 1), CHECKPOINTS)[:-1]} | {epochs}
    )
    grid = np.unique(as_vector(np.atleast_1d(lambdas), "lambdas"))
    return ForgettingStudy(trainer, grid, checkpoints, trainer.train(grid, checkpoints, progress))
