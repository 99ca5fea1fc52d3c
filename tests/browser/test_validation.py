import numpy as np
from playwright.sync_api import expect

from benchmarks.verdict_cases import generate_series
from sparse_core.analysis import ModelSettings, analyse
from sparse_core.analysis.verdict import judge_model
from sparse_core.data.dataset import default_roles, prepare
from tests.tables import as_table


def test_random_walks_go_forward_until_the_control_overrides_it(visitor, tmp_path):
    frame = generate_series(np.random.default_rng(200))
    frame.to_csv(tmp_path / "walks.csv", index=False)
    table = as_table(frame)
    analysis = analyse(prepare(table, default_roles(table)), ModelSettings())

    page = visitor.open("/lasso_path")
    page.locator("input[type=file]").set_input_files(tmp_path / "walks.csv")
    expect(page.get_by_text("Validated forward in time by 'date'")).to_be_visible()
    expect(page.get_by_text("No λ predicts clearly better than “no change”")).to_be_visible()
    visitor.settle()
    page.get_by_label("Value of λ").fill("0.25")
    page.keyboard.press("Enter")
    visitor.settle()
    page.get_by_role("tab", name="Can I trust it?").click()
    expect(page.get_by_text(judge_model(analysis, 0.25).sentence)).to_be_visible()

    page.get_by_role("button", name="Change").click()
    page.get_by_text("Random", exact=True).click()
    expect(page.get_by_text("Validated on random folds, as requested.")).to_be_visible()
    expect(page.get_by_text("No λ predicts")).to_have_count(0)
    visitor.settle()
    assert "date" not in page.url


def test_the_positive_class_is_named_and_can_be_changed(visitor):
    page = visitor.open("/lasso_path?data=Breast+cancer")
    expect(page.locator(".live-view", has_text="Odds ratios per SD")).to_contain_text("malignant vs benign")
    page.get_by_role("button", name="Change").click()
    page.get_by_role("combobox", name="Model the odds of").click()
    page.get_by_role("option", name="benign").click()
    expect(page.get_by_text("Odds are of 'benign' against 'malignant'.")).to_be_visible()
    expect(page.locator(".live-view", has_text="Odds ratios per SD")).to_contain_text("benign vs malignant")
