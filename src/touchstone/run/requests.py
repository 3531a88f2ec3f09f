"""What a run asks: the request of each planned answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from touchstone.bundle import Manifest, planned_keys
from touchstone.exchange import ChatMessage, ChatRequest, Image, Role
from touchstone.pack import Pack
from touchstone.pack.prompts import ResponseFormat
from touchstone.pack.turns import as_messages
from touchstone.records import AnswerKey

_EXAMPLE_ROLES: tuple[Role, Role] = ("user", "assistant")


@dataclass(frozen=True, slots=True)
class Requests:
    """Makes each request when it is wanted, so that a large run holds only their keys."""

    manifest: Manifest
    pack: Pack
    images: Mapping[str, Image]  # by their path in the pack

    def planned(self) -> list[AnswerKey]:
        return list(planned_keys(self.manifest, self.pack))

    @property
    def prompt_ids(self) -> list[str]:
        return self.manifest.only or list(self.pack.prompts)

    def knows(self, key: AnswerKey) -> bool:
        return key.variant in self.pack.variants and key.prompt_id in self.pack.prompts

    def of(self, key: AnswerKey) -> ChatRequest:
        prompt = self.pack.prompts[key.prompt_id]
        variant = self.pack.variants[key.variant]
        entry = self.manifest.model(key.model)
        # An app may know its task, and a classifier would be misled by a list of all labels in the text.
        *_, task = prompt.turns if entry.is_app else prompt.as_sent(variant.system_prompt)
        told = prompt.instructions(variant.system_prompt) if entry.is_app else ()
        messages = [ChatMessage("system", variant.system_prompt)] if variant.system_prompt else []
        messages += as_messages(prompt.before_task)
        shown = [
            ChatMessage(role, text)
            for example in variant.examples_for(prompt)
            for role, text in zip(_EXAMPLE_ROLES, (example.prompt, example.answer), strict=True)
        ]
        after_system = len(list(takewhile(lambda message: message.role == "system", messages)))
        messages[after_system:after_system] = shown
        messages.append(ChatMessage("user", task["content"], tuple(self.images[i] for i in prompt.images)))
        messages += as_messages(prompt.after_task, sum(len(message.tool_calls) for message in messages))
        choice = {"tool_choice": prompt.tool_choice} if prompt.tool_choice and prompt.tools else {}
        return ChatRequest(
            tuple(messages),
            self.manifest.sampling_for(entry, prompt, key.repeat) | choice,
            tools=tuple(prompt.tools),
            response_format=_as_sent(variant.format_for(prompt)),
            follow_ups=tuple(prompt.follow_ups),
            max_steps=prompt.max_steps,
            thinking=variant.thinking,
            told_apart="\n".join(filter(None, told)),
            has_examples=bool(shown),
        )


def _as_sent(wanted: ResponseFormat) -> dict[str, Any] | None:
    if isinstance(wanted, dict):
        return {"type": "json_schema", "json_schema": {"name": "answer", "schema": wanted}}
    return {"type": "json_object"} if wanted else None
