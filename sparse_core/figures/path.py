"""Live views of a path: its lines, its values at the current λ, and its cross-validation curve."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import plotly.graph_objects as go

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.figures.live import LAMBDA, Frame, Sweep, View, log_range
from sparse_core.figures.theme import (
    ESTIMATE,
    NEUTRAL,
    PALETTE,
    TRUTH,
    apply_opacity,
    build_axis,
    get_colour,
    get_dash,
    new_figure,
    truncate_label,
)
from sparse_core.selection.cross_validation import CrossValidation
from sparse_core.selection.metrics import interpolate_loss

MOST_NAMED = 12
_MOST_GREY = 200
_LABEL_PIXELS = 18


def build_lambda_axis(lambdas: Vector, most_decades: float = 8) -> dict[str, Any]:
    """A logarithmic axis over the slider's range, labelled in plain numbers."""
    low, high = np.log10(log_range(lambdas))
    leads = [1, 3] if high - low < 2.3 else [1]
    powers = range(int(np.floor(high)), int(low) - 2, -1 - int((high - low) / most_decades))
    ticks = sorted(lead * 10.0**power for power in powers for lead in leads)
    ends = [low, high + 0.02 * (high - low)]
    return build_axis(
        "λ (log scale)", type="log", range=ends, tickvals=ticks, ticktext=[f"{t:g}" for t in ticks]
    )


def _sort_by_magnitude(values: Vector) -> Indices:
    """The indices of the values that are not zero, largest first."""
    return np.argsort(-np.abs(values))[: np.count_nonzero(values)]


