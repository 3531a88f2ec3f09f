"""The rows of an Excel workbook, with each cell as the text that it shows."""

import datetime
import io
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from touchstone.documents import MAX_BYTES, read_bytes
from touchstone.errors import Refused
from touchstone.pack.tables.columns import Row, Sheet
from touchstone.pack.tables.text_files import MAX_ROWS, too_many_rows

MAX_UNPACKED_BYTES = 5 * MAX_BYTES
UNCALCULATED = "#FORMULA!"  # stands for a formula whose result the file does not hold

# openpyxl has no error of its own for a damaged file. XML errors are SyntaxErrors.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, LookupError, SyntaxError, TypeError, ValueError)


def _shown(cell: Any, formula: Any) -> str:
    value = cell.value
    if value is None:
        return UNCALCULATED if formula.data_type == "f" and cell.data_type != "str" else ""
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return str(value)
    if cell.number_format.endswith("%"):
        return f"{value * 100:.12g}%"
    return f"{value:.15g}".zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)


def _sheets(path: Path, data: bytes) -> list[Sheet]:
    results = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    formulas = load_workbook(io.BytesIO(data), read_only=True)
    sheets: list[Sheet] = []
    size = 0
    for sheet, twin in zip(results.worksheets, formulas.worksheets, strict=True):
        # Many programs write a wrong extent, which would cut rows off.
        sheet.reset_dimensions()  # type: ignore[union-attr,attr-defined,unused-ignore]
        twin.reset_dimensions()  # type: ignore[union-attr,attr-defined,unused-ignore]
        rows: list[Row] = []
        for number, (cells, twins) in enumerate(zip(sheet.rows, twin.rows, strict=True), 1):
            texts = list(map(_shown, cells, twins))
            size += len(texts) + sum(map(len, texts))
            if size > MAX_BYTES:
                raise Refused("documents.too_large", file=path, limit_mb=MAX_BYTES >> 20)
            if any(map(str.strip, texts)):
                rows.append(Row(number, texts))
            if len(rows) > MAX_ROWS:
                raise too_many_rows(path, number)
        if rows:
            sheets.append(Sheet(rows, sheet.title))
    return sheets


def read_workbook(path: Path) -> list[Sheet]:
    data = read_bytes(path)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise Refused("pack.workbook_too_large", file=path, limit_mb=MAX_UNPACKED_BYTES >> 20)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles that it drops
            return _sheets(path, data)
    except _DAMAGE:
        raise Refused("pack.not_a_workbook", file=path) from None
