"""What a page tells the live control: how to solve at any λ, and what to show of each solution.

A *state* is whatever `Sweep.solve` returns, usually a `Fit`. Everything that moves is a function of it.
While λ is dragged the browser interpolates floats, and swaps integers and strings, between tabulated states.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from sparse_core.arrays import Vector

LAMBDA = "lambda"
ROOM_BEYOND = 3
# The deepest grid that cross-validation builds, and room beyond it.
_MAX_DECADES = 11

# (index of a trace, attribute such as "x" or "line.width") -> its value, of the same shape at every λ.
type Frame = Mapping[tuple[int, str], ArrayLike]


@dataclass(frozen=True)
class Slider:
    """A log-scale control that stands in for λ, which is then `Sweep.factor` · Π value^power."""

    name: str
    label: str
    low: float
    high: float
    default: float
    power: float = 1.0
    help: str = ""
    steps: int = 21  # values tabulated for whatever follows this slider itself


@dataclass(frozen=True)
class Readout:
    """A large number beside the control. With `follows`, `value` takes those sliders' values, not a state."""

    label: str
    value: Callable[..., float | str]
    help: str = ""
    percent: bool = False
    follows: tuple[str, ...] = ()
    one: str = ""  # the label when the value is 1, if it differs


@dataclass(frozen=True)
class View:
    """A figure with the parts of it that move. `follows` is as for a `Readout`.

    Numbers given for "text" are formatted by the browser. The "x", "y", "text", "opacity" and "line.width" of
    scatter traces and the lengths of bars move without redrawing the figure; anything else redraws it.
    """

    name: str
    figure: go.Figure
    frame: Callable[..., Frame] | None = None
    cursor: Callable[[Any], float] | None = None  # where on the x axis a draggable line stands
    span: int = 6  # columns taken, of twelve
    rows: int = 1
    follows: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sweep:
    """The solutions that one control moves through."""

    lambdas: Vector
    solve: Callable[[float], Any]
    default: float = math.nan  # not needed with sliders
    readouts: Sequence[Readout] = ()
    caption: Callable[[Any], str] | None = None  # plain text, swapped and never interpolated
    jumps: Mapping[str, float] = field(default_factory=dict)
    knots: Sequence[float] | Vector = ()
    linear: bool = False  # the solution is linear in λ between `lambdas`, so interpolation is exact
    open_ended: bool = False  # a typed λ may lie outside `lambdas`
    sliders: Sequence[Slider] = ()
    factor: float = 1.0
    sketch: Callable[[float], Any] | None = None  # a cheaper `solve`, good enough to tabulate

    @cached_property
    def grids(self) -> dict[str, Vector]:
        """The increasing values at which λ and each slider are tabulated."""
        steps = {each.name: np.geomspace(each.low, each.high, each.steps) for each in self.sliders}
        return {LAMBDA: np.unique(self.lambdas), **steps}

    def tabulate(self, lambdas: Vector) -> list[Any]:
        return [(self.sketch or self.solve)(float(lam)) for lam in lambdas]

    @cached_property
    def states(self) -> list[Any]:
        return self.tabulate(self.grids[LAMBDA])

    @property
    def controls(self) -> Sequence[Slider]:
        hint = "The weight of the penalty. A larger λ gives a simpler model."
        return self.sliders or [Slider(LAMBDA, "λ", *log_range(self.lambdas), self.default, help=hint)]

    def bounds(self, slider: Slider) -> tuple[float, float]:
        """The values that may be typed or linked to."""
        if self.sliders:
            return slider.low, slider.high
        return (0.0, 1000 * slider.high) if self.open_ended else (float(np.min(self.lambdas)), slider.high)

    def lambda_at(self, values: Mapping[str, float]) -> float:
        return self.factor * math.prod(values[each.name] ** each.power for each in self.controls)


def log_range(lambdas: Vector) -> tuple[float, float]:
    """The stretch of λ that a log scale shows. A path that ends at 0 gets room beyond its last knot."""
    positive = np.asarray(lambdas)[np.asarray(lambdas) > 0]
    if len(positive) == 0:
        return 1e-3, 1.0
    low, high = float(positive.min()), float(positive.max())
    if len(positive) < len(lambdas) or low == high:
        low = max(min(low / ROOM_BEYOND, high / 100), high / 10**_MAX_DECADES)
    return low, high
