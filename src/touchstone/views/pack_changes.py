"""How a pack's file differs from the pack that a run stored."""

from collections.abc import Collection, Mapping

from touchstone.i18n import Message
from touchstone.pack import Pack

_MOST_NAMED = 20


def _named(key: str, ids: list[str]) -> list[Message]:
    names = [*ids[:_MOST_NAMED], "…"] if len(ids) > _MOST_NAMED else ids
    return [Message(key, names=names, n=len(ids))] if ids else []


def _differing(a: Mapping[str, object], b: Mapping[str, object]) -> list[str]:
    return [name for name in {**a, **b} if a.get(name) != b.get(name)]


def changes_between(stored: Pack, now: Pack, added_variants: Collection[str] = ()) -> list[Message]:
    """`added_variants` were written into the stored pack by a flag, and never stood in the file."""
    if stored.sha256 == now.sha256:
        return []
    before, after = ({id_: p.model_dump() for id_, p in pack.prompts.items()} for pack in (stored, now))
    variants = [id_ for id_ in _differing(stored.variants, now.variants) if id_ not in added_variants]
    settings = [pack.model_dump(exclude={"categories", "prompt_variants"}) for pack in (stored, now)]
    changes = [
        *_named(
            "rubric.prompts_changed",
            [id_ for id_ in _differing(before, after) if id_ in before and id_ in after],
        ),
        *_named("rubric.prompts_added", [id_ for id_ in after if id_ not in before]),
        *_named("rubric.prompts_removed", [id_ for id_ in before if id_ not in after]),
        *_named("rubric.variants_changed", variants),
        *_named("rubric.settings_changed", _differing(*settings)),
    ]
    return changes or ([] if added_variants else [Message("rubric.layout_changed")])
