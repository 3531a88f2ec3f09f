"""Mechanical checks, which score an answer without a judge."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationInfo, field_validator, model_validator

from touchstone.documents import Invalid, Items, JsonObject, Section, Text, as_list
from touchstone.i18n import Message
from touchstone.pack import matching
from touchstone.pack.json_answers import json_test
from touchstone.pack.patterns import regex_test

CheckType = Literal[
    "contains", "not_contains", "regex", "equals", "number", "max_words", "min_words", "bullets", "json"
]
Value = str | int | float | list[str]
Test = Callable[[str], bool | None]


@cache
def _value_reader(kind: str) -> TypeAdapter[Any]:
    if kind == "number":
        return TypeAdapter(Annotated[float, Field(allow_inf_nan=False)])
    if kind in ("max_words", "min_words", "bullets"):
        return TypeAdapter(Annotated[int, Field(ge=0)])
    if kind == "regex":
        return TypeAdapter(Text)
    texts = Annotated[Items[Text], Field(min_length=1), BeforeValidator(as_list)]
    return TypeAdapter(texts, config={"coerce_numbers_to_str": True})


class Check(Section):
    """A rule that an answer meets or fails. A failure caps the score at 2."""

    type: CheckType
    value: Value | None = None
    tolerance: float = Field(default=0, ge=0)
    json_schema: JsonObject | None = Field(default=None, alias="schema")
    red_flag: bool = False
    about: str = ""

    @field_validator("value", mode="plain", json_schema_input_type=str | float | list[str | float])
    @classmethod
    def _read_by_type(cls, value: Any, info: ValidationInfo) -> Any:
        kind = info.data.get("type")
        if value is None or kind is None:
            return None
        if kind == "json":
            raise Invalid("pack.key_of_other_check", type=kind)
        if kind in ("contains", "not_contains", "equals") and isinstance(value, int | float):
            value = str(value)
        read = _value_reader(kind).validate_python(value)
        if isinstance(read, float) and read.is_integer() and abs(read) < 2**53:
            return int(read)
        return read[0] if isinstance(read, list) and isinstance(value, str) else read

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.value is None and self.type != "json":
            raise Invalid("pack.no_value", type=self.type)
        if self.tolerance and self.type != "number":
            raise Invalid("pack.key_of_other_check", at=("tolerance",), key="tolerance", type=self.type)
        if self.json_schema is not None and self.type != "json":
            raise Invalid("pack.key_of_other_check", at=("schema",), key="schema", type=self.type)
        _ = self._test  # compiled now, so that a bad pattern or schema is refused with its line
        return self

    @cached_property
    def _test(self) -> Test:
        value: Any = self.value
        match self.type:
            case "contains":
                return matching.contains_test(as_list(value))
            case "not_contains":
                contains = matching.contains_test(as_list(value))
                return lambda text: not contains(text)
            case "equals":
                return matching.equals_test(as_list(value))
            case "regex":
                return regex_test(value)
            case "number":
                return matching.number_test(value, self.tolerance)
            case "max_words":
                return lambda text: matching.count_words(text) <= value
            case "min_words":
                return lambda text: matching.count_words(text) >= value
            case "bullets":
                return lambda text: matching.count_list_items(text) == value
            case "json":
                return json_test(self.json_schema)

    @cached_property
    def _results(self) -> dict[bool | None, "CheckResult"]:
        return {passed: CheckResult(self, passed) for passed in (True, False, None)}

    @property
    def description(self) -> Message:
        """What a passing answer is like, in the pack's own words where it has some."""
        return Message("pack.check_about", text=self.about) if self.about else self.rule

    @property
    def rule(self) -> Message:
        """What is really tested, such as "at most 80 words"."""
        if self.type == "json":
            return Message("pack.check_json_schema" if self.json_schema else "pack.check_json")
        if self.type == "number" and self.tolerance:
            return Message("pack.check_number_within", value=self.value, tolerance=self.tolerance)
        if self.type in ("contains", "not_contains", "equals"):
            texts = [Message("pack.quoted", text=text) for text in as_list(self.value)]
            return Message(f"pack.check_{self.type}", texts=texts, n=len(texts))
        return Message(f"pack.check_{self.type}", value=self.value, n=self.value)


@dataclass(frozen=True, slots=True)
class CheckResult:
    check: Check
    passed: bool | None  # None: a regular expression ran out of time


def run_checks(checks: Iterable[Check], text: str) -> list[CheckResult]:
    return [check._results[check._test(text)] for check in checks]
