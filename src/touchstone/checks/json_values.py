"""Whether a JSON value holds what a pack expects, and the words for each way in which it does not."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from touchstone.checks.matching import fold
from touchstone.documents import Steps, listed
from touchstone.i18n import Message

_SHOWN_CHARS = 80
# What `loosely` passes over, as the Berkeley Function Calling Leaderboard does.
_SEPARATORS = re.compile(r"[ ,./_*^-]")
_TEXT_FORMS: dict[str, Callable[[str], str]] = {
    "any_case": fold,
    "loosely": lambda text: _SEPARATORS.sub("", fold(text)).replace("'", '"'),
}

_NOTHING = re.compile(
    r"(?i)|-|\.\.\.|n/?a|null|none|nil|unknown|not (?:given|available|provided|specified|stated"
    r"|mentioned|found)|keine?|unbekannt|nicht angegeben"
)
VERSIONED = re.compile(r"(?i)version|release|section|clause|abschnitt")


def is_empty(value: Any) -> bool:
    if isinstance(value, list | dict):  # it may only show its keys
        return all(map(is_empty, value.values() if isinstance(value, dict) else value))
    return value is None or (isinstance(value, str) and bool(_NOTHING.fullmatch(value.strip())))


class Mismatch(NamedTuple):
    """One way in which a JSON value is not what a pack expects."""

    message: Message
    is_missing: bool = False  # a required field is absent


def shown(value: Any) -> str:
    """Returns a value as JSON, short enough for a message."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _SHOWN_CHARS else text[: _SHOWN_CHARS - 1] + "…"


def _field_name(path: Steps) -> str:
    """Returns a path as a reader knows it, such as `items[2].price`."""
    name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return name.removeprefix(".")[:_SHOWN_CHARS]


def missing_field(path: Steps) -> Mismatch:
    return Mismatch(Message("check.field_missing", field=_field_name(path)), is_missing=True)


def unexpected_field(path: Steps) -> Mismatch:
    return Mismatch(Message("check.field_unexpected", field=_field_name(path)))


def unfit_value(key: str, path: Steps, actual: Any, wanted: Sequence[str]) -> Mismatch:
    """`wanted` words each thing that would have done."""
    field = Message("check.field", name=_field_name(path)) if path else Message("check.whole_value")
    return Mismatch(Message(key, field=field, actual=shown(actual), wanted=wanted, n=len(wanted)))


def wrong_value(path: Steps, actual: Any, accepted: Sequence[Any]) -> Mismatch:
    return unfit_value("check.field_value", path, actual, list(map(shown, accepted)))


def _matcher(expected: Any) -> str | None:
    """Returns the key of a mapping that describes a value, such as `{any: […]}`. Any other is a value."""
    if isinstance(expected, dict) and len(expected) == 1:
        if isinstance(expected.get("any"), list):
            return "any"
        for key in ("contains", *_TEXT_FORMS):
            if isinstance(expected.get(key), str | int | float | list):
                return key
    return None


def _part(schema: Any, *keys: str) -> Any:
    for key in keys:
        schema = schema.get(key) if isinstance(schema, dict) else None
    return schema


def _is_same(expected: Any, actual: Any, schema: Any) -> bool:
    if isinstance(actual, str):
        if isinstance(expected, int | float) and "string" in listed(_part(schema, "type")):
            expected = str(expected)  # YAML reads `zip: 10115` as a number
        return isinstance(expected, str) and _composed(expected) == _composed(actual)
    return isinstance(expected, bool) == isinstance(actual, bool) and bool(expected == actual)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _may_be_absent(expected: Any) -> bool:
    return expected is None or (_matcher(expected) == "any" and None in expected["any"])


def respelt(expected: Any, actual: Any, schema: Any) -> Any:
    """Returns the value with each text whose spelling is free as the schema's `enum` spells it."""
    matcher = _matcher(expected)
    if matcher == "any":
        fitting = (option for option in expected["any"] if not any(mismatches(option, actual, schema, (0,))))
        return respelt(next(fitting, None), actual, schema)
    if matcher in _TEXT_FORMS and isinstance(actual, str):
        form, allowed = _TEXT_FORMS[matcher], listed(_part(schema, "enum"))
        return next(
            (text for text in allowed if isinstance(text, str) and form(text) == form(actual)), actual
        )
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {k: respelt(expected.get(k), v, _part(schema, "properties", k)) for k, v in actual.items()}
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        return [respelt(a, b, _part(schema, "items")) for a, b in zip(expected, actual, strict=True)]
    return actual


def mismatches(
    expected: Any, actual: Any, schema: Any = None, path: Steps = (), *, closed: bool = False
) -> Iterator[Mismatch]:
    """Yields each difference. A list keeps length and order, and a mapping may hold more unless `closed`."""
    matcher = _matcher(expected) if path else None
    if matcher == "any":
        if all(any(mismatches(option, actual, schema, path, closed=closed)) for option in expected["any"]):
            yield wrong_value(path, actual, expected["any"])
    elif matcher == "contains":
        parts = listed(expected["contains"])
        if not (isinstance(actual, str) and any(fold(str(part)) in fold(actual) for part in parts)):
            yield unfit_value("check.field_lacks", path, actual, list(map(shown, parts)))
    elif matcher:
        texts, form = [str(text) for text in listed(expected[matcher])], _TEXT_FORMS[matcher]
        if not (isinstance(actual, str) and form(actual) in map(form, texts)):
            yield wrong_value(path, actual, texts)
    elif isinstance(expected, dict) and isinstance(actual, dict):
        for name, value in expected.items():
            if name in actual:
                yield from mismatches(
                    value, actual[name], _part(schema, "properties", name), (*path, name), closed=closed
                )
            elif not _may_be_absent(value):
                yield missing_field((*path, name))
        yield from (unexpected_field((*path, name)) for name in actual if closed and name not in expected)
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, (value, item) in enumerate(zip(expected, actual, strict=True)):
            yield from mismatches(value, item, _part(schema, "items"), (*path, index), closed=closed)
    elif not _is_same(expected, actual, schema):
        yield wrong_value(path, actual, [expected])
