from playwright.sync_api import expect

from tests.browser.test_lasso_path import SOLVED, drag, readout


def test_the_overlap_pictures_follow_a_drag(visitor):
    page = visitor.open("/group_lasso?group_tab=Overlaps")
    page.wait_for_selector(SOLVED)
    survivors = ("survive the group lasso", "survive the latent group lasso")
    assert [readout(page, label) for label in survivors] == [3, 6]
    expect(page.locator("[data-name=overlap_latent]")).to_contain_text("C dropped")
    drag(page, 0.02)
    assert [readout(page, label) for label in survivors] == [7, 7]
    expect(page.locator("[data-name=overlap_latent]")).to_contain_text("C kept")


def test_an_edited_table_becomes_the_groups(visitor):
    page = visitor.open("/group_lasso?group_tab=Groups")
    grid = page.get_by_test_id("stDataFrame").bounding_box()
    page.mouse.dblclick(grid["x"] + grid["width"] * 0.6, grid["y"] + 52, delay=80)
    page.locator("#portal textarea").fill("mine")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Use these groups").click()
    visitor.settle()
    page.get_by_role("tab", name="Paths").click()
    expect(page.locator("[data-name=group_path]")).to_contain_text("mine")
