"""What a run still has to ask, and how each request reads."""

from pathlib import Path
from typing import Any

from touchstone.bundle import Manifest, ModelEntry, planned_keys
from touchstone.bundle.reader import answer_states
from touchstone.pack import Pack
from touchstone.records import AnswerKey


def pending_by_model(bundle_dir: Path, manifest: Manifest, pack: Pack) -> dict[str, list[AnswerKey]]:
    """Wanted minus done. Earlier failures come last, so that they cannot keep the rest from being asked."""
    succeeded = answer_states(bundle_dir)
    pending: dict[str, list[AnswerKey]] = {}
    for key in planned_keys(manifest, pack):
        if not succeeded.get(key):
            pending.setdefault(key.model, []).append(key)
    return {model: sorted(keys, key=succeeded.__contains__) for model, keys in pending.items()}


def messages_for(pack: Pack, key: AnswerKey) -> list[dict[str, str]]:
    system_prompt, turns = pack.variants[key.variant].system_prompt, pack.prompts[key.prompt_id].turns
    return [{"role": "system", "content": system_prompt}, *turns] if system_prompt else turns


def sampling_for(manifest: Manifest, model: ModelEntry, pack: Pack, key: AnswerKey) -> dict[str, Any]:
    sampling = manifest.sampling | model.sampling
    if cap := pack.prompts[key.prompt_id].max_tokens or sampling.get("max_tokens"):
        sampling["max_tokens"] = cap + model.reasoning_headroom_tokens
    if sampling.get("seed") is not None:
        sampling["seed"] += key.repeat
    return {name: value for name, value in sampling.items() if value is not None}
