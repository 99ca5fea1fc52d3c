"""Page: pictures recovered from few pixels or frequencies."""

import streamlit as st

from pages._ui.images import choose_picture, choose_prior, choose_sampling, show_reason_tab, show_recovery_tab
from pages._ui.layout import show_mathematics, show_page_header
from pages._ui.widgets import show_open_tab

show_page_header("Images", "A picture comes back from a small share of its pixels or frequencies.")
with st.sidebar:
    picture_key, picture = choose_picture()
    sampling_key, sampling = choose_sampling(picture.shape)
    prior = choose_prior()

views = {
    "Recovery": lambda: show_recovery_tab((picture_key, sampling_key, prior), picture, sampling, prior),
    "Why it works": lambda: show_reason_tab(picture),
}
show_open_tab(views, "im_tab")

show_mathematics(r"""
$A$ keeps some pixels or some Fourier coefficients, and $y = Ax$. The naive picture is $A^{*}y$.
The sparse one agrees with every measurement and is otherwise as simple as possible:

$$\min_x \sum_{ij} \|(\nabla x)_{ij}\|_2 \quad\text{or}\quad \min_x \|Wx\|_1
\qquad\text{subject to } Ax = y,$$

where $W$ is an orthonormal wavelet or cosine transform. Neither $A$ nor $W$ is ever stored as a matrix.
Recovery works best when measurements and basis are unlike: pixels with cosines, frequencies with edges.
""")
