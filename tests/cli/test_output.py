import json
import os
import pty
import resource
import signal
import subprocess
import sys
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sparse_core import InputError
from sparse_core.cli.output_files import check_outputs, write_output
from sparse_core.model.synthetic import draw_synthetic_regression

COMMAND = [sys.executable, "-m", "sparse_core.cli"]


@pytest.fixture(autouse=True)
def change_to_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_failed_write_keeps_the_existing_file_and_names_it():
    path = Path("sales.html")
    path.write_text("last month")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match=r"--report sales\.html: File too large\. The existing file is unch"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            write_output("--report", path, bytes(2000))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {each.name: each.read_text() for each in Path().iterdir()} == {"sales.html": "last month"}


def test_a_replaced_file_keeps_its_mode_and_its_symbolic_links():
    target, link = Path("private.csv"), Path("latest.csv")
    target.touch(0o600)
    link.symlink_to(target)
    write_output("--output", link, b"new")
    assert (link.is_symlink(), target.read_bytes(), target.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_a_pipe_is_written_and_not_replaced():
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_output("--output", Path("pipe"), b"rows")
        assert reader.read() == b"rows"


@pytest.mark.parametrize("create_link", [Path.hardlink_to, Path.symlink_to])
def test_an_output_that_is_the_input_under_another_name_is_refused(create_link):
    Path("data.csv").touch()
    create_link(Path("copy.csv"), "data.csv")
    with pytest.raises(InputError, match=r"--output copy\.csv would replace"):
        check_outputs([Path("data.csv")], {"--output": Path("copy.csv")})


def test_commands_print_to_cp1252(monkeypatch):
    values = np.random.default_rng(0).normal(size=(40, 3))
    pd.DataFrame(values, columns=["年齢", "größe", "y"]).to_csv("data.csv", index=False, encoding="utf-8-sig")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")

    def run_command(arguments):
        return subprocess.check_output([*COMMAND, *arguments.split()], encoding="cp1252")

    assert "with lambda chosen by" in run_command("fit --help")
    printed = run_command("fit data.csv --response y --lambda 0")
    assert r"\u5e74\u9f62" in printed and "größe" in printed
    groups = json.loads(run_command("discover data.csv --json --method greedy"))["groups"]
    assert {name for group in groups for name in group} == {"年齢", "größe", "y"}


def test_fit_draws_a_progress_bar_on_a_terminal_and_ends_on_ctrl_c(monkeypatch):
    X, y, _ = astuple(draw_synthetic_regression(600, 1200, 200, 2.0, 0.99, 0))
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_parquet("data.parquet")
    monkeypatch.setenv("TERM", "xterm")
    terminal, child_terminal = pty.openpty()
    arguments = "fit data.parquet --response y --penalty oscar --folds 500 --report report.html"
    with subprocess.Popen([*COMMAND, *arguments.split()], stderr=child_terminal) as process:
        os.close(child_terminal)
        try:
            screen = b""
            while b"%" not in screen:
                screen += os.read(terminal, 4096)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
            os.close(terminal)
    assert b"Fitting and cross-validating" in screen and not Path("report.html").exists()
