"""The control and the panels of the LASSO path page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import streamlit as st

from pages._ui.layout import show_input_errors, show_mathematics, show_table
from pages._ui.live import Live, live_lambda, live_views, move_to
from pages._ui.runtime.cache import get_or_compute
from pages._ui.upload import show_notices
from pages._ui.widgets import bind_to_url, bind_to_url_unless_uploaded
from sparse_core.analysis import Analysis
from sparse_core.analysis.fitted import ONE_SE
from sparse_core.analysis.marks import describe_few_rows, mark_variables
from sparse_core.analysis.tables import RATIO_NAMES
from sparse_core.arrays import Vector
from sparse_core.figures.live import Readout, Sweep, View
from sparse_core.figures.path import Lines, build_bars_view, build_path_view, build_validation_view, stack
from sparse_core.figures.path_geometry import build_geometry_views
from sparse_core.figures.path_story import (
    MOST_KNOTS,
    Scorer,
    build_knot_table,
    compute_net_response,
    list_alternative_axes,
    make_path_caption,
    make_path_interpolator,
    select_tabulated_lambdas,
    with_verdicts,
)
from sparse_core.figures.theme import truncate_label
from sparse_core.messages import format_list
from sparse_core.model.families import FAMILIES
from sparse_core.regression.geometry import Plane, build_two_variable_plane, select_feature_pair
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.residuals import format_class_names
from sparse_core.regression.weighting import find_forced_columns
from sparse_core.text import escape_markdown

_MATHEMATICS = r"""
$$\hat\beta(\lambda)=\arg\min_{b,\,\beta}\ \frac1{2n}\lVert y-b-X\beta\rVert^2+\lambda\lVert\beta\rVert_1$$

A variable stays at zero while its correlation with the residual is weaker than λ:
$|x_j^\top r|/n\le\lambda$, with equality for every variable in the model. While the set of those and their
signs stay the same, these equations are linear in λ. So the path is a straight line from one **knot** to the
next, and it can be followed exactly down to λ = 0.

