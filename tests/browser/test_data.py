from playwright.sync_api import expect

MESSY = "Trial\n\nid;![x](/a.png);site;y\n1;0,5;Oslo;3\n2;1,5;Lima;5\n3;;Oslo;4\n4;2,5;Oslo;9\n"


def upload(visitor, name, text):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    visitor.page.locator("input[type=file]").set_input_files(file)
    visitor.settle()


def test_an_upload_outlasts_a_bad_file_and_a_page_switch(visitor):
    page = visitor.open("/data")
    summary = page.get_by_text("4 rows and 2 predictors")
    upload(visitor, "trial.csv", MESSY)
    expect(summary).to_be_visible()
    expect(page.get_by_role("combobox", name="Separator")).to_have_value("semicolon")
    expect(page.get_by_text("Left out 1 column (identifier): 'id'.")).to_be_visible()

    upload(visitor, "short.csv", "a,b\n")
    expect(page.get_by_test_id("stAlert")).to_contain_text("no rows")
    expect(summary).to_be_visible()

    upload(visitor, "trial.csv", MESSY)
    for name in ("Home", "Data"):
        page.get_by_role("link", name=name, exact=True).first.click()
        visitor.settle()
    expect(summary).to_be_visible()
    expect(page.get_by_role("combobox", name="Data")).to_have_value("Your own file")
    assert "trial" not in page.url


def test_a_role_is_changed_in_the_list_of_columns(visitor):
    page = visitor.open("/data?data=Iris")
    grid = page.get_by_test_id("stDataFrame").first.bounding_box()
    page.mouse.dblclick(grid["x"] + grid["width"] / 2, grid["y"] + 52, delay=100)
    page.get_by_role("option", name="left out").click()
    expect(page.get_by_text("150 rows and 3 predictors")).to_be_visible()
    page.get_by_role("button", name="Restore the default").click()
    expect(page.get_by_text("150 rows and 4 predictors")).to_be_visible()


def test_roles_outlast_a_wrong_file_and_a_corrected_one(visitor):
    rows = [f"{index % 5},{index * 7 % 11},{index % 4},{index * 3 % 13}" for index in range(40)]
    page = visitor.open("/data")
    upload(visitor, "study.csv", "\n".join(["age,score,visits,cost", *rows]))
    page.get_by_role("combobox", name="Response").click()
    page.get_by_role("option", name="score").click()
    visitor.settle()
    upload(visitor, "other.csv", "p,q\n1,2\n2,1\n3,5\n4,4\n")
    expect(page.get_by_role("combobox", name="Response")).to_have_value("q")
    upload(visitor, "study.csv", "\n".join(["age,score,calls,cost", *rows[:30]]))
    expect(page.get_by_role("combobox", name="Response")).to_have_value("score")
    page.get_by_text("Fit the LASSO").click()
    expect(page.get_by_role("heading", name="LASSO path")).to_be_visible()
    expect(page.get_by_text("30 rows, and the previous one had 40")).to_contain_text(
        "not in this file: 'visits'"
    )
