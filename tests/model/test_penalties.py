import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import sparse_core as sc
from sparse_core.model.registry import PENALTIES
from tests.oracles import cp, minimum, penalty_expression

SLOPES = {
    "MCP": lambda t, lam: np.maximum(lam - t / 3, 0),
    "SCAD": lambda t, lam: np.minimum(lam, np.maximum(3.7 * lam - t, 0) / 2.7),
}


def example(kind):
    if kind.needs_groups:
        return kind([[0, 1, 2], [2, 3]])
    return kind(0.4) if kind is sc.TotalVariation else kind()


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("label", PENALTIES)
@settings(max_examples=12)
@given(seed=st.integers(0, 2**32), lam=st.floats(0.05, 2))
def test_prox_and_value_match_direct_minimisation(label, seed, lam):
    penalty, z = example(PENALTIES[label]), np.random.default_rng(seed).normal(0, 2.5, 5).round(1)
    x = penalty.prox(z, lam)
    if penalty.convex:
        beta = cp.Variable((5, 1))
        size, constraints = penalty_expression(penalty, beta)
        least = minimum(cp.sum_squares(beta[:, 0] - z) / 2 + lam * size, constraints)
    else:
        t = np.linspace(0, 12, 120_001)
        size = lam * np.sqrt(t)
        if label in SLOPES:
            size = np.append(0, SLOPES[label](t[1:] - t[1] / 2, lam).cumsum() * t[1])
        least = ((t - np.abs(z)[:, None]) ** 2 / 2 + size).min(axis=1).sum()
    assert_allclose(((x - z) ** 2).sum() / 2 + penalty.value(x, lam), least, atol=1e-5)


def test_half_thresholding_has_xu_s_values():
    # Xu et al. minimise (x − z)² + λ|x|^½, so their λ = 1 is ours halved.
    assert_allclose(sc.LHalf().prox([1, 2, -3, 0.94], 0.5), [0.701516, 1.814402, -2.851964, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: sc.ElasticNet(1.5), "between 0 and 1"),
        (lambda: sc.MCP(1), "above 1"),
        (lambda: sc.SCAD(2), "above 2"),
        (lambda: sc.Oscar(-1), "0 or more"),
        (lambda: sc.TotalVariation(np.nan), "NaN"),
        (lambda: sc.L1([1, -1]), "negative"),
        (lambda: sc.GroupLasso([[0], []]), "index 1 is empty"),
        (lambda: sc.GroupLasso([[0, 0]]), "twice"),
        (lambda: sc.GroupLasso([["age"]]), "column indices"),
        (lambda: sc.LatentGroupLasso([[0]], [1, 2]), "2 weights for 1 groups"),
    ],
)
def test_bad_settings_are_named(build, cause):
    with pytest.raises(sc.InputError, match=cause):
        build()


def test_penalties_built_from_arrays_are_hashable_values():
    assert (
        len({sc.L1(np.ones(2)), sc.L1([1, 1]), sc.GroupLasso(np.array([[0, 1]])), sc.GroupLasso([[0, 1]])})
        == 2
    )
