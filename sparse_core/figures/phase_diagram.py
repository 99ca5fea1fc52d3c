"""The phase diagram."""

import numpy as np
import plotly.graph_objects as go

from sparse_core.figures.theme import ORANGE, PINK, RED, build_axis, new_figure
from sparse_core.sensing.phase_transition import METHODS, PhaseDiagram
from sparse_core.sensing.theory import compute_donoho_tanner_threshold

# One hue, so that the curves stand out on every cell and on either page background.
_SUCCESS_SCALE = [[0, "#E4E9F0"], [0.5, "#6FA8D2"], [1, "#08467D"]]
_FIT_STYLES = {"basis_pursuit": (RED, "circle"), "omp": (PINK, "square")}


def _add_cells(figure: go.Figure, diagram: PhaseDiagram) -> None:
    figure.add_heatmap(
        x=diagram.deltas,
        y=diagram.rhos,
        z=diagram.success,
        zmin=0,
        zmax=1,
        colorscale=_SUCCESS_SCALE,
        colorbar={"title": {"text": "Recovered", "side": "right"}, "tickformat": ".0%", "thickness": 12},
        hoverinfo="skip",
    )
    # Plotly selects points but not heat-map cells, so each cell has an unseen point.
    rows, columns = np.indices(diagram.successes.shape).reshape(2, -1)
    counts = (diagram.sparsities, diagram.successes, diagram.trials, diagram.solver_failures)
    figure.add_scatter(
        x=diagram.deltas[columns],
        y=diagram.rhos[rows],
        customdata=np.column_stack([diagram.measurements[columns], *(count.ravel() for count in counts)]),
        mode="markers",
        marker={"size": 14, "color": "rgba(0,0,0,0)"},
        showlegend=False,
        hovertemplate="M = %{customdata[0]}, k = %{customdata[1]}<br>%{customdata[2]} of %{customdata[3]} "
        "recovered<br>%{customdata[4]} solver failures<extra></extra>",
    )


def _add_marks(figure: go.Figure, x: object, y: object, name: str, symbol: str, size: int) -> None:
    marker = {"symbol": symbol, "size": size, "color": RED, "line": {"width": 3, "color": RED}}
    figure.add_scatter(x=x, y=y, name=name, mode="markers", marker=marker, hoverinfo="skip")


def build_phase_figure(
    diagram: PhaseDiagram, chosen: tuple[int, int] | None = None, rival: PhaseDiagram | None = None
) -> go.Figure:
    """Success rates, theory and the fitted edge, with a `chosen` (row, column) and a rival's edge."""
    unit = {"range": [0, 1 + 0.5 / len(diagram.deltas)], "showgrid": False, "zeroline": False}
    figure = new_figure(
        "",
        "",
        f"{METHODS[diagram.study.method]}, N = {diagram.study.n}",
        520,
        xaxis=build_axis("δ = M/N, measurements per unknown", **unit),
        yaxis=build_axis("ρ = k/M, non-zeros per measurement", **unit),
        margin={"l": 62, "r": 10, "t": 34, "b": 10},
        hovermode="closest",
        hoverdistance=60,
    )
    _add_cells(figure, diagram)
    deltas = np.sin(np.linspace(0.02, np.pi / 2, 80)) ** 2
    figure.add_scatter(
        x=deltas,
        y=compute_donoho_tanner_threshold(deltas, diagram.study.nonnegative),
        name="Donoho-Tanner" + ", β ≥ 0" * diagram.study.nonnegative,
        line={"color": ORANGE, "width": 4},
        hoverinfo="skip",
    )
    for each in [diagram] if rival is None else [diagram, rival]:
        shade, symbol = _FIT_STYLES[each.study.method]
        figure.add_scatter(
            x=each.deltas,
            y=each.transition,
            name="Fitted 50%" if rival is None else f"50%, {METHODS[each.study.method].lower()}",
            mode="lines+markers",
            line={"color": shade, "width": 2, "dash": "dot"},
            marker={"symbol": symbol, "size": 8, "line": {"color": "white", "width": 1}},
            hoverinfo="skip",
        )
    rows, columns = diagram.solver_failures.nonzero()
    if len(rows):
        _add_marks(figure, diagram.deltas[columns], diagram.rhos[rows], "Solver failed", "x-thin", 8)
    if chosen:
        _add_marks(figure, [diagram.deltas[chosen[1]]], [diagram.rhos[chosen[0]]], "Shown", "square-open", 18)
    return figure.update_traces(unselected={"marker": {"opacity": 1}}, selector={"type": "scatter"})
