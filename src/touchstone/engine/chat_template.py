"""A model's own Jinja chat template, rendered as Hugging Face's transformers renders it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from jinja2 import Template

TOOL_CALL_TAG = "<tool_call>"

# Marks the assistant's text for training. An `if` in its place keeps the effect on the whitespace around it.
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*(?:end)?)generation(\s*[-+]?%\})")
_SPECIAL_TOKEN = re.compile(r"\s*(<[^<>\s]+>)")
_SAMPLE = "sample text"


class TemplateRefusal(Exception):
    """The template cannot be compiled, or does not take this conversation."""


@dataclass(frozen=True)
class ChatTemplate:
    source: str
    bos_token: str = ""
    eos_token: str = ""
    tokenizer_adds_bos: bool = False

    def render(self, messages: Sequence[Mapping[str, Any]], **variables: object) -> str:
        """The prompt for the assistant's next turn. `variables` are `tools` and the template's own."""
        given = {"bos_token": self.bos_token, "eos_token": self.eos_token, "add_generation_prompt": True}
        try:
            text = self._compiled.render(given | variables | {"messages": messages})
        except Exception as error:  # a template is a stranger's program, and can raise anything
            raise TemplateRefusal(str(error)) from error
        return text.removeprefix(self.bos_token) if self.tokenizer_adds_bos else text

    def check(self) -> None:
        """Raises TemplateRefusal unless a plain question reaches the model."""
        if _SAMPLE not in self.render([{"role": "user", "content": _SAMPLE}]):
            raise TemplateRefusal("it leaves out the user's text")

    @property
    def end_of_turn(self) -> str | None:
        """The token after an answer, which a file's end-of-text token need not be."""
        exchange = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": _SAMPLE}]
        after = self.render(exchange, add_generation_prompt=False).partition(_SAMPLE)[2]
        found = _SPECIAL_TOKEN.match(after)
        return found[1] if found else None

    @property
    def calls_tools_in_json(self) -> bool:
        """Whether a call is a JSON object in a <tool_call> tag, the one form that we have Ollama parse."""
        in_xml = "<function=" in self.source or "<arg_key>" in self.source
        return TOOL_CALL_TAG in self.source and not in_xml

    @cached_property
    def _compiled(self) -> "Template":
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        jinja.filters["tojson"] = _to_json
        jinja.globals |= {
            "raise_exception": _refuse,
            "strftime_now": lambda form: datetime.now().strftime(form),
        }
        return jinja.from_string(_GENERATION_TAG.sub(_as_condition, self.source))


def _as_condition(tag: re.Match[str]) -> str:
    return f"{tag[1]}{'if' if tag[1].endswith('end') else 'if true'}{tag[2]}"


def _to_json(value: object, ensure_ascii: bool = False, **options: Any) -> str:
    """Jinja's own filter sorts the keys and escapes HTML."""
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _refuse(message: str) -> NoReturn:
    raise TemplateRefusal(message)
