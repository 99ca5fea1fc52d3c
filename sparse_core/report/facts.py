"""The report's labelled values: the few at its head, and the record of the method at its foot."""

from sparse_core.analysis import Analysis
from sparse_core.analysis.settings import get_penalty_parameters
from sparse_core.analysis.verdict import format_percent
from sparse_core.analysis.wording import format_number
from sparse_core.messages import format_list
from sparse_core.model.families import FAMILIES
from sparse_core.regression.linear_model import Fit
from sparse_core.report.checks import Checks
from sparse_core.selection.baselines import NO_PREDICTORS


def compute_headline_metrics(analysis: Analysis, fit: Fit, checks: Checks) -> dict[str, str]:
    dataset, verdict = analysis.dataset, checks.verdict
    figures = {
        "rows used": f"{dataset.rows_used:,}",
        "variables kept": f"{len(fit.support):,} of {len(dataset.names):,}",
    }
    if verdict is None:
        figures["on unseen rows"] = "Not scored"
    else:
        baseline = verdict.result.baselines[0].label
        spread = "variance" if fit.family == "gaussian" else "deviance"
        if verdict.has_clear_gain:
            scope = "on unseen rows" if baseline == NO_PREDICTORS else f"beyond “{baseline.lower()}”"
            figures[f"of {spread} explained {scope}"] = format_percent(verdict.score.explained)
        else:
            figures[f"over “{baseline.lower()}”"] = "No clear gain"
        if verdict.score.auc is not None:
            figures["AUC on unseen rows"] = f"{verdict.score.auc:.2f}"
    if checks.stability:
        figures["stable under resampling"] = str(len(checks.stability.selected))
    return figures


def describe_method(analysis: Analysis, fit: Fit) -> dict[str, str]:
    dataset, settings, penalty = analysis.dataset, analysis.settings, analysis.settings.penalty
    values = [
        f"{each.metadata['label']} = {getattr(penalty, each.name):g}"
        for each in get_penalty_parameters(type(penalty))
    ]
    variants = [name for name in ("adaptive", "relaxed") if getattr(settings, name)]
    roles = {f"{role.capitalize()} column": name for role, name in dataset.roles.special.items()}
    facts = {
        **roles,
        "Candidate columns": format_list(dataset.column_groups, limit=40),
        "Forced in": format_list(dataset.roles.forced, limit=60),
        "Family": FAMILIES[fit.family].label,
        "Penalty": ", ".join([penalty.label, *values, *variants]),
        "Objective": f"Mean loss + λ · penalty, with λ = {fit.lam:.6g}",
        "Scaling": "Columns are penalised "
        + ("at unit spread" if settings.standardize else "in their own units"),
        "Intercept": "Fitted, and not penalised" if settings.intercept else "None",
    }
    if analysis.cv:
        facts["Cross-validation"] = (
            f"{analysis.cv.fold_count} {dataset.validation.scheme} folds, seed {settings.seed}"
        )
    if fit.gap is None:
        facts["Stationarity residual"] = format_number(fit.stationarity, 2)
    else:
        facts["Duality gap"] = (
            f"{format_number(fit.gap, 2)} of the objective at zero, which bounds the solver's error"
        )
    return {label: fact for label, fact in facts.items() if fact}
