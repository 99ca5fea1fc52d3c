from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from app import TITLES
from pages.lessons.course import COURSE, LESSONS
from tests.browser.harness import Visitor, serve

FIGURE = "[data-testid=stMain] .js-plotly-plot"
TABLE = "secret_x,secret_z,secret_y\n" + "\n".join(f"{n % 7},{n * n % 11},{n % 7 + n % 3}" for n in range(40))


def parameters(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def follow(visitor, link):
    link.click()
    visitor.settle()


def assert_figure_on_first_screen(page):
    figure = page.locator(FIGURE).first
    expect(figure).to_be_visible()
    box = figure.bounding_box()
    assert box["y"] + min(box["height"], 200) <= 768, page.url


def test_a_fresh_server_opens_every_page_from_a_deep_link_and_every_lesson_can_be_walked(browser):
    with serve() as address:
        visitor = Visitor(browser, address)
        for name in reversed(TITLES):
            page = visitor.open(f"/{name}".removesuffix("home"))
            expect(page.get_by_test_id("stSidebarNav")).to_have_count(0)
            expect(page.locator("h1")).to_have_text("Sparsity Explorer" if name == "home" else TITLES[name])
            assert_figure_on_first_screen(page)

        onward, card = page.get_by_text("Start the first lesson"), page.get_by_role("region", name="Lesson")
        for lesson in COURSE:
            onward.click()
            expect(card).to_contain_text(lesson.question)
            visitor.settle()
            assert parameters(page) == lesson.parameters()
            card.locator(".course-choice").nth(lesson.answer - 1).click()
            expect(card.locator(".course-explanation")).to_contain_text("✓ Right")
            visitor.settle()
            assert parameters(page) == lesson.parameters(lesson.answer)
            expect(card.locator(".course-moved")).to_have_count(0)
            assert_figure_on_first_screen(page)
            onward = card.locator(".course-next")
            expect(onward).to_be_in_viewport()
        onward.click()
        expect(page.locator("h1")).to_have_text("Sparsity Explorer")
        assert visitor.problems == []


def test_home_fits_one_screen_and_its_demonstration_follows_lambda(visitor):
    page = visitor.open("/")
    for route in ("Start the first lesson", "Upload a file", "Figure 4"):
        expect(page.get_by_role("link", name=route)).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Keep everything").click()
    expect(page.locator(".live-readout output").first).to_have_text("200")
    follow(visitor, page.get_by_role("link", name="Table 2"))
    expect(page.get_by_role("table")).to_contain_text("{5–10}")


def test_a_lesson_overrides_earlier_settings_and_keeps_the_upload(visitor):
    page = visitor.open("/lasso_path?lasso_tab=Knots&lasso_standardize=false")
    file = {"name": "secret.csv", "mimeType": "text/csv", "buffer": TABLE.encode()}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_test_id("stSidebar")).to_contain_text("Response")
    visitor.settle()
    assert "secret" not in page.url

    lesson = LESSONS["selection"]
    page.get_by_text("Try this").click()
    page.get_by_role("link", name=lesson.title).press("Enter")
    page.get_by_role("link", name=lesson.choices[0]).click()
    expect(page.get_by_role("region", name="Lesson")).to_contain_text("3 variables remain")
    visitor.settle()
    expect(page.locator('.live-readout[data-label="variables"] output')).to_have_text("3")
    expect(page.get_by_role("tab", name="Path")).to_have_attribute("aria-selected", "true")

    page.get_by_role("button", name="CV minimum").click()
    follow(visitor, page.get_by_role("link", name="Set them up"))
    expect(page.get_by_label("Value of λ")).to_have_value("20")
    follow(visitor, page.get_by_role("link", name="Back to my data"))
    expect(page.get_by_test_id("stMain")).to_contain_text("secret_y")


@pytest.mark.parametrize("path", ["/lasso_path?data=Synthetic", "/penalties", "/bayes", "/forgetting"])
def test_a_copied_address_shows_another_visitor_the_same_numbers(visitor, browser, path):
    def screen(page):
        page.wait_for_selector(".live-views[data-solved=true]")
        boxes = page.locator(".live-box").evaluate_all("boxes => boxes.map(box => box.value)")
        return boxes, page.locator(".live-readout output, .live-caption").all_inner_texts()

    page = visitor.open(path)
    opening = screen(page)
    for seed in page.get_by_role("spinbutton", name="Seed").all()[:1]:
        seed.fill("7")
        seed.press("Enter")
        visitor.settle()
    page.locator(".live-track input").first.press("ArrowLeft")
    visitor.settle()
    other = Visitor(browser, visitor.address)
    assert screen(other.open(page.url.removeprefix(visitor.address))) == screen(page) != opening
    other.context.close()


def test_a_phone_shows_the_lesson_above_the_page(browser, address):
    phone = Visitor(browser, address, width=390)
    main = phone.open("/").get_by_test_id("stMain")
    main.get_by_text("Start the first lesson").click()
    expect(main.get_by_text(COURSE[0].question)).to_be_in_viewport()
    phone.context.close()
