"""Several penalties side by side, under one λ/λmax. Each keeps a colour, a dash and a symbol."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sparse_core.arrays import Array, Vector
from sparse_core.figures.live import LAMBDA, Frame, Readout, Slider, Sweep, View, log_range
from sparse_core.figures.path import Lines, build_lambda_axis, build_path_view
from sparse_core.figures.path_story import make_path_interpolator
from sparse_core.figures.theme import (
    BLUE,
    GREEN,
    NEUTRAL,
    RED,
    TRUTH,
    apply_opacity,
    build_axis,
    new_figure,
    truncate_label,
)
from sparse_core.model.geometry import compute_thresholding_rule, compute_unit_ball, is_coupled
from sparse_core.regression.linear_model import Fit
from sparse_core.selection.comparison import Contender, Standing, selections

_STYLES = ((BLUE, "dash", "circle"), (GREEN, "dot", "square"), (RED, "solid", "diamond"))
_SHARE = "λ / λmax"
_MOST_DRAWN = 200


def _get_line_style(index: int, contender: Contender) -> dict[str, Any]:
    hue, dash, _ = _STYLES[index]
    return {
        "name": contender.penalty.label,
        "mode": "lines",
        "line": {"color": hue, "dash": dash, "width": 2.5},
    }


def _build_fraction_axis(sweep: Sweep) -> dict[str, Any]:
    return {**build_lambda_axis(sweep.lambdas), "title": {"text": _SHARE, "standoff": 4}}


def _reduce_over_classes(coef: Array) -> Vector:
    """With one coefficient a class, the one that is largest in size."""
    table = coef.reshape(len(coef), -1)
    return table[np.arange(len(table)), np.abs(table).argmax(axis=1)]


def build_comparison_sweep(contenders: Sequence[Contender]) -> Sweep:
    """The last contender is the one on show: the slider opens at its best λ, and reaches every other's."""
    rival = contenders[-1]
    shares = rival.cv.lambdas / rival.lambda_max
    deepest = min(contenders, key=lambda contender: contender.best_share)
    further = deepest.cv.lambdas / deepest.lambda_max
    shares = np.append(shares, further[(further < 0.999 * shares[-1]) & (further >= deepest.best_share)])
    low, high = log_range(shares)
    opening = float(np.clip(rival.best_share, low, high))
    hint = "Each penalty's λ as a share of the λ at which its path starts. Larger is simpler."

    sketches = [(make_path_interpolator(contender.path), contender.lambda_max) for contender in contenders]

    def error(contender: Contender) -> Readout:
        meaning = "Its cross-validated error at this λ: lower is better."
        return Readout(
            f"{contender.penalty.label} error", lambda state: contender.held_out_error(state.lam), meaning
        )

    def caption(state: Standing) -> str:
        settings = ", ".join(f"{fit.lam:.3g} for {fit.penalty.label}" for fit in state.fits)
        return f"Held-out errors at λ = {settings}. A button goes to that penalty's best λ."

    return Sweep(
        shares,
        lambda share: Standing.at(contenders, share),
        sketch=lambda share: Standing(share, tuple(at(share * top) for at, top in sketches)),
        readouts=[error(contender) for contender in contenders],
        caption=caption,
        jumps={f"{contender.penalty.label}": contender.best_share for contender in contenders},
        sliders=[Slider(LAMBDA, _SHARE, low, high, opening, help=hint, steps=100)],
    )


