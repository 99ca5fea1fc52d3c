"""The Bayesian page's views of the mode: along the path, and as prior × likelihood."""

from collections.abc import Sequence
from dataclasses import replace
from operator import truediv

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages._ui.live import Live, live_lambda, live_views
from pages._ui.runtime.cache import get_or_compute
from pages._ui.widgets import bind_to_url, bind_to_url_unless_uploaded
from sparse_core.analysis import Analysis
from sparse_core.analysis.fitted import ONE_SE
from sparse_core.bayes.mode import estimate_noise_sd
from sparse_core.bayes.priors import PRIORS
from sparse_core.bayes.slices import SlicePosterior, rank_columns_for_display, take_slice
from sparse_core.data.dataset import Dataset
from sparse_core.errors import InputError
from sparse_core.figures import bayes_shapes
from sparse_core.figures.bayes_mode import PriorSliders, build_mode_views
from sparse_core.figures.live import Readout, Sweep, View
from sparse_core.figures.path_story import compute_net_response
from sparse_core.text import format_code_span

MATHEMATICS = r"""
With Gaussian noise of standard deviation $\sigma$, and a Laplace prior of scale $\phi$ on each
standardised coefficient,

$$-\log p(\beta \mid y) = \frac{\|y - b - X\beta\|^2}{2\sigma^2} + \frac{\|\beta\|_1}{\phi} + \text{const}.$$

Multiplied by $2\sigma^2$ this is Ikeda's LASSO, with $\lambda = 2\sigma^2/\phi$. Multiplied by
$\sigma^2/n$ it is ours, with $\lambda = \sigma^2/(n\phi)$. Logistic, multinomial and Poisson likelihoods
have no $\sigma$, so
$\lambda = 1/(n\phi)$. Each diamond on the first tab is one step up the log posterior from the end of its bar;
only the mode, or *MAP estimate*, stays where it is.

| Prior | $-\log p(\beta)$ | Penalty | Our $\lambda$ |
|---|---|---|---|
| Laplace | $\lvert\beta\rvert/\phi$ | LASSO | $\sigma^2/(n\phi)$ |
| Gaussian | $\beta^2/(2\phi^2)$ | ridge | $\sigma^2/(n\phi^2)$ |
| L1/2 | $\sqrt{\lvert\beta\rvert/\phi}$ | L1/2 | $\sigma^2/(n\sqrt\phi)$ |

The sampler is Park and Casella's, whose prior has the *rate* $r = \sigma/\phi$. With $\sigma$ and $r$
fixed it is exactly the model above. A sampled $\sigma$ has the prior $p(\sigma^2) \propto 1/\sigma^2$, and a
sampled rate $r^2 \sim \text{Gamma}(1, 1.78/n)$.
"""


def build_prior_sliders(analysis: Analysis) -> PriorSliders:
    def measure(_: object) -> PriorSliders:
        data, noise = analysis.dataset, None
        if data.family == "gaussian":
            noise = estimate_noise_sd(
                data.X, compute_net_response(data), analysis.at(analysis.default_lambda), data.weights
            )
        return PriorSliders(
            analysis.path, len(data.y), noise, analysis.choices.get(ONE_SE, analysis.default_lambda)
        )

    return get_or_compute("bayes_dials", analysis.key, measure)


def show_mode_control(analysis: Analysis, prior_sliders: PriorSliders, shows_lambda: bool = True) -> Live:
    def build() -> Sweep:
        sweep = prior_sliders.mode_sweep(dict(list(analysis.choices.items())[:2]))
        rate = Readout(
            "rate = σ/φ",
            truediv,
            "All that the sliders fix while σ is sampled.",
            follows=bayes_shapes.SLIDERS,
        )
        return sweep if shows_lambda else replace(sweep, readouts=[rate], jumps={})

    return live_lambda("bayes", (analysis.key, shows_lambda), build, scope=analysis.key)


