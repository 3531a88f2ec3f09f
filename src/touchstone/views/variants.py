"""How a variant asks, in a line, in full and as JSON. Every view takes its description from here."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from touchstone.analysis import Cell
from touchstone.i18n import t
from touchstone.pack import Prompt
from touchstone.pack.prompts import ResponseFormat, Variant


def variants_of(cells: Iterable[Cell]) -> list[Variant]:
    """Those that the cells were asked under, where the pack is known."""
    return list({cell.variant: cell.asked_as for cell in cells if cell.asked_as}.values())


def as_applied(variant: Variant, prompt: Prompt) -> Variant:
    """The variant as this prompt got it: without the prompt as an example, and with its own constraint."""
    wanted = None if prompt.response_format else variant.response_format
    return variant.model_copy(update={"examples": variant.examples_for(prompt), "response_format": wanted})


def _constraint(wanted: ResponseFormat) -> str:
    if not isinstance(wanted, dict):
        return t("variant.json")
    values = wanted.get("enum")
    return t("variant.one_of", n=len(values)) if isinstance(values, list) else t("variant.schema")


def _thinking(variant: Variant) -> list[str]:
    return [] if variant.thinking is None else [t(f"variant.thinking_{'on' if variant.thinking else 'off'}")]


def recipe_parts(variant: Variant | None) -> list[str]:
    """What it sets beside its system prompt, each in a few words."""
    if variant is None:
        return []
    examples = [t("variant.examples", n=len(variant.examples))] if variant.examples else []
    constraint = [_constraint(variant.response_format)] if variant.response_format else []
    return [*examples, *constraint, *_thinking(variant)]


def recipe_line(variant: Variant | None) -> str:
    return ", ".join(recipe_parts(variant))


def recipe_details(variant: Variant) -> Iterator[tuple[str, str]]:
    """Each of those parts, with its whole text if it has one."""
    if variant.examples:
        pairs = (f"{example.prompt.strip()}\n→ {example.answer.strip()}" for example in variant.examples)
        yield t("variant.examples", n=len(variant.examples)), "\n\n".join(pairs)
    if wanted := variant.response_format:
        yield _constraint(wanted), "" if wanted == "json" else json.dumps(wanted, ensure_ascii=False)
    yield from ((words, "") for words in _thinking(variant))


def variant_text(variant: Variant | None) -> str:
    """All of it as one text. For a variant that is no recipe, that is just its system prompt."""
    if variant is None:
        return ""
    details = (f"[{words}]\n{text}".rstrip() for words, text in recipe_details(variant))
    return "\n\n".join(filter(None, (variant.system_prompt, *details)))


def variant_json(variant: Variant | None) -> dict[str, Any] | None:
    return variant.model_dump(include=set(Variant.model_fields) - {"id"}) if variant else None
