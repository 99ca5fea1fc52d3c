"""Prior × likelihood = posterior for one coefficient and for two, with the penalty and the rule implied."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from sparse_core.arrays import Matrix
from sparse_core.bayes.priors import Prior
from sparse_core.bayes.slices import Slice, SlicePosterior
from sparse_core.figures.bayes_mode import PriorSliders
from sparse_core.figures.live import Frame, Sweep, View
from sparse_core.figures.theme import BLUE, GREEN, NEUTRAL, ORANGE, RED, apply_opacity, new_figure
from sparse_core.text import escape_plotly

SLIDERS = ("sigma", "phi")
_TURN = np.linspace(0, 2 * np.pi, 49)
_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)]).round(12)
_SIGNED_SQUARES = np.linspace(-1, 1, 41) * np.abs(np.linspace(-1, 1, 41))
_PRIOR = {"name": "prior", "mode": "lines", "line": {"color": ORANGE, "width": 2.5, "dash": "dash"}}
_LIKELIHOOD = {"name": "likelihood", "mode": "lines", "line": {"color": GREEN, "width": 2.5, "dash": "dot"}}
_MODE = {"name": "mode", "mode": "markers", "marker": {"color": RED, "size": 13, "symbol": "diamond"}}


class Weight(NamedTuple):
    """The state of a sweep that has nothing to solve."""

    lam: float


def _compute_axis_ranges(likelihood: Slice, noise_sd: float) -> Matrix:
    """For each coefficient, a range that holds zero and the likelihood."""
    reach = 3.2 * likelihood.standard_errors(noise_sd)
    ends = np.array([likelihood.centre - reach, likelihood.centre + reach, -0.6 * reach, 0.6 * reach])
    return np.column_stack([ends.min(axis=0), ends.max(axis=0)])


def build_curves_view(likelihood: Slice, prior: Prior, name: str, usual_noise: float) -> View:
    figure = new_figure(f"Coefficient of {escape_plotly(name)}", "Density ÷ its peak", "One coefficient", 400)
    figure.update_layout(xaxis_range=_compute_axis_ranges(likelihood, usual_noise)[0], yaxis_range=[0, 1.08])
    steps = 4 * _SIGNED_SQUARES
    # Drawn at fixed heights, a curve that is only stretched stays true between the tabulated settings.
    unit = np.sign(steps) * (7 * np.abs(_SIGNED_SQUARES) / prior.factor) ** (1 / prior.power)
    figure.add_scatter(y=np.exp(-prior.cost(unit, 1.0)), **_PRIOR)
    figure.add_scatter(y=np.exp(-(steps**2) / 2), **_LIKELIHOOD)
    figure.add_scatter(
        name="posterior",
        mode="lines",
        line={"color": BLUE, "width": 3},
        fill="tozeroy",
        fillcolor=apply_opacity(BLUE, 0.2),
    )
    figure.add_scatter(y=[1], **_MODE)
    figure.add_scatter(
        y=[0.03], name="mean", mode="markers", marker={"color": BLUE, "size": 13, "symbol": "triangle-up"}
    )

    def frame(noise_sd: float, scale: float) -> Frame:
        posterior = SlicePosterior(likelihood, prior, noise_sd, scale)
        points, density = posterior.curve()
        return {
            (0, "x"): scale * unit,
            (1, "x"): likelihood.centre + likelihood.standard_errors(noise_sd) * steps,
            (2, "x"): points,
            (2, "y"): density,
            (3, "x"): posterior.mode,
            (4, "x"): [posterior.mean()],
        }

    return View("one_coefficient", figure, frame, span=5, rows=2, follows=SLIDERS)


def _build_outline(trace: int, points: Matrix) -> Frame:
    return {(trace, "x"): points[:, 0], (trace, "y"): points[:, 1]}


def build_contours_view(likelihood: Slice, prior: Prior, names: Sequence[str], usual_noise: float) -> View:
    """The posterior's contours, and those of the prior and the likelihood that touch at its mode."""
    figure = new_figure(
        escape_plotly(names[0]), escape_plotly(names[1]), "Two coefficients", 400, showlegend=False
    )
    across, up = _compute_axis_ranges(likelihood, usual_noise)
    figure.update_layout(xaxis_range=across, yaxis_range=up)
    figure.add_trace(
        go.Contour(
            contours={"start": -4.5, "end": -0.5, "size": 1, "coloring": "fill"},
            colorscale=[
                [0, apply_opacity(BLUE, 0.0)],
                [0.01, apply_opacity(BLUE, 0.07)],
                [1, apply_opacity(BLUE, 0.12)],
            ],
            line={"color": BLUE, "width": 1, "smoothing": 0.5},
            showscale=False,
            hoverinfo="skip",
        )
    )
    figure.add_scatter(**_PRIOR)
    figure.add_scatter(**_LIKELIHOOD)
    figure.add_scatter(**_MODE)
    centre = likelihood.centre
    figure.add_scatter(
        x=centre[:1],
        y=centre[1:],
        name="least squares",
        mode="markers",
        marker={"color": GREEN, "size": 9, "symbol": "x"},
    )
    ball = np.sign(_CIRCLE) * np.abs(_CIRCLE) ** (2 / prior.power)
    ellipse = _CIRCLE @ np.linalg.inv(np.linalg.cholesky(likelihood.gram))

    def frame(noise_sd: float, scale: float) -> Frame:
        posterior = SlicePosterior(likelihood, prior, noise_sd, scale)
        mode = posterior.mode
        x, y, fall = posterior.surface()
        radius = np.sqrt((mode - centre) @ likelihood.gram @ (mode - centre))
        return {
            (0, "x"): x,
            (0, "y"): y,
            (0, "z"): -fall,
            **_build_outline(1, ball * np.linalg.norm(mode, prior.power)),
            **_build_outline(2, centre + radius * ellipse),
            **_build_outline(3, mode[None]),
        }

    return View("two_coefficients", figure, frame, span=4, rows=2, follows=SLIDERS)


