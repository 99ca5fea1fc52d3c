"""A visitor's own file, kept for them alone across page switches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages._ui.layout import show_error
from pages._ui.runtime.upload_budget import Reservation
from sparse_core.errors import InputError
from sparse_core.io.formats import ENCODINGS, FILE_SUFFIXES
from sparse_core.io.reading import read_table
from sparse_core.io.separators import SEPARATORS
from sparse_core.io.table import LIMITS, Table
from sparse_core.text import format_code_span


@dataclass
class Upload:
    """The latest file, and the latest that could be read: `table` and `name` outlive a file that fails."""

    data: bytes = b""
    file_name: str = ""
    overrides: dict[str, Any] = field(default_factory=dict)
    error: InputError | None = None
    table: Table | None = None
    name: str = ""
    readings: int = 0
    reservation: Reservation = field(default_factory=Reservation)

    def read(self, **overrides: Any) -> None:
        self.overrides = {option: value for option, value in overrides.items() if value is not None}
        self.readings += 1
        try:
            table = read_table(self.data, **overrides)
            self.reservation.accept_table(int(table.frame.memory_usage(deep=True).sum()))
            self.table, self.name, self.error = table, self.file_name, None
        except InputError as error:
            self.error = InputError(str(error))  # Without the traceback, whose frames hold the whole file.

    def read_new_file(self) -> None:
        """Detect the options again, but stay on the previous sheet if the new workbook has it."""
        previous_sheet = self.table.dialect.sheet if self.table else None
        self.read()
        dialect = self.table.dialect if self.table and not self.error else None
        if dialect and previous_sheet in dialect.sheets and previous_sheet != dialect.sheet:
            self.read(sheet=previous_sheet)


def upload_file(label: str, key: str, on_file: Callable[[], None] = lambda: None, **options: Any) -> Upload:
    """An uploader above its error. `options` go to `st.file_uploader`."""
    upload: Upload = st.session_state.setdefault(f"_upload_{key}", Upload())

    def receive() -> None:
        if isinstance(file := st.session_state[key], UploadedFile):
            try:
                upload.data, upload.file_name = upload.reservation.accept_file(file), file.name
            except InputError as error:
                upload.data, upload.error = b"", InputError(str(error))
                return
            upload.read_new_file()
            on_file()
        elif file is None:
            # Replacing a file removes it first, so its table must stay in case the next one fails.
            upload.data, upload.error, upload.reservation.file_size = b"", None, 0

    st.file_uploader(label, type=FILE_SUFFIXES, key=key, on_change=receive, help=LIMITS, **options)
    if upload.error:
        show_error(upload.error)
    return upload


def show_reading_controls(upload: Upload, key: str) -> None:
    """How the file was understood, in widgets that override it."""
    found = vars(upload.table.dialect) if upload.table and not upload.error else {}
    shown = found | upload.overrides

    def setting(option: str) -> dict[str, Any]:
        readings = upload.readings
        widget = f"{key}_{option}_{readings}"

        def override() -> None:
            # The browser may still send the values of an earlier reading, along with a new file.
            value = st.session_state[widget]
            if upload.readings == readings and value != shown.get(option):
                upload.read(**upload.overrides | {option: value})

        return {"key": widget, "placeholder": "automatic", "width": 150, "on_change": override}

    def choose(label: str, option: str, labels: dict[str, str], **options: Any) -> None:
        index = list(labels).index(shown[option]) if shown.get(option) in labels else None
        st.selectbox(label, labels, index, labels.__getitem__, **setting(option), **options)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if sheets := found.get("sheets"):
            choose("Sheet", "sheet", {sheet: sheet for sheet in sheets})
        elif is_text := not found or found["encoding"]:
            choose("Encoding", "encoding", ENCODINGS, help="Try another if names look garbled.")
            choose("Separator", "separator", SEPARATORS)
        if sheets or is_text:
            choose("Decimal mark", "decimal", {".": "point (1.5)", ",": "comma (1,5)"})
            about = "The line that holds the names, or 0 if there is none."
            st.number_input(
                "Header row", 0, 1000, shown.get("header_row"), help=about, **setting("header_row")
            )
        if shown.get("keep_sentinels") or (upload.table and upload.table.sentinels):
            arguments = setting("keep_sentinels")
            about = "Keep values such as −999 as numbers, instead of reading them as missing."
            st.checkbox(
                "Keep sentinels",
                bool(shown.get("keep_sentinels")),
                arguments["key"],
                about,
                arguments["on_change"],
            )
        if upload.overrides:
            st.button("Detect again", key=f"{key}_detect", on_click=upload.read, type="tertiary")


def show_notices(notices: Sequence[str]) -> None:
    items = "".join(f'<li style="font-size: 0.9rem">{escape(notice)}</li>' for notice in notices)
    st.html(f'<ul style="margin: 0; padding: 0 0 0 1.1rem; overflow-wrap: anywhere">{items}</ul>')


def upload_table(label: str, key: str) -> Table | None:
    """An uploader with its errors, notices and overrides. The table is None until a file has been read."""
    upload = upload_file(label, key)
    if not upload.data and not upload.error:
        return None
    if upload.table and (upload.error or st.session_state[key] is None):
        st.caption(f"Using {format_code_span(upload.name)}")
    if upload.data:
        notices = upload.table.notices if upload.table and not upload.error else ()
        with st.expander("How the file was read", expanded=bool(notices)):
            show_notices(notices)
            show_reading_controls(upload, key)
    return upload.table
