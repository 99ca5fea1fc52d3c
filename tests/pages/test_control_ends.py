"""Every control that any page, tab or choice reveals is driven to both its ends."""

import re
from pathlib import Path

import pytest
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Widget

ROOT = Path(__file__).parents[2]
PAGES = sorted(path.stem for path in (ROOT / "pages").glob("[a-z]*.py"))


def ends(node):
    """Both ends of a range, and every option of a short list, as each may reveal further controls."""
    match node.type:
        case "number_input" if not (node.proto.has_min and node.proto.has_max):
            assert node.proto.data_type == node.proto.FLOAT, f"{node.label} is a count without bounds"
            return [node.proto.min if node.proto.has_min else -1e300, 1e300]
        case "slider" | "number_input":
            kind = int if node.proto.data_type == node.proto.INT else float
            return [kind(node.proto.min), kind(node.proto.max)]
        case "checkbox" | "toggle":
            return [not node.value]
        case "select_slider":
            return [node.options[0], node.options[-1]]
        case "selectbox" | "radio" | "button_group":
            return node.options if len(node.options) < 10 else [node.options[0], node.options[-1]]
        case "multiselect":
            return [[], list(node.options)]
        case "text_area" | "text_input":
            return ["", "9" * (node.proto.max_chars or 1000)]
        case "button":
            return [True]
    return []


def address_of(node):
    return getattr(node.proto, "query_param_key", "")


def moves(app):
    """(control, value) for all that is on the page. A tab or a linked choice is set through the address."""
    for node in app._tree:
        if node.type == "tab_container" and (key := node.proto.tab_container.query_param_key):
            yield from ((("address", key), tab.label) for tab in node.children.values())
        elif isinstance(node, Widget) and not node.disabled:
            by_address = address_of(node) and hasattr(node, "options") and node.type != "multiselect"
            control = ("address", address_of(node)) if by_address else (node.type, node.key or node.label)
            yield from ((control, value) for value in ends(node))
    for slot, (_, result) in app.session_state.get("_remembered", {}).items():
        if slot.endswith("_sweep"):
            for slider in result[0].controls:
                control = ("address", f"{slot.removesuffix('sweep')}{slider.name}")
                yield from ((control, str(value)) for value in result[0].bounds(slider))


def opened(page, route):
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=240)
    if page != "home":
        app.switch_page(f"pages/{page}.py")
    app.query_params.update({name: value for (kind, name), value in route if kind == "address"})
    app.run()
    for (kind, name), value in route:
        for node in list(app._tree):
            if node.type == kind and name == (node.key or node.label):
                node.set_value(value).run()
    return app


def identify_control(page, control):
    """A role's key ends in its table's digest. Only the Data page tries each role on every example."""
    kind, name = control
    return control if page == "data" else (kind, re.sub("_[0-9a-f]{64}$", "", name))


@pytest.mark.parametrize("page", PAGES)
def test_no_end_of_any_control_raises(page, monkeypatch):
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    routes, seen, failures = [()], set(), []
    for route in routes:
        app = opened(page, route)
        failures += [(route, error.message) for error in app.exception]
        found = list(moves(app))
        routes += [(*route, move) for move in found if identify_control(page, move[0]) not in seen]
        seen |= {identify_control(page, control) for control, _ in found}
    assert len(routes) > 2
    assert failures == []
