"""What was said before a run: the turns of a conversation, and the answers that a table or a log gives."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from touchstone.documents import Id, Invalid, Items, JsonObject, Section
from touchstone.exchange import ChatMessage, ToolCall
from touchstone.pack.tools import ResultText


class MadeCall(Section):
    """A tool call that was made, and what it got back."""

    name: Id
    arguments: JsonObject = Field(default_factory=dict)
    result: ResultText | None = None

    @property
    def call(self) -> ToolCall:
        return ToolCall(self.name, self.arguments)

    def __str__(self) -> str:
        made = f"{self.name} {self.call.arguments_text}"
        return made if self.result is None else f"{made} → {self.result}"


class PromptTurn(Section):
    """One message of a conversation. An assistant's may hold tool calls with their results."""

    role: Literal["system", "user", "assistant"]
    content: str = ""
    calls: Items[MadeCall] = Field(default_factory=list)

    @model_validator(mode="after")
    def _can_be_sent(self) -> Self:
        if not (self.content.strip() or self.calls):
            raise Invalid("pack.empty_turn")
        if self.calls and (self.role != "assistant" or any(call.result is None for call in self.calls)):
            raise Invalid("pack.calls_of_a_turn", at=("calls",))
        return self

    @property
    def text(self) -> str:
        """The turn as a reader or a judge is shown it."""
        return "\n".join(filter(None, (self.content, *map(str, self.calls))))


class GivenAnswer(Section):
    """An answer that exists already. It competes, and is never sent."""

    shorthand: ClassVar[str | None] = "text"

    text: str = ""
    calls: Items[MadeCall] = Field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.calls)


def as_messages(turns: Iterable[PromptTurn], first_call: int = 0) -> Iterator[ChatMessage]:
    """Each result follows its call as a message of its own. The calls are numbered from `first_call`."""
    # Mistral's templates take only ids of nine letters and digits.
    ids = (f"made{number:05}" for number in count(first_call))
    for turn in turns:
        calls = tuple(ToolCall(made.name, made.arguments, next(ids), made.result) for made in turn.calls)
        yield ChatMessage(turn.role, turn.content, tool_calls=calls)
        yield from (ChatMessage("tool", call.result or "", tool_call_id=call.id) for call in calls)
