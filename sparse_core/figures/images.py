"""Pictures, and how sparse they are."""

import numpy as np
import plotly.graph_objects as go

from sparse_core.arrays import Mask, Matrix
from sparse_core.figures.theme import build_axis, get_colour, new_figure
from sparse_core.sensing.images import compute_residual_energy

_DESCRIPTIONS = {
    "tv": ("Gradient", "solid"),
    "wavelet": ("Wavelets", "dash"),
    "dct": ("DCT", "dashdot"),
    "pixels": ("Pixels", "dot"),
}


def build_picture_figure(picture: Matrix | Mask, title: str, height: int) -> go.Figure:
    """A picture whose values run from 0, black, to 1, white."""
    figure = new_figure("", "", title, height, margin={"l": 0, "r": 0, "t": 32, "b": 0})
    figure.add_heatmap(
        z=np.rint(255 * np.clip(picture, 0.0, 1.0)).astype(np.uint8),
        zmin=0,
        zmax=255,
        colorscale=[[0, "black"], [1, "white"]],
        showscale=False,
        zsmooth="fast",
        hovertemplate="row %{y}, column %{x}: %{z} of 255<extra></extra>",
    )
    figure.update_xaxes(visible=False, constrain="domain", constraintoward="left")
    return figure.update_yaxes(
        visible=False, autorange="reversed", scaleanchor="x", constrain="domain", constraintoward="top"
    )


def build_compressibility_figure(picture: Matrix) -> go.Figure:
    kept, left = compute_residual_energy(picture)
    figure = new_figure(
        "",
        "",
        height=470,
        xaxis=build_axis("Share of the values kept, largest first", type="log", tickformat="~%", dtick="D2"),
        yaxis=build_axis("Share of the energy lost", type="log", range=[-5, 0.1], tickformat="~%", dtick=1),
    )
    for index, (name, (label, dash)) in enumerate(_DESCRIPTIONS.items()):
        # A logarithmic axis would drop the zeros, which are the point.
        lost = np.maximum(left[name], 1e-12)
        figure.add_scatter(
            x=kept, y=lost, name=label, line={"color": get_colour(index), "dash": dash, "width": 3}
        )
    return figure
