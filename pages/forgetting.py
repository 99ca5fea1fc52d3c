"""Page: a neural network that forgets the connections it does not need."""

import streamlit as st

from pages._ui.forgetting import choose_lesson
from pages._ui.layout import show_mathematics, show_page_header, show_table
from pages._ui.live import live_lambda, live_views
from sparse_core.figures.forgetting import build_forgetting_sweep, build_forgetting_views
from sparse_core.text import escape_markdown

show_page_header(
    "Forgetting networks", "The LASSO's penalty on a network's weights cuts the connections it can spare."
)
lesson = choose_lesson()
live = live_lambda(
    "fg", lesson.key, lambda: build_forgetting_sweep(lesson.study, lesson.caption), scope=lesson.key
)
live_views(live, "networks", lambda: build_forgetting_views(lesson.study, lesson.names, lesson.response))
st.caption(escape_markdown(" ".join(lesson.notes())))

pair = lesson.study.at(live.lam, live.values["epoch"])
inputs, weights = st.columns(2)
with inputs:
    st.markdown("**Inputs**", help="Influence sums |product of the weights| over every route to an output.")
    show_table(lesson.inputs_table(pair), "network_inputs")
with weights:
    st.markdown("**Weights that forgetting left**", help="On standardised inputs. Every zero is exact.")
    show_table(lesson.weights_table(pair), "network_weights")

show_mathematics(r"""
Both networks compute $V \tanh(W x + b) + c$ from standardised inputs. From the same start they minimise

$$\text{mean loss} + \lambda \sum |w| \quad\text{(forgetting)} \qquad\text{or}\qquad
\text{mean loss} + \tfrac{\lambda}{2} \sum w^2 \quad\text{(weight decay)}.$$

Ishikawa's forgetting term is a Laplace prior on the weights. Each step takes the same amount off every
weight and stops at zero, so a connection that the data do not renew dies. Weight decay takes off a *share*
of each weight, which leaves it small but alive.
""")
