"""The request fields that a judge's server accepts, learnt from its refusals."""

import json
import threading
from typing import Any

from touchstone.config import JudgeConfig
from touchstone.endpoint import Fault, Messages, Server

SEED = 42
_FORMAT_WORDS = ("response_format", "json_schema", "json_object", "schema", "grammar", "maxlength")
_HINTS = {"reasoning_effort": ("reasoning", "think"), "response_format": _FORMAT_WORDS}
_FORMATS = ("schema", "schema_without_lengths", "object", "none")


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
        self._turn = threading.Lock()

    def body(
        self, messages: Messages, name: str, schema: dict[str, Any], max_tokens: int | None
    ) -> dict[str, Any]:
        with self._turn:
            body = {"model": self._model, "messages": messages, "stream": False, **self._optional}
            if max_tokens:
                body[self._cap_name] = max_tokens
            if (form := _FORMATS[self._format]) == "object":
                body["response_format"] = {"type": "json_object"}
            elif form != "none":
                sent = schema if form == "schema" else _without_lengths(schema)
                body["response_format"] = {
                    "type": "json_schema",
                    "json_schema": {"name": name, "strict": True, "schema": sent},
                }
            return body

    def adapt(self, sent: dict[str, Any], fault: Fault) -> bool:
        """Gives up the field that the server objects to. False if there is none to give up."""
        if fault.kind != "http" or fault.status not in (400, 422):
            return False
        fields = [
            name
            for name in sent
            if name in ("max_tokens", "response_format", "temperature", "seed", *self._thinking)
        ]
        complaint = fault.detail.lower()
        named = [name for name in fields if name == (fault.param or "").partition(".")[0]]
        named = named or [
            name for name in fields if any(word in complaint for word in _HINTS.get(name, (name,)))
        ]
        # A refusal that names nothing is most likely about the fields that no standard knows.
        named = named or [name for name in fields if name in self._thinking]
        with self._turn:
            for name in named:
                if name == "max_tokens":
                    self._cap_name = "max_completion_tokens"
                elif name == "response_format":
                    self._format = max(self._format, _format_of(sent[name]) + 1)
                else:
                    self._optional.pop(name, None)
        return bool(named)


def _format_of(response_format: dict[str, Any]) -> int:
    if response_format["type"] == "json_object":
        return _FORMATS.index("object")
    schema = response_format["json_schema"]["schema"]
    return _FORMATS.index("schema_without_lengths" if schema == _without_lengths(schema) else "schema")
