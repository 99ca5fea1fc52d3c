"""Figures of group discovery."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from sparse_core.arrays import Matrix
from sparse_core.discovery.discover import METHODS
from sparse_core.discovery.greedy import Step
from sparse_core.discovery.held_out import LASSO, HeldOut
from sparse_core.discovery.partitions import Groups, convert_groups_to_labels, describe
from sparse_core.discovery.simulation import SEARCHES, ErrorCurves
from sparse_core.figures.theme import (
    BLUE,
    NEUTRAL,
    ORANGE,
    RED,
    SEQUENTIAL,
    apply_opacity,
    new_figure,
    truncate_label,
)

_SHOWN_TASKS = 120
_SHOWN_CHOICES = 12
_MOST_TICKS = 20


def _build_variable_axis(order: Sequence[int], names: Sequence[str]) -> dict[str, Any]:
    ticks = range(0, len(order), -(-len(order) // _MOST_TICKS))
    labels = [truncate_label(names[order[tick]], 14) for tick in ticks]
    return {
        "tickvals": list(ticks),
        "ticktext": labels,
        "showgrid": False,
        "zeroline": False,
        "tickfont_size": 13,
    }


def _build_heatmap(values: Matrix, bar: dict[str, Any], **options: Any) -> go.Heatmap:
    return go.Heatmap(z=values.astype(np.float32), zmin=0, colorbar={"thickness": 10, **bar}, **options)


def build_tasks_figure(values: Matrix, groups: Groups, names: Sequence[str], height: int) -> go.Figure:
    """Each variable's size in a sample of the tasks, sorted by the group that is largest in them."""
    sizes = np.abs(values[:: -(-len(values) // _SHOWN_TASKS)])
    sizes /= np.maximum(sizes.mean(axis=0), 1e-300)
    energy = np.column_stack([np.mean(sizes[:, group] ** 2, axis=1) for group in groups])
    tasks, order = np.lexsort((-energy.max(axis=1), energy.argmax(axis=1))), np.concatenate(groups).tolist()
    figure = new_figure(
        f"{len(tasks)} of the tasks, by their largest group", "Variable", "Members are large together", height
    )
    bar = {"tickvals": [0, 3], "ticktext": ["0", "large"]}
    hover = "%{z:.1f} times its usual size<extra></extra>"
    figure.add_trace(
        _build_heatmap(sizes[tasks][:, order].T, bar, zmax=3, colorscale=SEQUENTIAL, hovertemplate=hover)
    )
    for edge in np.cumsum([len(group) for group in groups[:-1]])[: 2 * _MOST_TICKS]:
        figure.add_scatter(x=[-0.5, len(tasks) - 0.5], y=[edge - 0.5] * 2, mode="lines", line_color="white")
    figure.update_traces(showlegend=False, hoverinfo="skip", selector={"type": "scatter"})
    figure.update_xaxes(showticklabels=False, showgrid=False, zeroline=False)
    return figure.update_yaxes(autorange="reversed", **_build_variable_axis(order, names))


def build_pairs_figure(
    values: Matrix, groups: Groups, names: Sequence[str], title: str, height: int
) -> go.Figure:
    """A number from 0 to 1 for every pair of variables, with the groups outlined on the diagonal."""
    order = np.concatenate(groups).tolist()
    figure = new_figure("Variable", "Variable", title, height, showlegend=False)
    scale = [[0, apply_opacity(NEUTRAL, 0.08)], [1, BLUE]]
    hover = "%{z:.2f}<extra></extra>"
    bar = {"tickvals": [0, 0.5, 1]}
    figure.add_trace(
        _build_heatmap(values[np.ix_(order, order)], bar, zmax=1, colorscale=scale, hovertemplate=hover)
    )
    ends = np.cumsum([len(group) for group in groups]) - 0.5
    starts, gaps = np.append(-0.5, ends[:-1]), np.full(len(ends), np.nan)
    figure.add_scatter(
        x=np.column_stack([starts, ends, ends, starts, starts, gaps]).ravel(),
        y=np.column_stack([starts, starts, ends, ends, starts, gaps]).ravel(),
        mode="lines",
        line={"color": ORANGE, "width": 2.5},
        hoverinfo="skip",
    )
    figure.update_xaxes(range=[-0.6, len(order) - 0.4], **_build_variable_axis(order, names))
    return figure.update_yaxes(range=[len(order) - 0.4, -0.6], **_build_variable_axis(order, names))


def build_step_figure(step: Step, names: Sequence[str], truth: Groups | None) -> go.Figure:
    """What each choice open to one variable adds to the log evidence."""
    shown = np.argsort(-step.scores, kind="stable")[:_SHOWN_CHOICES]
    broken = step.broken_merges(truth) if truth else []
    labels, colours = [], []
    for choice in shown:
        group = step.groups[choice - 1] if choice else ()
        label = f"join {truncate_label(describe(group, names), 34)}" if choice else "stay alone"
        labels.append(f"✓ {label}" if choice == step.choice else f"✗ {label}" if group in broken else label)
        colours.append(BLUE if choice == step.choice else RED if group in broken else NEUTRAL)
    title = f"Where should {truncate_label(names[step.variable], 20)} go?"
    figure = new_figure("Gain in log evidence over staying alone", "Choice", title, 330)
    gains = step.scores[shown] - step.scores[0]
    figure.add_bar(x=gains, orientation="h", marker_color=colours, width=0.6, hoverinfo="x")
    figure.update_traces(texttemplate="%{x:+.1f}", textposition="outside", cliponaxis=False)
    margin = 0.25 * max(np.ptp(np.append(gains, 0)), 1)
    figure.update_xaxes(range=[min(gains.min(), 0) - margin, gains.max() + margin])
    span = [max(len(shown), 4) - 0.5, -0.5]
    return figure.update_yaxes(tickvals=np.arange(len(shown)), ticktext=labels, range=span, zeroline=False)


def replay_figure(steps: Sequence[Step], done: int, names: Sequence[str], truth: Groups | None) -> go.Figure:
    """The group that each variable joined, up to step `done`, and the steps that a truth contradicts."""
    labels = convert_groups_to_labels(steps[done - 1].outcome) + 1
    figure = new_figure("Variable, in the order taken", "Group it was put in", "The groups so far", 330)
    kinds = [
        1 if truth and step.broken_merges(truth) else 2 if truth and step.joins_strangers(truth) else 0
        for step in steps[:done]
    ]
    styles = [
        ("placed", "circle", BLUE),
        ("assumption fails", "x", RED),
        ("joins strangers", "diamond", ORANGE),
    ]
    for kind, (name, symbol, colour) in enumerate(styles):
        chosen = np.flatnonzero(np.equal(kinds, kind))
        marker = {"symbol": symbol, "color": colour, "size": 16 if len(steps) < 40 else 7}
        figure.add_scatter(
            x=chosen, y=labels[chosen], mode="markers", name=name, marker=marker, hoverinfo="y"
        )
    figure.add_vrect(done - 1.5, done - 0.5, fillcolor=apply_opacity(NEUTRAL, 0.2), line_width=0)
    figure.update_xaxes(range=[-0.5, len(steps) - 0.5], **_build_variable_axis(range(len(steps)), names))
    count = len(steps[-1].outcome)
    return figure.update_yaxes(range=[count + 0.5, 0.5], dtick=1 + count // 10).update_layout(
        showlegend=bool(truth)
    )


def build_error_figure(curves: ErrorCurves) -> go.Figure:
    """The paper's Figure 4, with one standard error on each side."""
    figure = new_figure("Tasks, K", "Variables misplaced, of 10", height=430)
    for row, (f, colour) in enumerate(zip(curves.f_values, (BLUE, RED), strict=False)):
        for column, method in enumerate(SEARCHES):
            symbol = ("circle", "square")[row] + ("-open", "")[column]
            figure.add_scatter(
                x=curves.task_counts,
                y=curves.mean[row, :, column],
                error_y={"array": curves.se[row, :, column], "thickness": 1, "width": 2},
                name=f"{METHODS[method]}, f = {f:g}",
                mode="lines+markers",
                line={"color": colour, "dash": ("dot", "solid")[column]},
                marker={"symbol": symbol, "size": 8},
            )
    figure.update_xaxes(type="log", tickvals=[10, 20, 50, 100, 200, 500, 1000])
    return figure.update_yaxes(rangemode="tozero")


def build_held_out_figure(result: HeldOut) -> go.Figure:
    """Each rival's error as a share of the LASSO's, with the standard error of the paired difference."""
    rivals = list(result.errors)
    change, se = np.transpose([result.change(rival) for rival in rivals])
    figure = new_figure("Share of the LASSO's", "", "Held-out error of each penalty", 290)
    figure.add_bar(
        x=1 + change,
        y=rivals,
        error_x={"array": se, "color": NEUTRAL},
        orientation="h",
        marker_color=[NEUTRAL if rival == LASSO else BLUE for rival in rivals],
        texttemplate="%{x:.0%}",
        insidetextanchor="start",
        textfont_color="white",
    )
    return figure.update_xaxes(tickformat=".0%").update_yaxes(autorange="reversed")
