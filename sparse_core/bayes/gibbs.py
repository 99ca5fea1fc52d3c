"""The Bayesian lasso: the whole posterior under a Laplace prior, by Gibbs sampling."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from sparse_core.arrays import Matrix, as_matrix
from sparse_core.bayes.likelihood import Likelihood, reduce_likelihood
from sparse_core.bayes.posterior import Posterior
from sparse_core.errors import InputError
from sparse_core.kernels.gibbs import sweep_by_columns, sweep_by_rows
from sparse_core.parallel import Progress, run_jobs

type Rate = float | Literal["marginal"] | None

MAX_VALUES = 100_000_000
MAX_RANK = 2_000
_WARM_UP = 250
# More would sharpen the means further, but blur the ends of the intervals.
_RECOIL = 0.5
_WORK_A_CHUNK = 3e8
_MARGINAL_STAGES = 20
_FAVOURS = "The marginal likelihood favours"


def _can_use_normal_equations(likelihood: Likelihood) -> bool:
    """Whether RᵀR is invertible and its rounding error is far below the residual."""
    coef = likelihood.least_squares
    if coef is None:
        return False
    lengths = np.linalg.norm(likelihood.design, axis=0)
    fitted = (coef * likelihood.scale)[likelihood.penalised] * lengths
    conditioned = np.linalg.cond(likelihood.design / lengths.clip(1e-300)) < 1e5
    return bool(conditioned and likelihood.outside > 1e-8 * (fitted @ fitted))


def _sweep_work(rank: int, columns: int) -> float:
    """Roughly the operations in one sweep."""
    by_rows = (rank < columns) * (rank**3 / 3 + rank**2 * columns / 2 + 8 * rank * columns)
    return rank**3 / 3 + by_rows + 10 * rank**2 + 300 * columns


def compute_max_draws(rows: int, columns: int, work: float, values: float, chains: int = 4) -> int:
    """The most draws a chain that fit in a budget of operations and of stored values."""
    sweeps = work / chains / _sweep_work(min(rows - 1, columns), columns)
    return int(min(max(sweeps - _WARM_UP, sweeps / 2), values / chains / columns))


class _Chain:
    """One chain. It holds the noise or the rate fixed when given one, and starts far from the others."""

    def __init__(
        self,
        likelihood: Likelihood,
        gram: Matrix | None,
        rate: float | None,
        noise_sd: float | None,
        rate_prior: tuple[float, float],
        rng: np.random.Generator,
    ) -> None:
        self.likelihood, self.gram, self.rng = likelihood, gram, rng
        a, b = (0.0, 0.0) if rate else rate_prior
        self.model = (likelihood.outside, 0.0 if noise_sd else float(likelihood.freedom), float(a), float(b))
        columns = len(likelihood.penalised)
        sigma = noise_sd or np.sqrt(likelihood.total / likelihood.freedom) * rng.lognormal()
        size = np.sqrt((likelihood.total + sigma**2) / likelihood.column_square / columns)
        self.state = np.append(size * rng.lognormal() * rng.standard_normal(columns), [sigma, rate or 1.0])
        self.variance = np.empty(columns)
        # Overrelaxed, a distant start would be forgotten only by halves.
        self.advance(np.empty((1, len(self.state))), recoil=0.0)

    def advance(self, out: Matrix, recoil: float = _RECOIL) -> None:
        design, z = self.likelihood.design, self.likelihood.z
        rest = (self.model, self.state, self.variance, out, recoil, self.rng)
        if self.gram is None:
            sweep_by_rows(design, z, *rest)
        else:
            sweep_by_columns(self.gram, z @ design, float(z @ z), *rest)


def _compute_evidence_terms(chain: _Chain) -> tuple[float, float]:
    """One sweep's effective number of parameters γ, and ‖E[β]/τ‖²/σ².

    The posterior mean of their difference is the slope of the log marginal likelihood in log(rate).
    """
    chain.advance(np.empty((1, len(chain.state))), recoil=0.0)
    design, z = chain.likelihood.design, chain.likelihood.z
    signal = (design * chain.variance) @ design.T
    inverse = np.linalg.inv(signal + np.eye(len(z)))
    weight = inverse @ z / chain.state[-2]
    return float(np.vdot(inverse, signal)), float(weight @ signal @ weight)


def _estimate_marginal_rate(chain: _Chain, sweeps: int, progress: Progress) -> tuple[float, tuple[str, ...]]:
    """The rate of greatest marginal likelihood, and a notice if that is 0 or infinite.

    MacKay's update scales rate² by the ratio of the two terms, here with a stride that grows while the
    direction holds. It has the fixed point of Park and Casella's EM, which crawls when p > n.
    """
    # At this rate the prior leaves the data a hundredth of one parameter.
    highest = float(np.sqrt(200 * np.sum(chain.likelihood.design**2)))
    rates, stride, previous = [], 1.0, 0.0
    for stage in range(_MARGINAL_STAGES):
        terms = np.zeros(2)
        for sweep in range(sweeps):
            terms += _compute_evidence_terms(chain)
            progress((stage + sweep / sweeps) / _MARGINAL_STAGES)
        parameters, size = terms / sweeps
        if parameters > chain.likelihood.freedom - 0.01 and parameters < size:
            return chain.state[-1], (f"{_FAVOURS} no noise at all, so the fit passes through every row.",)
        direction = np.log(parameters / max(size, 1e-300)) / 2
        stride = stride * 2 if direction * previous > 0 else max(stride / 4, 1)
        previous = direction
        chain.state[-1] *= np.exp(np.clip(stride * direction, -3, 1))
        if chain.state[-1] > highest:
            return highest, (f"{_FAVOURS} no signal at all, so the prior holds every coefficient near 0.",)
        rates.append(chain.state[-1])
    return float(np.exp(np.log(rates[_MARGINAL_STAGES // 2 :]).mean())), ()


def _require_positive(name: str, value: object) -> None:
    if not (isinstance(value, Real) and 1e-100 <= float(value) <= 1e100):
        raise InputError(f"{name} must be a positive number between 1e-100 and 1e100, not {value!r}.")


def _check_size(likelihood: Likelihood, draws: int, chains: int) -> None:
    if not (isinstance(draws, Integral) and isinstance(chains, Integral) and draws >= 4 and chains >= 1):
        raise InputError(f"Ask for at least 4 draws and 1 chain, in whole numbers, not {draws} and {chains}.")
    if draws * chains * (len(likelihood.scale) + 3) > MAX_VALUES:
        raise InputError(f"The draws would hold over {MAX_VALUES:,} values. Take fewer draws or columns.")


def _check_noise_is_identified(likelihood: Likelihood, rate: Rate, rate_shape: float) -> None:
    """Without a residual, the posterior of σ can pile up at 0."""
    spare = likelihood.freedom - len(likelihood.z)
    if likelihood.total == 0:
        raise InputError("The response is constant, so σ cannot be sampled. Hold it fixed with noise_sd.")
    improper = spare >= 2 * rate_shape if rate is None else rate == "marginal" and spare > 0
    if likelihood.fits_exactly and improper:
        raise InputError("The predictors fit the response exactly, so σ cannot be learnt. Fix σ or the rate.")


def bayesian_lasso(
    X: ArrayLike,
    y: ArrayLike,
    rate: Rate = None,
    noise_sd: float | None = None,
    draws: int = 2000,
    chains: int = 4,
    seed: int = 0,
    standardize: bool = True,
    *,
    rate_prior: tuple[float, float] | None = None,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    forced: Sequence[int] = (),
    workers: int | None = None,
    progress: Progress | None = None,
) -> Posterior:
    """Sample y ~ N(b + Xβ, σ²) with a Laplace prior of scale σ/rate on each coefficient as penalised.

    `rate` and `noise_sd` are sampled when None; `rate="marginal"` maximises the marginal likelihood.
    `rate_prior` is the shape and rate of a gamma prior on rate². The default is Park and Casella's
    (1, 1.78), carried from columns of unit length to these. The intercept and `forced` columns have
    flat priors.
    """
    if min(as_matrix(X, "X").shape) > MAX_RANK:
        raise InputError(f"The sampler needs at most {MAX_RANK:,} rows or at most {MAX_RANK:,} columns.")
    likelihood = reduce_likelihood(X, y, standardize, weights, offset, forced)
    prior = rate_prior or (1.0, 1.78 / likelihood.column_square)
    _check_size(likelihood, draws, chains)
    for value in rate_prior or ():
        _require_positive("Each value of rate_prior", value)
    if rate is not None and rate != "marginal":
        _require_positive('rate, unless None or "marginal",', rate)
    if noise_sd is None:
        _check_noise_is_identified(likelihood, rate, prior[0])
    else:
        _require_positive("noise_sd", noise_sd)

    report = progress or (lambda fraction: None)
    gram = likelihood.design.T @ likelihood.design if _can_use_normal_equations(likelihood) else None
    rng, *streams = np.random.default_rng(seed).spawn(1 + chains)
    notices: tuple[str, ...] = ()
    done = 0.0
    if rate == "marginal":
        pilot = _Chain(likelihood, gram, np.sqrt(likelihood.column_square), noise_sd, prior, rng)
        sweeps, done = int(np.clip(draws // _MARGINAL_STAGES, 10, 200)), 0.4
        rate, notices = _estimate_marginal_rate(pilot, sweeps, lambda fraction: report(done * fraction))

    samplers = [_Chain(likelihood, gram, rate, noise_sd, prior, stream) for stream in streams]
    length = min(draws, _WARM_UP) + draws
    states = np.empty((chains, length, len(likelihood.penalised) + 2))
    chunk = 1 + int(_WORK_A_CHUNK / _sweep_work(*likelihood.design.shape))
    for start in range(0, length, chunk):
        jobs = zip(samplers, states[:, start : start + chunk], strict=True)
        run_jobs(lambda job: job[0].advance(job[1]), jobs, workers=workers)
        report(done + (1 - done) * min(start + chunk, length) / length)
    if not np.isfinite(states).all():
        raise InputError("The rate or σ is too extreme for these data to be sampled. Choose a milder value.")

    scaled, sigma = states[:, -draws:, :-2], states[:, -draws:, -2]
    noise = sigma[..., None] * rng.standard_normal((chains, draws, likelihood.flat_root.shape[1]))
    flat = likelihood.flat_mean - scaled @ likelihood.flat_slope.T + noise @ likelihood.flat_root.T
    coef = likelihood.in_callers_units(scaled, flat)
    scalars = flat[..., 0], sigma.copy(), states[:, -draws:, -1].copy()
    return Posterior(coef, *scalars, likelihood.scale, likelihood.rows, likelihood.least_squares, notices)
