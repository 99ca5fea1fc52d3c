"""The line of solutions, touching the smallest L1 ball that reaches it."""

from itertools import combinations
from typing import Any

import numpy as np
import plotly.graph_objects as go

from sparse_core.arrays import Matrix
from sparse_core.figures.theme import (
    ESTIMATE,
    NEUTRAL,
    RED,
    RIVAL,
    TRUTH,
    apply_opacity,
    build_axis,
    new_figure,
)
from sparse_core.sensing.explanation import SolutionLine


def _build_trace(points: Matrix, name: str, **style: Any) -> go.Scatter | go.Scatter3d:
    kind = go.Scatter if points.shape[1] == 2 else go.Scatter3d
    mode = "markers" if len(points) == 1 else "lines"
    return kind(dict(zip("xyz", points.T, strict=False)), name=name, mode=mode, **style)


def _add_flat_balls(figure: go.Figure, corners: Matrix, radius: float) -> None:
    turn = np.linspace(0, 2 * np.pi, 121)
    circle = radius * np.column_stack([np.cos(turn), np.sin(turn)])
    fill = {"fill": "toself", "fillcolor": apply_opacity(ESTIMATE, 0.2)}
    figure.add_trace(_build_trace(corners[[0, 1, 2, 3, 0]], "L1 ball", line={"color": ESTIMATE}, **fill))
    figure.add_trace(_build_trace(circle, "L2 ball", line={"color": RIVAL, "dash": "dash"}))
    figure.update_xaxes(range=[-2.2, 2.2], constrain="domain")
    figure.update_yaxes(range=[-1.2, 1.5], scaleanchor="x", constrain="domain")


def _add_solid_ball(figure: go.Figure, corners: Matrix) -> None:
    edges = [[a, b, np.full(3, np.nan)] for a, b in combinations(corners, 2) if (a + b).any()]
    figure.add_mesh3d(**dict(zip("xyz", corners.T, strict=True)), alphahull=0, color=ESTIMATE, opacity=0.2)
    figure.add_trace(_build_trace(np.concatenate(edges), "L1 ball", line={"color": ESTIMATE, "width": 3}))
    walls = {
        "range": [-1.5, 1.5],
        "color": NEUTRAL,
        "gridcolor": NEUTRAL,
        "zeroline": False,
        "showbackground": False,
        "dtick": 1,
    }
    axes = {f"{name}axis": {"title": f"β{index}", **walls} for name, index in zip("xyz", "₁₂₃", strict=True)}
    figure.update_scenes(
        aspectmode="cube", camera={"eye": {"x": 0.7, "y": -1.9, "z": 0.5}, "center": {"z": -0.1}}, **axes
    )


def build_l1_ball_figure(line: SolutionLine) -> go.Figure:
    flat = len(line.truth) == 2
    figure = new_figure(
        "", "", height=440, xaxis=build_axis("β₁", visible=flat), yaxis=build_axis("β₂", visible=flat)
    )
    corners = np.abs(line.least_l1).sum() * np.vstack([np.eye(len(line.truth)), -np.eye(len(line.truth))])
    if flat:
        _add_flat_balls(figure, corners, float(np.linalg.norm(line.least_l2)))
    else:
        _add_solid_ball(figure, corners)
    ends = line.truth + np.outer(np.linspace(-3, 3, 61), line.direction)
    figure.add_trace(
        _build_trace(ends, "Solutions of y = Xβ", line={"color": NEUTRAL, "width": 3 if flat else 6})
    )
    for point, name, symbol, size, shade in (
        (line.truth, "Truth", "circle-open", 24, TRUTH),
        (line.least_l1, "Least L1 norm", "diamond", 13, RED),
        (line.least_l2, "Least L2 norm", "square", 11, RIVAL),
    ):
        marker = {"symbol": symbol, "size": size if flat else size / 2, "color": shade}
        figure.add_trace(
            _build_trace(point[None], name, marker=marker | {"line": {"width": 3, "color": shade}})
        )
    return figure
