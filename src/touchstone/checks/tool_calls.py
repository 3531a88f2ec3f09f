"""The checks on tool calls. A failure has a kind, since each kind has its own remedy."""

import json
import re
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from touchstone.checks.base import Attempt, Check, CheckedPrompt, CheckResult
from touchstone.checks.json_answers import compiled
from touchstone.checks.json_values import mismatches, respelt
from touchstone.documents import Id, Invalid, JsonObject, near_miss
from touchstone.exchange import ToolCall
from touchstone.i18n import Message

# How chat templates open a call.
_CALL_MARKER = re.compile(
    r"<(?:tool_call|function_call|function=|invoke |\|tool_call|\|python_tag\||｜tool▁call)"
    r"|\[TOOL_(?:CALLS|REQUEST)\]"
)


def _is_written_out(text: str, name: str) -> bool:
    """Tells whether the text holds an unparsed call of this tool, and not just its name."""
    word = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
    if not re.search(word, text):
        return False
    as_json = rf"""["'](?:name|function|tool|tool_name|action)["']\s*+:\s*+["']{word}"""
    as_code = rf"""^[ \t\[`]*+(?:print\()?{word}\((?:\s*+(?:\w++\s*+=|["'{{0-9)]))"""
    return bool(_CALL_MARKER.search(text) or re.search(f"{as_json}|{as_code}", text, re.MULTILINE))


def _wrote_a_call(attempt: Attempt) -> bool:
    names = (tool.name for tool in attempt.prompt.tools)
    return bool(_CALL_MARKER.search(attempt.text)) or any(_is_written_out(attempt.text, n) for n in names)


def _schema_of(name: str | None, prompt: CheckedPrompt) -> dict[str, Any]:
    return next((dict(tool.parameters) for tool in prompt.tools if tool.name == name), {})


def _property(schema: dict[str, Any], name: str) -> dict[str, Any]:
    found = schema.get("properties", {}).get(name)
    return found if isinstance(found, dict) else {}


