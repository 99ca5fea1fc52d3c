import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.browser.harness import ROOT, Visitor, find_free_port, serve

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
PROXY_HOST = "explorer.localhost"
# Records the server's process id, and blocks and records any attempt to reach another host.
AUDITED_SERVER = """
import os, pathlib, sys

directory = pathlib.Path(os.environ["AUDIT_DIRECTORY"])
(directory / "pid").write_text(str(os.getpid()))

def block_outbound(event, arguments):
    if event == "socket.connect" or (event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1"):
        (directory / "outbound").write_text(repr(arguments))
        raise OSError("blocked")

sys.addaudithook(block_outbound)
from sparse_core.cli import main
main()
"""


@pytest.fixture(scope="module")
def audit_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("audit")


@pytest.fixture(scope="module")
def address(audit_directory):
    command = [sys.executable, "-c", AUDITED_SERVER, "--allow-host", PROXY_HOST, "--upload-budget", "5"]
    variables = {"AUDIT_DIRECTORY": str(audit_directory), "STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1"}
    with serve(command, **variables) as served:
        yield served


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def upload_rows(visitor, row_count, name):
    """A row takes about 100 bytes of the budget."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(row_count, 4)), columns=[*"abcy"])
    file = {"name": name, "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}
    visitor.page.locator("input[type=file]").first.set_input_files(file)
    time.sleep(1)
    visitor.settle()


def open_websocket(address, host, origin):
    connection = socket.create_connection(("127.0.0.1", urlsplit(address).port))
    with connect(f"ws://{host}/_stcore/stream", sock=connection, origin=origin, proxy=None):
        pass


@contextmanager
def run_documented_proxy(address, directory):
    if NGINX is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed.")
    location = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/serving.md").read_text("utf-8"), re.DOTALL)[1]
    port, modules = find_free_port(), ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (directory / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} http { access_log off; "
        + "".join(f"{module}_temp_path {directory}; " for module in modules)
        + f"server {{ listen 127.0.0.1:{port}; {location.replace('http://127.0.0.1:8501', address)} }} }}"
    )
    with subprocess.Popen([NGINX, "-p", directory, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            wait_until((directory / "nginx.pid").exists)
            yield f"http://{PROXY_HOST}:{port}"
        finally:
            proxy.kill()


def test_a_refused_origin_or_host_makes_the_server_contact_nobody(address, audit_directory):
    own_host = urlsplit(address).netloc
    open_websocket(address, own_host, address)
    for host in (own_host, "other.invalid"):
        with pytest.raises(InvalidStatus, match="403"):
            open_websocket(address, host, "http://other.invalid")
    assert not (audit_directory / "outbound").exists()


def test_the_docker_health_check_ignores_proxy_variables(address):
    command = json.loads(re.search(r"HEALTHCHECK .* CMD (.*)", (ROOT / "Dockerfile").read_text())[1])
    program = command[2].replace("http://127.0.0.1:8501", address)
    subprocess.run(
        [sys.executable, "-c", program],
        env={"http_proxy": f"http://127.0.0.1:{find_free_port()}"},
        check=True,
    )


def test_the_upload_budget_refuses_clearly_and_is_freed_when_a_session_expires(browser, address):
    first, second = Visitor(browser, address), Visitor(browser, address)
    for visitor in (first, second):
        visitor.open("/data?data=Your+own+file")
    upload_rows(first, 30_000, "first.csv")
    upload_rows(second, 100, "small.csv")
    upload_rows(second, 30_000, "second.csv")
    refusal = second.page.get_by_text("The server has 5 MB for all uploads")
    expect(refusal).to_be_visible()
    expect(second.page.get_by_text("100 rows").first).to_be_visible()
    first.context.close()

    def is_upload_accepted():
        upload_rows(second, 30_000, f"retry {time.monotonic()}.csv")
        return not refusal.count()

    # No visitor comes or goes meanwhile, so only the server's own housekeeping can free the session.
    wait_until(is_upload_accepted, timeout=240)
    expect(second.page.get_by_text("30,000 rows").first).to_be_visible()
    second.context.close()


def test_the_documented_proxy_carries_pages_and_uploads(browser, address, tmp_path):
    with run_documented_proxy(address, tmp_path) as proxy_address:
        visitor = Visitor(browser, proxy_address)
        visitor.open("/data?data=Your+own+file")
        # Above nginx's default limit of 1 MB.
        upload_rows(visitor, 14_000, "proxied.csv")
        expect(visitor.page.get_by_text("14,000 rows").first).to_be_visible()
        visitor.open("/lasso_path?lasso_tab=Export")
        with visitor.page.expect_download() as download:
            visitor.page.get_by_role("button", name="Download script").click()
        assert sys.prefix not in download.value.path().read_text("utf-8")
        visitor.context.close()
    assert visitor.problems == []


def test_abandoned_folds_stop_using_the_processor(browser, address, audit_directory):
    server, visitor = psutil.Process(int((audit_directory / "pid").read_text())), Visitor(browser, address)
    settings = "data=Synthetic&rows=1000&columns=2000&sparsity=200&correlation=0.99&lasso_penalty=OSCAR"
    visitor.page.goto(f"{address}/lasso_path?{settings}")
    expect(visitor.page.get_by_text("Fitting and cross-validating")).to_be_visible()
    time.sleep(3)
    visitor.context.close()
    # Left to run, these folds take minutes.
    wait_until(lambda: server.cpu_percent(interval=1) < 10, timeout=30)
