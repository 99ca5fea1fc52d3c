import numpy as np
import pandas as pd
import pytest

import sparse_core as sc
from benchmarks.verdict_cases import generate_independent_rows, generate_series, generate_subjects
from sparse_core.data.examples import EXAMPLES, load_example
from tests.tables import prepare_frame

SERIES = generate_series(np.random.default_rng(200))
SUBJECTS = generate_subjects(np.random.default_rng(200))
CROSS_SECTION = generate_independent_rows(np.random.default_rng(200), effect=3.0)
MONTHS = np.arange(200)


def choose(frame, **roles):
    validation = prepare_frame(frame, **roles).validation
    return validation.scheme, validation.column


def generate_panel(unit_count, time_count):
    rng = np.random.default_rng(0)
    units, years = np.indices((unit_count, time_count)).reshape(2, -1)
    y = rng.normal(size=(unit_count, time_count)).cumsum(axis=1) + 5 * rng.normal(size=(unit_count, 1))
    return pd.DataFrame(
        {"place": units.astype(str), "year": 1990 + years, "x": rng.normal(size=y.size), "y": y.ravel()}
    )


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"date": SERIES["date"]}, "date"),
        ({"Year": 1800 + MONTHS}, "Year"),
        ({"time": MONTHS / 12}, "time"),
        ({"order_date": 45_000 + 7 * MONTHS}, "order_date"),
        ({"when": [f"{1970 + index // 4}Q{index % 4 + 1}" for index in MONTHS]}, "when"),
        ({"month": MONTHS % 12 + 1, "year": 2000 + MONTHS // 12}, "year, month"),
    ],
)
def test_a_series_goes_forward_however_its_time_is_written_and_its_rows_are_ordered(keys, expected):
    frame = SERIES.drop(columns="date").assign(**keys)
    for rows in (frame, frame[::-1], frame.sort_values("y")):
        validation = prepare_frame(rows).validation
        assert (validation.scheme, validation.column) == ("forward", expected)
        assert validation.splitter.times.tolist() == rows.index.tolist()


@pytest.mark.parametrize("name", ["subject", "PatientID", "person", "id", "who"])
@pytest.mark.parametrize("prefix", ["", "P"])
def test_repeated_subjects_are_grouped_whatever_their_labels(name, prefix):
    labels = prefix + SUBJECTS["subject"].astype(str) if prefix else SUBJECTS["subject"]
    dataset = prepare_frame(SUBJECTS.drop(columns="subject").assign(**{name: labels}))
    assert (dataset.validation.scheme, dataset.validation.column) == ("grouped", name)
    assert name in dataset.validation.description
    assert (name in dataset.column_groups) == (name == "who")


def test_visits_on_their_own_dates_are_still_grouped_by_subject():
    days = 10 * SUBJECTS["subject"] + np.arange(420) // 60
    assert choose(SUBJECTS.assign(date=pd.to_datetime(days, unit="D"))) == ("grouped", "subject")


def test_a_short_panel_is_grouped_and_a_long_one_goes_forward_within_its_series():
    assert choose(generate_panel(40, 6)) == ("grouped", "place")
    validation = prepare_frame(generate_panel(4, 80)).validation
    assert (validation.scheme, validation.splitter.series.tolist()) == (
        "forward",
        np.repeat(range(4), 80).tolist(),
    )


def test_rows_of_one_date_that_resemble_one_another_are_grouped():
    frame = generate_subjects(np.random.default_rng(1), is_binary=False)
    frame["date"] = pd.to_datetime(frame.pop("subject"), unit="D")
    assert choose(frame) == ("grouped", "date")


@pytest.mark.parametrize(
    "frame",
    [
        CROSS_SECTION,
        CROSS_SECTION.drop(columns="date").assign(id=MONTHS),
        CROSS_SECTION.sort_values("x0"),
        CROSS_SECTION.assign(date=CROSS_SECTION["date"].dt.to_period("M").dt.start_time.max()),
        CROSS_SECTION.assign(date_of_birth=pd.to_datetime(MONTHS, unit="D")),
        CROSS_SECTION.assign(year=2000 + MONTHS // 20),
        CROSS_SECTION.assign(district=(MONTHS // 10).astype(str)),
        CROSS_SECTION.assign(site_id=np.random.default_rng(0).integers(6, size=200)),
        CROSS_SECTION.assign(score=MONTHS // 5, y=MONTHS >= 100),
    ],
    ids=[
        "date",
        "row id",
        "sorted by x",
        "one date",
        "birth",
        "model year",
        "category",
        "few sites",
        "threshold",
    ],
)
def test_a_sorted_cross_section_stays_random(frame):
    assert choose(frame) == ("random", None)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_have_independent_rows(name):
    assert load_example(name).validation.scheme == "random"


def test_roles_override_the_choice():
    assert choose(SERIES, validation="random") == ("random", None)
    assert choose(CROSS_SECTION, validation="forward") == ("forward", "date")
    assert choose(CROSS_SECTION, time="x3") == ("forward", "x3")
    assert choose(SUBJECTS, validation="forward") == ("forward", None)
    assert choose(SERIES.assign(batch=MONTHS % 3), fold="batch") == ("grouped", "batch")
    assert choose(CROSS_SECTION.assign(site_id=MONTHS % 4), validation="grouped") == ("grouped", "site_id")


def test_rows_without_a_subject_are_not_one_cluster():
    frame = SUBJECTS.assign(subject=SUBJECTS["subject"].where(SUBJECTS["subject"] >= 10))
    assert len(set(prepare_frame(frame).validation.splitter.clusters)) == 50 + 70


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ({"validation": "grouped"}, "values repeat"),
        ({"validation": "shuffled"}, "got 'shuffled'"),
        ({"time": "note"}, "no order"),
        ({"time": "missing"}, "no column named"),
        ({"validation_gap": -1}, "got -1"),
    ],
)
def test_an_impossible_request_names_its_cause(roles, cause):
    with pytest.raises(sc.InputError, match=cause):
        prepare_frame(SERIES.assign(note=["a", "b"] * 100), **roles)
