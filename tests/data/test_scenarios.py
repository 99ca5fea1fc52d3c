import numpy as np
import pytest

import sparse_core as sc
from sparse_core.data.scenarios import SCENARIOS


def errors(scenario, seed):
    """By penalty: the cross-validated error, and the excess error of that choice on fresh rows."""
    data = scenario.dataset(seed)
    fresh = scenario.design(2000, len(data.truth), np.random.default_rng(1000))
    found = {}
    for penalty in (sc.L1(), sc.ElasticNet(), scenario.rival):
        cv = sc.cross_validate(data.X, data.y, penalty=penalty)
        coef = sc.fit_path(data.X, data.y, penalty=penalty).at(cv.lambda_min).coef
        found[type(penalty)] = np.array([cv.mean.min(), np.mean((fresh @ (coef - data.truth)) ** 2)])
    return found


@pytest.mark.parametrize("name", SCENARIOS)
def test_each_preset_is_won_by_its_penalty_on_the_opening_seed_and_on_average(name):
    scenario = SCENARIOS[name]
    trials = [errors(scenario, seed) for seed in range(6)]
    kinds = list(trials[0])
    assert min(kinds, key=lambda kind: trials[0][kind][0]) is scenario.winner
    assert min(kinds, key=lambda kind: np.mean([trial[kind][1] for trial in trials])) is scenario.winner
