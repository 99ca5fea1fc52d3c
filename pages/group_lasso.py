"""Page: the group lasso and the latent group lasso."""

from collections.abc import Callable

import streamlit as st

from pages._ui import group_lasso as ui
from pages._ui.dataset import choose_dataset
from pages._ui.group_sources import choose_groups, show_editor_panel
from pages._ui.layout import show_page_header
from pages._ui.trust import export_panel, show_trust_panel
from pages._ui.widgets import show_open_tab

show_page_header("Group lasso", "Variables that belong together enter and leave the model together.")
dataset = choose_dataset("penguins")
grouping = choose_groups(dataset)
penalty, settings = ui.group_settings(dataset)
control = st.container()


def show_fitted(panel: Callable[[ui.Fitted], None]) -> Callable[[], None]:
    return lambda: panel(ui.fit_groups(dataset, grouping, penalty, settings, control))


# Groups and Overlaps need no fit, so they also work when the groups cannot be fitted.
panels = {
    "Paths": show_fitted(ui.show_paths_panel),
    "Prediction": show_fitted(ui.show_prediction_panel),
    "Order of entry": show_fitted(ui.show_entry_panel),
    "Coefficients": show_fitted(ui.show_solution_panel),
    "Groups": lambda: show_editor_panel(dataset, grouping),
    "Overlaps": lambda: ui.show_overlap_panel(control),
    "Can I trust it?": show_fitted(
        lambda fitted: show_trust_panel(fitted.analysis, fitted.live.state.grouped)
    ),
    "Export": show_fitted(lambda fitted: export_panel(fitted.analysis, fitted.live.state.grouped)),
}
show_open_tab(panels, "group_tab")
