from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest


def visit(**address):
    page = AppTest.from_file(Path(__file__).parents[2] / "pages/group_discovery.py", default_timeout=240)
    page.query_params.update(address)
    assert not page.run().exception
    return page


def text(page):
    return " ".join(element.value for element in [*page.markdown, *page.warning, *page.info, *page.error])


def test_it_opens_on_table_one_recovered():
    table = visit().table[0].value
    assert list(table.Groups[:3]) == ["{1–4} {5, 6} {7–10}"] * 3
    assert list(table.Misplaced) == ["", "0", "0", ""]


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ({"gd_source": "Weak signal, f = 20"}, "cannot tell"),
        ({"gd_tasks": "10", "gd_design": "Random, one a task", "gd_rows": "2"}, "cannot tell"),
        ({"gd_tasks": "50", "gd_tab": "Algorithm 1, step by step"}, "That fails at step"),
        (
            {"gd_source": "A brick wall (real)", "gd_tab": "Use the groups"},
            "300 tasks that discovery never saw",
        ),
        ({"gd_source": "Your own truth", "gd_truth": "1-3: 1; height: 2"}, "'height' names no variable"),
        ({"gd_source": "One response, no tasks"}, "cannot apply"),
    ],
)
def test_a_link_leads_to_its_message(address, words):
    assert words in text(visit(**address))


def test_oscar_ties_some_variables_of_a_single_response():
    page = visit(gd_source="One response, no tasks", gd_single="OSCAR's clusters")
    assert page.dataframe[0].value["size"].max() > 1
