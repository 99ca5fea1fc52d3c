"""The dashboard's navigation."""

import streamlit as st

from pages._ui.layout import apply_shared_style, show_input_errors
from pages._ui.runtime.query_params import read_address
from pages._ui.runtime.server import lifespan, visit
from pages.lessons.card import show_lesson_card

SECTIONS = {
    "": [("home", "Home"), ("data", "Data")],
    "Regression": [
        ("lasso_path", "LASSO path"),
        ("bayes", "Bayesian view"),
        ("penalties", "Beyond L1"),
        ("forgetting", "Forgetting networks"),
    ],
    "Sensing": [
        ("recovery", "Sparse recovery"),
        ("phase_diagram", "Phase diagram"),
        ("images", "Images"),
        ("phase_retrieval", "Phase retrieval"),
    ],
    "Groups": [
        ("group_lasso", "Group lasso"),
        ("group_discovery", "Group discovery"),
    ],
}
TITLES = {name: title for entries in SECTIONS.values() for name, title in entries}


def main() -> None:
    # A Material icon, here or on a page, would be fetched from the network as the tab's icon.
    st.set_page_config(layout="wide", page_icon="🔷")
    apply_shared_style()
    pages = {
        section: [st.Page(f"pages/{name}.py", title=title, default=name == "home") for name, title in entries]
        for section, entries in SECTIONS.items()
    }
    page = st.navigation(pages, position="top")
    afresh = read_address()
    with show_input_errors(), visit(), show_lesson_card(page.url_path or "home", TITLES, afresh):
        page.run()


# Run as a plain script, a deep link to a fresh server would bypass this file for Streamlit's own page menu.
app = st.App(main, lifespan=lifespan)

if __name__ == "__main__":
    main()
