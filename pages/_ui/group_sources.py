"""Where the group lasso's groups come from, and the table in which they are edited."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages._ui.layout import download_table, show_input_errors
from pages._ui.runtime.cache import get_or_compute
from pages._ui.upload import upload_file
from pages._ui.widgets import bind_to_url
from sparse_core.data import grouping as sources
from sparse_core.data.dataset import Dataset
from sparse_core.data.grouping import Grouping
from sparse_core.errors import InputError

_KEY = "group_source"
_AUTOMATIC, _EDITED, _DISCOVERED = "Automatic", "The editable table", "The discovery page"


def _get_automatic_groups(dataset: Dataset) -> Grouping:
    how, grouping = get_or_compute(
        "automatic_groups", dataset.key, lambda _: sources.choose_automatic_groups(dataset)
    )
    st.caption(f"Columns are grouped {how}.")
    return grouping


def _choose_correlation_groups(dataset: Dataset) -> Grouping:
    count = st.number_input("Number of groups", 2, 200, 4, **bind_to_url("group_count"))
    return get_or_compute(
        "correlated_groups", (dataset.key, count), lambda _: sources.group_by_correlation(dataset, count)
    )


def _choose_block_groups(dataset: Dataset) -> Grouping:
    size = st.number_input("Columns in a group", 2, 100, 5, **bind_to_url("group_size"))
    return sources.group_in_blocks(dataset, size)


def _choose_uploaded_groups(dataset: Dataset) -> Grouping | None:
    table = upload_file("A row for each variable: variable, group and optionally weight", "group_file").table
    return sources.parse_group_table(dataset, table.frame) if table else None


def _get_discovered_groups(dataset: Dataset) -> Grouping:
    found = st.session_state.get("discovered_groups")
    if not found:
        raise InputError("No groups have been discovered yet. Find some on the group discovery page.")
    known = {*dataset.names, *dataset.column_groups}
    members = {
        label: [name for name in names if name != dataset.response]
        for label, names in found["groups"].items()
    }
    if not any(name in known for names in members.values() for name in names):
        raise InputError(
            f"The discovered groups are of other variables than those of {dataset.name}. "
            "Choose data with the same column names."
        )
    return sources.resolve_named_groups(
        dataset, {label: names for label, names in members.items() if names}, found["weights"]
    )


def _get_edited_groups(dataset: Dataset) -> Grouping | None:
    st.caption("Edit it in the Groups tab.")
    key, grouping = st.session_state.get("_edited_groups", (None, None))
    return grouping if key == dataset.key else None


_SOURCES: dict[str, Callable[[Dataset], Grouping | None]] = {
    _AUTOMATIC: _get_automatic_groups,
    "Shared name prefixes": sources.group_by_prefix,
    "Levels of a category": sources.group_by_category,
    "Correlated columns": _choose_correlation_groups,
    "Neighbouring columns": _choose_block_groups,
    _EDITED: _get_edited_groups,
    "An uploaded file": _choose_uploaded_groups,
    _DISCOVERED: _get_discovered_groups,
}


def choose_groups(dataset: Dataset) -> Grouping:
    """The visitor's groups, chosen in the sidebar. The last good ones outlive a source that fails."""
    found = st.session_state.get("discovered_groups")
    if found is not st.session_state.get("_discovered_seen"):
        st.session_state.update({"_discovered_seen": found, _KEY: _DISCOVERED})
    with st.sidebar:
        source = st.selectbox(
            "Groups from",
            list(_SOURCES),
            persist_state="session",
            **bind_to_url(
                _KEY, "A column in no group is a group of its own. The Groups tab shows and edits them."
            ),
        )
        key, grouping = st.session_state.get("_groups", (None, None))
        grouping = grouping if key == dataset.key else None
        with show_input_errors():
            grouping = _SOURCES[source](dataset) or grouping
        grouping = grouping or _get_automatic_groups(dataset)
        if all(len(group) == 1 for group in grouping.groups):
            st.caption("Every column stands alone here, so the group lasso is the LASSO.")
    st.session_state["_groups"] = (dataset.key, grouping)
    return grouping


def show_editor_panel(dataset: Dataset, grouping: Grouping) -> None:
    table = sources.build_grouping_table(dataset, grouping)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        columns = {"weight": st.column_config.NumberColumn(min_value=0.0, help="Blank means √size.")}
        options: Any = {"num_rows": "dynamic", "hide_index": True, "height": 420, "placeholder": ""}
        edited = st.data_editor(table, column_config=columns, key=f"group_editor_{hash(grouping)}", **options)
    with right:
        st.markdown(
            "Each row puts a variable in a group.\n"
            "- Add a row to put a variable in a second group.\n"
            "- Clear the group to leave a variable on its own.\n"
            "- A larger **weight** makes a group enter later; 0 forces it in. Blank means √size."
        )

        def use(chosen: Grouping) -> None:
            st.session_state.update({"_edited_groups": (dataset.key, chosen), _KEY: _EDITED})

        with show_input_errors():
            wanted = sources.parse_group_table(dataset, edited)
            st.button(
                "Use these groups",
                type="primary",
                on_click=use,
                args=(wanted,),
                disabled=edited.equals(table),
            )
        download_table(table, "groups")
