"""Turns the wish for an eval into a manifest, a pack and servers, or refuses it before any work."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import Any

from touchstone.bundle import Manifest
from touchstone.bundle.images import stored_name
from touchstone.config import JudgeConfig
from touchstone.errors import Refused
from touchstone.exchange import Image
from touchstone.jobs.folders import default_runs_dir, new_bundle_dir, new_manifest, refuse_if_taken
from touchstone.jobs.measuring import Plan, new_plan, refuse_bad_repeats
from touchstone.jobs.models import ModelChoice
from touchstone.jobs.servers import Servers
from touchstone.pack import Pack
from touchstone.pack.images import load_image
from touchstone.pack.samples import sample_across
from touchstone.run.plan import Requests
from touchstone.run.reuse import EarlierRun

MOST_CONCURRENCY = 256


@dataclass(frozen=True, slots=True)
class EvalRequest:
    """The flags of `eval`. With `resume` or `from_run`, what is left out is that run's."""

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
    no_judge: bool = False  # not even that of the run that is resumed or reused
    from_run: Path | None = None
    system_prompts: Mapping[str, str] = field(default_factory=dict)  # by the id of the variant that each adds
    system_prompt_files: Sequence[Path] = ()  # more of them, each named after its file
    images_dir: Path | None = None  # where the pack's images are, if not beside its file
    temperature: float | None = None
    max_tokens: int | None = None
    limit: int | None = None
    concurrency: int | None = None

    def __post_init__(self) -> None:
        refuse_bad_repeats(self.repeats)
        for flag, other, clash in (
            ("--resume", "--from", self.resume and self.from_run),
            ("--judge", "--no-judge", self.judge and self.no_judge),
        ):
            if clash:
                raise Refused("run.either_flag", flag=flag, other=other)
        for flag, value, least in (
            ("--temperature", self.temperature, 0),
            ("--max-tokens", self.max_tokens, 1),
            ("--limit", self.limit, 1),
        ):
            if value is not None and not (value >= least and (isinstance(value, int) or isfinite(value))):
                raise Refused("run.at_least", flag=flag, least=least)
        if self.concurrency is not None and not 1 <= self.concurrency <= MOST_CONCURRENCY:
            raise Refused("run.bad_concurrency", most=MOST_CONCURRENCY)

    @property
    def sampling_flags(self) -> dict[str, Any]:
        temperature = None if self.temperature is None else float(self.temperature)
        flags = {"temperature": temperature, "max_tokens": self.max_tokens}
        return {name: value for name, value in flags.items() if value is not None}


@dataclass(frozen=True, slots=True)
class EvalPlan:
    models: Plan
    requests: Requests
    earlier: EarlierRun | None = None  # whose answers and verdicts are reused


def plan_new(request: EvalRequest, servers: Servers) -> EvalPlan:
    if request.pack is None:
        raise Refused("run.name_a_pack")
    if taken := request.system_prompts.keys() & request.pack.variants.keys():
        raise Refused("run.variant_taken", name=min(taken))
    bundle_dir, requests = new_run(request, request.pack)
    return EvalPlan(new_plan(bundle_dir, requests.manifest, request.choice, servers), requests)


def new_run(
    request: EvalRequest, pack: Pack, kept: Mapping[str, Image] | None = None
) -> tuple[Path, Requests]:
    """Its folder, and all of its plan but the models. `kept` are images that a bundle holds."""
    pack = pack_as_run(request, pack)
    manifest = new_manifest("eval", request.choice.config)
    manifest.pack_id, manifest.pack_version = pack.id, pack.version
    manifest.pack_path, manifest.pack_sha256 = pack.source, pack.sha256
    manifest.sampling_flags, manifest.added_variants = request.sampling_flags, list(request.system_prompts)
    manifest.sampling = pack.sampling.model_dump() | request.sampling_flags
    manifest.variants, manifest.only = chosen_variants(request, pack), chosen_prompts(request, pack)
    manifest.repeats, manifest.limit = request.repeats, request.limit
    manifest.concurrency = request.concurrency or 1
    images = pack_images(request, pack, manifest, kept or {})
    manifest.images = {written: stored_name(image) for written, image in images.items()}
    runs_dir = request.runs_dir or default_runs_dir(request.choice.config)
    bundle_dir = request.run_dir or new_bundle_dir(runs_dir, f"eval_{pack.id}")
    refuse_if_taken(bundle_dir, pack)
    return bundle_dir, Requests(manifest, pack, images)


def pack_as_run(request: EvalRequest, pack: Pack) -> Pack:
    if not request.system_prompts:
        return pack
    from touchstone.pack.system_prompts import with_system_prompts  # a plain eval stays small without it

    return with_system_prompts(pack, request.system_prompts)


def chosen_variants(request: EvalRequest, pack: Pack) -> list[str]:
    named = [*request.variants, *request.system_prompts] if request.variants else list(pack.variants)
    return _known("variant", named, pack.variants, pack)


def chosen_prompts(request: EvalRequest, pack: Pack) -> list[str] | None:
    """None for all of them."""
    named = _known("prompt", request.only, pack.prompts, pack)
    if request.limit is None or request.limit >= len(ids := set(named or pack.prompts)):
        return named or None
    groups = [[prompt.id for prompt in category.prompts if prompt.id in ids] for category in pack.categories]
    return _known("prompt", sample_across(groups, request.limit), pack.prompts, pack)


def _known(kind: str, wanted: Collection[str], known: Collection[str], pack: Pack) -> list[str]:
    """In the pack's order."""
    if unknown := (chosen := set(wanted)).difference(known):
        raise Refused(f"run.unknown_{kind}", names=sorted(unknown), pack=pack.id, known=list(known)[:30])
    return [name for name in known if name in chosen]


def pack_images(
    request: EvalRequest, pack: Pack, manifest: Manifest, kept: Mapping[str, Image]
) -> dict[str, Image]:
    """From beside the pack, if the request names one. Those `kept` in a bundle stand in for the rest."""
    folder, images = request.pack and (request.images_dir or Path(pack.source).absolute().parent), {}
    for name in sorted({name for id_ in manifest.only or pack.prompts for name in pack.prompts[id_].images}):
        if folder and (name not in kept or (folder / name).exists()):
            images[name] = load_image(folder, name)
        elif name in kept:
            images[name] = load_image(kept[name].file.parent, kept[name].file.name)
        else:
            raise Refused("run.image_not_kept", name=name)
    return images
