"""What Streamlit's widgets leave undone in reading the address."""

import math

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

_LONGEST_VALUE = 2000


def _is_oversized(value: str) -> bool:
    """An integer box raises on an infinite value, and a text box would keep the start of a long one."""
    try:
        return len(value) > _LONGEST_VALUE or math.isinf(float(value))
    except ValueError:
        return False


def read_address() -> bool:
    """Settle where the controls start. True after Back, Forward or a course link, which set them all."""
    context = get_script_run_ctx()
    assert context is not None
    # `st.query_params` can neither edit a widget's parameter nor change what the widgets start from.
    with context.session_state.query_params() as address:
        if context.is_history_navigation:
            # Streamlit has dropped the keys that the previous page also used, such as the choice of data.
            address.populate_from_query_string(context.query_string)
            address.update()  # Sends them back to the address bar.
            for key in st.session_state:
                if str(key).startswith("_live_"):
                    st.session_state[key].update(chosen={}, is_arriving=True)
        for key in [key for key in address if any(map(_is_oversized, address.get_all(key)))]:
            address.remove_param(key)
        address.set_initial_query_params_from_current()
    return context.is_history_navigation
