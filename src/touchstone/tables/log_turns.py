"""A logged chat's turns, as OpenAI's two APIs, Anthropic's, Ollama's and ShareGPT write them."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from touchstone.documents import listed
from touchstone.tables.cells import typed

# The logged model answered these, so a result must say that it knows nothing of them.
Untried = Literal["not_text", "no_task", "broken_call", "tools", "unreadable"]
Cause = Literal["failed", "cut_off", "duplicate", "no_chat"] | Untried

_SPEAKERS = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "model", "bot", "chatgpt", "ai"), "assistant"),
    **dict.fromkeys(("function_call", "tool_call"), "call"),
    **dict.fromkeys(("tool", "function", "observation", "ipython"), "result"),
    **dict.fromkeys(("function_call_output", "function_response", "tool_response"), "result"),
}
_THOUGHTS = ("reasoning", "thinking", "redacted_thinking")
_CALL_PARTS, _RESULT_PARTS = ("tool_use",), ("tool_result",)


class NotReplayable(Exception):
    """A part of a log that cannot be sent again as it was, or whose reply is no answer."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause


@dataclass(slots=True)
class LoggedCall:
    name: str
    arguments: dict[str, Any]
    id: object = None
    result: str | None = None


@dataclass(slots=True)
class LoggedTurn:
    role: str
    text: str = ""
    calls: list[LoggedCall] = field(default_factory=list)

    def as_keys(self, text_key: str, *, with_results: bool) -> dict[str, Any]:
        """The turn as a pack writes it."""
        calls = [
            {"name": call.name, "arguments": call.arguments}
            | ({"result": call.result} if with_results else {})
            for call in self.calls
        ]
        return {key: value for key, value in ((text_key, self.text), ("calls", calls)) if value}


def decoded(value: Any) -> Any:
    """Returns the object or list that a text spells out as JSON, or else the value."""
    if not (isinstance(value, str) and value.lstrip().startswith(("{", "["))):
        return value
    try:
        found = typed(json.loads(value))
        json.dumps(found, ensure_ascii=False).encode()  # fails on half an emoji
    except (ValueError, RecursionError):
        return value
    return found


def text_of(content: Any) -> str:
    """Joins a content's parts. An image or a sound cannot be sent again."""
    texts = []
    for part in listed(content):
        if not isinstance(part, dict):
            texts.append(part if isinstance(part, str) else json.dumps(part))
        elif isinstance(text := part.get("text", part.get("refusal")), str):
            texts.append(text)
        elif part.get("type") not in (*_THOUGHTS, *_CALL_PARTS, *_RESULT_PARTS):
            raise NotReplayable("not_text")
    return "\n".join(texts)


def _call(entry: Any) -> LoggedCall:
    if not isinstance(entry, dict):
        raise NotReplayable("broken_call")
    function = entry["function"] if isinstance(entry.get("function"), dict) else entry
    given: Any = next(
        (function[key] for key in ("arguments", "input", "parameters") if function.get(key)), {}
    )
    name, arguments = function.get("name"), decoded(given)
    if not (name and isinstance(name, str) and isinstance(arguments, dict)):
        raise NotReplayable("broken_call")
    return LoggedCall(name, arguments, entry.get("call_id") or entry.get("id"))


def _parts(content: Any, kinds: tuple[str, ...]) -> list[dict[str, Any]]:
    return [part for part in listed(content) if isinstance(part, dict) and part.get("type") in kinds]


def _result_text(content: Any) -> str:
    are_parts = isinstance(content, list) and all(isinstance(p, dict) and "type" in p for p in content)
    if isinstance(content, dict | list) and not (content and are_parts):
        return json.dumps(content, ensure_ascii=False)
    return text_of(content)


def _add_result(turns: list[LoggedTurn], content: Any, call_id: object) -> None:
    waiting = [call for turn in turns[-1:] for call in turn.calls if call.result is None]
    if not waiting:
        raise NotReplayable("broken_call")
    (next((call for call in waiting if call_id and call.id == call_id), waiting[0])).result = _result_text(
        content
    )


def _share_out_results(turn: LoggedTurn) -> None:
    """ShareGPT answers several calls with one observation, which lists their results."""
    if len(turn.calls) > 1 and all(call.result is None for call in turn.calls[1:]):
        results = decoded(turn.calls[0].result)
        if isinstance(results, list) and len(results) == len(turn.calls):
            for call, result in zip(turn.calls, results, strict=True):
                call.result = _result_text(result)


def _add_calls(turns: list[LoggedTurn], calls: list[LoggedCall]) -> None:
    """Calls that are entries of their own belong to the assistant's turn before them, until a result."""
    if not turns or turns[-1].role != "assistant" or any(call.result is not None for call in turns[-1].calls):
        turns.append(LoggedTurn("assistant"))
    turns[-1].calls += calls


def _add_message(turns: list[LoggedTurn], role: str, entry: dict[str, Any], content: Any) -> None:
    if entry.get("images") or entry.get("audio"):
        raise NotReplayable("not_text")
    if role == "system" and entry.get("name") in ("example_user", "example_assistant"):
        role = entry["name"].removeprefix("example_")
    for part in _parts(content, _RESULT_PARTS):
        _add_result(turns, part.get("content"), part.get("tool_use_id"))
    made = [*listed(decoded(entry.get("tool_calls")) or None), *listed(entry.get("function_call") or None)]
    calls = [_call(call) for call in (*made, *_parts(content, _CALL_PARTS))]
    if calls and role != "assistant":
        raise NotReplayable("broken_call")
    text = text_of(content or entry.get("refusal") or content)
    if text.strip() or calls:
        turns.append(LoggedTurn(role, text if text.strip() else "", calls))


def is_a_chat(value: Any) -> bool:
    entries = value if isinstance(value, list) and all(isinstance(entry, dict) for entry in value) else []
    return any("role" in entry or "from" in entry for entry in entries)


def _speaker(entry: dict[str, Any]) -> str:
    return str(entry.get("role") or entry.get("from") or entry.get("type")).strip().lower()


def last_speaker(chat: Any) -> str | None:
    return _SPEAKERS.get(_speaker(decoded(chat)[-1]))


def turns_of(entries: Any) -> list[LoggedTurn]:
    """Each tool's result is kept with its call. Thoughts and empty turns are passed over."""
    turns: list[LoggedTurn] = []
    for entry in listed(entries):
        if not isinstance(entry, dict):
            raise NotReplayable("unreadable")
        speaker = _speaker(entry)
        role, content = _SPEAKERS.get(speaker), entry.get("content", entry.get("value"))
        if role == "call":
            _add_calls(turns, [_call(call) for call in listed(decoded(content) or entry)])
        elif role == "result":
            _add_result(
                turns, entry.get("output", content), entry.get("tool_call_id") or entry.get("call_id")
            )
        elif role:
            _add_message(turns, role, entry, content)
        elif speaker not in _THOUGHTS:
            raise NotReplayable("unreadable")
    for turn in turns:
        _share_out_results(turn)
    return turns
