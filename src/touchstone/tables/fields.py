"""Expected JSON: when a list is wanted whole, and the fields that several columns make."""

import datetime
import re
from collections.abc import Sequence
from typing import Any

from touchstone.checks.dates import dates_in, sole_date
from touchstone.checks.json_values import VERSIONED
from touchstone.checks.numerals import is_near, numerals
from touchstone.checks.quantities import sole_quantity
from touchstone.documents import listed
from touchstone.pack.orders import asks_for_an_order, is_ordered
from touchstone.pack.references import decimal_mark_in, decimal_mark_of, is_ambiguous, plain_value
from touchstone.tables import cells
from touchstone.tables.columns import SheetColumns
from touchstone.tables.headings import letters
from touchstone.tables.labels import LabelSet, names
from touchstone.tables.sheets import SheetRow, TableCell

_PUBLISHED = ({"text", "answer_start"}, {"value", "aliases"}, {"spans", "types"})
_MOSTLY = 0.6
ASKS_TO_EXTRACT = re.compile(r"extract|json|\bfields\b|\bpull out\b|extrahier|\bfelder\b", re.IGNORECASE)
_ASKS_FOR_A_LIST = re.compile(
    r"(?:^|[.:?!\n]\s*|please |bitte )(?:list|extract|enumerate|sort|liste|extrahiere|sortiere)\b(?! of\b)"
    r"|\b(?:name|give|find|return|identify|nenne|gib|finde) (?:me |mir )?(?:all|every|both|alle|beide)\b"
    r"|\b(?:as an?|return an?|als) (?:\w+[ -])?(?:list|array|liste)\b|\bjson\b",
    re.IGNORECASE,
)
_ASKS_FOR_SEVERAL = re.compile(
    r"\b(?:wh(?:at|o) (?:are|were)|which (?:\w+ )?\w+[^s\W]s (?:are|were|do|did|have|can)"
    r"|welche \w+ (?:sind|waren|haben|gibt)"
    r"|(?:name|nenne) (?:the |die )?(?:two|three|four|five|zwei|drei|vier))\b",
    re.IGNORECASE,
)
_COUNTS = ("two|zwei", "three|drei", "four|vier", "five|fünf", "six|sechs", "seven|sieben", "eight|acht")
_DATE_HEADING = re.compile(r"date|datum|due|deadline|fällig|frist|born|birth|geburt")
_PADDED = re.compile(r"-?(?:0|[1-9][0-9]{0,9})\.[0-9]{0,4}0")
_DAY_ZERO = datetime.date(1899, 12, 30)  # of a spreadsheet's day numbers


def is_published_answer(value: Any) -> bool:
    """Tells whether this is how SQuAD, TriviaQA or DROP list the answers that they accept."""
    parts = listed(value)
    return bool(parts) and all(
        isinstance(part, dict) and any(keys <= part.keys() for keys in _PUBLISHED) for part in parts
    )


def _serial_date(cell: Any) -> str | None:
    """Returns the day that a spreadsheet means by this number. A cell that lost its format shows it."""
    found = re.fullmatch(r"([1-6][0-9]{4})(?:[.,]0+)?", str(cell).strip())
    return found and (_DAY_ZERO + datetime.timedelta(int(found[1]))).isoformat()


def _holds_day_numbers(heading: str, pairs: Sequence[tuple[TableCell, str]]) -> bool:
    days = [(cell, day, text) for cell, text in pairs if (day := _serial_date(cell))]
    if not days or 2 * sum(str(cell)[:5] in re.sub(r"[.,' ]", "", text) for cell, _, text in days) > len(
        days
    ):
        return False
    return bool(_DATE_HEADING.search(letters(heading))) or mostly_stand_in([pair[1:] for pair in days])


def stands_in(value: Any, text: str) -> bool:
    """Tells whether the text holds the value, as it is written or as the same number or date."""
    if isinstance(value, list | dict):
        items = list(value.values() if isinstance(value, dict) else value)
        return bool(items) and all(stands_in(item, text) for item in items)
    if not (written := str(value).strip()) or len(written) > 200:
        return False
    if date := sole_date(written):
        return any(set(date.readings) & set(found.readings) for found in dates_in(text))
    if (day := _serial_date(written)) and day[:4] in text and stands_in(day, text):
        return True
    if amount := sole_quantity(written):
        found = (reading for numeral in numerals(text) for reading in numeral.readings)
        return any(is_near(abs(a), abs(b)) for a in found for b in amount.readings)
    return names(text, written)


def mostly_stand_in(pairs: Sequence[tuple[TableCell, str]]) -> bool:
    """Tells whether most of the cells that hold anything stand in the text beside them."""
    filled = [(cells.unpacked(cell), text) for cell, text in pairs if not cells.is_placeholder(str(cell))]
    filled = [(value, text) for value, text in filled if value]
    return bool(filled) and sum(stands_in(value, text) for value, text in filled) >= _MOSTLY * len(filled)


def _are_spellings(items: list[Any]) -> bool:
    """Tells whether one item holds another, as "Denver Broncos" holds "Broncos"."""
    texts = [letters(str(item)) for item in items[:20]]
    return any(a in b for i, a in enumerate(texts) for j, b in enumerate(texts) if i != j)


def asks_for_a_list(sent: str) -> bool:
    return _ASKS_FOR_A_LIST.search(sent) is not None


