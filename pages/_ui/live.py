"""The live λ control, and the figures that follow it while it is dragged."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any
from uuid import uuid4

import streamlit as st
from plotly.io.json import to_json_plotly
from streamlit.components.v1 import declare_component

from pages._ui.components import mount
from pages._ui.layout import show_error
from pages._ui.runtime.cache import get_or_compute
from sparse_core.errors import InputError
from sparse_core.figures.live import LAMBDA, Slider, Sweep, View
from sparse_core.figures.live_tables import (
    build_control_tables,
    build_view_tables,
    compute_exact_readouts,
    compute_exact_views,
)


@dataclass(frozen=True)
class Live:
    """Where the visitor let go, and the exact solution there."""

    name: str
    sweep: Sweep
    token: str  # changes whenever the sweep does
    lam: float
    values: dict[str, float]  # of each slider
    state: Any


def _encode(**fields: Any) -> bytes:
    return to_json_plotly(fields).encode()


def _is_valid(sweep: Sweep, slider: Slider, value: Any) -> float | None:
    try:
        number = float(value)
    except TypeError, ValueError:
        return None
    low, high = sweep.bounds(slider)
    return number if math.isfinite(number) and low <= number <= high else None


def _get_chosen_values(
    name: str, sweep: Sweep, scope: Hashable
) -> tuple[dict[str, float], dict[str, Any], int]:
    """The values that the visitor has chosen, the record kept of them, and the last release's stamp."""
    kept = st.session_state.setdefault(
        f"_live_{name}", {"scope": scope, "chosen": {}, "is_arriving": True, "stamp": 0}
    )
    released = st.session_state.get(f"{name}_control", {}).get("released") or {}
    is_fresh = released.get("stamp", 0) > kept["stamp"]
    wanted = released["values"] if is_fresh else kept["chosen"]
    if kept["scope"] != scope:
        wanted = {}
        kept.update(scope=scope, chosen={}, stamp=max(kept["stamp"], released.get("stamp", 0)))
    chosen = {}
    for slider in sweep.controls:
        # Later on, a busy browser's address can be a release behind.
        linked = st.query_params.get(f"{name}_{slider.name}") if kept["is_arriving"] else None
        value = _is_valid(sweep, slider, wanted.get(slider.name) if is_fresh or linked is None else linked)
        if value is not None:
            chosen[slider.name] = value
    return chosen, kept, max(kept["stamp"], released.get("stamp", 0))


def _write_address(name: str, sweep: Sweep, chosen: dict[str, float]) -> None:
    for slider in sweep.controls:
        parameter = f"{name}_{slider.name}"
        if slider.name not in chosen:
            st.query_params.pop(parameter, None)
        elif st.query_params.get(parameter) != (text := repr(chosen[slider.name])):
            st.query_params[parameter] = text


def move_to(live: Live, lam: float) -> None:
    """Move a λ control from a widget's callback."""
    st.session_state[f"_live_{live.name}"]["chosen"][LAMBDA] = float(lam)


def live_lambda(name: str, key: Hashable, build: Callable[[], Sweep], scope: Hashable = None) -> Live:
    """Draw the control, and solve exactly where it was released.

    `build` runs again when `key` changes. The visitor's λ lasts until `scope` does, and is `<name>_lambda` in
    the address; a slider of the sweep's own is `<name>_<slider>`.
    """

    def tabulate(_: object) -> tuple[Sweep, str, dict[str, Any]]:
        sweep = build()
        return sweep, uuid4().hex, build_control_tables(sweep)

    def solve(chosen: dict[str, float]) -> Live:
        values = {slider.name: float(slider.default) for slider in sweep.controls} | chosen
        lam = sweep.lambda_at(values)
        state = get_or_compute(f"{name}_state", (token, lam), lambda _: sweep.solve(lam))
        # Only now does the release count as seen: a run that is interrupted sooner must not lose it.
        kept.update(stamp=stamp, chosen=chosen, is_arriving=False)
        _write_address(name, sweep, chosen)
        return Live(name, sweep, token, lam, values, state)

    box = st.container(gap=None)
    with box.container():
        sweep, token, tables = get_or_compute(f"{name}_sweep", key, tabulate)
        chosen, kept, stamp = _get_chosen_values(name, sweep, scope)
        try:
            live = solve(chosen)
        except InputError as error:
            show_error(error)
            live = solve(kept["chosen"] if kept["chosen"] != chosen else {})
    exact = compute_exact_readouts(sweep, live.values, live.state)
    data = _encode(name=name, token=token, stamp=kept["stamp"], values=live.values, exact=exact, **tables)
    with box:
        mount("control", f"{name}_control", data, on_released_change=lambda: None)
    return live


def live_views(live: Live, slot: str, build: Callable[[], Sequence[View]], key: Hashable = None) -> None:
    """Draw figures that follow the control, below it. `build` runs when the sweep or `key` changes."""
    # Declaring plotly's own folder as a component has Streamlit serve plotly.js from it.
    library = declare_component("plotly", path=str(files("plotly") / "package_data"))
    slot = f"{live.name}_views_{slot}"

    def tabulate(_: object) -> tuple[Sequence[View], str, bytes]:
        views, token = build(), uuid4().hex
        script = f"component/{library.name}/plotly.min.js"
        tables = build_view_tables(live.sweep, views)
        return views, token, _encode(name=live.name, slot=slot, token=token, script=script, **tables)

    with st.container(gap=None):
        views, token, data = get_or_compute(slot, (live.token, key), tabulate)
        # The tables travel apart from λ: Streamlit does not send an unchanged message twice.
        mount("views", slot, data)
        exact = compute_exact_views(views, live.values, live.state)
        mount(
            "exact",
            f"{slot}_exact",
            _encode(name=live.name, slot=slot, token=token, at=live.values, views=exact),
        )
