"""Assembles tool calls from a reply's deltas.

llama-server and vLLM send a call's arguments in fragments under its `index`, with the id and the name on
the first. Ollama and mlx-lm send each call whole, and some servers give every call the index 0, or none.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json

from touchstone.endpoint.http import count_in, dig, text_in
from touchstone.endpoint.reply import joined
from touchstone.exchange import ToolCall


@dataclass(slots=True)
class _OpenCall:
    id: str | None = None
    name: str = ""
    arguments: list[str] = field(default_factory=list)

    def is_followed_by(self, id_: str | None, name: str | None) -> bool:
        """Does a fragment under the same index begin another call?"""
        if not (name and self.name):
            return False
        if id_ and self.id:
            return id_ != self.id
        return any(self.arguments) and isinstance(_parsed(joined(self.arguments)), dict)


class ToolCallFragments:
    def __init__(self) -> None:
        self._calls: list[_OpenCall] = []
        self._by_index: dict[int | None, _OpenCall] = {}

    def add(self, fragments: list[dict[str, Any]]) -> None:
        for fragment in fragments:
            index, id_ = count_in(fragment, "index"), text_in(fragment, "id")
            name, arguments = text_in(fragment, "function", "name"), dig(fragment, "function", "arguments")
            if not isinstance(arguments, str):
                arguments = "" if arguments is None else json.dumps(arguments)
            call = self._by_index.get(index)
            if call is None or call.is_followed_by(id_, name):
                call = self._by_index[index] = _OpenCall()
                self._calls.append(call)
            call.id = call.id or id_
            if name and name != call.name:  # some servers repeat the name, and some split it
                call.name += name
            call.arguments.append(arguments)

    @property
    def texts(self) -> Iterator[str]:
        for call in self._calls:
            yield from (call.name, *call.arguments)

    def assembled(self) -> tuple[ToolCall, ...]:
        calls = (ToolCall(call.name, _parsed(joined(call.arguments)), call.id) for call in self._calls)
        return tuple(call for call in calls if call.name or call.arguments)


def _parsed(text: str) -> dict[str, Any] | str:
    """Broken JSON stays as it was sent: it is the model's result, and is never repaired."""
    try:
        arguments = from_json(text.strip() or "{}", allow_inf_nan=False)
    except ValueError:
        return text
    return arguments if isinstance(arguments, dict) else text
