import numpy as np
import pytest
from streamlit.testing.v1 import AppTest


def script():
    from pages._ui.signals import show_signals_panel

    show_signals_panel()


def panel(upload=None, **address):
    app = AppTest.from_function(script, default_timeout=120)
    app.query_params.update(address)
    app.run()
    if upload is not None:
        app.selectbox(key="sig_source").select("A column of your file").run()
        app.file_uploader[0].upload("signal.csv", upload.encode(), "text/csv").run()
    assert not app.exception
    return app


def test_the_panel_opens_on_the_fall_of_the_nile():
    table = panel().dataframe[0].value
    assert table[["Last before", "First after"]].values.tolist() == [[1898, 1899]]
    assert table["Jump in the data's means"][0] == pytest.approx(849.97 - 1097.75, abs=0.01)


def test_a_linked_lambda_sets_the_levels():
    assert panel(sig_lambda="2800").dataframe[0].value["Level before"][0] == pytest.approx(997.75)


def test_a_long_uploaded_column_with_a_gap_is_labelled_by_its_dates():
    days = np.datetime64("2020-01-01") + np.arange(2000)
    values = ["" if row == 5 else "3" if row < 1500 else "1" for row in range(2000)]
    app = panel("day,level\n" + "\n".join(f"{day},{value}" for day, value in zip(days, values, strict=True)))
    assert app.dataframe[0].value["First after"].tolist() == [days[1500]]
    assert any("no value: 1" in caption.value for caption in app.caption)


@pytest.mark.parametrize(
    ("upload", "cause"), [("a,b\nx,u\ny,v\nz,w\n", "no column of numbers"), ("a\n2\n2\n2\n", "never changes")]
)
def test_a_file_without_a_signal_gets_a_message(upload, cause):
    assert cause in panel(upload).error[0].value


def test_an_upload_opens_on_its_last_column_that_is_no_position():
    app = panel("end,level,row\n20,5.5,1\n10,5.5,2\n30,1.5,3\n40,1.5,4\n")
    assert app.dataframe[0].value["Jump in the data's means"].tolist() == [-4]
