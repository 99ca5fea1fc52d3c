"""The scripts and style sheets that run in the browser."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

_SOURCES = {
    "control": (["shared.js", "control.js"], ["control.css"]),
    "views": (["shared.js", "tools.js", "patch.js", "views.js"], ["views.css"]),
    "exact": (["shared.js", "exact.js"], []),
    "still": (["tools.js", "still.js"], []),
}


@cache
def read_assets(*names: str) -> str:
    directory = Path(__file__).parent / "live_assets"
    return "\n".join((directory / name).read_text(encoding="utf-8") for name in names)


def mount(kind: str, key: str, data: object, **callbacks: Any) -> None:
    script, style = (read_assets(*names) or None for names in _SOURCES[kind])
    component = st.components.v2.component(f"live_{kind}", js=script, css=style, isolate_styles=False)
    component(key=key, data=data, **callbacks)
