import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from sparse_core.cli import app

ROOT = Path(__file__).parents[1]
DOCUMENTS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(document, language):
    return re.findall(rf"^```{language}\n(.*?)^```", document.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "document", [each for each in DOCUMENTS if blocks(each, "python")], ids=lambda each: each.name
)
def test_python_examples_run(document, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": __name__}
    for block in blocks(document, "python"):
        exec(compile(block, document.name, "exec"), namespace)


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda each: each.name)
def test_links_lead_to_files(document):
    targets = re.findall(
        r"\]\((?!https?:|#)([^)#]+)", re.sub(r"`[^`]*`", "", document.read_text(encoding="utf-8"))
    )
    assert [target for target in targets if not (document.parent / target).exists()] == []


COMMANDS = [
    line
    for document in DOCUMENTS
    for line in re.findall(
        r"^sparsity-explorer ((?:fit|discover|phase-diagram) .*)", document.read_text("utf-8"), re.M
    )
]


@pytest.mark.parametrize("line", COMMANDS)
def test_command_examples_run(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(120, 4)), columns=["a", "b", "profit", "log_years"])
    noisy = {name: table.a + rng.normal(size=120) for name in ("revenue", "y", "y1", "y2", "y3")}
    table = table.assign(**noisy, claims=rng.poisson(2, 120), subject=np.arange(120) // 15)
    for name in "sales", "next", "claims", "wide", "long":
        table.to_csv(f"{name}.csv", index=False)
    result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0
    assert result.output
