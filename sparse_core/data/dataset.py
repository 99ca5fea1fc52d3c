"""From a table and the roles of its columns to arrays that can be fitted, with an account of each change."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparse_core.arrays import Indices, Mask, Matrix, Vector
from sparse_core.data.account import describe_gaps, describe_left_out, describe_levels
from sparse_core.data.design import Design, compute_medians, learn_levels
from sparse_core.data.matching import inherit_formats, match_columns, restore_codes
from sparse_core.data.quality_checks import check_data_quality
from sparse_core.data.response import choose_positive_class, encode_response
from sparse_core.data.roles import (
    FREE_TEXT,
    IDENTIFIER,
    Roles,
    default_roles,
    find_unsuitable_columns,
    find_varying_columns,
)
from sparse_core.data.validation import Validation, choose_validation
from sparse_core.display import ShortRepr
from sparse_core.errors import InputError
from sparse_core.io.columns import coerce_to_numbers
from sparse_core.io.table import Table, compute_digest
from sparse_core.messages import PriorityNotice, format_count, on_lines, quote_name
from sparse_core.model.families import FAMILIES

__all__ = ["Dataset", "Roles", "default_roles", "prepare"]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(ShortRepr):
    """A problem ready to fit. `rows` are the table's rows that it uses, and `gaps` the filled cells of X."""

    name: str
    table: Table
    roles: Roles
    design: Design
    family: str
    rows: Indices
    X: Matrix
    gaps: tuple[Indices, ...]
    y: NDArray[Any]
    weights: Vector | None
    offset: Vector | None
    # For the binomial family, the label in `y` whose odds the model gives.
    positive_class: Any
    validation: Validation
    notices: tuple[str, ...]
    uploaded: bool
    truth: Vector | None = None
    example: str | None = None  # The table is `example_table(example)`.
    synthetic: dict[str, Any] | None = None  # The whole data set is `synthetic_dataset(**synthetic)`.

    @cached_property
    def key(self) -> str:
        """Differs whenever the data, the way that it was read, or a role differs."""
        return compute_digest(self.table.digest, self.roles)

    @property
    def names(self) -> tuple[str, ...]:
        return self.design.names

    @property
    def column_groups(self) -> dict[str, tuple[int, ...]]:
        """The columns of X that each column of the table became."""
        return self.design.groups

    @property
    def response(self) -> str:
        return self.roles.response

    @property
    def forced(self) -> tuple[int, ...]:
        return tuple(index for name in self.roles.forced for index in self.column_groups.get(name, ()))

    @property
    def fit_options(self) -> dict[str, Any]:
        """The keywords of `fit` that the data set determines."""
        return {name: getattr(self, name) for name in ("family", "weights", "offset", "positive_class")}

    @property
    def priority_notices(self) -> list[str]:
        """The notices to show above any result, such as that a predictor may hold the answer."""
        return [notice for notice in self.notices if isinstance(notice, PriorityNotice)]

    @property
    def rows_used(self) -> int:
        return len(self.rows)

    @property
    def has_missing(self) -> bool:
        return len(self.gaps[0]) > 0

    def full_account(self) -> pd.DataFrame:
        """The notices, whose long lists are cut short, and then every column and line that is not used."""
        used = {*self.design.sources, *self.roles.special.values()}
        lines = np.arange(self.table.dialect.header_row + 1, self.table.lines[-1] + 1)
        entries = [
            *(("notice", notice) for notice in self.notices),
            *(("column left out", name) for name in self.table.kinds if name not in used),
            *(("line left out", str(line)) for line in np.setdiff1d(lines, self.table.lines[self.rows])),
        ]
        return pd.DataFrame(entries, columns=["entry", "detail"])

    def _medians(self, columns: Indices, train: Mask | Indices | slice = slice(None)) -> Vector:
        """The median of each of `columns` (which may repeat), over the observed cells of the rows `train`."""
        distinct, position = np.unique(columns, return_inverse=True)
        observed = self.X[:, distinct]
        rows, gap_columns = self.gaps
        wanted = np.isin(gap_columns, distinct)
        observed[rows[wanted], np.searchsorted(distinct, gap_columns[wanted])] = np.nan
        return compute_medians(observed[train])[position]

    def design_for(self, train: Mask | Indices) -> Matrix:
        """X for all rows, with its gaps filled from the rows `train` alone."""
        if not self.has_missing:
            return self.X
        X = self.X.copy()
        X[self.gaps] = self._medians(self.gaps[1], train)
        return X

    def encode(self, other: Table) -> tuple[Matrix, Vector | None, tuple[str, ...]]:
        """X, the offset and notices for every row of another table, whose columns are matched by name."""
        other = inherit_formats(other, self.table)
        frame, notices = match_columns(other, self.table, self.roles, self.design)
        X = self.design.matrix(frame)
        gaps = np.nonzero(np.isnan(X))
        X[gaps] = self._medians(gaps[1])
        offset = frame[self.roles.offset].to_numpy(float) if self.roles.offset else None
        return X, offset, (*other.notices, *notices, *describe_gaps(self.design, X, gaps, other.lines))


