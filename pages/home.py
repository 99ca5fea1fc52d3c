"""Page: what sparsity buys, and where to start."""

import streamlit as st

from pages._ui.layout import show_page_header
from pages._ui.live import live_lambda, live_views
from pages.lessons.card import build_own_data_link, show_course_links
from pages.lessons.course import COURSE, REPRODUCTIONS
from sparse_core.figures.home import build_demonstration_sweep, build_demonstration_views

show_page_header(
    "Sparsity Explorer",
    "When few things matter, less data is enough, noise falls away, and the model can be read.",
)
live_views(live_lambda("home", None, build_demonstration_sweep), "demonstration", build_demonstration_views)

learn, analyse, reproduce = st.columns(3, border=True)
with learn:
    st.markdown(
        f"**Learn**  \nPredict, then see: {len(COURSE)} short lessons follow two papers from start to end."
    )
    show_course_links({"Start the first lesson": COURSE[0].link()}, primary=True)
with analyse:
    st.markdown(
        "**Analyse my data**  \nTake a CSV or Excel file to a sparse model, with checks and a report."
    )
    own = build_own_data_link()
    show_course_links({"Back to my data": own} if own else {"Upload a file": "./data"}, primary=True)
with reproduce:
    st.markdown("**Reproduce the papers**")
    for paper, links in REPRODUCTIONS.items():
        show_course_links(links, lead=paper)
