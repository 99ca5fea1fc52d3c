"""Read formats that store names and types: Stata, SPSS and Parquet."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sparse_core.io.table import MAX_CELLS, check_bytes, check_size
from sparse_core.messages import Findings, PriorityNotice, format_list, quote_name

_ZLIB_SPSS = b"$FL3"


def _apply_value_labels(frame: pd.DataFrame, labels: dict[str, dict[Any, str]]) -> list[str]:
    """Replace codes by their labels where every value has one. A partly labelled column is a quantity."""
    findings = Findings()
    for name, by_code in labels.items():
        values = frame[name].dropna()
        is_labelled = values.isin(by_code)
        if is_labelled.all():
            frame[name] = frame[name].map(by_code).astype(object)
        elif is_labelled.any():
            used = sorted(set(values[is_labelled]))
            entries = format_list(
                [f"{str(code).removesuffix('.0')} is {quote_name(by_code[code])}" for code in used]
            )
            findings.add(
                "Only some values have labels, so all were kept as stored: {}.",
                f"{quote_name(name)} ({entries})",
            )
    return list(map(PriorityNotice, findings.notices()))


def _read_with_readstat(read: Callable[..., Any], data: bytes) -> tuple[pd.DataFrame, list[str]]:
    metadata = read(BytesIO(data), metadataonly=True)[1]
    row_count, column_count = metadata.number_rows or 0, max(metadata.number_columns, 1)
    check_size(row_count, column_count)
    if data.startswith(_ZLIB_SPSS):
        check_bytes(row_count * sum(metadata.variable_storage_width.values()), "The unpacked file")
    # An SPSS file need not state its number of rows.
    frame, _ = read(BytesIO(data), row_limit=row_count or MAX_CELLS // column_count + 1, output_format="dict")
    frame = pd.DataFrame({name: pd.Series(values, dtype=object) for name, values in frame.items()})
    check_size(*frame.shape)
    notices = _apply_value_labels(frame, metadata.variable_value_labels)
    # Labels and long strings are stored once, and take their full size only when they become text.
    check_bytes(
        sum(len(value) for value in frame.to_numpy().flat if isinstance(value, str)), "The unpacked text"
    )
    return frame.infer_objects(), notices


def read_stata(data: bytes) -> tuple[pd.DataFrame, list[str]]:
    from pyreadstat import read_dta

    return _read_with_readstat(read_dta, data)


def read_spss(data: bytes) -> tuple[pd.DataFrame, list[str]]:
    from pyreadstat import read_sav

    return _read_with_readstat(read_sav, data)


def _measure_text(column: pa.ChunkedArray) -> int:
    chunks = column.chunks if pa.types.is_dictionary(column.type) else ()
    texts = (chunk for chunk in chunks if not pa.types.is_primitive(chunk.dictionary.type))
    return sum(pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0 for chunk in texts)


def read_parquet(data: bytes) -> tuple[pd.DataFrame, list[str]]:
    from pyarrow import parquet

    metadata = parquet.read_metadata(pa.BufferReader(data))
    check_size(metadata.num_rows, metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    check_bytes(sum(group.total_byte_size for group in groups), "The unpacked file")
    schema = metadata.schema.to_arrow_schema()
    flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
    # As dictionaries, repeated strings can be measured before they are expanded.
    table = parquet.ParquetFile(pa.BufferReader(data), metadata=metadata, read_dictionary=flat).read(flat)
    check_bytes(sum(map(_measure_text, table.columns)), "The unpacked text")
    nested = [name for name in schema.names if name not in set(flat)]
    notices = (
        [f"Left out, as they hold lists or records: {format_list(nested, quote_name)}."] if nested else []
    )
    return table.to_pandas(ignore_metadata=True), notices
