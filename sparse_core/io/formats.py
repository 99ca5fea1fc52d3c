"""Recognise a file by its first bytes, and turn it into delimited text or a typed frame."""

import codecs
import gzip
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO

import charset_normalizer
import numpy as np
import pandas as pd

from sparse_core.errors import InputError
from sparse_core.io.table import MAX_BYTES, Dialect
from sparse_core.io.typed_formats import read_parquet, read_spss, read_stata
from sparse_core.io.workbooks import read_xls_workbook, read_zipped_workbook
from sparse_core.messages import format_list, quote_name

FILE_SUFFIXES = (
    "csv",
    "tsv",
    "txt",
    "dat",
    "data",
    "gz",
    "xlsx",
    "xls",
    "ods",
    "dta",
    "sav",
    "zsav",
    "parquet",
)
# Detecting more than these makes the commonest ones less reliable.
_DETECTED_ENCODINGS = {"utf-8": "UTF-8", "utf-16": "UTF-16", "cp932": "Shift-JIS", "cp1252": "Windows-1252"}
ENCODINGS = _DETECTED_ENCODINGS | {
    "cp1250": "Central European (1250)",
    "cp1251": "Cyrillic (1251)",
    "cp1253": "Greek (1253)",
    "cp1254": "Turkish (1254)",
    "cp1255": "Hebrew (1255)",
    "cp1256": "Arabic (1256)",
    "gb18030": "Chinese (GB18030)",
    "big5": "Chinese (Big5)",
    "cp949": "Korean (949)",
    "euc_jp": "Japanese (EUC)",
    "mac-roman": "Mac Roman",
}
_TYPED_FORMATS: dict[str, tuple[bytes, Callable[[bytes], tuple[pd.DataFrame, list[str]]]]] = {
    "Stata": (rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", read_stata),
    "SPSS": (rb"\$FL[23]", read_spss),
    "Parquet": (rb"PAR1[\x00-\x08\x0e-\x1f]", read_parquet),
}
_WORKBOOK_FORMATS = {
    ".xlsx or .ods": (rb"PK\x03\x04", read_zipped_workbook),
    ".xls": (rb"\xd0\xcf\x11\xe0", read_xls_workbook),
}


@contextmanager
def _report_damage(format_name: str) -> Iterator[None]:
    """The libraries raise errors of any type on damaged input."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The file is not a readable {format_name} file ({quote_name(error)}). It "
            "may be damaged, incomplete "
            "or protected by a password. Save it again, or as CSV."
        ) from error


def decompress(data: bytes) -> bytes:
    """Return the content of a gzip file, and any other file as it is."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    with _report_damage("gzip"):
        content = gzip.open(BytesIO(data)).read(MAX_BYTES + 1)  # noqa: SIM115
    if len(content) > MAX_BYTES:
        raise InputError(
            f"Unpacked, the file is over the limit of {MAX_BYTES // 2**20} MB. Use fewer rows or columns."
        )
    return content


def read_typed_frame(data: bytes) -> tuple[pd.DataFrame, list[str]] | None:
    """The columns of a Stata, SPSS or Parquet file as numbers or text, and notices. None for other files."""
    for name, (signature, read) in _TYPED_FORMATS.items():
        if re.match(signature, data):
            with _report_damage(name):
                frame, notices = read(data)
                others = [column for column, dtype in frame.dtypes.items() if dtype.kind not in "iuf"]
                return frame.astype(dict.fromkeys(others, "str")) if others else frame, notices
    return None


def _decode(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Return the text in UTF-8, and the name of the encoding that it had."""
    if encoding is None:
        # Numbers and symbols look messy to the library, so it is told to reject nothing that decodes,
        # and valid UTF-8 beats its ranking.
        matches = charset_normalizer.from_bytes(
            data, cp_isolation=list(_DETECTED_ENCODINGS), threshold=np.inf, preemptive_behaviour=False
        )
        match = next((found for found in matches if found.encoding == "utf_8"), matches.best())
        if match is None:
            raise InputError(
                f"The file is not text in {format_list(_DETECTED_ENCODINGS.values())}, "
                "nor another known format. "
                "Set its encoding, or save it as CSV in UTF-8."
            )
        return data if match.encoding == "utf_8" else str(match).encode(), codecs.lookup(match.encoding).name
    try:
        return data.decode(encoding).encode(), codecs.lookup(encoding).name
    except (LookupError, UnicodeError) as error:
        raise InputError(f"The file cannot be read as {encoding} ({error}). Set another encoding.") from error


def read_delimited_text(
    data: bytes, encoding: str | None, sheet: str | None
) -> tuple[bytes, Dialect, list[str]]:
    """Return a text file or a workbook's sheet in UTF-8, what that shows of its dialect, and notices."""
    for name, (signature, read) in _WORKBOOK_FORMATS.items():
        if re.match(signature, data):
            with _report_damage(name):
                chosen = read(data, sheet)
            notice = f"Read the sheet {quote_name(chosen.name)}, of {format_list(chosen.names, quote_name)}."
            return (
                chosen.text,
                Dialect(sheet=chosen.name, sheets=chosen.names),
                [notice] * (len(chosen.names) > 1),
            )
    text, encoding = _decode(data, encoding)
    label = f"{ENCODINGS[encoding]} ({encoding})" if encoding in _DETECTED_ENCODINGS else encoding
    notice = f"Read as {label}. If names look garbled, set another encoding."
    return text, Dialect(encoding), [] if encoding.startswith("utf-") else [notice]
