import pandas as pd
import pytest
from playwright.sync_api import expect

from sparse_core.analysis import ModelSettings, analyse
from sparse_core.analysis.wording import format_number
from sparse_core.data.dataset import default_roles, prepare
from tests.tables import as_table, clinic

NAMES = {"dose": "![x](/a.png)", "noise": "<b>$n$ %{y}</b>", "site": "=1+1", "level": "y"}


def download(page, label, path):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    started.value.save_as(path)
    return path


def test_an_upload_leads_to_predictions_and_a_report_that_opens_offline(visitor, tmp_path):
    frame = clinic()[list(NAMES)].rename(columns=NAMES)
    frame.to_csv(tmp_path / "mine.csv", index=False)
    frame.head(3).assign(**{"=1+1": "south"}).to_csv(tmp_path / "new.csv", index=False)
    table = as_table(frame)
    analysis = analyse(prepare(table, default_roles(table)), ModelSettings())
    fit = analysis.at(analysis.choices["One SE"])

    page = visitor.open("/lasso_path?trust_view=Stability")
    page.locator("input[type=file]").set_input_files(tmp_path / "mine.csv")
    expect(page.get_by_text("Notes on your data")).to_be_visible()
    page.get_by_role("tab", name="Can I trust it?").click()
    expect(page.locator("p", has_text="is stable")).to_contain_text("![x](/a.png)")
    page.get_by_role("tab", name="Export").click()
    page.locator(".st-key-new_rows input[type=file]").set_input_files(tmp_path / "new.csv")
    expect(page.get_by_text("Unseen levels")).to_contain_text("south")
    visitor.settle()

    predictions = pd.read_csv(download(page, "3 predictions", tmp_path / "predictions.csv"))
    X, _, _ = analysis.dataset.encode(as_table(pd.read_csv(tmp_path / "new.csv")))
    assert predictions["Predicted y"].tolist() == pytest.approx(fit.predict(X), rel=1e-3)
    model = pd.read_csv(download(page, "Download coefficients", tmp_path / "model.csv"))
    assert model["Variable"].str.startswith("'=1+1").sum() == 2

    page.goto(download(page, "Download report", tmp_path / "report.html").as_uri())
    expect(page.locator(".figure .main-svg:first-child")).to_have_count(7)
    expect(page.locator(".figure").first).to_contain_text("![x](/a.png)")
    expect(page.get_by_role("cell", name=format_number(fit.coef[0]), exact=True).first).to_be_visible()
