import numpy as np
import pytest

from sparse_core.kernels.total_variation import denoise_1d


def denoised(y, lam):
    out = np.full(len(y), np.nan)
    denoise_1d(y, lam, out)
    return out


SIGNALS = {
    "noise": lambda rng, n: rng.standard_normal(n),
    "walk": lambda rng, n: rng.standard_normal(n).cumsum(),
    "ties": lambda rng, n: rng.integers(0, 3, n) / 10,
    "stairs": lambda rng, n: np.sort(rng.integers(0, 6, n)) / 7,
    "parabola": lambda rng, n: np.linspace(-1, rng.uniform(), n) ** 2,
}


@pytest.mark.parametrize("kind", SIGNALS)
def test_the_running_residual_stays_in_the_tube_and_touches_it_at_every_jump(kind):
    rng = np.random.default_rng(0)
    for _ in range(400):
        y = SIGNALS[kind](rng, rng.integers(1, 80))
        lam = rng.choice([0.05, 0.1, 0.3, 10 ** rng.uniform(-3, 2)])
        x = denoised(y, lam)
        dual, jumps = np.cumsum(x - y), np.diff(x)
        assert abs(dual[-1]) < 1e-10
        assert np.abs(dual).max() <= lam + 1e-10
        assert dual[:-1][jumps != 0] == pytest.approx(lam * np.sign(jumps[jumps != 0]), abs=1e-10)
        assert (np.abs(jumps[jumps != 0]) > 1e-12).all()


def test_the_output_may_be_the_input():
    y = np.random.default_rng(1).standard_normal(200)
    expected = denoised(y, 0.7)
    denoise_1d(y, 0.7, y)
    assert np.array_equal(y, expected)


def test_no_penalty_gives_the_data_and_an_enormous_one_their_mean():
    y = np.array([0.1, 0.7, 0.4, 2.0])
    assert np.array_equal(denoised(y, 0.0), y)
    assert denoised(y, 1e300) == pytest.approx([0.8] * 4, rel=1e-15)
