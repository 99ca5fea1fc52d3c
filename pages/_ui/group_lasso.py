"""The control and the panels of the group lasso page."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages._ui.lasso import (
    build_validation_views,
    choose_initial_lambda,
    make_scorer,
    show_coefficients_panel,
    show_notices_panel,
)
from pages._ui.layout import show_mathematics, show_table
from pages._ui.live import Live, live_lambda, live_views
from pages._ui.model import get_analysis, show_model_controls
from pages._ui.runtime.cache import get_or_compute
from pages._ui.three_views import show_cvxpy_check
from pages._ui.validation import show_analysis_context
from pages._ui.widgets import bind_to_url
from sparse_core.analysis import Analysis, ModelSettings
from sparse_core.analysis.wording import format_number
from sparse_core.data.dataset import Dataset
from sparse_core.data.grouping import Grouping
from sparse_core.figures.live import Readout, Sweep, View
from sparse_core.figures.overlap import build_overlap_sweep, build_overlap_views
from sparse_core.figures.path import build_bars_view
from sparse_core.figures.path_groups import (
    GroupViews,
    Pair,
    build_entry_table,
    build_shared_grid,
    make_entry_order_function,
)
from sparse_core.figures.path_story import format_active_set, make_path_interpolator
from sparse_core.model.penalties import L1
from sparse_core.model.registry import PENALTIES
from sparse_core.regression.linear_model import Fit

_MATHEMATICS = r"""
The **group lasso** charges $\lambda\sum_A w_A\lVert\beta_A\rVert_2$. The norm has a corner only where a
whole group is zero, so its members enter and leave together.
The weight $w_A$ is $\sqrt{|A|}$ by default.

With overlaps, dropping a group zeroes all its members, shared ones too. The **latent group lasso**
writes $\beta=\sum_A v_A$, each $v_A$ inside its group, and charges $\lambda\sum_A w_A\lVert v_A\rVert_2$.
A variable then survives if any of its groups does. Without overlaps the two are the same.
"""


class Fitted(NamedTuple):
    analysis: Analysis
    lasso: Analysis
    grouping: Grouping
    live: Live


def group_settings(dataset: Dataset) -> tuple[str, ModelSettings]:
    """The label of the chosen group penalty, and the other options."""
    label = st.sidebar.selectbox(
        "Penalty",
        [label for label, kind in PENALTIES.items() if kind.needs_groups],
        **bind_to_url("group_penalty", "They differ only where groups overlap; the Overlaps tab shows how."),
    )
    return label, show_model_controls(dataset, "group", penalties=())


def compute_analyses(
    dataset: Dataset, grouping: Grouping, label: str, settings: ModelSettings
) -> tuple[Analysis, Analysis]:
    """The analysis under the group penalty, and under the plain LASSO on the same folds."""
    kind: Any = PENALTIES[label]
    grouped = replace(settings, penalty=kind(grouping.groups, grouping.weights))
    lasso = replace(settings, penalty=L1(), adaptive=False, relaxed=False)
    return get_analysis(dataset, grouped, "group_analysis"), get_analysis(dataset, lasso)


def _apply_to_grouped_fit(value: Callable[[Fit], Any]) -> Callable[[Pair], Any]:
    return lambda pair: value(pair.grouped)


def group_control(analysis: Analysis, lasso: Analysis, grouping: Grouping) -> Live:
    def sweep() -> Sweep:
        sketch, selected = make_path_interpolator(lasso.path), make_entry_order_function(analysis.path)
        readouts = [
            Readout("groups", lambda pair: len(selected(pair)), "Groups that are in the model.", one="group"),
            *(
                replace(each, value=_apply_to_grouped_fit(each.value))
                for each in make_scorer(analysis).readouts()
            ),
            Readout(
                "in the LASSO",
                lambda pair: len(pair.lasso.support),
                "Variables of the plain LASSO at the same λ.",
            ),
        ]
        return Sweep(
            build_shared_grid(analysis.path, lasso.path),
            lambda lam: Pair(analysis.at(lam), lasso.at(lam)),
            choose_initial_lambda(analysis),
            readouts,
            lambda pair: format_active_set(grouping.labels, selected(pair), "group"),
            analysis.choices,
            open_ended=True,
            sketch=lambda lam: Pair(analysis.at(lam), sketch(lam)),
        )

    return live_lambda("group", (analysis.key, grouping), sweep, scope=analysis.dataset.key)


def fit_groups(
    dataset: Dataset, grouping: Grouping, label: str, settings: ModelSettings, control: DeltaGenerator
) -> Fitted:
    with control:
        analysis, lasso = compute_analyses(dataset, grouping, label, settings)
        show_analysis_context(analysis)
        grouping = grouping.as_fitted(dataset.forced, analysis.options["penalty"])
        return Fitted(analysis, lasso, grouping, group_control(analysis, lasso, grouping))


def show_solution_panel(fitted: Fitted) -> None:
    show_coefficients_panel(fitted.analysis, fitted.live.state.grouped, "group")
    show_cvxpy_check(fitted.analysis, fitted.live.lam)


def show_paths_panel(fitted: Fitted) -> None:
    analysis, _, grouping, live = fitted
    views = GroupViews(live.sweep, analysis.dataset, grouping)
    live_views(live, "paths", lambda: views.comparison(analysis.settings.penalty.label))
    show_notices_panel(analysis, live.state.grouped)
    show_mathematics(_MATHEMATICS)


def show_prediction_panel(fitted: Fitted) -> None:
    analysis, lasso, grouping, live = fitted

    def views() -> list[View]:
        scorer, norms = make_scorer(analysis), GroupViews(live.sweep, analysis.dataset, grouping).norms
        height, rows = (210, 2) if scorer.classifies else (420, 1)
        return [
            build_bars_view(norms, "Groups", height=420, span=4, rows=rows),
            *build_validation_views(analysis, live, height, 4 * rows),
            *(
                replace(v, frame=v.frame and _apply_to_grouped_fit(v.frame))
                for v in scorer.views((height, height), 4)
            ),
        ]

    if analysis.cv and lasso.cv:
        ours, theirs = (
            f"{format_number(cv.mean.min())} ± {format_number(cv.se[cv.mean.argmin()], 2)}"
            for cv in (analysis.cv, lasso.cv)
        )
        st.markdown(
            f"Lowest cross-validated loss: **{ours}** with these groups, **{theirs}** with the LASSO."
        )
    live_views(live, "prediction", views)


def show_entry_panel(fitted: Fitted) -> None:
    analysis, lasso, grouping, _ = fitted
    table = get_or_compute(
        "group_entries",
        (analysis.key, grouping),
        lambda _: build_entry_table(analysis.dataset, grouping, analysis.path, lasso.path),
    )
    st.markdown(
        "Groups in the order in which they enter as λ falls. A dash means not within the slider's range."
    )
    show_table(table, "group_entries")


def show_overlap_panel(control: DeltaGenerator) -> None:
    with control:
        live = live_lambda("overlap", None, build_overlap_sweep)
    st.markdown(
        "Figures 1 and 2 of Miyazawa, Kawahara and Washio: seven coefficients in three overlapping groups."
    )
    live_views(live, "venn", build_overlap_views)
    show_mathematics(_MATHEMATICS)
