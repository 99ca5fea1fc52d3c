"""The report: one HTML file that needs no network. The template escapes all text."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from sparse_core.analysis import Analysis, wording
from sparse_core.analysis.marks import describe_few_rows, mark_variables
from sparse_core.analysis.verdict import build_score_table, format_percent
from sparse_core.figures import trust
from sparse_core.figures.live import Sweep
from sparse_core.figures.path import Lines, build_path_view, build_validation_view
from sparse_core.figures.path_story import make_path_interpolator, select_tabulated_lambdas
from sparse_core.figures.theme import NEUTRAL, PLOTLY_CONFIG
from sparse_core.model.families import FAMILIES
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.residuals import format_class_names
from sparse_core.report.checks import Checks, run_checks
from sparse_core.report.facts import compute_headline_metrics, describe_method
from sparse_core.report.script import reproducing_script
from sparse_core.selection.stability import THRESHOLD

_TEMPLATES = Environment(
    loader=PackageLoader("sparse_core.report", "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_SHARES = ("Explained", "Accuracy", "In the first")


@dataclass(frozen=True)
class _Table:
    headings: list[str]
    is_number: list[bool]
    rows: list[list[str]]


def _as_text(table: pd.DataFrame) -> _Table:
    def cell(heading: str, value: Any) -> str:
        if not isinstance(value, float):
            return str(value)
        return (
            format_percent(value)
            if heading.startswith(_SHARES) and np.isfinite(value)
            else wording.format_number(value)
        )

    table = table.dropna(axis=1, how="all")
    headings = list(table)
    rows = [list(map(cell, headings, row, strict=True)) for row in table.itertuples(index=False)]
    return _Table(headings, [dtype.kind == "f" for dtype in table.dtypes], rows)


def _build_coefficient_rows(analysis: Analysis, fit: Fit, checks: Checks) -> _Table:
    table = analysis.coefficients(fit)
    if "Class" in table:
        table = table[table["Coefficient"] != 0]
    if (stability := checks.stability) and not stability.jumps:
        chosen: dict[str, float] = {}
        for unit in stability.frequency.argsort():
            names = (analysis.dataset.names[column] for column in stability.units[unit])
            chosen |= dict.fromkeys(names, np.nan if stability.forced[unit] else stability.frequency[unit])
        table[f"In the first {stability.q}"] = table["Variable"].map(chosen)
    return _as_text(table)


def _build_selection_figures(analysis: Analysis, fit: Fit) -> list[go.Figure]:
    """The path and the cross-validation curve, each with a line at the λ of the report."""
    path = analysis.path
    sweep = Sweep(
        select_tabulated_lambdas(path, analysis.choices.values()),
        path.at,
        sketch=make_path_interpolator(path),
    )
    if fit.coef.ndim == 1:
        lines = Lines(
            sweep, analysis.dataset.names, lambda at: at.standardized_coef, "Standardised coefficient"
        )
    else:
        lines = Lines(
            sweep,
            analysis.dataset.names,
            lambda at: np.linalg.norm(at.standardized_coef, axis=1),
            "Size over all classes",
        )
    figures = [build_path_view(lines, "Coefficient paths", height=380).figure]
    if analysis.cv:
        loss_name = FAMILIES[fit.family].loss_name.capitalize()
        figures.append(build_validation_view(analysis.cv, analysis.cv.lambdas, loss_name, 380).figure)
    for figure in figures:
        place = max(fit.lam, 10 ** figure.layout.xaxis.range[0])
        figure.add_vline(place, line={"color": NEUTRAL, "dash": "dash", "width": 2})
    return figures


def html_report(analysis: Analysis, fit: Fit, checks: Checks | None = None) -> str:
    """`checks` supplies only the settings of stability selection: the model scored is always `fit`."""
    threshold = checks.stability.threshold if checks and checks.stability else THRESHOLD
    checks = run_checks(analysis, threshold, checks.tolerated if checks else 1.0, lam=fit.lam)
    dataset = analysis.dataset
    verdict, stability = checks.verdict, checks.stability
    marks = mark_variables(dataset, fit)
    residuals, lines = analysis.residuals(fit), dataset.table.lines[dataset.rows]
    return _TEMPLATES.get_template("report.html").render(
        dataset=dataset,
        today=date.today().isoformat(),
        priority_notices=dataset.priority_notices,
        headlines=compute_headline_metrics(analysis, fit, checks),
        validation=analysis.cv and dataset.validation.description,
        model=wording.describe_model(dataset, fit, analysis.choices),
        reading=wording.describe_largest(dataset, fit),
        coefficient_figure=len(fit.support)
        and trust.build_coefficient_figure(
            dataset.names, fit.standardized_coef, format_class_names(fit), marks
        ),
        coefficients=_build_coefficient_rows(analysis, fit, checks),
        held_out=verdict
        and {
            "meaning": verdict.sentence,
            "method": verdict.method,
            "figure": trust.build_held_out_figure(build_score_table(verdict.result), verdict.score.label),
            "table": _as_text(build_score_table(verdict.result)),
        },
        stability=stability
        and {
            "meaning": wording.describe_stability(dataset, stability),
            "method": wording.describe_stability_method(dataset),
            "figure": trust.build_stability_figure(stability, wording.get_unit_names(dataset, stability)),
        },
        refusals=checks.refusals,
        choice_figures=_build_selection_figures(analysis, fit),
        choices=_as_text(wording.build_choice_table(analysis)),
        residual_meaning=wording.describe_residuals(residuals, lines, fit),
        residual_figures=trust.build_residual_figures(residuals, lines, fit.family),
        notices=dict.fromkeys([*dataset.notices, *analysis.notices, *describe_few_rows(dataset, fit)]),
        facts=describe_method(analysis, fit),
        script=reproducing_script(analysis, fit.lam, threshold, checks.tolerated),
        plotly=get_plotlyjs(),
        config={**PLOTLY_CONFIG, "responsive": True},
    )
