"""Page: the LASSO as the mode of a posterior, and the rest of that posterior."""

import streamlit as st

from pages._ui.bayes import (
    MATHEMATICS,
    build_prior_sliders,
    explain_need_of_noise,
    show_mode_tab,
    show_shapes_tab,
)
from pages._ui.bayes_sampler import sample, show_chains_tab, show_posterior_tab
from pages._ui.dataset import choose_dataset
from pages._ui.layout import show_mathematics, show_page_header
from pages._ui.model import get_analysis
from pages._ui.validation import show_analysis_context
from pages._ui.widgets import show_open_tab
from sparse_core.analysis import ModelSettings

show_page_header(
    "Bayesian view", "The LASSO is the peak of a posterior: the noise σ and the prior's width φ set λ."
)
analysis = get_analysis(choose_dataset(), ModelSettings())
show_analysis_context(analysis)
prior_sliders = build_prior_sliders(analysis)
control = st.container()
views = {
    "Mode = LASSO": lambda: show_mode_tab(analysis, prior_sliders, control),
    "Prior × likelihood": lambda: show_shapes_tab(analysis, prior_sliders, control),
    "Full posterior": lambda: show_posterior_tab(analysis, sample(analysis, prior_sliders, control)),
    "Check the chains": lambda: show_chains_tab(analysis, sample(analysis, prior_sliders, control)),
}
if prior_sliders.noise is None:
    views |= dict.fromkeys(list(views)[1:], explain_need_of_noise)
show_open_tab(views, "bayes_tab")
show_mathematics(MATHEMATICS)
