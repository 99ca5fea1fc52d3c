"""Two networks losing, or keeping, their connections as λ and the epoch move."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import plotly.graph_objects as go

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.figures.live import LAMBDA, Frame, Readout, Slider, Sweep, View
from sparse_core.figures.theme import (
    ESTIMATE,
    NEUTRAL,
    RIVAL,
    build_axis,
    get_colour,
    new_figure,
    truncate_label,
)
from sparse_core.forgetting import CHECKPOINTS, ForgettingStudy, Network, Pair

MOST_INPUTS, MOST_OUTPUTS = 14, 5
_METHODS = {"forgetting": ("Forgetting", ESTIMATE, "solid"), "decay": ("Weight decay", RIVAL, "dash")}
_BOTH = (LAMBDA, "epoch")
_TOP = 1000


def build_forgetting_sweep(study: ForgettingStudy, caption: Callable[[Pair], str]) -> Sweep:
    task, lambdas, last = study.task, study.lambdas, study.epochs[-1]

    def score(method: str) -> Readout:
        return Readout(
            f"{task.score_name} with {_METHODS[method][0].lower()}",
            lambda lam, epoch: getattr(study.at(lam, epoch), method).score,
            help="On held-out rows, which the network never trained on.",
            percent=task.classes is not None,
            follows=_BOTH,
        )

    def kept(lam: float, epoch: float) -> str:
        return f"{len(study.at(lam, epoch).forgetting.inputs)} of {len(task.columns)}"

    weight = "The weight of the penalty, the same for both networks."
    sliders = [
        Slider(LAMBDA, "λ", lambdas[0], lambdas[-1], study.chosen.lam, help=weight, steps=len(lambdas)),
        Slider(
            "epoch", "Epoch", 1, last, last, power=0, help="Whole passes over the data.", steps=CHECKPOINTS
        ),
    ]
    readouts = [Readout("inputs kept", kept, follows=_BOTH), *map(score, _METHODS)]
    return Sweep(lambdas, study.at, readouts=readouts, caption=caption, sliders=sliders)


def _compute_node_heights(count: int) -> Indices:
    """Whole numbers, so that a node jumps out of sight and does not slide there."""
    return (_TOP * (1 - (np.arange(count) + 0.5) / count)).astype(int)


def _compute_edge_widths(weights: Vector) -> Vector:
    """A living connection is never too thin to see, however small its weight."""
    return np.where(weights != 0, 0.6 + 6 * np.tanh(np.abs(weights) / 2), 0.0)


def _build_network_view(
    study: ForgettingStudy, method: str, names: Sequence[str], shown: Indices, outputs: list[str]
) -> View:
    left, middle, right = (
        _compute_node_heights(len(shown)),
        _compute_node_heights(study.trainer.shape.hidden),
        _compute_node_heights(len(outputs)),
    )
    title = {"forgetting": "Forgetting: λ Σ|w|", "decay": "Weight decay: λ Σw²/2"}[method]
    labels = {"showgrid": False, "zeroline": False, "fixedrange": True, "range": [0, _TOP]}
    figure = new_figure("", "", title, height=450, showlegend=False)
    figure.update_layout(
        xaxis=build_axis(
            "", **labels | {"range": [-0.2, 2.3]}, tickvals=[0, 1, 2], ticktext=["in", "hidden", "out"]
        ),
        yaxis=build_axis(
            "", **labels, tickvals=left, ticktext=[truncate_label(names[each]) for each in shown]
        ),
        annotations=[
            {"x": 2, "y": y, "text": truncate_label(name), "textangle": 90, "xshift": 18, "showarrow": False}
            for y, name in zip(right, outputs, strict=True)
        ],
    )
    edges = [([0, 1], [a, b], get_colour(j)) for b in middle for j, a in zip(shown, left, strict=True)]
    edges += [([1, 2], [a, b], NEUTRAL) for b in right for a in middle]
    lines = [
        {"x": x, "y": y, "mode": "lines", "line": {"color": c}, "hoverinfo": "skip"} for x, y, c in edges
    ]
    x = np.repeat([0.0, 1.0, 2.0], [len(left), len(middle), len(right)])
    y = np.r_[left, middle, right]
    fills = [*map(get_colour, shown), *[NEUTRAL] * (len(middle) + len(right))]
    nodes = [
        go.Scatter(
            x=x, y=y, mode="markers", marker={"size": 15, "color": fills, "symbol": symbol}, hoverinfo="skip"
        )
        for symbol in ("circle-open", "circle")
    ]
    figure.add_traces([*lines, *nodes])
    parts = [*((edge, "line.width") for edge in range(len(edges))), (len(edges) + 1, "y")]

    def frame(lam: float, epoch: float) -> Frame:
        network: Network = getattr(study.at(lam, epoch), method)
        first, second = network.input_weights, network.output_weights
        drawn = first[:, shown]
        widths = _compute_edge_widths(np.concatenate([drawn, second[: len(outputs)]], axis=None))
        alive = np.concatenate([drawn.any(axis=0), first.any(axis=1) & second.any(axis=0), right > 0])
        return dict(zip(parts, [*widths.tolist(), np.where(alive, y, -_TOP)], strict=True))

    return View(method, figure, frame, span=4, rows=2, follows=_BOTH)


def _add_curves(
    figure: go.Figure, x: Sequence[float] | Vector, curves: Sequence[Sequence[float]]
) -> go.Figure:
    for (name, tint, dash), y in zip(_METHODS.values(), curves, strict=True):
        figure.add_scatter(x=x, y=y, name=name, mode="lines", line={"color": tint, "dash": dash, "width": 3})
    return figure.update_xaxes(type="log", dtick=1)


def _score_view(study: ForgettingStudy) -> View:
    figure = new_figure(
        "λ", study.task.score_name.capitalize(), "Held out, after training", 215, showlegend=False
    )
    scores = [[getattr(pair, method).score for pair in study.history[-1]] for method in _METHODS]
    figure.update_yaxes(tickformat=".2f" if study.task.classes is None else ".0%")
    return View("score", _add_curves(figure, study.lambdas, scores), cursor=lambda pair: pair.lam, span=4)


def _build_training_view(study: ForgettingStudy) -> View:
    figure = new_figure("Epoch", "Connections", "Connections alive at this λ", 235)
    _add_curves(figure, study.epochs, [[], []]).update_yaxes(rangemode="tozero")
    figure.update_xaxes(range=[-0.1, np.log10(study.epochs[-1]) + 0.1], exponentformat="none")
    figure.add_scatter(mode="markers", marker={"size": 11, "color": [ESTIMATE, RIVAL]}, showlegend=False)

    def connections(pair: Pair) -> list[float]:
        return [float(pair.forgetting.connections), float(pair.decay.connections)]

    @lru_cache(maxsize=1)
    def curves(lam: float) -> Matrix:
        return np.array([connections(pair) for pair in study.over_training(lam)]).T

    def frame(lam: float, epoch: float) -> Frame:
        now = connections(study.at(lam, epoch))
        return {
            (0, "y"): curves(lam)[0],
            (1, "y"): curves(lam)[1],
            (2, "x"): [float(epoch)] * 2,
            (2, "y"): now,
        }

    return View("training", figure, frame, span=4, follows=_BOTH)


def build_forgetting_views(study: ForgettingStudy, names: Sequence[str], response: str) -> list[View]:
    """Of many inputs, those that weigh most in the chosen network and along the path are drawn."""
    lasting = np.mean([pair.forgetting.influence != 0 for pair in study.history[-1]], axis=0)
    shown = np.sort(np.lexsort((-lasting, -study.chosen.forgetting.influence))[:MOST_INPUTS])
    classes = study.task.classes
    outputs = [response] if classes is None or len(classes) == 2 else list(map(str, classes[:MOST_OUTPUTS]))
    networks = [_build_network_view(study, method, names, shown, outputs) for method in _METHODS]
    return [*networks, _score_view(study), _build_training_view(study)]
