import json

import numpy as np
import pytest
from plotly.io.json import to_json_plotly

import sparse_core as sc
from sparse_core.data.examples import load_example, synthetic_dataset
from sparse_core.figures.live import Sweep, log_range
from sparse_core.figures.live_tables import build_view_tables
from sparse_core.figures.overlap import build_overlap_sweep
from sparse_core.figures.path import MOST_NAMED, Lines, build_bars_view, build_path_view
from sparse_core.figures.path_groups import compute_entry_lambdas
from sparse_core.figures.path_story import (
    build_knot_table,
    make_path_caption,
    make_path_interpolator,
    select_tabulated_lambdas,
)


@pytest.fixture(scope="module")
def diabetes():
    data = load_example("diabetes")
    return data.names, sc.exact_path(data.X, data.y)


def lines_of(path, names, truth=None):
    sweep = Sweep(select_tabulated_lambdas(path), path.at, sketch=make_path_interpolator(path))
    return Lines(sweep, names, lambda fit: fit.standardized_coef, "", truth)


def test_the_knots_are_efrons(diabetes):
    names, path = diabetes
    table = build_knot_table(path, names)
    assert " ".join(table["Variable"]) == "bmi ltg bp hdl sex glu tc tch ldl age hdl hdl"
    assert list(table["Variables"]) == [*range(1, 11), 9, 10]
    assert [names[j] for j in lines_of(path, names).named] == list(table["Variable"][:10])


def test_the_caption_names_the_model_and_the_next_change(diabetes):
    names, path = diabetes
    caption = make_path_caption(path, names)
    assert caption(path.at(30)) == "The model keeps 2 of 10 variables: bmi, ltg. As λ falls, bp enters next."
    assert caption(path.at(0.2)).endswith("hdl leaves next.")


def test_a_sketch_between_knots_is_the_solution(diabetes):
    _, path = diabetes
    for lam in (0.0, 0.03, 0.08, 7.0, 99.0):
        sketch, fit = make_path_interpolator(path)(lam), path.at(lam)
        assert sketch.coef == pytest.approx(fit.coef)
        assert (sketch.intercept, sketch.l1_norm) == pytest.approx((fit.intercept, fit.l1_norm))
        assert list(sketch.support) == list(fit.support)


def test_ten_thousand_columns_send_only_what_is_active():
    data = synthetic_dataset(rows=60, columns=10_000)
    lines = lines_of(sc.exact_path(data.X, data.y), data.names, data.truth)
    sent = to_json_plotly(
        build_view_tables(lines.sweep, [build_path_view(lines, ""), build_bars_view(lines, "")])
    )
    assert len(sent) < 600_000
    assert len(json.loads(sent)["views"][0]["figure"]["data"]) == MOST_NAMED + 1
    assert set(np.flatnonzero(data.truth)) <= set(lines.named)


def test_groups_enter_where_the_closed_form_says():
    # On an orthonormal design a group enters at ‖z_g‖ / w_g.
    X, z = 2 * np.eye(4), np.array([3.0, 4.0, 1.0, 2.0])
    penalty = sc.GroupLasso([[0, 1], [2], [3]], [1, 2, 0])
    path = sc.fit_path(X, X @ z, penalty=penalty, standardize=False, intercept=False)
    assert compute_entry_lambdas(path) == pytest.approx([5, 0.5, np.inf], rel=1e-4)


def test_the_overlap_picture_opens_on_the_papers_figures():
    sweep = build_overlap_sweep()
    plain, latent = sweep.solve(sweep.default).fits
    assert list(plain.group_norms > 0) == list(latent.group_norms > 0) == [True, True, False]
    assert list(plain.support) == [0, 1, 3]
    assert list(latent.support) == [0, 1, 3, 4, 5, 6]


def test_the_slider_reaches_a_choice_far_below_the_last_knot(diabetes):
    _, path = diabetes
    assert (
        log_range(select_tabulated_lambdas(path))[0]
        > 0.001
        > log_range(select_tabulated_lambdas(path, [0.001]))[0]
    )
