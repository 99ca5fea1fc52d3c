"""The Signals tab: total-variation denoising under the live λ."""

from collections.abc import Hashable

import numpy as np
import streamlit as st

from pages._ui.dataset import upload_table
from pages._ui.layout import show_input_errors, show_mathematics, show_table
from pages._ui.live import live_lambda, live_views
from pages._ui.widgets import bind_to_url, show_seed_input
from sparse_core.data.examples import example_table
from sparse_core.errors import InputError
from sparse_core.figures.signals import Signal, build_change_table, build_signal_sweep, build_signal_views
from sparse_core.io.table import Table
from sparse_core.sensing.segmentation import draw_step_signal

_NILE, _STEPS, _UPLOAD = "The Nile, 1871–1970", "Synthetic steps", "A column of your file"
_MOST_POINTS, _MOST_LISTED = 1_000_000, 10_000


def _load_nile_signal() -> tuple[Hashable, Signal]:
    frame = example_table("nile").frame
    return _NILE, Signal(
        frame["volume"].to_numpy(float), "Flow at Aswan (10⁸ m³)", frame["year"].to_numpy(), "Year"
    )


def _choose_step_signal() -> tuple[Hashable, Signal]:
    settings = (
        st.slider("Points", 100, 1000, 300, 100, **bind_to_url("sig_points")),
        st.slider("True jumps", 1, 20, 5, **bind_to_url("sig_jumps")),
        st.slider("Noise", 0.0, 3.0, 0.5, 0.1, **bind_to_url("sig_noise")),
        show_seed_input("sig_seed"),
    )
    y, truth = draw_step_signal(*settings)
    return settings, Signal(y, "Value", np.arange(len(y)) + 1, "Position", truth)


def _choose_column_signal(table: Table) -> tuple[Hashable, Signal]:
    frame = table.frame
    numeric = [name for name, kind in table.kinds.items() if kind == "number"]
    if not numeric:
        raise InputError("The file has no column of numbers. Upload one that has.")
    if len(frame) > _MOST_POINTS:
        raise InputError(
            f"This page takes up to {_MOST_POINTS:,} rows. For more, call denoise_tv from Python."
        )
    rising = [
        name for name, kind in table.kinds.items() if kind != "text" and frame[name].is_monotonic_increasing
    ]
    # Files tend to put positions first and the measurement last.
    likely = max(reversed(numeric), key=lambda each: each not in rising)
    name = st.selectbox("Column", numeric, numeric.index(likely), help="Read in the file's order.")
    others = [each for each in rising if each != name]
    place = st.selectbox("Against", [*others, None], format_func=lambda each: each or "Row number")
    present = frame[name].notna().to_numpy()
    if not present.all():
        st.caption(f"Rows skipped for having no value: {np.sum(~present):,}.")
    places = frame[place].to_numpy() if place else np.arange(len(frame)) + 1
    signal = Signal(frame[name].to_numpy(float)[present], name, places[present], place or "Row")
    return (table.digest, name, place), signal


def _choose_signal() -> tuple[Hashable, Signal]:
    source = st.selectbox("Signal", [_NILE, _STEPS, _UPLOAD], **bind_to_url("sig_source"))
    if source == _STEPS:
        return _choose_step_signal()
    if source == _UPLOAD:
        if table := upload_table("CSV or Excel file", "sig_file"):
            with show_input_errors():
                return _choose_column_signal(table)
        st.caption("The Nile stands in until there is a column to show.")
    return _load_nile_signal()


def _list_change_points(signal: Signal, lam: float) -> None:
    table = build_change_table(signal, lam)
    st.markdown("**Change points**", help="The penalty shrinks each jump; the last column is free of that.")
    if len(table) > _MOST_LISTED:
        st.caption(f"The largest {_MOST_LISTED:,} of {len(table):,} are listed.")
        table = table.loc[table["Jump"].abs().nlargest(_MOST_LISTED).index].sort_index()
    # Places are years, dates or row numbers, and lose no digit.
    show_table(table, "change_points", {column: {"type_config": None} for column in table.columns[:2]})


def show_signals_panel() -> None:
    """Fill one tab. Its controls go to the sidebar."""
    with st.sidebar:
        key, signal = _choose_signal()
    with show_input_errors():
        live = live_lambda("sig", key, lambda: build_signal_sweep(signal), scope=key)
        live_views(live, "signal", lambda: build_signal_views(signal))
        _list_change_points(signal, live.lam)
    show_mathematics(r"""
Total variation puts the L1 penalty on the differences between neighbours:

$$\min_x \; \tfrac12 \sum_i (y_i - x_i)^2 + \lambda \sum_i |x_{i+1} - x_i| .$$

Most differences become exactly zero, so the estimate is flat between a few change points. It is solved
exactly, in time proportional to the signal's length. Here the loss is a sum, not a mean.
""")
