"""Figures that say how far a fit can be trusted."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import ndtri

from sparse_core.arrays import Array, Indices, Vector
from sparse_core.figures.theme import (
    ESTIMATE,
    NEUTRAL,
    RED,
    apply_opacity,
    build_axis,
    get_colour,
    new_figure,
    truncate_label,
)
from sparse_core.messages import quote_name
from sparse_core.regression.residuals import Residuals, bin_by_quantile
from sparse_core.selection.stability import Stability
from sparse_core.text import escape_plotly

_MOST_POINTS = 2000
_MOST_BARS = 15
_GUIDE = {"color": NEUTRAL, "dash": "dash", "width": 1.5}
_PATTERNS = ("", "/", ".", "x", "-")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x")


def _build_ranked_figure(
    x_title: str, title: str, labels: Sequence[str], height: int, suffixes: Sequence[str] = ()
) -> go.Figure:
    """A figure with one row a label, the first on top. Rows are numbers, since short labels may coincide."""
    ticks = [
        truncate_label(label, 32) + suffix for label, suffix in zip_longest(labels, suffixes, fillvalue="")
    ]
    rows = list(range(len(labels)))
    y_axis = build_axis(
        "", tickvals=rows, ticktext=ticks, range=[len(rows) - 0.4, -0.6], showgrid=False, ticklabelstandoff=6
    )
    return new_figure(x_title, "", title, height, yaxis={**y_axis, "zeroline": False}, showlegend=False)


def build_held_out_figure(scores: pd.DataFrame, highlighted: str) -> go.Figure:
    """The first three columns of `scores` are each model's label, loss and standard error."""
    labels, losses, errors = (scores.iloc[:, index].tolist() for index in range(3))
    figure = _build_ranked_figure(f"{scores.columns[1]} ± SE", "", labels, 80 + 40 * len(labels))
    figure.add_scatter(
        x=losses,
        y=list(range(len(labels))),
        error_x={"array": errors, "color": NEUTRAL},
        mode="markers+text",
        texttemplate="%{x:,.4r}",
        textposition="top center",
        marker={"size": 12, "color": [ESTIMATE if label == highlighted else NEUTRAL for label in labels]},
        hovertemplate="%{x:.5g}<extra></extra>",
        cliponaxis=False,
    )
    return figure.update_xaxes(rangemode="tozero")


def build_stability_figure(stability: Stability, names: Sequence[str]) -> go.Figure:
    """`names` has one entry for each of the stability's units."""
    never = np.flatnonzero(stability.frequency == 0)
    order = np.append(stability.ranking, never)[:_MOST_BARS]
    frequency = stability.frequency[order]
    labels = [names[unit] for unit in order]
    figure = _build_ranked_figure("Share of half-samples", "", labels, 106 + 22 * max(len(order), 5))
    figure.add_bar(
        x=frequency,
        y=np.arange(len(order)),
        orientation="h",
        marker_color=np.where(np.isin(order, stability.selected), ESTIMATE, apply_opacity(NEUTRAL, 0.6)),
        texttemplate="%{x:.0%}",
        textposition="outside",
        cliponaxis=False,
        customdata=list(map(escape_plotly, labels)),
        hovertemplate="%{customdata}: %{x:.0%}<extra></extra>",
    )
    figure.add_vline(
        stability.threshold,
        line=_GUIDE,
        annotation_text=" stable →",
        annotation_position="top right",
        annotation_yanchor="bottom",
    )
    return figure.update_layout(margin_t=26).update_xaxes(range=[0, 1.12], tickformat=".0%", dtick=0.25)


def build_coefficient_figure(
    names: Sequence[str], coef: Array, classes: Sequence[str], marks: Mapping[int, str]
) -> go.Figure:
    """The largest standardised coefficients. With several classes, `coef` has a column for each."""
    table = coef.reshape(len(coef), -1)
    sizes, several = np.abs(table).max(axis=1), table.shape[1] > 1
    order = np.argsort(-sizes, kind="stable")[: min(_MOST_BARS, np.count_nonzero(sizes))]
    title = f"The {len(order)} largest" if len(order) < np.count_nonzero(sizes) else ""
    height = 100 + len(order) * (14 + 10 * min(table.shape[1], 4))
    x_title = "Standardised coefficient"
    if classes and not several:
        x_title += f": log odds of {truncate_label(classes[1], 24)} vs {truncate_label(classes[0], 24)}"
    suffixes = [f" ({marks[j]})" if j in marks else "" for j in order]
    figure = _build_ranked_figure(x_title, title, [names[j] for j in order], height, suffixes)
    for index, values in enumerate(table[order].T):
        figure.add_bar(
            x=values,
            y=np.arange(len(order)),
            orientation="h",
            name=escape_plotly(classes[index]) if several else "",
            marker={
                "color": get_colour(index),
                "pattern": {"shape": _PATTERNS[index % len(_PATTERNS)], "fillmode": "overlay"},
            },
            hovertemplate="%{x:.4g}",
        )
    return figure.update_layout(showlegend=several)


