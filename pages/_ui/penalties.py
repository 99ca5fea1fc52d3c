"""The controls and tabs that compare one penalty with the LASSO and the elastic net."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages._ui.dataset import choose_dataset
from pages._ui.layout import show_table
from pages._ui.live import Live, live_lambda, live_views
from pages._ui.model import get_analysis, show_parameter_controls
from pages._ui.runtime.cache import get_or_compute
from pages._ui.validation import show_analysis_context
from pages._ui.widgets import bind_to_url, show_seed_input
from sparse_core.analysis import Analysis, ModelSettings
from sparse_core.analysis.settings import list_usable_penalties
from sparse_core.analysis.wording import format_number
from sparse_core.data.dataset import Dataset
from sparse_core.data.scenarios import SCENARIOS
from sparse_core.errors import InputError
from sparse_core.figures import penalties as figures
from sparse_core.model.families import FAMILIES
from sparse_core.model.penalties import L1, MCP, ElasticNet, Oscar, Penalty
from sparse_core.model.registry import PENALTIES
from sparse_core.regression.clusters import cluster_table
from sparse_core.selection.comparison import Contender, build_comparison_table
from sparse_core.text import escape_markdown

MATHEMATICS = r"""
Each fit minimises the mean loss plus a penalty on the standardised coefficients. With $t = |\beta_j|$:

| Penalty | Term | What it does |
|---|---|---|
| LASSO | $\lambda \sum t$ | Selects, and shrinks every survivor by $\lambda$ |
| Elastic net | $\lambda \sum (\alpha t + (1 - \alpha) t^2/(2s))$ | Shares weight among correlated variables |
| L1/2 | $\lambda \sum \sqrt t$ | Jumps from 0 to a nearly unshrunk value |
| MCP | slope $(\lambda - t/\gamma)_+$ | No shrinkage beyond $\gamma\lambda$ |
| SCAD | slope $\min(\lambda, (\gamma\lambda - t)_+/(\gamma - 1))$ | The LASSO up to $\lambda$, then less |
| OSCAR | $\lambda (\sum t + c \sum_{j<k} \max(t_j, t_k))$ | Ties magnitudes into clusters |
| Total variation | $\lambda (\sum \lvert\beta_{j+1} - \beta_j\rvert + l_1 \sum t)$ | Makes neighbours equal |

