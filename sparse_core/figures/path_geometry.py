"""The classic picture: one contour of the loss, touching the L1 diamond and the ridge circle."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sparse_core.arrays import Matrix, Vector
from sparse_core.figures.live import Frame, View
from sparse_core.figures.theme import ESTIMATE, NEUTRAL, RED, RIVAL, apply_opacity, new_figure, truncate_label
from sparse_core.regression.geometry import CIRCLE, DIAMOND, Plane

_REGION, _CONTOUR, _POINT, _NUMBERS = range(4)


def _build_touching_view(
    name: str,
    title: str,
    plane: Plane,
    names: Sequence[str],
    solve: Callable[[float], Vector],
    region: Callable[[Vector], Matrix],
    trail: Matrix,
    hue: str,
    height: int,
) -> View:
    labels = [truncate_label(each) for each in names]
    figure = new_figure(f"Coefficient of {labels[0]}", f"Coefficient of {labels[1]}", title, height)
    centre = plane.least_squares
    reach = 0.8 * np.abs(centre).sum() or 1.0
    x_range, y_range = ([0.35 * value - reach, 0.35 * value + reach] for value in centre)
    figure.update_xaxes(range=x_range, showgrid=False, zerolinewidth=2)
    figure.update_yaxes(range=y_range, showgrid=False, zerolinewidth=2, scaleanchor="x")
    quiet = {"hoverinfo": "skip", "showlegend": False}
    outline = {"color": hue, "width": 2.5, "simplify": False}
    figure.add_scatter(mode="lines", fill="toself", fillcolor=apply_opacity(hue, 0.25), line=outline, **quiet)
    figure.add_scatter(mode="lines", line={"color": RED, "width": 2.5}, name="equal loss", hoverinfo="skip")
    dot = {"color": hue, "size": 15, "line": {"color": "white", "width": 2}}
    figure.add_scatter(mode="markers", marker=dot, name="solution")

    # The two coefficients are written above the plot, on axes of their own.
    above = {"xaxis": "x2", "yaxis": "y2", "y": [1.0, 1.0], "mode": "text", "cliponaxis": False, **quiet}
    figure.add_scatter(x=[0.2, 0.7], textposition="top left", textfont={"size": 20, "weight": 700}, **above)
    figure.add_scatter(x=[0.21, 0.71], text=labels, textposition="top right", textfont_size=18, **above)
    sheet = {"range": [0, 1], "visible": False, "fixedrange": True}
    figure.update_layout(
        margin_t=64, xaxis2={**sheet, "overlaying": "x"}, yaxis2={**sheet, "overlaying": "y"}
    )

    for share in (0.2, 0.4, 0.6, 0.8, 1.0):
        x, y = plane.contour(share * plane.distance(np.zeros(2)))
        figure.add_scatter(
            x=x, y=y, mode="lines", line={"color": apply_opacity(NEUTRAL, 0.4), "width": 1}, **quiet
        )
    figure.add_scatter(x=trail[0], y=trail[1], mode="lines", line={"color": hue, "dash": "dot"}, name="path")
    cross = {"symbol": "x", "color": RED, "size": 11}
    figure.add_scatter(x=centre[:1], y=centre[1:], mode="markers", marker=cross, name="least squares")

    def frame(state: Any) -> Frame:
        coef = solve(state.lam)
        shapes = {_REGION: region(coef), _CONTOUR: plane.contour(plane.distance(coef)), _POINT: coef[:, None]}
        moved = {
            (trace, along): shape[row] for trace, shape in shapes.items() for row, along in enumerate("xy")
        }
        return {**moved, (_NUMBERS, "text"): coef}

    return View(name, figure, frame)


def build_geometry_views(plane: Plane, names: Sequence[str], height: int = 410) -> list[View]:
    """The LASSO at the state's λ, beside the ridge fit that has the same loss."""
    distances = np.linspace(0, plane.distance(np.zeros(2)), 40)
    lasso = (plane.lasso, lambda coef: np.abs(coef).sum() * DIAMOND, plane.path.coef.T)
    ridge = (
        lambda lam: plane.ridge(plane.distance(plane.lasso(lam))),
        lambda coef: np.linalg.norm(coef) * CIRCLE,
        np.array([plane.ridge(distance) for distance in distances]).T,
    )
    return [
        _build_touching_view(
            "diamond", "LASSO: a corner makes an exact zero", plane, names, *lasso, ESTIMATE, height
        ),
        _build_touching_view(
            "circle", "Ridge at the same loss: no corners", plane, names, *ridge, RIVAL, height
        ),
    ]
