"""A first look at a data set, before anything is fitted."""

import numpy as np
import plotly.graph_objects as go

from sparse_core.data.dataset import Dataset
from sparse_core.data.quality_checks import compute_response_correlations
from sparse_core.figures.theme import ESTIMATE, TRUTH, new_figure
from sparse_core.model.families import FAMILIES
from sparse_core.text import escape_plotly

_SHOWN = 10


def build_correlation_figure(dataset: Dataset, height: int = 270) -> go.Figure:
    """The predictors that correlate most with the response, or with one of its classes."""
    classifies = FAMILIES[dataset.family].classifies
    classes = np.unique(dataset.y)
    correlations = compute_response_correlations(dataset.X, dataset.y, classifies)
    target = dataset.response
    if classifies and len(classes) == 2:
        correlations, target = correlations[:, 1:], f"{target} = {classes[1]}"
    elif classifies:
        correlations, target = np.abs(correlations).max(axis=1, keepdims=True), f"a class of {target} (size)"
    order = np.argsort(-np.abs(correlations[:, 0]), kind="stable")[:_SHOWN]
    names = [dataset.names[column] for column in order]

    figure = new_figure(
        f"Correlation with {escape_plotly(target[:50])}",
        "Predictor",
        "The strongest predictors, each on its own",
        height,
        showlegend=dataset.truth is not None,
        barmode="overlay",
        title_xref="container",
    )
    figure.update_yaxes(
        autorange="reversed",
        title_standoff=14,
        tickvals=list(range(len(order))),
        ticktext=[escape_plotly(name if len(name) <= 24 else name[:23] + "…") for name in names],
        showgrid=False,
        zeroline=False,
    )
    is_true = np.zeros(len(order), bool) if dataset.truth is None else dataset.truth[order] != 0
    for rows, label, colour, pattern in (
        (is_true, "True variable", TRUTH, "/"),
        (~is_true, "Other", ESTIMATE, ""),
    ):
        places = np.flatnonzero(rows)
        figure.add_bar(
            x=correlations[order[places], 0],
            y=places,
            width=0.75,
            orientation="h",
            name=label,
            marker={"color": colour, "pattern": {"shape": pattern, "fillmode": "overlay"}},
            hovertext=[escape_plotly(names[place]) for place in places],
            hovertemplate="%{hovertext}: %{x:.3f}<extra></extra>",
        )
    return figure
