import numpy as np
import pytest

from benchmarks.verdict_cases import NULL_CASES, SIGNAL_CASES, generate_series, generate_subjects
from benchmarks.verdicts import judge_sample
from sparse_core.analysis import ModelSettings, analyse
from sparse_core.selection.stability import compute_selection_frequencies
from tests.tables import prepare_frame

SEEDS = range(1000, 1015)


def count_claims(case, validation="auto", seeds=SEEDS):
    return sum(judge_sample(case, seed, validation, fold_count=4)[1] for seed in seeds)


@pytest.mark.parametrize("label", NULL_CASES)
def test_unrelated_predictors_are_seldom_said_to_predict(label):
    # At the nominal 2.3%, three claims in 15 have a probability of 0.005.
    assert count_claims(NULL_CASES[label]) <= 2


@pytest.mark.parametrize("label", ["Random walks", "A coin flip for each of 60 subjects"])
def test_random_folds_would_claim_a_gain_on_the_same_data(label):
    assert count_claims(NULL_CASES[label], "random", SEEDS[:4]) >= 3


@pytest.mark.parametrize("label", SIGNAL_CASES)
def test_a_real_effect_is_found(label):
    assert count_claims(SIGNAL_CASES[label]) >= 11


@pytest.mark.parametrize("generate", [generate_series, generate_subjects])
def test_stable_noise_variables_stay_within_the_bound(generate):
    counts = {"auto": [], "random": []}
    for seed in SEEDS[:6]:
        for validation, found in counts.items():
            dataset = prepare_frame(generate(np.random.default_rng(seed)), validation=validation)
            stability = compute_selection_frequencies(
                analyse(dataset, ModelSettings(folds=2)).pipeline, pairs=12
            )
            found.append(len(stability.selected))
    assert np.mean(counts["auto"]) <= stability.false_selection_bound
    assert sum(counts["auto"]) < sum(counts["random"])
