"""Reads a reply's bytes as server-sent events, however they were split on the way."""

from collections.abc import Iterable
from typing import Any

from pydantic_core import from_json

from touchstone.endpoint.http import json_object, objects_in, text_in
from touchstone.endpoint.reply import Fault, TokenLogprobs
from touchstone.endpoint.tool_calls import ToolCallFragments

MOST_ANSWER_BYTES = 4 << 20
# JSON can spell one byte of text in six.
_MOST_UNPARSED_BYTES = 6 * MOST_ANSWER_BYTES + (1 << 16)
_IGNORED_LINES = (b":", b"event:", b"id:", b"retry:")
TOO_LARGE = "the answer passed the limit of 4 MB"


class Events:
    """Gathers the deltas of one reply, each with the time at which its last byte arrived."""

    def __init__(self) -> None:
        self.content: list[str] = []
        self.content_times: list[float] = []
        self.reasoning: list[str] = []
        self.tool_calls = ToolCallFragments()
        self.logprobs: list[TokenLogprobs] = []
        self.token_times: list[float] = []  # of every delta with content, reasoning or a tool call
        self.finish_reason: str | None = None
        self.finish_time: float | None = None
        self.last_time: float | None = None
        self.usage: Any = None
        self.timings: Any = None
        self.model: str | None = None
        self.fault: Fault | None = None
        self.streamed = False
        self.saw_loading = False
        self.drops_anonymous_reasoning = False
        self._stray = bytearray()  # lines that are no event: a whole JSON reply, or a proxy's complaint
        self._line = bytearray()
        self._data = b""

    def feed(self, pieces: Iterable[tuple[float, bytes]]) -> None:
        for at, piece in pieces:
            *lines, rest = piece.split(b"\n")
            if lines and self._line:
                lines[0] = bytes(self._line) + lines[0]
                self._line.clear()
            for line in lines:
                if line or self._data:
                    self._read_line(line, at)
            self._line += rest
            self.last_time = at
        unparsed = len(self._line) + len(self._data) + len(self._stray)
        if unparsed > _MOST_UNPARSED_BYTES:
            self.fault = Fault("too_large", TOO_LARGE)
        self._check_size()

    @property
    def unparsed(self) -> bytes:
        return bytes(self._stray + self._line)

    def close(self) -> None:
        at = self.last_time or 0.0
        last_line, self._line = bytes(self._line), bytearray()
        if last_line:
            self._read_line(last_line, at)
        if not self.streamed and (whole := json_object(self.unparsed)) is not None:
            self._read_event(whole, at, "message")
        self._check_size()

    def _check_size(self) -> None:
        if any(
            len("".join(parts).encode(errors="replace")) > MOST_ANSWER_BYTES
            for parts in (self.content, self.reasoning, self.tool_calls.texts)
        ):
            self.fault = Fault("too_large", TOO_LARGE)

    def _read_line(self, line: bytes, at: float) -> None:
        if line.startswith(b"data:"):
            self.streamed = True
            data = self._data + line[5:]
            try:
                event = from_json(data)
            except ValueError:
                event = json_object(data)  # which also takes half a surrogate pair, or broken UTF-8
            # An event may go on in the next line.
            self._data = b"" if event is not None or data.strip() in (b"[DONE]", b"") else data + b"\n"
            if type(event) is dict:
                self._read_event(event, at, "delta")
        elif not line.strip():
            if self._data:
                detail = self._data.decode(errors="replace")
                self.fault = self.fault or Fault("stream_error", f"unreadable event in the stream: {detail}")
            self._data = b""
        elif line.startswith(b"error:"):
            self.fault = Fault.from_reply(json_object(line[6:]) or line[6:].decode(errors="replace"), None)
        elif not line.startswith(_IGNORED_LINES):
            self._stray += line + b"\n"

    def _read_event(self, event: dict[str, Any], at: float, part: str) -> None:
        if event.get("error") or event.get("object") == "error":
            self.fault = self.fault or Fault.from_reply(event, None)
        if self.model is None:
            self.model = text_in(event, "model")
        self.usage = event.get("usage") or self.usage
        self.timings = event.get("timings") or self.timings
        choices = event.get("choices")
        if type(choices) is not list or not choices or type(choice := choices[0]) is not dict:
            return
        if type(delta := choice.get(part)) is dict:
            self._read_delta(delta, at, event)
        if logprobs := choice.get("logprobs"):
            self.logprobs += map(_token_logprobs, objects_in(logprobs, "content"))
        if (reason := choice.get("finish_reason")) and (reason := text_in(reason)):
            self.finish_reason, self.finish_time = reason, at
        if choice.get("error") or reason in ("error", "abort"):
            self.fault = self.fault or Fault.from_reply(choice.get("error") or reason, None)

    def _read_delta(self, delta: dict[str, Any], at: float, event: dict[str, Any]) -> None:
        content = delta.get("content") or delta.get("refusal")
        thought = delta.get("reasoning_content") or delta.get("reasoning")
        if thought and self.drops_anonymous_reasoning and not (event.get("id") or event.get("model")):
            self.saw_loading = True
            return
        if type(content) is list:  # typed parts, as Mistral sends them
            parts = objects_in(content)
            thought = thought or "".join(
                text_in(p, "text") or "" for t in parts for p in objects_in(t, "thinking")
            )
            content = "".join(text_in(part, "text") or "" for part in parts)
        if content:
            self.content.append(str(content))
            self.content_times.append(at)
        if thought:
            self.reasoning.append(str(thought))
        if calls := delta.get("tool_calls"):
            self.tool_calls.add(objects_in(calls))
        if content or thought or calls:
            self.token_times.append(at)


def _token_logprobs(entry: dict[str, Any]) -> TokenLogprobs:
    top = (
        (text_in(option, "token") or "", float(logprob))
        for option in objects_in(entry, "top_logprobs")
        if isinstance(logprob := option.get("logprob"), int | float) and -1e300 < logprob < 1  # so no NaN
    )
    return TokenLogprobs(text_in(entry, "token") or "", tuple(top))
