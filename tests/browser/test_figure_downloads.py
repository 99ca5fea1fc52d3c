import pytest
from PIL import Image

from tests.browser.harness import Visitor


def save_by_keyboard(page, frame, kind):
    with page.expect_download() as saved:
        page.locator(frame).first.get_by_label(f"Download as {kind}").press("Enter")
    return saved.value


@pytest.mark.parametrize(
    ("path", "frame", "words"),
    [("/recovery", ".st-key-still_rec_methods", "Minimum L2"), ("/forgetting", ".live-view", "Forgetting")],
)
def test_a_dark_figure_is_saved_as_svg_and_png_with_light_text(browser, address, path, frame, words):
    visitor = Visitor(browser, address, scheme="dark")
    page = visitor.open(path)
    page.wait_for_selector(f"{frame} .main-svg")

    drawing = save_by_keyboard(page, frame, "SVG").path().read_text()
    assert words in drawing
    assert "fill: rgb(68, 68, 68)" not in drawing

    picture = Image.open(save_by_keyboard(page, frame, "PNG").path())
    assert picture.format == "PNG"
    assert picture.convert("L").getpixel((0, 0)) < 60
    assert picture.convert("L").getextrema()[1] > 200
    visitor.context.close()
    assert visitor.problems == []
