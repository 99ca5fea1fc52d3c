"""The Gibbs sampler beside NumPyro's NUTS: effective draws a second, on the same model and one thread."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import arviz
import numpy as np
from threadpoolctl import threadpool_limits

import sparse_core as sc
from benchmarks.timing import milliseconds, print_table
from sparse_core.arrays import Array, Matrix, Vector
from sparse_core.data.examples import load_example
from sparse_core.model.synthetic import draw_synthetic_regression

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
CHAINS = 4


def _nuts(X: Matrix, y: Vector, draws: int) -> Callable[[], Array]:
    """Park and Casella's model with τ integrated out, compiled once as a whole."""
    import jax
    import numpyro
    from numpyro import distributions

    numpyro.enable_x64()
    rows, columns = X.shape
    X, y = (X - X.mean(axis=0)) / X.std(axis=0), (y - y.mean()) / y.std()

    def model() -> None:
        log_sigma = numpyro.sample(
            "log_sigma", distributions.ImproperUniform(distributions.constraints.real, (), ())
        )
        sigma = jax.numpy.exp(log_sigma)
        rate = numpyro.sample("rate_squared", distributions.Gamma(1.0, 1.78 / rows)) ** 0.5
        beta = numpyro.sample("beta", distributions.Laplace(0.0, sigma / rate).expand([columns]))
        numpyro.factor("fit", -(rows - 1) * log_sigma - ((y - X @ beta) ** 2).sum() / (2 * sigma**2))

    @jax.jit
    def chain(key: Any) -> Any:
        kernel = numpyro.infer.NUTS(model, dense_mass=rows > columns)
        sampler = numpyro.infer.MCMC(kernel, num_warmup=draws // 4, num_samples=draws, progress_bar=False)
        sampler.run(key)
        return sampler.get_samples()["beta"]

    return lambda: np.array([chain(jax.random.PRNGKey(seed)) for seed in range(CHAINS)])


def _gibbs(X: Matrix, y: Vector, draws: int, workers: int) -> Array:
    return sc.bayesian_lasso(X, y, draws=draws, chains=CHAINS, workers=workers).draws


def _effective(draws: Array, method: str = "bulk") -> float:
    """ArviZ's effective sample size of the worst coefficient."""
    return float(arviz.ess(arviz.convert_to_dataset({"beta": draws}), method=method).beta.min())


def _row(name: str, X: Matrix, y: Vector, draws: int) -> list[object]:
    our_draws = _gibbs(X, y, draws, 1)
    effective = _effective(our_draws)
    one, two = (1000 * effective / milliseconds(partial(_gibbs, X, y, draws, workers)) for workers in (1, 2))
    nuts = _nuts(X, y, draws)
    start = time.perf_counter()
    peer_draws = nuts()
    first_seconds = time.perf_counter() - start
    peer_effective = _effective(peer_draws)
    cold, warm = peer_effective / first_seconds, 1000 * peer_effective / milliseconds(nuts, budget=0.5)
    # Both samplers overshoot the mean on purpose, which helps the bulk more than the ends of an interval.
    tails = _effective(our_draws, "tail") / effective * peer_effective / _effective(peer_draws, "tail")
    return [name, one, two, warm, cold, one / warm, one / cold, tails * one / warm]


def _rows(draws: int) -> Iterator[list[object]]:
    diabetes = load_example("diabetes")
    yield _row("diabetes 442 x 10", diabetes.X, diabetes.y, draws)
    for rows, columns in [(500, 50), (50, 100)]:
        problem = draw_synthetic_regression(rows, columns, 10, noise=2.0, correlation=0.5)
        yield _row(f"{rows} x {columns}", problem.X, problem.y, draws if rows > columns else draws // 2)


def main(draws: int = 2000) -> None:
    header = [
        "Data",
        "Ours",
        "Ours, 2 threads",
        "NumPyro, warm",
        "NumPyro, compiling",
        "Ratio, warm",
        "Ratio, compiling",
        "Ratio in the tails, warm",
    ]
    with threadpool_limits(1):
        print_table("Bayesian lasso, effective draws a second", header, _rows(draws))


if __name__ == "__main__":
    main()
