"""The sampled posterior: intervals beside the point estimates, marginal densities, and traces."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
from scipy.ndimage import gaussian_filter1d

from sparse_core.arrays import Matrix, Vector
from sparse_core.bayes.posterior import Posterior
from sparse_core.figures.theme import (
    BLUE,
    DASHES,
    GREEN,
    NEUTRAL,
    RED,
    TRUTH,
    apply_opacity,
    build_axis,
    get_colour,
    new_figure,
)
from sparse_core.text import escape_plotly

MODE, LEAST_SQUARES, TRUE = "mode (MAP)", "least squares", "truth"
_MEAN = {"color": BLUE, "size": 10}
_MARKERS = {
    MODE: {"color": RED, "size": 11, "symbol": "diamond"},
    LEAST_SQUARES: {"color": GREEN, "size": 10, "symbol": "x"},
    TRUE: {"color": TRUTH, "size": 12, "symbol": "circle-open", "line": {"width": 2}},
}
_MOST_TRACED = 500
_MOST_SHOWN, _ZEROS_SHOWN = 13, 4


def select_displayed_coefficients(posterior: Posterior, mode: Vector) -> list[int]:
    """The largest posterior means, with places kept for some whose mode is 0."""
    size = np.abs(posterior.mean * posterior.scale)
    order = np.argsort(-size)[: np.count_nonzero(size)]
    kept = list(dict.fromkeys([*order[mode[order] == 0][:_ZEROS_SHOWN], *order]))[:_MOST_SHOWN]
    return order[np.isin(order, kept)].tolist()


def build_interval_figure(
    posterior: Posterior, estimates: Mapping[str, Vector], names: Sequence[str], shown: Sequence[int]
) -> go.Figure:
    """`estimates` are in the caller's units, by the labels above. All is drawn as penalised."""
    shown = list(shown)
    figure = new_figure("Coefficient per standard deviation", "", height=400)
    rows, labels = np.arange(len(shown)), [escape_plotly(names[j]) for j in shown]
    figure.update_yaxes(tickvals=rows, ticktext=labels, range=[len(shown) - 0.4, -0.6], zeroline=False)
    figure.add_vline(0, line={"color": NEUTRAL, "width": 1}, layer="below")
    scale = posterior.scale[shown]
    mean = posterior.mean[shown] * scale
    lower, upper = posterior.interval()[:, shown] * scale
    bars = {"array": upper - mean, "arrayminus": mean - lower, "color": BLUE, "thickness": 3, "width": 0}
    figure.add_scatter(x=mean, y=rows, error_x=bars, name="mean, 95% interval", mode="markers", marker=_MEAN)
    for (label, coef), shift in zip(estimates.items(), (-0.27, 0.27, 0), strict=False):
        figure.add_scatter(
            x=coef[shown] * scale, y=rows + shift, name=label, mode="markers", marker=_MARKERS[label]
        )
    return figure.update_traces(text=labels, hovertemplate="%{text}: %{x:.4g}")


def build_density_figure(
    posterior: Posterior, estimates: Mapping[str, Vector], names: Sequence[str], shown: Sequence[int]
) -> go.Figure:
    """A marginal density for each of up to four coefficients, marked as in `build_interval_figure`."""
    across = min(len(shown), 2)
    grid = {
        "rows": -(-len(shown) // 2),
        "columns": across,
        "pattern": "independent",
        "ygap": 0.4,
        "xgap": 0.22,
    }
    figure = new_figure("", "", height=400, grid=grid, showlegend=False)
    for panel, j in enumerate(shown, 1):
        on = {"xaxis": f"x{panel}", "yaxis": f"y{panel}"}
        draws = posterior.draws[..., j].ravel() * posterior.scale[j]
        density, edges = np.histogram(draws, 70, density=True)
        figure.add_scatter(
            x=(edges[1:] + edges[:-1]) / 2,
            y=gaussian_filter1d(density, 1.4, mode="constant"),
            name="density",
            mode="lines",
            line={"color": BLUE},
            fill="tozeroy",
            fillcolor=apply_opacity(BLUE, 0.2),
            **on,
        )
        figure.add_scatter(x=[draws.mean()], y=[0], name="mean", mode="markers", marker=_MEAN, **on)
        for label in estimates.keys() - {LEAST_SQUARES}:
            coef = estimates[label]
            x = [coef[j] * posterior.scale[j]]
            figure.add_scatter(x=x, y=[0], name=label, mode="markers", marker=_MARKERS[label], **on)
        figure.layout[f"xaxis{panel}"] = build_axis(escape_plotly(names[j]), zeroline=True, nticks=6)
        figure.layout[f"yaxis{panel}"] = build_axis(
            "Density" if panel % 2 else "", showticklabels=False, showgrid=False
        )
    return figure


def build_trace_figure(chains: Matrix, label: str) -> go.Figure:
    """Each chain of one quantity, thinned to what a screen can show."""
    figure = new_figure("Draw", escape_plotly(label), height=340)
    kept = np.arange(0, chains.shape[1], -(-chains.shape[1] // _MOST_TRACED))
    for number, chain in enumerate(chains):
        line = {"color": get_colour(number), "width": 1.3, "dash": DASHES[number % len(DASHES)]}
        figure.add_scatter(
            x=kept, y=chain[kept], name=f"chain {number + 1}", mode="lines", line=line, opacity=0.75
        )
    return figure
