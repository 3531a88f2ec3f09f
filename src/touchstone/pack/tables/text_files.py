"""The rows of a CSV, TSV or JSON Lines file."""

import csv
import io
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from touchstone.documents import MAX_BYTES, read_text, refusal
from touchstone.i18n import Message
from touchstone.pack.model import MAX_PROMPTS
from touchstone.pack.tables.columns import HEADER_WITHIN_ROWS, Row, Sheet, find_header, key_of, letters

MAX_ROWS = MAX_PROMPTS + HEADER_WITHIN_ROWS
MAX_COLUMNS = 200

_SEPARATORS = ",;\t|"
_ONE_COLUMN = "\x1f"  # a separator that never occurs


def _text(path: Path) -> str:
    return read_text(path).removeprefix("\ufeff")


def too_many_rows(path: Path, line: int) -> Exception:
    return refusal(path, line, Message("pack.too_many_rows", limit=MAX_PROMPTS))


def _rows(path: Path, text: str, separator: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise refusal(path, line, Message("pack.table_quotes")) from None


def _separator(path: Path, text: str) -> str:
    """The one that splits the header best. The rows below cannot tell: prompts are full of commas."""
    best, best_fit = _ONE_COLUMN, (0, 0)
    for separator in _SEPARATORS:
        rows = list(islice(_rows(path, text, separator, strict=False), HEADER_WITHIN_ROWS))
        header = find_header(rows)
        cells = [] if header is None else rows[header].cells
        fit = (sum(key_of(cell) is not None for cell in cells), len(cells))
        if len(cells) > 1 and fit > best_fit:
            best, best_fit = separator, fit
    return best


def read_delimited(path: Path) -> list[Sheet]:
    text = _text(path)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    rows = list(islice(_rows(path, text, _separator(path, text), strict=True), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise too_many_rows(path, rows[-1].number)
    return [Sheet(rows)]


class _Pairs(list[tuple[str, Any]]):
    """A JSON object in which a repeated key stays visible."""


def _cell(value: Any, heading: str) -> str | None:
    """None for a value that no cell of this column could hold."""
    if value is None:
        return ""
    if isinstance(value, str | bool):
        return value if isinstance(value, str) else str(value).lower()
    if key_of(heading) is None:
        return "…" if value else ""  # an ignored column only has to show that it holds something
    if key_of(heading) in ("green_flags", "red_flags") and all(isinstance(item, str) for item in value):
        return "".join(f"- {' '.join(item.split())}\n" for item in value)
    return None


def _record(path: Path, number: int, line: str) -> _Pairs:
    try:
        # Numbers keep their spelling; NaN is how pandas writes an empty cell.
        record = json.loads(
            line, object_pairs_hook=_Pairs, parse_int=str, parse_float=str, parse_constant=lambda _: None
        )
        json.dumps(record, ensure_ascii=False).encode()  # fails on half an emoji
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, _Pairs):
        raise refusal(path, number, Message("pack.not_json_line"))
    return record


def read_json_lines(path: Path) -> list[Sheet]:
    headings: dict[str, str] = {}
    rows: list[Row] = []
    for number, line in enumerate(io.StringIO(_text(path), newline=None), 1):
        if not line.strip():
            continue
        cells: dict[str, str] = {}
        for heading, value in _record(path, number, line):
            cell = _cell(value, heading)
            if cell is None or letters(heading) in cells:
                cause = "pack.nested_value" if cell is None else "pack.repeated_json_key"
                raise refusal(path, number, Message(cause, key=heading))
            headings.setdefault(letters(heading), heading)
            cells[letters(heading)] = cell
        if len(headings) > MAX_COLUMNS:
            raise refusal(path, number, Message("pack.too_many_columns", limit=MAX_COLUMNS))
        if len(rows) == MAX_ROWS:
            raise too_many_rows(path, number)
        if any(map(str.strip, cells.values())):
            rows.append(Row(number, [cells.get(name, "") for name in headings]))
    return [Sheet([Row(rows[0].number, list(headings.values())), *rows] if rows else [])]
