from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

PAGES = Path(__file__).parents[2] / "pages"
SMALL_DIAGRAM = {"ph_n": "20", "ph_cells": "5", "ph_trials": "2"}


def opened(page, **address):
    app = AppTest.from_file(str(PAGES / f"{page}.py"), default_timeout=240)
    app.query_params.update(address)
    app.run()
    assert not app.exception
    return app


def text(app):
    return " ".join(element.value for element in [*app.markdown, *app.error])


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ({}, "basis pursuit is **exact**. The L0 search faces up to **5,985,197** supports."),
        ({"rec_k": "20"}, "off by"),
        ({"rec_k": "3", "rec_noise": "10", "rec_signal": "Non-negative"}, "off by"),
        ({"rec_k": "30"}, "30 non-zeros cannot be found from 24"),
        ({"rec_m": "100"}, "From 24 measurements"),
        ({"rec_n": "4", "rec_m": "1", "rec_k": "1"}, "of 4 unknowns"),
        ({"rec_tab": "Why L1 works"}, "at its corner"),
        ({"rec_tab": "Why L1 works", "rec_tilt": "70", "rec_dimensions": "3"}, "basis pursuit fails"),
        ({"rec_tab": "Certificate", "rec_k": "16"}, "**another** solution"),
        ({"rec_tab": "Certificate", "rec_signal": "Compressible"}, "**cannot** return it"),
    ],
)
def test_the_recovery_page_says_what_happened(address, expected):
    assert expected in text(opened("recovery", **address))


def test_the_phase_diagram_counts_its_trials():
    assert "In 50 trials" in text(opened("phase_diagram", **SMALL_DIAGRAM))
    table = opened("phase_diagram", **SMALL_DIAGRAM, ph_tab="Counts").dataframe[0].value
    assert table["trials"].sum() == 50


def test_the_two_pursuits_are_drawn_side_by_side():
    app = opened("phase_diagram", **SMALL_DIAGRAM, ph_tab="Basis against matching pursuit")
    assert len(app.get("plotly_chart")) == 2


def test_a_study_too_large_for_the_server_is_refused():
    assert "too large" in text(opened("phase_diagram", ph_n="400", ph_cells="40", ph_trials="100"))


def test_a_link_restores_the_picture_and_its_sampling():
    app = opened("images", im_picture="Cat", im_sampling="Random pixels", im_share="50")
    assert "From **50.0%** of the pixels" in text(app)


def test_lowering_the_unknowns_below_the_measurements_keeps_a_result():
    app = opened("recovery", rec_m="50")
    app.slider(key="rec_n").set_value(10).run()
    assert "From 10 measurements of 10 unknowns" in text(app)
