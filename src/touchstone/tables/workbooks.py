"""The rows of an Excel workbook, with each cell as the text that it shows."""

import io
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from itertools import pairwise
from typing import IO, Any
from xml.etree.ElementTree import Element, iterparse

from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.constants import SHEET_MAIN_NS

from touchstone.errors import Refused
from touchstone.i18n import Message
from touchstone.tables.headings import expected_name
from touchstone.tables.number_formats import shown_moment, shown_number
from touchstone.tables.sheets import (
    HEADER_WITHIN_ROWS,
    MAX_TABLE_BYTES,
    SheetRow,
    StoredNumber,
    StoredTruth,
    TableFile,
    TableSheet,
    at,
)

UNCALCULATED = "#FORMULA!"  # stands for a formula whose result the file does not hold

# openpyxl has no error of its own for a damaged file. XML errors are SyntaxErrors.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    EOFError,
    OSError,
    LookupError,
    SyntaxError,
    TypeError,
    ValueError,
)


def _shown(cell: Any, formulas: set[tuple[int, int]]) -> str:
    value = cell.value
    if value is None:
        has_formula = cell is not EMPTY_CELL and (cell.row, cell.column) in formulas
        return UNCALCULATED if has_formula and cell.data_type != "str" else ""
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return StoredTruth(str(value).lower())
    if isinstance(value, int | float):
        return StoredNumber(shown_number(value, cell.number_format))
    return shown_moment(value, cell.number_format)


class _SheetLayout:
    """A sheet's hidden rows, formulas and merged cells, which a streamed sheet does not tell.

    openpyxl tells them for a sheet that it loads whole, but then makes a cell for each place in a merged
    range.
    """

    def __init__(self, xml: IO[bytes]) -> None:
        self.hidden: set[int] = set()
        self.formulas: set[tuple[int, int]] = set()
        self.merged: dict[int, list[CellRange]] = {}  # by their first row
        number = 0
        for _, element in iterparse(xml):
            if element.tag == f"{{{SHEET_MAIN_NS}}}mergeCell":
                merged = CellRange(element.attrib["ref"])
                self.merged.setdefault(merged.min_row, []).append(merged)
            elif element.tag == f"{{{SHEET_MAIN_NS}}}row":
                number = int(float(element.get("r", number + 1)))
                self._note_row(number, element)
                element.clear()

    def _note_row(self, number: int, row: Element) -> None:
        if row.get("hidden") in ("1", "true"):
            self.hidden.add(number)
        for column, cell in enumerate(row, 1):
            if cell.find(f"{{{SHEET_MAIN_NS}}}f") is not None:
                self.formulas.add(coordinate_to_tuple(name) if (name := cell.get("r")) else (number, column))


def _rows(worksheet: Any, layout: _SheetLayout) -> Iterator[SheetRow]:
    """A merged cell reaches down but not across, so that a title does not become a row of headings.

    A row with nothing of its own only makes the merged cells taller, and stays empty.
    """
    above: dict[int, tuple[str, int]] = {}  # by column: a merged cell's text and its last row
    for number, cells in enumerate(worksheet.rows, 1):
        texts = [_shown(cell, layout.formulas) for cell in cells]
        above = {index: (text, last) for index, (text, last) in above.items() if last >= number}
        if any(text.strip() for index, text in enumerate(texts) if index not in above):
            texts += [""] * (max(above, default=0) + 1 - len(texts))
            texts = [above[index][0] if index in above else text for index, text in enumerate(texts)]
        else:
            texts = [""] * len(texts)
        for merged in layout.merged.get(number, ()):
            if merged.min_col <= len(texts):
                above[merged.min_col - 1] = texts[merged.min_col - 1], merged.max_row
        wide = (merged for merged in layout.merged.get(number, ()) if merged.max_col > merged.min_col)
        yield SheetRow(number, texts, tuple(range(merged.min_col - 1, merged.max_col) for merged in wide))


def _join_expected_headings(rows: list[SheetRow]) -> None:
    """A heading "Expected" across "Name" and "City" makes them "Expected Name" and "Expected City"."""
    for index, (upper, lower) in enumerate(pairwise(rows[:HEADER_WITHIN_ROWS])):
        for span in upper.merged:
            parts = {i: f"{upper.cell(span[0])} {lower.cell(i)}" for i in span if lower.cell(i)}
            if len(parts) > 1 and all(expected_name(name) == lower.cell(i) for i, name in parts.items()):
                width = max(len(upper.cells), len(lower.cells))
                joined = [parts.get(i) or lower.cell(i) or upper.cell(i) for i in range(width)]
                rows[index : index + 2] = [SheetRow(upper.number, joined)]
                return


def _sheets(file: TableFile) -> Iterator[TableSheet]:
    book: Any = ExcelReader(io.BytesIO(file.data), read_only=True, data_only=True)
    book.read()
    parts = {listed.name: relation.target for listed, relation in book.parser.find_sheets()}
    size = 0
    for worksheet in book.wb.worksheets:
        with book.archive.open(parts[worksheet.title]) as xml:
            layout = _SheetLayout(xml)
        worksheet.reset_dimensions()  # many programs write a wrong extent, which would cut rows off
        sheet = TableSheet(file.name, [], worksheet.title, counted_in="row")
        for row in _rows(worksheet, layout):
            size += len(row.cells) + sum(map(len, row.cells))
            if size > file.max_bytes:
                raise file.too_large()
            file.add(sheet, row)
        _join_expected_headings(sheet.rows)
        if worksheet.sheet_state != "visible":
            sheet.warnings.append(Message("tables.hidden_sheet", file=sheet.file, sheet=sheet.name))
        elif numbers := [row.number for row in sheet.rows if row.number in layout.hidden]:
            sheet.warnings.append(at(sheet.place(numbers[0]), "tables.hidden_rows", n=len(numbers)))
        yield sheet


def read_workbook(file: TableFile) -> list[TableSheet]:
    max_unpacked = min(5 * file.max_bytes, MAX_TABLE_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > max_unpacked:
                raise Refused("tables.workbook_too_large", file=file.name, limit_mb=max_unpacked >> 20)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles that it drops
            return list(_sheets(file))
    except _DAMAGE:
        raise Refused("tables.not_a_workbook", file=file.name) from None
