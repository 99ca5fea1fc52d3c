"""The words describe the model that is shown."""

import html
import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import sparse_core as sc
from benchmarks.verdict_cases import generate_series
from sparse_core.analysis import ModelSettings, analyse, predict_table, wording
from sparse_core.analysis.marks import describe_few_rows
from sparse_core.analysis.verdict import judge_model
from sparse_core.cli import app
from sparse_core.data.dataset import default_roles, prepare
from sparse_core.figures.path_story import build_knot_table
from sparse_core.report import html_report, run_checks
from tests.tables import as_table, clinic, clinic_dataset, prepare_frame

SMOKERS = pd.DataFrame(
    {"smoker": ["Yes"] * 40 + ["No"] * 60, "y": np.repeat(["Died", "Survived"] * 2, [20, 20, 10, 50])}
)


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_fit(frame, options):
    frame.to_csv("data.csv", index=False)
    arguments = ["fit", "data.csv", "--response", "y", *options.split()]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


@pytest.mark.parametrize("choice", ["--lambda 1.9", "--lambda 50", "--choose 1se", "--choose bic", ""])
def test_command_report_and_script_give_one_sentence(choice, capsys):
    frame = clinic()[["dose", "noise"]].assign(y=clinic()["level"])
    options = f"{choice} --folds 3 --check"
    sentence = json.loads(run_fit(frame, f"{options} --json --report r.html --script s.py"))["verdict"][
        "sentence"
    ]
    runpy.run_path("s.py")
    for text in (
        run_fit(frame, options),
        html.unescape(Path("r.html").read_text("utf-8")),
        capsys.readouterr().out,
    ):
        assert sentence in text


def test_a_lambda_set_by_hand_is_scored_itself():
    dataset = clinic_dataset(drop_missing=True)
    analysis = analyse(dataset, ModelSettings(folds=3))
    lam = 0.95 * analysis.path.lambdas[0]
    verdict = judge_model(analysis, lam)
    expected = sc.cross_validate(dataset.X, dataset.y, folds=5, lambdas=[lam]).mean[0]
    assert verdict.score.loss == pytest.approx(expected)
    assert verdict.score.explained < 0.2 < 0.6 < judge_model(analysis).score.explained
    assert verdict.sentence in html.unescape(html_report(analysis, analysis.at(lam), run_checks(analysis)))


def test_a_model_that_cannot_be_scored_says_so_at_the_top_of_the_report():
    x = np.append(np.arange(20.0), 30)
    analysis = analyse(
        prepare_frame(pd.DataFrame({"x": x, "y": (x >= 10) & (x < 30)})), ModelSettings(folds=3)
    )
    header = html_report(analysis, analysis.at(0)).split("</header>")[0]
    assert "Not scored" in header and "was not scored" in header and "explains" not in header


def test_random_walks_are_reported_as_no_better_than_no_change():
    frame = generate_series(np.random.default_rng(200))
    assert "No λ predicts clearly better than “no change”" in run_fit(frame, "")
    result = json.loads(run_fit(frame, "--check --json --gap 2"))
    assert (result["validation"]["scheme"], result["validation"]["column"]) == ("forward", "date")
    assert "gap of 2 steps" in result["validation"]["description"]
    assert not result["verdict"]["has_clear_gain"] and "Do not rely on it" in result["verdict"]["sentence"]
    assert json.loads(run_fit(frame, "--validation random --json"))["validation"]["scheme"] == "random"
    assert "by 'x1'" in run_fit(frame, "--time-column x1")


@pytest.mark.parametrize(
    ("positive_class", "ratio", "outcome"), [(None, 0.2, "Survived vs Died"), ("died", 5, "Died vs Survived")]
)
def test_an_odds_ratio_names_its_class_and_its_baseline(positive_class, ratio, outcome):
    dataset = prepare_frame(SMOKERS, positive_class=positive_class)
    analysis = analyse(dataset, ModelSettings(folds=3))
    row = analysis.coefficients(analysis.at(0)).iloc[1]
    assert (row["Odds ratio"], np.exp(row["Refit"])) == pytest.approx((ratio, ratio))
    assert (row["Odds of"], row["Per"]) == (outcome, "Yes vs No")
    event, other = outcome.split(" vs ")
    assert f"odds of '{event}' rather than '{other}'" in wording.describe_largest(dataset, analysis.at(0))
    predictions = predict_table(dataset, analysis.at(0), dataset.table).frame
    assert predictions["Probability of Died"].iloc[-1] == pytest.approx(1 / 6)
    assert judge_model(analysis, 0).score.auc > 0.6