def choose_variable(label: str, dataset: Dataset, among: Sequence[int], default: int, key: str) -> int:
    """A sidebar choice among columns."""
    names = [dataset.names[index] for index in among]
    name = st.sidebar.selectbox(
        label, names, names.index(dataset.names[default]), **bind_to_url_unless_uploaded(key, dataset)
    )
    return dataset.names.index(name)


def show_mode_tab(analysis: Analysis, prior_sliders: PriorSliders, control: DeltaGenerator) -> None:
    with control:
        live = show_mode_control(analysis, prior_sliders)
    live_views(live, "mode", lambda: build_mode_views(analysis.path, analysis.dataset))
    total = len(analysis.dataset.names)
    lesson = (
        "Only σ²/φ matters to the mode."
        if prior_sliders.noise
        else "This likelihood has no σ; φ alone sets λ."
    )
    st.markdown(
        f"The most probable coefficients are the LASSO's at λ = {live.lam:.3g}, where "
        f"{total - len(live.state.support)} of {total} variables are exactly 0. {lesson}",
        help="The mode, or MAP (maximum a posteriori) estimate, is the peak of the posterior.",
    )


def show_shapes_tab(analysis: Analysis, prior_sliders: PriorSliders, control: DeltaGenerator) -> None:
    data, usual = analysis.dataset, prior_sliders.sigma.default
    label = st.sidebar.radio(
        "Prior",
        PRIORS,
        horizontal=True,
        persist_state="page",
        **bind_to_url(
            "bayes_prior",
            "What is believed about a coefficient before the data are seen. Each prior is a penalty.",
        ),
    )
    prior = PRIORS[label]

    with control:
        live = live_lambda(
            "bayes",
            (analysis.key, label),
            lambda: bayes_shapes.build_shapes_sweep(prior_sliders, prior),
            scope=analysis.key,
        )
    held = get_or_compute("bayes_held", analysis.key, lambda _: analysis.at(prior_sliders.opening_lambda))
    order = get_or_compute(
        "bayes_order",
        analysis.key,
        lambda _: rank_columns_for_display(data.X, compute_net_response(data), held, data.forced),
    )
    if not order:
        raise InputError(
            "No predictor is left for the prior to act on. Give one that varies and is not forced."
        )
    columns = [choose_variable("Coefficient", data, sorted(order), order[0], "bayes_first")]
    if others := [index for index in order if index != columns[0]]:
        columns.append(choose_variable("Second coefficient", data, sorted(others), others[0], "bayes_second"))
    st.sidebar.caption(f"The other coefficients are held at the LASSO's values for λ = {held.lam:.3g}.")
    names = [data.names[index] for index in columns]
    single, pair = get_or_compute(
        "bayes_slices",
        (analysis.key, *columns),
        lambda _: [
            take_slice(data.X, compute_net_response(data), held, part, data.weights)
            for part in (columns[:1], columns)
        ],
    )

    def views() -> list[View]:
        contours = [bayes_shapes.build_contours_view(pair, prior, names, usual)] if others else []
        small = [
            view(single, prior, usual)
            for view in (bayes_shapes.build_penalty_view, bayes_shapes.build_rule_view)
        ]
        return [bayes_shapes.build_curves_view(single, prior, names[0], usual), *contours, *small]

    live_views(live, "shapes", views, key=tuple(columns))
    now = SlicePosterior(single, prior, live.values["sigma"], live.values["phi"])
    place = "sticks at exactly 0" if now.mode[0] == 0 else f"is at {now.mode[0]:.3g}"
    st.markdown(
        f"The data alone put {format_code_span(names[0])} at {single.centre[0]:.3g}. Under the {label} prior "
        f"its mode {place}, and its mean is {now.mean():.3g}. The prior's penalty is {prior.penalty_name}."
    )


def explain_need_of_noise() -> None:
    st.info("This view needs a numeric response with Gaussian noise. For other families, see the first tab.")
