"""1-D total-variation denoising takes the same time for each point, up to ten million of them."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

import sparse_core as sc
from benchmarks.timing import milliseconds, print_table
from sparse_core.arrays import Vector


def noisy_steps(length: int) -> tuple[Vector, float]:
    rng = np.random.default_rng(0)
    return np.repeat(rng.normal(0, 3, length // 100), 100) + rng.standard_normal(length), 5.0


def white_noise(length: int) -> tuple[Vector, float]:
    return np.random.default_rng(0).standard_normal(length), 0.5


def slow_ramp(length: int) -> tuple[Vector, float]:
    """Keeps both hulls long, and makes methods that scan back from each jump superlinear."""
    return np.linspace(0, 1, length), length / 100


def main(lengths: Sequence[int] = (10**4, 10**5, 10**6, 10**7)) -> None:
    def row(signal: Callable[[int], tuple[Vector, float]]) -> list[object]:
        each = [1e6 * milliseconds(partial(sc.denoise_tv, *signal(n)), budget=0.5) / n for n in lengths]
        exponent = 1 + float(np.polyfit(np.log(lengths), np.log(each), 1)[0])
        return [signal.__name__.replace("_", " "), *each, exponent]

    header = ["Signal", *(f"n = {length:,}" for length in lengths), "Time grows as n to the power"]
    print_table("1-D total variation, ns a point", header, map(row, (noisy_steps, white_noise, slow_ramp)))


if __name__ == "__main__":
    main()
