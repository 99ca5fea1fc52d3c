"""Train many networks of one hidden tanh layer at once, each on mean loss + l1·Σ|w| + l2·Σw²/2.

A network is one row of parameters: input weights, output weights, then the biases, which are not penalised.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sparse_core.model.learning_task import Floats

_MOMENTUM, _FIRST_STEP, _LONGEST_STEP = 0.9, 0.1, 10.0
# In single precision a smaller rise of the objective is rounding.
_SLACK = 1 + 1e-6


@dataclass(frozen=True)
class Architecture:
    """If it `classifies`, one output is the log odds of the second class, and more go through a softmax."""

    inputs: int
    hidden: int
    outputs: int
    classifies: bool

    @property
    def connections(self) -> int:
        return self.hidden * (self.inputs + self.outputs)

    def random_start(self, seed: int) -> Floats:
        parameters = np.random.default_rng(seed).standard_normal(
            self.connections + self.hidden + self.outputs
        )
        first, second, hidden_bias, output_bias = self.layers(parameters)
        first /= np.sqrt(self.inputs)
        second /= np.sqrt(self.hidden)
        hidden_bias /= 2
        output_bias[:] = 0
        return parameters.astype(np.float32)

    def layers(self, parameters: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Views of the weights (hidden, inputs) and (outputs, hidden), and of their biases as columns."""
        batch, split, end = parameters.shape[:-1], self.hidden * self.inputs, self.connections
        return (
            parameters[..., :split].reshape(*batch, self.hidden, self.inputs),
            parameters[..., split:end].reshape(*batch, self.outputs, self.hidden),
            parameters[..., end : end + self.hidden, None],
            parameters[..., end + self.hidden :, None],
        )

    def forward(self, parameters: Floats, columns: Floats) -> tuple[Floats, Floats]:
        """Hidden activations and outputs. Here each example is a column, so that inner loops are long."""
        first, second, hidden_bias, output_bias = self.layers(parameters)
        activation = first @ columns
        activation += hidden_bias
        np.tanh(activation, out=activation)
        return activation, second @ activation + output_bias

    def loss(self, output: Floats, targets: Floats) -> tuple[Floats, Floats]:
        """Each example's loss, and its slope in the outputs."""
        if not self.classifies:
            return (output - targets)[..., 0, :] ** 2 / 2, output - targets
        if self.outputs == 1:
            normaliser = np.maximum(output, 0) + np.log1p(np.exp(-np.abs(output)))
        else:
            top = output.max(axis=-2, keepdims=True)
            normaliser = top + np.log(np.exp(output - top).sum(axis=-2, keepdims=True))
        return normaliser[..., 0, :] - (targets * output).sum(axis=-2), np.exp(output - normaliser) - targets

    def loss_and_gradient(
        self, parameters: Floats, columns: Floats, targets: Floats
    ) -> tuple[Floats, Floats]:
        activation, output = self.forward(parameters, columns)
        losses, slope = self.loss(output, targets)
        gradient = np.empty_like(parameters)
        first, second, hidden_bias, output_bias = self.layers(gradient)
        second[:] = slope @ activation.swapaxes(-1, -2)
        output_bias[:] = slope.sum(axis=-1, keepdims=True)
        back = np.einsum("...kh,...kn->...hn", self.layers(parameters)[1], slope)
        activation *= activation
        back *= np.subtract(1, activation, out=activation)
        first[:] = back @ columns.T
        hidden_bias[:] = back.sum(axis=-1, keepdims=True)
        return losses.mean(axis=-1), gradient / columns.shape[1]


def descend(
    shape: Architecture, start: Floats, columns: Floats, targets: Floats, l1: Floats, l2: Floats
) -> Iterator[Floats]:
    """Yield all the networks after 0, 1, 2, ... epochs of proximal gradient descent with momentum.

    The soft threshold makes zeros exact. A step that raises a network's objective is undone, and halved.
    """
    penalised = np.arange(len(start)) < shape.connections
    lasso, ridge = (np.outer(weight, penalised).astype(start.dtype) for weight in (l1, l2))

    def evaluate(parameters: Floats) -> tuple[Floats, Floats]:
        loss, gradient = shape.loss_and_gradient(parameters, columns, targets)
        penalty = (lasso * np.abs(parameters) + ridge / 2 * parameters**2).sum(axis=1)
        return (loss + penalty)[:, None], gradient

    current = previous = np.tile(start, (len(l1), 1))
    objective, gradient = evaluate(current)
    step = np.full_like(objective, _FIRST_STEP)
    while True:
        yield current
        moved = current - step * gradient + _MOMENTUM * (current - previous)
        threshold = step * lasso
        trial = (moved - np.clip(moved, -threshold, threshold)) / (1 + step * ridge)
        trial_objective, trial_gradient = evaluate(trial)
        better = trial_objective <= objective * _SLACK
        previous, current = current, np.where(better, trial, current)
        objective = np.where(better, trial_objective, objective)
        gradient = np.where(better, trial_gradient, gradient)
        step = np.where(better, np.minimum(1.05 * step, _LONGEST_STEP), step / 2)
