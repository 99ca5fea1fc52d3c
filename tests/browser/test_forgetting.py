from playwright.sync_api import expect


def test_connections_die_over_training_and_over_lambda(visitor):
    page = visitor.open("/forgetting")
    page.wait_for_selector(".live-views[data-solved=true]")
    kept = page.locator('.live-readout[data-label="inputs kept"] output')
    expect(kept).to_have_text("4 of 10")

    for label, value, expected in [
        ("Epoch", "3", "10 of 10"),
        ("Epoch", "500", "4 of 10"),
        ("λ", "0.25", "0 of 10"),
    ]:
        page.get_by_label(f"Value of {label}").fill(value)
        page.keyboard.press("Enter")
        expect(kept).to_have_text(expected)
    visitor.settle()
    assert "fg_lambda=0.25" in page.url
    expect(page.get_by_text("forgetting keeps 0 of the inputs")).to_be_visible()