def _compute_plot_extent(likelihood: Slice, usual_noise: float) -> float:
    return np.abs(_compute_axis_ranges(likelihood, usual_noise)).max()


def build_penalty_view(likelihood: Slice, prior: Prior, usual_noise: float) -> View:
    coef = _compute_plot_extent(likelihood, usual_noise) * _SIGNED_SQUARES
    figure = new_figure("β", "λ · penalty", "Penalty: −log prior", 198, showlegend=False)
    figure.update_layout(yaxis_range=[0, coef[-1] ** 2])
    figure.add_scatter(x=coef, **_PRIOR)
    return View("penalty", figure, lambda state: {(0, "y"): state.lam * prior.cost(coef, 1.0)}, span=3)


def build_rule_view(likelihood: Slice, prior: Prior, usual_noise: float) -> View:
    estimates = _compute_plot_extent(likelihood, usual_noise) * np.linspace(-1, 1, 161)
    figure = new_figure("Least squares", "Mode", prior.rule_name.capitalize(), 198, showlegend=False)
    ends = estimates[[0, -1]]
    figure.add_scatter(x=ends, y=ends, mode="lines", line={"color": NEUTRAL, "width": 1}, hoverinfo="skip")
    figure.add_scatter(x=estimates, name="mode", mode="lines", line={"color": BLUE, "width": 3})
    figure.add_scatter(x=likelihood.centre, **_MODE)

    def frame(state: Weight) -> Frame:
        rule = prior.penalty.prox
        return {(1, "y"): rule(estimates, state.lam), (2, "y"): rule(likelihood.centre, state.lam)}

    return View("thresholding_rule", figure, frame, span=3)


def build_shapes_sweep(prior_sliders: PriorSliders, prior: Prior) -> Sweep:
    """The two sliders under `prior`, over every λ that they can reach."""
    ends = prior_sliders.sweep(prior, Weight, np.empty(0))
    return replace(ends, lambdas=np.geomspace(ends.lambdas[0], ends.lambdas[-1], 80))
