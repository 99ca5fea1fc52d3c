import cvxpy as cp
import numpy as np
import pytest

from sparse_core import InputError
from sparse_core.data.photographs import PHOTOGRAPHS, load_photograph
from sparse_core.model.operators import (
    build_dct_basis,
    build_wavelet_basis,
    radial_lines,
    random_pixels,
    variable_density,
)
from sparse_core.sensing.images import PRIORS, compute_residual_energy, psnr, recover_image
from sparse_core.sensing.pictures import shepp_logan

SAMPLINGS = [
    lambda shape: radial_lines(shape, 6),
    lambda shape: variable_density(shape, 0.4),
    lambda shape: random_pixels(shape, 0.4),
]


def as_dense(operator, shape):
    return np.array([operator(unit.reshape(shape)).ravel() for unit in np.eye(np.prod(shape))]).T


def test_the_phantom_comes_back_from_22_radial_lines():
    result = recover_image(shepp_logan(256), radial_lines((256, 256), 22))
    assert result.mask.mean() < 0.085
    assert result.naive_psnr < 20
    assert result.psnr > 60
    assert result.notices == ()


def test_the_phantom_has_the_mass_of_its_ellipses():
    assert shepp_logan(512).mean() * 4 == pytest.approx(0.4953, abs=0.003)


@pytest.mark.parametrize("shape", [(8, 12), (9, 7)])
@pytest.mark.parametrize("make", SAMPLINGS)
def test_a_sampling_projects_on_as_many_dimensions_as_its_mask_shows(make, shape):
    sampling = make(shape)
    projection = as_dense(sampling.seen, shape)
    np.testing.assert_allclose(projection.T @ projection, projection, atol=1e-12)
    assert np.trace(projection) == pytest.approx(sampling.mask.sum())


@pytest.mark.parametrize("basis", [build_dct_basis, build_wavelet_basis])
def test_the_bases_are_orthonormal(basis):
    picture = np.random.default_rng(0).random((48, 80))
    analyse, synthesise = basis(picture.shape)
    assert np.linalg.norm(analyse(picture)) == pytest.approx(np.linalg.norm(picture))
    np.testing.assert_allclose(synthesise(analyse(picture)), picture, atol=1e-9)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("make", SAMPLINGS[1:])
def test_recovery_reaches_the_optimum_that_cvxpy_finds(make, prior):
    picture = load_photograph("camera", 16)[:14]
    sampling, x = make(picture.shape), cp.Variable(picture.size)
    if prior == "tv":
        steps = [lambda p, axis=axis: np.diff(p, axis=axis, append=p.take([-1], axis)) for axis in (0, 1)]
        cost = cp.sum(cp.norm(cp.vstack([as_dense(step, picture.shape) @ x for step in steps]), axis=0))
    else:
        basis = build_dct_basis if prior == "dct" else build_wavelet_basis
        cost = cp.norm1(as_dense(basis(picture.shape)[0], picture.shape) @ x)
    measure = np.linalg.eigh(as_dense(sampling.seen, picture.shape))[1][:, -sampling.mask.sum() :].T
    least = cp.Problem(cp.Minimize(cost), [measure @ x == measure @ picture.ravel()]).solve(cp.CLARABEL)
    x.value = recover_image(picture, sampling, prior).recovered.ravel()
    np.testing.assert_allclose(measure @ x.value, measure @ picture.ravel(), atol=1e-10)
    assert cost.value == pytest.approx(least, rel=2e-3)


def test_recovery_never_looks_at_what_was_not_measured():
    picture, sampling = load_photograph("cat", 32), random_pixels((32, 32), 0.5)
    other = np.where(sampling.mask, picture, 7.0)
    np.testing.assert_array_equal(
        recover_image(picture, sampling).recovered, recover_image(other, sampling).recovered
    )


def test_total_variation_follows_a_change_of_brightness_and_contrast():
    picture, sampling = shepp_logan(32), variable_density((32, 32), 0.3)
    changed = recover_image(1e6 + 255 * picture, sampling).recovered
    np.testing.assert_allclose((changed - 1e6) / 255, recover_image(picture, sampling).recovered, atol=1e-4)


@pytest.mark.parametrize("name", PHOTOGRAPHS)
def test_photographs_gain_over_the_naive_reconstruction(name):
    result = recover_image(load_photograph(name, 128), variable_density((128, 128), 0.25))
    assert result.psnr > result.naive_psnr + 0.5


def test_a_blank_picture_is_recovered_exactly():
    assert recover_image(np.zeros((16, 16)), random_pixels((16, 16), 0.2)).psnr == np.inf


def test_a_solver_that_stops_short_says_so():
    result = recover_image(shepp_logan(64), radial_lines((64, 64), 12), max_iterations=10)
    assert "stopped after 10" in result.notices[0]


def test_an_error_of_a_hundredth_is_40_decibels():
    assert psnr(np.eye(3) + 0.01, np.eye(3)) == pytest.approx(40)


def test_the_phantom_is_sparse_in_its_gradient_only():
    kept, left = compute_residual_energy(shepp_logan())
    place = np.searchsorted(kept, 0.05)
    assert left["tv"][place] < 1e-20 < 1e-3 < left["dct"][place]


def test_a_mask_of_another_size_is_refused():
    with pytest.raises(InputError, match="mask is"):
        recover_image(np.eye(16), radial_lines((8, 8), 3))
