"""An object, its diffraction pattern, and what two methods make of it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from sparse_core.arrays import Matrix
from sparse_core.figures.theme import ESTIMATE, NEUTRAL, RIVAL, SEQUENTIAL, new_figure
from sparse_core.sensing.diffraction import Experiment
from sparse_core.sensing.phase_retrieval import Retrieval
from sparse_core.sensing.retrieval_trials import Trial


def _build_image_figure(values: Matrix, title: str, unit: str, **heatmap: Any) -> go.Figure:
    figure = new_figure(unit, "", title, height=290)
    corner = {"x0": -(values.shape[1] // 2), "y0": -(values.shape[0] // 2)}
    figure.add_heatmap(z=values.astype(np.float32), zmin=0, showscale=False, **corner, **heatmap)
    figure.update_xaxes(showgrid=False, zeroline=False, constrain="domain")
    return figure.update_yaxes(visible=False, scaleanchor="x", constrain="domain")


def build_density_figure(density: Matrix, truth: Matrix, title: str) -> go.Figure:
    """Every density is drawn on the object's colour scale."""
    hover = "density %{z:.3g}<extra></extra>"
    figure = _build_image_figure(
        density, title, "Position (pixels)", zmax=truth.max(), colorscale=SEQUENTIAL, hovertemplate=hover
    )
    # The outer third is the empty margin that oversamples the pattern.
    view = [-len(truth) / 3, len(truth) / 3]
    return figure.update_xaxes(range=view).update_yaxes(range=view)


def build_pattern_figure(experiment: Experiment) -> go.Figure:
    counts = experiment.counts
    return _build_image_figure(
        np.where(experiment.seen, np.log1p(counts), np.nan),
        f"Pattern: {counts.sum():,.0f} photons",
        "Frequency (log counts)",
        colorscale="Cividis",
        customdata=counts.astype(int),
        hovertemplate="%{customdata} photons<extra></extra>",
        hoverongaps=False,
    )


def build_error_figure(trials: Mapping[int, Sequence[Trial]], current: float) -> go.Figure:
    """The mean error at each photon budget, with bars over the range of the molecules."""
    figure = new_figure("Photon budget", "Relative error", "Error against the photon count", height=250)
    methods = (("sparse", "Sparse prior", ESTIMATE, "solid"), ("hio", "Hybrid input-output", RIVAL, "dash"))
    for method, name, tint, dash in methods:
        errors = np.array([[getattr(trial, method).error for trial in each] for each in trials.values()])
        mean = errors.mean(axis=1)
        bars = {"array": errors.max(axis=1) - mean, "arrayminus": mean - errors.min(axis=1), "thickness": 1}
        line = {"color": tint, "dash": dash, "width": 3}
        figure.add_scatter(x=list(trials), y=mean, name=name, line=line, error_y=bars | {"width": 0})
    figure.add_vline(current, line={"color": NEUTRAL, "dash": "dot"})
    figure.update_layout(legend={"orientation": "v", "yref": "paper", "x": 1, "xanchor": "right", "y": 0.65})
    return figure.update_xaxes(type="log", dtick=1).update_yaxes(rangemode="tozero", tickformat=".0%")


def build_restarts_figure(retrieval: Retrieval) -> go.Figure:
    objectives = retrieval.objectives
    figure = new_figure(
        "Restart", "Objective", "Local solutions: the lowest wins", height=250, showlegend=False
    )
    wins = np.arange(len(objectives)) == objectives.argmin()
    marker = {
        "color": ESTIMATE,
        "size": np.where(wins, 20, 9),
        "symbol": np.where(wins, "star", "circle"),
    }
    figure.add_scatter(x=np.arange(len(objectives)) + 1, y=objectives, mode="markers", marker=marker)
    return figure.update_xaxes(dtick=1)
