"""The address holds every setting of every view, survives nonsense, and holds nothing from an upload."""

from urllib.parse import urlencode

import pytest

from app import TITLES
from pages._ui.upload import Upload
from pages.lessons.course import build_page_link
from tests.pages.visits import visit

KINDS = ("slider", "select_slider", "number_input", "selectbox", "radio", "checkbox", "toggle", "text_area")
KINDS += ("button_group", "multiselect")
NONSENSE = ["nan", "-inf", "1e300", "-99999", "9" * 5000, "<b>?"]
# Each page as it opens, then the views that bring further controls.
VIEWS = [(page, {}) for page in TITLES if page != "phase_diagram"] + [
    ("phase_diagram", {"ph_n": "20"}),
    ("data", {"data": "Synthetic"}),
    ("lasso_path", {"lasso_tab": "Diamond and circle"}),
    ("lasso_path", {"lasso_tab": "Can I trust it?"}),
    ("bayes", {"bayes_tab": "Prior × likelihood"}),
    ("bayes", {"bayes_tab": "Check the chains"}),
    ("penalties", {"pen_tab": "Signals", "sig_source": "Synthetic steps"}),
    ("recovery", {"rec_tab": "Why L1 works"}),
    ("recovery", {"rec_tab": "LASSO as λ → 0"}),
    ("images", {"im_tab": "Why it works", "im_sampling": "Random pixels"}),
    ("group_lasso", {"group_tab": "Overlaps", "group_source": "Correlated columns"}),
    ("group_discovery", {"gd_tab": "Algorithm 1, step by step", "gd_tasks": "20"}),
    ("group_discovery", {"gd_source": "One response, no tasks", "gd_single": "OSCAR's clusters"}),
]
every_view = pytest.mark.parametrize(
    ("page", "view"), VIEWS, ids=[page + urlencode(view) for page, view in VIEWS]
)


def widgets(app):
    return [widget for kind in KINDS for widget in app.get(kind)]


def live_sliders(app):
    """The sliders of the live control, by their names in the address."""
    slots = app.session_state.get("_remembered", {})
    return {
        f"{slot.removesuffix('_sweep')}_{slider.name}": slider
        for slot, (_, result) in slots.items()
        if slot.endswith("_sweep")
        for slider in result[0].controls
    }


def settings(app):
    return {widget.key: widget.value for widget in widgets(app) if widget.proto.query_param_key}


def nudged(widget):
    """A neighbouring value of a numeric control."""
    step = -widget.step if widget.value - widget.step >= widget.min else widget.step
    return type(widget.value)(round(widget.value + step, 6))


@every_view
def test_a_link_restores_every_number_seed_and_lambda(page, view):
    app = visit(build_page_link(page, view))
    # The roles of columns are a visitor's own, and have no place in the address.
    loose = [
        w.label for w in widgets(app) if not w.proto.query_param_key and not str(w.key).startswith("data_")
    ]
    assert loose == []
    numbers = {w.key: nudged(w) for w in (*app.slider, *app.number_input) if w.key not in view}
    sliders = {key: str(float(each.default * each.low) ** 0.5) for key, each in live_sliders(app).items()}
    linked = visit(build_page_link(page, view | numbers | sliders))
    assert {key: linked.session_state[key] for key in numbers} == pytest.approx(numbers)
    # The live control writes back the values at which it has solved.
    assert {key: linked.query_params[key] for key in [*view, *sliders]} == view | sliders


@every_view
def test_malformed_and_oversized_values_fall_back_to_the_defaults(page, view):
    default = visit(build_page_link(page, view))
    tabs = [key for key in default.session_state if key.endswith("_tab")]
    keys = [key for key in [*settings(default), *live_sliders(default), *tabs] if key not in view]
    results = {"_remembered": default.session_state.get("_remembered", {})}
    for nonsense in NONSENSE:
        app = visit(build_page_link(page, view | dict.fromkeys(keys, nonsense)), results)
        assert settings(app) == settings(default), nonsense[:9]
        assert dict(app.query_params) == dict(default.query_params), nonsense[:9]


@pytest.mark.parametrize("response", ["number", "class"])
@pytest.mark.parametrize(
    ("page", "view"),
    [each for each in VIEWS if each[0] in ("lasso_path", "bayes", "group_lasso")]
    + [("data", {}), ("penalties", {}), ("bayes", {"bayes_tab": "Full posterior"})]
    + [("forgetting", {"fg_source": "Data set"}), VIEWS[-1]],
)
def test_no_control_that_offers_an_uploads_words_is_tied_to_the_address(page, view, response):
    ends = [f"secret{row % 3}" if response == "class" else row % 5 + row % 7 for row in range(45)]
    rows = [f"{row % 7},{row * row % 11},{row * 3 % 13},{end}" for row, end in enumerate(ends)]
    upload = Upload("\n".join(["secret_a,secret_b,secret_c,secret_y", *rows]).encode(), "secret.csv")
    upload.read()
    app = visit(build_page_link(page, view | {"data": "Your own file"}), {"_upload_data_file": upload})
    private = [widget for widget in widgets(app) if "secret" in str(widget.proto)]
    assert private
    assert [widget.label for widget in private if widget.proto.query_param_key] == []
    assert "secret" not in str(app.query_params)


def test_an_oversized_text_falls_back_to_the_default():
    view = {"gd_source": "Your own truth", "gd_tasks": "20"}
    default = visit(build_page_link("group_discovery", view))
    oversized = visit(build_page_link("group_discovery", view | {"gd_truth": "1-3: 0.5\n" * 300}))
    assert settings(oversized) == settings(default)
