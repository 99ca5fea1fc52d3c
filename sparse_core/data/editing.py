"""Roles seen and changed one column at a time."""

from dataclasses import replace

import pandas as pd

from sparse_core.data.roles import Roles, default_roles, find_unsuitable_columns
from sparse_core.io.table import Table

_SPECIAL = {
    "response": "response",
    "weights": "weights",
    "offset": "offset",
    "same fold": "fold",
    "time": "time",
}
ROLE_NAMES = ("predictor", "left out", "forced in", *_SPECIAL)


def _set_membership(names: tuple[str, ...], name: str, wanted: bool) -> tuple[str, ...]:
    return (*(other for other in names if other != name), *[name] * wanted)


def with_role(table: Table, roles: Roles, name: str, role: str) -> Roles:
    """Give a column one of `ROLE_NAMES`. The response keeps its role until another column takes it."""
    if name == roles.response:
        return roles
    changes: dict = {field: None for field, holder in roles.special.items() if holder == name}
    predictors = _set_membership(roles.predictors, name, role in ("predictor", "forced in"))
    if role in _SPECIAL:
        changes[_SPECIAL[role]] = name
    if role == "response":
        changes |= {"family": None, "positive_class": None}
        predictors = _set_membership(
            predictors, roles.response, roles.response in default_roles(table, name).predictors
        )
    return replace(
        roles,
        predictors=predictors,
        forced=_set_membership(roles.forced, name, role == "forced in"),
        **changes,
    )


def with_type(table: Table, roles: Roles, name: str, kind: str) -> Roles:
    """Treat a column as "number" or as "category". Dates stay dates unless they become a category."""
    is_text = table.kinds[name] == "text"
    return replace(
        roles,
        family=None if name == roles.response else roles.family,
        positive_class=None if name == roles.response else roles.positive_class,
        categorical=_set_membership(roles.categorical, name, kind == "category" and not is_text),
        numeric=_set_membership(roles.numeric, name, kind == "number" and is_text),
    )


def summarise_columns(table: Table, roles: Roles) -> pd.DataFrame:
    """One row for each column: its role and type, its gaps, and why it is left out by default."""
    role = dict.fromkeys(roles.predictors, "predictor") | dict.fromkeys(roles.forced, "forced in")
    role |= {getattr(roles, field): label for label, field in _SPECIAL.items()}
    kinds = {name: "category" if kind == "text" else kind for name, kind in table.kinds.items()}
    kinds |= dict.fromkeys(roles.categorical, "category") | dict.fromkeys(roles.numeric, "number")
    reasons = find_unsuitable_columns(table)
    return pd.DataFrame(
        {
            "Column": list(kinds),
            "Role": [role.get(name, "left out") for name in kinds],
            "Type": list(kinds.values()),
            "Gaps": table.frame.isna().to_numpy().sum(axis=0),
            "Note": [reasons.get(name, "") for name in kinds],
        }
    )
