"""The frame that every page shares: heading, figures, tables and messages."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from pages._ui.components import mount, read_assets
from sparse_core.errors import InputError
from sparse_core.figures.theme import PLOTLY_CONFIG
from sparse_core.text import escape_markdown, to_safe_csv

_CONFIG = PLOTLY_CONFIG | {"displayModeBar": False}


def apply_shared_style() -> None:
    st.html(f"<style>{read_assets('page.css')}</style>")


def show_page_header(title: str, purpose: str) -> None:
    """The page's name, and the one sentence that says what it shows."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        st.title(title, anchor=False, width="content")
        st.markdown(purpose, width="content")


def show_mathematics(text: str) -> None:
    st.expander("The mathematics").markdown(text)


def show_figure(figure: go.Figure, key: str, **options: Any) -> Any:
    """Draw a figure with buttons that save it as `key`.svg or .png. `options` go to `st.plotly_chart`."""
    layout = figure.layout
    name = layout.title.text or f"{layout.yaxis.title.text} against {layout.xaxis.title.text}"
    with st.container(key=f"still_{key}", gap=None):
        chart = st.plotly_chart(figure, key=key, theme=None, config=_CONFIG, alt=name, **options)
        mount("still", f"{key}_tools", {"name": key, "height": layout.height, "size": layout.font.size})
    return chart


def download_table(
    table: pd.DataFrame | Callable[[], pd.DataFrame], name: str, label: str = "Download CSV"
) -> None:
    st.download_button(
        label,
        lambda: to_safe_csv(table() if callable(table) else table),
        file_name=f"{name}.csv",
        mime="text/csv",
        key=f"download_{name}",
        on_click="ignore",
        icon=":material/download:",
        type="tertiary",
    )


def show_table(
    table: pd.DataFrame, name: str, column_config: Mapping[str, Any] | None = None, **options: Any
) -> None:
    """Draw a table above its download, with five significant digits. `options` go to `st.dataframe`."""
    columns: dict[str, Any] = {}
    for column, values in table.items():
        kind = st.column_config.NumberColumn(format="%.5g") if values.dtype.kind == "f" else {}
        # A symbol, such as f or λ, keeps its case.
        heading = re.sub("^[a-z](?=[a-z])", lambda first: first[0].upper(), str(column))
        columns[str(column)] = {**kind, **(column_config or {}).get(str(column), {}), "label": heading}
    st.dataframe(table, column_config=columns, **{"hide_index": True, "placeholder": "—", **options})
    download_table(table, name)


def show_warnings(notices: Iterable[str]) -> None:
    for notice in notices:
        st.warning(escape_markdown(notice), icon=":material/warning:")


def show_error(error: Exception) -> None:
    # The message may quote a visitor's column name, which must not be read as Markdown.
    st.error(escape_markdown(str(error)), icon=":material/error:")


@contextmanager
def show_input_errors() -> Iterator[None]:
    """Show an `InputError` from the block as a message at this place, and carry on after it."""
    try:
        yield
    except InputError as error:
        show_error(error)
