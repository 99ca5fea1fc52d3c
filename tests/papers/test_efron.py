"""The diabetes path of Efron, Hastie, Johnstone and Tibshirani (2004), on columns of unit length."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sparse_core as sc
from sparse_core.data.examples import load_example

KNOTS = [
    949.4353,
    889.3138,
    452.8957,
    316.0734,
    130.1295,
    88.7843,
    68.9648,
    19.9812,
    5.4775,
    5.0882,
    2.1823,
    1.3104,
]


@pytest.fixture(scope="module")
def diabetes():
    data = load_example("diabetes")
    centred = data.X - data.X.mean(axis=0)
    return data.names, sc.exact_path(centred / np.linalg.norm(centred, axis=0), data.y, standardize=False)


def test_variables_enter_in_the_published_order_and_hdl_leaves_and_returns(diabetes):
    names, path = diabetes
    moves = " ".join(("+" if event.enters else "-") + names[event.variable] for event in path.events)
    assert moves == "+bmi +ltg +bp +hdl +sex +glu +tc +tch +ldl +age -hdl +hdl"


def test_knots_and_the_least_squares_norm(diabetes):
    _, path = diabetes
    assert_allclose(442 * path.lambdas, [*KNOTS, 0], atol=1e-4)
    assert_allclose(path.l1_norm[-1], 3460.00, atol=0.03)
