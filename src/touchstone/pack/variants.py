"""Writes system prompts and recipes into a pack's text as variants, so that a run's pack is all of it."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from touchstone.documents import decode, read_bytes
from touchstone.errors import Refused
from touchstone.pack.loading import parse_pack
from touchstone.pack.model import Pack
from touchstone.pack.prompts import Variant
from touchstone.pack.rewriting import Bare, rewrite, values_of
from touchstone.progress import Progress


def read_system_prompts(files: Sequence[Path], progress: Progress) -> dict[str, str]:
    """Returns each file's text by its variant's id, which is the file's name without its extension."""
    prompts: dict[str, str] = {}
    for file in files:
        data = read_bytes(file)
        try:
            text, warnings = decode(data, file)
        except Refused as refusal:  # whose remedy does not help with a Word file
            raise Refused("run.system_prompt_not_text", file=file) from refusal
        for warning in warnings:
            progress.note(warning)
        if not (text := re.sub(r"\r\n?", "\n", text).strip()):
            raise Refused("run.empty_system_prompt", file=file)
        if prompts.setdefault(file.stem, text) != text:
            raise Refused("run.variant_taken", name=file.stem)
    return prompts


def with_system_prompts(pack: Pack, prompts: Mapping[str, str]) -> Pack:
    """A variant of the same id gets the new system prompt."""
    variants = {id_: as_written(variant) for id_, variant in pack.variants.items()}
    for id_, text in prompts.items():
        variants[id_] = variants.get(id_, {"id": id_}) | {"system_prompt": text}
    return with_variants(pack, list(variants.values()))


def as_written(variant: Variant) -> dict[str, Any]:
    return {"id": variant.id, "system_prompt": variant.system_prompt} | variant.model_dump(
        exclude_defaults=True
    )


def with_variants(pack: Pack, variants: list[dict[str, Any]], **keys: object) -> Pack:
    """The pack with these variants and other keys. The rest of its text stays as it was written."""
    if variants != [as_written(variant) for variant in pack.prompt_variants]:
        keys["prompt_variants"] = variants
    if not keys:
        return pack
    try:
        return parse_pack(rewrite(pack.text, values_of(pack.text) | _as_yaml_reads(keys)), pack.source)
    except Refused as refusal:  # such as a file's name that is too long for an id
        raise Refused("run.cannot_add_variants", pack=pack.source, cause=refusal.message) from refusal


def _as_yaml_reads(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_yaml_reads(part) for name, part in value.items()}
    if isinstance(value, list):
        return list(map(_as_yaml_reads, value))
    return Bare(json.dumps(value)) if isinstance(value, int | float) else value
