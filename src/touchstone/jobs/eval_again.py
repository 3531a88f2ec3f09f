"""Plans `eval --from`: a new run with an earlier run's pack, settings and models, unless others are named."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from touchstone.bundle import Manifest, ModelEntry
from touchstone.errors import Refused
from touchstone.jobs.eval_plan import EvalPlan, EvalRequest, new_run
from touchstone.jobs.measuring import Plan, new_plan
from touchstone.jobs.models import ModelChoice, locate_added, locate_again
from touchstone.jobs.servers import Servers
from touchstone.pack import Pack
from touchstone.run.plan import Requests
from touchstone.run.reuse import EarlierRun
from touchstone.run.session import Target


def plan_again(request: EvalRequest, source: Path, servers: Servers) -> EvalPlan:
    earlier = EarlierRun(source)
    pack = request.pack or earlier.pack
    bundle_dir, requests = new_run(_inherited(request, earlier, pack), pack, earlier.images)
    manifest, choice = requests.manifest, request.choice
    manifest.from_run = str(earlier.bundle.path)
    if request.pack is None:
        manifest.pack_path = earlier.manifest.pack_path
    if choice.config or (earlier.bundle.imported and (choice.url or choice.models)):
        named = choice.models or ([] if choice.config else [entry.id for entry in earlier.manifest.models])
        plan = new_plan(bundle_dir, manifest, replace(choice, models=named), servers)
    else:
        _inherit_config(manifest, earlier)
        plan = Plan(bundle_dir, manifest, _same_models(choice, requests, earlier, servers))
    return EvalPlan(plan, requests, earlier)


def _inherited(request: EvalRequest, earlier: EarlierRun, pack: Pack) -> EvalRequest:
    """A flag of the earlier run holds until it is given again, or the pack itself changes that setting."""
    old, old_pack = earlier.manifest, earlier.pack
    flags = {
        name: value
        for name, value in old.sampling_flags.items()
        if getattr(old_pack.sampling, name, None) == getattr(pack.sampling, name, None)
    } | request.sampling_flags
    added = {
        id_: variant.system_prompt or ""
        for id_, variant in old_pack.variants.items()
        if id_ in old.added_variants and id_ in (request.variants or old.variants)
        if not (request.pack and id_ in pack.variants)  # it has since been written into the pack
    }
    only, limit = request.only, request.limit
    if not (only or limit):
        if old.only and pack.id == old_pack.id:
            only = carried_over(old.only, old_pack.prompts, pack.prompts)
        limit = None if only else old.limit
    return replace(
        request,
        runs_dir=request.runs_dir or (None if request.choice.config else earlier.bundle.path.parent),
        system_prompts=added | dict(request.system_prompts),
        variants=request.variants or carried_over(old.variants, old_pack.variants, pack.variants),
        only=only,
        limit=limit,
        repeats=request.repeats or old.repeats,
        temperature=flags.get("temperature"),
        max_tokens=flags.get("max_tokens"),
        concurrency=request.concurrency or old.concurrency,
    )


def carried_over(chosen: Sequence[str], before: Collection[str], now: Collection[str]) -> list[str]:
    """What was left out stays out, and what the pack has gained comes in."""
    left_out = set(before).difference(chosen)
    return [id_ for id_ in now if id_ not in left_out]


def _inherit_config(manifest: Manifest, earlier: EarlierRun) -> None:
    old = earlier.manifest
    manifest.request_timeout_s = old.request_timeout_s
    if not earlier.bundle.imported:
        manifest.config_path, manifest.server_process_match = old.config_path, old.server_process_match
    if manifest.host.hardware == old.host.hardware:
        manifest.host.machine = old.host.machine


def _same_models(
    choice: ModelChoice, requests: Requests, earlier: EarlierRun, servers: Servers
) -> dict[str, Target | None]:
    """Fills in the manifest's models. One that has nothing left to answer needs no server."""
    manifest, old = requests.manifest, earlier.manifest
    kept = [m for m in old.models if not choice.models or {m.label, m.id} & set(choice.models)]
    manifest.models = [entry.model_copy(deep=True) for entry in kept]
    planned = requests.planned()
    reusable = earlier.matches(requests, planned)
    unfinished = {key.model for key in planned if key not in reusable}
    targets: dict[str, Target | None] = {}
    for entry in manifest.models:
        try:
            if earlier.bundle.imported:
                raise Refused("run.imported_source", path=earlier.bundle.path)
            target = locate_again(entry, old, replace(choice, models=()), servers, imported=False)
        except Refused:
            if entry.label in unfinished or choice.url:
                raise
            continue
        if target or entry.label in unfinished or not entry.id.startswith("hf:"):
            targets[entry.label] = target
            _forget_what_was_told(entry)
    known = {name for entry in kept for name in (entry.label, entry.id)}
    for model in choice.configured:
        if model.label not in known:
            entry, targets[model.label] = locate_added(model, old, choice, servers, imported=False)
            manifest.models.append(entry)
    return targets


def _forget_what_was_told(entry: ModelEntry) -> None:
    """The server is asked again, since other weights may be behind the name."""
    entry.weights, entry.engine, entry.engine_version, entry.context_tokens = {}, None, None, None
    if entry.quant_detected:
        entry.quant, entry.quant_detected = None, False
