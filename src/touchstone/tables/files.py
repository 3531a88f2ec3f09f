"""The rows of a table's file, whatever its format."""

import csv
import io
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

from touchstone.documents import decode, read_bytes
from touchstone.errors import Refused
from touchstone.extras import require_extra
from touchstone.i18n import Message
from touchstone.pack.loading import TABLE_FORMATS, UNREAD_TABLES
from touchstone.pack.origin import ImportOptions
from touchstone.tables import parquet
from touchstone.tables.headings import Headings, letters
from touchstone.tables.log_records import chat_key, request_in, with_a_body
from touchstone.tables.log_turns import decoded, is_a_chat
from touchstone.tables.promptfoo import read_promptfoo
from touchstone.tables.sheets import (
    HEADER_WITHIN_ROWS,
    MAX_COLUMNS,
    MAX_TABLE_BYTES,
    SheetRow,
    StoredNumber,
    StoredTruth,
    TableFile,
    TableSheet,
    at,
    refusal_at,
)
from touchstone.tables.squad import holds_questions, mark_unanswerable, questions_in

# Any other encoding is rare, and a short table may only look like it.
_SEPARATORS = ",;\t|"
_ONE_COLUMN = "\x1f"  # a separator that never occurs
_GAP = re.compile(r"[\s\ufeff]*")  # files that were joined may each have had a byte order mark
_FENCED = re.compile(r"\s*+```\w*+[ \t]*+(?P<table>\r?\n.*\n)```\s*+", re.DOTALL)  # as a chat gives it
_BEYOND_ASCII = bytes(range(0x80, 0x100))
_HALF_A_PAIR = re.compile(r"\\u[dD][89a-fA-F]")


def _rows(sheet: TableSheet, text: str, separator: str, strict: bool) -> Iterator[SheetRow]:
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield SheetRow(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise refusal_at(sheet.place(line), "tables.open_quotes") from None


def _separator(sheet: TableSheet, text: str, headings: Headings) -> str:
    """Returns the separator that splits the header best. The rows cannot tell, being full of commas."""
    best, best_fit = _ONE_COLUMN, (0, False, False, 0)
    for separator in (_ONE_COLUMN, *_SEPARATORS):
        if rows := list(islice(_rows(sheet, text[:1_000_000], separator, False), HEADER_WITHIN_ROWS)):
            cells = rows[headings.find_header(rows)].cells
            roles = len(headings.roles_in(cells))
            # Without a known heading, rows of one width are the evidence. A text rarely holds a tab.
            is_even = not roles and len(cells) > 1 and all(len(row.cells) == len(cells) for row in rows)
            fit = (roles, is_even, is_even and separator == "\t", len(cells))
            is_in_prose = not roles and 3 * sum(len(row.cells) == 1 for row in rows) > len(rows) + 1
            if fit > best_fit and (separator == _ONE_COLUMN or not is_in_prose):
                best, best_fit = separator, fit
    return best


def _read_delimited(file: TableFile, text: str, headings: Headings) -> TableSheet:
    sheet = TableSheet(file.name, [])
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TABLE_BYTES))
    for row in _rows(sheet, text, _separator(sheet, text, headings), strict=True):
        file.add(sheet, row)
    return sheet


class _JsonObject(dict[str, Any]):
    """An object that remembers a key that was given twice."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.given = [key for key, _ in pairs] if len(pairs) > len(self) else None


# Numbers keep their spelling; NaN is how pandas writes an empty cell.
_JSON = json.JSONDecoder(
    object_pairs_hook=_JsonObject,
    parse_int=StoredNumber,
    parse_float=StoredNumber,
    parse_constant=lambda _: None,
)


def _json_values(sheet: TableSheet, text: str) -> Iterator[tuple[int, Any]]:
    """Yields each value with its line: one for a JSON file, one for each line of JSON Lines."""
    line, end = 1, 0
    while (start := _GAP.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", end, start)
        try:
            value, end = _JSON.raw_decode(text, start)
            if _HALF_A_PAIR.search(text, start, end):
                json.dumps(value, ensure_ascii=False).encode()  # fails on half an emoji
        except (ValueError, RecursionError) as error:
            one_document = start == 0 and text.startswith(("[", "{\n"))
            line = getattr(error, "lineno", line) if one_document else line
            raise refusal_at(sheet.place(line), "tables.not_json") from None
        yield line, value
        line += text.count("\n", start, end)


def _as_a_record(value: Any) -> Any:
    """A line may be a chat's turns and nothing else."""
    return {"messages": value} if is_a_chat(value) else value


def _is_logged(record: Any) -> bool:
    return isinstance(record, dict) and bool(chat_key(record) or request_in(with_a_body(record)) is not None)


def _lines_of_a_log(sheet: TableSheet, text: str) -> list[tuple[int, Any]] | None:
    """Returns the whole records if most lines are a log's. A writer that is killed leaves a torn one."""
    whole, torn = [], []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            values = [_as_a_record(value) for _, value in _json_values(sheet, line)]
        except Refused:
            values = [None]
        whole += [(number, value) for value in values if isinstance(value, dict)]
        torn += [number] * any(not isinstance(value, dict) for value in values)
    if not 0 < len(torn) <= len(whole) or not any(_is_logged(value) for _, value in whole):
        return None
    sheet.warnings.append(at(sheet.place(torn[0]), "logs.torn", n=len(torn)))
    return whole


