"""Page: the LASSO solution path."""

from pages._ui.dataset import choose_dataset
from pages._ui.lasso import (
    show_coefficients_panel,
    show_drawing_controls,
    show_geometry_panel,
    show_knots_panel,
    show_path_control,
    show_path_panel,
)
from pages._ui.layout import show_page_header
from pages._ui.model import get_analysis, show_model_controls
from pages._ui.three_views import show_three_views_panel
from pages._ui.trust import export_panel, show_trust_panel
from pages._ui.validation import show_analysis_context
from pages._ui.widgets import show_open_tab

show_page_header("LASSO path", "Drag λ, and watch variables enter the model as it falls.")
dataset = choose_dataset()
analysis = get_analysis(dataset, show_model_controls(dataset, "lasso"))
show_analysis_context(analysis)
drawing = show_drawing_controls(analysis)
live = show_path_control(analysis)

panels = {
    "Path": lambda: show_path_panel(analysis, live, drawing),
    "Coefficients": lambda: show_coefficients_panel(analysis, live.state),
    "Knots": lambda: show_knots_panel(analysis, live),
    "Diamond and circle": lambda: show_geometry_panel(analysis, live),
    "Three views": lambda: show_three_views_panel(analysis, live),
    "Can I trust it?": lambda: show_trust_panel(analysis, live.state),
    "Export": lambda: export_panel(analysis, live.state),
}
show_open_tab(panels, "lasso_tab")
