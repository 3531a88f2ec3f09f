"""A log of chats as a table, with a row for each request and a sheet for each category.

The sheets are read like any other's, so labels and short answers are found by the same rules.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from touchstone.checks.json_answers import strict_json
from touchstone.errors import Refused
from touchstone.i18n import Message, speaking, t
from touchstone.pack.origin import CONTENDER, ImportOptions
from touchstone.pack.rubric import catalogue_language
from touchstone.redaction import blanked, secrets_in
from touchstone.tables import cells
from touchstone.tables.headings import ANSWERS, EXPECTED_ROLES, OUTPUTS, TRUTHS, Headings, letters, meaning
from touchstone.tables.log_records import (
    CHAT_KEYS,
    REQUEST_KEYS,
    RESPONSE_KEYS,
    SETTING_KEYS,
    SYSTEM_KEYS,
    LoggedExchange,
    LogRecord,
    chat_key,
    exchanges_in,
    keys_in,
    request_in,
    under,
)
from touchstone.tables.log_turns import Cause, NotReplayable, decoded
from touchstone.tables.sheets import SheetRow, TableSheet, at, refusal_at

_UNNAMED = "logged"
_CHAT = "messages"  # the heading of the chats, where the log has none of its own for them
_MOST_TASKS = 12  # system prompts that get categories of their own
_TASK_CHARS, _NAME_CHARS = 40, 90
_MOST_MODELS_NAMED = 2
_ASKING = (*REQUEST_KEYS, *CHAT_KEYS)
_OF_THE_END = (*EXPECTED_ROLES, CONTENDER, "checks")


@dataclass(frozen=True, slots=True, kw_only=True)
class LoggedRow(SheetRow):
    exchange: LoggedExchange
    ordinal: int  # of its record in the log, from 1
    step: int  # 0 for a chat's last request, and else its place among the chat's requests, from 1
    current: str | None  # the name under which the reply competes; None where it is taken as right


@dataclass(frozen=True, slots=True)
class ChatLog:
    sheets: list[TableSheet]
    options: ImportOptions  # without those that are about the log itself
    current: str | None
    heading: str  # of the chats
    warnings: list[Message]


def _records(sheet: TableSheet) -> list[tuple[SheetRow, LogRecord]]:
    """A batch's input and output, in one file, make a record for each `custom_id`."""
    header, *body = sheet.rows
    records: dict[object, tuple[SheetRow, LogRecord]] = {}
    for index, row in enumerate(body):
        try:
            record = {
                key: cells.typed(cell) for key, cell in zip(header.cells, row.cells, strict=False) if cell
            }
        except RecursionError:
            record = {}
        batch_id = str(record.get("custom_id", ""))
        held = records[batch_id][1] if batch_id in records else {}
        is_twin = any(under(held, keys) and under(record, keys) for keys in (_ASKING, RESPONSE_KEYS))
        key = batch_id if batch_id and not is_twin else index
        records.setdefault(key, (row, {}))[1].update(record)
    return list(records.values())


def _is_a_log(records: list[LogRecord], given: dict[str, str], named: str | None) -> bool:
    """Most records are chats or requests, and some hold a reply or a tool. No column asks on after them."""
    if any(request_in(record) is not None for record in records):
        return True
    keyed = [(record, key) for record in records if (key := chat_key(record, named))]
    if 2 * len(keyed) < len(records) or any(given.get(letters(key)) == "ignore" for _, key in keyed):
        return False
    has_more = False
    for record in records:
        chat = decoded(record[key]) if (key := chat_key(record, named) or "") else [{"role": "user"}]
        said = [cells.comparable(str(turn.get("content", turn.get("value")))) for turn in chat]
        asking = (
            cell
            for name, cell in record.items()
            if name != key and given.get(letters(name), meaning(name)[0]) in ("prompt", "turns", "choices")
        )
        if any(cells.comparable(str(cell)) not in said for cell in asking):
            return False
        last = str(chat[-1].get("role") or chat[-1].get("from")).lower()
        has_more |= last not in ("user", "human") or bool(
            under(record, ("tools", "functions", "responseformat"))
        )
    return has_more


def _name_of(exchanges: list[LoggedExchange]) -> str | None:
    models = Counter(exchange.model for exchange in exchanges if exchange.reply)
    if not models or None in models or len(models) > _MOST_MODELS_NAMED:
        return _UNNAMED if models else None
    return _as_name(" + ".join(sorted(filter(None, models))), _NAME_CHARS)


def _as_name(text: str, most: int) -> str:
    text = " ".join("".join(char if char.isprintable() else " " for char in text[: 4 * most]).split())
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"


def json_reply(text: str) -> dict[str, Any] | list[Any] | None:
    bare = text.strip()
    bare = bare.partition("\n")[2].removesuffix("```") if bare.startswith("```") else bare
    with suppress(ValueError, RecursionError):
        if isinstance(value := strict_json(bare), dict | list):
            return value
    return None


