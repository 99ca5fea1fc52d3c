"""Recovered signals beside the truth, their certificates, and the LASSO's approach to them."""

from collections.abc import Sequence
from textwrap import wrap
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from sparse_core.arrays import Vector
from sparse_core.figures.live import Frame, Readout, Sweep, View
from sparse_core.figures.theme import (
    ESTIMATE,
    NEUTRAL,
    RED,
    RIVAL,
    TRUTH,
    apply_opacity,
    build_axis,
    new_figure,
    wrap_detail,
)
from sparse_core.sensing.explanation import Attempt, Certificate, LassoLimit

_HOVER = "unknown %{x}: %{y:.4g}<extra></extra>"
_TRUTH_MARKER = {"symbol": "circle-open", "size": 12, "color": TRUTH, "line": {"width": 2}}


def _build_markers(
    values: Vector, chosen: Any, name: str, marker: dict[str, Any], **options: Any
) -> go.Scatter:
    places = np.flatnonzero(chosen)
    return go.Scatter(
        x=places + 1,
        y=values[places],
        mode="markers",
        name=name,
        marker=marker,
        hovertemplate=_HOVER,
        **options,
    )


def _build_signal_traces(coef: Vector, truth: Vector | None, **options: Any) -> list[go.Scatter]:
    """Stems for the estimate's non-zeros, and rings for the truth's."""
    heights = coef[coef != 0]
    stems = {"symmetric": False, "array": 0 * heights, "arrayminus": heights, "width": 0, "color": ESTIMATE}
    marker = {"size": 6, "color": ESTIMATE}
    traces = [
        _build_markers(coef, coef, "Estimate", marker, error_y=stems, legendgroup="estimate", **options)
    ]
    if truth is not None:
        visible = np.abs(truth) > 1e-3 * np.abs(truth).max()
        traces.append(_build_markers(truth, visible, "Truth", _TRUTH_MARKER, legendgroup="truth", **options))
    return traces


def _index_axis(length: int) -> dict[str, Any]:
    margin = 0.5 + length / 100
    return build_axis("Unknown", range=[1 - margin, length + margin], showgrid=False, zeroline=False)


def build_signal_figure(coef: Vector, truth: Vector | None, title: str, height: int) -> go.Figure:
    figure = new_figure("", "Value", title, height, xaxis=_index_axis(len(coef)))
    return figure.add_traces(_build_signal_traces(coef, truth))


def _format_caption(attempt: Attempt) -> str:
    if attempt.recovery is None or attempt.seconds is None:
        return f"<b>{attempt.label}</b>"
    support = f"{len(attempt.recovery.support)} non-zero"
    if attempt.found is not None:
        support += f", {attempt.found} true"
    verdict, facts = f"residual {attempt.recovery.residual:.2g}", ""
    if attempt.error is not None:
        error = f"error {attempt.error:.2g}"
        verdict, facts = ("✓ exact", f", {error}") if attempt.exact else (error, "")
    facts += f" · {support} · {1000 * attempt.seconds:,.2f} ms"
    return f"<b>{attempt.label}</b>   {verdict}{wrap_detail(facts)}"


def build_comparison_figure(attempts: Sequence[Attempt], truth: Vector | None, length: int) -> go.Figure:
    """One row for each method, on a common scale."""
    figure = new_figure("", "", height=540, xaxis=_index_axis(length) | {"anchor": "free", "position": 0})
    shown = [attempt.recovery.coef for attempt in attempts if attempt.recovery]
    values = np.concatenate([*shown, [0] if truth is None else truth, [0]])
    margin = 0.15 * (np.ptp(values) or 1)
    for row, attempt in enumerate(attempts):
        top, name = 1 - row / len(attempts), f"y{row + 1}" if row else "y"
        figure.layout[f"yaxis{row + 1}"] = build_axis(
            "Value",
            domain=[max(0, top - 1 / len(attempts)), top - 0.05],
            range=[values.min() - margin, values.max() + margin],
            showgrid=False,
            nticks=3,
        )
        text = {
            "xref": "paper",
            "yref": "paper",
            "x": 0,
            "xanchor": "left",
            "showarrow": False,
            "align": "left",
        }
        figure.add_annotation(text=_format_caption(attempt), y=top - 0.05, yanchor="bottom", **text)
        if attempt.recovery:
            figure.add_traces(
                _build_signal_traces(attempt.recovery.coef, truth, yaxis=name, showlegend=row == 0)
            )
        else:
            refusal = "<br>".join(wrap(attempt.refusal, 52))
            figure.add_annotation(text=refusal, y=top - 0.05, yanchor="top", **text)
    return figure


