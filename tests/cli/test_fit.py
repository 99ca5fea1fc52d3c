import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import sparse_core as sc
from sparse_core.cli import app
from sparse_core.selection.pipeline import FittingPipeline
from tests.tables import clinic

BASE = "a,b,y\n1,1,14\n1,-1,12\n-1,1,8\n-1,-1,6\n"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(text, options, response="y"):
    Path("data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    arguments = ["fit", "data.csv", "--response", response, *options.split()]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def fitted(text, options="", response="y"):
    return json.loads(run(text, f"{options} --json", response))


def test_a_given_lambda_is_fitted_without_cross_validation(monkeypatch):
    monkeypatch.delattr(FittingPipeline, "tune")
    result = fitted(BASE, "--lambda 0.5")
    assert (result["lambda"], result["rows_used"], result["notices"]) == (0.5, 4, [])
    assert result["intercept"] == pytest.approx(10)
    assert list(fitted(BASE, "--lambda 2")["coefficients"].items()) == [("a", pytest.approx(1)), ("b", 0)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--lambda 0", [3, 1]),
        ("--lambda 1 --penalty elastic-net:0.5", [2.158682, 0.431736]),
        ("--lambda 1 --penalty elastic-net:0.5 --no-standardize", [5 / 3, 1 / 3]),
        ("--lambda 0.5 --force a", [3, 0.5]),
        ("--lambda 0.25 --adaptive", [2.75, 0.25]),
        ("--lambda 0.5 --penalty mcp:3", [3, 0.75]),
        ("--lambda 0.25 --penalty oscar:1", [2.5, 0.75]),
        ("--lambda 0.5 --penalty total-variation", [2.5, 1.5]),
        ("--lambda 1 --penalty group-lasso --group a,b", np.array([3, 1]) * (1 - 0.2**0.5)),
        ("--lambda 0.5 --exclude b", [2.5]),
        ("--lambda 0.5 --predictor b", [0.5]),
        ("--lambda 0.5 --offset b", [2.5]),
    ],
)
def test_options_give_the_closed_forms(options, expected):
    assert list(fitted(BASE, options)["coefficients"].values()) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "text", [BASE, "pain,y\nNone,1\nMild,3\nNone,2\nSevere,7\n", "a,y\n1,u\n2,v\n3,u\n4,v\n"]
)
def test_four_rows_are_enough_to_choose_lambda(text):
    result = fitted(text)
    assert result["lambda"] == result["choices"]["CV minimum"] > 0
    assert any("4 folds" in notice for notice in result["notices"])


def test_the_rule_folds_and_seed_are_those_of_the_library():
    frame = clinic()[["dose", "noise", "level"]]
    cv = sc.cross_validate(frame[["dose", "noise"]], frame["level"], folds=4, seed=7)
    result = fitted(frame.to_csv(index=False), "--choose 1se --folds 4 --seed 7", "level")
    assert result["lambda"] == pytest.approx(cv.lambda_1se)


def test_reading_can_be_overridden():
    text = "title|of|it\né|b|y\n1,0|1|14\n1,0|-1|12\n-1,0|1|8\n-1,0|-1|6\n".encode("cp850")
    Path("new.csv").write_bytes("é|b\n2,000|0\n".encode("cp850"))
    options = "--encoding cp850 --separator | --decimal comma --header-row 2"
    result = fitted(text, f"--lambda 0.5 {options} --predict new.csv")
    assert result["predictions"][0]["Predicted y"] == pytest.approx(15)
    assert result["coefficients"] == pytest.approx({"é": 2.5, "b": 0.5})


def test_roles_reach_the_fit():
    frame = clinic().assign(ward=np.arange(60) % 3)
    options = "--family poisson --weights id --predictor dose --predictor age --predictor ward"
    result = fitted(
        frame.to_csv(index=False), f"{options} --categorical ward --drop-missing --lambda 0.1", "visits"
    )
    kept = frame.dropna()
    levels = [kept["ward"] == int(name[-1]) for name in list(result["coefficients"])[2:]]
    X = np.column_stack([kept["dose"], kept["age"], *levels])
    expected = sc.fit(X, kept["visits"], 0.1, family="poisson", weights=kept["id"])
    assert (result["rows_used"], len(levels)) == (len(kept), 2)
    assert list(result["coefficients"].values()) == pytest.approx(expected.coef)


def test_classes_keep_their_names():
    result = fitted(clinic().to_csv(index=False), "--predictor dose --lambda 0.05", "grade")
    assert result["coefficients"]["dose"]["low"] < 0 < result["coefficients"]["dose"]["top"]
    assert list(result["intercept"]) == result["classes"] == ["low", "mid", "top"]


def test_checks_follow_the_fold_column():
    options = "--predictor dose --predictor noise --fold-column ward --check"
    result = fitted(clinic().assign(ward=np.arange(60) % 4).to_csv(index=False), options, "level")
    assert result["stability"]["stable"] == ["dose"] and result["held_out"][0]["explained"] > 0.5
    assert any("4 folds" in notice for notice in result["notices"])


def test_files_are_written_and_a_formula_stays_text():
    Path("new.csv").write_text("note,b,a\n=1+1,0,2\nplain,2,0\n")
    run(BASE, "--lambda 0.5 --predict new.csv --output out.csv --report out.html --script out.py")
    predictions = pd.read_csv("out.csv")
    assert predictions["Predicted y"].tolist() == pytest.approx([15, 11])
    assert predictions["note"][0] == "'=1+1"
    assert "A sparse model of y" in Path("out.html").read_text(encoding="utf-8")
    assert "analysis.at(0.5)" in Path("out.py").read_text(encoding="utf-8")
    assert fitted(BASE, "--lambda 0.5 --predict new.csv")["predictions"][1]["Predicted y"] == pytest.approx(
        11
    )


def test_the_text_names_the_model_without_control_characters():
    printed = run(BASE.replace("a,", "a\x1b[2J,"), "--lambda 2")
    assert "keeps 1 of 2 variables" in printed and "a�[2J" in printed


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (BASE, "--lambda -1", "zero or positive"),
        (BASE, "--lambda nan", "NaN"),
        (BASE, "--lambda 1 --choose bic", "Give one"),
        (BASE, "--choose bic", "fit y exactly"),
        (BASE, "--penalty ridgy", "Choose from lasso"),
        (BASE, "--penalty lasso:2", "takes no value"),
        (BASE, "--penalty mcp:x", "takes a number"),
        (BASE, "--group a,b", "needs --penalty"),
        (BASE, "--penalty group-lasso --group a,z", "'z'"),
        (BASE, "--exclude z", "'z'"),
        (BASE, "--family gamma", "gamma"),
        (BASE, "--report data.csv", "would replace"),
        (BASE, "--report nowhere/out.html", "directory that exists"),
        ("a,y\n1,u\n2,u\n3,v\n4,u\n", "", "too rare.*--lambda"),
        ("a,y\n1,u\n2,u\n3,v\n4,v\n", "--lambda 0", "separate"),
    ],
)
def test_bad_requests_name_their_cause(text, options, cause):
    with pytest.raises(sc.InputError, match=cause):
        run(text, options)
