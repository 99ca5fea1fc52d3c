import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

import sparse_core as sc
from sparse_core.analysis import ModelSettings, analyse
from sparse_core.analysis.settings import make_penalty
from sparse_core.data.dataset import Roles, default_roles, prepare
from sparse_core.data.examples import get_example_roles, prepare_example, synthetic_dataset
from sparse_core.report import reproducing_script, run_checks
from tests.tables import clinic, clinic_dataset


def test_the_script_prints_the_numbers_of_the_analysis_in_a_fresh_process(tmp_path, monkeypatch):
    clinic().to_csv(tmp_path / "clinic.csv", index=False)
    dataset = clinic_dataset(forced=("age",), weights="id")
    settings = ModelSettings(make_penalty(sc.GroupLasso, dataset), folds=2, seed=3)
    analysis = analyse(dataset, settings)
    (tmp_path / "reproduce.py").write_text(reproducing_script(analysis, 0.123, 0.7, 2.0), encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(Path(sc.__file__).parents[1]))
    printed = subprocess.check_output(
        [sys.executable, "-X", "utf8", "reproduce.py"], cwd=tmp_path, encoding="utf-8"
    )
    assert analysis.coefficients(analysis.at(0.123)).to_string(index=False) in printed
    assert str(analysis.choices) in printed and run_checks(analysis, 0.7, 2.0, lam=0.123).as_text() in printed
    assert "differs" not in printed


def test_the_script_runs_with_the_python_that_it_names_and_prints_to_cp1252(tmp_path, monkeypatch):
    clinic().rename(columns={"age": "年齢"}).to_csv(tmp_path / "clinic.csv", index=False)
    table = sc.read_table(tmp_path / "clinic.csv")
    dataset = prepare(table, replace(default_roles(table), forced=("年齢",)), "clinic.csv")
    analysis = analyse(dataset, ModelSettings(folds=2))
    script = reproducing_script(analysis, 0.1, interpreter=sys.executable)
    assert repr(sys.executable) in script and sys.prefix not in reproducing_script(analysis, 0.1)
    (tmp_path / "reproduce.py").write_text(script, encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    printed = subprocess.check_output([sys.executable, "reproduce.py"], cwd=tmp_path, encoding="cp1252")
    assert r"\u5e74\u9f62" in printed


def rebuilt(dataset, settings):
    """What the script defines, short of its printing."""
    namespace = {}
    exec(reproducing_script(analyse(dataset, settings), 0.1).partition("\nanalysis = ")[0], namespace)
    return namespace["dataset"].key, namespace["settings"]


@pytest.mark.parametrize(
    "dataset",
    [
        synthetic_dataset(20, 5, 2, noise=0.3, seed=4),
        prepare_example("diabetes", replace(get_example_roles("diabetes"), predictors=("bmi", "bp"))),
        prepare_example(
            "diabetes",
            replace(get_example_roles("diabetes"), predictors=get_example_roles("diabetes").predictors[1:]),
        ),
    ],
)
def test_the_script_rebuilds_shipped_data(dataset):
    settings = ModelSettings(sc.ElasticNet(0.3), standardize=False, folds=2, adaptive=True)
    assert rebuilt(dataset, settings) == (dataset.key, settings)


def test_names_that_look_like_code_stay_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["'); raise SystemExit #", '"""\\', "{lam}"]
    frame = clinic()[["dose", "noise", "level"]].set_axis(names, axis=1)
    frame.to_csv("it's.csv", sep=";", index=False)
    table = sc.read_table("it's.csv", separator=";")
    dataset = prepare(table, Roles(names[2], names[:2], forced=names[:1]), "it's.csv")
    assert rebuilt(dataset, ModelSettings(folds=2))[0] == dataset.key


def test_the_script_notices_an_edited_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = sc.read_table(b"a,y\n1,1\n2,3\n3,2\n4,5\n")
    Path("Data").write_text("a,y\n1,1\n2,3\n3,2\n4,6\n")
    rebuilt(prepare(table, default_roles(table)), ModelSettings())
    assert "differs" in capsys.readouterr().out


@dataclass(frozen=True)
class CustomPenalty(sc.ElasticNet):
    label = "Custom"


def test_the_script_imports_a_penalty_that_the_package_does_not_export():
    settings = ModelSettings(CustomPenalty(0.3), folds=2)
    assert rebuilt(synthetic_dataset(30, 4, 2, 1.0, 0.0, 0), settings)[1] == settings
