"""Results that one visitor's pages keep between interactions."""

from collections.abc import Callable, Hashable
from typing import Any

import streamlit as st

from pages._ui.runtime.progress import show_progress_bar
from sparse_core.parallel import Progress


@st.cache_resource(max_entries=64, show_spinner=False)
def _get_shared_entry(slot: str, key: str) -> list[Any]:
    """The place of one shared result, empty until a visitor has finished computing it."""
    return []


def get_or_compute[Result](
    slot: str,
    key: Hashable,
    compute: Callable[[Progress], Result],
    label: str = "Working…",
    shared: bool = False,
) -> Result:
    """The result for `key`, computed under a progress bar unless the slot holds it already.

    A slot holds one result and belongs to one visitor, so memory is bounded. A `shared` result also serves
    other visitors: it must come from examples and seeds alone, never change, and have a key with a full repr.
    `st.cache_data` would hash only a sample of a large input; put the data's digest in the key instead.
    """
    slots = st.session_state.setdefault("_remembered", {})
    # The bar's place is taken on every run: the browser rebuilds whatever changes place, even in mid-drag.
    placeholder = st.empty()
    if slot not in slots or slots[slot][0] != key:
        entry = _get_shared_entry(slot, repr(key)) if shared else []
        if not entry:
            with placeholder, show_progress_bar(label) as progress:
                entry[:] = [compute(progress)]
        slots[slot] = (key, entry[0])
    return slots[slot][1]