$s$ is the standard deviation of a Gaussian response, so that its unit does not matter, and otherwise 1.
One $\lambda$ would mean something different to each, so the slider sets $\lambda/\lambda_{\max}$, where
$\lambda_{\max}$ is the start of that penalty's own path. All are cross-validated on the same ten folds.
"""
_OWN_DATA = "Other data, or your own"
_PRESETS = {scenario.label: name for name, scenario in SCENARIOS.items()}


@dataclass(frozen=True)
class Comparison:
    dataset: Dataset
    contenders: list[Contender]
    live: Live


def _choose_problem(needs_oscar: bool) -> tuple[Dataset, str, Penalty]:
    """The data, the prefix under which its settings are kept, and the penalty that suits it."""
    # Someone who has chosen data elsewhere finds it here too.
    has_chosen = st.session_state.get("data") or st.query_params.get("data")
    default = _OWN_DATA if has_chosen else SCENARIOS["clusters" if needs_oscar else "large"].label
    label = st.selectbox(
        "Situation",
        [*_PRESETS, _OWN_DATA],
        index=None,
        placeholder=default,
        persist_state="page",
        **bind_to_url("pen_preset", "Each preset is a synthetic problem that suits a different penalty."),
    )
    if (name := _PRESETS.get(label or default)) is None:
        return choose_dataset(), "pen", MCP()
    scenario = SCENARIOS[name]
    st.caption(scenario.story)
    seed = show_seed_input("pen_seed", "Draws new data.", persist_state="page")
    return (
        get_or_compute("pen_data", (name, seed), lambda _: scenario.dataset(seed)),
        f"pen_{name}",
        scenario.rival,
    )


def _choose_rival(dataset: Dataset, prefix: str, suited: Penalty, needs_oscar: bool) -> Penalty:
    usable = list_usable_penalties(dataset)
    labels = [
        label
        for label, kind in PENALTIES.items()
        if label in usable and kind not in (L1, ElasticNet) and not kind.needs_groups
    ]
    if not labels or (needs_oscar and Oscar.label not in labels):
        raise InputError(
            "That penalty cannot be used with these data. On the Data page, force no variable in."
        )
    label = Oscar.label
    if not needs_oscar:
        label = st.selectbox(
            "Penalty",
            labels,
            labels.index(suited.label) if suited.label in labels else 0,
            persist_state="page",
            **bind_to_url(
                f"{prefix}_penalty",
                "Compared with the LASSO and elastic net. MCP (minimax concave), SCAD (smoothly clipped) and "
                "L1/2 spare large coefficients, and need a Gaussian response. OSCAR ties sizes together.",
            ),
        )
    return show_parameter_controls(dataset, prefix, label, suited)


def _analyse_penalty(dataset: Dataset, penalty: Penalty, slot: int) -> tuple[Analysis, Contender]:
    analysis = get_analysis(dataset, ModelSettings(penalty), f"pen_analysis_{slot}")
    if analysis.cv is None:
        raise InputError(f"Penalties are compared by their held-out error. {analysis.notices[0]}")
    for notice in analysis.path.notices if slot == 2 else ():
        st.sidebar.caption(escape_markdown(notice))
    return analysis, Contender(penalty, analysis.path, analysis.cv)


def compare(control: DeltaGenerator, needs_oscar: bool) -> Comparison:
    with st.sidebar:
        dataset, prefix, suited = _choose_problem(needs_oscar)
        rival = _choose_rival(dataset, prefix, suited, needs_oscar)
        with st.expander(ElasticNet.label):
            penalties = (L1(), show_parameter_controls(dataset, "pen", ElasticNet.label), rival)
    results = [_analyse_penalty(dataset, penalty, slot) for slot, penalty in enumerate(penalties)]
    contenders = [contender for _, contender in results]
    with control:
        with st.container():
            if dataset.truth is None:
                show_analysis_context(min(results, key=lambda result: result[1].cv.mean.min())[0])
        live = live_lambda(
            "pen",
            (dataset.key, penalties),
            lambda: figures.build_comparison_sweep(contenders),
            (dataset.key, rival.label),
        )
    return Comparison(dataset, contenders, live)


def _describe_winner(board: pd.DataFrame) -> str:
    """Who wins on a `build_comparison_table`, and whether by more than a standard error."""
    first, second = board.sort_values("held-out error").head(2).to_dict("records")
    lowest, next_lowest = first["held-out error"], second["held-out error"]
    margin = ", within one standard error" if next_lowest - lowest < first["standard error"] else ""
    sentence = (
        f"Each at its best λ, {first['penalty']} has the lowest held-out error: {format_number(lowest)} "
        f"against {format_number(next_lowest)} for {second['penalty']}{margin}."
    )
    if "distance from the truth" in board:
        sentence += f" {board['penalty'][board['distance from the truth'].idxmin()]} is nearest to the truth."
    return sentence


def compare_tab(comparison: Comparison) -> None:
    data, contenders, live = comparison.dataset, comparison.contenders, comparison.live
    live_views(
        live,
        "compare",
        lambda: [
            figures.build_estimates_view(contenders, data.names, data.truth),
            figures.build_error_view(contenders, live.sweep, FAMILIES[data.family].loss_name),
            figures.build_selections_view(contenders, data.truth),
        ],
    )
    board = get_or_compute("pen_board", live.token, lambda _: build_comparison_table(contenders, data.truth))
    st.markdown(_describe_winner(board))
    show_table(board, "penalties")


def show_paths_tab(comparison: Comparison) -> None:
    live = comparison.live
    live_views(
        live,
        "paths",
        lambda: figures.build_path_views(comparison.contenders, live.sweep, comparison.dataset.names),
    )
    st.markdown(
        "A level line is no longer being shrunk, and lines that merge are tied. The axes are the same."
    )


def show_geometry_tab(comparison: Comparison) -> None:
    live = comparison.live
    opening = live.sweep.controls[0].default
    live_views(live, "geometry", lambda: figures.build_geometry_views(comparison.contenders, opening))
    st.markdown(
        "A corner on an axis makes zeros, and one on a diagonal makes ties. A rule's distance from the grey "
        f"line is its bias. Both are drawn at λ = {live.lam / opening:.3g}, with the opening λ as the unit."
    )


def show_clusters_tab(comparison: Comparison) -> None:
    data, live = comparison.dataset, comparison.live
    live_views(live, "clusters", lambda: [figures.build_magnitudes_view(live.sweep, data.names)])
    fit = live.state.fits[-1]
    table = cluster_table(fit, data.names)
    st.markdown(
        f"At λ = {fit.lam:.3g}, OSCAR keeps {len(fit.support)} variables with "
        f"**{len(table)} distinct magnitudes**. Variables marked (−) act in the negative direction."
    )
    show_table(table, "clusters", column_config={"variables": st.column_config.TextColumn(width=620)})
