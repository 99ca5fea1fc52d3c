"""What each column is for, and the roles that a table gets unless the user says otherwise."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sparse_core.arrays import Mask, Matrix
from sparse_core.io.table import Table

MAX_CLASSES = 30
_RESPONSE_NAMES = {"y", "target", "response", "outcome", "label", "class"}
_SPLIT_NAMES = {"train", "is_train", "training", "split", "fold"}
# A name that marks an identifier even where its values repeat, and one that does so only where they do not.
_ID_NAME = re.compile(
    r"(^|[\W_])(id|uuid|zip|zip.?code|post.?code|phone)$|^id[\W_]|(?-i:[a-z]I[dD])$|^(subject|patient|participant)$",
    re.I,
)
_SERIAL_NAME = re.compile(
    r"(^|[\W_])(no|nr|num|number|key|code)\.?$|番号|^(#|index|idx|row|row\W?names?|obs|case|sample|record|serial"
    r"|unnamed: \d+|column 1)$",
    re.I,
)
# Names of a sampling unit, which identify it whether its values are numbers or text.
_UNIT_NAME = re.compile(
    r"id|(subj|subject|patient|participant|person|individual|respondent|customer|client|user|employee|student"
    r"|pupil|animal|mouse|rat)([\W_]?(id|no|nr|num|number|code|name))?",
    re.I,
)
_POSTAL_NAME = re.compile(r"(zip|code|phone)$", re.I)
# A column with fewer values is a category, such as a school subject, whatever its name.
MIN_UNIT_COUNT = 10
IDENTIFIER, FREE_TEXT = "identifier", "identifier or free text"
_DATE_NAME = re.compile(r"(^|[\W_])(date|datetime|dob)($|[\W_])|stamp$|_at$|(?-i:[a-z]Date)$|日付", re.I)


@dataclass(frozen=True)
class Roles:
    """Column names by role.

    `categorical` lists columns of numbers that are only codes, and `numeric` columns that were read as text.
    `validation` is "auto", "random", "grouped" (by `fold`) or "forward" (by `time`, leaving `validation_gap`
    times between training and test rows). `positive_class` is the class whose odds a logistic model gives.
    """

    response: str
    predictors: tuple[str, ...]
    family: str | None = None
    weights: str | None = None
    offset: str | None = None
    forced: tuple[str, ...] = ()
    fold: str | None = None
    drop_missing: bool = False
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    time: str | None = None
    validation: str = "auto"
    validation_gap: int = 0
    positive_class: str | None = None

    def __post_init__(self) -> None:
        for field in ("predictors", "forced", "categorical", "numeric"):
            object.__setattr__(self, field, tuple(getattr(self, field)))

    @property
    def special(self) -> dict[str, str]:
        """The column of each role that takes just one."""
        named = {role: getattr(self, role) for role in ("response", "weights", "offset", "fold", "time")}
        return {role: name for role, name in named.items() if name is not None}


def _is_row_identifier(name: str, column: pd.Series) -> bool:
    values = column.array[~column.array.isna()]
    distinct = len(values.unique())
    if column.dtype.kind not in "iuf":
        return distinct == len(values) > 2 or distinct > max(20, len(values) / 2)
    values = pd.Series(values)
    if (values % 1 != 0).any() or distinct <= 2:
        return False
    if _ID_NAME.search(name):
        return True
    if name == "column 1":
        return values.iloc[0] in (0, 1) and bool((values.diff().iloc[1:] == 1).all())
    # A count such as room_number may differ in every row of a short table, but is then seldom in order.
    return distinct == len(values) and (distinct > 50 or values.is_monotonic_increasing)


def is_unit_identifier(name: str) -> bool:
    """Whether `name` is that of a subject's or an item's identifier, and not of a place's."""
    return bool(_UNIT_NAME.fullmatch(name) or (_ID_NAME.search(name) and not _POSTAL_NAME.search(name)))


def _is_unit_identifier(name: str, column: pd.Series) -> bool:
    """Whether it identifies subjects, or many small units. A few large units, such as stores, predict."""
    count = column.nunique()
    if count < MIN_UNIT_COUNT or (column.dtype.kind == "f" and (column % 1).any()):
        return False
    return bool(_UNIT_NAME.fullmatch(name)) or count**2 >= len(column)


def _is_identifier(name: str, frame: pd.DataFrame) -> bool:
    if (_ID_NAME.search(name) or _SERIAL_NAME.search(name)) and _is_row_identifier(name, frame[name]):
        return True
    return is_unit_identifier(name) and _is_unit_identifier(name, frame[name])


def _is_row_names(name: str, table: Table) -> bool:
    """R and pandas leave the first name blank. After a subset or a sort, their row numbers are irregular."""
    if name != "column 1" or not table.dialect.header_row or table.kinds[name] != "number":
        return False
    return table.frame[name].is_unique and not (table.frame[name] % 1).any()


def is_date_column(frame: pd.DataFrame, name: str, dtype: np.dtype) -> bool:
    # Spreadsheets count days from 1900, which puts any recent date above 10,000.
    is_serial_date = dtype.kind in "iuf" and bool(_DATE_NAME.search(name)) and frame[name].min() > 10_000
    return dtype.kind == "M" or is_serial_date


def find_varying_columns(values: Matrix) -> Mask:
    """Whether each column has values that differ by more than rounding. Gaps are ignored."""
    high, low = np.fmax.reduce(values) / 2, np.fmin.reduce(values) / 2
    return high - low > 1e-15 * np.abs(high)


def find_unsuitable_columns(table: Table) -> dict[str, str]:
    """The columns that are no predictors by default, each with its reason."""
    frame = table.frame
    numbers = frame.select_dtypes("number")
    varying = dict(zip(numbers, find_varying_columns(numbers.to_numpy(float)), strict=True))
    reasons = {}
    for (name, kind), dtype in zip(table.kinds.items(), frame.dtypes, strict=True):
        if is_date_column(frame, name, dtype):
            reasons[name] = "date"
        elif not (varying[name] if kind == "number" else len(frame[name].unique()) > 1):
            reasons[name] = "constant" if frame[name].count() else "empty"
        elif name.startswith("column ") and 5 * frame[name].count() < len(frame):
            reasons[name] = "remarks beside the table"
        elif kind == "text" and _is_row_identifier(name, frame[name]):
            reasons[name] = FREE_TEXT
        elif _is_identifier(name, frame) or _is_row_names(name, table):
            reasons[name] = IDENTIFIER
        elif name.lower() in _SPLIT_NAMES and frame[name].nunique() <= 10:
            reasons[name] = "marks a split of the rows"
    return reasons


def default_roles(table: Table, response: str | None = None) -> Roles:
    """Every suitable column predicts the response: one with a name such as y, or else the last."""
    unsuitable = find_unsuitable_columns(table)

    def can_respond(name: str) -> bool:
        column = table.frame[name]
        is_classes = column.nunique() <= MAX_CLASSES and 2 * column.count() > len(column)
        return table.kinds[name] == "number" or is_classes

    if response is None:
        names = list(reversed(table.kinds))
        named = [name for name in names if name.lower() in _RESPONSE_NAMES]
        named = [name for name in named if unsuitable.get(name) in (None, "constant")]
        usable = named + [name for name in names if name not in unsuitable]
        response = next(filter(can_respond, usable), (usable or names)[0])
    table.require([response])
    return Roles(response, tuple(name for name in table.kinds if name != response and name not in unsuitable))
