"""From the words of the `fit` command to a penalty and a λ."""

import csv
import re
from typing import Any

from sparse_core.analysis import Analysis
from sparse_core.analysis.fitted import CV_MINIMUM, ONE_SE
from sparse_core.analysis.settings import get_penalty_parameters, make_penalty
from sparse_core.data.dataset import Dataset
from sparse_core.errors import InputError
from sparse_core.messages import quote_name
from sparse_core.model.penalties import Penalty
from sparse_core.model.registry import PENALTIES
from sparse_core.selection.criteria import information_criteria

_RULES = {"min": CV_MINIMUM, "1se": ONE_SE, "aic": "AIC", "bic": "BIC", "cp": "Cp"}


def _normalise_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _group_columns(group: str, dataset: Dataset) -> list[int]:
    """A group is written like a line of a CSV file, so a name that holds a comma goes in quotes."""
    names = next(csv.reader([group], skipinitialspace=True))
    if unknown := [name for name in names if name not in dataset.column_groups]:
        raise InputError(
            f"--group names {quote_name(unknown[0])}, which is not a predictor. Check its spelling."
        )
    return [column for name in dict.fromkeys(names) for column in dataset.column_groups[name]]


def parse_penalty(words: str, groups: list[str], dataset: Dataset) -> Penalty:
    """A penalty by its label or its class's name, with any values after colons."""
    name, *values = words.split(":")
    kinds = {
        _normalise_name(alias): kind for label, kind in PENALTIES.items() for alias in (label, kind.__name__)
    }
    if (kind := kinds.get(_normalise_name(name))) is None:
        known = ", ".join(label.lower().replace(" ", "-") for label in PENALTIES)
        raise InputError(f"There is no penalty {quote_name(name)}. Choose from {known}.")
    settings = [setting.name for setting in get_penalty_parameters(kind)]
    try:
        parameters: dict[str, Any] = dict(zip(settings, map(float, values), strict=True)) if values else {}
    except ValueError as error:
        takes = f"a number for {', '.join(settings)}" if settings else "no value"
        raise InputError(f"{kind.label} takes {takes}, so {quote_name(words)} cannot be read.") from error
    if groups:
        if not kind.needs_groups:
            raise InputError("--group needs --penalty group-lasso or --penalty latent-group-lasso.")
        listed = [_group_columns(group, dataset) for group in groups]
        named = {column for columns in listed for column in columns}
        others = [columns for columns in dataset.column_groups.values() if named.isdisjoint(columns)]
        parameters["groups"] = [*listed, *others]
    return make_penalty(kind, dataset, **parameters)


def choose_lambda(analysis: Analysis, rule: str) -> float:
    label = _RULES[rule]
    if label in analysis.choices:
        return analysis.choices[label]
    if label in (CV_MINIMUM, ONE_SE):
        raise InputError(f"{analysis.notices[0]} Or give --lambda.")
    if not analysis.settings.relaxed:
        information_criteria(analysis.path)  # Raises with the reason, where there is a general one.
    raise InputError(f"{label} does not apply to this model. Choose min or 1se.")
