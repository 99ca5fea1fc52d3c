from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest


def page(**address):
    app = AppTest.from_file(Path(__file__).parents[2] / "pages/forgetting.py", default_timeout=120)
    app.query_params.update(address)
    app.run()
    assert not app.exception
    assert not app.error
    return app


def test_the_page_opens_on_a_network_that_reads_only_the_rule():
    inputs = page().dataframe[0].value
    assert inputs["Survives"].tolist() == inputs["In the rule"].tolist()


@pytest.mark.parametrize(
    ("data", "leading"), [("Iris", "petal"), ("Diabetes", "bmi"), ("Penguins", "length")]
)
def test_classes_numbers_and_tables_with_gaps_can_all_be_learnt(data, leading):
    inputs = page(fg_source="Data set", data=data).dataframe[0].value
    assert 0 < inputs["Survives"].sum() < len(inputs)
    assert any(leading in name for name in inputs["Input"][inputs["Survives"]])