def _select_plotted_rows(values: Vector) -> Indices:
    """Rows in order of value: all of them, or both tails in full and an even spread of the rest."""
    order = np.argsort(values)
    if len(order) <= _MOST_POINTS:
        return order
    spread = np.linspace(100, len(order) - 101, _MOST_POINTS - 200).astype(int)
    return np.concatenate([order[:100], order[spread], order[-100:]])


def _add_rows(figure: go.Figure, x: Vector, y: Vector, lines: Indices) -> None:
    figure.add_scatter(
        x=x.astype(np.float32),
        y=y.astype(np.float32),
        customdata=lines,
        mode="markers",
        name="A row",
        marker={"size": 6, "color": apply_opacity(ESTIMATE, 0.5)},
        hovertemplate="Line %{customdata}: %{y:.4g}<extra></extra>",
    )


def _add_means(figure: go.Figure, x: Vector, y: Vector, name: str, line_colour: str, symbol: str) -> None:
    bins = bin_by_quantile(x, y)
    figure.add_scatter(
        x=bins.position,
        y=bins.mean,
        error_y={"array": 2 * bins.se, "width": 0, "thickness": 1.5},
        mode="lines+markers",
        name=name,
        marker={"color": line_colour, "symbol": symbol, "size": 8},
        hovertemplate="%{x:.3g}, %{y:.3g}<extra></extra>",
    )


def _plot_against_fitted(residuals: Residuals, lines: Indices, y_title: str) -> go.Figure:
    figure = new_figure("Fitted value", y_title, "Look for a curve or a funnel", 330)
    rows = _select_plotted_rows(residuals.values)
    _add_rows(figure, residuals.fitted[rows], residuals.values[rows], lines[rows])
    _add_means(figure, residuals.fitted, residuals.values, "Local mean ± 2 standard errors", RED, "square")
    return figure


def _plot_normal_quantiles(scores: Vector, lines: Indices) -> go.Figure:
    figure = new_figure(
        "Normal quantile",
        "Standardised residual",
        "Look for points off the line",
        330,
        showlegend=False,
    )
    rows = _select_plotted_rows(scores)
    expected = ndtri((scores.argsort().argsort() + 0.5) / len(scores))
    _add_rows(figure, expected[rows], scores[rows], lines[rows])
    ends = [expected.min(), expected.max()]
    return figure.add_scatter(x=ends, y=ends, mode="lines", line=_GUIDE, hoverinfo="skip")


def _plot_by_line(residuals: Residuals, lines: Indices) -> go.Figure:
    figure = new_figure("Line of the file", "Size of the deviance residual", "Look for surprising rows", 330)
    rows = _select_plotted_rows(residuals.values)
    _add_rows(figure, lines[rows].astype(float), residuals.values[rows], lines[rows])
    return figure


def _plot_calibration(residuals: Residuals) -> go.Figure:
    figure = new_figure("Fitted probability", "Observed share", "Look for gaps to the line", 330)
    figure.add_scatter(x=[0, 1], y=[0, 1], mode="lines", line=_GUIDE, hoverinfo="skip", showlegend=False)
    classes = list(enumerate(residuals.classes))
    for shown, (index, name) in enumerate(classes[1:] if len(classes) == 2 else classes):
        fitted, observed = residuals.fitted[:, index], residuals.observed[:, index]
        _add_means(
            figure, fitted, observed, escape_plotly(name), get_colour(shown), _SYMBOLS[shown % len(_SYMBOLS)]
        )
    if len(classes) == 2:
        figure.update_xaxes(
            title_text=f"Fitted probability of {escape_plotly(quote_name(residuals.classes[1]))}"
        )
    return figure.update_layout(showlegend=len(classes) > 2)


def build_residual_figures(residuals: Residuals, lines: Indices, family: str) -> tuple[go.Figure, go.Figure]:
    """Two views that suit the family. `lines` holds each row's line in its file."""
    if residuals.normal_scores is None:
        return _plot_by_line(residuals, lines), _plot_calibration(residuals)
    y_title = "Observed − fitted" if family == "gaussian" else "Deviance residual"
    return _plot_against_fitted(residuals, lines, y_title), _plot_normal_quantiles(
        residuals.normal_scores, lines
    )
