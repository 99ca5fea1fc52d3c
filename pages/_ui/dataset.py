"""The choice of data, which follows the visitor from page to page."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import streamlit as st

from pages._ui.layout import show_input_errors, show_warnings
from pages._ui.roles import Selection, get_stored_selection, show_role_controls
from pages._ui.runtime.cache import get_or_compute
from pages._ui.upload import Upload, show_notices, upload_file
from pages._ui.upload import upload_table as upload_table
from pages._ui.widgets import bind_to_url
from sparse_core.data.dataset import Dataset, default_roles, prepare
from sparse_core.data.examples import (
    EXAMPLES,
    example_table,
    get_example_roles,
    load_example,
    prepare_example,
    synthetic_dataset,
)
from sparse_core.errors import InputError
from sparse_core.text import format_code_span

SYNTHETIC, UPLOAD = "Synthetic", "Your own file"
UPLOAD_KEY = "data_file"
_SOURCES = {example.label: name for name, example in EXAMPLES.items()}
_SOURCES |= {SYNTHETIC: "synthetic", UPLOAD: "upload"}
_LABELS = {source: label for label, source in _SOURCES.items()}
_SYNTHETIC_CELLS = 2_000_000
_STYLE = """<style>
.st-key-data_file section { padding: 0.2rem; min-height: 0; }
.st-key-data_file :has(> [data-testid="stFileUploaderDropzoneInstructions"]) {
    flex-flow: row nowrap; align-items: center; gap: 0.6rem;
}
.st-key-data_file [data-testid="stFileUploaderDropzoneInstructions"] { align-self: center; }
.st-key-data_file [data-testid="stFileUploaderDropzoneInstructions"] span { font-size: 0; }
.st-key-data_file [data-testid="stFileUploaderDropzoneInstructions"] span::after {
    content: "CSV, Excel, SPSS…"; font-size: 0.85rem;
}
</style>"""


@dataclass(frozen=True)
class Choice:
    """`dataset` is the latest that worked. The rest is being worked on, and may not work yet."""

    dataset: Dataset
    selection: Selection | None
    upload: Upload | None


def _choose_synthetic_dataset() -> Dataset:
    def number(label: str, key: str, *bounds: Any, about: str | None = None) -> Any:
        options: dict[str, Any] = {"bind": "query-params", "persist_state": "session", "width": 110}
        return st.number_input(label, *bounds, key=key, help=about, **options)

    with st.container(horizontal=True, gap="xsmall"):
        rows = number("Rows", "rows", 10, 1000, 100, 10)
        columns = number("Columns", "columns", 2, 10_000, 50, 10)
        settings = (
            rows,
            columns,
            number("Sparsity", "sparsity", 0, 200, 5, about="How many columns truly affect the response."),
            number(
                "Noise",
                "noise",
                0.0,
                20.0,
                2.0,
                0.5,
                about="Its standard deviation. True effects are 1 to 3.",
            ),
            number("Correlation", "correlation", 0.0, 0.99, 0.3, 0.1, about="Between neighbouring columns."),
            number("Seed", "data_seed", 0, 9999, 0),
        )
    if rows * columns > _SYNTHETIC_CELLS:
        raise InputError(f"Rows times columns may be at most {_SYNTHETIC_CELLS:,} here. Lower one of them.")
    return get_or_compute("synthetic", settings, lambda _: synthetic_dataset(*settings))


def _get_selection(source: str, upload: Upload) -> Selection | None:
    if source in EXAMPLES:
        return get_stored_selection(source, example_table(source), lambda: get_example_roles(source))
    if source == "upload" and (table := upload.table):
        return get_stored_selection(source, table, lambda: default_roles(table))
    return None


def _prepare_selection(source: str, selection: Selection, name: str) -> Dataset:
    table, roles = selection.table, selection.roles
    if source not in EXAMPLES:
        return get_or_compute("prepared", (table.digest, roles, name), lambda _: prepare(table, roles, name))
    if roles == selection.defaults:
        return load_example(source)
    return get_or_compute("prepared example", (source, roles), lambda _: prepare_example(source, roles))


def _load_default_dataset(default: str) -> Dataset:
    return load_example(default) if default in EXAMPLES else synthetic_dataset()


def show_data_controls(default: str = "diabetes", detailed: bool = False) -> Choice:
    """The chooser. With `detailed`, an example shows the widgets for its roles, as an upload always does."""
    st.html(_STYLE)
    label = st.selectbox(
        "Data",
        _SOURCES,
        index=None,
        placeholder=_LABELS[default],
        persist_state="session",
        **bind_to_url("data"),
    )
    source = _SOURCES[label] if label else default
    upload = upload_file(
        "Upload a data file",
        UPLOAD_KEY,
        on_file=lambda: st.session_state.update(data=UPLOAD),
        label_visibility="collapsed",
    )
    status = st.empty()
    selection, dataset = _get_selection(source, upload), None
    with show_input_errors():
        if source == "synthetic":
            dataset = _choose_synthetic_dataset()
        elif selection:
            is_changed = selection.roles != selection.defaults
            if detailed or is_changed or source == "upload":
                show_role_controls(selection)
            if is_changed:
                st.button(
                    "Restore the default roles",
                    on_click=selection.reset,
                    icon=":material/undo:",
                    type="tertiary",
                )
            dataset = _prepare_selection(source, selection, upload.name)
    is_stale = dataset is None or (source == "upload" and upload.error is not None)
    dataset = dataset or st.session_state.get("_dataset") or _load_default_dataset(default)
    st.session_state["_dataset"] = dataset
    if is_stale or (dataset.uploaded and st.session_state[UPLOAD_KEY] is None):
        status.caption(f"{'Still showing' if is_stale else 'Showing'} {format_code_span(dataset.name)}")
    return Choice(dataset, selection, upload if source == "upload" and upload.data else None)


def show_revision_notices(selection: Selection | None) -> None:
    if selection and selection.notices:
        show_warnings([" ".join(selection.notices)])


def choose_dataset(default: str = "diabetes", families: Collection[str] | None = None) -> Dataset:
    """The visitor's data, chosen in the sidebar.

    `default`, an example or "synthetic", stands in until they choose data of one of the `families`.
    """
    with st.sidebar:
        choice = show_data_controls(default)
        dataset = choice.dataset
        if families and dataset.family not in families:
            st.info(f"This view needs a {' or '.join(families)} response, so it shows {_LABELS[default]}.")
            return _load_default_dataset(default)
        if dataset.uploaded and dataset.notices:
            with st.expander(f"Notes on your data ({len(dataset.notices)})"):
                show_notices(dataset.notices)
                st.caption("The Data page sets how the file is read, and each column's role.")
    show_revision_notices(choice.selection)
    return dataset
