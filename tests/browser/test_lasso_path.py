import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import sparse_core as sc
from sparse_core.data.examples import EXAMPLES, load_example
from sparse_core.figures.theme import truncate_label

SOLVED = ".live-views[data-solved=true]"


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


def readout(page, label):
    return number(page.locator(f'.live-readout[data-label="{label}"] output').inner_text())


def shown_lambda(page):
    return float(page.get_by_label("Value of λ").input_value())


def coefficients(page):
    numbers, names = (
        trace.locator("text").all_text_contents()
        for trace in page.locator("[data-name=coefficients] .scatterlayer .trace").all()
    )
    return dict(zip(names, map(number, numbers), strict=True))


def marks(page):
    """Where every bar and point stands on the screen."""
    boxes = """nodes => nodes.map(node => node.getBoundingClientRect())
        .flatMap(box => box.width ? [box.x, box.y, box.width] : [])"""
    return page.locator(".live-view .barlayer path, .live-view path.point").evaluate_all(boxes)


def drag(page, share):
    box = page.get_by_role("slider", name="λ").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2, steps=4)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def test_dragging_over_an_upload_shows_the_librarys_numbers(visitor, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 4)) * [1, 10, 0.1, 1], columns=["<b>a</b>", "$b$", "%{c}", "d"])
    y = X @ [3, -0.2, 5, 0] + rng.normal(size=60)
    X.assign(y=y).to_csv(tmp_path / "mine.csv", index=False)
    page = visitor.open("/lasso_path")
    page.locator("input[type=file]").set_input_files(tmp_path / "mine.csv")
    expect(page.locator("[data-name=coefficients]")).to_contain_text("<b>a</b>")
    visitor.settle()

    def assert_shows_the_fit():
        fit = sc.fit(X, y, shown_lambda(page))
        assert coefficients(page) == pytest.approx(dict(zip(X, fit.standardized_coef, strict=True)), rel=6e-4)
        assert readout(page, "variables") == len(fit.support)
        assert readout(page, "R²") == pytest.approx(1 - np.var(y - fit.predict(X)) / np.var(y), rel=6e-4)

    page.evaluate("""async () => {
        const Plotly = await window.livePlotly, react = Plotly.react;
        Plotly.react = (...given) => (window.redraws++, react(...given));
    }""")
    for share in (0.85, 0.55, -0.05):
        address = page.url
        page.evaluate("window.redraws = 0")
        drag(page, share)
        assert page.url == address, "the server has not been asked yet"
        assert page.evaluate("window.redraws") == 0
        assert_shows_the_fit()
        dragged = marks(page)
        page.mouse.up()
        page.wait_for_url(f"**lasso_lambda={shown_lambda(page)}*")
        page.wait_for_selector(SOLVED)
        assert_shows_the_fit()
        assert marks(page) == pytest.approx(dragged, abs=1.5), "marks are moved to where Plotly draws them"
    assert shown_lambda(page) == 0


def test_lambda_is_typed_stepped_linked_and_kept(visitor):
    page = visitor.open("/lasso_path?lasso_lambda=30")
    page.wait_for_selector(SOLVED)
    box = page.get_by_label("Value of λ")
    assert (shown_lambda(page), readout(page, "variables")) == (30, 2)

    page.get_by_role("button", name="Next knot").click()
    expect(box).to_have_value(f"{452.8957 / 442**0.5:.5g}")
    page.get_by_role("slider", name="λ").press("Home")
    expect(box).to_have_value("0")
    box.fill("2.5")
    box.press("Enter")
    page.wait_for_url("**lasso_lambda=2.5*")
    box.fill("plenty")
    box.press("Enter")
    expect(box).to_have_value("2.5")

    for kind, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG")):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Download as {kind}").first.press("Enter")
        assert download.value.path().read_bytes().startswith(start)

    page.get_by_role("link", name="Home").click()
    visitor.settle()
    page.get_by_text("Regression", exact=True).first.click()
    page.get_by_test_id("stTopNavPopover").get_by_text("LASSO path").click(timeout=20_000)
    page.wait_for_url("**/lasso_path?*lasso_lambda=2.5*")
    expect(box).to_have_value("2.5")


def test_a_curved_path_is_solved_where_it_is_released(visitor):
    data = load_example("breast_cancer")
    page = visitor.open(f"/lasso_path?data={EXAMPLES['breast_cancer'].label}")
    page.wait_for_selector(SOLVED)
    drag(page, 0.7)
    page.mouse.up()
    page.wait_for_url("**lasso_lambda=*")
    page.wait_for_selector(SOLVED)
    fit = sc.fit(data.X, data.y, shown_lambda(page), family="binomial")
    ratios = dict(
        zip((truncate_label(name, 22) for name in data.names), np.exp(fit.standardized_coef), strict=True)
    )
    shown = coefficients(page)
    assert len(shown) == 12
    assert shown == pytest.approx({name: ratios[name] for name in shown}, rel=6e-4)
    assert sum(map(number, page.locator("[data-name=confusion] .textpoint").all_text_contents())) == len(
        data.y
    )
