import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import sparse_core as sc
from sparse_core.sensing.segmentation import change_points, flattening_lambda


def objective(y, x, lam):
    return np.sum((y - x) ** 2) / 2 + lam * sum(np.abs(np.diff(x, axis=a)).sum() for a in range(y.ndim))


@pytest.mark.parametrize("shape", [(60,), (12, 9), (2, 15), (1, 20), (20, 1)])
@pytest.mark.parametrize("lam", [0.05, 0.4, 2.0])
def test_signals_and_pictures_agree_with_cvxpy(shape, lam):
    y = np.random.default_rng(0).standard_normal(shape)
    y[: len(y) // 2] += 3
    x = cp.Variable(shape)
    variation = sum(cp.sum(cp.abs(cp.diff(x, axis=a))) for a in range(y.ndim) if shape[a] > 1)
    cp.Problem(cp.Minimize(cp.sum_squares(y - x) / 2 + lam * variation)).solve(solver="CLARABEL")
    ours = sc.denoise_tv(y, lam)
    assert ours == pytest.approx(x.value, abs=2e-3)
    assert objective(y, ours, lam) <= objective(y, x.value, lam) + 1e-8 * y.size * y.var()


def test_a_square_sinks_by_its_perimeter_over_its_area_and_stays_exactly_flat():
    y = np.zeros((16, 16))
    y[4:8, 6:10] = 1
    x = sc.denoise_tv(y, 0.2)
    assert np.unique(x) == pytest.approx([0.2 * 16 / 240, 1 - 0.2 * 16 / 16], abs=1e-12)


@pytest.mark.parametrize("shape", [(300,), (10, 10)])
@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_the_answer_follows_the_units_of_the_data(shape, scale, shift):
    y = np.random.default_rng(1).standard_normal(shape)
    moved = sc.denoise_tv(scale * y + shift, scale * 0.5)
    assert (moved - shift) / scale == pytest.approx(sc.denoise_tv(y, 0.5), abs=1e-6)


def test_a_long_ramp_is_clipped_at_both_ends():
    # A slow ramp is the input on which scanning back from each jump takes quadratic time.
    y = np.arange(200_000.0)
    assert np.array_equal(sc.denoise_tv(y, 5050), np.clip(y, 100, y[-1] - 100))


def test_the_flattening_lambda_is_where_the_last_jump_goes():
    y = np.random.default_rng(2).standard_normal(50)
    lam = flattening_lambda(y)
    assert len(change_points(sc.denoise_tv(y, lam * 1.001)).index) == 0
    assert len(change_points(sc.denoise_tv(y, lam * 0.999)).index) == 1


def test_series_lists_and_fortran_arrays_are_accepted_and_left_alone():
    assert sc.denoise_tv(pd.Series([0, 0, 4, 4]), 1).tolist() == [0.5, 0.5, 3.5, 3.5]
    assert sc.denoise_tv([7], 1).tolist() == [7]
    y = np.random.default_rng(3).standard_normal((5, 7))
    copy = np.asfortranarray(y)
    assert np.array_equal(sc.denoise_tv(copy, 0), y)
    assert np.array_equal(sc.denoise_tv(copy, 0.3), sc.denoise_tv(y, 0.3))
    assert np.array_equal(copy, y)


def test_a_picture_stopped_short_says_so():
    with pytest.warns(sc.ConvergenceWarning, match="gap"):
        sc.denoise_tv(np.random.default_rng(4).standard_normal((30, 30)), 0.7, max_sweeps=2)


@pytest.mark.parametrize(
    ("y", "lam", "cause"),
    [
        ([1, np.nan], 1, "NaN at index"),
        ([1, 1e300], 1, "common factor"),
        ([], 1, "shape"),
        (np.zeros((2, 2, 3)), 1, "grey picture"),
        (["a"], 1, "real numbers"),
        ([1, 2], -1, "0 or more"),
        ([1, 2], np.nan, "finite"),
        ([1, 2], [1, 2], "one finite number"),
    ],
)
def test_bad_input_names_its_cause(y, lam, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.denoise_tv(y, lam)
