"""The `fields` check: the JSON in an answer holds the expected values."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, field_validator

from touchstone.checks.base import Attempt, Check, CheckedPrompt, CheckResult
from touchstone.checks.json_answers import json_in
from touchstone.checks.json_values import shown
from touchstone.checks.matching import fold
from touchstone.documents import Invalid
from touchstone.documents.fields import as_json
from touchstone.i18n import Message

_WORST_FIRST = ("no_json", "missing_field", "wrong_value", "unsure", "right")
_MISSES_SHOWN = 5


def _names(value: Any) -> Iterator[str]:
    for item in value if isinstance(value, list) else ():
        yield from _names(item)
    for name, item in value.items() if isinstance(value, dict) else ():
        yield name
        yield from _names(item)


def _shape(value: Any) -> str:
    """Writes the JSON without its values, and without telling how many items a list has."""
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{json.dumps(k, ensure_ascii=False)}: {_shape(v)}" for k, v in value.items())
            + "}"
        )
    if isinstance(value, list):
        merged = {name: part for item in value if isinstance(item, dict) for name, part in item.items()}
        return f"[{_shape(merged)}, ...]" if merged else "[...]"
    return '"..."'  # bare dots make a small model nest an object there


class FieldsCheck(Check):
    """The answer's JSON holds each of these values, compared by meaning."""

    decides = True

    type: Literal["fields"] = "fields"
    value: Annotated[dict[str, Any] | list[Any], BeforeValidator(as_json)]
    ordered: bool = False
    logged: bool = False  # the value is what a model once said, so other words for a free text are unsure

    @property
    def material(self) -> dict[str, Any]:
        """A check that does not use the later key keeps its hash."""
        return {key: value for key, value in super().material.items() if value or key != "logged"}

    @field_validator("value", mode="before")
    @classmethod
    def _has_fields(cls, value: Any) -> Any:
        if not isinstance(value, dict | list) or value == {}:
            raise Invalid("fields.no_fields")
        return value

    @property
    def by_name(self) -> dict[str, Any]:
        """An expected list counts as one field."""
        return self.value if isinstance(self.value, dict) else {"list": self.value}

    def instruction(self, prompt: CheckedPrompt, sent: str) -> tuple[list[Message], list[Message]]:
        from touchstone.checks.conclusions.chosen import names_all

        sets = prompt.labels if isinstance(prompt.labels, Mapping) else {}
        names, folded = list(_names(self.value)), fold(sent)
        notes = [
            Message("fields.ask_label", name=name, labels=", ".join(labels))
            for name, labels in sets.items()
            if name in names and not names_all(sent, tuple(labels))
        ]
        are_named = all(re.search(rf"(?<!\w){re.escape(fold(name))}(?!\w)", folded) for name in names)
        if are_named and "json" in folded and not notes:
            return [], []
        key = "fields.ask_object" if isinstance(self.value, dict) else "fields.ask_list"
        return [], [Message(key, shape=_shape(self.value)), *notes]

    def run(self, attempt: Attempt) -> CheckResult:
        from touchstone.checks.agreement import surely_differs
        from touchstone.checks.field_values import FieldComparison  # compiles many patterns

        values, fault = json_in(attempt.text)
        if not values:
            parts = dict.fromkeys(self.by_name, "no_json")
            return self.found(False, fault, "no_json", expected=self.by_name, parts=parts)
        comparison = FieldComparison(attempt.prompt, self.ordered)
        given, parts = comparison.of(self.by_name, values, is_a_list=isinstance(self.value, list))
        for name in given if self.logged else ():
            values_of = name, self.by_name[name], given[name]
            if parts[name] != "right" and not surely_differs(
                *values_of, attempt.prompt, ordered=self.ordered
            ):
                parts[name] = "unsure"
        worst = min(parts.values(), key=_WORST_FIRST.index)
        misses = [
            Message(
                f"fields.{part}", field=name, actual=shown(given.get(name)), wanted=shown(self.by_name[name])
            )
            for name, part in parts.items()
            if part != "right"
        ]
        detail = Message("fields.misses", misses=misses[:_MISSES_SHOWN]) if misses else None
        right = {"right": True, "unsure": None}.get(worst, False)
        return self.found(right, detail, worst, expected=self.by_name, actual=given, parts=parts)

    @property
    def rule(self) -> Message:
        return Message("fields.rule", value=json.dumps(self.value, ensure_ascii=False))

    @property
    def description(self) -> Message:
        """The values are too long to stand beside every answer."""
        return super().description if self.about else Message("fields.description")