def _check_roles(table: Table, roles: Roles) -> None:
    special = roles.special
    table.require([*special.values(), *roles.predictors, *roles.forced, *roles.categorical, *roles.numeric])
    for (first, name), (second, other) in combinations(special.items(), 2):
        if name == other:
            raise InputError(
                f"{quote_name(name)} cannot be both the {first} and the {second}. Choose another."
            )
    for role in ("weights", "offset"):
        if role in special and table.kinds[special[role]] != "number" and special[role] not in roles.numeric:
            raise InputError(
                f"The {role} must be numbers, and {quote_name(special[role])} is not. Choose another."
            )


def _select_usable_rows(
    frame: pd.DataFrame, roles: Roles, sources: list[str], lines: Indices
) -> tuple[Mask, list[str]]:
    faults = {
        f"no value for the {role} {quote_name(name)}": frame[name].isna()
        for role, name in roles.special.items()
        if role not in ("fold", "time")
    }
    if roles.weights:
        if (negative := frame[roles.weights] < 0).any():
            raise InputError(
                f"The weights {quote_name(roles.weights)} are negative on {on_lines(lines[negative])}. "
                "Correct them, or choose another column."
            )
        faults["a weight of zero"] = frame[roles.weights] == 0
    if roles.drop_missing:
        faults["a gap among the predictors"] = frame[sources].isna().any(axis=1)
    keep, notices = np.ones(len(frame), dtype=bool), []
    for fault, has_fault in faults.items():
        if (rows := keep & has_fault.to_numpy()).any():
            notices.append(
                f"Left out {format_count(rows.sum(), 'row')} with {fault}: {on_lines(lines[rows])}."
            )
            keep &= ~rows
    if keep.sum() < 2:
        count = "only one row" if keep.any() else "no row"
        raise InputError(
            " ".join([f"The data has {count} to fit, and a model needs at least two.", *notices])
        )
    return keep, notices


def prepare(table: Table, roles: Roles, name: str = "Data", uploaded: bool = True) -> Dataset:
    """The columns of X keep the order of the table. A column with a special role is no predictor."""
    if len(table.kinds) == 1 and (cause := table.describe_misreading()):
        raise InputError(f"The table has no usable column to predict from. {cause}")
    _check_roles(table, roles)
    chosen = {*roles.predictors, *roles.forced} - set(roles.special.values())
    sources = [column for column in table.kinds if column in chosen]
    frame, coerced = coerce_to_numbers(
        table, [column for column in roles.numeric if table.kinds[column] == "text"]
    )
    frame = restore_codes(table, frame, roles.categorical)
    keep, dropped = _select_usable_rows(frame, roles, sources, table.lines)
    frame, lines = frame if keep.all() else frame[keep], table.lines[keep]
    y, family, about_response = encode_response(frame[roles.response], roles, lines)

    is_text = {column for column in sources if table.kinds[column] == "text"} - set(roles.numeric)
    categories = is_text | set(roles.categorical)
    levels = {column: learn_levels(frame[column]) for column in sources if column in categories}
    single = {column for column in levels if len(levels[column]) == 1}
    design = Design(
        tuple(column for column in sources if column not in single),
        {column: found for column, found in levels.items() if column not in single},
    )
    X = design.matrix(frame)
    used = {*design.sources, *roles.special.values()}
    reasons = find_unsuitable_columns(table)
    left_out = describe_left_out(table, used, reasons | dict.fromkeys(single, "constant"))
    if not find_varying_columns(X).any():
        cause = (
            "The table has no usable column to predict from: a predictor must vary, and not be the response."
        )
        raise InputError(" ".join([cause, *left_out, "Add or choose one."]))
    gaps = np.nonzero(np.isnan(X))
    gappy, position = np.unique(gaps[1], return_inverse=True)
    X[gaps] = compute_medians(X[:, gappy])[position]

    notices = (
        *table.notices,
        *coerced,
        *dropped,
        *left_out,
        *about_response,
        *check_data_quality(X, design.names, y, FAMILIES[family].classifies),
        *describe_levels(design, frame),
        *describe_gaps(design, X, gaps, lines),
    )
    weights, offset = (
        frame[column].to_numpy(float) if column else None for column in (roles.weights, roles.offset)
    )
    identifiers = frozenset(column for column in reasons if reasons[column] in (IDENTIFIER, FREE_TEXT))
    return Dataset(
        name=name,
        table=table,
        roles=roles,
        design=design,
        family=family,
        rows=np.flatnonzero(keep),
        X=X,
        gaps=gaps,
        y=y,
        weights=weights,
        offset=offset,
        positive_class=choose_positive_class(y, family, roles),
        validation=choose_validation(frame, roles, y, FAMILIES[family].classifies, identifiers),
        notices=notices,
        uploaded=uploaded,
    )
