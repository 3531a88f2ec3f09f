"""One record of a log as the requests that it stands for, each with the reply that it got."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from touchstone.documents import Invalid, listed
from touchstone.pack.prompts import Prompt
from touchstone.redaction import blanked, secrets_in, worth_hiding
from touchstone.tables.headings import letters, meaning
from touchstone.tables.log_replies import (
    has_failed,
    is_a_body,
    is_a_stream_or_body,
    reply_in,
    without_thought,
)
from touchstone.tables.log_turns import (
    LoggedTurn,
    NotReplayable,
    decoded,
    is_a_chat,
    last_speaker,
    text_of,
    turns_of,
)

LogRecord = dict[str, Any]

# Keys, by their letters alone.
CHAT_KEYS = ("messages", "conversations", "conversation", "chat", "input", "prompt")
SYSTEM_KEYS = ("system", "systemprompt", "systemmessage")
SETTING_KEYS = (
    *("model", "tools", "functions", "toolchoice", "responseformat", "paralleltoolcalls", "finishreason"),
    *("temperature", "topp", "maxtokens", "stream", "error"),
)
_REQUESTS = "request request_body req_body reqPayload req proxy_server_request body"
_RESPONSES = "response response_body resp_body respPayload resp res"
REQUEST_KEYS, RESPONSE_KEYS = (tuple(map(letters, keys.split())) for keys in (_REQUESTS, _RESPONSES))
REPLY_KEYS = (*RESPONSE_KEYS, "output", "completion")
_CONTENT_KEYS = (*CHAT_KEYS, "tools", "functions", "choices", "message", "content", "output", "metadata")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{16,}={0,2}")
_SHORTEST_KEY = 12
# In a record's JSON, where a line break is spelt out. No run of words has so long a part without a hyphen.
_PASTED_KEY = re.compile(
    r"(?:(?<![\w-])|(?<=\\[nt]))(?:sk-|hf_|gsk_|ghp_|AIza)(?=[\w-]{0,60}?[A-Za-z0-9]{20})[\w-]+"
)
_REDACTED = "redacted-by-litellm"


@dataclass(frozen=True, slots=True)
class LoggedExchange:
    turns: list[LoggedTurn]  # what was sent
    settings: dict[str, Any]  # `tools`, `tool_choice` and `response_format`, as a pack writes them
    reply: LoggedTurn | None = None
    model: str | None = None
    is_whole: bool = False  # the log holds the request as it was sent

    @property
    def messages(self) -> list[dict[str, Any]]:
        return [{"role": turn.role} | turn.as_keys("content", with_results=True) for turn in self.turns]

    @property
    def system_prompt(self) -> str:
        return self.turns[0].text if self.turns[0].role == "system" else ""


def under(record: LogRecord, keys: tuple[str, ...]) -> str | None:
    """Returns the record's own spelling of the first of these keys that holds anything."""
    own = {letters(key): key for key, value in record.items() if value}
    return next((own[key] for key in keys if key in own), None)


def _value(record: LogRecord, *keys: str) -> Any:
    return decoded(record[key]) if (key := under(record, keys)) else None


def _unwrapped(value: Any) -> Any:
    """A body may be a text of JSON, in base64 as llama-swap keeps it, or beside its headers under `body`."""
    if isinstance(value, str) and _BASE64.fullmatch(value):
        with suppress(ValueError):  # then it is a reply that only looks like base64
            text = base64.b64decode(value).decode()
            value = text if text.lstrip().startswith(("{", "data:", "event:")) else value
    wrapper = decoded(value)
    key = under(wrapper, ("body", "json")) if isinstance(wrapper, dict) else None
    return _unwrapped(wrapper[key]) if key and not is_a_body(wrapper) else value


def chat_key(record: LogRecord, named: str | None = None) -> str | None:
    keys = (key for name in (*filter(None, [named]), *CHAT_KEYS) if (key := under(record, (name,))))
    return next((key for key in keys if is_a_chat(decoded(record[key]))), None)


def _response(record: LogRecord) -> Any:
    return record if is_a_body(record) and under(record, ("object", "done")) else _raw(record, RESPONSE_KEYS)


def _raw(record: LogRecord, keys: tuple[str, ...]) -> Any:
    return record[key] if (key := under(record, keys)) else None


