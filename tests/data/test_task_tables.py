import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import sparse_core as sc
from sparse_core.cli import app
from sparse_core.data.examples import example_table
from sparse_core.data.task_tables import TaskLayout, build_tasks
from sparse_core.discovery.discover import discover
from sparse_core.discovery.held_out import compare_on_held_out
from sparse_core.discovery.partitions import cluster_by_correlation, compute_adjusted_rand_index
from sparse_core.discovery.simulation import TABLE_1, Truth, simulate
from sparse_core.io.table import Table

TRUTH, NAMES = Truth(((0, 2, 4), (1, 3, 5)), (0.1, 0.1)), list("abcdef")
UNITS = np.array([1, 1, 1e3, 1e3, 1e-3, 1])
BY_ROW = pd.DataFrame(simulate(TRUTH, 400).tasks.responses * UNITS + 50, columns=NAMES)


def long_table():
    tasks = simulate(TRUTH, 250, rows=12).tasks
    site = np.repeat(np.arange(250), 12)
    frame = pd.DataFrame(tasks.stacked * UNITS, columns=NAMES)
    return frame.assign(site=site, altitude=0.1 * site, y=np.concatenate(tasks.responses) + 100 * site)


def read(frame, **layout):
    return build_tasks(Table.from_frame(frame), TaskLayout(**layout))


def test_units_decide_the_groups_only_without_standardising():
    assert discover(read(BY_ROW)[0]).groups == TRUTH.groups
    assert discover(read(BY_ROW, standardize=False)[0]).groups != TRUTH.groups


def test_one_outlying_task_does_not_split_a_variable_from_its_group():
    spoilt = BY_ROW.copy()
    spoilt.loc[0, "a"] += 100 * spoilt["a"].std()
    assert discover(read(spoilt)[0]).groups == TRUTH.groups


def test_standardising_keeps_the_papers_groups_in_all_but_rare_samples():
    samples = (pd.DataFrame(simulate(TABLE_1, 500, seed=seed).tasks.responses) for seed in range(40))
    assert sum(discover(read(sample)[0]).groups == TABLE_1.groups for sample in samples) >= 38


def test_a_long_table_in_any_order_gets_an_intercept_for_each_task():
    tasks, notices = read(long_table().sample(frac=1, random_state=0), responses=("y",), task="site")
    found = discover(tasks)
    assert (tasks.count, tasks.names, found.groups) == (250, tuple(NAMES), TRUTH.groups)
    assert "'altitude'" in notices[0]


def test_centring_keeps_the_least_squares_slopes():
    frame = long_table()[:24]
    tasks, _ = read(frame, responses=("y",), task="site")
    slopes = [np.linalg.lstsq(X, y)[0] for X, y in zip(tasks.designs, tasks.responses, strict=True)]
    plain = [np.linalg.lstsq(part[NAMES].assign(one=1), part.y)[0][:6] for _, part in frame.groupby("site")]
    np.testing.assert_allclose(slopes[0] / slopes[1], plain[0] / plain[1], rtol=1e-6)


def test_several_responses_share_one_design():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 6))
    responses = pd.DataFrame(X @ simulate(TRUTH, 600).coef.T + 6 * rng.normal(size=(40, 600))).add_prefix("y")
    tasks, _ = read(pd.DataFrame(X * UNITS, columns=NAMES).join(responses), responses=tuple(responses))
    assert discover(tasks).groups == TRUTH.groups


def test_text_identifiers_and_gaps_are_left_out_with_a_notice():
    frame = BY_ROW.assign(id=range(400), kind=["x", "y"] * 200, a=BY_ROW.a.mask(BY_ROW.index == 3))
    tasks, notices = read(frame)
    assert (tasks.count, tasks.names) == (399, tuple(NAMES))
    assert all(word in " ".join(notices) for word in ("'id'", "'kind'", "line 5"))


@pytest.mark.parametrize(
    ("frame", "layout", "message"),
    [
        (BY_ROW.assign(flat=1), {}, "'flat' is constant"),
        (BY_ROW[:1], {}, "single task"),
        (BY_ROW, {"responses": ("a",)}, "single task"),
        (BY_ROW.assign(site="one"), {"responses": ("a",), "task": "site"}, "single task"),
        (BY_ROW, {"responses": ("a",), "task": "b"}, "Every row has its own 'b'"),
        (BY_ROW, {"task": "b"}, "exactly one response"),
        (BY_ROW, {"leave_out": ("z",)}, "no column named 'z'"),
        (BY_ROW, {"responses": ("a",), "task": "a"}, "two roles"),
        (BY_ROW.assign(word="w"), {"responses": ("a", "word")}, "'word' does not"),
        (BY_ROW[["a"]], {}, "at least two columns"),
    ],
)
def test_an_unusable_table_is_explained(frame, layout, message):
    with pytest.raises(sc.InputError, match=message):
        read(frame, **layout)


def test_the_brick_walls_edges_group_by_direction_which_correlation_misses():
    tasks, _ = build_tasks(example_table("brick_patches"), TaskLayout())
    groups = discover(tasks).groups
    named = [{tasks.names[member] for member in group} for group in groups]
    assert {"x0y1", "x0y2", "x0y3"} in named
    assert any(group >= {"x1y0", "x2y0", "x3y0"} for group in named)
    assert compute_adjusted_rand_index(cluster_by_correlation(tasks.stacked, len(groups)), groups) < 0.2
    assert compare_on_held_out(tasks).change("Discovered groups")[0] < 0


def test_the_command_prints_groups_as_text_and_as_json(tmp_path):
    BY_ROW.to_csv(tmp_path / "rows.csv", index=False)
    long_table().to_csv(tmp_path / "long.csv", index=False)
    assert "{a, c, e}" in CliRunner().invoke(app, ["discover", str(tmp_path / "rows.csv")]).stdout
    arguments = ["discover", str(tmp_path / "long.csv"), "--task", "site", "--response", "y", "--json"]
    result = json.loads(CliRunner().invoke(app, arguments).stdout)
    assert result["groups"] == [["a", "c", "e"], ["b", "d", "f"]]
    np.testing.assert_allclose(np.square(result["weights"]), result["f"])
