import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import sparse_core as sc
from sparse_core.cli import app


def test_the_command_writes_the_library_s_counts_and_a_page_that_needs_no_network(tmp_path):
    options = ["--n", "30", "--cells", "4", "--trials", "3", "--output", str(tmp_path / "study.csv")]
    assert CliRunner().invoke(app, ["phase-diagram", *options]).exit_code == 0
    written = pd.read_csv(tmp_path / "study.csv").pivot(index="rho", columns="delta", values="success_rate")
    np.testing.assert_allclose(written, sc.phase_diagram(30, written.columns, written.index, 3).success)
    page = (tmp_path / "study.html").read_text(encoding="utf-8")
    assert "Donoho-Tanner" in page
    assert 'src="http' not in page.split("plotly.js v")[0]


def test_a_missing_folder_is_refused_before_the_study(tmp_path):
    result = CliRunner().invoke(app, ["phase-diagram", "--n", "5000", "--output", str(tmp_path / "no/study")])
    assert "directory that exists" in str(result.exception)


def run_study(output):
    options = ["--n", "10", "--cells", "2", "--trials", "1", "--output", str(output)]
    return CliRunner().invoke(app, ["phase-diagram", *options])


@pytest.mark.parametrize(
    ("output", "existing"),
    [
        ("sales.html", "sales.csv"),
        ("sales.csv", "sales.html"),
        ("sales", "sales.csv"),
        ("sales", "sales.html"),
    ],
)
def test_a_file_that_was_not_named_is_kept(tmp_path, output, existing):
    (tmp_path / existing).write_text("month,sales")
    assert f"{existing}, which exists and is not a phase diagram" in str(
        run_study(tmp_path / output).exception
    )
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {existing: "month,sales"}


def test_a_named_file_and_earlier_output_are_replaced(tmp_path):
    (tmp_path / "study.html").write_text("draft")
    assert [run_study(tmp_path / name).exit_code for name in ("study.html", "study.csv", "study")] == [
        0,
        0,
        0,
    ]
