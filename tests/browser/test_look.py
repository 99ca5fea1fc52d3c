import pytest

from tests.browser.harness import ROOT, Visitor

PAGES = sorted(f"/{page.stem}" for page in ROOT.glob("pages/[a-z]*.py") if page.stem != "home")
CUT_OFF = """() => [...document.querySelectorAll('.js-plotly-plot')].flatMap((plot) => {
    const frame = plot.querySelector('.main-svg').getBoundingClientRect();
    return [...plot.querySelectorAll('.infolayer text, .xtick text, .ytick text')]
        .filter((text) => {
            const box = text.getBoundingClientRect();
            const over = Math.max(frame.left - box.left, box.right - frame.right, box.bottom - frame.bottom);
            return box.width > 0 && over > 4;
        })
        .map((text) => text.textContent);
})"""
DRAWN = """() => document.querySelector('.js-plotly-plot .main-svg')
    && !document.querySelector('.live-views:not([data-solved=true])')"""


@pytest.fixture(scope="module")
def phone(browser, address):
    visitor = Visitor(browser, address, width=390, height=844)
    yield visitor
    visitor.context.close()


@pytest.mark.parametrize("path", PAGES)
def test_a_phone_cuts_off_no_label_and_every_figure_can_be_saved(phone, path):
    page = phone.open(path)
    page.wait_for_function(DRAWN)
    assert page.evaluate(CUT_OFF) == []
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    figures = page.locator(".js-plotly-plot").count()
    assert page.get_by_label("Download as SVG").count() == figures
    assert page.get_by_label("Download as PNG").count() == figures


def test_the_keyboard_reaches_the_meaning_of_each_readout_and_rule(visitor):
    page = visitor.open("/lasso_path")
    page.get_by_label("Value of λ").focus()
    tooltips = []
    for _ in range(12):
        page.keyboard.press("Tab")
        tooltips.append(page.evaluate("getComputedStyle(document.activeElement, '::after').content"))
    for words in ("share of the variance", "one standard error", "Akaike", "Mallows"):
        assert any(words in tooltip for tooltip in tooltips)