def _records(value: Any, headings: Headings) -> list[Any] | None:
    """Returns a JSON document's rows: an array, or the longest array of objects under one of its keys."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    if holds_questions(value) or _is_logged(value):
        return None
    if any(headings.gives_a_prompt([key]) for key, inner in value.items() if isinstance(inner, str)):
        return None
    arrays = (inner for inner in value.values() if isinstance(inner, list) and inner)
    tables = [a for a in arrays if isinstance(a[0], dict) and not {"role", "from", "content"} & set(a[0])]
    return max(tables, key=len, default=None)


def _add_record(file: TableFile, sheet: TableSheet, keys: dict[str, str], number: int, record: Any) -> None:
    if not isinstance(record, dict):
        raise refusal_at(sheet.place(number), "tables.not_an_object")
    cells: dict[str, Any] = {}
    for key in getattr(record, "given", None) or record:
        name, value = key if key.startswith("__") else letters(key), record[key]
        if name in cells:
            if key != keys[name] and _is_logged(record):  # a database writes `_id` beside `id`
                continue
            raise refusal_at(sheet.place(number), "tables.repeated_json_key", key=key)
        keys.setdefault(name, key)
        cells[name] = (
            "" if value is None else StoredTruth(str(value).lower()) if isinstance(value, bool) else value
        )
    if len(keys) > MAX_COLUMNS:
        raise refusal_at(sheet.place(number), "tables.too_many_columns", limit=MAX_COLUMNS)
    file.add(sheet, SheetRow(number, [cells.get(name, "") for name in keys]))


def _add_records(
    file: TableFile, sheet: TableSheet, keys: dict[str, str], records: Iterable[tuple[int, Any]]
) -> None:
    for number, record in records:
        for question in questions_in(_as_a_record(record)):
            _add_record(file, sheet, keys, number, question)


def _with_header(sheet: TableSheet, keys: dict[str, str]) -> TableSheet:
    if sheet.rows:
        sheet.rows.insert(0, SheetRow(sheet.rows[0].number, list(keys.values())))
    return sheet


def _read_json(file: TableFile, text: str, headings: Headings) -> TableSheet:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    sheet = TableSheet(file.name, [], keyed=True)
    try:
        return _json_sheet(file, sheet, _json_values(sheet, text), headings)
    except Refused:
        sheet.rows.clear()
        if not (whole := _lines_of_a_log(sheet, text)):
            raise
    return _json_sheet(file, sheet, iter(whole), headings)


def _json_sheet(
    file: TableFile, sheet: TableSheet, values: Iterator[tuple[int, Any]], headings: Headings
) -> TableSheet:
    first = list(islice(values, 2))
    if len(first) == 1 and (entries := _records(first[0][1], headings)) is not None:
        first, sheet = list(enumerate(entries, 1)), TableSheet(file.name, [], counted_in="entry", keyed=True)
    keys: dict[str, str] = {}
    for records in (first, values):
        _add_records(file, sheet, keys, records)
    return _with_header(sheet, keys)


def _read_parquet(file: TableFile) -> TableSheet:
    require_extra("parquet", "arro3")
    command = [sys.executable, "-P", parquet.__file__, str(file.max_bytes)]
    done = subprocess.run(command, input=file.data, capture_output=True, check=False)
    if done.returncode == parquet.TOO_LARGE:
        raise file.too_large()
    if done.returncode:
        raise Refused("tables.not_parquet", file=file.name)
    binary, _, text = done.stdout.decode(errors="replace").partition("\n")
    sheet = TableSheet(file.name, [], counted_in="entry", keyed=True)
    if names := json.loads(binary):
        sheet.warnings.append(Message("tables.binary_columns", file=file.name, names=names))
    keys: dict[str, str] = {}
    _add_records(file, sheet, keys, _json_values(sheet, text))
    return _with_header(sheet, keys)


def _suffix(name: str) -> str:
    suffix = PurePath(name).suffix.lower()
    if suffix not in TABLE_FORMATS:
        raise Refused(f"tables.format_{UNREAD_TABLES.get(suffix, 'unknown')}", file=name)
    return suffix


def table_bytes(path: Path) -> bytes:
    _suffix(str(path))
    return read_bytes(path, MAX_TABLE_BYTES)


def is_promptfoo(name: str) -> bool:
    return TABLE_FORMATS[_suffix(name)] == "promptfoo"


def _read_text(file: TableFile, options: ImportOptions) -> TableSheet:
    kind, data = TABLE_FORMATS[_suffix(file.name)], file.data
    if kind == "json" and b"\0" not in data[:4]:
        # Only a torn line ends beyond ASCII, and half a letter there would pass for another encoding.
        data = b"\n".join(line.rstrip(_BEYOND_ASCII) for line in data.split(b"\n"))
    text, warnings = decode(data, file.name)
    text = fenced["table"] if (fenced := _FENCED.fullmatch(text)) else text
    if kind == "promptfoo":
        sheet = read_promptfoo(file, text, options.template)
    else:
        is_json = kind == "json" or _is_logged(_as_a_record(decoded(text.lstrip().partition("\n")[0])))
        sheet = (_read_json if is_json else _read_delimited)(file, text, Headings(options))
    sheet.warnings.extend(warnings)
    return sheet


def read_sheets(name: str, data: bytes, options: ImportOptions) -> list[TableSheet]:
    """Returns the sheets that hold anything. There is at least one."""
    file, kind = TableFile(name, data, sampled=options.limit is not None), TABLE_FORMATS[_suffix(name)]
    if len(data) > file.max_bytes:
        raise file.too_large()
    if kind == "workbook":
        from touchstone.tables.workbooks import read_workbook  # openpyxl is slow to import

        sheets = read_workbook(file)
    else:
        sheets = [_read_parquet(file) if kind == "parquet" else _read_text(file, options)]
    if not any(sheet.rows for sheet in sheets):
        raise Refused("tables.empty", file=name)
    for sheet in sheets:
        mark_unanswerable(sheet)
    return [sheet for sheet in sheets if sheet.rows]
