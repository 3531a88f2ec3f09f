"""Plans `eval --resume`. A run never changes its meaning, so flags that would change it are refused."""

from collections.abc import Iterator
from pathlib import Path

from touchstone.bundle import Manifest, layout, read_manifest
from touchstone.bundle.images import images_in
from touchstone.errors import Refused
from touchstone.i18n import Message
from touchstone.jobs.eval_plan import (
    EvalPlan,
    EvalRequest,
    chosen_prompts,
    chosen_variants,
    pack_as_run,
    pack_images,
)
from touchstone.jobs.measuring import refuse_changes, resumed_plan
from touchstone.jobs.servers import Servers
from touchstone.pack import Pack, load_pack
from touchstone.redaction import without_secrets
from touchstone.run.changes import changed, pack_changes, refuse_another_meaning
from touchstone.run.plan import Requests, pending_by_model
from touchstone.run.reuse import EarlierRun


def plan_resume(request: EvalRequest, bundle_dir: Path, servers: Servers) -> EvalPlan:
    manifest = read_manifest(bundle_dir)
    if manifest.is_older or manifest.kind != "eval":
        raise Refused("run.cannot_resume_older" if manifest.is_older else "run.not_an_eval", path=bundle_dir)
    refuse_changes({"--run-dir": request.run_dir and request.run_dir.resolve() != bundle_dir.resolve()})
    pack = load_pack(bundle_dir / layout.PACK)
    if pack.sha256 != manifest.pack_sha256 or not set(manifest.variants) <= set(pack.variants):
        raise Refused("run.pack_edited", path=bundle_dir / layout.PACK, run=bundle_dir)
    images = pack_images(EvalRequest(), pack, manifest, images_in(bundle_dir, manifest))
    changes = [
        *_changes(request, Requests(manifest, pack, images)),
        *_model_changes(request, bundle_dir, manifest),
    ]
    refuse_another_meaning(bundle_dir, changes, _as_flags(request))
    unfinished = pending_by_model(bundle_dir, manifest, pack)
    plan = resumed_plan(bundle_dir, manifest, unfinished, request.choice, servers)
    plan.manifest.concurrency = request.concurrency or manifest.concurrency  # each row says its own
    return EvalPlan(plan, Requests(plan.manifest, pack, images), _source_of(bundle_dir, manifest))


def _source_of(bundle_dir: Path, manifest: Manifest) -> EarlierRun | None:
    """The run that this one reuses, if it is still there: a kill may have cut the copying short."""
    source = Path(manifest.from_run or "")
    if (
        not manifest.from_run
        or (bundle_dir / layout.IMPORTED).exists()
        or not (source / layout.MANIFEST).exists()
    ):
        return None
    return EarlierRun(source)


def _changes(request: EvalRequest, stored: Requests) -> Iterator[Message]:
    manifest = stored.manifest
    named = pack_as_run(request, _with_added_variants(request.pack or stored.pack, stored))
    if differences := list(pack_changes(stored.pack, named)):
        yield from differences
    else:
        now = pack_images(request, named, manifest, stored.images)
        if other := [name for name, image in now.items() if image.sha256 != stored.images[name].sha256]:
            yield Message("run.changed_images", names=other, n=len(other))
        if request.variants:
            yield from changed("--variant", manifest.variants, chosen_variants(request, named))
        if request.only or request.limit:
            before, after = manifest.only or list(named.prompts), chosen_prompts(request, named)
            yield from changed("--limit" if request.limit else "--only", before, after or list(named.prompts))
    for name, value in request.sampling_flags.items():
        yield from changed(name, manifest.sampling.get(name), value)
    if request.repeats:
        yield from changed("--repeats", manifest.repeats, request.repeats)


def _with_added_variants(pack: Pack, stored: Requests) -> Pack:
    """The run's --system-prompt files need not be named again."""
    added = {id_: stored.pack.variants[id_].system_prompt or "" for id_ in stored.manifest.added_variants}
    return pack_as_run(EvalRequest(system_prompts=added), pack)


def _model_changes(request: EvalRequest, bundle_dir: Path, manifest: Manifest) -> Iterator[Message]:
    """Only what the config states counts: one that just moves a model to another server states nothing."""
    config, entries = request.choice.config, {entry.label: entry for entry in manifest.models}
    for model in config.models if config else ():
        if entry := entries.get(model.label):
            before = (
                manifest.sampling
                | entry.sampling
                | {"reasoning_headroom_tokens": entry.reasoning_headroom_tokens}
            )
            stated = model.sampling.model_dump(exclude_unset=True)
            if "reasoning_headroom_tokens" in model.model_fields_set:
                stated["reasoning_headroom_tokens"] = model.reasoning_headroom_tokens
            if model.extra_body:
                before["extra_body"], stated["extra_body"] = (
                    entry.extra_body,
                    without_secrets(model.extra_body, [], entry.extra_body),
                )
            if model.quant and entry.quant and not entry.quant_detected:
                before["quant"], stated["quant"] = entry.quant, model.quant
            if entry.base_url and model.id != entry.id and not (bundle_dir / layout.IMPORTED).exists():
                before["id"], stated["id"] = entry.id, model.id
            for name, value in stated.items():
                yield from changed(
                    Message("run.setting_of", model=entry.label, name=name), before.get(name), value
                )


def _as_flags(request: EvalRequest) -> list[object]:
    """For the command that makes these changes in a run of their own."""
    choice = request.choice
    flags: list[tuple[str, object]] = [
        ("--pack", request.pack.source if request.pack else None),
        ("--config", choice.config.source if choice.config else None),
        ("--url", choice.url),
        *(("--model", model) for model in choice.models),
        *(("--system-prompt", file) for file in request.system_prompt_files),
        *(("--variant", variant) for variant in request.variants),
        ("--only", ",".join(request.only) or None),
        ("--limit", request.limit),
        ("--repeats", request.repeats),
        ("--temperature", request.temperature),
        ("--max-tokens", request.max_tokens),
    ]
    return [word for flag in flags if flag[1] is not None for word in flag]
