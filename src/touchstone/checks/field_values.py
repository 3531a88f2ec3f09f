"""Whether the values in an answer's JSON mean the expected ones. None stands for unsure throughout."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from touchstone.checks.base import CheckedPrompt
from touchstone.checks.conclusions.choices import yes_or_no
from touchstone.checks.conclusions.words import FILLERS, UMLAUTS, phrase_of
from touchstone.checks.dates import (
    CalendarDate,
    ClockTime,
    same_date,
    same_time,
    sole_date,
    sole_time,
    times_in,
)
from touchstone.checks.json_values import VERSIONED, is_empty
from touchstone.checks.matching import fold
from touchstone.checks.quantities import Amount, long_digits, measures_of, same_amount, sole_quantity

_SAYS_NOTHING = re.compile(r"(?i)k\. ?a\.?|(?:no|not|none|kein\w*|nicht) [^0-9]*")
_DIGITS = re.compile(r"[0-9]+")
_ALIKE_FROM = 0.85  # of two spellings' letters
_MOST_LETTERS = 200

Parts = dict[str, str]


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, fold(name))) or name


def _all(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return False if False in found else None if None in found else True


def _amount(value: Any) -> Amount | None:
    if isinstance(value, str):
        return sole_quantity(value)
    return Amount(0, 0, (float(value),), digits=long_digits(str(value))) if abs(value) < 1e300 else None


def _moment(text: str) -> tuple[CalendarDate, ClockTime] | None:
    """Reads a date and its time of day."""
    text = re.sub(r"(?<=[0-9])T(?=[0-9])", " ", text[:60]).removesuffix("Z")
    time = next(times_in(text), None)
    date = time and sole_date(re.sub(r"(?:,| at| um)* $", "", text[: time.start]))
    return (date, time) if date and time and not text[time.end :].strip(".") else None


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _spelt_alike(wanted: str, given: str) -> bool:
    """Punctuation is free, except in an address, between digits and as a sign: A+ is not A-."""
    wanted, given = fold(wanted).rstrip("."), fold(given).rstrip(".")
    signs = [re.findall(r"^[-+<>]|[-+]$", text) for text in (wanted, given)]
    are_grouped = all(re.search("[0-9][-./][0-9]", text) for text in (wanted, given))
    is_regrouped = are_grouped and _DIGITS.findall(wanted) != _DIGITS.findall(given)
    if "@" in wanted or "://" in wanted or signs[0] != signs[1] or is_regrouped:
        return wanted == given
    forms = (
        {_key("".join(phrase_of(text))), _key(text.translate(UMLAUTS))} - {""} for text in (wanted, given)
    )
    return bool(set.intersection(*forms))


def _may_be_the_same(wanted: str, given: str) -> bool:
    """Tells whether one text is a part, the initials or a near spelling of the other, or has its numbers."""
    ours, theirs = ([word for word in phrase_of(text) if word not in FILLERS] for text in (wanted, given))
    short, long = sorted((ours, theirs), key=len)
    numbers = [[word for word in words if word[0].isdigit()] for words in (short, long)]
    few, many = sorted(("".join(_DIGITS.findall(text)).lstrip("0") for text in (wanted, given)), key=len)
    is_a_phone = len(few) > 6 and many.endswith(few) and "+" in wanted[:1] + given[:1]
    if is_a_phone or (numbers[0] and numbers[0] == numbers[1]):
        return True
    if not set(numbers[0]) <= set(numbers[1]):
        return False
    is_part = bool(short) and all(any(word.startswith(part) for word in long) for part in short)
    are_initials = len(long) > 1 and "".join(short).startswith("".join(word[0] for word in long))
    letters = SequenceMatcher(None, "".join(ours)[:_MOST_LETTERS], "".join(theirs)[:_MOST_LETTERS])
    return is_part or are_initials or letters.ratio() >= _ALIKE_FROM


class FieldComparison:
    def __init__(self, prompt: CheckedPrompt, ordered: bool) -> None:
        self._document, self._ordered = fold(prompt.task), ordered
        self._labels = prompt.labels if isinstance(prompt.labels, Mapping) else {}

    def of(
        self, wanted: dict[str, Any], values: Sequence[Any], is_a_list: bool
    ) -> tuple[dict[str, Any], Parts]:
        """Returns the given fields, and what became of each. One is unsure where the values disagree."""
        found = [{"list": _list_in(value)} if is_a_list else _object_in(value, wanted) for value in values]
        readings = [self._named(wanted, fields) for fields in found]
        readings = [fields for fields in readings if not all(map(is_empty, fields.values()))] or readings
        each = [
            {name: self._part(name, value, fields) for name, value in wanted.items()} for fields in readings
        ]
        agreed = {name: {parts[name] for parts in each} for name in wanted}
        last = each[-1]
        return readings[-1], {
            n: "unsure" if len(seen) > 1 and "right" in seen else last[n] for n, seen in agreed.items()
        }

    @staticmethod
    def _named(wanted: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the given fields under their expected names, whatever their letter case and separators."""
        by_key = {_key(name): value for name, value in given.items()}
        return {n: given[n] if n in given else by_key[_key(n)] for n in wanted if _key(n) in by_key}

    def _part(self, name: str, wanted: Any, given: Mapping[str, Any]) -> str:
        if (same := self._same(name, wanted, given.get(name))) is not False:
            return "right" if same else "unsure"
        return "missing_field" if is_empty(given.get(name)) else "wrong_value"

    def _same(self, name: str, wanted: Any, given: Any) -> bool | None:
        if is_empty(wanted):
            if given == 0:
                return None  # none of a thing, or false
            return is_empty(given) or (isinstance(given, str) and bool(_SAYS_NOTHING.fullmatch(given)))
        if is_empty(given):
            return False
        if isinstance(wanted, list):
            return self._same_items(name, wanted, given)
        if isinstance(given, list) and len(given) == 1:
            return self._same(name, wanted, given[0])
        if isinstance(wanted, dict):
            fields = self._named(wanted, given) if isinstance(given, dict) else None
            return fields is not None and _all(self._same(n, v, fields.get(n)) for n, v in wanted.items())
        if isinstance(given, dict):  # such as {"amount": 5, "currency": "EUR"} for 5
            return None if any(self._same(name, wanted, v) is not False for v in given.values()) else False
        return not isinstance(given, list) and self._same_scalar(name, wanted, given)

    def _same_items(self, name: str, wanted: list[Any], given: Any) -> bool | None:
        if isinstance(given, str) and len(wanted) > 1:
            given = re.split(r"\s*[,;]\s*", given)
        rest = list(given) if isinstance(given, list) else [given]
        if len(rest) != len(wanted):
            return False
        if self._ordered:
            return _all(self._same(name, a, b) for a, b in zip(wanted, rest, strict=True))
        # Each item uses up one of the given. Sure matches go first, so that no unsure one takes theirs.
        for verdict in (True, None):
            unmatched = []
            for item in wanted:
                index = next(
                    (i for i, other in enumerate(rest) if self._same(name, item, other) is verdict), None
                )
                if index is None:
                    unmatched.append(item)
                else:
                    del rest[index]
            if not (wanted := unmatched):
                return verdict
        return False

    def _same_scalar(self, name: str, wanted: Any, given: Any) -> bool | None:
        ours, theirs = _text(wanted), _text(given)
        if ours == theirs:
            return True
        if (meaning := yes_or_no(ours)) is not None and (said := yes_or_no(theirs)) is not None:
            return meaning == said
        if (date := sole_date(ours)) and (other_date := sole_date(theirs)):
            return same_date(date, other_date, is_copied=fold(theirs) in self._document)
        if (time := sole_time(ours)) and (other_time := sole_time(theirs)):
            return same_time(time, other_time)
        if (moment := _moment(ours)) and (other_moment := _moment(theirs)):
            is_copied = fold(theirs) in self._document
            return _all(
                [
                    same_date(moment[0], other_moment[0], is_copied=is_copied),
                    same_time(moment[1], other_moment[1]),
                ]
            )
        if not VERSIONED.search(name) and (amount := _amount(wanted)) and (other_amount := _amount(given)):
            return same_amount(amount, other_amount)
        if _spelt_alike(ours, theirs) or (measures_of(ours) and measures_of(ours) == measures_of(theirs)):
            return True
        if labels := self._labels.get(name):
            is_another = any(_spelt_alike(label, theirs) for label in labels)
            return None if not is_another and _may_be_the_same(ours, theirs) else False
        are_typed = all(measures_of(text) or re.search("[0-9]", text) for text in (ours, theirs))
        # A value that the document holds was there to be copied, so other words for it are a miss.
        is_exact = are_typed or re.search(rf"(?<!\w){re.escape(fold(ours))}(?!\w)", self._document)
        return None if _may_be_the_same(ours, theirs) or not is_exact else False


def _object_in(value: Any, wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Takes off a wrapper, as in {"invoice": {…}} and [{…}]."""
    keys = set(map(_key, wanted))
    while isinstance(value, dict | list) and len(value) == 1:
        if isinstance(value, dict) and keys.intersection(map(_key, value)):
            break
        value = next(iter(value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, dict) else {}


def _list_in(value: Any) -> Any:
    lists = [item for item in value.values() if isinstance(item, list)] if isinstance(value, dict) else []
    return lists[0] if len(lists) == 1 else value
