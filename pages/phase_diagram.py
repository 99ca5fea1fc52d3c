"""Page: the edge between recovery and failure."""

import streamlit as st

from pages._ui.layout import show_input_errors, show_mathematics, show_page_header
from pages._ui.phase_diagram import choose_study, show_counts_tab, show_diagram_tab, show_rivals_tab
from pages._ui.widgets import show_open_tab

VIEWS = {
    "Diagram": show_diagram_tab,
    "Basis against matching pursuit": show_rivals_tab,
    "Counts": show_counts_tab,
}

show_page_header("Phase diagram", "Recovery stops at a sharp edge, and theory says where.")
with show_input_errors():
    with st.sidebar:
        study = choose_study()
    show_open_tab(VIEWS, "ph_tab", study)

show_mathematics(r"""
A trial draws an $M \times N$ matrix and a signal with $k$ non-zeros, and succeeds if the relative error is
below $10^{-4}$. For Gaussian matrices and large $N$, basis pursuit succeeds below Donoho and Tanner's curve

$$\rho(\delta) = \max_{z \ge 0} \frac{1 - \kappa\, m(z)/\delta}{1 + z^2 - \kappa\, m(z)},
\qquad m(z) = (1 + z^2)\,\Phi(-z) - z\,\varphi(z),$$

with $\kappa = 2$ for signed signals, and $\kappa = 1$ when signal and solver are non-negative.
The fitted line is where a logistic regression in each column gives 50%.
With few measurements it lies a little above the curve, and it closes in as $N$ grows.
Trials in which the solver itself fails are counted apart, and left out of the rates.
""")