def build_estimates_view(contenders: Sequence[Contender], names: Sequence[str], truth: Vector | None) -> View:
    """A row of bars for each penalty, over the truth where it is known."""
    best = np.array([contender.at(contender.best_share).standardized_coef for contender in contenders])
    size = np.abs(best).reshape(len(best), len(names), -1).max(axis=(0, 2))
    if truth is not None:
        size = size + np.abs(truth)
    drawn = np.sort(np.argsort(-size, kind="stable")[:_MOST_DRAWN])

    def heights(fit: Fit) -> Vector:
        return _reduce_over_classes(fit.standardized_coef if truth is None else fit.coef)[drawn]

    title = "Coefficients" + " per standard deviation" * (truth is None)
    title += f" ({len(drawn)} of {len(names):,})" * (len(drawn) < len(names))
    grid = {"rows": len(contenders), "columns": 1, "pattern": "coupled", "ygap": 0.08}
    figure = new_figure("Variable", "", title, 400, grid=grid, bargap=0.15, showlegend=truth is not None)
    figure.update_layout(legend={"yref": "paper", "y": 1, "x": 1, "xanchor": "right"})
    x, labels = np.arange(1, len(drawn) + 1), [truncate_label(names[index], 14) for index in drawn]
    every = -(-len(drawn) // 14)
    figure.update_xaxes(
        tickvals=x[::every], ticktext=labels[::every], showgrid=False, range=[0.3, len(drawn) + 0.7]
    )
    seen = [heights(contender.at(contender.best_share)) for contender in contenders]
    values = np.concatenate([*seen, [0], [] if truth is None else truth[drawn]])
    room = 0.12 * np.ptp(values) or 1.0
    for index, contender in enumerate(contenders):
        hue, label = _STYLES[index][0], contender.penalty.label
        figure.add_bar(
            x=x,
            yaxis=f"y{index + 1}",
            marker={"color": hue, "line_width": 0},
            name=label,
            hovertext=labels,
            showlegend=False,
        )
        ends = [values.min() - room, values.max() + room]
        figure.layout[f"yaxis{index + 1}"] = build_axis(f"<b>{label}</b>", range=ends, nticks=5)
    if truth is not None:
        marker = {"symbol": "line-ew", "size": 10, "line": {"width": 3, "color": TRUTH}}
        for index in range(len(contenders)):
            figure.add_scatter(
                x=x[truth[drawn] != 0],
                y=truth[drawn][truth[drawn] != 0],
                yaxis=f"y{index + 1}",
                mode="markers",
                marker=marker,
                name="truth",
                showlegend=index == 0,
            )

    def frame(state: Standing) -> Frame:
        return {(index, "y"): heights(fit) for index, fit in enumerate(state.fits)}

    return View("coefficients", figure, frame, span=7, rows=2)


def build_error_view(contenders: Sequence[Contender], sweep: Sweep, loss_name: str) -> View:
    """Cross-validation curves, each with its minimum marked."""
    figure = new_figure("", loss_name, "Held-out error", 240, xaxis=_build_fraction_axis(sweep))
    best = np.array([contender.cv.mean.min() for contender in contenders])
    start = max(contender.cv.mean[0] for contender in contenders)
    top = min(start, 3 * best.max() - 1.2 * best.min())
    room = 0.1 * (top - best.min()) or 1.0
    figure.update_yaxes(range=[best.min() - room, top + room], nticks=4)
    for index, contender in enumerate(contenders):
        hue, _, symbol = _STYLES[index]
        figure.add_scatter(
            x=contender.cv.lambdas / contender.lambda_max,
            y=contender.cv.mean,
            **_get_line_style(index, contender),
        )
        marker = {"color": hue, "symbol": symbol, "size": 11}
        figure.add_scatter(
            x=[contender.best_share],
            y=best[[index]],
            mode="markers",
            marker=marker,
            showlegend=False,
            name="best",
        )
    return View("held_out_error", figure, cursor=lambda state: state.lam, span=5)


def build_selections_view(contenders: Sequence[Contender], truth: Vector | None) -> View:
    """Right selections to the right of zero and wrong ones to the left; without a truth, only a count."""
    labels = [contender.penalty.label for contender in contenders]
    columns = len(contenders[0].path.scale)
    wanted = columns if truth is None else np.count_nonzero(truth)
    counts = [selections(coef, truth) for contender in contenders for coef in contender.path.coef]
    most_true, most_false = np.max(counts, axis=0)
    reach = max(most_true + most_false, 1)
    title = f"Selected, of {columns:,}" if truth is None else f"Selected: false | true (of {wanted})"
    figure = new_figure("Variables", "", title, 156, barmode="overlay", showlegend=False)
    ends = [(-most_false - 0.12 * reach) * (truth is not None), most_true + 0.12 * reach]
    figure.update_xaxes(range=ends, showgrid=False, showticklabels=False)
    rows = np.arange(len(labels))
    figure.update_yaxes(
        tickvals=rows, ticktext=labels, range=[len(labels) - 0.5, -0.5], showgrid=False, zeroline=False
    )
    sides = [([style[0] for style in _STYLES], "middle right"), (apply_opacity(NEUTRAL, 0.7), "middle left")]
    for hue, place in sides[: 1 + (truth is not None)]:
        figure.add_bar(y=rows, orientation="h", marker_color=hue, hoverinfo="skip")
        figure.add_scatter(y=rows, mode="text", textposition=place, hoverinfo="skip")

    def frame(state: Standing) -> Frame:
        counts = np.array([selections(fit.coef, truth) for fit in state.fits]).T
        parts: dict[tuple[int, str], Any] = {}
        for side, sign in enumerate([1, -1][: len(figure.data) // 2]):
            parts[2 * side, "x"] = sign * counts[side]
            parts[2 * side + 1, "x"] = sign * (counts[side] + reach / 40)
            parts[2 * side + 1, "text"] = counts[side]
        return parts

    return View("selections", figure, frame, span=5)


def build_path_views(contenders: Sequence[Contender], sweep: Sweep, names: Sequence[str]) -> list[View]:
    """Each penalty's path, on the same axes."""

    def one(index: int) -> View:
        lines = Lines(
            sweep, names, lambda state: _reduce_over_classes(state.fits[index].standardized_coef), ""
        )
        view = build_path_view(lines, contenders[index].penalty.label, height=400, span=4)
        view.figure.layout.xaxis = _build_fraction_axis(sweep)
        return replace(view, name=f"path_{index + 1}")

    views = [one(index) for index in range(len(contenders))]
    ends = np.array([view.figure.layout.yaxis.range for view in views])
    for view in views:
        view.figure.layout.yaxis.range = ends.min(), ends.max()
    views[-1].figure.layout.yaxis.title.text = "Coefficient per standard deviation"
    return views


def build_geometry_views(contenders: Sequence[Contender], usual_share: float) -> list[View]:
    """Ball and thresholding rule, all at one λ, which is 1 where the slider stands at `usual_share`."""
    estimates, neighbour, radius = np.linspace(-6, 6, 121), 3.0, 2.0
    penalties = [contender.penalty for contender in contenders]
    ball = new_figure("β₁", "β₂", "Unit ball: pairs that cost the same", 400)
    reach = 1.15 * min(np.abs(compute_unit_ball(penalties[-1], 1.0, radius)).max(), 2.5 * radius)
    ball.update_layout(xaxis={"range": [-reach, reach]}, yaxis={"range": [-reach, reach], "scaleanchor": "x"})
    beside = f", beside another at {neighbour:.2g}" * is_coupled(penalties[-1])
    rule = new_figure(f"Least-squares estimate{beside}", "Penalised estimate", "Thresholding rule", 400)
    for index, contender in enumerate(contenders):
        ball.add_scatter(**_get_line_style(index, contender))
        rule.add_scatter(x=estimates, **_get_line_style(index, contender))
    ends = estimates[[0, -1]]
    rule.add_scatter(x=ends, y=ends, mode="lines", line={"color": NEUTRAL, "width": 1}, name="no bias")

    def balls(state: Standing) -> Frame:
        outlines = [compute_unit_ball(penalty, state.lam / usual_share, radius) for penalty in penalties]
        return {
            (index, along): points[:, k]
            for index, points in enumerate(outlines)
            for k, along in enumerate("xy")
        }

    def rules(state: Standing) -> Frame:
        return {
            (index, "y"): compute_thresholding_rule(penalty, state.lam / usual_share, estimates, neighbour)
            for index, penalty in enumerate(penalties)
        }

    return [View("unit_ball", ball, balls), View("thresholding_rule", rule, rules)]


def build_magnitudes_view(sweep: Sweep, names: Sequence[str]) -> View:
    """The last penalty's path in absolute value, on which a cluster is a single line."""
    lines = Lines(
        sweep,
        names,
        lambda state: np.abs(_reduce_over_classes(state.fits[-1].standardized_coef)),
        "Magnitude",
    )
    view = build_path_view(lines, "Lines merge as λ grows", height=240, span=12)
    view.figure.layout.xaxis = _build_fraction_axis(sweep)
    return view
