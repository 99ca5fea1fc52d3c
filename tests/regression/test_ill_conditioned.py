from fractions import Fraction

import numpy as np
import pytest

import sparse_core as sc

to_fractions = np.vectorize(Fraction, otypes=[object])


def generate_spectra(seed, row_count, column_count, noise):
    rng = np.random.default_rng(seed)
    peaks = np.exp(-(((np.linspace(0, 1, column_count) - rng.random((6, 1))) / 0.25) ** 2))
    concentrations = rng.random((row_count, 6))
    X = concentrations @ peaks + noise * rng.normal(size=(row_count, column_count))
    return X, concentrations[:, 0] + 0.05 * rng.normal(size=row_count)


def generate_mixed_units(seed, row_count, column_count, decades):
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(row_count, column_count)) + rng.normal(size=(row_count, 1))
    scales = 10 ** rng.uniform(-decades, decades, column_count)
    return (Z + 3) * scales, Z[:, :5].sum(axis=1) + rng.normal(size=row_count)


def solve_exactly(matrix, vector):
    system = np.column_stack([matrix, vector])
    for pivot in range(len(system)):
        system[pivot] /= system[pivot, pivot]
        others = np.arange(len(system)) != pivot
        system[others] -= np.outer(system[others, pivot], system[pivot])
    return system[:, -1]


def compute_rational_gap(X, y, fit):
    """The relative duality gap of a fit without intercept or scaling, with no rounding at all."""
    X, y, coef, strength = (
        to_fractions(X),
        to_fractions(y),
        to_fractions(fit.coef),
        Fraction(fit.lam) * len(y),
    )
    active, signs = X[:, fit.support], np.sign(fit.coef[fit.support]).astype(int).astype(object)
    dual = y - active @ solve_exactly(active.T @ active, active.T @ y - strength * signs)
    dual *= min(1, strength / np.abs(X.T @ dual).max())
    primal = np.sum((y - X @ coef) ** 2) / 2 + strength * np.abs(coef).sum()
    return float((primal - (y @ dual - dual @ dual / 2)) / (y @ y / 2))


@pytest.mark.parametrize(
    ("generate", "level"), [(generate_spectra, 1e-6), (generate_spectra, 1e-8), (generate_mixed_units, 7)]
)
def test_the_exact_path_is_optimal_in_rational_arithmetic(generate, level):
    X, y = generate(0, 30, 12, level)
    path = sc.exact_path(X, y, standardize=False, intercept=False)
    midpoints = (path.lambdas[1:] + path.lambdas[:-1]) / 2
    assert max(compute_rational_gap(X, y, path.at(lam)) for lam in midpoints[::-3]) <= 1e-8


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("shape", [(120, 50), (40, 90)])
@pytest.mark.parametrize(("generate", "level"), [(generate_spectra, 1e-6), (generate_mixed_units, 6)])
def test_knots_grids_and_single_fits_are_certified_and_agree(generate, level, shape, seed):
    X, y = generate(seed, *shape, level)
    path = sc.exact_path(X, y, standardize=False)
    assert path.gap.max() <= 1e-8 and (np.diff(path.lambdas) < 0).all()
    lambdas = np.geomspace(path.lambdas[0], path.lambdas[-2], 8)
    grid = sc.fit_path(X, y, lambdas, standardize=False)
    assert grid.loss == pytest.approx([path.at(lam).loss for lam in lambdas], abs=1e-4 * y.var())
    assert sc.fit(X, y, lambdas[-2], standardize=False).gap <= 1e-8


@pytest.mark.parametrize(("noise", "nonnegative"), [(0, False), (1e-3, False), (0, True)])
@pytest.mark.parametrize("seed", range(3))
def test_basis_pursuit_reaches_its_bound_on_nearly_dependent_columns(seed, noise, nonnegative):
    X, y = generate_spectra(seed, 25, 60, 1e-7)
    y = X[:, ::2].sum(axis=1) if nonnegative else y
    result = sc.recover(X, y, noise=noise, nonnegative=nonnegative)
    assert result.converged and np.linalg.norm(y - X @ result.coef) <= noise + 1e-7 * np.linalg.norm(y)
    assert not nonnegative or (result.coef.min() >= 0 and result.coef.sum() <= 30 + 1e-6)
