"""Live views of what the model at the current λ predicts."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sparse_core.data.dataset import Dataset
from sparse_core.figures.live import Frame, View
from sparse_core.figures.theme import (
    ESTIMATE,
    GREEN,
    NEUTRAL,
    RED,
    apply_opacity,
    get_colour,
    get_dash,
    new_figure,
    truncate_label,
)
from sparse_core.regression.linear_model import Fit
from sparse_core.selection.metrics import Classification

_MOST_POINTS = 500
_MOST_CLASSES = 9
_DIAGONAL = {"mode": "lines", "line": {"color": NEUTRAL, "dash": "dot", "width": 1.5}, "hoverinfo": "skip"}


def build_fitted_view(dataset: Dataset, height: int, **placement: Any) -> View:
    """Fitted against observed values, for rows spread evenly over the ranks of the response."""
    count = len(dataset.y)
    rows = np.argsort(dataset.y)[np.linspace(0, count - 1, min(count, _MOST_POINTS)).round().astype(int)]
    X, y = dataset.X[rows], dataset.y[rows].astype(float)
    offset = None if dataset.offset is None else dataset.offset[rows]
    title = "Fitted values" if count <= _MOST_POINTS else f"Fitted: {_MOST_POINTS} of {count:,} rows"
    figure = new_figure(
        f"Observed {truncate_label(dataset.response, 14)}", "Fitted", title, height, showlegend=False
    )
    marker = {"color": apply_opacity(ESTIMATE, 0.55), "size": 5 if count > 100 else 8}
    hover = "observed %{x:.4g}, fitted %{y:.4g}<extra></extra>"
    figure.add_scatter(x=y, mode="markers", marker=marker, hovertemplate=hover)
    # A line out to the most extreme rows would stretch the axis, and flatten the fitted values.
    ends = np.quantile(y, [0.01, 0.99])
    figure.add_scatter(x=ends, y=ends, **_DIAGONAL)
    figure.update_layout(xaxis_nticks=5, yaxis_nticks=5)
    return View("fitted", figure, lambda fit: {(0, "y"): fit.predict(X, offset)}, **placement)


def build_roc_view(
    scores: Callable[[Fit], Classification],
    classes: Sequence[object],
    title: str,
    height: int,
    **placement: Any,
) -> View:
    shown = classes[1:] if len(classes) == 2 else classes[:_MOST_CLASSES]
    legend = {"x": 1, "xanchor": "right", "y": 0.02, "yref": "paper", "orientation": "v", "font_size": 12}
    figure = new_figure(
        "False positive rate", "True positive rate", title, height, showlegend=1 < len(shown) < 5
    )
    rates = {"range": [-0.03, 1.03], "dtick": 0.5, "zeroline": False}
    figure.update_layout(xaxis=rates, yaxis=rates, legend=legend)
    for index, name in enumerate(shown):
        line = {"color": get_colour(index), "width": 2.5, "dash": get_dash(index * _MOST_CLASSES)}
        figure.add_scatter(mode="lines", line=line, name=truncate_label(name, 12))
    figure.add_scatter(x=[0, 1], y=[0, 1], showlegend=False, **_DIAGONAL)

    def frame(fit: Fit) -> Frame:
        curves = scores(fit).curves[: len(shown)]
        return {(k, name): curve[row] for k, curve in enumerate(curves) for row, name in enumerate("xy")}

    return View("roc", figure, frame, **placement)


def build_confusion_view(
    scores: Callable[[Fit], Classification],
    classes: Sequence[object],
    title: str,
    height: int,
    **placement: Any,
) -> View:
    """Counts of rows, in cells that fill with their share of the observed class."""
    count = min(len(classes), _MOST_CLASSES)
    if count < len(classes):
        title = f"Confusion: {count} of {len(classes)} classes"
    observed, predicted = np.indices((count, count)).reshape(2, -1)
    figure = new_figure("Predicted", "Observed", title, height, showlegend=False, barmode="overlay")
    names = [truncate_label(name, 10 if count < 3 else 6) for name in classes[:count]]
    ticks = {"tickvals": np.arange(count), "ticktext": names, "tickfont_size": 12}
    plain = {"showgrid": False, "zeroline": False, "fixedrange": True, **ticks}
    figure.update_xaxes(range=[-0.5, count - 0.5], **plain)
    figure.update_yaxes(range=[count - 0.5, -0.5], **plain)
    side = 0.94
    cells = {
        "y": observed,
        "base": predicted - side / 2,
        "width": side,
        "orientation": "h",
        "hoverinfo": "skip",
    }
    figure.add_bar(
        x=np.full(count**2, side), marker={"color": apply_opacity(NEUTRAL, 0.15), "line_width": 0}, **cells
    )
    fills = [apply_opacity(GREEN if right else RED, 0.55) for right in observed == predicted]
    figure.add_bar(marker={"color": fills, "line_width": 0}, **cells)
    font = {"size": max(9, 22 - 2 * count), "weight": 600}
    figure.add_scatter(x=predicted, y=observed, mode="text", textfont=font, hoverinfo="skip")

    def frame(fit: Fit) -> Frame:
        confusion = scores(fit).confusion
        shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
        return {
            (1, "x"): side * shares[:count, :count].ravel(),
            (2, "text"): confusion[:count, :count].ravel(),
        }

    return View("confusion", figure, frame, **placement)