Other likelihoods replace the squared error by the mean negative log-likelihood, and other penalties replace
$\lVert\beta\rVert_1$. Their paths are curved: they are solved on a grid, interpolated while you drag (the
numbers turn italic), and solved again where you let go.
"""


@dataclass(frozen=True)
class Drawing:
    against: str
    standardized: bool
    class_index: int | None


def show_drawing_controls(analysis: Analysis) -> Drawing:
    with st.sidebar:
        against = st.segmented_control(
            "Draw the path against",
            ["log λ", "‖β‖₁", "Step"],
            default="log λ",
            required=True,
            **bind_to_url(
                "lasso_axis",
                "‖β‖₁ is the sum of the coefficients' sizes. A step runs from one knot to the next.",
            ),
        )
        units = st.segmented_control(
            "Units",
            ["Standardised", "Original"],
            default="Standardised",
            required=True,
            **bind_to_url(
                "lasso_units",
                "Standardised is the effect of one standard deviation, so that sizes can be compared.",
            ),
        )
        class_index = None
        if analysis.path.coef.ndim == 3:
            classes = format_class_names(analysis.path)
            link = bind_to_url_unless_uploaded("lasso_class", analysis.dataset)
            class_index = classes.index(st.selectbox("Class drawn", classes, **link))
    return Drawing(against, units == "Standardised", class_index)


def make_scorer(analysis: Analysis) -> Scorer:
    return get_or_compute(
        "scorer",
        analysis.key,
        lambda _: Scorer(analysis.dataset, analysis.path, analysis.cv, analysis.baseline),
    )


def choose_initial_lambda(analysis: Analysis) -> float:
    """The simplest model that cross-validation cannot tell from the best, unless that is the empty one."""
    simplest = analysis.choices.get(ONE_SE, np.inf)
    return simplest if simplest < analysis.path.lambdas[0] else analysis.default_lambda


def show_path_control(analysis: Analysis) -> Live:
    path = analysis.path

    def sweep() -> Sweep:
        readouts = make_scorer(analysis).readouts()
        if len(readouts) < 4:
            readouts.append(Readout("‖β‖₁", lambda fit: fit.l1_norm, "The paper's bound t."))
        return Sweep(
            select_tabulated_lambdas(path, analysis.choices.values()),
            analysis.at,
            choose_initial_lambda(analysis),
            readouts,
            make_path_caption(path, analysis.dataset.names),
            analysis.choices,
            knots=path.lambdas if path.is_exact else (),
            linear=path.is_exact and len(path.lambdas) <= MOST_KNOTS,
            open_ended=True,
            sketch=make_path_interpolator(path),
        )

    return live_lambda("lasso", analysis.key, sweep, scope=analysis.dataset.key)


def _build_lines(analysis: Analysis, live: Live, drawing: Drawing) -> Lines:
    def values(fit: Fit) -> Vector:
        coef = fit.standardized_coef if drawing.standardized else fit.coef
        return coef if drawing.class_index is None else coef[:, drawing.class_index]

    truth = analysis.dataset.truth
    if truth is not None and drawing.standardized:
        truth = truth * live.state.scale
    title = "Standardised coefficient" if drawing.standardized else "Coefficient"
    marks = mark_variables(analysis.dataset, analysis.path)
    suffixes = {column: f" ({mark})" for column, mark in marks.items()}
    return Lines(live.sweep, analysis.dataset.names, values, title, truth, suffixes=suffixes)


def _build_bars_view(analysis: Analysis, lines: Lines, drawing: Drawing) -> View:
    """Coefficients, or ratios that name their outcome, their unit and each level's baseline."""
    dataset, placement = analysis.dataset, dict[str, Any](span=3, rows=2)
    if drawing.class_index is not None:
        return build_bars_view(
            lines,
            f"Class {truncate_label(format_class_names(analysis.path)[drawing.class_index], 12)}",
            **placement,
        )
    if (ratio := RATIO_NAMES.get(dataset.family)) is None:
        return build_bars_view(lines, "Coefficients", **placement)
    contrasts = dataset.design.contrasts
    # A level is compared with its baseline; a standard deviation of an indicator would mean nothing.
    is_per_sd = drawing.standardized & ~np.isin(np.arange(len(dataset.names)), list(contrasts))
    steps = np.where(is_per_sd, analysis.path.scale, 1.0)
    suffixes = {column: f" vs {truncate_label(baseline, 10)}" for column, (_, baseline) in contrasts.items()}
    suffixes |= {column: suffixes.get(column, "") + mark for column, mark in lines.suffixes.items()}
    outcome = " vs ".join(
        truncate_label(name, 12) for name in format_class_names(analysis.path)[::-1] or [dataset.response]
    )
    title = f"Log {ratio.lower()} of<br>{outcome}"
    ratios = replace(lines, values=lambda fit: fit.coef * steps, title=title, suffixes=suffixes)
    return build_bars_view(
        ratios, f"{ratio}s per {'SD' if drawing.standardized else 'unit'}", True, **placement
    )


def build_validation_views(analysis: Analysis, live: Live, height: int, span: int) -> list[View]:
    if analysis.cv is None:
        return []
    loss = FAMILIES[analysis.dataset.family].loss_name
    return [build_validation_view(analysis.cv, live.sweep.lambdas, loss, height, span=span)]


def show_notices_panel(analysis: Analysis, fit: Fit) -> None:
    if notices := list(
        dict.fromkeys([*analysis.notices, *fit.notices, *describe_few_rows(analysis.dataset, fit)])
    ):
        show_notices(notices)
    if fit.gap is not None and not analysis.settings.relaxed:
        meaning = "No coefficients could lower the objective by more than this share of its value at zero."
        st.caption(f"Duality gap at this λ: {fit.gap:.1e}", help=meaning, width="content")


