"""Measure the sheets of a zipped workbook from its XML, because a sheet is loaded as a full rectangle."""

import posixpath
import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import fromstring
from xml.parsers import expat
from zipfile import ZipFile

from sparse_core.errors import InputError
from sparse_core.io.table import check_bytes, check_size
from sparse_core.messages import quote_name

type CellRange = tuple[tuple[int, int], tuple[int, int]]

_CELL = re.compile(rb"<(?:\w+:)?c(?:\s([^<>]*))?(?<!/)>")
_REFERENCE = re.compile(rb"""\br=["']([A-Za-z]+)?([0-9]+)""")
_ROW = re.compile(rb"<(?:\w+:)?row\b([^<>]*)>")
_ANY_CELL = re.compile(rb"<(?:\w+:)?c[\s/>]")
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]")
_SHARED_REFERENCE = re.compile(rb"""\bt=["']s["'][^<>]*>\s*<(?:\w+:)?v>([0-9]{1,9})<""")
# A rectangle of more cells than this must have at least this fraction of them filled.
_MAX_SPARSE_CELLS, _MIN_FILLED_FRACTION = 2_000_000, 0.01


@dataclass
class SheetExtent:
    """The rectangle from A1 to the last filled row and column, and what it holds."""

    name: str
    row_count: int = 0
    column_count: int = 0
    filled_count: int = 0
    text_size: int = 0
    # For OpenDocument: the merged cells, which the reading library omits, and the bytes of the sheet's rows.
    merged: list[CellRange] = field(default_factory=list)
    span: slice = field(default_factory=lambda: slice(0, 0))

    def check_limits(self) -> None:
        cell_count = self.row_count * self.column_count
        if cell_count > _MAX_SPARSE_CELLS and self.filled_count < _MIN_FILLED_FRACTION * cell_count:
            raise InputError(
                f"The sheet {quote_name(self.name)} has {self.filled_count:,} values, but reaches row "
                f"{self.row_count:,} and column {self.column_count:,}. Delete the cells that lie far "
                "from the table."
            )
        check_size(self.row_count, self.column_count)
        check_bytes(self.text_size, f"The text of the sheet {quote_name(self.name)}")


def _measure_xlsx_sheet(name: str, xml: bytes, string_sizes: list[int]) -> SheetExtent:
    extent, letters, has_implicit_cell = SheetExtent(name), set(), False
    for cell in _CELL.finditer(xml):
        extent.filled_count += 1
        if (reference := _REFERENCE.search(cell[1] or b"")) and reference[1]:
            extent.row_count = max(extent.row_count, int(reference[2]))
            letters.add(reference[1][:8])
        else:
            has_implicit_cell = True
    columns = (sum(26**power * (letter & 31) for power, letter in enumerate(each[::-1])) for each in letters)
    extent.column_count = max(columns, default=0)
    if has_implicit_cell:
        # A cell or a row without a reference follows the one before it.
        parts, row = _ROW.split(xml), 0
        for attributes, content in zip(parts[1::2], parts[2::2], strict=True):
            row = int(reference[2]) if (reference := _REFERENCE.search(attributes)) else row + 1
            if cell_count := len(_ANY_CELL.findall(content)):
                extent.row_count = max(extent.row_count, row)
                extent.column_count = max(extent.column_count, cell_count)
    indices = (int(reference[1]) for reference in _SHARED_REFERENCE.finditer(xml))
    extent.text_size = sum(string_sizes[index] for index in indices if index < len(string_sizes))
    return extent


def measure_xlsx(archive: ZipFile, names: list[str]) -> list[SheetExtent]:
    """The extents of the sheets with these `names`."""
    members = {member.lower().replace("\\", "/"): member for member in archive.namelist()}

    def read_part(path: str) -> bytes:
        return archive.read(members[posixpath.normpath(posixpath.join("/xl", path))[1:].lower()])

    targets = {
        link.get("Id"): link.get("Target", "") for link in fromstring(read_part("_rels/workbook.xml.rels"))
    }
    paths = {
        sheet.get("name"): next(targets[value] for key, value in sheet.items() if key.endswith("}id"))
        for sheet in fromstring(read_part("workbook.xml")).iterfind(".//{*}sheet")
    }
    strings = read_part("sharedStrings.xml") if "xl/sharedstrings.xml" in members else b""
    string_sizes = [len(re.sub(rb"<[^<>]*>", b"", part)) for part in _SHARED_STRING.split(strings)[1:]]
    return [_measure_xlsx_sheet(name, read_part(paths[name]), string_sizes) for name in names]


class _OdsScanner:
    """Expat handlers. Rows and cells carry repeat counts, so a few bytes can stand for millions of cells."""

    def __init__(self) -> None:
        self.extents: list[SheetExtent] = []
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._start, self._end
        self.parser.CharacterDataHandler = lambda text: self._add_text(len(text))
        self._next_row = self._row_repeats = self._next_column = self._cell_repeats = 0

    def _add_text(self, size: int) -> None:
        if self.extents:
            self.extents[-1].text_size += size * self._row_repeats * self._cell_repeats

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        def get_count(attribute: str) -> int:
            return max(int(attributes.get(attribute, 1)), 1)

        if tag == "table:table":
            self.extents.append(SheetExtent(attributes["table:name"]))
            self._next_row = 0
        elif tag == "table:table-row":
            if not self._next_row:
                self.extents[-1].span = slice(self.parser.CurrentByteIndex, None)
            self._row_repeats, self._next_column = get_count("table:number-rows-repeated"), 0
            self._next_row += self._row_repeats
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            extent, row, column = self.extents[-1], self._next_row - 1, self._next_column
            self._cell_repeats = get_count("table:number-columns-repeated")
            self._next_column += self._cell_repeats
            if any(key.startswith("office:") or key == "table:formula" for key in attributes):
                extent.filled_count += self._row_repeats * self._cell_repeats
                extent.row_count, extent.column_count = (
                    self._next_row,
                    max(extent.column_count, self._next_column),
                )
                self._add_text(len(attributes.get("office:string-value", "")))
            if (height := get_count("table:number-rows-spanned")) > 1:
                extent.merged.append(((row, column), (row + height - 1, column)))
        elif tag == "text:s":
            self._add_text(get_count("text:c"))

    def _end(self, tag: str) -> None:
        if tag == "table:table" and self._next_row:
            self.extents[-1].span = slice(self.extents[-1].span.start, self.parser.CurrentByteIndex)
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self._cell_repeats = 0


def measure_ods(content: bytes) -> list[SheetExtent]:
    scanner = _OdsScanner()
    scanner.parser.Parse(content, True)
    return scanner.extents
