"""The form of request that a judge's server accepts, learnt from its refusals."""

import json
import re
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from touchstone.config import JudgeConfig
from touchstone.endpoint import Fault, Reply, Server
from touchstone.exchange import ChatMessage

SEED = 42
TOP_LOGPROBS = 20
_FORMAT_WORDS = ("response_format", "json_schema", "json_object", "schema", "grammar", "maxlength")
_HINTS = {
    "reasoning_effort": ("reasoning", "think"),
    "response_format": _FORMAT_WORDS,
    "logprobs": ("logprob", "log prob"),
}
_FORMATS = ("schema", "schema_without_lengths", "object", "none")
# A chat template's own complaints, which llama-server passes on as a 500.
_NO_SYSTEM_ROLE = re.compile(
    r"system (role|message|prompt|instruction)|roles must alternate|only user and assistant"
    r"|developer instruction|role.{0,40}\bsystem\b",
    re.IGNORECASE,
)


class Schema(NamedTuple):
    name: str
    schema: dict[str, Any]


def _without_lengths(schema: dict[str, Any]) -> dict[str, Any]:
    lean: dict[str, Any] = json.loads(
        json.dumps(schema),
        object_hook=lambda node: {"type": "string"} if node.get("type") == "string" else node,
    )
    return lean


class Dialect:
    def __init__(self, server: Server, model: str, config: JudgeConfig) -> None:
        self._model = model
        self._thinking = server.without_thinking() if config.suppress_thinking else {}
        sampling = {} if config.temperature is None else {"temperature": config.temperature}
        self._optional: dict[str, Any] = {**sampling, "seed": SEED, **self._thinking}
        self._cap_name = "max_tokens"
        self._format = 0
        self._top_logprobs = TOP_LOGPROBS
        self._takes_system_role = True
        self._is_ollama = server.engine == "ollama"
        self._schema_needs_thinking = False
        self._turn = threading.Lock()

    def messages(self, request: Sequence[ChatMessage]) -> list[dict[str, Any]]:
        """As they are sent."""
        if not self._takes_system_role and request[0].role == "system":
            system, first, *rest = request
            request = [replace(first, text=f"{system.text}\n\n{first.text}"), *rest]
        return [message.as_sent() for message in request]

    def body(
        self, request: Sequence[ChatMessage], schema: Schema | None, max_tokens: int | None
    ) -> dict[str, Any]:
        """Without a schema the reply is to be one word, and its probabilities are asked for."""
        with self._turn:
            body = {"model": self._model, "messages": self.messages(request), "stream": False}
            body |= self._optional | ({self._cap_name: max_tokens} if max_tokens else {})
            if schema is None:
                wanted = {"logprobs": True, "top_logprobs": self._top_logprobs}
                return body | wanted if self._top_logprobs else body
            if self._schema_needs_thinking:
                body.pop("reasoning_effort", None)
            if (form := _FORMATS[self._format]) == "object":
                body["response_format"] = {"type": "json_object"}
            elif form != "none":
                sent = schema.schema if form == "schema" else _without_lengths(schema.schema)
                body["response_format"] = {
                    "type": "json_schema",
                    "json_schema": {"name": schema.name, "strict": True, "schema": sent},
                }
            return body

    def adapt(self, sent: dict[str, Any], reply: Reply) -> bool:
        """Gives up what the server objects to. False if there is nothing to give up."""
        if reply.fault is None:
            return self._notice_dropped_schema(sent, reply)
        if sent["messages"][0]["role"] == "system" and _NO_SYSTEM_ROLE.search(reply.fault.detail):
            self._takes_system_role = False
            return True
        if reply.fault.kind != "http" or reply.fault.status not in (400, 422):
            return False
        refused = self._refused_fields(sent, reply.fault)
        with self._turn:
            for name in refused:
                if name == "max_tokens":
                    self._cap_name = "max_completion_tokens"
                elif name == "response_format":
                    self._format = max(self._format, _format_of(sent[name]) + 1)
                elif name == "logprobs":  # some services allow five at most
                    self._top_logprobs = 5 if sent["top_logprobs"] == TOP_LOGPROBS else 0
                else:
                    self._optional.pop(name, None)
        return bool(refused)

    def _notice_dropped_schema(self, sent: dict[str, Any], reply: Reply) -> bool:
        """Ollama 0.24 ignores the schema while a thinking model's thinking is off (ollama/ollama#14645)."""
        at_risk = self._is_ollama and "response_format" in sent and "reasoning_effort" in sent
        if at_risk and reply.text.strip() and "{" not in reply.text:
            self._schema_needs_thinking = True
            return True
        return False

    def _refused_fields(self, sent: dict[str, Any], fault: Fault) -> list[str]:
        dispensable = ("max_tokens", "response_format", "temperature", "seed", "logprobs", *self._thinking)
        fields, complaint = [name for name in sent if name in dispensable], fault.detail.lower()
        param = (fault.param or "").partition(".")[0].removeprefix("top_")
        return (
            [name for name in fields if name == param]
            or [name for name in fields if any(word in complaint for word in _HINTS.get(name, (name,)))]
            # A refusal that names nothing is most likely about the fields that few servers know.
            or [name for name in fields if name in self._thinking]
            or [name for name in fields if name == "logprobs"]
        )


def _format_of(response_format: dict[str, Any]) -> int:
    if response_format["type"] == "json_object":
        return _FORMATS.index("object")
    schema = response_format["json_schema"]["schema"]
    return _FORMATS.index("schema_without_lengths" if schema == _without_lengths(schema) else "schema")
