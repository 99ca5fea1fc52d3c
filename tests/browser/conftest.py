import os

import pytest
from playwright.sync_api import expect

from tests.browser.harness import CHROMIUM, Visitor, launch, serve

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def address():
    with serve() as served:
        yield served


# Playwright holds the thread's event loop while it is open, which would upset the Dask tests.
@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No chromium on PATH.")
    with launch() as launched:
        yield launched


@pytest.fixture
def visitor(browser, address):
    visitor = Visitor(browser, address)
    yield visitor
    visitor.context.close()
    assert visitor.problems == []
