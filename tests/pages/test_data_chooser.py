import pytest
from streamlit.testing.v1 import AppTest

TRIAL = b"a;b;y\n1;1,234;14\n1;2;12\n-1;1;8\n-1;3;6\n"


def script():
    import streamlit as st

    from pages._ui.dataset import UPLOAD_KEY, choose_dataset
    from pages._ui.upload import show_reading_controls

    st.session_state["result"] = choose_dataset(families=st.session_state.get("families"))
    show_reading_controls(st.session_state[f"_upload_{UPLOAD_KEY}"], UPLOAD_KEY)


@pytest.fixture
def app():
    return AppTest.from_function(script, default_timeout=60).run()


def upload(app, data, name="trial.csv"):
    app.file_uploader[0].set_value((name, data, "text/csv")).run()
    assert not app.exception
    return app.session_state["result"]


def select(app, label, value):
    next(box for box in app.selectbox if box.label == label).select(value).run()
    assert not app.exception
    return app.session_state["result"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"\n", "empty"), (b"a,y\n1,2\n", "one row"), (b"c,y\n1,1\n1,2\n1,4\n", "no usable column")],
)
def test_a_bad_file_shows_its_cause_and_keeps_the_data(app, data, cause):
    before = upload(app, TRIAL)
    assert upload(app, data, "bad.csv").key == before.key
    assert cause in app.error[0].value


def test_an_edited_file_is_read_again_and_keeps_the_chosen_response(app):
    upload(app, TRIAL)
    assert select(app, "Response", "b").names == ("a", "y")
    assert upload(app, TRIAL.replace(b";3;", b";4;")).y.tolist() == [1.234, 2, 1, 4]


def test_the_decimal_mark_and_the_family_can_be_overridden(app):
    upload(app, TRIAL)
    assert select(app, "Decimal mark", ".").X[0, 1] == 1234
    assert select(app, "Family", "poisson").family == "poisson"


def test_synthetic_settings_set_the_truth_and_are_bounded(app):
    select(app, "Data", "Synthetic")
    app.number_input(key="sparsity").set_value(7).run()
    assert (app.session_state["result"].truth != 0).sum() == 7
    app.number_input(key="rows").set_value(1000)
    app.number_input(key="columns").set_value(10_000).run()
    assert "at most" in app.error[0].value
    assert app.session_state["result"].X.shape == (100, 50)


def test_a_page_that_cannot_use_the_family_shows_its_default_and_says_so(app):
    assert select(app, "Data", "Wine").family == "multinomial"
    app.session_state["families"] = ["gaussian"]
    assert app.run().session_state["result"].name == "Diabetes"
    assert "gaussian" in app.info[0].value
