"""What a model is sent: prompts in categories, under a variant's system prompt."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from touchstone.documents import Id, Invalid, Items, Plain, Section, Text, as_list
from touchstone.pack.checks import Check

MAX_REPEATS = 1000

Flags = Annotated[Items[Text], BeforeValidator(as_list)]


class Variant(Section):
    """A system prompt, or null for none."""

    id: Id
    system_prompt: str | None = None

    @field_validator("system_prompt", mode="before")
    @classmethod
    def _none_is_not_a_prompt(cls, value: Any) -> Any:
        is_none = isinstance(value, Plain) and value.lower() == "none"
        return None if is_none or value == "" else value


class Turn(Section):
    """One message of a conversation."""

    role: Literal["system", "user", "assistant"]
    content: Text


class Prompt(Section):
    """One task: `prompt`, or `messages` that end with the user's, or earlier `messages` and then `prompt`."""

    id: Id
    title: str = ""
    prompt: Text | None = None
    messages: Items[Turn] = Field(default_factory=list)
    tests: str = ""
    green_flags: Flags = Field(default_factory=list)
    red_flags: Flags = Field(default_factory=list)
    reference: str | None = None
    checks: Items[Check] = Field(default_factory=list)
    safety_critical: bool = False
    format_strict: bool = False
    repeats: int = Field(default=1, ge=1, le=MAX_REPEATS)
    max_tokens: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _ends_with_the_user(self) -> Self:
        if self.prompt is None:
            if not self.messages:
                raise Invalid("pack.no_prompt", name=self.id)
            if self.messages[-1].role != "user":
                raise Invalid("pack.last_turn", at=("messages", len(self.messages) - 1), name=self.id)
        return self

    @property
    def turns(self) -> list[dict[str, str]]:
        """The conversation to send, without the variant's system prompt."""
        turns = [{"role": turn.role, "content": turn.content} for turn in self.messages]
        return turns if self.prompt is None else [*turns, {"role": "user", "content": self.prompt}]

    @property
    def task(self) -> str:
        """The user's last turn."""
        return self.messages[-1].content if self.prompt is None else self.prompt


class Category(Section):
    """A group of prompts, which results are broken down by."""

    id: Id
    name: str = Field(default_factory=lambda fields: fields.get("id", ""))
    prompts: Items[Prompt] = Field(min_length=1)
