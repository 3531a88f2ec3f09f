"""The reply in a logged response: a whole body, or the chunks of a stream."""

import re
from collections import defaultdict
from typing import Any

from touchstone.documents import listed
from touchstone.tables.log_turns import LoggedTurn, NotReplayable, decoded, turns_of

Body = dict[str, Any]

_ENDINGS = ("finish_reason", "stop_reason", "done_reason", "status")
_CUT = ("length", "max_tokens", "content_filter", "incomplete", "in_progress", "cancelled")
_OF_A_BODY = {"choices": list, "output": list, "content": list, "message": dict, "done": bool, "role": str}
_OF_NO_CHAT = frozenset({"data", "embedding", "embeddings", "results"})
_THOUGHT = re.compile(r"\s*<think>.*?</think>\s*", re.DOTALL)


def without_thought(text: str) -> str:
    return text[found.end() :] if (found := _THOUGHT.match(text)) else text


def _part(holder: Any, key: str) -> Body:
    """The object under a key, or the first of several."""
    found = next(iter(listed(holder.get(key))), None) if isinstance(holder, dict) else None
    return found if isinstance(found, dict) else {}


def is_a_body(value: Any) -> bool:
    """A reply in JSON may have a field called `message` or `content` too, so the types must fit."""
    return isinstance(value, dict) and any(isinstance(value.get(k), kind) for k, kind in _OF_A_BODY.items())


def _chunks(body: Any) -> list[Body] | None:
    """Returns a stream's chunks, from a list of them, from server-sent events or from Ollama's lines."""
    if isinstance(body, dict):
        return None if is_a_body(body) else _chunks(decoded(body.get("streamed_data") or body.get("chunks")))
    lines = body.split("\n") if isinstance(body, str) else listed(body)
    found = [decoded(line.removeprefix("data:")) if isinstance(line, str) else line for line in lines]
    chunks = [chunk for chunk in found if isinstance(chunk, dict)]
    is_stream = any(
        "done" in chunk or "choices" in chunk or chunk.get("type") in ("message_start", "response.created")
        for chunk in chunks
    )
    return chunks if is_stream else None


def _joined_deltas(chunks: list[Body]) -> Body:
    text, ending = "", None
    calls: dict[str, Body] = defaultdict(lambda: {"name": "", "arguments": ""})
    for choice in (choice for chunk in chunks if not (choice := _part(chunk, "choices")).get("index")):
        delta = _part(choice, "delta") or _part(choice, "message")
        text, ending = text + str(delta.get("content") or ""), choice.get("finish_reason") or ending
        for call in (call for call in listed(delta.get("tool_calls")) if isinstance(call, dict)):
            function, whole = _part(call, "function"), calls[str(call.get("index", call.get("id")))]
            whole["name"] = whole["name"] or function.get("name")
            whole["arguments"] += str(function.get("arguments") or "")
    message = {"content": text, "tool_calls": list(calls.values())}
    return {"choices": [{"message": message, "finish_reason": ending or "incomplete"}]}


def _joined_lines(chunks: list[Body]) -> Body:
    said = [_part(chunk, "message") or {"content": chunk.get("response")} for chunk in chunks]
    text = "".join(str(part.get("content") or "") for part in said)
    calls = [call for part in said for call in listed(part.get("tool_calls"))]
    return chunks[-1] | {"message": {"content": text, "tool_calls": calls}}


def _joined_blocks(chunks: list[Body]) -> Body:
    blocks: list[Body] = []
    ending = "incomplete"
    for chunk in chunks:
        if started := _part(chunk, "content_block"):
            blocks.append(started | {"input": ""})
        delta = _part(chunk, "delta")
        ending = delta.get("stop_reason") or ending
        for key, piece in (("text", "text"), ("input", "partial_json")):
            if blocks and delta.get(piece):
                blocks[-1][key] = f"{blocks[-1].get(key) or ''}{delta[piece]}"
    return {"content": blocks, "stop_reason": ending}


def _joined(chunks: list[Body]) -> Body:
    """A stream that does not say that it has ended was cut off."""
    if any(chunk.get("error") for chunk in chunks):
        raise NotReplayable("failed")
    if whole := [body for chunk in chunks if (body := _part(chunk, "response"))]:
        return whole[-1]
    if any("done" in chunk for chunk in chunks):
        return _joined_lines(chunks)
    return _joined_deltas(chunks) if any("choices" in chunk for chunk in chunks) else _joined_blocks(chunks)


def has_failed(holder: Body) -> bool:
    """Tells whether a record, its response or that one's body reports an error."""
    codes = (str(holder.get(key)) for key in ("status", "status_code", "statusCode", "response_status"))
    is_bad = any(re.fullmatch(r"[45][0-9][0-9]|-[0-9]|fail\w*|error", code, re.IGNORECASE) for code in codes)
    said = (holder.get(key) for key in ("error", "error_str", "errorMessage"))
    return is_bad or any(error and str(error).lower() not in ("false", "null", "none") for error in said)


def is_a_stream_or_body(value: Any) -> bool:
    return is_a_body(value) or _chunks(value) is not None


def _said(body: Body) -> list[Any]:
    """The entries of a chat that a body amounts to."""
    if choice := _part(body, "choices"):
        return [(_part(choice, "message") or {"content": choice.get("text")}) | {"role": "assistant"}]
    if isinstance(body.get("output"), list):
        return list(body["output"])
    if isinstance(body.get("message"), dict):
        return [body["message"] | {"role": "assistant"}]
    text = next((body[key] for key in ("content", "response", "text") if body.get(key)), None)
    return [body | {"role": "assistant", "content": text}]


def reply_in(response: Any) -> tuple[LoggedTurn, object]:
    """Returns the reply, and the model that the response names. A plain text is the reply itself."""
    body = decoded(response)
    if chunks := _chunks(body):
        body = chunks[0] | _joined(chunks) if "choices" in chunks[0] else _joined(chunks)
    if isinstance(body, dict) and has_failed(body):
        raise NotReplayable("failed")
    if not is_a_body(body) and isinstance(response, str):
        body = {"content": response}
    if not isinstance(body, dict):
        raise NotReplayable("unreadable" if body else "failed")
    if not is_a_body(body) and not _OF_NO_CHAT.isdisjoint(body):
        raise NotReplayable("no_chat")
    endings = [holder.get(key) for holder in (body, _part(body, "choices")) for key in _ENDINGS]
    if body.get("done") is False or any(ending in _CUT for ending in endings):
        raise NotReplayable("cut_off")
    said = turns_of(_said(body))
    text = without_thought("\n".join(turn.text for turn in said))
    reply = LoggedTurn("assistant", text if text.strip() else "", [c for turn in said for c in turn.calls])
    if not (reply.text or reply.calls):
        raise NotReplayable("failed")
    return reply, body.get("model")
