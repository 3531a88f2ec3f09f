"""Calls to the judge: within its context, with backoff, a second try and a breaker."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from touchstone.config import JudgeConfig
from touchstone.endpoint import Fault, Reply, Server
from touchstone.endpoint.context import most_prompt_tokens
from touchstone.errors import Refused, TouchstoneError, WorkFailed
from touchstone.judge.dialect import Dialect
from touchstone.judge.replies import Unreadable

Value = TypeVar("Value")
Request = list[dict[str, str]]

_WAITS_S = {"busy": (1.0, 2.0, 4.0, 8.0, 16.0), "broken": (0.5, 1.0, 2.0)}
_LONGEST_WAIT_S = 120
_MOST_TOKENS_GROWTH = 4
_CAP_AFTER_CUT = 4096  # where the server's own default cap cut the first try
_SECOND_TRY_TOKENS = 60


@dataclass(slots=True)
class Reading(Generic[Value]):
    """What came of asking. Without a `value`, `reason` is "unreadable", "too_long" or "judge_failed"."""

    request: Request | None = None
    value: Value | None = None
    replies: list[str] = field(default_factory=list)
    reason: str | None = None
    error: str | None = None
    fault: Unreadable | None = None

    @property
    def transcript(self) -> dict[str, Any]:
        """The fields that every judge's row has."""
        return {
            "ts": time.time(),
            "request": self.request,
            "raw_reply": self.replies[-1] if self.replies else None,
            "rejected_replies": tuple(self.replies[:-1]),
            "error": self.error,
        }


class JudgeClient:
    def __init__(self, server: Server, model: str, config: JudgeConfig) -> None:
        self.server, self.model, self.config = server, model, config
        self.context_tokens = config.context_tokens
        self.stopped: TouchstoneError | None = None  # set once further calls are pointless
        self._dialect = Dialect(server, model, config)
        self._failures = 0
        self._ever_answered = False

    @property
    def name(self) -> str:
        return self.config.model

    def learn_context(self, told_tokens: int | None) -> None:
        self.context_tokens = min(filter(None, (self.context_tokens, told_tokens)), default=None)

    def budget_tokens(self, reply_tokens: int) -> int | None:
        """How long a request may be if its reply and a second try are to fit too."""
        if not self.context_tokens:
            return None
        reserved = max(reply_tokens, self.config.max_tokens or 0) + _SECOND_TRY_TOKENS
        return self.context_tokens - min(reserved, self.context_tokens // 2)

    def read(
        self,
        request: Request,
        name: str,
        schema: dict[str, Any],
        parse: Callable[[str, bool], Value],
        tries: int = 2,
    ) -> Reading[Value]:
        """`parse` gets the reply and whether it was cut off."""
        reading: Reading[Value] = Reading(request)
        max_tokens, sent = self.config.max_tokens, request
        for _ in range(tries):
            reading.request = sent
            reply = self._call(sent, name, schema, max_tokens)
            if fault := self._fault_of(sent, reply):
                reading.reason = "too_long" if fault.kind == "context" else "judge_failed"
                reading.error = fault.detail
                return reading
            reading.replies.append(_as_sent(reply))
            cut_off = reply.finish_reason in ("length", None)
            try:
                # Some servers file schema-bound output under reasoning.
                only_json = (
                    not reply.text.strip() and not cut_off and reply.reasoning.lstrip().startswith("{")
                )
                reading.value = parse(reply.reasoning if only_json else reply.text, cut_off)
            except Unreadable as fault_found:
                reading.reason, reading.error, reading.fault = "unreadable", str(fault_found), fault_found
                sent = _with_fault_named(request, fault_found)
                max_tokens = (
                    self._larger_cap(sent, max_tokens) if reply.finish_reason == "length" else max_tokens
                )
            else:
                reading.reason = reading.error = reading.fault = None
                break
        return reading

    def _larger_cap(self, request: Request, max_tokens: int | None) -> int:
        wanted = max_tokens * _MOST_TOKENS_GROWTH if max_tokens else _CAP_AFTER_CUT
        room = self.context_tokens - most_prompt_tokens(request) if self.context_tokens else wanted
        return max(min(wanted, room), max_tokens or 1)

    def _call(self, request: Request, name: str, schema: dict[str, Any], max_tokens: int | None) -> Reply:
        waited = 0
        while True:
            body = self._dialect.body(request, name, schema, max_tokens)
            reply = self.server.chat(body, self.config.call_timeout_s)
            if reply.fault is None or self.stopped:
                return reply
            if not self._dialect.adapt(body, reply.fault):
                if (wait_s := _wait_s(reply.fault, waited)) is None:
                    return reply
                time.sleep(wait_s)
                waited += 1

    def _fault_of(self, request: Request, reply: Reply) -> Fault | None:
        fault = reply.fault
        if fault and fault.kind == "incomplete" and reply.text.strip():
            fault = None  # Ollama stops a padded reply with no reason; the parser takes only a whole object
        if not fault and self.server.cut_the_prompt(self.model, request, reply, self.context_tokens):
            fault = Fault("context", f"the server cut the request to {reply.prompt_tokens} tokens")
        if fault is None:
            self._failures, self._ever_answered = 0, True
        elif fault.kind == "context":
            self.learn_context(fault.context_tokens)
        else:
            self._count_failure(fault)
        return fault

    def _count_failure(self, fault: Fault) -> None:
        self._failures += 1
        if fault.kind == "wrong_model" or fault.status in (401, 402, 403):
            kind = WorkFailed if self._ever_answered else Refused
            self.stopped = kind("judge.refused", judge=self.name, detail=fault.detail)
        elif 0 < self.config.max_consecutive_failures <= self._failures:
            self.stopped = WorkFailed("judge.breaker", judge=self.name, n=self._failures, detail=fault.detail)


def _wait_s(fault: Fault, waited: int) -> float | None:
    status = fault.status or 0
    if fault.kind == "context" or not (status in (408, 409, 429) or 500 <= status < 600):
        return None
    waits = _WAITS_S["busy" if status == 429 else "broken"]
    if waited >= len(waits) or (fault.retry_after_s or 0) > _LONGEST_WAIT_S:
        return None
    return waits[waited] if fault.retry_after_s is None else fault.retry_after_s


def _as_sent(reply: Reply) -> str:
    if reply.raw_text is not None or not reply.reasoning:
        return reply.raw_text or reply.text
    return f"<think>{reply.reasoning}</think>\n{reply.text}"


def _with_fault_named(request: Request, fault: Unreadable) -> Request:
    *earlier, last = request
    note = (
        f"\n\nYour last reply could not be used: {fault}. Reply again, briefly, with the JSON object alone."
    )
    return [*earlier, {**last, "content": last["content"] + note}]
