"""A signal, its total-variation estimate, and the jumps that λ thins out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparse_core.arrays import Vector
from sparse_core.figures.live import Readout, Sweep, View
from sparse_core.figures.theme import ESTIMATE, NEUTRAL, RIVAL, TRUTH, apply_opacity, new_figure
from sparse_core.parallel import choose_thread_count, run_jobs
from sparse_core.sensing.denoising import denoise_tv
from sparse_core.sensing.segmentation import (
    change_points,
    compute_segment_bic,
    denoising_lambdas,
    estimate_noise_sd,
    segment_means,
)
from sparse_core.text import escape_plotly

_MOST_DRAWN = 1200


@dataclass(frozen=True, eq=False)
class Signal:
    """Values in order, each with its place: a year, a date or a row number."""

    values: Vector
    name: str
    places: NDArray[Any]
    place_name: str
    truth: Vector | None = None


@dataclass(frozen=True)
class _Drawn:
    """What is shown of one estimate. It stays small however long the signal is."""

    levels: Vector
    means: Vector
    jumps: Vector
    count: int
    explained: float
    bic: float


def _build_bins(length: int) -> NDArray[np.int64]:
    return np.linspace(0, length, _MOST_DRAWN // 2, endpoint=False).astype(int)


def _reduce_to_extremes(values: Vector) -> Vector:
    """A long signal is drawn by the lowest and highest value of each stretch, which loses no spike."""
    if len(values) <= _MOST_DRAWN:
        return values
    bins = _build_bins(len(values))
    return np.column_stack([np.minimum.reduceat(values, bins), np.maximum.reduceat(values, bins)]).ravel()


def build_signal_sweep(signal: Signal) -> Sweep:
    y = signal.values
    lambdas = denoising_lambdas(y)
    noise, variance = estimate_noise_sd(y), y.var()

    def solve(lam: float) -> _Drawn:
        x = denoise_tv(y, lam)
        jumps = np.diff(x, prepend=x[0])
        starts, explained = np.flatnonzero(jumps != 0), 1 - float(np.mean((y - x) ** 2) / variance)
        means = segment_means(y, starts)
        bic = compute_segment_bic(y, means, len(starts), noise)
        return _Drawn(
            _reduce_to_extremes(x),
            _reduce_to_extremes(means),
            _reduce_to_extremes(jumps),
            len(starts),
            explained,
            bic,
        )

    grid = lambdas.tolist()
    solved = dict(zip(grid, run_jobs(solve, grid, workers=choose_thread_count(len(y))), strict=True))
    suggested = min(solved, key=lambda lam: solved[lam].bic)

    def caption(drawn: _Drawn) -> str:
        if drawn.count == 0:
            return "No jump is worth its price at this λ: the estimate is the mean."
        return f"{len(y):,} values become {drawn.count + 1:,} exactly flat stretches."

    readouts = [
        Readout("change points", lambda drawn: drawn.count, one="change point"),
        Readout("of the variance explained", lambda drawn: drawn.explained, percent=True),
    ]
    return Sweep(
        lambdas,
        lambda lam: solved.get(lam) or solve(lam),
        suggested,
        readouts,
        caption,
        {"BIC": suggested},
        open_ended=True,
    )


def build_signal_views(signal: Signal) -> list[View]:
    long = len(signal.values) > _MOST_DRAWN
    x = np.repeat(signal.places[_build_bins(len(signal.places))], 2) if long else signal.places
    place = escape_plotly(signal.place_name)

    levels = new_figure(place, escape_plotly(signal.name), "Signal and estimate", height=350)
    # As dots, the lows and highs of a long signal would look like two bands with nothing between.
    style = {"mode": "lines" if long else "markers", "marker": {"color": NEUTRAL, "size": 5}}
    faint = {"color": apply_opacity(NEUTRAL, 0.45), "width": 1}
    levels.add_scatter(x=x, y=_reduce_to_extremes(signal.values), name="Data", line=faint, **style)
    if signal.truth is not None:
        line = {"color": TRUTH, "dash": "dash", "shape": "hvh"}
        levels.add_scatter(x=x, y=_reduce_to_extremes(signal.truth), name="Truth", mode="lines", line=line)
    levels.add_scatter(
        x=x, name="Estimate", mode="lines", line={"color": ESTIMATE, "width": 3, "shape": "hvh"}
    )
    line = {"color": RIVAL, "dash": "dot", "shape": "hvh"}
    levels.add_scatter(x=x, name="Mean of each stretch", mode="lines", line=line)
    last = len(levels.data) - 1

    jumps = new_figure(place, "Jump", "What is sparse: the jumps", height=350, showlegend=False)
    jumps.add_scatter(x=np.repeat(x, 3), mode="lines", line={"color": ESTIMATE, "width": 2}, name="Jump")
    return [
        View(
            "signal", levels, lambda drawn: {(last - 1, "y"): drawn.levels, (last, "y"): drawn.means}, span=8
        ),
        View("jumps", jumps, lambda drawn: {(0, "y"): np.outer(drawn.jumps, [0, 1, 0]).ravel()}, span=4),
    ]


def build_change_table(signal: Signal, lam: float) -> pd.DataFrame:
    found = change_points(denoise_tv(signal.values, lam))
    means = segment_means(signal.values, found.index)
    return pd.DataFrame(
        {
            "Last before": signal.places[found.index - 1],
            "First after": signal.places[found.index],
            "Level before": found.before,
            "Level after": found.after,
            "Jump": found.after - found.before,
            "Jump in the data's means": means[found.index] - means[found.index - 1],
        }
    )