def with_a_body(record: LogRecord) -> LogRecord:
    """Beside its chat a record may hold the reply bare: as turns or, if it names the model, as it came."""
    sent = _value(record, "input")
    sent = sent if isinstance(sent, dict) and chat_key(sent) else {}  # as a trace holds its request
    chat, key = chat_key(merged := record | sent), under(record, REPLY_KEYS)
    if not (chat and key) or (letters(key) not in RESPONSE_KEYS and last_speaker(merged[chat]) != "user"):
        return record
    value = decoded(_unwrapped(body := merged.pop(key)))
    if is_a_chat(value):
        body = {"output": value}
    elif not (is_a_stream_or_body(value) or (isinstance(value, dict) and value.get("error"))):
        if not under(merged, ("model",)):
            return record
        text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
        body = {"role": "assistant", "content": text}
    return merged | {"response": body}


def request_in(record: LogRecord) -> LogRecord | None:
    """Returns the request of a record that a proxy wrote, or None if it is a bare chat or no chat at all."""
    body = decoded(_unwrapped(_raw(record, REQUEST_KEYS)))
    if isinstance(body, dict) and (chat_key(body) or ("model" in body and under(body, ("input", "prompt")))):
        return body
    if is_a_chat(body):
        return record | {"messages": body}
    response = decoded(_response(record))
    is_flat = is_a_stream_or_body(response) or (response and under(record, ("model",))) or has_failed(record)
    if not (chat_key(record) and is_flat):
        return None
    parameters = _value(record, "modelparameters")  # where LiteLLM keeps the tools
    return record | parameters if isinstance(parameters, dict) else record


def keys_in(record: Any) -> list[str]:
    """The API keys in a record's headers and settings, and those that somebody has pasted into its chat."""

    def outside(value: Any) -> Any:
        if not isinstance(value := decoded(value), dict):
            return value
        return {
            key: outside(inner)
            for key, inner in value.items()
            if letters(key) not in _CONTENT_KEYS and meaning(key)[0] != "id"
        }

    found = [*secrets_in(outside(record)), *_PASTED_KEY.findall(json.dumps(record))]
    return worth_hiding(key for key in found if len(key) >= _SHORTEST_KEY)


def _tool(entry: Any) -> dict[str, Any]:
    """A tool that the provider runs itself, such as its web search, has no name and cannot be offered."""
    function = entry.get("function", entry) if isinstance(entry, dict) else None
    if not (isinstance(function, dict) and function.get("name")):
        raise NotReplayable("tools")
    schema = decoded(function.get("parameters") or function.get("input_schema"))
    keys = {"name": function["name"], "description": function.get("description"), "parameters": schema}
    return {key: value for key, value in keys.items() if value}


def _tool_choice(choice: Any) -> Any:
    if isinstance(choice, dict):
        function = choice["function"] if isinstance(choice.get("function"), dict) else choice
        if name := function.get("name"):
            return {"type": "function", "function": {"name": name}}
        choice = choice.get("type")
    return "required" if choice in ("required", "any") else "none" if choice == "none" else None


def _response_format(request: LogRecord, *, is_whole: bool) -> Any:
    text = request.get("text") if is_whole else None
    wanted = _value(request, "responseformat", *["format"] * is_whole)
    wanted = wanted or (text.get("format") if isinstance(text, dict) else None)
    return None if isinstance(wanted, dict) and wanted.get("type") == "text" else wanted


@lru_cache(maxsize=64)
def _checked_format(settings: str) -> Any:
    """Returns the `response_format` as a pack writes it, if a pack takes these settings."""
    try:
        return Prompt.model_validate({"id": "logged", "prompt": "…"} | json.loads(settings)).response_format
    except (ValidationError, Invalid):
        raise NotReplayable("tools") from None


def _settings(request: LogRecord, *, is_whole: bool) -> dict[str, Any]:
    tools = [_tool(entry) for entry in listed(_value(request, "tools", "functions"))]
    choice = _tool_choice(_value(request, "toolchoice", "functioncall")) if tools else None
    settings = {"tools": tools, "tool_choice": choice}
    settings["response_format"] = _response_format(request, is_whole=is_whole)
    settings["response_format"] = _checked_format(json.dumps(settings))
    return {key: value for key, value in settings.items() if value}


