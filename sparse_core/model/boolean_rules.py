"""Truth tables in which only the first few inputs matter."""

from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np

from sparse_core.arrays import Mask, Matrix, Vector
from sparse_core.errors import InputError

MAX_INPUTS = 12
RULES: dict[str, tuple[int, Callable[..., Mask]]] = {
    "(a or b) and (c or d)": (4, lambda a, b, c, d: (a | b) & (c | d)),
    "a xor b": (2, lambda a, b: a ^ b),
    "if a then b else c": (3, lambda a, b, c: (a & b) | (~a & c)),
    "(a xor b) or (c and d)": (4, lambda a, b, c, d: (a ^ b) | (c & d)),
}


@dataclass(frozen=True)
class TruthTable:
    """Every combination of the inputs. The rule reads the first `relevant` of them."""

    X: Matrix
    y: Vector
    held_out: Mask
    names: tuple[str, ...]
    relevant: int


def truth_table(
    rule: str, inputs: int = 10, rows: int = 200, flipped: float = 0.0, seed: int = 0
) -> TruthTable:
    """`rows` random rows are for training, and the share `flipped` of those have the wrong answer."""
    if rule not in RULES:
        raise InputError(f"There is no rule {rule!r}. Choose one of: {'; '.join(RULES)}.")
    relevant, answer = RULES[rule]
    if not relevant <= inputs <= MAX_INPUTS:
        raise InputError(f"This rule takes {relevant} to {MAX_INPUTS} inputs, not {inputs}.")
    if not 2 <= rows < 2**inputs:
        raise InputError(f"{inputs} inputs have {2**inputs} combinations. Train on fewer, and on at least 2.")
    if not 0 <= flipped <= 1:
        raise InputError(f"The share of wrong answers must lie between 0 and 1, not {flipped}.")
    bits = (np.arange(2**inputs)[:, None] >> np.arange(inputs) & 1).astype(bool)
    y = answer(*bits.T[:relevant])
    order = np.random.default_rng(seed).permutation(len(bits))
    y[order[: round(flipped * rows)]] ^= True
    held_out = np.argsort(order) >= rows
    return TruthTable(
        bits.astype(float), y.astype(float), held_out, tuple(ascii_lowercase[:inputs]), relevant
    )
