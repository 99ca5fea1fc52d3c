from itertools import product

import numpy as np
import pytest

from sparse_core.errors import InputError
from sparse_core.sensing.diffraction import aligned_error, compute_radial_distance, diffract, molecule
from sparse_core.sensing.phase_retrieval import hybrid_input_output, retrieve_phase
from sparse_core.sensing.retrieval_trials import run_trial


def spectrum(density):
    return np.fft.fftshift(np.fft.fft2(density, norm="ortho"))


def test_counts_average_to_the_budget_and_the_masked_centre_is_dark():
    assert diffract(molecule(), 1e6).counts.sum() == pytest.approx(1e6, abs=4e3)
    masked = diffract(molecule(), 1e6, masked_radius=2)
    assert np.array_equal(np.argwhere(~masked.seen), list(product((23, 24, 25), repeat=2)))
    assert not masked.counts[~masked.seen].any()


def test_the_error_ignores_a_shift_and_a_half_turn_but_not_a_mirror():
    truth = molecule()
    assert aligned_error(np.roll(truth[::-1, ::-1], (5, -9), axis=(0, 1)), truth) == 0
    assert aligned_error(truth[::-1], truth) > 0.5


@pytest.mark.parametrize("shape", [(24, 24), (21, 25)])
def test_the_estimate_is_a_stationary_point_of_the_stated_objective(shape):
    rng = np.random.default_rng(0)
    distance = compute_radial_distance(shape)
    experiment = diffract((distance < 5) * (rng.random(shape) < 0.2), 5000)
    # A lopsided mask, with rubbish under it.
    seen = rng.random(shape) > 0.1
    counts = np.where(seen, experiment.counts, 999)
    result = retrieve_phase(counts, seen, radius=5, strength=0.4)

    f, prior = result.density, 0.4 * (1 + (distance / 5) ** 2)
    F = spectrum(f)
    pull = np.fft.ifftshift(seen * (counts / np.abs(F) ** 2 - 1) * F)
    ascent = 2 * np.fft.ifft2(pull, norm="ortho").real - prior
    assert f.min() == 0
    assert np.mean(f == 0) > 0.8
    assert np.abs(ascent[f > 0.01]).max() < 0.01
    assert ascent.max() < 0.01
    assert result.stationarity < 0.01


def test_the_restart_returned_is_the_one_with_the_lowest_objective():
    experiment = diffract(molecule(), 3000, 2)
    # Two seeds often reach one optimum, so compare the best and the worst of several.
    found = [retrieve_phase(experiment.counts, experiment.seen, seed=seed) for seed in range(8)]
    results = [pick(found, key=lambda result: result.objective) for pick in (min, max)]
    prior = 0.6 * (1 + (compute_radial_distance((48, 48)) / 12) ** 2)

    def objective(f):
        intensity = np.abs(spectrum(f)) ** 2
        return np.sum((intensity - experiment.counts * np.log(intensity))[experiment.seen]) + np.sum(
            prior * f
        )

    # The reported objectives leave out a constant, which cancels in a difference.
    reported = results[0].objective - results[1].objective
    assert abs(reported) > 0.1
    assert all(result.objective <= result.objectives.min() for result in results)
    assert objective(results[0].density) - objective(results[1].density) == pytest.approx(reported, abs=0.01)


def test_with_many_photons_both_methods_find_the_molecule():
    trial = run_trial(1e6, seed=1)
    assert trial.sparse.error < 0.03
    assert trial.hio.error < 0.1


@pytest.mark.parametrize("photons", [1000, 3000])
def test_the_sparse_prior_beats_hybrid_input_output_even_when_the_truth_picks_its_support(photons):
    sparse, rival = [], []
    # Rounding alone can send a search to another local solution, so a few molecules would decide by chance.
    for seed in range(40):
        experiment = diffract(molecule(seed=seed), photons, 2, seed)
        data, truth = (experiment.counts, experiment.seen), experiment.density
        sparse.append(aligned_error(retrieve_phase(*data, seed=seed).density, truth))
        runs = [hybrid_input_output(*data, radius, seed=seed) for radius in (10, 11, 12)]
        rival.append(min(aligned_error(run.density, truth) for run in runs))
    assert np.mean(sparse) < 0.9 * np.mean(rival)
    assert np.sum(np.less(sparse, rival)) >= 24


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"counts": np.zeros((8, 8))}, "No photon"),
        ({"counts": -np.ones((8, 8))}, "between 0 and"),
        ({"counts": np.full((8, 8), np.nan)}, "NaN"),
        ({"counts": np.ones((600, 600))}, "Crop or bin"),
        ({"seen": np.ones((4, 4))}, "one shape"),
        ({"radius": 0}, "radius"),
        ({"strength": -1}, "strength"),
        ({"restarts": 0}, "restarts"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        retrieve_phase(**{"counts": np.ones((8, 8))} | arguments)
