"""The Bayesian page's views of the whole posterior."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages._ui.bayes import choose_variable, show_mode_control
from pages._ui.layout import download_table, show_figure, show_table, show_warnings
from pages._ui.live import live_lambda
from pages._ui.runtime.cache import get_or_compute
from pages._ui.widgets import bind_to_url, bind_to_url_unless_uploaded, show_seed_input
from sparse_core.analysis import Analysis
from sparse_core.arrays import Vector
from sparse_core.bayes.gibbs import Rate, bayesian_lasso, compute_max_draws
from sparse_core.bayes.posterior import Posterior
from sparse_core.data.validation import RANDOM
from sparse_core.errors import InputError
from sparse_core.figures import bayes_posterior as figures
from sparse_core.figures.bayes_mode import PriorSliders
from sparse_core.figures.live import Sweep
from sparse_core.parallel import Progress

_SLIDER = "Set by the slider"
_LEARNT_RATES: dict[str, Rate] = {"Sampled": None, "Marginal likelihood": "marginal"}
_DEPENDENT_ROWS = (
    "Do not quote these intervals. The model treats rows as independent, and these rows are not, so the "
    "intervals are too narrow."
)
_DRAWS = (100, 250, 500, 1000, 2000, 5000, 10_000, 20_000)
# Operations for the default number of draws and for the largest, and the most values that a visitor may hold.
_USUAL_WORK, _MOST_WORK, _MOST_VALUES = 3e10, 3e11, 8e6


@dataclass(frozen=True)
class Sample:
    """A posterior, and the point estimates of the same model."""

    posterior: Posterior
    estimates: dict[str, Vector]
    model: str


def _choose_draws(rows: int, columns: int) -> int:
    usual, most = (compute_max_draws(rows, columns, work, _MOST_VALUES) for work in (_USUAL_WORK, _MOST_WORK))
    if most < _DRAWS[0]:
        raise InputError(
            f"{rows:,} rows by {columns:,} columns is too large to sample here. Use fewer columns, "
            "or call bayesian_lasso from Python."
        )
    offered = [draws for draws in _DRAWS if draws <= most]
    default = offered[sum(draws <= min(usual, 2000) for draws in offered[1:])]
    chosen = st.selectbox(
        "Draws in each of 4 chains",
        offered,
        index=None,
        placeholder=str(default),
        persist_state="page",
        **bind_to_url("bayes_draws"),
    )
    return chosen or default


def _choose_fixed_values(
    analysis: Analysis, prior_sliders: PriorSliders, source: str, samples_noise: bool
) -> tuple[Rate, float | None]:
    """The rate and σ for the sampler. Only the sliders that the model uses are drawn."""
    if source == _SLIDER:
        values = show_mode_control(analysis, prior_sliders, shows_lambda=not samples_noise).values
        return values["sigma"] / values["phi"], None if samples_noise else values["sigma"]
    if samples_noise:
        return _LEARNT_RATES[source], None
    sweep = Sweep(np.ones(1), float, sliders=[prior_sliders.sigma])
    live = live_lambda("bayes", (analysis.key, "noise only"), lambda: sweep, scope=analysis.key)
    return _LEARNT_RATES[source], live.values["sigma"]


def sample(analysis: Analysis, prior_sliders: PriorSliders, control: DeltaGenerator) -> Sample:
    data = analysis.dataset
    with st.sidebar:
        source = st.radio(
            "Width of the prior",
            [_SLIDER, *_LEARNT_RATES],
            persist_state="page",
            **bind_to_url(
                "bayes_rate", "The rate σ/φ can be fixed, sampled too, or set to make the data most probable."
            ),
        )
        samples_noise = st.toggle(
            "Sample σ too",
            persist_state="page",
            **bind_to_url(
                "bayes_noise",
                "Off: Ikeda's model. On: Park and Casella's, in which the sliders fix only σ/φ.",
            ),
        )
        with st.expander("Sampler"):
            draws = _choose_draws(*data.X.shape)
            seed = show_seed_input("bayes_seed", persist_state="page")
    with control:
        rate, noise_sd = _choose_fixed_values(analysis, prior_sliders, source, samples_noise)

    def run(progress: Progress) -> Sample:
        options: dict[str, Any] = {"weights": data.weights, "offset": data.offset, "forced": data.forced}
        posterior = bayesian_lasso(
            data.X, data.y, rate, noise_sd, draws, seed=seed, progress=progress, **options
        )
        sigma, phi, lam = posterior.typical_model
        estimates = {
            figures.MODE: analysis.at(lam).coef,
            figures.LEAST_SQUARES: posterior.least_squares,
            figures.TRUE: data.truth,
        }
        where = "at the posterior medians" if rate is None or samples_noise else "at"
        model = f"{where} σ = {sigma:.3g} and φ = {phi:.3g} (rate {sigma / phi:.3g}, λ = {lam:.3g})"
        return Sample(
            posterior, {label: coef for label, coef in estimates.items() if coef is not None}, model
        )

    result = get_or_compute("bayes_sample", (analysis.key, rate, noise_sd, draws, seed), run, "Sampling…")
    is_dependent = analysis.dataset.validation.scheme != RANDOM
    show_warnings([*result.posterior.notices, *[_DEPENDENT_ROWS] * is_dependent])
    return result


def show_posterior_tab(analysis: Analysis, result: Sample) -> None:
    data, posterior, mode = analysis.dataset, result.posterior, result.estimates[figures.MODE]
    varying = np.flatnonzero(posterior.mean)
    shown = figures.select_displayed_coefficients(posterior, mode)
    chosen = choose_variable("Density of", data, varying.tolist(), shown[0], "bayes_density")
    panels = list(dict.fromkeys([chosen, *shown[len(shown) // 3 :: max(len(shown) // 4, 1)]]))[:4]
    left, right = st.columns([6, 5])
    with left:
        show_figure(
            figures.build_interval_figure(posterior, result.estimates, data.names, shown), "bayes_intervals"
        )
    with right:
        show_figure(
            figures.build_density_figure(posterior, result.estimates, data.names, panels), "bayes_densities"
        )
    st.markdown(
        f"The mode {result.model} has exact zeros for **{np.count_nonzero(mode[varying] == 0)} of "
        f"{len(varying)}** coefficients. The mean has none: only the peak is sparse."
        + f" {len(shown)} are drawn: the largest, and the largest of those zeros."
        * (len(shown) < len(varying))
        + " Least squares has no unique solution here." * (figures.LEAST_SQUARES not in result.estimates)
    )


def show_chains_tab(analysis: Analysis, result: Sample) -> None:
    data, posterior = analysis.dataset, result.posterior
    labels = posterior.labels(data.names)
    slowest = int(np.nanargmin(posterior.effective_draws))
    traced = st.sidebar.selectbox(
        "Trace of",
        labels,
        index=None,
        placeholder="The slowest to mix",
        **bind_to_url_unless_uploaded("bayes_trace", data),
    )
    index = labels.index(traced) if traced else slowest
    left, right = st.columns(2)
    with left:
        show_figure(
            figures.build_trace_figure(posterior.quantities[..., index], labels[index]), "bayes_traces"
        )
        download_table(lambda: posterior.to_frame(data.names), "draws", "Download the draws")
    with right:
        summary = get_or_compute(
            "bayes_summary", id(result), lambda _: (result, posterior.summary(data.names))
        )[1]
        columns = {
            "R-hat": st.column_config.NumberColumn(
                format="%.3f", help="1 when the chains agree; at most 1.01."
            ),
            "effective draws": st.column_config.NumberColumn(
                format="%.0f", help="Their worth in independent draws."
            ),
        }
        order = ["quantity", "R-hat", "effective draws", "mean", "2.5%", "97.5%"]
        show_table(summary, "posterior", height=340, column_config=columns, column_order=order)
    if not posterior.mixing_warning:
        st.markdown(
            f"The four chains agree (R-hat at most {np.nanmax(posterior.r_hat):.3f}), and are worth at least "
            f"{posterior.effective_draws[slowest]:,.0f} independent draws. To load the download into ArviZ:"
        )
    st.code('arviz.summary(pandas.read_csv("draws.csv", index_col=["chain", "draw"]).to_xarray())')
