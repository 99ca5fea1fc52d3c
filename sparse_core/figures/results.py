"""The static figures that `plot()` returns for a fit, a path and a cross-validation curve."""

import numpy as np
import plotly.graph_objects as go

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.errors import InputError
from sparse_core.figures.theme import (
    ESTIMATE,
    NEUTRAL,
    apply_opacity,
    get_colour,
    get_dash,
    new_figure,
    truncate_label,
)
from sparse_core.regression.clusters import get_coefficient_labels
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.results import Path
from sparse_core.selection.cross_validation import CrossValidation

_MAX_BARS, _MAX_NAMED_LINES = 25, 12
# An exact path has knots down to rounding error, which would take up most of a logarithmic axis.
_MIN_LAMBDA_RATIO = 1e-4
_COEFFICIENT_TITLE = "Standardised coefficient"


def _create_figure(x_title: str, y_title: str, title: str, height: int = 420) -> go.Figure:
    # A notebook does not give its text colour to a figure, so this one has an opaque background.
    figure = new_figure(x_title, y_title, title, height, paper_bgcolor="white", plot_bgcolor="white")
    return figure.update_layout(font_color="#31333F", margin_t=44)


def _create_lambda_figure(y_title: str, title: str) -> go.Figure:
    return _create_figure("λ (log scale)", y_title, title).update_xaxes(type="log", dtick=1)


def _rank_nonzero(coef: Matrix) -> Indices:
    """The columns that are not zero in every row, by decreasing largest magnitude."""
    magnitudes = np.abs(coef).max(axis=0)
    return np.argsort(-magnitudes, kind="stable")[: np.count_nonzero(magnitudes)]


def plot_fit(fit: Fit) -> go.Figure:
    coef, labels = fit.standardized_coef.ravel(), get_coefficient_labels(fit, fit.names)
    shown = _rank_nonzero(coef[None])[:_MAX_BARS]
    title = f"{fit.penalty.label} at λ = {fit.lam:.4g}: {len(fit.support)} of {len(fit.scale)} variables"
    title += f"; the {len(shown)} largest coefficients" * bool(np.count_nonzero(coef) > len(shown))
    figure = _create_figure(_COEFFICIENT_TITLE, "", title, 140 + 26 * len(shown))
    # Positions, since two shortened names may be equal.
    positions, texts = np.arange(len(shown)), [truncate_label(labels[index], 32) for index in shown]
    figure.add_bar(x=coef[shown], y=positions, orientation="h", marker_color=ESTIMATE)
    return figure.update_yaxes(
        tickvals=positions, ticktext=texts, autorange="reversed", showgrid=False, zeroline=False
    )


def _sample_path(path: Path) -> tuple[Vector, Matrix]:
    """The positive λ to draw, and the flat standardised coefficients at each."""
    lambdas, coef = path.lambdas, path.standardized_coef.reshape(len(path.lambdas), -1)
    if not lambdas[0] > 0:
        raise InputError("The path has no λ above 0, so it cannot be drawn on a logarithmic axis.")
    if not path.is_exact:
        return lambdas[lambdas > 0], coef[lambdas > 0]
    # Segments that are straight in λ are curved in log λ.
    smallest = max(lambdas[lambdas > 0][-1] / 3, _MIN_LAMBDA_RATIO * lambdas[0])
    grid = np.union1d(np.geomspace(smallest, lambdas[0], 100), lambdas[lambdas > smallest])[::-1]
    return grid, np.column_stack([np.interp(-grid, -lambdas, column) for column in coef.T])


def plot_path(path: Path) -> go.Figure:
    lambdas, coef = _sample_path(path)
    labels, ranked = get_coefficient_labels(path, path.names), _rank_nonzero(coef)
    figure = _create_lambda_figure(_COEFFICIENT_TITLE, f"{path.penalty.label} path")
    if len(others := ranked[_MAX_NAMED_LINES:]):
        # One trace, broken by NaN, draws much faster than one for each variable.
        figure.add_scatter(
            x=np.tile(np.append(lambdas, np.nan), len(others)),
            y=np.vstack([coef[:, others], np.full(len(others), np.nan)]).T.ravel(),
            name=f"{len(others):,} more",
            mode="lines",
            line={"color": apply_opacity(NEUTRAL, 0.4), "width": 1},
            hoverinfo="skip",
            legendrank=2000,
        )
    for rank, index in enumerate(ranked[:_MAX_NAMED_LINES]):
        line = {"color": get_colour(rank), "dash": get_dash(rank)}
        figure.add_scatter(
            x=lambdas, y=coef[:, index], name=truncate_label(labels[index], 32), mode="lines", line=line
        )
    legend = {"orientation": "v", "yref": "paper", "x": 1.01, "y": 1, "yanchor": "top"}
    return figure.update_layout(showlegend=True, legend=legend)


def plot_cross_validation(cv: CrossValidation) -> go.Figure:
    figure = _create_lambda_figure("Held-out loss", "Cross-validation, with one standard error")
    figure.add_scatter(
        x=np.append(cv.lambdas, cv.lambdas[::-1]),
        y=np.append(cv.mean + cv.se, (cv.mean - cv.se)[::-1]),
        mode="none",
        fill="toself",
        fillcolor=apply_opacity(ESTIMATE, 0.2),
        hoverinfo="skip",
        showlegend=False,
    )
    figure.add_scatter(x=cv.lambdas, y=cv.mean, mode="lines", line_color=ESTIMATE, name="", showlegend=False)
    for index, name in enumerate(("lambda_min", "lambda_1se"), 1):
        lam = getattr(cv, name)
        marker = {"color": get_colour(index), "size": 12, "symbol": index}
        figure.add_scatter(
            x=[lam], y=cv.mean[cv.lambdas == lam], mode="markers", marker=marker, name=f"{name} = {lam:.4g}"
        )
    return figure