def lists_are_whole(lists: Sequence[tuple[list[Any], str]], heading: str, *, are_all: bool) -> bool:
    """Tells whether a column's lists are wanted whole, given each with its prompt. Else any item will do.

    `are_all` says that every cell of the column is a list. One among others may be an interval.
    """
    several = [(items, sent) for items, sent in lists if len(items) > 1]
    # The sets that publish alternatives use these headings, and ask for several things now and then.
    is_own = letters(heading) not in ("answer", "ideal", "target", "reference", "gold")

    def is_whole(items: list[Any], sent: str) -> bool:
        if all(isinstance(item, int | float) for item in items):
            return are_all
        if _are_spellings(items):
            return False
        counts = _COUNTS[len(items) - 2 :][:1]
        is_counted = any(re.search(rf"(?i)\b(?:which|what|welche|the|die) (?:{n}) ", sent) for n in counts)
        is_asked = is_counted or asks_for_an_order(sent) or _ASKS_FOR_SEVERAL.search(sent) is not None
        return (is_own and is_asked) or stands_in(items, sent)

    asking = sum(asks_for_a_list(sent) for _, sent in lists)
    if 2 * asking > len(lists) or (is_own and any(not items for items, _ in lists)):
        return True
    return 2 * sum(is_whole(items, sent) for items, sent in several) > len(several)


def fields_check(value: Any, sent: str) -> dict[str, Any]:
    return {"type": "fields", "value": value} | ({"ordered": True} if is_ordered(value, sent) else {})


def _closed_set(
    pairs: Sequence[tuple[TableCell, str]], column: list[TableCell], *, is_declared: bool
) -> LabelSet | None:
    """Returns a field's labels, where the model could not copy its few values from the text."""
    found = LabelSet(column, is_declared=is_declared)
    if is_declared and found.are_names:
        return found
    is_truth = {name.lower() for name in found.names} == {"true", "false"}
    is_closed = found.repeat(2) and not (found.are_results or is_truth or mostly_stand_in(pairs))
    return found if is_closed else None


def labels_of_objects(
    objects: list[dict[str, Any]], specimens: Sequence[tuple[Any, str]]
) -> dict[str, list[str]]:
    """Returns the label sets of expected objects' fields. `specimens` are some of them with their prompts."""
    sets = {}
    for name in dict.fromkeys(name for value, _ in specimens for name in value):
        column = [value[name] for value in objects if value.get(name) not in (None, "")]
        if all(isinstance(item, str) for cell in column for item in listed(cell)):
            pairs = [(value.get(name) or "", sent) for value, sent in specimens]
            if _closed_set(pairs, column, is_declared=False):
                spelt = {item for cell in column for item in listed(cell) if item.strip()}
                sets[name] = LabelSet([[item] for item in spelt], is_declared=False).names
    return sets


def _scalars(column: Sequence[TableCell]) -> list[str]:
    texts = (cell for cell in column if isinstance(cell, str) and cells.structured(cell) is None)
    return [text for text in texts if cells.answer(text).strip() and not cells.is_placeholder(text)]


def _are_numbers(name: str, values: Sequence[str | int | float]) -> bool:
    """The zeros of 814.00 are padding where all have as many places. 3.10 beside 3.9 is a version."""
    padded = [value for value in values if isinstance(value, str)]
    places = {len(str(value).partition(".")[2]) for value in values} - {0}
    return not padded or (
        len(places) == 1 and all(map(_PADDED.fullmatch, padded)) and not VERSIONED.search(name)
    )


class FieldColumns:
    """The columns that each hold one field of the expected object."""

    def __init__(self, table: SheetColumns, sent: Sequence[tuple[SheetRow, str]], language: str) -> None:
        own = {index: table.field_name(index) for index in table.expected}
        are_distinct = len(set(map(letters, own.values()))) == len(own)
        self.names = own if are_distinct else {index: table.names[index] for index in own}
        columns = {index: table.filled(index) for index in own}
        typed = [cell for column in columns.values() for cell in column if isinstance(cell, str)]
        self.shown_mark = decimal_mark_of(typed)
        self.decimal_mark = self.shown_mark or decimal_mark_in(language)
        self.labels: dict[int, LabelSet] = {}
        self._mark_is_settled = self.shown_mark == decimal_mark_in(language)
        self._day_numbers: set[int] = set()
        for index, column in columns.items():
            pairs = [(row.cell(index), text) for row, text in sent]
            if _holds_day_numbers(table.names[index], pairs):
                self._day_numbers.add(index)
                continue
            known = [cell for cell in column if not cells.is_placeholder(str(cell))]
            if found := _closed_set(pairs, known, is_declared=table.is_headed_as_labels(index)):
                self.labels[index] = found
        self._are_numbers = {
            index: _are_numbers(self.names[index], [self._plain(text) for text in _scalars(column)])
            for index, column in columns.items()
        }

    def _plain(self, text: str) -> str | int | float:
        return plain_value(text, self.decimal_mark, is_settled=self._mark_is_settled)

    def has_ambiguous_number(self, row: SheetRow) -> bool:
        texts = (cell for index in self.names if isinstance(cell := row.cell(index), str))
        return self.shown_mark is None and any(map(is_ambiguous, texts))

    def value_of(self, row: SheetRow) -> dict[str, Any]:
        return {name: self._field(index, row.cell(index)) for index, name in self.names.items()}

    def _field(self, index: int, cell: TableCell) -> Any:
        if isinstance(cell, str) and (not cells.text(cell, self.names[index]) or cells.is_placeholder(cell)):
            return None
        if index in self._day_numbers and (day := _serial_date(cell)):
            return day
        if index in self.labels:
            return self.labels[index].value_of(cell)
        if (value := cells.structured(cell)) is not None:
            return value
        text = cells.text(cell, self.names[index])
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        # A column has one type, since a recipe's examples and schema hand it on to the user's program.
        plain = self._plain(text)
        if not self._are_numbers[index]:
            return str(plain)
        return float(plain) if isinstance(plain, str) else plain
