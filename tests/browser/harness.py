"""Start the dashboard, and drive it as a visitor would."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
# A first visit may have to wait for kernels to compile.
TIMEOUT_MS = 240_000


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve(command=(sys.executable, "-m", "sparse_core.cli"), port_flag="--port", directory=ROOT, **variables):
    """Yield the address of a fresh server on a free loopback port."""
    port = find_free_port()
    environment = {**os.environ, "STREAMLIT_SERVER_HEADLESS": "true", **variables}
    server = subprocess.Popen([*command, port_flag, str(port)], cwd=directory, env=environment)
    address = f"http://127.0.0.1:{port}"
    try:
        deadline = time.monotonic() + 120
        while True:
            try:
                urlopen(f"{address}/_stcore/health", timeout=5).close()
                break
            except OSError:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
        yield address
    finally:
        server.kill()
        server.wait()


@contextmanager
def launch():
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


class Visitor:
    """One browser profile. `problems` gathers script errors and requests to anywhere but the server."""

    def __init__(self, browser, address, width=1366, height=768, scheme="light"):
        self.address = address
        self.problems = []
        self.context = browser.new_context(viewport={"width": width, "height": height}, color_scheme=scheme)
        self.context.set_default_timeout(TIMEOUT_MS)
        self.context.route(lambda url: not url.startswith((address, "blob:", "data:", "file:")), self._refuse)
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.problems.append(f"script error: {error}"))

    def _refuse(self, route):
        self.problems.append(f"outside request: {route.request.url}")
        route.abort()

    def open(self, path):
        self.page.goto(self.address + path)
        self.page.wait_for_selector("h1")
        self.settle()
        return self.page

    def settle(self):
        """Wait until the script has been idle for a moment, and fail if it raised."""
        self.page.evaluate("window.busyAt = performance.now()")
        self.page.wait_for_function(
            """() => {
                const state = document.querySelector('[data-testid=stApp]')?.dataset.testScriptState;
                if (state !== 'notRunning' || document.querySelector('[data-testid=stSkeleton]'))
                    window.busyAt = performance.now();
                return performance.now() - window.busyAt > 700;
            }""",
            polling=50,
        )
        assert self.page.get_by_test_id("stException").count() == 0