def _turns(request: LogRecord, named: str | None, *, is_whole: bool) -> list[LoggedTurn]:
    if key := chat_key(request, named):
        turns = turns_of(decoded(request[key]))
    elif is_whole and isinstance(asked := _raw(request, ("input", "prompt")), str):
        turns = [LoggedTurn("user", asked)]
    else:
        raise NotReplayable("no_chat")
    if is_whole and (request.get("images") or under(request, ("previousresponseid", "context", "raw"))):
        raise NotReplayable("not_text" if request.get("images") else "unreadable")
    if any(turn.text == _REDACTED for turn in turns):
        raise NotReplayable("unreadable")
    system = text_of(_raw(request, (*SYSTEM_KEYS, *["instructions"] * is_whole)))
    is_new = system.strip() and all(turn.text != system for turn in turns[:1])
    return [LoggedTurn("system", system), *turns] if is_new else turns


def _checked(exchange: LoggedExchange) -> LoggedExchange:
    """A request must end with the user's turn, or with the results of the calls that were made for it."""
    spoken = [turn for turn in exchange.turns if not turn.calls]
    if not spoken or spoken[-1].role != "user":
        raise NotReplayable("no_task")
    earlier = [call for turn in exchange.turns for call in turn.calls]
    if any(call.result is None for call in earlier):
        raise NotReplayable("broken_call")
    # Only a whole request shows that the model was no longer offered a tool that it had called.
    called = [*(exchange.reply.calls if exchange.reply else ()), *([] if exchange.is_whole else earlier)]
    if not {call.name for call in called} <= {tool["name"] for tool in exchange.settings.get("tools", ())}:
        raise NotReplayable("tools")
    return exchange


def _model_name(*names: object) -> str | None:
    return next((name.strip() for name in names if isinstance(name, str) and name.strip()), None)


def _of_a_pair(record: LogRecord, request: LogRecord, *, has_replies: bool) -> LoggedExchange:
    wrapper = decoded(response := _response(record))
    if has_failed(record) or (isinstance(wrapper, dict) and has_failed(wrapper)):
        raise NotReplayable("failed")
    if response is None and has_replies:
        raise NotReplayable("failed")
    secrets = [*keys_in(record), *keys_in(request)]
    request = blanked(request, secrets)
    reply, served = (None, None) if response is None else reply_in(blanked(_unwrapped(response), secrets))
    model = _model_name(request.get("model"), served, _raw(record, ("model", "requestmodel")))
    turns, settings = _turns(request, None, is_whole=True), _settings(request, is_whole=True)
    if turns[-1:] == [reply]:
        turns.pop()  # an app has added the reply to its chat before it logged that
    return _checked(LoggedExchange(turns, settings, reply, model, is_whole=True))


def _of_a_chat(record: LogRecord, named: str | None) -> Iterator[LoggedExchange | NotReplayable]:
    """Each turn that calls tools is a request of its own, and so is the chat's last reply."""
    record = blanked(record, keys_in(record))
    turns = _turns(record, named, is_whole=False)
    chat = LoggedExchange(
        turns, _settings(record, is_whole=False), model=_model_name(_raw(record, ("model",)))
    )
    if not turns or turns[-1].role != "assistant":
        yield _checked(chat)
        return
    for index, turn in reversed(list(enumerate(turns))):
        if turn.calls or turn is turns[-1]:
            try:
                if turn is turns[-1] and _raw(record, ("finishreason",)) == "length":
                    raise NotReplayable("cut_off")
                reply = replace(turn, text=without_thought(turn.text))
                answer = reply if reply.text or reply.calls else None
                yield _checked(replace(chat, turns=turns[:index], reply=answer))
            except NotReplayable as why:
                yield why


def exchanges_in(
    record: LogRecord, named: str | None, *, has_replies: bool
) -> list[LoggedExchange | NotReplayable]:
    """The last comes first. `named` is the key that holds the chat, if the user says so."""
    try:
        if (request := request_in(record)) is not None:
            return [_of_a_pair(record, request, has_replies=has_replies)]
        return list(_of_a_chat(record, named))
    except NotReplayable as why:
        return [why]
    except RecursionError:
        return [NotReplayable("unreadable")]
