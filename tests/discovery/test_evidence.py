import numpy as np
import pytest
from scipy import integrate, stats

import sparse_core as sc
from sparse_core.discovery.evidence import build_initial_evidence
from sparse_core.discovery.simulation import TABLE_1, Truth, simulate
from sparse_core.discovery.tasks import as_tasks
from tests.discovery import oracle


def integrated(Y, f, noise_sd):
    def density(log_u, y):
        spread = np.sqrt(noise_sd**2 + np.exp(-log_u) / f)
        normal = -len(y) * np.log(np.sqrt(2 * np.pi) * spread) - y @ y / (2 * spread**2)
        return np.exp(normal + 1.5 * log_u - np.exp(log_u)) / (np.sqrt(np.pi) / 2)

    return sum(np.log(integrate.quad(density, -25, 6, (y,), epsabs=0, points=[-6, -3, 0])[0]) for y in Y)


@pytest.mark.parametrize(("size", "f", "noise_sd"), [(2, 0.2, 1.0), (6, 3.0, 0.5), (60, 0.05, 2.0)])
def test_quadrature_equals_direct_integration_and_f_maximises_it(size, f, noise_sd):
    Y = simulate(Truth((tuple(range(size)),), (f,)), 25, noise_sd=noise_sd).tasks.responses
    evidence = build_initial_evidence(as_tasks(Y), noise_sd)
    for group in (range(size), [0]):
        value, best = evidence.fit(group)
        assert value == pytest.approx(integrated(Y[:, group], best, noise_sd), abs=1e-3)
        assert all(integrated(Y[:, group], best * factor, noise_sd) < value for factor in (0.9, 1.1))


def test_without_noise_the_evidence_is_the_multivariate_t_density():
    Y = simulate(Truth(((0, 1, 2),), (0.5,)), 200, noise_sd=0).tasks.responses
    value, f = build_initial_evidence(as_tasks(Y), 1e-5).fit((0, 1, 2))
    density = stats.multivariate_t(shape=np.eye(3) / (1.5 * f), df=3)
    assert value == pytest.approx(density.logpdf(Y).sum(), abs=5e-3)


@pytest.mark.parametrize("seed", range(6))
def test_algorithm_one_takes_the_oracles_steps_with_its_scores(seed):
    Y = simulate(TABLE_1, 60, seed=seed).tasks.responses
    groups, scores = oracle.algorithm_one(Y)
    found = sc.discover_groups(Y, noise_sd=1, method="greedy")
    assert found.groups == groups
    np.testing.assert_allclose(
        np.concatenate([s.scores for s in found.steps]), np.concatenate(scores), atol=0.01
    )


def test_orthogonal_designs_give_the_identitys_answer():
    Y = simulate(TABLE_1, 300).tasks.responses
    rotations = stats.ortho_group(10, seed=0).rvs(300)
    plain = sc.discover_groups(Y, noise_sd=1)
    rotated = sc.discover_groups(np.matvec(rotations, Y), rotations, noise_sd=1)
    assert rotated.groups == plain.groups
    np.testing.assert_allclose(rotated.f, plain.f, rtol=1e-3)
    assert rotated.log_evidence == pytest.approx(plain.log_evidence, abs=0.05)


def test_gaussian_fit_equals_dense_algebra_for_tall_and_wide_designs():
    rng = np.random.default_rng(0)
    designs = [rng.normal(size=(rows, 4)) for rows in (2, 4, 9)]
    Y, variances = [rng.normal(size=len(X)) for X in designs], rng.uniform(0.5, 2, (3, 4))
    fit = as_tasks(Y, designs).gaussian_fit(variances, 0.7)
    covariances = [X * v @ X.T + 0.49 * np.eye(len(X)) for X, v in zip(designs, variances, strict=True)]
    triples = list(zip(designs, Y, covariances, strict=True))
    np.testing.assert_allclose(fit.pull, [X.T @ np.linalg.solve(C, y) for X, y, C in triples])
    np.testing.assert_allclose(fit.precision, [np.diag(X.T @ np.linalg.solve(C, X)) for X, _, C in triples])
    assert fit.log_density == pytest.approx(
        sum(stats.multivariate_normal(cov=C).logpdf(y) for _, y, C in triples)
    )
