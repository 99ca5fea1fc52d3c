import numpy as np
import pytest

import sparse_core as sc
from sparse_core.data.examples import example_table
from sparse_core.sensing.segmentation import (
    change_points,
    denoising_lambdas,
    draw_step_signal,
    estimate_noise_sd,
    segment_means,
    suggest_lambda,
)


def suggested_jumps(y):
    return change_points(sc.denoise_tv(y, suggest_lambda(y, denoising_lambdas(y)))).index


@pytest.mark.parametrize("seed", range(5))
def test_the_suggested_lambda_finds_every_true_jump_and_few_others(seed):
    y, truth = draw_step_signal(seed=seed)
    found, true = suggested_jumps(y), change_points(truth).index
    assert len(true) == 5
    assert np.abs(found[:, None] - true).min(axis=0).max() <= 3
    assert len(found) <= 15


def test_the_suggested_lambda_gives_the_nile_one_jump():
    assert suggested_jumps(example_table("nile").frame["volume"].to_numpy(float)).tolist() == [28]


def test_a_clean_signal_keeps_exactly_its_jumps():
    y, truth = draw_step_signal(noise=0)
    assert np.array_equal(suggested_jumps(y), change_points(truth).index)


def test_jumps_hardly_move_the_noise_level():
    assert estimate_noise_sd(draw_step_signal(20_000, 50, noise=0.2)[0]) == pytest.approx(0.2, rel=0.03)


def test_segment_means_are_not_shrunk():
    assert segment_means(np.array([1.0, 3, 10, 20, 30]), np.array([2])).tolist() == [2, 2, 20, 20, 20]


def test_a_constant_signal_has_no_lambdas_to_offer():
    with pytest.raises(sc.InputError, match="never changes"):
        denoising_lambdas(np.ones(9))