def _kind_of(exchange: LoggedExchange) -> str:
    if exchange.reply and exchange.reply.calls:
        return _as_name(" + ".join(sorted({call.name for call in exchange.reply.calls})), _TASK_CHARS)
    if exchange.turns[-1].calls:
        return t("logs.after_a_tool")
    return t("logs.json" if exchange.reply and json_reply(exchange.reply.text) is not None else "logs.text")


def _tasks(rows: list[LoggedRow]) -> dict[str, str]:
    """Names the system prompts that recur, by their first line or by where it differs from the others'."""
    counts = Counter(row.exchange.system_prompt for row in rows)
    by_opening = Counter[str]()
    for text, n in counts.items():  # a prompt that holds a date or a document still begins alike
        by_opening[text if n > 1 else _opening(text)] += n
    common = [text for text, n in by_opening.most_common(_MOST_TASKS) if n > 1]
    openings, names = Counter(map(_opening, common)), {}
    for number, text in enumerate(common, 1):
        names[text] = (_opening(text) or t("logs.no_system")) + f" ({number})" * (
            openings[_opening(text)] > 1
        )
    found = {text: names.get(text) or names.get(_opening(text), t("tables.other_prompts")) for text in counts}
    return found if len(set(found.values())) > 1 else {}


def _opening(text: str) -> str:
    return _as_name(text.strip().partition("\n")[0], _TASK_CHARS)


def _by_category(rows: list[LoggedRow]) -> dict[str, list[LoggedRow]]:
    """By system prompt where there are several, and by tool or kind of reply where those differ."""
    tasks, kinds = _tasks(rows), defaultdict[str, set[str]](set)
    placed = [(tasks.get(row.exchange.system_prompt, ""), _kind_of(row.exchange), row) for row in rows]
    for task, kind, _ in placed:
        kinds[task].add(kind)
    grouped = defaultdict(list)
    for task, kind, row in placed:
        grouped[f"{task} · {kind}" if task and len(kinds[task]) > 1 else task or kind].append(row)
    return grouped


def _without_duplicates(rows: list[LoggedRow], told: list[int]) -> list[LoggedRow]:
    """Of equal requests one stays, with the reply that they got most often. `told` are further cells sent."""
    twins = defaultdict(list)
    for row in rows:
        sent = [row.exchange.messages, row.exchange.settings, [row.cells[index] for index in told]]
        twins[json.dumps(sent, sort_keys=True)].append(row)
    kept = []
    for same in twins.values():
        replies = [json.dumps(given_answer(row.exchange), sort_keys=True) for row in same]
        counts = Counter(reply for reply, row in zip(replies, same, strict=True) if row.exchange.reply)
        kept.append(same[replies.index(counts.most_common(1)[0][0]) if counts else 0])
    return kept


def given_answer(exchange: LoggedExchange) -> dict[str, Any] | str:
    if (reply := exchange.reply) and reply.calls:
        return reply.as_keys("text", with_results=False)
    return reply.text if reply else ""


def _as_text_chat(exchange: LoggedExchange) -> list[dict[str, str]]:
    """The chat as the other rules read it: without its calls, and ending with a reply in text."""
    turns = [*exchange.turns, *filter(None, [exchange.reply])]
    return [{"role": turn.role, "content": turn.text} for turn in turns if not turn.calls]


