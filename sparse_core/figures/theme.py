"""The look that every figure shares. Its colours read on light and on dark backgrounds."""

from typing import Any

import plotly.graph_objects as go

from sparse_core.text import escape_plotly

# Okabe and Ito's palette for colour-blind readers, without its yellow and black, plus three of Tol's.
BLUE, ORANGE, GREEN, RED, SKY, PINK = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7"
PALETTE = (BLUE, ORANGE, GREEN, RED, SKY, PINK, "#999933", "#AA4499", "#44AA99")
ESTIMATE, TRUTH, RIVAL = BLUE, ORANGE, GREEN
NEUTRAL = "#888C94"
GRID = "rgba(136,140,148,0.2)"
SEQUENTIAL = "Viridis"
_TYPEFACE = "Source Sans, sans-serif"
_AXIS_TEXT = {"title": {"font": {"size": 15}}, "ticklabelstandoff": 3}
DASHES = ("solid", "dash", "dot", "dashdot")

PLOTLY_CONFIG: dict[str, Any] = {
    "displaylogo": False,
    "showSendToCloud": False,
    "modeBarButtons": [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
    "toImageButtonOptions": {"format": "png", "scale": 2},
}


def get_colour(index: int) -> str:
    """The colour that a variable or group keeps everywhere."""
    return PALETTE[index % len(PALETTE)]


def get_dash(index: int) -> str:
    """The line style that tells apart variables of one colour."""
    return DASHES[index // len(PALETTE) % len(DASHES)]


def apply_opacity(hex_colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def truncate_label(name: object, length: int = 20) -> str:
    """A name for a label. It is cut in the middle, since related names differ at their ends."""
    text = " ".join(str(name).split())
    return escape_plotly(text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}")


def wrap_detail(text: str) -> str:
    """The part of a caption that a phone's screen leaves out."""
    return f'<span style="opacity:0.85">{text}</span>'


def build_axis(title: str, **options: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 8},
        "gridcolor": GRID,
        "zerolinecolor": apply_opacity(NEUTRAL, 0.6),
        "automargin": True,
        "exponentformat": "power",
        **options,
    }


def new_figure(x_title: str, y_title: str, title: str = "", height: int = 340, **layout: Any) -> go.Figure:
    """An empty figure in the shared look. Text takes its colour from the page around it."""
    return go.Figure(
        layout={
            # Plotly's default template adds 7 kB to every figure and hard-codes a light background.
            "template": {"layout": {"xaxis": _AXIS_TEXT, "yaxis": _AXIS_TEXT}},
            "height": height,
            "title": {"text": title, "x": 0, "y": 1, "yanchor": "top", "pad": {"t": 8, "l": 2}},
            "title_font": {"size": 16, "weight": 600},
            "font": {"size": 15, "family": _TYPEFACE},
            "hoverlabel": {"font": {"size": 15, "family": _TYPEFACE}},
            "colorway": PALETTE,
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "margin": {"l": 10, "r": 10, "t": 34 if title else 10, "b": 10},
            "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "x": 0},
            "xaxis": build_axis(x_title),
            "yaxis": build_axis(y_title),
            **layout,
        }
    )
