"""What would give a stored run another meaning, in words that name each difference."""

import json
from collections.abc import Iterator

from touchstone.bundle import Manifest
from touchstone.config import ModelConfig
from touchstone.contenders.base import Identity
from touchstone.contenders.kinds import contender_of
from touchstone.i18n import Message
from touchstone.pack import Pack
from touchstone.redaction import without_secrets
from touchstone.run.requests import Requests
from touchstone.run.spec import SETTINGS, EvalSpec

_IDS_SHOWN = 8
_VALUE_CHARS = 80


def resume_changes(spec: EvalSpec, stored: Requests, wanted: Requests) -> Iterator[Message]:
    """How `wanted`, which `--from` would make of the spec, differs from the stored run."""
    yield from _pack_changes(stored.pack, wanted.pack)
    in_both = [name for name in stored.images if name in wanted.images]
    if names := [name for name in in_both if stored.images[name].sha256 != wanted.images[name].sha256]:
        yield Message("run.changed_images", names=names, n=len(names))
    for name in spec.settings:
        if not (setting := SETTINGS[name]).may_change:
            what = name if setting.sampling else setting.flag
            yield from _changed(what, _effect_of(name, stored), _effect_of(name, wanted))
    for model in spec.choice.config.models if spec.choice.config else ():
        yield from _model_changes(model, stored.manifest)


def identity_changes(label: str, before: Identity, now: Identity) -> list[Message]:
    return [
        change
        for part, fact, old, new in before.differences(now)
        for change in _changed(Message(f"run.{part}_of", model=label, name=fact), old, new)
    ]


def _effect_of(setting: str, requests: Requests) -> object:
    """A flag that only repeats what the run does anyway changes nothing."""
    if setting in ("only", "limit"):
        return requests.prompt_ids
    manifest = requests.manifest
    return manifest.sampling.get(setting) if SETTINGS[setting].sampling else getattr(manifest, setting)


def _model_changes(model: ModelConfig, manifest: Manifest) -> Iterator[Message]:
    """Only what a config states counts. One that just moves a model to another server states nothing."""
    if (entry := next((entry for entry in manifest.models if entry.label == model.label), None)) is None:
        return
    before = manifest.sampling | entry.sampling | entry.model_dump(exclude={"sampling"})
    stated = model.sampling.model_dump(exclude_unset=True)
    stated |= model.model_dump(include={"reasoning_headroom_tokens"}, exclude_unset=True)
    if model.extra_body:
        stated["extra_body"] = without_secrets(model.extra_body, [], entry.extra_body)
    for name, value in stated.items():
        yield from _changed(Message("run.setting_of", model=entry.label, name=name), before.get(name), value)
    if bool(model.http) != bool(entry.http) and not manifest.imported:
        what = Message("run.setting_of", model=entry.label, name="http")
        yield from _changed(what, entry.http and entry.url, model.http and model.http.url)
        return
    contender = contender_of(entry)
    # In an imported run it is the config that says which model is behind a label.
    who = contender.stated_by(model) | ({"id": entry.id} if manifest.imported else {})
    configured = contender_of(entry.model_copy(update=who))
    yield from identity_changes(entry.label, contender.identity, configured.identity)


def _changed(what: object, old: object, new: object) -> list[Message]:
    if old == new:
        return []
    if isinstance(old, list) and isinstance(new, list):
        return [Message("run.changed_choice", what=what)]
    old, new = (json.dumps(value, ensure_ascii=False)[:_VALUE_CHARS] for value in (old, new))
    return [Message("run.changed_value", what=what, old=old, new=new)]


def _pack_changes(old: Pack, new: Pack) -> Iterator[Message]:
    if old.id != new.id:
        yield from _changed("--pack", old.id, new.id)
        return
    for name, value in old.sampling:
        yield from _changed(name, value, getattr(new.sampling, name))
    changes = old.changes_to(new)
    for kind, ids in (("variants", changes.variants), ("prompts", changes.prompts)):
        if ids:
            shown = ids if len(ids) <= _IDS_SHOWN else [*ids[:_IDS_SHOWN], "…"]
            yield Message(f"run.changed_{kind}", names=shown, n=len(ids))
    if keys := [key for key in changes.keys if key != "sampling"]:
        yield Message("run.changed_keys", names=keys)
