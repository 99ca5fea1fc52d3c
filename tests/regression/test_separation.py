import numpy as np
import pytest
from scipy.optimize import linprog

import sparse_core as sc


def has_a_direction_of_endless_gain(X, y, family):
    """Albert and Anderson's condition as a linear programme: no row loses along it, and some row gains."""
    rows = np.column_stack([np.ones(len(X)), X])
    if family == "poisson":
        losses = np.vstack([rows, -rows[y > 0]])
    else:
        classes = np.eye(y.max() + 1)
        losses = np.array(
            [
                np.kron(other - classes[own], row)
                for row, own in zip(rows, y, strict=True)
                for other in classes[np.unique(y)]
            ]
        )
    return linprog(losses.sum(axis=0), losses, np.zeros(len(losses)), bounds=(-1, 1)).fun < -1e-7


@pytest.mark.parametrize(
    ("family", "levels"), [("binomial", 2), ("multinomial", 2), ("multinomial", 4), ("poisson", 2)]
)
def test_a_plain_fit_is_refused_exactly_where_the_likelihood_has_no_maximum(family, levels):
    rng, refused = np.random.default_rng(levels), 0
    for _ in range(150):
        rows, columns = rng.choice([6, 12, 25]), rng.choice([2, 4, 8])
        X, y = rng.normal(size=(rows, columns)).round(rng.choice([0, 9])), rng.permutation(rows) % levels
        if has_a_direction_of_endless_gain(X, y, family):
            refused += 1
            with pytest.raises(sc.InputError, match="separate"):
                sc.fit(X, y, 0, family=family)
        else:
            assert sc.fit(X, y, 0, family=family).gap <= 1e-8
    assert 20 < refused < 130


def test_a_rare_class_in_a_long_table_is_not_separated():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200_000, 2)), np.append([0] * 5, rng.integers(1, 3, 199_995))
    assert sc.fit(X, y, 0, family="multinomial").predict(X).mean(axis=0)[0] == pytest.approx(5 / 200_000)


@pytest.mark.parametrize("family", ["binomial", "multinomial", "poisson"])
@pytest.mark.parametrize("seed", range(3))
def test_a_perfectly_fitted_outlier_is_not_separation_and_changes_nothing(family, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=80)
    latent = 2 * x + rng.logistic(size=80)
    responses = {"binomial": latent > 0, "multinomial": np.digitize(latent, [-1, 1])}
    y = responses.get(family, rng.poisson(np.exp(x))).astype(int)
    fit = sc.fit(np.append(x, -5e6)[:, None], np.append(y, 0), 0, family=family)
    expected = sc.fit(x[:, None], y, 0, family=family)
    assert fit.predict(x[:, None]) == pytest.approx(expected.predict(x[:, None]), rel=1e-4, abs=1e-6)


def test_an_overlap_in_rows_of_tiny_weight_is_not_separation():
    x, y = np.array([[-2.0], [-1], [1], [2], [-1], [1]]), [0, 0, 1, 1, 1, 0]
    fit = sc.fit(x, y, 0, family="binomial", weights=[1, 1, 1, 1, 1e-12, 1e-12])
    assert fit.coef[0] == pytest.approx(np.log(1e12), rel=1e-3)


def test_a_rare_level_without_events_is_proved_to_separate():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 20)), rng.integers(2, size=3000)
    X[:, 0], y[:4] = np.arange(3000) < 4, 0
    with pytest.raises(sc.InputError, match="separate"):
        sc.fit(X, y, 0, family="binomial")
