"""The verdict on one model: its score on unseen rows, in the sentence that every interface shows."""

from dataclasses import dataclass

import pandas as pd

from sparse_core.analysis.fitted import CV_MINIMUM, ONE_SE, Analysis
from sparse_core.analysis.wording import RULE_NAMES, format_number
from sparse_core.data.validation import FORWARD, GROUPED, Validation
from sparse_core.messages import format_list, quote_name
from sparse_core.parallel import Progress
from sparse_core.selection.baselines import NO_CHANGE, NO_PREDICTORS, RECENT_AVERAGE
from sparse_core.selection.nested_cv import (
    RIDGE,
    SPARSE_FIXED,
    SPARSE_MINIMUM,
    SPARSE_ONE_SE,
)
from sparse_core.selection.scoring import HeldOutScores, Score

_SCORE_LABELS = {CV_MINIMUM: SPARSE_MINIMUM, ONE_SE: SPARSE_ONE_SE, None: SPARSE_FIXED}
_BASELINE_NAMES = {
    NO_PREDICTORS: "using no predictors",
    NO_CHANGE: "“no change” (repeating the last known value)",
    RECENT_AVERAGE: "the average of the latest known values",
}
_BASELINE_PHRASES = {
    NO_PREDICTORS: "with no predictors",
    NO_CHANGE: "for “no change”",
    RECENT_AVERAGE: "for the recent average",
}


@dataclass(frozen=True)
class Verdict:
    """`score` is that of the model judged. `has_clear_gain` says whether it beats the best baseline."""

    result: HeldOutScores
    score: Score
    has_clear_gain: bool
    sentence: str
    method: str


def format_percent(fraction: float) -> str:
    """Whole percents, with a decimal where rounding would claim nothing or everything."""
    digits = 1 if abs(fraction) < 0.095 or fraction >= 0.995 else 0
    return f"{fraction:,.{digits}%}".replace("-", "−")


def _describe_scope(validation: Validation) -> str:
    if validation.scheme == GROUPED:
        return f"On rows of an unseen {quote_name(validation.column)}"
    return "On later rows" if validation.scheme == FORWARD else "On unseen rows"


def _describe_method(validation: Validation, rule: str | None) -> str:
    held_out = {
        GROUPED: f"Each fifth of the values of {quote_name(validation.column)} is set aside in turn.",
        FORWARD: "Five windows over the later half of the time are each predicted from earlier rows.",
    }.get(validation.scheme, "Each fifth of the rows is set aside in turn.")
    method = f"{held_out} Everything is learnt again without it: filled gaps, scaling and the choice of λ."
    if rule is None:
        method += (
            f" “{SPARSE_FIXED}” keeps its λ, so it is a little optimistic if these data suggested that λ."
        )
    return method


def _describe_errors(score: Score, baselines: list[Score], is_gaussian: bool) -> str:
    """The model's loss beside the baselines', in the measure that suits the family."""
    name = "log loss" if score.log_loss is not None else "typical error (RMSE)" if is_gaussian else "deviance"

    def format_loss(each: Score) -> str:
        return format_number(
            each.log_loss if each.log_loss is not None else each.loss ** (0.5 if is_gaussian else 1), 3
        )

    others = format_list(baselines, lambda each: f"{format_loss(each)} {_BASELINE_PHRASES[each.label]}")
    errors = f"Its {name} is {format_loss(score)}, against {others}."
    if score.accuracy is None:
        return errors
    auc = "" if score.auc is None else f"Its AUC is {score.auc:.2f}, where 0.5 is guessing. "
    return (
        f"{errors} {auc}It classifies {score.accuracy:.0%} correctly, against {baselines[0].accuracy:.0%} "
        f"{_BASELINE_PHRASES[baselines[0].label]}."
    )


def _describe_gain(result: HeldOutScores, score: Score, is_clear: bool, is_gaussian: bool) -> str:
    baseline, errors = result.baselines[0], _describe_errors(score, result.baselines, is_gaussian)
    baseline_name = _BASELINE_NAMES[baseline.label]
    if score.explained <= 0:
        return f"does no better than {baseline_name}. Do not rely on it. {errors}"
    if not is_clear:
        return f"is not clearly better than {baseline_name}: its gain could be chance. {errors}"
    ridge = result.get_score(RIDGE)
    comparison = "better" if result.beats(ridge, score) else "about as well"
    comparison = "worse" if result.beats(score, ridge) else comparison
    remainder = "" if baseline.label == NO_PREDICTORS else f" that “{baseline.label.lower()}” leaves"
    return (
        f"explains {format_percent(score.explained)} of the {'variance' if is_gaussian else 'deviance'}"
        f"{remainder}. {errors} Ridge, which keeps every variable, does {comparison}."
    )


def judge_model(analysis: Analysis, lam: float | None = None, progress: Progress | None = None) -> Verdict:
    """Score the model at `lam`, by default the cross-validation minimum, on unseen rows."""
    lam = analysis.default_lambda if lam is None else lam
    rule, validation = analysis.find_cv_rule(lam), analysis.dataset.validation
    result, method = analysis.held_out_error(progress, lam), _describe_method(validation, rule)
    choice = f"with λ from {RULE_NAMES[rule]}" if rule else f"at λ = {format_number(lam)}"
    subject = f"{_describe_scope(validation)} the sparse model, {choice},"
    if not len(analysis.at(lam).support):
        sentence = f"{subject} does no better than using no predictors, as it keeps no variable."
        return Verdict(result, result.get_score(NO_PREDICTORS), False, sentence, method)
    score = result.get_score(_SCORE_LABELS[rule])
    # Requiring both tests keeps this verdict from contradicting `describe_missing_gain`.
    is_clear = result.has_clear_gain(score) and (analysis.baseline is None or analysis.baseline.is_beaten)
    gain = _describe_gain(result, score, is_clear, analysis.dataset.family == "gaussian")
    return Verdict(result, score, is_clear, f"{subject} {gain}", method)


def describe_missing_gain(analysis: Analysis) -> list[str]:
    """A warning, if even the best λ does not beat the baseline on the folds that chose it."""
    if analysis.cv is None or analysis.baseline is None or analysis.baseline.is_beaten:
        return []
    is_gaussian = analysis.dataset.family == "gaussian"
    ours, theirs = (
        format_number(loss**0.5 if is_gaussian else loss, 3)
        for loss in (analysis.cv.mean.min(), analysis.baseline.loss)
    )
    return [
        f"No λ predicts clearly better than {_BASELINE_NAMES[analysis.baseline.label]}: cross-validated "
        f"{'RMSE' if is_gaussian else 'deviance'} {ours} at best, against {theirs}."
    ]


def build_score_table(result: HeldOutScores) -> pd.DataFrame:
    table = pd.DataFrame(result.scores).dropna(axis=1, how="all")
    headings = {"label": "Model", "loss": result.loss_name, "se": "Standard error"}
    if "log_loss" in table:
        # The deviance is just twice the log loss.
        table = table.assign(loss=table.pop("log_loss"), se=table["se"] / 2)
        headings |= {"loss": "Log loss", "auc": "AUC"}
    # Beside a far better baseline, a figure such as −5,000% says less than the losses do.
    table["explained"] = table["explained"].where(table["explained"] >= -1)
    table["variables"] = table.pop("variables")
    return table.rename(columns=lambda field: headings.get(field, field.capitalize()))