def build_certificate_figure(certificate: Certificate, title: str) -> go.Figure:
    values, off = certificate.values, certificate.signs == 0
    figure = new_figure("", "Xᵀv", title, 440, xaxis=_index_axis(len(values)))
    floor = min(values.min(), -1) - 0.1 if certificate.nonnegative else -1
    figure.add_hrect(
        floor, 1, fillcolor=apply_opacity(RIVAL, 0.12), line_width=0, exclude_empty_subplots=False
    )
    beyond = (values if certificate.nonnegative else np.abs(values)) > 1 + 1e-6
    return figure.add_traces(
        [
            _build_markers(
                values, ~off, "On the support", {"symbol": "diamond", "size": 11, "color": ESTIMATE}
            ),
            _build_markers(values, off & ~beyond, "Inside the band", {"size": 7, "color": NEUTRAL}),
            _build_markers(values, off & beyond, "Outside it", {"symbol": "x", "size": 10, "color": RED}),
        ]
    )


def build_lasso_sweep(limit: LassoLimit) -> Sweep:
    """The live control's state is λ itself."""
    readouts = [
        Readout("from basis pursuit", lambda lam: limit.distance(limit.at(lam)), "Relative distance.", True),
        Readout("non-zeros", lambda lam: int(np.count_nonzero(limit.at(lam)))),
    ]
    caption = "Drag λ to the left: the shrinkage fades, and the LASSO becomes noiseless basis pursuit."
    return Sweep(limit.grid, float, float(limit.grid[25]), readouts, caption=lambda _: caption)


def _join_lines(rows: ArrayLike) -> Vector:
    """Lines end to end with gaps between, since one trace draws far sooner than hundreds."""
    return np.pad(np.asarray(rows, dtype=float), ((0, 0), (0, 1)), constant_values=np.nan).ravel()


def build_lasso_views(limit: LassoLimit) -> list[View]:
    """The path under a cursor, and the solution at the cursor beside basis pursuit."""
    active, end, line = (
        np.flatnonzero(limit.coef.any(axis=0)),
        limit.coef[-1],
        {"color": ESTIMATE, "width": 2},
    )
    paths = new_figure("", "Coefficient", "LASSO path", 400, xaxis=build_axis("λ", type="log", dtick=1))
    heights = np.array([limit.at(lam)[active] for lam in limit.grid]).T
    paths.add_scatter(x=_join_lines([limit.grid] * len(active)), y=_join_lines(heights), line=line)

    def frame(lam: float) -> Frame:
        coef = limit.at(lam)[active]
        return {(0, "y"): _join_lines(np.outer(coef, [0, 1]))}

    stems = new_figure("", "Coefficient", "At this λ", 400, xaxis=_index_axis(len(end)))
    stems.add_scatter(
        x=_join_lines(np.outer(active + 1, [1, 1])),
        y=frame(0)[0, "y"],
        mode="lines",
        name="LASSO",
        line=line | {"width": 4},
    )
    stems.add_trace(
        _build_markers(end, end, "Basis pursuit", _TRUTH_MARKER | {"symbol": "diamond-open", "color": RIVAL})
    )
    return [View("lasso_limit_path", paths, cursor=float), View("lasso_limit", stems, frame)]
