import io

from PIL import Image
from playwright.sync_api import expect


def upload(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def test_uploaded_equations_are_solved_or_their_contradiction_is_named(visitor):
    page = visitor.open("/recovery?rec_own=true")
    upload(page, "equations.csv", b"a,b,c,y\n1,0,0.6,0.6\n0,1,0.8,0.8\n")
    expect(page.get_by_text("2 measurements of 3 unknowns with 1 non-zero")).to_be_visible()
    upload(page, "contradiction.csv", b"a,b,c,y\n1,1,0,1\n1,1,0,2\n")
    expect(page.get_by_text("No exact solution exists")).to_be_visible()


def test_the_lasso_reaches_basis_pursuit_at_the_left_end_of_the_slider(visitor):
    page = visitor.open("/recovery?rec_tab=LASSO+as+λ+→+0")
    page.wait_for_selector(".live-views[data-solved=true]")
    distance = page.locator('.live-readout[data-label="from basis pursuit"] output')
    assert float(distance.inner_text().rstrip("%")) > 10
    page.locator('[data-testid=stMain] input[type="range"]').press("Home")
    visitor.settle()
    assert float(distance.inner_text().rstrip("%")) < 0.1


def test_clicking_a_cell_shows_one_of_its_trials(visitor):
    page = visitor.open("/phase_diagram")
    expect(page.get_by_text("M = 50, k = 15")).to_be_visible()
    box = page.locator(".st-key-ph_diagram .nsewdrag").bounding_box()
    across, down = 0.2 / 1.025, 0.225 / 1.025
    page.mouse.click(box["x"] + across * box["width"], box["y"] + down * box["height"], delay=100)
    expect(page.get_by_text("M = 20, k = 16: missed")).to_be_visible()
    assert "ph_rho=0.8" in page.url


def test_a_large_diagram_is_drawn_before_it_is_finished_and_gives_way_to_a_new_setting(visitor):
    page = visitor.page
    page.goto(visitor.address + "/phase_diagram?ph_n=400&ph_method=Matching+pursuit")
    expect(page.locator("[class*=st-key-ph_frame] .hm").first).to_be_attached(timeout=240_000)
    page.get_by_role("slider", name="Unknowns, N").press("Home")
    expect(page.get_by_text("Matching pursuit, N = 20")).to_be_visible()
    expect(page.get_by_text("In 8,000 trials")).to_be_visible()


def test_an_uploaded_picture_is_scaled_down_and_survives_a_bad_file(visitor):
    page = visitor.open("/images?im_picture=Your+own+picture")
    file = io.BytesIO()
    Image.radial_gradient("L").resize((900, 450)).save(file, "PNG")
    upload(page, "wide.png", file.getvalue())
    expect(page.get_by_text("scaled down from 900 x 450 to 256 x 128")).to_be_visible()
    upload(page, "notes.png", b"not a picture")
    expect(page.get_by_text("The file is not a picture")).to_be_visible()
    visitor.settle()
    expect(page.get_by_text("Showing wide.png, the last picture that was read")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the recovered picture").click()
    assert Image.open(download.value.path()).size == (256, 128)
    file = io.BytesIO()
    Image.new("L", (64, 64), 200).save(file, "PNG")
    upload(page, "blank.png", file.getvalue())
    expect(page.get_by_text("one uniform grey")).to_be_visible()
