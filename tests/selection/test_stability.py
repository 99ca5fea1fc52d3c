import numpy as np
import pytest

import sparse_core as sc
from sparse_core.model.synthetic import draw_synthetic_regression


def test_strong_variables_are_stable_and_noise_is_not():
    problem = draw_synthetic_regression(120, 60, 3, noise=1.0, seed=1)
    result = sc.stability_selection(problem.X, problem.y, pairs=15)
    assert set(result.selected) == set(np.flatnonzero(problem.coef))
    assert (result.q, result.samples) == (6, 30)
    assert result.frequency.sum() == pytest.approx(6)
    assert result.false_selection_bound == pytest.approx(6**2 / (0.6 * 60))


def test_false_selections_on_pure_noise_stay_within_the_bound():
    rng = np.random.default_rng(0)
    results = [
        sc.stability_selection(rng.normal(size=(40, 30)), rng.normal(size=40), q=4, pairs=8)
        for _ in range(10)
    ]
    assert np.mean([len(result.selected) for result in results]) <= results[0].false_selection_bound < 1


def test_the_seed_alone_decides_the_result():
    problem = draw_synthetic_regression(40, 20, 3, noise=4.0)
    first, again, other = (sc.stability_selection(problem.X, problem.y, pairs=4, seed=s) for s in (0, 0, 1))
    assert np.array_equal(first.frequency, again.frequency)
    assert not np.array_equal(first.frequency, other.frequency)


def test_a_forced_variable_is_outside_the_contest_and_the_bound():
    problem = draw_synthetic_regression(60, 11, 2, seed=3)
    result = sc.stability_selection(problem.X, problem.y, q=2, pairs=3, penalty=sc.L1([0] + [1] * 10))
    assert result.frequency[0] == 1 and 0 not in result.selected
    assert result.frequency[1:].sum() == pytest.approx(2)
    assert result.false_selection_bound == pytest.approx(4 / (0.6 * 10))


def test_a_group_penalty_selects_and_counts_groups():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 7))
    y = X[:, 3:6].sum(axis=1) + rng.normal(size=80)
    result = sc.stability_selection(X, y, pairs=3, penalty=sc.GroupLasso([[0, 1, 2], [3, 4, 5]]))
    assert result.units == ((0, 1, 2), (3, 4, 5), (6,))
    assert result.frequency.tolist() == [0, 1, 0]


def test_total_variation_selects_jumps():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 8))
    y = X @ np.repeat([1, -1], [3, 5]) + rng.normal(size=80)
    result = sc.stability_selection(X, y, q=1, pairs=3, penalty=sc.TotalVariation())
    assert [result.units[unit] for unit in result.selected] == [(2, 3)]


@pytest.mark.parametrize(
    ("rows", "columns", "options", "cause"),
    [
        (6, 5, {}, "needs 8"),
        (20, 1, {}, "two penalised"),
        (20, 5, {"q": 5}, "q must"),
        (20, 5, {"threshold": 0.5}, "threshold"),
    ],
)
def test_impossible_requests_name_their_cause(rows, columns, options, cause):
    problem = draw_synthetic_regression(rows, columns, 1)
    with pytest.raises(sc.InputError, match=cause):
        sc.stability_selection(problem.X, problem.y, **options)
