"""Page: choose the data, and see and correct how it was understood."""

import streamlit as st

from pages._ui.dataset import UPLOAD_KEY, show_data_controls, show_revision_notices
from pages._ui.layout import download_table, show_figure, show_page_header
from pages._ui.preview import describe_dataset, show_preview
from pages._ui.roles import Selection, show_roles_editor
from pages._ui.runtime.cache import get_or_compute
from pages._ui.upload import show_notices, show_reading_controls
from sparse_core.data.editing import summarise_columns
from sparse_core.data.examples import EXAMPLES
from sparse_core.figures.data import build_correlation_figure

show_page_header("Data", "Choose an example, make a problem with a known answer, or upload your own file.")
with st.sidebar:
    choice = show_data_controls(detailed=True)
dataset = choice.dataset
selection = choice.selection or Selection(dataset.table, dataset.roles, dataset.roles)
show_revision_notices(selection)

with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown(describe_dataset(dataset), width="stretch")
    st.page_link("pages/lasso_path.py", label="**Fit the LASSO →**")
if choice.upload:
    show_reading_controls(choice.upload, UPLOAD_KEY)

height = 213 if choice.upload else 248
left, right = st.columns(2)
with left:
    st.caption(
        "Double-click a role or a type, or press Enter on it, to change it."
        if choice.selection
        else "The columns"
    )
    show_roles_editor(selection, height, disabled=choice.selection is None)
with right:
    rows, columns = selection.table.frame.shape
    st.caption(f"The first of {rows:,} rows and {columns:,} columns as read, by line of the file.")
    show_preview(selection.table, height)

left, right = st.columns(2)
with left:
    show_figure(
        get_or_compute("first look", dataset.key, lambda _: build_correlation_figure(dataset)),
        "data_first_look",
    )
with right:
    st.markdown("**What was left out or changed**")
    notices = dataset.notices if dataset.table.digest == selection.table.digest else selection.table.notices
    show_notices(notices or ["Nothing. Every row and column is used as it stands."])
    if dataset.example:
        st.caption(f"Source: {EXAMPLES[dataset.example].credit}.")
    with st.container(horizontal=True):
        download_table(selection.table.frame, "table", "Table as read")
        download_table(lambda: summarise_columns(selection.table, selection.roles), "columns", "Roles")
        download_table(
            get_or_compute("account", dataset.key, lambda _: dataset.full_account()),
            "account",
            "Full account",
        )
