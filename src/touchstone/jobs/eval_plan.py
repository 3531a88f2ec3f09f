"""Turns the wish for an eval into a manifest and its servers, or refuses it before any work."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from touchstone.bundle import layout, read_manifest
from touchstone.config import JudgeConfig
from touchstone.errors import Refused
from touchstone.jobs.folders import default_runs_dir, new_bundle_dir, new_manifest, refuse_if_taken
from touchstone.jobs.measuring import Plan, new_plan, refuse_bad_repeats, refuse_changes, resumed_plan
from touchstone.jobs.models import ModelChoice
from touchstone.jobs.servers import Servers
from touchstone.pack import Pack, load_pack
from touchstone.run.plan import pending_by_model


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


def _known(kind: str, wanted: Sequence[str], known: Sequence[str], pack: Pack) -> list[str]:
    """In the pack's order."""
    if unknown := set(wanted).difference(known):
        raise Refused(f"run.unknown_{kind}", names=sorted(unknown), pack=pack.id, known=list(known)[:30])
    chosen = set(wanted)
    return [name for name in known if name in chosen]


def plan_eval(request: EvalRequest, servers: Servers) -> tuple[Plan, Pack]:
    return _plan_resume(request, request.resume, servers) if request.resume else _plan_new(request, servers)


def _plan_new(request: EvalRequest, servers: Servers) -> tuple[Plan, Pack]:
    pack, config = request.pack, request.choice.config
    if pack is None:
        raise Refused("run.name_a_pack")
    refuse_bad_repeats(request.repeats)
    manifest = new_manifest("eval", config)
    manifest.pack_id, manifest.pack_version = pack.id, pack.version
    manifest.pack_path, manifest.pack_sha256 = pack.source, pack.sha256
    manifest.sampling, manifest.repeats = pack.sampling.model_dump(), request.repeats
    manifest.variants = _known("variant", request.variants, list(pack.variants), pack) or list(pack.variants)
    manifest.only = _known("prompt", request.only, list(pack.prompts), pack) or None
    runs_dir = request.runs_dir or default_runs_dir(config)
    bundle_dir = request.run_dir or new_bundle_dir(runs_dir, f"eval_{pack.id}")
    refuse_if_taken(bundle_dir, pack)
    return new_plan(bundle_dir, manifest, request.choice, servers), pack


def _plan_resume(request: EvalRequest, bundle_dir: Path, servers: Servers) -> tuple[Plan, Pack]:
    manifest = read_manifest(bundle_dir)
    if manifest.is_older or manifest.kind != "eval":
        raise Refused("run.cannot_resume_older" if manifest.is_older else "run.not_an_eval", path=bundle_dir)
    refuse_changes(
        {
            "--pack": request.pack and request.pack.id != manifest.pack_id,
            "--variant": request.variants and set(request.variants) != set(manifest.variants),
            "--only": request.only and set(request.only) != set(manifest.only or ()),
            "--repeats": request.repeats not in (None, manifest.repeats),
            "--run-dir": request.run_dir and request.run_dir.resolve() != bundle_dir.resolve(),
        }
    )
    pack = load_pack(bundle_dir / layout.PACK)
    if pack.sha256 != manifest.pack_sha256 or not set(manifest.variants) <= set(pack.variants):
        raise Refused("run.pack_edited", path=bundle_dir / layout.PACK)
    unfinished = pending_by_model(bundle_dir, manifest, pack)
    return resumed_plan(bundle_dir, manifest, unfinished, request.choice, servers), pack
