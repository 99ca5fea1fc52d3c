import gzip
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import sparse_core as sc
from sparse_core.io import formats
from sparse_core.io import table as limits
from tests.io.writers import FRAME_WRITERS, WORKBOOK_WRITERS, index_cells, write_spss

DATA = index_cells([["x", "y"], [1, 2], [3, 5], [4, 4]])
each_workbook = pytest.mark.parametrize("write", WORKBOOK_WRITERS.values(), ids=WORKBOOK_WRITERS)
each_format = pytest.mark.parametrize("write", FRAME_WRITERS.values(), ids=FRAME_WRITERS)


def generate_frame(seed):
    rng = np.random.default_rng(seed)
    row_count = rng.integers(6, 30)
    frame = pd.DataFrame(
        {
            "amount": rng.normal(0, 10.0 ** rng.integers(-1, 5), row_count).round(3),
            "visits": rng.integers(0, 8, row_count),
            "town": rng.choice(["Oslo", "São Paulo", "None", "a, b"], row_count),
            "code": np.append("007", rng.choice(["012", "450"], row_count - 1)),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=row_count), "D"),
        }
    )
    for name in ("amount", "town"):
        frame.loc[rng.integers(row_count), name] = np.nan
    return frame.iloc[:, rng.permutation(5)]


@each_format
@pytest.mark.parametrize("seed", range(6))
def test_a_table_survives_any_format(write, seed):
    frame = generate_frame(seed)
    pd.testing.assert_frame_equal(sc.read_table(write(frame)).frame, frame, check_dtype=False)


@each_format
def test_a_damaged_file_gives_a_table_or_an_input_error(write):
    data, rng, error_count = write(generate_frame(0)), np.random.default_rng(0), 0
    for trial in range(20):
        damaged = np.frombuffer(data, np.uint8)[: rng.integers(20, len(data)) if trial % 2 else None].copy()
        damaged[rng.integers(12, len(damaged), 3)] = rng.integers(256, size=3)
        error_count += 1
        with suppress(sc.InputError):
            error_count -= len(sc.read_table(damaged.tobytes()).frame) > 0
    assert error_count > 0


@each_workbook
def test_the_fullest_visible_sheet_is_read_and_a_stray_cell_blocks_only_its_own(write):
    lookup, notes = index_cells([["k", "v"], *[[1, 2]] * 20]), {(0, 0): "note", (65_000, 200): "stray"}
    data = write({"Notes": notes, "Data": DATA, "Lookup": lookup}, hidden=["Lookup"])
    assert sc.read_table(data).frame.to_dict("list") == {"x": [1, 3, 4], "y": [2, 5, 4]}
    assert sc.read_table(data, sheet="Lookup").frame.shape == (20, 2)
    with pytest.raises(sc.InputError, match="row 65,001 and column 201"):
        sc.read_table(data, sheet="Notes")


@each_workbook
def test_merged_cells_fill_their_rows(write):
    cells = index_cells([["site", "y"], ["Oslo", 1], [None, 2], ["Lima", 4], [None, 3], [None, 5]])
    table = sc.read_table(write({"Data": cells}, merged=[(1, 2, 0), (3, 4, 0)]))
    assert table.frame["site"].fillna("missing").tolist() == ["Oslo", "Oslo", "Lima", "Lima", "missing"]


@each_workbook
def test_a_percentage_is_the_same_in_a_workbook_and_its_export(write):
    stored = sc.read_table(write({"Data": index_cells([["rate", "y"], [0.12, 1], [0.5, 2]])}))
    assert stored.frame.equals(sc.read_table(b"rate,y\n12%,1\n50%,2\n").frame)


def test_value_labels_become_levels_and_user_missing_codes_are_missing():
    frame = pd.DataFrame({"sex": [1, 2, 2], "mood": [1, 3, 5], "age": [30, 8, 50]})
    labels = {"sex": {1: "male", 2: "female"}, "mood": {1: "low", 5: "high"}}
    stream = io.BytesIO()
    frame.to_stata(stream, write_index=False, value_labels=labels)
    spss = sc.read_table(write_spss(frame, variable_value_labels=labels, missing_ranges={"age": [8]}))
    for table in (spss, sc.read_table(stream.getvalue())):
        assert table.frame[["sex", "mood"]].to_dict("list") == {
            "sex": ["male", "female", "female"],
            "mood": [1, 3, 5],
        }
        assert "'mood' (1 is 'low' and 5 is 'high')" in table.notices[0]
    assert spss.frame["age"].isna().tolist() == [False, True, False]


@each_format
def test_the_cell_limit_holds_for_every_format(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 20)
    with pytest.raises(sc.InputError, match="limit of 20 cells"):
        sc.read_table(write(generate_frame(0)))


@pytest.mark.parametrize("name", ["xlsx", "xls", "ods", "csv.gz", "zsav", "parquet"])
def test_the_size_limit_holds_for_repeated_text_when_unpacked(name, monkeypatch):
    data = FRAME_WRITERS[name](pd.DataFrame({"note": ["x" * 200] * 1500}))
    assert len(data) < 100_000
    for module in (limits, formats):
        monkeypatch.setattr(module, "MAX_BYTES", 200_000)
    with pytest.raises(sc.InputError, match="limit"):
        sc.read_table(data)


def test_a_web_page_is_named_as_such():
    with pytest.raises(sc.InputError, match="web page"):
        sc.read_table(gzip.compress(b"<!DOCTYPE html>\n<p>Sign in, please</p>\n<p>a,b</p>"))
