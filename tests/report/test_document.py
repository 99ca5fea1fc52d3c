from html.parser import HTMLParser

import pytest

import sparse_core as sc
from sparse_core.analysis import ModelSettings, analyse
from sparse_core.analysis.wording import format_number
from sparse_core.data.dataset import default_roles, prepare
from sparse_core.report import html_report
from tests.tables import clinic_dataset


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += [name for name, _ in attributes]

    def handle_data(self, text):
        if len(text) < 10_000:
            self.texts.append(text.strip())


def report_of(text, lam):
    table = sc.read_table(text.encode())
    analysis = analyse(prepare(table, default_roles(table), "<i>file</i>"), ModelSettings())
    return Page(html_report(analysis, analysis.at(lam)))


@pytest.mark.parametrize("family", ["gaussian", "multinomial"])
def test_the_report_holds_the_model_its_checks_and_the_account_of_the_data(family):
    analysis = analyse(clinic_dataset(family), ModelSettings(folds=2))
    fit = analysis.at(analysis.default_lambda)
    page = Page(html_report(analysis, fit))
    numbers = [
        *fit.coef[fit.coef != 0],
        *(score.log_loss or score.loss for score in analysis.held_out_error().scores),
    ]
    assert {*map(format_number, numbers), *analysis.dataset.notices} <= set(page.texts)
    assert page.attributes.count("data-figure") == 7


def test_names_stay_text_and_nothing_is_fetched():
    page = report_of("<img src=x>,</script><a href=x>,<u>y</u>\n1,1,14\n1,-1,12\n-1,1,8\n-1,-1,6\n", 0.5)
    assert {"<img src=x>", "</script><a href=x>", "A sparse model of <u>y</u>", "2.5"} <= set(page.texts)
    assert not {"img", "a", "u", "i", "link"} & set(page.tags)
    assert not {"src", "href"} & set(page.attributes)


def test_a_predictor_that_holds_the_answer_heads_the_report():
    rows = "".join(f"{(y * 7) % 5},{int(y > 11)},{y * y}\n" for y in range(24))
    texts = report_of(f"a,high,y\n{rows}", 1.0).texts
    assert "'high'" in texts[texts.index("Check this first.") + 1]


def test_a_tiny_file_and_an_empty_model_get_reasons_instead_of_checks():
    text = " ".join(report_of("a,b,y\n1,1,14\n1,-1,12\n-1,1,8\n-1,-1,6\n", 9.0).texts)
    assert "No variable is kept" in text and "Held-out error needs 10 rows" in text and "needs 8" in text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (2.5, "2.5"),
        (-0.0, "0"),
        (-1234.56, "−1,235"),
        (9999.7, "10,000"),
        (123456.7, "123,457"),
        (2.5e-9, "2.5e-09"),
    ],
)
def test_numbers_are_written_for_people(value, text):
    assert format_number(value) == text
