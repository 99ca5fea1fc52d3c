"""Widgets for the roles of a table's columns. They hold a visitor's names, so none enters the address."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from pages._ui.runtime.cache import get_or_compute
from sparse_core.data.editing import ROLE_NAMES, summarise_columns, with_role, with_type
from sparse_core.data.revisions import RoleSnapshot, carry_over_roles
from sparse_core.data.roles import Roles
from sparse_core.io.table import Table
from sparse_core.model.families import FAMILIES

_FAMILIES = {"automatic": "Automatic"} | {name: family.label for name, family in FAMILIES.items()}
_MOST_LISTED = 300
_MAX_SNAPSHOTS = 5


@dataclass
class Selection:
    """A table, and the roles that this visitor has given its columns."""

    table: Table
    roles: Roles
    defaults: Roles
    # What changed when the roles were carried over from an earlier version of the file.
    notices: tuple[str, ...] = ()
    # The roles of earlier uploads, latest first, so that a wrong file in between loses nothing.
    history: tuple[RoleSnapshot, ...] = ()

    def reset(self) -> None:
        self.roles, self.notices = self.defaults, ()


def _replace_table(previous: Selection, table: Table, defaults: Roles) -> Selection:
    history = (RoleSnapshot.from_table(previous.table, previous.roles), *previous.history)[:_MAX_SNAPSHOTS]
    snapshot = next((snapshot for snapshot in history if snapshot.is_version_of(table)), None)
    roles, notices = carry_over_roles(snapshot, table) if snapshot else (defaults, [])
    # Other read options give other rows and columns on purpose.
    is_same_file = previous.table.content == table.content
    return Selection(table, roles, defaults, () if is_same_file else tuple(notices), history)


def get_stored_selection(source: str, table: Table, defaults: Callable[[], Roles]) -> Selection:
    """The visitor's roles for `table`. They are kept by name when a corrected file replaces it."""
    selections = st.session_state.setdefault("_selections", {})
    if source not in selections:
        roles = defaults()
        selections[source] = Selection(table, roles, roles)
    elif selections[source].table is not table:
        selections[source] = _replace_table(selections[source], table, defaults())
    return selections[source]


def find_selection(table: Table) -> Selection | None:
    selections = st.session_state.get("_selections", {}).values()
    return next((selection for selection in selections if selection.table.digest == table.digest), None)


def bind_role(selection: Selection, key: str, value: Any, change: Callable[[Any], Roles]) -> dict[str, Any]:
    """Arguments for a widget that shows `value`, and changes the roles when it is used."""
    key = f"{key}_{selection.table.digest}"
    st.session_state[key] = value

    def update() -> None:
        if st.session_state[key] != value:
            selection.roles, selection.notices = change(st.session_state[key]), ()

    return {"key": key, "on_change": update}


def show_role_controls(selection: Selection) -> None:
    """The response, and folded away, the predictors, the family and what to do about gaps."""
    table, roles = selection.table, selection.roles

    def set_response(name: str) -> Roles:
        return with_role(table, selection.roles, name, "response")

    def set_predictors(names: list[str]) -> Roles:
        forced = tuple(name for name in roles.forced if name in names)
        return replace(selection.roles, predictors=tuple(names), forced=forced)

    def set_family(family: str) -> Roles:
        return replace(selection.roles, family=None if family == "automatic" else family, positive_class=None)

    def set_drop(drop: bool) -> Roles:
        return replace(selection.roles, drop_missing=drop)

    st.selectbox(
        "Response",
        table.kinds,
        help="The column to predict.",
        **bind_role(selection, "data_response", roles.response, set_response),
    )
    with st.expander("Predictors, family and gaps"):
        special = roles.special.values()
        others = [name for name in table.kinds if name not in special]
        if len(others) <= _MOST_LISTED:
            chosen = [name for name in others if name in roles.predictors]
            st.multiselect(
                "Predictors", others, **bind_role(selection, "data_predictors", chosen, set_predictors)
            )
        else:
            st.caption("Choose among this many predictors in the list of columns on the Data page.")
        st.selectbox(
            "Family",
            _FAMILIES,
            format_func=_FAMILIES.__getitem__,
            help="Automatic takes text or two values as classes, and the rest as numbers.",
            **bind_role(selection, "data_family", roles.family or "automatic", set_family),
        )
        st.toggle(
            "Drop rows with gaps",
            help="Otherwise a gap takes the median of the training rows, or becomes a level of its own.",
            **bind_role(selection, "data_drop", roles.drop_missing, set_drop),
        )


def show_roles_editor(selection: Selection, height: int, disabled: bool = False) -> None:
    """Every column with its role and type, both of which can be changed in place."""
    table = selection.table
    summary = get_or_compute(
        "columns", (table.digest, selection.roles), lambda _: summarise_columns(table, selection.roles)
    )

    def pending(key: str) -> list[tuple[str, str, str]]:
        edits = st.session_state.get(key, {}).get("edited_rows", {})
        return [
            (summary.at[row, "Column"], field, value)
            for row, fields in edits.items()
            for field, value in fields.items()
            if value != summary.at[row, field]
        ]

    def apply() -> None:
        for name, field, value in pending(key):
            change = with_role if field == "Role" else with_type
            selection.roles = change(table, selection.roles, name, value)

    def current_key() -> str:
        return f"data_roles_{table.digest}_{st.session_state.setdefault('_roles_version', 0)}"

    # The editor keeps drawing its edits over the table. Start a new one once they no longer hold.
    if pending(current_key()):
        st.session_state["_roles_version"] += 1
    key = current_key()
    about = (
        "Forced in: never penalised. Weights: how much each row counts. Offset: added to the prediction as "
        "it is, such as the log of an exposure. Same fold: rows that share a value are held out together. "
        "Time: later rows are predicted from earlier ones."
    )
    st.data_editor(
        summary,
        key=key,
        on_change=apply,
        height=height,
        hide_index=True,
        disabled=disabled or ["Column", "Gaps", "Note"],
        column_order=[field for field in summary if summary[field].astype(bool).any()],
        column_config={
            "Role": st.column_config.SelectboxColumn(options=ROLE_NAMES, required=True, help=about),
            "Type": st.column_config.SelectboxColumn(options=("number", "category", "date"), required=True),
        },
    )
