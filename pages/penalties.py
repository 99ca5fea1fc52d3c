"""Page: penalties beyond L1, beside the LASSO and the elastic net."""

from collections.abc import Callable

import streamlit as st

from pages._ui.layout import show_mathematics, show_page_header
from pages._ui.penalties import (
    MATHEMATICS,
    Comparison,
    compare,
    compare_tab,
    show_clusters_tab,
    show_geometry_tab,
    show_paths_tab,
)
from pages._ui.signals import show_signals_panel
from pages._ui.widgets import show_open_tab

show_page_header("Beyond L1", "Other penalties shrink less, tie variables together, or use their order.")
control = st.container()


def show_comparison(view: Callable[[Comparison], None]) -> None:
    view(compare(control, needs_oscar=view is show_clusters_tab))
    show_mathematics(MATHEMATICS)


views = {
    "Compare": lambda: show_comparison(compare_tab),
    "Paths": lambda: show_comparison(show_paths_tab),
    "Ball and rule": lambda: show_comparison(show_geometry_tab),
    "OSCAR's clusters": lambda: show_comparison(show_clusters_tab),
    "Signals": show_signals_panel,
}
show_open_tab(views, "pen_tab")
