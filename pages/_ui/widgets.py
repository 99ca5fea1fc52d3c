"""Widgets whose values the address keeps, so that a link restores them."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NotRequired, TypedDict

import streamlit as st

from pages._ui.layout import show_input_errors
from sparse_core.data.dataset import Dataset


class _Link(TypedDict):
    key: str
    bind: Literal["query-params"]
    help: NotRequired[str | None]


def bind_to_url(key: str, meaning: str | None = None) -> _Link:
    """The arguments that tie a widget to `?key=` and give it a tooltip. Never for anything uploaded."""
    return {"key": key, "bind": "query-params", "help": meaning}


def bind_to_url_unless_uploaded(key: str, dataset: Dataset) -> dict[str, Any]:
    """The arguments of a widget that holds a data set's names. Only shipped names may reach the address."""
    return {"key": key + dataset.key} if dataset.uploaded else {**bind_to_url(key)}


def choose(label: str, labels: Mapping[str, str], key: str, meaning: str | None = None) -> str:
    """One of the names in `labels`, each shown by its label."""
    return st.selectbox(label, list(labels), format_func=labels.__getitem__, **bind_to_url(key, meaning))


def show_seed_input(key: str, meaning: str = "Picks the random draw.", **options: Any) -> int:
    return st.number_input("Seed", 0, 9999, 0, **bind_to_url(key, meaning), **options)


def show_open_tab(views: Mapping[str, Callable[..., object]], key: str, *subject: object) -> None:
    """A tab for each view. Only the open one is computed, by calling it with `subject`."""
    tabs = st.tabs(list(views), key=key, on_change="rerun", bind="query-params")
    for tab, view in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab, show_input_errors():
                view(*subject)
