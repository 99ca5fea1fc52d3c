import pytest
from playwright.sync_api import expect

import sparse_core as sc
from sparse_core.data.examples import load_example

SOLVED = ".live-views[data-solved=true]"


def traces(page, view):
    return page.locator(f"[data-name={view}] .live-plot").evaluate("plot => plot.data")


def test_noise_and_scale_move_the_mode_with_the_lasso_and_carry_over_to_the_posterior(visitor):
    page = visitor.open("/bayes?bayes_phi=2")
    page.get_by_label("Value of noise σ").fill("100")
    page.keyboard.press("Enter")
    page.wait_for_url("**bayes_sigma=100*")
    page.wait_for_selector(SOLVED)
    expect(page.locator('.live-readout[data-label^="paper"] output')).to_have_text("10,000")
    named = {trace.get("name"): trace for trace in traces(page, "coefficients")}
    bars, modes = named["LASSO"], named["MAP"]
    data = load_example("diabetes")
    expected = sorted(sc.fit(data.X, data.y, 100**2 / (442 * 2)).standardized_coef)
    assert sorted(bars["x"]) == pytest.approx(expected)
    assert modes["x"] == pytest.approx(bars["x"], abs=1e-9)

    page.get_by_role("tab", name="Prior × likelihood").click()
    page.wait_for_selector(f"{SOLVED} [data-name=one_coefficient]")
    assert traces(page, "one_coefficient")[3]["x"] == [0]
    page.get_by_role("slider", name="prior φ").press("End")
    expect(page.get_by_text("its mode is at")).to_be_visible()
    page.get_by_role("tab", name="Full posterior").click()
    expect(page.get_by_text("The mode at σ = 100")).to_be_visible()


def test_the_slider_empties_every_penaltys_model_and_the_signals_tab_opens(visitor):
    page = visitor.open("/penalties")
    page.wait_for_selector(SOLVED)
    assert all(any(trace["y"]) for trace in traces(page, "coefficients")[:3])
    page.get_by_role("slider", name="λ / λmax").press("End")
    page.wait_for_url("**pen_lambda=1*")
    page.wait_for_selector(SOLVED)
    assert not any(any(trace["y"]) for trace in traces(page, "coefficients")[:3])
    page.get_by_role("tab", name="Signals").click()
    expect(page.get_by_text("1898").first).to_be_attached()
