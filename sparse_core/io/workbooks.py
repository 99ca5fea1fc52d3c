"""Write one sheet of a workbook as CSV, so that all formats are understood by the same code."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO, StringIO
from typing import Any
from zipfile import ZipFile

import xlrd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sparse_core.errors import InputError
from sparse_core.io.sheet_extents import CellRange, SheetExtent, measure_ods, measure_xlsx
from sparse_core.io.table import check_bytes
from sparse_core.io.values import AMBIGUOUS
from sparse_core.messages import format_list, quote_name

_ODS_CONTENT = "content.xml"


@dataclass(frozen=True)
class Sheet:
    """The chosen sheet as CSV in UTF-8, and the names of all sheets."""

    text: bytes
    name: str
    names: tuple[str, ...]


def _select_candidates(visibility: dict[str, bool], requested: str | None) -> list[str]:
    if requested is not None and requested not in visibility:
        raise InputError(
            f"There is no sheet named {quote_name(requested)}. Choose from "
            f"{format_list(visibility, quote_name)}."
        )
    return [requested] if requested is not None else [*filter(visibility.get, visibility)] or [*visibility]


def _choose_fullest(extents: Iterable[SheetExtent]) -> SheetExtent:
    extent = max(extents, key=lambda each: each.filled_count)
    extent.check_limits()
    return extent


def _format_cell(value: object) -> object:
    if not isinstance(value, float):
        return value
    text = repr(value).removesuffix(".0")
    # A stored number is never ambiguous, whatever decimal mark the sheet's text cells use.
    return text + "0" if text[-4:-3] == "." and re.fullmatch(AMBIGUOUS, text) else text


def _write_csv(rows: list[list[Any]], merged: Iterable[CellRange]) -> bytes:
    """A merged value is repeated downwards. Repeated sideways, a title would look like a header."""
    for (top, column), (bottom, _) in merged:
        for row in range(top + 1, min(bottom + 1, len(rows))):
            if column >= len(rows[row]) or rows[row][column] != "" or rows[top][column] == "":
                break
            rows[row][column] = rows[top][column]
    text = StringIO()
    csv.writer(text).writerows(map(_format_cell, row) for row in rows)
    return text.getvalue().encode()


def _get_visibility(workbook: CalamineWorkbook) -> dict[str, bool]:
    sheets = (sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet)
    return {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}


def _open_ods(archive: ZipFile, content: bytes, emptied: list[SheetExtent]) -> CalamineWorkbook:
    """The library loads every sheet of this format at once, so it gets a copy without the `emptied` rows."""
    stream, parts, position = BytesIO(), [], 0
    for span in (extent.span for extent in emptied if extent.span.stop):
        parts.append(content[position : span.start])
        position = span.stop
    with ZipFile(stream, "w") as copy:
        for member in ("mimetype", "META-INF/manifest.xml"):
            copy.writestr(member, archive.read(member))
        copy.writestr(_ODS_CONTENT, b"".join([*parts, content[position:]]))
    stream.seek(0)
    return CalamineWorkbook.from_filelike(stream)


def read_zipped_workbook(data: bytes, requested: str | None) -> Sheet:
    """Read the `requested` sheet of an .xlsx or .ods file, by default the fullest visible one."""
    with ZipFile(BytesIO(data)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), "The unpacked workbook")
        if _ODS_CONTENT in archive.namelist():
            extents = measure_ods(content := archive.read(_ODS_CONTENT))
            visibility = _get_visibility(_open_ods(archive, content, extents))
            candidates = _select_candidates(visibility, requested)
            chosen = _choose_fullest(extent for extent in extents if extent.name in candidates)
            others = [extent for extent in extents if extent is not chosen]
            sheet, merged = (
                _open_ods(archive, content, others).get_sheet_by_name(chosen.name, load_merged_cells=False),
                chosen.merged,
            )
        else:
            workbook = CalamineWorkbook.from_filelike(BytesIO(data))
            visibility = _get_visibility(workbook)
            chosen = _choose_fullest(measure_xlsx(archive, _select_candidates(visibility, requested)))
            sheet = workbook.get_sheet_by_name(chosen.name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
    return Sheet(_write_csv(sheet.to_python(skip_empty_area=False), merged), chosen.name, tuple(visibility))


def _convert_xls_cell(cell: xlrd.sheet.Cell, date_mode: int) -> object:
    if cell.ctype == xlrd.XL_CELL_DATE:
        return xlrd.xldate_as_datetime(cell.value, date_mode)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    return "" if cell.ctype == xlrd.XL_CELL_ERROR else cell.value


def read_xls_workbook(data: bytes, requested: str | None) -> Sheet:
    """The same for .xls. xlrd's rows are ragged, where calamine would fill every sheet's rectangle."""
    book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=StringIO())

    def measure(name: str) -> SheetExtent:
        sheet, extent = book.sheet_by_name(name), SheetExtent(name)
        for row in range(sheet.nrows):
            filled = [(column, value) for column, value in enumerate(sheet.row_values(row), 1) if value != ""]
            if filled:
                extent.row_count, extent.column_count = row + 1, max(extent.column_count, filled[-1][0])
                extent.filled_count += len(filled)
                extent.text_size += sum(len(value) for _, value in filled if isinstance(value, str))
        return extent

    visibility = {sheet.name: not sheet.visibility for sheet in book.sheets()}
    chosen = _choose_fullest(map(measure, _select_candidates(visibility, requested)))
    sheet, width = book.sheet_by_name(chosen.name), chosen.column_count
    rows = [
        [_convert_xls_cell(cell, book.datemode) for cell in sheet.row(row)] for row in range(chosen.row_count)
    ]
    merged = [((top, left), (bottom - 1, right - 1)) for top, bottom, left, right in sheet.merged_cells]
    return Sheet(
        _write_csv([(row + [""] * width)[:width] for row in rows], merged), chosen.name, tuple(visibility)
    )
