"""Reading JSON from an answer, and the `json` check, which wants it alone or in one code fence."""

import json
import re
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NoReturn, Self

from pydantic import Field, model_validator

from touchstone.checks.base import Attempt, Check, CheckResult
from touchstone.documents import JsonObject
from touchstone.i18n import Message

if TYPE_CHECKING:
    from touchstone.checks.json_schemas import BoundedSchema

_FENCE = re.compile(r"```[A-Za-z]*+(.*)```", re.DOTALL)
_OPENING = re.compile(r"""\{\s*+(?:["'}]|\w++\s*+:)|\[\s*+["'{\[\]0-9-]""")
_BRACKET = re.compile(r"[\[\]{}]")
_MOST_VALUES = 20


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(name)


_decoder = json.JSONDecoder(parse_constant=_refuse_constant)


def unfenced(text: str) -> str:
    fenced = _FENCE.fullmatch(text := text.strip())
    return fenced[1].strip() if fenced else text


def strict_json(text: str) -> Any:
    """Raises `ValueError` for all that is not JSON, NaN included."""
    try:
        return _decoder.decode(text)
    except RecursionError as error:
        raise ValueError(text[:20]) from error


def _fault(text: str, error: ValueError) -> Message:
    rest = text[getattr(error, "pos", 0) :][:30]
    return Message("check.not_json_at" if rest else "check.json_ends_early", text=" ".join(rest.split()))


def json_in(text: str) -> tuple[list[Any], Message]:
    """Returns the objects and lists that stand in a text, and what to say if there are none.

    Nothing is repaired, and the parts of broken JSON do not count, since a program could not read them.
    """
    values, fault, position = [], Message("check.no_json"), 0
    for _ in range(_MOST_VALUES):
        if (opening := _OPENING.search(text, position)) is None:
            break
        try:
            value, position = _decoder.raw_decode(text, opening.start())
            values.append(value)
        except RecursionError:
            break
        except ValueError as error:
            fault, position = _fault(text, error), _end_of_brackets(text, opening.start())
    return values, fault


def _end_of_brackets(text: str, start: int) -> int:
    depth = 0
    for bracket in _BRACKET.finditer(text, start):
        if not (depth := depth + (1 if bracket[0] in "[{" else -1)):
            return bracket.end()
    return len(text)


def compiled(schema: dict[str, Any], key: str) -> "BoundedSchema":
    """Compiles the schema under the pack's `key`. Only this imports jsonschema, which is slow to load."""
    from touchstone.checks.json_schemas import compile_schema

    return compile_schema(json.dumps(schema), key)


class Json(Check):
    """The answer is JSON, and meets `schema` if there is one."""

    may_be_slow: ClassVar[bool] = True

    type: Literal["json"] = "json"
    json_schema: JsonObject | None = Field(default=None, alias="schema")

    @model_validator(mode="after")
    def _compiles(self) -> Self:
        _ = self._schema  # so that a bad schema is refused with its line
        return self

    @cached_property
    def _schema(self) -> "BoundedSchema | None":
        return compiled(self.json_schema, "schema") if self.json_schema else None

    def run(self, attempt: Attempt) -> CheckResult:
        text = unfenced(attempt.text)
        try:
            value = strict_json(text)
        except ValueError as error:
            return self.result(False, _fault(text, error) if text else None)
        try:
            fault = self._schema and self._schema.fault(value)
        except TimeoutError:
            return self.timed_out()
        return self.result(False, fault.message) if fault else self.result(True)

    @property
    def rule(self) -> Message:
        return Message("pack.check_json_schema" if self.json_schema else "pack.check_json")
