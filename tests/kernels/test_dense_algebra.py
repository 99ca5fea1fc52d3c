import numpy as np
import pytest

from sparse_core.kernels.cholesky import factorise
from sparse_core.kernels.products import add_gram, add_products, diagonalise, multiply_piece

SIZES = [0, 1, 2, 3, 4, 5, 7, 8, 13, 50, 161, 601]


@pytest.mark.parametrize("size", SIZES)
def test_a_gram_matrix_and_its_factor_match_numpy_and_touch_nothing_else(size):
    rows = np.random.default_rng(size).standard_normal((size, 2 * size + 9))
    used, store = rows[:, :-3], np.ones((size + 2, size + 2))
    expected = used @ used.T + 1
    inside = np.zeros(store.shape, bool)
    inside[:size, :size] = np.tri(size)

    add_gram(store, rows, used.shape[1])
    np.testing.assert_allclose(np.tril(store[:size, :size]), np.tril(expected), atol=1e-10)
    assert factorise(store, size)
    np.testing.assert_allclose(np.tril(store[:size, :size]), np.linalg.cholesky(expected), atol=1e-10)
    assert (store[~inside] == 1).all()


@pytest.mark.parametrize("pivot", [0.0, -1.0, np.nan])
@pytest.mark.parametrize("position", [0, 3, 4, 8])
def test_a_matrix_that_is_not_positive_definite_has_no_factor(position, pivot):
    matrix = np.eye(9)
    matrix[position, position] = pivot
    assert not factorise(matrix, 9)


@pytest.mark.parametrize("count", [1, 2, 4, 7])
@pytest.mark.parametrize("size", [0, 1, 5, 8])
def test_products_with_a_piece_of_a_long_matrix(count, size):
    rng = np.random.default_rng(count)
    long, short, coef = (
        rng.normal(size=(size, 60)),
        rng.normal(size=(count, 40)),
        rng.normal(size=(count, size)),
    )
    products, piece = np.ones((size, count)), np.full((count, 40), np.nan)

    add_products(products, long, short, 20, 33, False)
    multiply_piece(piece, coef, long, 20, 33)
    np.testing.assert_allclose(products, 1 + long[:, 20:53] @ short[:, :33].T, atol=1e-12)
    np.testing.assert_allclose(piece[:, :33], coef @ long[:, 20:53], atol=1e-12)


@pytest.mark.parametrize("size", SIZES[:-2])
def test_eigenvectors_rebuild_the_matrix(size):
    rows = np.random.default_rng(size).standard_normal((size, size))
    vectors = rows + rows.T
    values = diagonalise(vectors)
    np.testing.assert_allclose(vectors.T * values @ vectors, rows + rows.T, atol=1e-10)
