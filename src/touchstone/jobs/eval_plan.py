"""Turns the wish for an eval into a manifest and its servers, or refuses it before any work."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from touchstone.bundle import Manifest, layout, read_manifest
from touchstone.config import JudgeConfig
from touchstone.errors import Refused
from touchstone.jobs.folders import DEFAULT_RUNS_DIR, new_bundle_dir, new_manifest, refuse_if_taken
from touchstone.jobs.models import ModelChoice, locate_again, locate_new, refuse_no_models, stored_addresses
from touchstone.jobs.servers import Servers
from touchstone.pack import Pack, load_pack
from touchstone.pack.prompts import MAX_REPEATS
from touchstone.run.plan import pending_by_model
from touchstone.run.session import Target


@dataclass(frozen=True, slots=True)
class EvalRequest:
    pack: Pack | None = None
    choice: ModelChoice = field(default_factory=ModelChoice)
    variants: Sequence[str] = ()
    only: Sequence[str] = ()
    repeats: int | None = None
    run_dir: Path | None = None
    runs_dir: Path | None = None
    resume: Path | None = None
    judge: JudgeConfig | None = None
    judge_url: str | None = None


@dataclass(slots=True)
class EvalPlan:
    bundle_dir: Path
    manifest: Manifest
    pack: Pack
    targets: dict[str, Target | None]  # of the models with work left; None on the built-in engine
    is_new: bool


def _known(kind: str, wanted: Sequence[str], known: Sequence[str], pack: Pack) -> list[str]:
    """In the pack's order."""
    if unknown := set(wanted).difference(known):
        raise Refused(f"run.unknown_{kind}", names=sorted(unknown), pack=pack.id, known=list(known)[:30])
    chosen = set(wanted)
    return [name for name in known if name in chosen]


def plan_new(request: EvalRequest, servers: Servers) -> EvalPlan:
    pack, config = request.pack, request.choice.config
    if pack is None:
        raise Refused("run.name_a_pack")
    if request.repeats is not None and not 1 <= request.repeats <= MAX_REPEATS:
        raise Refused("run.bad_repeats", most=MAX_REPEATS)
    manifest = new_manifest("eval", config)
    manifest.pack_id, manifest.pack_version = pack.id, pack.version
    manifest.pack_path, manifest.pack_sha256 = pack.source, pack.sha256
    manifest.sampling, manifest.repeats = pack.sampling.model_dump(), request.repeats
    manifest.variants = _known("variant", request.variants, list(pack.variants), pack) or list(pack.variants)
    manifest.only = _known("prompt", request.only, list(pack.prompts), pack) or None
    runs_dir = request.runs_dir or (config.output_dir if config else DEFAULT_RUNS_DIR)
    bundle_dir = request.run_dir or new_bundle_dir(runs_dir, f"eval_{pack.id}")
    refuse_if_taken(bundle_dir, pack)
    if not (models := request.choice.configured):
        raise refuse_no_models(request.choice, servers)
    located = [locate_new(model, request.choice, servers) for model in models]
    manifest.models = [entry for entry, _ in located]
    return EvalPlan(
        bundle_dir, manifest, pack, {entry.label: target for entry, target in located}, is_new=True
    )


def _refuse_changes(request: EvalRequest, manifest: Manifest, bundle_dir: Path) -> None:
    changed = {
        "--pack": request.pack and request.pack.id != manifest.pack_id,
        "--variant": request.variants and set(request.variants) != set(manifest.variants),
        "--only": request.only and set(request.only) != set(manifest.only or ()),
        "--repeats": request.repeats not in (None, manifest.repeats),
        "--run-dir": request.run_dir and request.run_dir.resolve() != bundle_dir.resolve(),
    }
    if flags := [flag for flag, differs in changed.items() if differs]:
        raise Refused("run.resume_keeps_settings", flags=flags)


def plan_resume(request: EvalRequest, bundle_dir: Path, servers: Servers) -> EvalPlan:
    manifest, choice = read_manifest(bundle_dir), request.choice
    if manifest.is_older or manifest.kind != "eval":
        raise Refused("run.cannot_resume_older" if manifest.is_older else "run.not_an_eval", path=bundle_dir)
    imported = (bundle_dir / layout.IMPORTED).exists()
    if imported and not choice.config:
        raise Refused("run.imported", path=bundle_dir)
    _refuse_changes(request, manifest, bundle_dir)
    pack = load_pack(bundle_dir / layout.PACK)
    if pack.sha256 != manifest.pack_sha256 or not set(manifest.variants) <= set(pack.variants):
        raise Refused("run.pack_edited", path=bundle_dir / layout.PACK)
    if choice.config:
        fresh = new_manifest("eval", choice.config)
        manifest.config_path, manifest.server_process_match = fresh.config_path, fresh.server_process_match
        manifest.request_timeout_s = fresh.request_timeout_s

    pending = pending_by_model(bundle_dir, manifest, pack)
    targets = {
        entry.label: locate_again(entry, manifest, choice, servers, imported=imported)
        for entry in manifest.models
        if entry.label in pending
    }
    labels = {entry.label for entry in manifest.models}
    added = [model for model in choice.configured if model.label not in labels] if choice.models else []
    nearby = stored_addresses(manifest) if added and not imported and not choice.address_of(None) else []
    for model in added:
        entry, targets[model.label] = locate_new(model, choice, servers, nearby)
        beside = next((m for m in manifest.models if m.base_url == entry.base_url and not imported), None)
        entry.api_key_env = entry.api_key_env or (beside.api_key_env if beside else None)
        manifest.models.append(entry)
    return EvalPlan(bundle_dir, manifest, pack, targets, is_new=False)