def test_the_positive_class_changes_no_fold_and_no_lambda():
    first, second = (
        analyse(clinic_dataset("binomial", positive_class=label), ModelSettings()) for label in ("no", "yes")
    )
    assert first.choices == pytest.approx(second.choices)
    assert first.path.coef == pytest.approx(-second.path.coef, abs=1e-5)


def test_the_command_takes_the_positive_class():
    result = json.loads(run_fit(SMOKERS, "--positive-class Died --lambda 0 --json"))
    assert (result["classes"], result["coefficients"]["smoker=Yes"]) == (
        ["Survived", "Died"],
        pytest.approx(np.log(5)),
    )
    with pytest.raises(sc.InputError, match="Choose 'Died' or 'Survived'"):
        run_fit(SMOKERS, "--positive-class Dead")


@pytest.mark.parametrize(
    "spellings",
    [
        ["Y", "Y", "yes", "YES", "no", "N"],
        ["y", "Y", "Y", "y", "n", "N"],
        ["T", "true", "T", "T", "false", "F"],
    ],
)
def test_spellings_of_yes_are_one_class_and_the_positive_one(spellings):
    table = as_table(pd.DataFrame({"x": np.arange(12) % 5, "y": spellings * 2}))
    dataset = prepare(table, default_roles(table))
    assert (dataset.y == dataset.positive_class).tolist() == [True, True, True, True, False, False] * 2


def test_letters_that_are_codes_stay_apart():
    assert as_table(pd.DataFrame({"y": list("YNTFYNTF"), "x": range(8)})).frame["y"].nunique() == 4


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_forced_variable_is_marked_and_never_enters(family):
    dataset = clinic_dataset(family, forced=("noise",))
    analysis = analyse(dataset, ModelSettings(folds=3))
    table = analysis.coefficients(analysis.at(analysis.default_lambda))
    assert table.loc[table["Note"] != "", ["Variable", "Note"]].to_numpy().tolist() == [["noise", "forced"]]
    knots = build_knot_table(analysis.path, dataset.names)
    assert "noise" not in knots["Variable"].tolist()
    assert knots.loc[0, ["Variable", "Variables"]].tolist() == ["dose", 2]


def test_an_effect_of_a_handful_of_rows_is_marked():
    rng, rows = np.random.default_rng(0), np.arange(200)
    frame = pd.DataFrame({"area": rng.normal(size=200), "roof": np.where(rows == 7, "tile", "slate")})
    frame = frame.assign(pool=50.0 * (rows < 3), garage=1.0 * (rows < 30))
    dataset = prepare_frame(frame.assign(y=frame["area"] - 50 * (rows == 7) + rng.normal(size=200)))
    analysis = analyse(dataset, ModelSettings(folds=3))
    fit = analysis.at(0)
    notes = analysis.coefficients(fit).set_index("Variable")["Note"]
    assert notes[notes != ""].to_dict() == {"roof=tile": "1 row", "pool": "3 rows"}
    assert "'roof=tile' (1 row)" in describe_few_rows(dataset, fit)[0]
    assert wording.describe_largest(dataset, fit).endswith("rests on only 1 row.")


def test_the_command_reports_the_dispersion():
    frame = pd.DataFrame({"x": [0, 0, 0, 1, 1, 1], "y": [0, 0, 6, 0, 3, 9]})
    # The fitted means are 2 and 4, so Pearson's statistic is 24/2 + 42/4 on 4 degrees of freedom.
    assert json.loads(run_fit(frame, "--family poisson --lambda 0 --json"))["dispersion"] == pytest.approx(
        5.625
    )
    assert "The dispersion is 5.6" in run_fit(frame, "--family poisson --lambda 0")
