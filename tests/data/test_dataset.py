from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sparse_core import InputError, read_table
from sparse_core.data.dataset import Roles, default_roles, prepare
from sparse_core.data.editing import summarise_columns, with_role, with_type
from sparse_core.data.examples import EXAMPLES, example_table, load_example, synthetic_dataset
from sparse_core.io.table import Table

CLINIC = "age,city,w,exposure,ward,y\n"
CLINIC += "10,Oslo,1,0,p,1\n20,Lima,2,1,p,4\n,Oslo,1,2,q,2\n60,,3,3,q,8\n90,Rome,1,4,r,5\n"


def dataset_of(text, **changes):
    table = read_table(text.encode())
    return prepare(table, replace(default_roles(table), **changes))


def dataset_with(**columns):
    return dataset_of(pd.DataFrame(columns).to_csv(index=False))


def account(dataset):
    return " ".join(dataset.notices)


def test_text_becomes_indicators_against_the_commonest_level_and_gaps_are_filled():
    dataset = dataset_of(CLINIC, predictors=("city", "age"))
    assert dataset.names == ("age", "city=Lima", "city=Rome", "city=(missing)")
    assert dataset.column_groups == {"age": (0,), "city": (1, 2, 3)}
    assert dataset.X.tolist() == [[10, 0, 0, 0], [20, 1, 0, 0], [40, 0, 0, 0], [60, 0, 0, 1], [90, 0, 1, 0]]
    for phrase in ("'age' (40 on line 4)", "baseline 'Oslo'", "(not chosen): 'w', 'exposure' and 'ward'"):
        assert phrase in account(dataset)


def test_a_fold_learns_its_fills_from_its_own_training_rows():
    dataset = dataset_of(CLINIC)
    assert dataset.design_for(np.array([True, True, True, False, False]))[:, 0].tolist() == [
        10,
        20,
        15,
        60,
        90,
    ]
    assert dataset.X[2, 0] == 40


def test_rows_with_gaps_can_be_dropped():
    dataset = dataset_of(CLINIC, drop_missing=True)
    assert (dataset.y.tolist(), dataset.has_missing) == ([1, 4, 5], False)
    assert "lines 4–5" in account(dataset)
    assert dataset.full_account().query("entry == 'line left out'")["detail"].tolist() == ["4", "5"]


def test_a_column_with_a_special_role_is_no_predictor():
    dataset = dataset_of(CLINIC, weights="w", offset="exposure", fold="ward", forced=("city",))
    assert list(dataset.column_groups) == ["age", "city"]
    assert (dataset.weights.tolist(), dataset.offset.tolist()) == ([1, 2, 1, 3, 1], [0, 1, 2, 3, 4])
    assert (dataset.validation.splitter.clusters.tolist(), dataset.forced) == ([0, 0, 1, 1, 2], (1, 2, 3))
    assert dataset.key != dataset_of(CLINIC).key


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("patientId", [7, 7, 3, 9, 9], "identifier"),
        ("No.", [1, 2, 3, 4, 5], "identifier"),
        ("", [0, 1, 2, 3, 4], "identifier"),
        ("who", list("abcde"), "identifier or free text"),
        ("seen", pd.date_range("2024-01-01", periods=5), "date"),
        ("visit_date", [45300, 45310, 45305, 45400, 45500], "date"),
        ("c", [0.3, 0.1 + 0.2, 0.3, 0.3, 0.3], "constant"),
        ("blank", [np.nan] * 5, "empty"),
    ],
)
def test_identifiers_dates_and_constants_are_left_out_with_the_reason(name, values, reason):
    dataset = dataset_with(**{name: values}, x=[3, 1, 4, 1, 5], y=[2, 7, 1, 8, 2.5])
    assert dataset.names == ("x",)
    assert f"({reason})" in account(dataset)


@pytest.mark.parametrize("name", ["dose", "paid", "humid", "week"])
def test_an_increasing_integer_under_an_ordinary_name_stays_a_predictor(name):
    dataset = dataset_with(**{name: [1, 2, 3, 4, 5]}, y=[2, 7, 1, 8, 2.5])
    assert dataset.names == (name,)
    assert "Counts the rows" in account(dataset)


def test_duplicates_and_copies_of_the_response_are_flagged_and_kept():
    x, z, y = np.random.default_rng(0).normal(size=(3, 40))
    dataset = dataset_with(c=x, z=z, f=32 - 1.8 * x, leak=y + z / 50, high=y > 0, y=y)
    copies, duplicates = dataset.notices[:2]
    assert "('c' and 'f')" in duplicates and dataset.priority_notices == [copies]
    assert [name for name in dataset.names if f"'{name}'" in copies] == ["leak", "high=True"]


