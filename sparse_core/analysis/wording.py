"""What a result means, in plain sentences that the page, the report and the command line share."""

import numpy as np
import pandas as pd

from sparse_core.analysis.fitted import CV_MINIMUM, ONE_SE, Analysis, find_rules
from sparse_core.analysis.marks import count_supporting_rows
from sparse_core.arrays import Indices
from sparse_core.data.dataset import Dataset
from sparse_core.data.validation import FORWARD, GROUPED
from sparse_core.messages import format_count, format_list, quote_name
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.residuals import Residuals, format_class_names
from sparse_core.regression.results import Path
from sparse_core.selection.stability import Stability

RULE_NAMES = {CV_MINIMUM: "cross-validation", ONE_SE: "the one-standard-error rule"}
_HALVES = {
    GROUPED: "The groups are split in half at random",
    FORWARD: "The time is split into a random unbroken half and the rest",
}
_STABILITY_METHOD = (
    "{}, many times, and each half names the first q variables to enter "
    "its path. The expected number of stable variables that are noise is at most q²/((2·threshold − 1)·p), "
    "if the noise variables are exchangeable and the method is no worse than guessing. The test is strict: "
    "a useful variable can fail it, above all when a correlated one can take its place."
)


def format_number(value: float, digits: int = 4) -> str:
    """Significant digits, with an exponent only for the very large and the very small."""
    if np.isnan(value):
        return ""
    is_whole = 10**digits <= abs(value) + 0.5 < 1e12
    return (f"{value:,.0f}" if is_whole else f"{value + 0.0:,.{digits}g}").replace("-", "−", int(value < 0))


def format_plain_table(table: pd.DataFrame) -> str:
    return table.to_string(index=False, na_rep="", float_format="{:.6g}".format)


def get_unit_names(dataset: Dataset, stability: Stability) -> list[str]:
    """A name for each unit: its column's, that of the text column behind its indicators, or its members'."""
    if stability.jumps:
        return [f"jump {dataset.names[first]} → {dataset.names[second]}" for first, second in stability.units]
    sources = {tuple(columns): name for name, columns in dataset.column_groups.items() if len(columns) > 1}
    return [sources.get(unit) or " + ".join(dataset.names[j] for j in unit) for unit in stability.units]


def describe_lambda(lam: float, choices: dict[str, float]) -> str:
    rules = find_rules(lam, choices)
    source = f"chosen by {format_list(rules, lambda label: RULE_NAMES.get(label, label))}"
    return f"λ = {format_number(lam)} ({source if rules else 'set by hand'})"


def describe_target(dataset: Dataset, fit: Fit | Path) -> str:
    response, classes = quote_name(dataset.response), format_class_names(fit)
    if fit.family == "binomial":
        return f"whether {response} is {quote_name(classes[1])} rather than {quote_name(classes[0])}"
    if classes:
        return f"which of {len(classes)} classes {response} takes"
    return f"the count {response}" if fit.family == "poisson" else response


def describe_model(dataset: Dataset, fit: Fit, choices: dict[str, float]) -> str:
    return (
        f"{fit.penalty.label} at {describe_lambda(fit.lam, choices)} keeps {len(fit.support):,} of "
        f"{format_count(len(dataset.names), 'variable')} to predict {describe_target(dataset, fit)}, "
        f"from {dataset.rows_used:,} rows."
    )


def describe_largest(dataset: Dataset, fit: Fit) -> str:
    """How to read a coefficient, with the largest as the example."""
    if not len(fit.support):
        return "No variable is kept at this λ, so the model predicts the same for every row."
    if fit.coef.ndim == 2:
        return (
            "A positive coefficient makes its class more likely as the variable rises, the others held fixed."
        )
    largest = int(np.abs(fit.standardized_coef).argmax())
    name, coef = dataset.names[largest], float(fit.coef[largest])
    step = f"one unit more of {quote_name(name)}"
    if contrast := dataset.design.contrasts.get(largest):
        step = f"{quote_name(name)}, against {quote_name(contrast[1])},"
    if fit.family == "gaussian":
        effect = (
            f"{format_number(abs(coef), 3)} {'more' if coef > 0 else 'less'} of "
            f"{quote_name(dataset.response)}"
        )
    else:
        classes = format_class_names(fit)
        measure = (
            f"odds of {quote_name(classes[1])} rather than {quote_name(classes[0])}"
            if classes
            else "expected count"
        )
        effect = f"{format_number(np.exp(min(coef, 700)))} times the {measure}"
    sentence = (
        f"{quote_name(name)} weighs most. With the other variables held fixed, {step} goes with {effect}."
    )
    if row_count := count_supporting_rows(dataset, np.array([largest])).get(largest):
        sentence += f" This rests on only {format_count(row_count, 'row')}."
    return sentence


def describe_dispersion(fit: Fit) -> str:
    """Empty unless the response is a count."""
    if fit.dispersion is None:
        return ""
    factor = format_number(fit.dispersion, 3)
    return f"The dispersion is {factor}: the counts vary {factor} times as much as a Poisson model expects."


def describe_stability_method(dataset: Dataset) -> str:
    return _STABILITY_METHOD.format(
        _HALVES.get(dataset.validation.scheme, "The rows are split in half at random")
    )


def describe_stability(dataset: Dataset, stability: Stability) -> str:
    names = get_unit_names(dataset, stability)
    rank = "the first" if stability.q == 1 else f"among the first {stability.q}"
    contest = f"{rank} to enter in at least {stability.threshold:.0%} of {stability.samples} half-samples"
    stable = [names[unit] for unit in stability.selected]
    if not stable:
        return f"No variable is {contest}, so the data do not single one out."
    return (
        f"{format_list(stable)} {'is' if len(stable) == 1 else 'are'} stable: {contest}. On average at most "
        f"{stability.false_selection_bound:.2g} of the variables that pass this test would be noise."
    )


def build_choice_table(analysis: Analysis) -> pd.DataFrame:
    rows = [(rule, lam, float(len(analysis.at(lam).support))) for rule, lam in analysis.choices.items()]
    return pd.DataFrame(rows, columns=["Rule", "λ", "Variables"])


def build_stability_table(dataset: Dataset, stability: Stability) -> pd.DataFrame:
    names, ranking = get_unit_names(dataset, stability), stability.ranking
    return pd.DataFrame(
        {
            "Variable": [names[unit] for unit in ranking],
            "Chosen": stability.frequency[ranking],
            "Stable": np.isin(ranking, stability.selected),
        }
    )


def describe_residuals(residuals: Residuals, lines: Indices, fit: Fit) -> str:
    worst = int(np.abs(residuals.values).argmax())
    if residuals.classes:
        probability = residuals.fitted[worst] @ residuals.observed[worst]
        return (
            f"The most surprising row is on line {lines[worst]}: the model gives its class a probability of "
            f"{format_number(probability, 2)}. Shrinkage makes probabilities cautious, "
            "so the curve on these rows "
            "tends to be steeper than the line."
        )
    observed, fitted = format_number(residuals.observed[worst]), format_number(residuals.fitted[worst])
    sentence = (
        f"The largest residual is on line {lines[worst]}: {observed} was observed, and {fitted} fitted."
    )
    shrinkage = "Shrinkage alone makes the residuals rise a little with the fitted value."
    return " ".join(filter(None, [sentence, describe_dispersion(fit), shrinkage]))
