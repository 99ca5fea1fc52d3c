"""Read a table from a file, as people save them."""

import codecs
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparse_core.errors import InputError
from sparse_core.io.cells import MAX_MAGNITUDE, Cells
from sparse_core.io.columns import ColumnReader
from sparse_core.io.extra_rows import find_extra_rows
from sparse_core.io.formats import decompress, read_delimited_text, read_typed_frame
from sparse_core.io.layout import find_layout
from sparse_core.io.records import read_records
from sparse_core.io.sentinels import Sentinels, describe_suspected, find_sentinels, mask_sentinels
from sparse_core.io.separators import SEPARATORS
from sparse_core.io.table import Dialect, Table, check_bytes, compute_digest
from sparse_core.io.values import DateOrder, normalise_text
from sparse_core.messages import Findings, on_lines, quote_name

_MARK_NAMES = {name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t", "point": "."}


@dataclass(frozen=True)
class _Records:
    """Columns of numbers or text, by position and indexed by line. `names` may repeat or be blank."""

    frame: pd.DataFrame
    names: list[str]
    dialect: Dialect
    notices: list[str]


def _load_records(content: bytes, overrides: dict[str, Any], as_text: bool = False) -> _Records:
    data = decompress(content)
    if typed := read_typed_frame(data):
        frame, notices = typed
        names = [normalise_text(str(name)) for name in frame]
        frame = frame.set_axis(range(len(names)), axis=1).set_axis(pd.RangeIndex(len(frame)) + 2)
        return _Records(frame, names, Dialect(), notices)
    text, dialect, notices = read_delimited_text(data, overrides.get("encoding"), overrides.get("sheet"))
    text = text.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")
    if not text or text.isspace():
        raise InputError("The file is empty. Choose one with a header and rows of data.")
    if text[:200].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise InputError(
            "The file is a web page, and not a table. Download the data itself, or save it as CSV."
        )
    separator = "," if dialect.sheets else overrides.get("separator")
    layout = find_layout(text, separator, overrides.get("decimal"), overrides.get("header_row"))
    frame, row_notices = read_records(text, layout, as_text)
    dialect = replace(dialect, decimal=layout.decimal, header_row=layout.header_row)
    if not dialect.sheets:
        dialect = replace(dialect, separator=layout.separator, is_decimal_known=layout.is_decimal_known)
    return _Records(frame, layout.names, dialect, [*notices, *layout.notices, *row_notices])


def _make_names_distinct(given: list[str], findings: Findings) -> list[str]:
    names, taken, seen = [], set(given), Counter[str]()
    for position, name in enumerate(given, 1):
        base = name or f"column {position}"
        unique = base
        while unique in taken and (not name or seen[base] or unique != base):
            seen[base] += 1
            unique = f"{base} ({seen[base] + (not name)})"
        seen[base] = max(seen[base], 1)
        if name and unique != name:
            findings.add("Repeated names were numbered: {}.", quote_name(unique))
        taken.add(unique)
        names.append(unique)
    return names


def _mask_infinities(numbers: pd.DataFrame, names: list[str], findings: Findings) -> pd.DataFrame:
    floats = numbers.select_dtypes(float)
    values = floats.to_numpy(float)
    largest = np.maximum(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
    if not (largest > MAX_MAGNITUDE).any():
        return numbers
    infinite = numbers.abs() > MAX_MAGNITUDE
    for position in floats.columns[largest > MAX_MAGNITUDE]:
        location = f"{quote_name(names[position])} ({on_lines(numbers.index[infinite[position]])})"
        findings.add("Infinite values were read as missing: {}.", location)
    return numbers.mask(infinite)


def _type_columns(
    records: _Records, strict: bool, month_first: Collection[str]
) -> tuple[pd.DataFrame, list[str], dict[str, DateOrder]]:
    """Give the records their names and types, and leave out what is not data."""
    dialect, lines = records.dialect, records.frame.index.to_numpy()
    is_text = np.array([dtype.kind not in "iuf" for dtype in records.frame.dtypes], bool)
    numbers, cells = records.frame.loc[:, ~is_text], Cells(records.frame.loc[:, is_text])
    keep, notices = np.ones(len(lines), bool), list[str]()
    # Only a file that people type into has totals and footnotes.
    if dialect.encoding or dialect.sheets:
        keep, notices = find_extra_rows(numbers, cells, lines, dialect.decimal)
    columns = cells.columns
    if not keep.all():
        numbers, columns = numbers[keep], [column.keep(keep) for column in columns]
    reader = ColumnReader(cells, numbers.index.to_numpy(), dialect.decimal, strict, month_first)
    names = _make_names_distinct(records.names, reader.findings)

    numbers = _mask_infinities(numbers, names, reader.findings)
    others = {
        position: reader.read(names[position], column)
        for position, column in zip(np.flatnonzero(is_text), columns, strict=True)
    }
    frame = pd.concat([numbers, pd.DataFrame(others, index=numbers.index)], axis=1).sort_index(axis=1)

    unnamed = [position for position, name in enumerate(records.names) if not name]
    is_filled = frame[unnamed].notna().any()
    for position, filled in is_filled.items():
        if not filled:
            reader.findings.add("Left out, with neither a name nor values: {}.", f"column {position + 1}")
        elif dialect.header_row:
            reader.findings.add("Columns without a name were numbered: {}.", quote_name(names[position]))
    frame = frame if is_filled.all() else frame.drop(columns=is_filled.index[~is_filled])
    if frame.empty:
        raise InputError("The file has no rows of data. Check the export, or set the header row.")
    return (
        frame.set_axis([names[position] for position in frame], axis=1),
        notices + reader.findings.notices(),
        reader.date_orders,
    )


def read_table(
    source: bytes | str | PathLike[str],
    *,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    sheet: str | None = None,
    keep_sentinels: bool | None = None,
) -> Table:
    """Read delimited text, which may be gzipped; a workbook; or a Stata, SPSS or Parquet file.

    Options left as None are found from the content.

    Parameters
    ----------
    source : bytes or path
        The file, whose format is recognised from its content.
    encoding : str, optional
        The name of a Python codec.
    separator, decimal : str, optional
        The mark or its name, such as "tab" or "comma". "space" is any run of white space.
    header_row : int, optional
        The line that holds the names, counted from 1, or 0 if there is none.
    sheet : str, optional
        By default the visible sheet with the most values.
    keep_sentinels : bool, optional
        Keep values such as -999 that would be read as codes for a missing value.
    """
    separator, decimal = (mark and _MARK_NAMES.get(mark, mark) for mark in (separator, decimal))
    if separator is not None and separator not in (*SEPARATORS, ":", "~"):
        raise InputError(f"The separator must be comma, semicolon, tab, bar or space, not {separator!r}.")
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be point or comma, not {decimal!r}.")
    if header_row is not None and header_row < 0:
        raise InputError(f"The header row must be a line number, or 0 for none, not {header_row}.")
    options: dict[str, Any] = {
        "encoding": encoding,
        "separator": separator,
        "decimal": decimal,
        "header_row": header_row,
    }
    options |= {"sheet": sheet, "keep_sentinels": keep_sentinels or None}
    overrides = {name: value for name, value in options.items() if value is not None}
    check_bytes(len(source) if isinstance(source, bytes) else Path(source).stat().st_size, "The file")
    content = source if isinstance(source, bytes) else Path(source).read_bytes()
    return _build_table(content, overrides)


def _build_table(content: bytes, overrides: dict[str, Any], month_first: Collection[str] = ()) -> Table:
    records = _load_records(content, overrides)
    frame, notices, date_orders = _type_columns(records, "decimal" in overrides, month_first)
    sentinels = (
        Sentinels() if "keep_sentinels" in overrides else find_sentinels(frame.select_dtypes("number"))
    )
    frame, masked = mask_sentinels(frame, sentinels.certain)
    return Table(
        frame=frame.reset_index(drop=True),
        notices=(*records.notices, *notices, *masked, *describe_suspected(sentinels)),
        dialect=records.dialect,
        digest=compute_digest(sha256(content).hexdigest(), overrides),
        lines=frame.index.to_numpy(),
        overrides=overrides,
        sentinels=sentinels.certain,
        date_orders=date_orders,
        content=content,
    )


def read_as_written(table: Table, names: list[str]) -> pd.DataFrame:
    """Return these columns as the file spells them, so that 250.1 and 250.10 differ."""
    if table.content is None or not names:
        return table.frame[names]
    records = _load_records(table.content, table.overrides, as_text=True)
    frame = records.frame.set_axis(_make_names_distinct(records.names, Findings()), axis=1)
    written = frame.loc[table.lines, names].astype("str").apply(lambda column: column.str.strip())
    return written.reset_index(drop=True).where(table.frame[names].notna())


def reread_with_decimal(table: Table, dialect: Dialect) -> Table:
    """Return `table` under the decimal mark that `dialect` proves, if its own text proves none."""
    own = table.dialect
    if own.is_decimal_known or not dialect.is_decimal_known or own.decimal == dialect.decimal:
        return table
    if table.content is None or own.separator is None:
        return table
    overrides: dict[str, Any] = table.overrides | {"decimal": dialect.decimal}
    return read_table(table.content, **overrides)


def reread_month_first(table: Table, names: Collection[str]) -> Table:
    """Return `table` with the month taken to come first in these columns of dates."""
    return _build_table(table.content, table.overrides, names) if names and table.content else table