def show_path_panel(analysis: Analysis, live: Live, drawing: Drawing) -> None:
    def views() -> list[View]:
        lines, scorer = _build_lines(analysis, live, drawing), make_scorer(analysis)
        against = list_alternative_axes(analysis.path).get(drawing.against)
        bars = _build_bars_view(analysis, lines, drawing)
        predictions = scorer.views((275, 190) if scorer.classifies else (0, 233), span=3)
        if scorer.classifies:
            path = build_path_view(lines, "Path", against, 275, span=6, rows=1 if analysis.cv else 2)
            validation = build_validation_views(analysis, live, 190, 6)
            if validation and against is None:
                stack(path, *validation)
            return [path, bars, predictions[0], *validation, predictions[1]]
        path = build_path_view(lines, "Path", against, span=6, rows=2)
        return [path, bars, *build_validation_views(analysis, live, 233, 3), *predictions]

    live_views(live, "path", views, drawing)
    show_notices_panel(analysis, live.state)
    show_mathematics(_MATHEMATICS)


def show_coefficients_panel(analysis: Analysis, fit: Fit, slot: str = "lasso") -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            "**Refit** drops the penalty and keeps the selected variables, so it shows how much was shrunk. "
            "It is missing where no unique refit exists."
        )
        zeros = st.toggle("List the zeros", **bind_to_url(f"{slot}_zeros"))
    table = get_or_compute(
        "coefficients", (analysis.key, fit.lam, zeros), lambda _: analysis.coefficients(fit, zeros)
    )
    if "Truth" in table:
        table = with_verdicts(table)
    note = "Marks a variable that is forced in, or whose effect rests on only this many rows."
    show_table(table, "coefficients", {"Note": st.column_config.TextColumn(help=note)})


def show_knots_panel(analysis: Analysis, live: Live) -> None:
    table = get_or_compute(
        "knots", analysis.key, lambda _: build_knot_table(analysis.path, analysis.dataset.names)
    )
    st.markdown(
        "At each knot a variable enters or leaves, and the path turns. Select a row to go there."
        if analysis.path.is_exact
        else "This path is curved, so each change is listed at the first λ of the grid that shows it. "
        "Select a row to go there."
    )

    if forced := find_forced_columns(analysis.path.penalty, len(analysis.dataset.names)):
        names = format_list([analysis.dataset.names[column] for column in forced])
        st.caption(escape_markdown(f"Forced in, and so in the model at every λ: {names}."))

    def go_to_row() -> None:
        for row in st.session_state["lasso_knot"].selection.rows:
            move_to(live, table["λ"][row])

    selection: Any = {"key": "lasso_knot", "on_select": go_to_row, "selection_mode": "single-row"}
    show_table(table, "knots", **selection)


def show_geometry_panel(analysis: Analysis, live: Live) -> None:
    data, settings = analysis.dataset, analysis.settings
    if data.family != "gaussian" or len(data.names) < 2:
        st.info("This picture is of least squares. It needs a Gaussian response and two predictors.")
        return

    def plane(pair: Sequence[int]) -> Plane:
        return build_two_variable_plane(
            data.X[:, list(pair)],
            compute_net_response(data),
            settings.standardize,
            settings.intercept,
            data.weights,
        )

    def opening_pair(_: object) -> Sequence[int]:
        candidates = Lines(live.sweep, data.names, lambda fit: fit.standardized_coef, "").named
        return select_feature_pair(candidates.tolist(), plane, live.sweep.default)

    first, second = get_or_compute("telling_pair", analysis.key, opening_pair)
    options: Any = {"width": 170, "label_visibility": "collapsed"}
    with st.container(horizontal=True, vertical_alignment="center"):
        names = (
            st.selectbox(
                "Variable across",
                data.names,
                first,
                **bind_to_url_unless_uploaded("lasso_across", data),
                **options,
            ),
            st.selectbox(
                "Variable up", data.names, second, **bind_to_url_unless_uploaded("lasso_up", data), **options
            ),
        )
        st.markdown("Fitted on these two alone: the solution is where the contour first touches.")
    pair = [data.names.index(name) for name in names]
    with show_input_errors():
        live_views(live, "geometry", lambda: build_geometry_views(plane(pair), names), names)
