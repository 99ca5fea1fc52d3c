"""Two tabs for any fitted page: how far to trust the model, and what to take away."""

import sys
from urllib.parse import urlsplit

import streamlit as st

from pages._ui.dataset import upload_table
from pages._ui.layout import download_table, show_figure, show_input_errors, show_table, show_warnings
from pages._ui.runtime.cache import get_or_compute
from pages._ui.runtime.progress import show_progress_bar
from pages._ui.widgets import bind_to_url
from sparse_core.analysis import Analysis, predict_table, wording
from sparse_core.analysis.verdict import build_score_table, judge_model
from sparse_core.cli.dashboard import LOOPBACK_NAMES
from sparse_core.figures.trust import build_held_out_figure, build_residual_figures, build_stability_figure
from sparse_core.regression.linear_model import Fit
from sparse_core.report import html_report, reproducing_script, run_checks
from sparse_core.selection.stability import THRESHOLD
from sparse_core.text import escape_markdown

_PREVIEW_ROWS = 1000
_PERCENT = st.column_config.NumberColumn(format="percent")


def _get_stability_settings() -> tuple[float, float]:
    return st.session_state.get("trust_threshold", THRESHOLD), st.session_state.get("trust_false", 1.0)


def _show_held_out_view(analysis: Analysis, fit: Fit) -> None:
    with show_progress_bar("Refitting without each fifth of the rows…") as progress:
        verdict = judge_model(analysis, fit.lam, progress)
    st.markdown(escape_markdown(verdict.sentence))
    table = build_score_table(verdict.result)
    left, right = st.columns([2, 3] if fit.classes is None else [1, 2])
    with left:
        show_figure(build_held_out_figure(table, verdict.score.label), "trust_held_out")
    with right:
        formats = {
            "Explained": _PERCENT | {"help": "The share of the best baseline's error that is removed."},
            "Accuracy": _PERCENT,
            "AUC": st.column_config.NumberColumn(format="%.3f", help="0.5 is guessing, and 1 is perfect."),
            "Variables": st.column_config.NumberColumn(format="%.1f", help="The mean over the folds."),
        }
        show_table(table, "held_out_error", column_config=formats)
        st.caption(escape_markdown(verdict.method))


def _show_stability_view(analysis: Analysis, fit: Fit) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with right:
        meaning = st.empty()
        first, second = st.columns(2)
        threshold = first.select_slider(
            "Threshold",
            (0.6, 0.7, 0.8, 0.9),
            THRESHOLD,
            **bind_to_url(
                "trust_threshold",
                "A variable is stable if at least this share of the half-samples choose it.",
            ),
        )
        tolerated = second.select_slider(
            "False selections allowed",
            (0.5, 1.0, 2.0, 5.0),
            1.0,
            **bind_to_url(
                "trust_false", "On average. Allowing more lets each half-sample name more variables."
            ),
        )
        st.caption(wording.describe_stability_method(analysis.dataset))
    with left:
        with show_progress_bar("Refitting on random halves of the rows…") as progress:
            stability = analysis.stability(threshold, tolerated, progress)
        names = wording.get_unit_names(analysis.dataset, stability)
        show_figure(build_stability_figure(stability, names), "trust_stability")
        download_table(wording.build_stability_table(analysis.dataset, stability), "stability")
    meaning.markdown(escape_markdown(wording.describe_stability(analysis.dataset, stability)))


def _show_residual_view(analysis: Analysis, fit: Fit) -> None:
    dataset, residuals = analysis.dataset, analysis.residuals(fit)
    lines = dataset.table.lines[dataset.rows]
    st.markdown(wording.describe_residuals(residuals, lines, fit))
    figures = build_residual_figures(residuals, lines, fit.family)
    for index, column in enumerate(st.columns(2)):
        with column:
            show_figure(figures[index], f"trust_residuals_{index}")


_VIEWS = {
    "Error on unseen rows": _show_held_out_view,
    "Stability": _show_stability_view,
    "Residuals": _show_residual_view,
}


def show_trust_panel(analysis: Analysis, fit: Fit) -> None:
    view = st.segmented_control(
        "Check",
        list(_VIEWS),
        default=next(iter(_VIEWS)),
        required=True,
        label_visibility="collapsed",
        **bind_to_url("trust_view"),
    )
    with show_input_errors():
        _VIEWS[view](analysis, fit)


def _show_predictions(analysis: Analysis, fit: Fit) -> None:
    st.markdown("**Predictions** for new rows. They need only the columns that the model uses.")
    table = upload_table("File of new rows", "new_rows")
    if table is None:
        return
    with show_input_errors():
        key = (analysis.key, fit.lam, table.digest)
        predictions = get_or_compute(
            "predictions", key, lambda _: predict_table(analysis.dataset, fit, table)
        )
        show_warnings(notice for notice in predictions.notices if notice not in table.notices)
        download_table(
            predictions.frame, "predictions", f"Download all {len(predictions.frame):,} predictions"
        )
        st.dataframe(predictions.frame.head(_PREVIEW_ROWS), hide_index=True, height=240)


def export_panel(analysis: Analysis, fit: Fit) -> None:
    left, right = st.columns(2, gap="large")
    with right:
        _show_predictions(analysis, fit)
    with left:
        # The downloads are made on another thread, which cannot read the visitor's state.
        stability = _get_stability_settings()
        # Only a visitor on the server's own machine has a use for its paths. A proxy also connects locally.
        is_local = st.context.ip_address is None and urlsplit(st.context.url or "").hostname in LOOPBACK_NAMES
        script = reproducing_script(analysis, fit.lam, *stability, sys.executable if is_local else None)
        st.markdown(
            f"**A report** on the model at {wording.describe_lambda(fit.lam, analysis.choices)}, with its "
            "checks and every change made to the data. It is one file, and opens offline."
        )
        report = st.container()
        st.markdown("**A Python script** that reproduces these numbers.")
        with st.container(horizontal=True):
            st.download_button(
                "Download script", script, "reproduce.py", on_click="ignore", icon=":material/code:"
            )
            download_table(analysis.coefficients(fit, zeros=True), "model", "Download coefficients")
        with st.expander("Read the script"):
            st.code(script, wrap_lines=True)
    with report:
        with show_progress_bar("Checking the model for the report…") as progress:
            checks = run_checks(analysis, *stability, progress, fit.lam)
        st.download_button(
            "Download report",
            lambda: html_report(analysis, fit, checks),
            "report.html",
            "text/html",
            on_click="ignore",
            type="primary",
            icon=":material/description:",
        )
