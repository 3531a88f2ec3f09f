"""What would give a stored run another meaning, in words that name the difference."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from touchstone.bundle import ModelEntry
from touchstone.errors import Refused
from touchstone.i18n import Message
from touchstone.pack import Pack

_IDS_SHOWN = 8
_VALUE_CHARS = 80


def refuse_another_meaning(
    bundle_dir: Path, changes: Sequence[Message], flags: Sequence[object] = ()
) -> None:
    """`flags` are those that the command for a new run needs to make these changes."""
    if changes:
        command = shlex.join(map(str, ["touchstone", "eval", "--from", bundle_dir, *flags]))
        raise Refused("run.resume_would_change", changes=list(changes), command=command)


def changed(what: object, old: object, new: object) -> list[Message]:
    if old == new:
        return []
    if isinstance(old, list) and isinstance(new, list):
        return [Message("run.changed_choice", what=what)]
    old, new = (json.dumps(value, ensure_ascii=False)[:_VALUE_CHARS] for value in (old, new))
    return [Message("run.changed_value", what=what, old=old, new=new)]


def weights_changes(entry: ModelEntry, told: Mapping[str, object]) -> list[Message]:
    """Only what the server told both times can differ."""
    before = ({"quant": entry.quant} if entry.quant_detected and entry.quant else {}) | entry.weights
    return [
        change
        for name in before
        if name in told
        for change in changed(
            Message("run.weights_of", model=entry.label, fact=name), before[name], told[name]
        )
    ]


def pack_changes(old: Pack, new: Pack) -> Iterator[Message]:
    """Comments and layout are no change."""
    if old.sha256 == new.sha256:
        return
    if old.id != new.id:
        yield from changed("--pack", old.id, new.id)
        return
    for name, value in old.sampling:
        yield from changed(name, value, getattr(new.sampling, name))
    yield from _by_id("variants", old.variants, new.variants)
    yield from _by_id(
        "prompts", *({i: (p.category_of[i].id, p.prompts[i]) for i in p.prompts} for p in (old, new))
    )
    rest = {"sampling": True, "prompt_variants": True, "categories": {"__all__": {"prompts"}}}
    before, after = (pack.model_dump(exclude=rest) for pack in (old, new))  # type: ignore[arg-type]
    if keys := [key for key in before if before[key] != after[key]]:
        yield Message("run.changed_keys", names=keys)


def _by_id(kind: str, old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[Message]:
    if ids := [id_ for id_ in {**old, **new} if old.get(id_) != new.get(id_)]:
        shown = ids if len(ids) <= _IDS_SHOWN else [*ids[:_IDS_SHOWN], "…"]
        yield Message(f"run.changed_{kind}", names=shown, n=len(ids))
