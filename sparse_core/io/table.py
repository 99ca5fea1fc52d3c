"""A table as it was understood, and the limits on its size."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from sparse_core.arrays import Indices
from sparse_core.display import ShortRepr
from sparse_core.errors import InputError
from sparse_core.io.values import DateOrder
from sparse_core.messages import format_list, quote_name

MAX_BYTES = 200 * 2**20
MAX_COLUMNS = 50_000
MAX_CELLS = 50_000_000
LIMITS = f"Up to {MAX_BYTES // 2**20} MB, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells."


def check_bytes(size: int, subject: str) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{subject} takes {size / 2**20:,.1f} MB, and the limit is {MAX_BYTES // 2**20} MB. "
            "Use fewer rows or columns."
        )


def check_size(rows: int, columns: int, remedy: str = "Use fewer rows or columns.") -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"The data has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. {remedy}")
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{rows:,} rows of {columns:,} columns are more than the limit of {MAX_CELLS:,} cells. {remedy}"
        )


def compute_digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()


@dataclass(frozen=True)
class Dialect:
    """How a file was written. A workbook has a sheet, and no encoding or separator; Stata, SPSS and
    Parquet have none of these."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str = "."
    header_row: int = 1  # The line that holds the names, counted from 1, or 0 if there is none.
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    is_decimal_known: bool = False  # Some value proves the decimal mark, or the user set it.


@dataclass(frozen=True, eq=False, repr=False)
class Table(ShortRepr):
    """Columns of numbers, text or dates under distinct names. `lines` holds each row's line in the file."""

    frame: pd.DataFrame
    notices: tuple[str, ...]
    dialect: Dialect
    digest: str
    lines: Indices
    overrides: dict[str, Any] = field(default_factory=dict)
    # By column, the codes that were read as missing.
    sentinels: dict[str, list[float]] = field(default_factory=dict)
    date_orders: dict[str, DateOrder] = field(default_factory=dict)
    # The file's bytes, from which a column can be read again with its spelling or in another format.
    content: bytes | None = field(default=None, repr=False)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Table:
        """A frame that is clean already."""
        frame = frame.rename(columns=str).reset_index(drop=True)
        text = frame.select_dtypes(exclude=["number", "datetime", "datetimetz"]).columns
        frame = frame.astype(dict.fromkeys(text, "str")) if len(text) else frame
        content = sha256(frame.select_dtypes("number").to_numpy(float).tobytes())
        content.update(frame.select_dtypes(exclude="number").to_csv().encode())
        digest = compute_digest(content.hexdigest(), list(frame))
        return cls(frame, (), Dialect(), digest, np.arange(len(frame)) + 2)

    @cached_property
    def kinds(self) -> dict[str, str]:
        """For each column, "number", "text" or "date"."""
        words = {"i": "number", "u": "number", "f": "number", "M": "date"}
        return {name: words.get(dtype.kind, "text") for name, dtype in self.frame.dtypes.items()}

    def describe_misreading(self) -> str:
        """The likely cause and the remedy if the separator or the encoding may be wrong; otherwise empty."""
        if self.dialect.separator and len(self.kinds) == 1:
            return (
                "The file was read as a single column, so its separator is probably wrong. Set the separator."
            )
        is_guessed = self.dialect.encoding in ("cp1252", "cp932") and "encoding" not in self.overrides
        if is_guessed and not "".join(self.kinds).isascii():
            return (
                f"The encoding was guessed to be {self.dialect.encoding}. If the names are garbled, set the "
                "encoding, such as cp1251 for Cyrillic."
            )
        return ""

    def require(self, names: list[str]) -> None:
        if absent := [name for name in names if name not in self.kinds]:
            # A single column's name may be a whole line of the file.
            present = f"Its columns are {format_list(self.kinds, quote_name, limit=20)}." * (
                len(self.kinds) > 1
            )
            parts = [
                f"The file has no column named {format_list(absent, quote_name)}.",
                present,
                self.describe_misreading(),
            ]
            raise InputError(" ".join(filter(None, parts)))