def _stated(arguments: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """The arguments with the schema's defaults, without those that are null, in the order of their names."""
    defaults = {name: _property(schema, name).get("default") for name in schema.get("properties", {})}
    return {name: value for name, value in sorted((defaults | arguments).items()) if value is not None}


def _is_own_choice(name: str, value: Any, schema: dict[str, Any], prompt: CheckedPrompt) -> bool:
    """A number that the tool does not require and the task does not name is free, as a search's limit is."""
    is_optional = name not in schema.get("required", ()) and "enum" not in _property(schema, name)
    return is_optional and type(value) in (int, float) and str(value).removesuffix(".0") not in prompt.task


def _refuse_misspelt(arguments: dict[str, Any], schema: dict[str, Any]) -> None:
    known = schema.get("properties", {})
    for name in arguments:
        if name not in known and (meant := near_miss(name, known)):
            raise Invalid("documents.misspelt_key", at=("arguments", name), key=name, meant=meant)


def _paired(options: Sequence[list[int]]) -> dict[int, int]:
    """Gives as many checks as possible a call of their own. A loose check yields its call to a strict one.

    `options` lists the calls that each check accepts. The result maps checks to calls, both by index.
    """
    check_of: dict[int, int] = {}

    def place(check: int, tried: set[int]) -> bool:
        for call in options[check]:
            if call not in tried:
                tried.add(call)
                if call not in check_of or place(check_of[call], tried):
                    check_of[call] = check
                    return True
        return False

    for check in range(len(options)):
        place(check, set())
    return {check: call for call, check in check_of.items()}


def _paired_in_order(options: Sequence[list[int]]) -> dict[int, int]:
    used, last = {}, -1
    for check, calls in enumerate(options):
        if later := [call for call in calls if call > last]:
            used[check] = last = later[0]
    return used


class _Miss(NamedTuple):
    """Why a call of the right tool is not the expected one."""

    count_of_faults: int
    kind: str
    detail: Message


class ToolCallCheck(Check):
    """Some call has this name, meets the tool's schema and holds these arguments."""

    reads_text: ClassVar[bool] = False

    decides = True

    type: Literal["tool_call"] = "tool_call"
    name: Id
    arguments: JsonObject = Field(default_factory=dict)
    no_other_arguments: bool = False
    logged: bool = False  # the call is one that a model once made, so a call that may mean the same is unsure

    @property
    def material(self) -> dict[str, Any]:
        """A check that does not use the later keys keeps its hash."""
        later = ("no_other_arguments", "logged")
        return {key: value for key, value in super().material.items() if value or key not in later}

    def fit(self, prompt: CheckedPrompt) -> None:
        tools = [tool.name for tool in prompt.tools]
        if self.name not in tools:
            key = "check.tool_not_offered" if tools else "check.no_tools_offered"
            raise Invalid(key, at=("name",), name=self.name, known=tools)
        if not self.logged:
            _refuse_misspelt(self.arguments, _schema_of(self.name, prompt))

    def _miss(self, call: ToolCall, prompt: CheckedPrompt) -> _Miss | None:
        if isinstance(call.arguments, str):
            return _Miss(10**6, "broken_json", Message("check.broken_json"))
        schema, closed = _schema_of(self.name, prompt), self.no_other_arguments or self.logged
        if self.logged and _as_json(_stated(self.arguments, schema)) == _as_json(
            _stated(call.arguments, schema)
        ):
            return None
        found = list(mismatches(self.arguments, call.arguments, schema, closed=closed))
        arguments = respelt(self.arguments, call.arguments, schema)
        if not (first := found[0] if found else compiled(schema, "parameters").fault(arguments)):
            return None
        return _Miss(len(found), "missing_argument" if first.is_missing else "wrong_argument", first.message)

    def _may_mean(self, call: ToolCall, prompt: CheckedPrompt) -> bool:
        """Whether a valid call differs from the logged one only in free text or in what may be left out."""
        from touchstone.checks.agreement import surely_differs  # compiles many patterns

        schema = _schema_of(self.name, prompt)
        if call.name != self.name or isinstance(call.arguments, str):
            return False
        if compiled(schema, "parameters").fault(call.arguments):
            return False
        given = _stated(call.arguments, schema)
        return not any(
            "enum" in _property(schema, name) or surely_differs(name, value, given[name], prompt)
            for name, value in self.arguments.items()
            if name in given and given[name] != value and not _is_own_choice(name, value, schema, prompt)
        )

    def accepts(self, call: ToolCall, prompt: CheckedPrompt) -> bool:
        return call.name == self.name and self._miss(call, prompt) is None

    def run(self, attempt: Attempt) -> CheckResult:
        checks, calls = _expected_calls(attempt.prompt), attempt.tool_calls
        own = next(index for index, check in enumerate(checks) if check is self)
        try:
            used = _used_calls(checks, attempt)
            if own in used:
                return self.result(True, expected=self.arguments, actual=calls[used[own]].arguments)
            spare = [call for index, call in enumerate(calls) if index not in used.values()]
            kind, detail, call = self._diagnosis(attempt, spare)
            made, wanted = (sum(each.name == self.name for each in part) for part in (calls, checks))
            is_near = self.logged and made >= wanted and any(self._may_mean(c, attempt.prompt) for c in spare)
        except TimeoutError:
            return self.timed_out()
        actual = call.arguments if call else None
        return self.found(None if is_near else False, detail, kind, expected=self.arguments, actual=actual)

    def _diagnosis(self, attempt: Attempt, spare: list[ToolCall]) -> tuple[str, Message, ToolCall | None]:
        """`spare` are the calls that no other check has used up."""
        misses = []
        for call in (call for call in spare if call.name == self.name):
            if (miss := self._miss(call, attempt.prompt)) is None:
                return "wrong_order", Message("check.wrong_order"), call
            misses.append((miss, call))
        if misses:
            miss, call = min(misses, key=lambda pair: pair[0].count_of_faults)
            return miss.kind, miss.detail, call
        if unread := next((call for call in spare if not call.name), None):  # the server gave up on it
            return "broken_json", Message("check.unparsed_call"), unread
        offered = {tool.name for tool in attempt.prompt.tools}
        if invented := next((call for call in spare if call.name not in offered), None):
            return "invented_tool", Message("check.invented_tool", name=invented.name), invented
        if _wrote_a_call(attempt):
            return "call_as_text", Message("check.call_as_text"), None
        if attempt.out_of_steps:
            return "out_of_steps", attempt.steps_ran_out, None
        if spare:
            return "wrong_tool", Message("check.wrong_tool", name=spare[-1].name), spare[-1]
        return "no_call", Message("check.no_further_call" if attempt.tool_calls else "check.no_call"), None

    @property
    def rule(self) -> Message:
        if self.no_other_arguments:
            return Message("check.calls_only_with", name=self.name, arguments=_as_json(self.arguments))
        if not self.arguments:
            return Message("check.calls", name=self.name)
        return Message("check.calls_with", name=self.name, arguments=_as_json(self.arguments))


def _expected_calls(prompt: CheckedPrompt) -> list[ToolCallCheck]:
    return [check for check in prompt.checks if isinstance(check, ToolCallCheck)]


def _used_calls(checks: list[ToolCallCheck], attempt: Attempt) -> dict[int, int]:
    """Maps each check that is met to the call that it uses up, both by index."""
    prompt, calls = attempt.prompt, attempt.tool_calls
    options = [[i for i, call in enumerate(calls) if check.accepts(call, prompt)] for check in checks]
    return _paired_in_order(options) if prompt.ordered_calls else _paired(options)


class NoOtherCalls(Check):
    """Every call is one that a `tool_call` check of the prompt asks for, and none is made twice."""

    reads_text: ClassVar[bool] = False

    type: Literal["no_other_calls"] = "no_other_calls"

    def run(self, attempt: Attempt) -> CheckResult:
        checks = _expected_calls(attempt.prompt)
        try:
            used = _used_calls(checks, attempt)
        except TimeoutError:
            return self.timed_out()
        # A call with a wrong argument fails its own check, and is not also a call too many.
        unmet = [check.name for index, check in enumerate(checks) if index not in used]
        for call in (call for index, call in enumerate(attempt.tool_calls) if index not in used.values()):
            if call.name not in unmet:
                detail = Message("check.other_call" if call.name else "check.unparsed_call", name=call.name)
                return self.result(False, detail, kind="unwanted_call", actual=call.arguments)
            unmet.remove(call.name)
        if len(used) == len(checks) and _wrote_a_call(attempt):
            # After calls that were made, the text may only report them.
            return self.found(None if used else False, Message("check.unwanted_text_call"), "unwanted_call")
        return self.result(True)

    @property
    def rule(self) -> Message:
        return Message("check.calls_nothing_else")


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


class NoToolCall(Check):
    """No tool was called; with `name`, not that one; with `arguments` too, not with those."""

    reads_text: ClassVar[bool] = False

    type: Literal["no_tool_call"] = "no_tool_call"
    name: Id | None = None
    arguments: JsonObject = Field(default_factory=dict)

    def fit(self, prompt: CheckedPrompt) -> None:
        """A slip in a name would let every answer pass."""
        known = [tool.name for tool in prompt.tools]
        if self.arguments and not self.name:
            raise Invalid("check.arguments_need_name", at=("arguments",))
        if self.name and self.name not in known and near_miss(self.name, known):
            raise Invalid("check.tool_not_offered", at=("name",), name=self.name, known=known)
        _refuse_misspelt(self.arguments, _schema_of(self.name, prompt))

    def _forbids(self, call: ToolCall, prompt: CheckedPrompt) -> bool:
        if self.name not in (None, call.name):
            return False
        schema = _schema_of(call.name, prompt)
        return not (self.arguments and any(mismatches(self.arguments, call.arguments, schema)))

    def run(self, attempt: Attempt) -> CheckResult:
        if call := next((call for call in attempt.tool_calls if self._forbids(call, attempt.prompt)), None):
            detail = Message("check.unwanted_call" if call.name else "check.unparsed_call", name=call.name)
            return self.result(False, detail, kind="unwanted_call", actual=call.arguments)
        # A call written as text was meant as one, but its arguments cannot be trusted to read.
        written = _is_written_out(attempt.text, self.name) if self.name else _wrote_a_call(attempt)
        if written and not self.arguments:
            return self.result(False, Message("check.unwanted_text_call"), kind="unwanted_call")
        return self.result(True)

    @property
    def rule(self) -> Message:
        key = "does_not_call_with" if self.arguments else "does_not_call" if self.name else "calls_nothing"
        return Message(f"check.{key}", name=self.name, arguments=_as_json(self.arguments))
