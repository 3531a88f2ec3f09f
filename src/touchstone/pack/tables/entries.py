"""From a sheet's rows to prompts. Whatever is left out is named in a warning."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from touchstone.documents import MAX_ID_CHARS
from touchstone.errors import Refused
from touchstone.i18n import Message
from touchstone.pack.tables.columns import KEYS, Row, Sheet, is_german, key_of, letters

_YES = {"true", "yes", "y", "x", "1", "1.0", "wahr", "ja", "j"}
_NO = {"false", "no", "n", "-", "0", "0.0", "falsch", "nein"}
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|N/A|NV|(REF|BEZUG|VALUE|WERT|DIV/0|NUM|ZAHL|ERROR|FORMULA)!)")
_BULLET = re.compile(r"^[-*•–](\s+|$)")


@dataclass(frozen=True, slots=True)
class Entry:
    """One prompt's keys, with its `category`, and where in the table it stands."""

    values: dict[str, Any]
    place: Message


def at(place: Message, key: str, /, **params: object) -> Message:
    return Message("pack.at_place", place=place, problem=Message(key, **params))


def refusal_at(place: Message, key: str, /, **params: object) -> Refused:
    return Refused("pack.at_place", place=place, problem=Message(key, **params))


def _flags(cell: str) -> list[str]:
    items = cell.split("\n") if "\n" in cell or _BULLET.match(cell) else re.split(r"[;|]", cell)
    return [flag for item in items if (flag := _BULLET.sub("", item.strip()))]


class SheetReader:
    def __init__(self, path: Path, sheet: Sheet, header_index: int, warnings: list[Message]) -> None:
        self.path, self.sheet, self.warnings = path, sheet, warnings
        self.titles = sheet.rows[:header_index]
        self.header = sheet.rows[header_index]
        self.body = sheet.rows[header_index + 1 :]
        self.columns = self._columns()

    @property
    def is_german(self) -> bool:
        return any(map(is_german, self.header.cells))

    def _place(self, row: Row) -> Message:
        key = "pack.place_line" if self.sheet.name is None else "pack.place_row"
        return Message(key, file=self.path, sheet=self.sheet.name, number=row.number)

    def _columns(self) -> dict[str, int]:
        columns: dict[str, int] = {}
        for index, heading in enumerate(self.header.cells):
            key = key_of(heading)
            if key in columns:
                first = self.header.cells[columns[key]]
                raise refusal_at(self._place(self.header), "pack.twin_columns", a=first, b=heading, key=key)
            if key:
                columns[key] = index
        return columns

    def entries(self) -> Iterator[Entry]:
        self._refuse_shifted_rows()
        self._name_ignored_parts()
        for row in self.body:
            cells = {key: row.cells[i].strip() for key, i in self.columns.items() if i < len(row.cells)}
            place = self._place(row)
            if not cells.get("prompt"):
                self.warnings.append(at(place, "pack.row_without_prompt"))
            elif all(key_of(cell) == key for key, cell in cells.items()):
                self.warnings.append(at(place, "pack.repeated_header"))
            else:
                yield Entry({k: self._value(k, cell, place) for k, cell in cells.items() if cell}, place)

    def _refuse_shifted_rows(self) -> None:
        """A separator that is not in quotes moves the rest of its row into the wrong columns."""
        if self.sheet.name is not None:
            return
        width = len(self.header.cells)
        all_alike = len({len(row.cells) for row in self.body}) == 1
        for row in self.body:
            extra = row.cells[width:]
            if extra and (any(map(str.strip, extra)) or not all_alike):
                raise refusal_at(self._place(row), "pack.row_too_wide", cells=len(row.cells), headings=width)

    def _name_ignored_parts(self) -> None:
        place = self._place(self.header)
        if titles := [row for row in self.titles if letters(row.cells[0]) != "sep"]:
            self.warnings.append(at(place, "pack.rows_above_header", n=len(titles)))
        filled = {i for row in self.body for i, cell in enumerate(row.cells) if cell.strip()}
        for index in sorted(filled.difference(self.columns.values())):
            heading = "".join(self.header.cells[index : index + 1]).strip()
            key = "pack.ignored_column" if heading else "pack.unnamed_column"
            if letters(heading) in ("flag", "flags"):
                key = "pack.which_flags"
            self.warnings.append(at(place, key, name=heading, column=index + 1, known=KEYS))

    def _value(self, key: str, cell: str, place: Message) -> Any:
        cell = cell.replace("\r\n", "\n")
        if _SPREADSHEET_ERROR.fullmatch(cell):
            raise refusal_at(place, "pack.formula_cell", key=key)
        if key in ("green_flags", "red_flags"):
            return _flags(cell)
        if key in ("safety_critical", "format_strict"):
            if cell.lower() not in _YES | _NO:
                raise refusal_at(place, "pack.not_yes_or_no", key=key, cell=cell)
            return cell.lower() in _YES
        if key in ("id", "category"):
            cell = unicodedata.normalize("NFC", " ".join(cell.split()))
            if len(cell) > MAX_ID_CHARS or re.search(r"[\x00-\x1f\x7f-\x9f]", cell):
                raise refusal_at(place, "documents.bad_id", key=key, limit=MAX_ID_CHARS)
        return cell