class _LogReader:
    def __init__(self, sheet: TableSheet, options: ImportOptions) -> None:
        self._sheet, self._options = sheet, options
        self._pairs = list(zip(Headings(options).given, options.columns, strict=True))
        self._given = {letters(heading): role for (role, heading), _ in self._pairs}
        self._named = next((name for name, role in self._given.items() if role == "messages"), None)
        self.records = _records(sheet)
        self._left_out: dict[Cause, list[int]] = defaultdict(list)

    @property
    def is_a_log(self) -> bool:
        return _is_a_log([record for _, record in self.records], self._given, self._named)

    @staticmethod
    def _own_keys(heading: str, *, are_requests: bool) -> tuple[str, ...]:
        """The keys that an exchange is read from, which are no columns besides."""
        return (letters(heading), *SYSTEM_KEYS, *(RESPONSE_KEYS if are_requests else ()))

    def _kept_columns(self, heading: str, *, are_requests: bool) -> list[str]:
        """Of a proxy's records only what the user names is kept, so that no header reaches a pack."""

        def is_kept(key: str) -> bool:
            if letters(key) in self._own_keys(heading, are_requests=are_requests):
                return False
            if letters(key) in self._given or meaning(key)[0] == "category" or TRUTHS.fullmatch(letters(key)):
                return True
            if are_requests or letters(key) in SETTING_KEYS or "header" in letters(key):
                return False
            if letters(key) in OUTPUTS | ANSWERS and self._repeats_the_replies(key):
                return False
            held = (record.get(key) for _, record in self.records)
            return meaning(key)[0] == "id" or not any(any(secrets_in(cell, key)) for cell in held)

        return [key for key in self._sheet.rows[0].cells if is_kept(key)]

    def _repeats_the_replies(self, key: str) -> bool:
        """Such a column says no more about what is right than the log does."""
        ends = (
            (record[key], decoded(record[chat])[-1])
            for _, record in self.records
            if key in record and (chat := chat_key(record, self._named))
        )
        return all(cell == last.get("content", last.get("value")) for cell, last in ends)

    def _role(self, key: str) -> str:
        return self._given.get(letters(key), meaning(key)[0])

    def _rows(self, columns: list[str]) -> Iterator[LoggedRow]:
        has_replies = any(under(record, RESPONSE_KEYS) for _, record in self.records)
        for ordinal, (row, record) in enumerate(self.records, 1):
            found = exchanges_in(record, self._named, has_replies=has_replies)
            own = dict(zip(self._sheet.rows[0].cells, row.cells, strict=False))
            for back, exchange in reversed(list(enumerate(found))):
                if isinstance(exchange, NotReplayable):
                    self._left_out[exchange.cause].append(row.number)
                    continue
                # What a row expects, or another contender said, is about the chat's end.
                wanted = [key if not back or self._role(key) not in _OF_THE_END else "" for key in columns]
                kept = [own.get(key, "") for key in wanted]
                yield LoggedRow(
                    row.number,
                    [_as_text_chat(exchange), *(blanked(kept, keys_in(record)) if kept else ())],
                    exchange=exchange,
                    ordinal=ordinal,
                    step=len(found) - back if back else 0,
                    current=None,
                )

    def _warnings(self) -> Iterator[Message]:
        for cause, numbers in self._left_out.items():
            why = Message(f"logs.why_{cause}")
            yield at(self._sheet.place(min(numbers)), "logs.left_out", n=len(numbers), why=why)

    def read(self) -> ChatLog:
        sheet, records = self._sheet, [record for _, record in self.records]
        are_requests = any(request_in(record) is not None for record in records)
        keys = (key for record in records if not are_requests and (key := chat_key(record, self._named)))
        heading = next(keys, _CHAT)
        columns = self._kept_columns(heading, are_requests=are_requests)
        told = [i for i, key in enumerate(columns, 1) if self._role(key) in ("context", "input", "system")]
        rows = _without_duplicates(every := list(self._rows(columns)), told)
        kept = set(map(id, rows))
        for row in (row for row in every if id(row) not in kept):
            self._left_out["duplicate"].append(row.number)
        if not rows:
            cause, numbers = max(self._left_out.items(), key=lambda entry: len(entry[1]))
            raise refusal_at(sheet.place(numbers[0]), "logs.none_left", why=Message(f"logs.why_{cause}"))
        used = self._own_keys(heading, are_requests=are_requests)
        are_right = any(self._given.get(key) in EXPECTED_ROLES for key in used)
        current = None if are_right else _name_of([row.exchange for row in every])
        header = SheetRow(sheet.rows[0].number, [heading, *columns])
        with speaking(catalogue_language(self._options.language or "en")):
            grouped = _by_category([replace(row, current=current) for row in rows])
        sheets = [
            replace(sheet, rows=[header, *own], name=name, keyed=True, warnings=[])
            for name, own in grouped.items()
        ]
        given = [("messages", heading), *(pair for _, pair in self._pairs if letters(pair[1]) not in used)]
        warnings = [*sheet.warnings, *self._warnings()]
        return ChatLog(sheets, replace(self._options, columns=given), current, heading, warnings)


def read_log(sheets: list[TableSheet], options: ImportOptions) -> ChatLog | None:
    """Returns None for a table that is no log."""
    sheet = sheets[0]
    names = {letters(str(cell)) for cell in sheet.rows[0].cells}
    names_chats = any(letters(role) == "messages" for role, _ in options.columns)
    if len(sheets) > 1 or sheet.name is not None or options.template or options.header is False:
        return None
    if names.isdisjoint(_ASKING) and not names_chats:
        if {"customid", "response"} <= names:
            raise Refused("logs.batch_output", file=sheet.file)
        return None
    # Only a list, an object or a body in base64 can hold a chat, so an ordinary table is not gone through.
    held = (cell for row in sheet.rows[1:] for cell in row.cells)
    if not any(not isinstance(cell, str) or cell.startswith(("[", "{", "eyJ", "ew")) for cell in held):
        return None
    reader = _LogReader(sheet, options)
    return reader.read() if reader.is_a_log else None
