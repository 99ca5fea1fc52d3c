"""Write tables in each supported format, with libraries other than those that read them where possible."""

import gzip
import io
import tempfile
from pathlib import Path

import pandas as pd
import pyreadstat
import xlwt
from odf import opendocument, style, table, text
from openpyxl import Workbook


def _save(save):
    stream = io.BytesIO()
    save(stream)
    return stream.getvalue()


def write_xlsx(sheets, hidden=(), merged=()):
    """`sheets` maps names to {(row, column): value}; `merged` lists (first row, last row, column) of each."""
    book = Workbook()
    book.remove(book.active)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for (row, column), value in cells.items():
            sheet.cell(row + 1, column + 1, value)
        for top, bottom, column in merged:
            sheet.merge_cells(None, top + 1, column + 1, bottom + 1, column + 1)
    return _save(book.save)


def write_xls(sheets, hidden=(), merged=()):
    book, date_style = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for name, cells in sheets.items():
        sheet = book.add_sheet(name)
        sheet.visibility = int(name in hidden)
        for (row, column), value in cells.items():
            sheet.write(row, column, value, *[date_style] * isinstance(value, pd.Timestamp))
        for top, bottom, column in merged:
            sheet.merge(top, bottom, column, column)
    return _save(book.save)


def _build_ods_cell(value, row_span):
    if isinstance(value, pd.Timestamp):
        return table.TableCell(valuetype="date", datevalue=value.isoformat())
    if not isinstance(value, str):
        return table.TableCell(valuetype="float", value=value)
    cell = table.TableCell(valuetype="string", numberrowsspanned=row_span)
    cell.addElement(text.P(text=value))
    return cell


def write_ods(sheets, hidden=(), merged=()):
    book, spans = opendocument.OpenDocumentSpreadsheet(), {(top, j): end - top + 1 for top, end, j in merged}
    hidden_style = style.Style(name="hidden", family="table")
    hidden_style.addElement(style.TableProperties(display="false"))
    book.automaticstyles.addElement(hidden_style)
    for name, cells in sheets.items():
        sheet, last_row = table.Table(name=name, **{"stylename": hidden_style} if name in hidden else {}), -1
        for (row, column), value in sorted(cells.items()):
            if row > last_row + 1:
                sheet.addElement(empty := table.TableRow(numberrowsrepeated=row - last_row - 1))
                empty.addElement(table.TableCell())
            if row > last_row:
                sheet.addElement(element := table.TableRow())
                last_row, last_column = row, -1
            if column > last_column + 1:
                element.addElement(table.TableCell(numbercolumnsrepeated=column - last_column - 1))
            element.addElement(_build_ods_cell(value, spans.get((row, column), 1)))
            last_column = column
        book.spreadsheet.addElement(sheet)
    return _save(book.write)


def write_spss(frame, **options):
    with tempfile.TemporaryDirectory() as directory:
        pyreadstat.write_sav(frame, path := Path(directory) / "data.sav", **options)
        return path.read_bytes()


def index_cells(rows):
    return {(i, j): value for i, row in enumerate(rows) for j, value in enumerate(row) if not pd.isna(value)}


def _write_sheet(write):
    return lambda frame: write({"Data": index_cells([list(frame), *frame.itertuples(index=False)])})


WORKBOOK_WRITERS = {"xlsx": write_xlsx, "xls": write_xls, "ods": write_ods}
FRAME_WRITERS = {
    **{name: _write_sheet(write) for name, write in WORKBOOK_WRITERS.items()},
    "csv.gz": lambda frame: gzip.compress(frame.to_csv(index=False).encode()),
    "spaces": lambda frame: frame.to_csv(index=False, sep=" ", na_rep="NA").replace(" ", "   ").encode(),
    "dta": lambda frame: _save(lambda stream: frame.to_stata(stream, write_index=False, version=118)),
    "old dta": lambda frame: _save(lambda stream: frame.to_stata(stream, write_index=False, version=114)),
    "sav": write_spss,
    "zsav": lambda frame: write_spss(frame, compress=True),
    "parquet": lambda frame: frame.to_parquet(),
}
