"""The line above a result that says what is predicted and how it is validated, and its controls."""

from dataclasses import replace

import numpy as np
import streamlit as st

from pages._ui.layout import show_warnings
from pages._ui.roles import Selection, bind_role, find_selection
from sparse_core.analysis import Analysis
from sparse_core.analysis.verdict import describe_missing_gain
from sparse_core.data.dataset import Dataset
from sparse_core.data.roles import Roles
from sparse_core.data.validation import FORWARD, GROUPED, SCHEMES, resolve_scheme
from sparse_core.messages import quote_name
from sparse_core.text import escape_markdown

_SCHEME_HELP = (
    "Random suits independent rows. Grouped holds out all rows of a subject together. Forward predicts later "
    "rows from earlier ones. Auto chooses from the data."
)
_GAP_HELP = "Times left out between training and test rows. For a forecast h steps ahead, use h − 1."


def _show_scheme_controls(selection: Selection, dataset: Dataset) -> None:
    roles, scheme = selection.roles, resolve_scheme(selection.roles)

    def set_scheme(chosen: str) -> Roles:
        fold, time = roles.fold if chosen == GROUPED else None, roles.time if chosen == FORWARD else None
        return replace(selection.roles, validation=chosen, fold=fold, time=time)

    def set_column(name: str | None) -> Roles:
        if scheme == GROUPED:
            return replace(selection.roles, validation=scheme, fold=name)
        return replace(selection.roles, validation=scheme, time=name)

    st.radio(
        "Validation",
        SCHEMES,
        format_func=str.capitalize,
        horizontal=True,
        help=_SCHEME_HELP,
        **bind_role(selection, "data_validation", scheme, set_scheme),
    )
    if scheme in (GROUPED, FORWARD):
        column = roles.fold if scheme == GROUPED else roles.time
        st.selectbox(
            "Group column" if scheme == GROUPED else "Time column",
            [name for name in selection.table.kinds if name == column or name not in roles.special.values()],
            index=None,
            placeholder="Find it automatically",
            help="A column that is chosen here is not a predictor.",
            **bind_role(selection, f"data_{scheme}_column", column, set_column),
        )
    if dataset.validation.scheme == FORWARD:
        st.number_input(
            "Gap",
            min_value=0,
            max_value=1000,
            help=_GAP_HELP,
            **bind_role(
                selection,
                "data_gap",
                roles.validation_gap,
                lambda gap: replace(selection.roles, validation_gap=gap),
            ),
        )


def _show_positive_class_control(selection: Selection, dataset: Dataset) -> None:
    st.selectbox(
        "Model the odds of",
        [str(label) for label in np.unique(dataset.y)],
        **bind_role(
            selection,
            "data_positive_class",
            str(dataset.positive_class),
            lambda label: replace(selection.roles, positive_class=label),
        ),
    )


def _show_validation(dataset: Dataset, is_validated: bool) -> None:
    """Draw the line, with a button that opens the controls unless the data are synthetic."""
    sentence = dataset.validation.description if is_validated else "Not validated."
    if dataset.positive_class is not None:
        other = next(label for label in np.unique(dataset.y) if label != dataset.positive_class)
        sentence = f"Odds are of {quote_name(dataset.positive_class)} against {quote_name(other)}. {sentence}"
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="validation_line"):
        st.caption(escape_markdown(sentence), width="content")
        if selection := find_selection(dataset.table):
            with st.popover("Change", type="tertiary"):
                _show_scheme_controls(selection, dataset)
                if dataset.positive_class is not None and dataset.response == selection.roles.response:
                    _show_positive_class_control(selection, dataset)


def show_analysis_context(analysis: Analysis) -> None:
    """Draw the line, and below it whatever makes the whole path unreliable."""
    with st.container(key="analysis_context"):
        _show_validation(analysis.dataset, analysis.cv is not None)
        show_warnings(analysis.dataset.priority_notices)
        show_warnings(describe_missing_gain(analysis) if analysis.cv else analysis.notices[:1])
