"""Carry a user's roles over to a corrected version of their file, by column name."""

from dataclasses import dataclass, replace
from typing import Any

from sparse_core.data.roles import Roles, default_roles
from sparse_core.io.table import Table
from sparse_core.messages import format_list, quote_name


@dataclass(frozen=True)
class RoleSnapshot:
    """The roles given to a table, and what is needed of that table to apply them to another."""

    roles: Roles
    kinds: dict[str, str]
    default_predictors: tuple[str, ...]
    row_count: int

    @classmethod
    def from_table(cls, table: Table, roles: Roles) -> RoleSnapshot:
        return cls(roles, table.kinds, default_roles(table, roles.response).predictors, len(table.frame))

    def is_version_of(self, table: Table) -> bool:
        """Whether most of the columns of each table are in the other."""
        return 2 * len(self.kinds.keys() & table.kinds.keys()) > max(len(self.kinds), len(table.kinds))


def carry_over_roles(previous: RoleSnapshot, table: Table) -> tuple[Roles, list[str]]:
    """Return the roles for `table`, and notices of what no longer applies.

    A column that the user included or excluded keeps that choice. The others follow the new defaults.
    """
    old, kinds, notices = previous.roles, table.kinds, []
    has_response = old.response in kinds
    defaults = default_roles(table, old.response if has_response else None)
    response = defaults.response
    if not has_response:
        notices.append(
            f"The response {quote_name(old.response)} is not in this file, so {quote_name(response)} is used."
        )
    special: dict[str, Any] = {
        role: name if name in kinds and name != response else None
        for role, name in old.special.items()
        if role != "response"
    }
    included = set(old.predictors) - set(previous.default_predictors) | set(old.forced)
    excluded = set(previous.default_predictors) - set(old.predictors)
    predictors = (set(defaults.predictors) | included) - excluded - {response, *special.values()}
    is_same_response = has_response and previous.kinds[response] == kinds[response]
    roles = replace(
        old,
        response=response,
        predictors=tuple(name for name in kinds if name in predictors),
        forced=tuple(name for name in old.forced if name in kinds and name in predictors),
        categorical=tuple(name for name in old.categorical if kinds.get(name, "text") != "text"),
        numeric=tuple(name for name in old.numeric if kinds.get(name) == "text"),
        family=old.family if is_same_response else None,
        positive_class=old.positive_class if is_same_response else None,
        **special,
    )
    if (roles.fold, roles.time) != (old.fold, old.time):
        roles = replace(roles, validation="auto", validation_gap=0)
    used = dict.fromkeys([*filter(None, old.special.values()), *old.predictors])
    if missing := [name for name in used if name not in kinds and name != old.response]:
        notices.append(f"Used before, but not in this file: {format_list(missing, quote_name)}.")
    if added := [name for name in roles.predictors if name not in old.predictors]:
        notices.append(f"New predictors in this file: {format_list(added, quote_name)}.")
    if len(table.frame) < previous.row_count:
        notices.append(
            f"This file has {len(table.frame):,} rows, and the previous one had {previous.row_count:,}."
        )
    return roles, notices