@dataclass(frozen=True, eq=False)
class Lines:
    """One number for each variable or group, followed along a sweep."""

    sweep: Sweep
    names: Sequence[str]
    values: Callable[[Any], Vector]
    title: str
    truth: Vector | None = None
    colours: Sequence[int] | None = None  # the index whose colour each line takes; by default its own
    suffixes: Mapping[int, str] = field(default_factory=dict)  # Plotly text that follows a name on its bar

    @cached_property
    def table(self) -> Matrix:
        """One row for each λ, increasing."""
        return np.array([self.values(state) for state in self.sweep.states])

    @cached_property
    def by_entry(self) -> Indices:
        """Whatever is ever non-zero, in the order of entering as λ falls, and then of size on entering."""
        active = np.flatnonzero(self.table.any(axis=0))
        falling = self.table[::-1, active]
        entry = (falling != 0).argmax(axis=0)
        return active[np.lexsort((-np.abs(falling[entry, np.arange(len(active))]), entry))]

    @cached_property
    def named(self) -> Indices:
        """The largest at the default λ, then the first to enter. True ones lead, so that a miss is seen."""
        order = self.by_entry
        if len(self.names) <= MOST_NAMED:
            return np.append(order, np.setdiff1d(np.arange(len(self.names)), order))
        true = _sort_by_magnitude(np.empty(0) if self.truth is None else self.truth)
        opening = self.table[np.searchsorted(self.sweep.grids[LAMBDA][:-1], self.sweep.default)]
        kept = list(dict.fromkeys([*true[: MOST_NAMED // 2], *_sort_by_magnitude(opening), *order]))[
            :MOST_NAMED
        ]
        rank = {index: place for place, index in enumerate(order)}
        return np.array(sorted(kept, key=lambda index: rank.get(index, len(order))), dtype=int)

    def colour(self, index: int) -> str:
        return get_colour(index if self.colours is None else self.colours[index])

    def dash(self, index: int) -> str:
        """Tells apart the named lines that share a colour."""
        alike = [other for other in self.named if self.colour(other) == self.colour(index)]
        return get_dash(len(PALETTE) * alike.index(index))


def _compute_label_heights(heights: Vector, gap: float, low: float, high: float) -> Vector:
    """Label heights near those wanted, at least `gap` apart: the mean of a push upwards and one downwards."""
    order = np.argsort(heights)
    steps = gap * np.arange(len(heights))
    slack = heights[order] - steps
    even = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return (np.clip(even, low + gap / 2, high - gap * (len(heights) - 0.5)) + steps)[order.argsort()]


def _compute_padded_range(values: Vector, share: float) -> tuple[float, float]:
    low, high = values.min(initial=0.0), values.max(initial=0.0)
    room = share * (high - low) or 1.0
    return low - room, high + room


def _label_ends(figure: go.Figure, lines: Lines, side: int) -> None:
    """Name each line where it ends, in a margin on the left (`side` −1) or right (1)."""
    (low, high), ends = figure.layout.yaxis.range, lines.table[0]
    pixel = (high - low) / (figure.layout.height - 90)
    named = lines.named[: int((high - low) / pixel / _LABEL_PIXELS)]
    labels = [truncate_label(lines.names[index], 16) for index in named]
    heights = _compute_label_heights(ends[named], _LABEL_PIXELS * pixel, low, high)
    figure.layout.annotations = [
        {
            "text": f"<b>{label}</b>",
            "font": {"color": lines.colour(index)},
            "xref": "paper",
            "x": max(side, 0),
            "y": ends[index],
            "ax": 14 * side,
            "ayref": "y",
            "ay": height,
            "xanchor": "left" if side > 0 else "right",
            "arrowcolor": apply_opacity(lines.colour(index), 0.5),
            "arrowwidth": 1,
            "arrowside": "none",
            "borderpad": 0,
        }
        for index, label, height in zip(named, labels, heights, strict=True)
    ]
    longest = max((min(len(str(lines.names[index])), 16) for index in named), default=0)
    figure.layout.margin["r" if side > 0 else "l"] = 26 + 8 * longest
    figure.layout.yaxis.side = "left" if side > 0 else "right"


def build_path_view(
    lines: Lines,
    title: str,
    against: tuple[str, Callable[[Any], float]] | None = None,
    height: int = 470,
    name: str = "path",
    **placement: Any,
) -> View:
    """Every line that is ever non-zero, against log λ or a titled function of the state."""
    sweep, table = lines.sweep, lines.table
    x_title, position = against or ("", lambda state: state.lam)
    x = np.array([position(state) for state in sweep.states])
    grey = np.setdiff1d(lines.by_entry[: _MOST_GREY + MOST_NAMED], lines.named)
    if len(lines.by_entry) > _MOST_GREY + MOST_NAMED:
        title += f": {len(grey) + len(lines.named)} of {len(lines.by_entry):,} lines"
    figure = new_figure(x_title, lines.title, title, height, showlegend=False, hovermode="closest")
    figure.layout.yaxis.range = _compute_padded_range(table[:, np.append(grey, lines.named)], 0.05)
    if against is None:
        figure.layout.xaxis = build_lambda_axis(sweep.lambdas)
        x = np.maximum(x, log_range(sweep.lambdas)[0])
    else:
        figure.layout.xaxis.range = [x.min() - 0.02 * np.ptp(x), x.max() if np.ptp(x) else x.max() + 1]

    def piece(index: int) -> Matrix:
        """A line from where it leaves zero."""
        stop = len(x) - (table[::-1, index] != 0).argmax() + 1
        return np.array([x[:stop], table[:stop, index]])

    # The unnamed lines share one trace.
    gap = np.full((2, 1), np.nan)
    grey_x, grey_y = np.hstack([gap, *(part for index in grey for part in (piece(int(index)), gap))])
    faint = {"color": apply_opacity(NEUTRAL, 0.45), "width": 1}
    figure.add_scatter(x=grey_x, y=grey_y, mode="lines", line=faint, hoverinfo="skip")
    figure.add_traces(
        [
            {
                **dict(zip("xy", piece(index), strict=True)),
                "mode": "lines",
                "line": {"color": lines.colour(index), "dash": lines.dash(index), "width": 2.5},
                "hovertemplate": f"{truncate_label(lines.names[index], 60)}: %{{y:.4g}}<extra></extra>",
            }
            for index in lines.named
        ]
    )
    _label_ends(figure, lines, -1 if against is None else 1)
    return View(name, figure, cursor=position, **placement)


def build_bars_view(
    lines: Lines, title: str, ratios: bool = False, height: int = 470, **placement: Any
) -> View:
    """The named values at the current λ. With `ratios`, the numbers beside them are their exponentials."""
    named = lines.named
    rows = np.arange(len(named), dtype=float)
    truth = np.empty(0) if lines.truth is None else lines.truth[named]
    low, high = _compute_padded_range(np.append(lines.table[:, named], truth), 0.05)
    if len(named) < len(lines.names):
        title += f" ({len(named)} of {len(lines.names):,})"
    figure = new_figure(lines.title, "", title, height, showlegend=bool(truth.any()), barmode="overlay")
    figure.update_xaxes(range=[low, high], showgrid=False, nticks=5, fixedrange=True)
    figure.update_yaxes(range=[max(len(named), 6) - 0.5, -0.5], visible=False, fixedrange=True)
    quiet = {"showlegend": False, "hoverinfo": "skip"}
    card = {"color": apply_opacity(NEUTRAL, 0.11), "line_width": 0, "cornerradius": 4}
    figure.add_bar(
        x=np.full(len(rows), high - low), base=low, y=rows, width=0.92, orientation="h", marker=card, **quiet
    )
    marker = {"color": [lines.colour(index) for index in named], "line_width": 0}
    figure.add_bar(y=rows + 0.28, width=0.34, orientation="h", marker=marker, **quiet)
    text = {"y": rows - 0.17, "mode": "text", **quiet}
    left, right = (np.full(len(rows), low + share * (high - low)) for share in (0.025, 0.975))
    figure.add_scatter(x=right, textposition="middle left", textfont_weight=700, **text)
    suffixes = [lines.suffixes.get(int(index), "") for index in named]
    labels = [
        truncate_label(lines.names[index], max(22 - len(suffix), 12)) + suffix
        for index, suffix in zip(named, suffixes, strict=True)
    ]
    figure.add_scatter(x=left, text=labels, textposition="middle right", **text)
    if truth.any():
        diamond = {"symbol": "diamond", "size": 10, "color": TRUTH, "line": {"width": 1, "color": "black"}}
        figure.add_scatter(
            x=truth[truth != 0], y=rows[truth != 0] + 0.28, mode="markers", marker=diamond, name="true value"
        )

    def frame(state: Any) -> Frame:
        values = lines.values(state)[named]
        return {(1, "x"): values, (2, "text"): np.exp(np.minimum(values, 700)) if ratios else values}

    return View("coefficients", figure, frame, **placement)


def build_validation_view(
    cv: CrossValidation, lambdas: Vector, loss_name: str, height: int, **placement: Any
) -> View:
    """Held-out loss with a band of one standard error, over the range of the slider's `lambdas`."""
    figure = new_figure(
        "",
        loss_name,
        "Cross-validation",
        height,
        showlegend=False,
        xaxis=build_lambda_axis(lambdas, most_decades=4),
    )
    x = np.maximum(cv.lambdas, log_range(lambdas)[0])
    lower, upper = cv.mean - cv.se, cv.mean + cv.se
    # Overfitting can raise the loss without limit, which would flatten the part that matters.
    top = min(upper.max(), lower.min() + 2.5 * (upper[0] - lower.min()))
    room = 0.08 * (top - lower.min()) or 1.0
    figure.update_yaxes(range=[lower.min() - 2.5 * room, top + room], nticks=5)
    band = {"fill": "toself", "fillcolor": apply_opacity(ESTIMATE, 0.2), "mode": "none", "hoverinfo": "skip"}
    figure.add_scatter(x=np.append(x, x[::-1]), y=np.append(lower, upper[::-1]), **band)
    hover = "λ = %{x:.3g}: %{y:.4g}<extra></extra>"
    figure.add_scatter(
        x=x, y=cv.mean, mode="lines", line={"color": ESTIMATE, "width": 2.5}, hovertemplate=hover
    )
    chosen = [cv.lambda_min, cv.lambda_1se]
    figure.add_scatter(
        x=np.maximum(chosen, x.min()),
        y=[interpolate_loss(cv, lam) for lam in chosen],
        mode="markers+text",
        text=["min", "1 SE"],
        textposition=["bottom center", "top left"],
        marker={"color": TRUTH, "size": 10, "symbol": ["circle", "square"]},
        cliponaxis=False,
        hovertemplate=hover,
    )
    return View("cross_validation", figure, cursor=lambda state: state.lam, **placement)


def stack(upper: View, lower: View) -> None:
    """Give two views against λ the same margins, so that their cursors form one line."""
    margins = {"l": upper.figure.layout.margin.l, "r": 66}
    upper.figure.update_layout(margin=margins, xaxis_title=None)
    lower.figure.update_layout(margin=margins, yaxis_side="right")
