"""Open the whole dashboard at a link, without a browser."""

from pathlib import Path
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

APP = Path(__file__).parents[2] / "app.py"


def visit(link, state=None):
    parts = urlsplit(link)
    app = AppTest.from_file(str(APP), default_timeout=240)
    if page := parts.path.removeprefix("./"):
        app.switch_page(f"pages/{page}.py")
    app.query_params.update(parse_qsl(parts.query))
    for key, value in (state or {}).items():
        app.session_state[key] = value
    # As under st.App. Otherwise AppTest sees the pages folder, and skips app.py.
    with patch.object(PagesManager, "is_pages_directory_enabled", False):
        app.run()
    assert not app.exception, app.exception[0].message
    return app
