import re

from playwright.sync_api import expect


def test_a_link_sets_the_experiment_and_more_photons_lower_the_error(visitor):
    page = visitor.open("/phase_retrieval?pr_seed=2")
    expect(page.locator(".js-plotly-plot")).to_have_count(6)
    sentence = page.get_by_text("The sparse prior is off by")
    before = int(re.search(r"(\d+)%", sentence.inner_text())[1])
    slider = page.get_by_role("slider", name="Photon budget")
    slider.focus()
    slider.press("End")
    expect(sentence).to_contain_text(re.compile(r"off by \d%"))
    assert before > 20
    assert "pr_seed=2" in page.url