@pytest.mark.parametrize(
    ("y", "family"),
    [(["no", "yes", "no", "yes"], "binomial"), ([1, 2, 2, 1], "binomial"), (list("abca"), "multinomial"),
     ([0, 1, 2, 7], "gaussian")],
)  # fmt: skip
def test_the_response_selects_the_family_and_keeps_its_labels(y, family):
    dataset = dataset_with(x=[3, 1, 4, 1.5], y=y)
    assert (dataset.family, dataset.y.tolist()) == (family, y)


@pytest.mark.parametrize(
    ("text", "changes", "cause"),
    [
        ("x,y\n1,2\n", {}, "only one row"),
        ("x,y\n1,\n2,\n3,4\n", {}, "only one row"),
        ("y\n1\n2\n4\n", {}, "no usable column"),
        ("id,c,y\n1,5,1\n2,5,2\n3,5,4\n", {}, "no usable column.*identifier"),
        ("x,y\n1,a\n2,a\n", {}, "single class"),
        ("x,y\n1,-1\n2,3\n3,4\n", {"family": "poisson"}, "negative.*line 2"),
        (CLINIC, {"family": "binomial"}, "needs two classes"),
        (CLINIC, {"family": "gamma"}, "no family"),
        (CLINIC, {"response": "city", "family": "gaussian"}, "needs numbers"),
        (CLINIC, {"response": "Y"}, "no column named 'Y'"),
        (CLINIC, {"weights": "y"}, "both"),
        (CLINIC, {"offset": "city"}, "must be numbers"),
        ("x,w,y\n1,1,1\n2,-1,3\n3,1,4\n", {"weights": "w"}, "negative on line 3"),
    ],
)
def test_data_that_cannot_be_fitted_gets_its_cause(text, changes, cause):
    with pytest.raises(InputError, match=cause):
        dataset_of(text, **changes)


def test_the_cell_limit_counts_indicators():
    table = Table.from_frame(pd.DataFrame({"who": [f"p{i}" for i in range(8000)], "y": np.arange(8000.0)}))
    with pytest.raises(InputError, match=r"50,000,000 cells.*'who'"):
        prepare(table, Roles("y", ("who",)))


def test_a_second_file_is_matched_by_name_and_keeps_every_row():
    dataset = dataset_of(CLINIC, predictors=("age", "city"), offset="exposure")
    X, offset, notices = dataset.encode(
        read_table(b"City;extra;exposure;age\nLIMA;1;5;1,5\nKyiv;2;6;\n;3;7;old\n")
    )
    assert X.tolist() == [[1.5, 1, 0, 0], [40, 0, 0, 0], [40, 0, 0, 1]]
    assert offset.tolist() == [5, 6, 7]
    assert "'Kyiv' on line 3" in " ".join(notices)
    with pytest.raises(InputError, match="no column named 'age'"):
        dataset.encode(read_table(b"city,exposure\nOslo,1\n"))


def test_levels_match_when_the_second_file_holds_only_numbers():
    dataset = dataset_with(children=["0", "1", "3+"] * 4, y=np.arange(12) % 5)
    assert dataset.encode(read_table(b"children\n1.0\n0\n"))[0].tolist() == [[1, 0], [0, 0]]


def test_roles_and_types_change_one_column_at_a_time():
    table = read_table(CLINIC.encode())
    roles = default_roles(table)
    for name, role in [("w", "weights"), ("exposure", "weights"), ("age", "response"), ("city", "forced in")]:
        roles = with_role(table, roles, name, role)
    roles = with_type(table, roles, "y", "category")
    expected = ["response", "forced in", "left out", "weights", "predictor", "predictor"]
    assert summarise_columns(table, roles)["Role"].tolist() == expected
    assert prepare(table, roles).names[-2:] == ("y=5", "y=8")


def test_an_example_of_each_family_ships_with_its_published_size():
    assert {load_example(name).family for name in EXAMPLES} == {
        "gaussian",
        "binomial",
        "multinomial",
        "poisson",
    }
    shapes = {"diabetes": (442, 10), "breast_cancer": (569, 30), "wine": (178, 13), "pd_speech": (252, 751)}
    assert {name: load_example(name).X.shape for name in shapes} == shapes
    assert example_table("nile").frame["volume"].mean() == pytest.approx(919.35)


def test_synthetic_data_follows_its_truth_and_its_seed():
    dataset = synthetic_dataset(30, 60, 4, noise=0.0, seed=1)
    np.testing.assert_allclose(dataset.X @ dataset.truth, dataset.y)
    assert synthetic_dataset(**dataset.synthetic).key == dataset.key
    assert synthetic_dataset(30, 60, 4, noise=0.0, seed=2).key != dataset.key
