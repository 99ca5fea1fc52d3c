import pandas as pd
from playwright.sync_api import expect

from sparse_core.discovery.simulation import Truth, simulate


def test_an_upload_is_grouped_and_its_names_stay_text(visitor, tmp_path):
    names = ["![a](a.png)", "<b>b</b>", "$c$", "d"]
    responses = simulate(Truth(((0, 2), (1, 3)), (0.1, 0.1)), 600).tasks.responses
    pd.DataFrame(responses, columns=names).to_csv(tmp_path / "tasks.csv", index=False)
    page = visitor.open("/group_discovery?gd_source=Your+own+file")
    page.locator("input[type=file]").set_input_files(tmp_path / "tasks.csv")
    expect(page.get_by_text("The variables form 2 groups")).to_be_visible()
    expect(page.get_by_test_id("stTable")).to_contain_text(names[0])
    page.get_by_role("tab", name="Algorithm 1, step by step").click()
    expect(page.get_by_text("Where should d go?")).to_be_visible()
    page.get_by_role("tab", name="Use the groups").click()
    page.get_by_role("button", name="Send these groups").click()
    expect(page.get_by_role("heading", name="Group lasso")).to_be_visible()
    visitor.settle()
