"""Turns an `EvalSpec` into the plan of a new, resumed or derived run, or refuses it before any work."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from touchstone.bundle import Bundle, Manifest, ModelEntry, layout
from touchstone.bundle.images import stored_name
from touchstone.bundle.manifest import PlannedJudge
from touchstone.bundle.rounds import SearchLog
from touchstone.config import shown_id
from touchstone.contenders.base import Contender
from touchstone.contenders.kinds import ServedModel, contender_again, contender_of
from touchstone.contenders.servers import ModelChoice, Search, Servers, bare_model, stored_choice
from touchstone.errors import Refused
from touchstone.exchange import Image
from touchstone.i18n import Message
from touchstone.pack import Pack
from touchstone.pack.earlier import EDITION, in_this_edition
from touchstone.pack.images import load_image
from touchstone.progress import Progress
from touchstone.records import AnswerKey
from touchstone.run.changes import resume_changes
from touchstone.run.context_sizes import fit_contexts
from touchstone.run.joining import choice_of, moved, refuse_merged, relabel_moved
from touchstone.run.lineup import (
    Lineup,
    default_runs_dir,
    joining,
    new_bundle_dir,
    new_manifest,
    refuse_another_meaning,
    refuse_flags,
    refuse_if_taken,
)
from touchstone.run.prompts import chosen_prompts, prompts_since, source_of_pack, with_rows_for_its_limit
from touchstone.run.requests import Requests
from touchstone.run.reuse import EarlierRun
from touchstone.run.spec import SETTINGS, EvalSpec, known_ids


class Batch(NamedTuple):
    """Answers that one contender is asked for in one turn."""

    label: str
    keys: Sequence[AnswerKey]


@dataclass(frozen=True, slots=True)
class EvalPlan:
    lineup: Lineup
    pack: Pack  # with the spec's system prompts as variants
    images: Mapping[str, Image]  # by their path in the pack
    source: EarlierRun | None = None  # the run whose answers and judgements are reused

    @property
    def requests(self) -> Requests:
        return Requests(self.lineup.manifest, self.pack, self.images)

    def next_batch(self, stored: Mapping[AnswerKey, bool], tried: Container[AnswerKey]) -> Batch | None:
        """What to ask next, or None at the end. The rows of every earlier batch are in the bundle by now.

        `stored` says of each row whether it is done, and `tried` holds what this job has dealt with.
        Each contender has one turn, for all that it lacks. Its earlier failures come last, so that they
        cannot keep the rest from being asked.
        """
        missing = [key for key in self.requests.planned() if not stored.get(key) and key not in tried]
        if not missing:
            return None
        keys = (key for key in missing if key.model == missing[0].model)
        return Batch(missing[0].model, sorted(keys, key=stored.__contains__))


def plan(spec: EvalSpec, earlier: EarlierRun | None, servers: Servers, progress: Progress) -> EvalPlan:
    """`earlier` is the run that the spec resumes or starts from.

    Every plan begins with the run that the spec describes, once the earlier run has filled its gaps.
    A resume is allowed only if that is the run which is stored.
    """
    wanted = _wanted(spec, earlier, progress)
    choice = choice_of(spec, earlier, servers, progress)
    if earlier and spec.resume:
        planned = _resumed(spec, choice, spec.resume, earlier, wanted, servers)
        for entry in moved(earlier.manifest, planned.lineup.manifest):
            old = earlier.manifest.model(entry.label).base_url
            progress.note(Message("run.moved", model=entry.label, old=old, new=entry.base_url))
    else:
        planned = _new(replace(spec, choice=choice), earlier, wanted, servers, progress)
    fit_contexts(planned.lineup.contenders.values(), planned.requests, earlier.manifest if earlier else None)
    return planned


def _new(
    spec: EvalSpec, earlier: EarlierRun | None, wanted: Requests, servers: Servers, progress: Progress
) -> EvalPlan:
    if spec.search:
        from touchstone.run import search_plan  # an eval stays small without it

        wanted = search_plan.with_search(wanted, spec.search, earlier)
    beside = earlier.bundle.path.parent if earlier and not spec.choice.config else None
    runs_dir = spec.runs_dir or beside or default_runs_dir(spec.choice.config)
    bundle_dir = spec.run_dir or new_bundle_dir(runs_dir, f"{spec.command_name}_{wanted.pack.id}")
    refuse_if_taken(bundle_dir, wanted.pack)
    if earlier:
        lineup = _derived_lineup(bundle_dir, wanted, earlier, Search(servers, spec.choice, earlier.manifest))
    elif spec.search and not spec.choice.configured:
        lineup = Lineup.of(
            bundle_dir, wanted.manifest, search_plan.chat_models_found(Search(servers, spec.choice), progress)
        )
    elif wanted.pack.given_names and not spec.choice.configured:
        lineup = Lineup.of(bundle_dir, wanted.manifest, [])
    else:
        lineup = Lineup.new(bundle_dir, wanted.manifest, spec.choice, servers)
    if not (lineup := lineup.with_given_answers(wanted.pack)).manifest.models:
        lineup = Lineup.new(bundle_dir, wanted.manifest, spec.choice, servers)  # it asks for a model
    if spec.search:
        inherits = earlier.manifest.search if earlier else None
        is_unnamed = not spec.choice.configured and (not earlier or bool(inherits and inherits.discovered))
        lineup = search_plan.with_sizes(lineup, discovered=is_unnamed or spec.search.from_a_list)
    return EvalPlan(lineup, wanted.pack, wanted.images, earlier)


def inherited_judge(bundle: Bundle) -> PlannedJudge | None:
    """The judge that a run passes on: the one whose scores it shows, or else the one it was started with."""
    return PlannedJudge(of_source=True) if bundle.trusted_judge_events else bundle.manifest.judge


def _wanted(spec: EvalSpec, earlier: EarlierRun | None, progress: Progress) -> Requests:
    """All that the spec asks, without the models."""
    bundle = earlier.bundle if earlier else None
    spec = with_rows_for_its_limit(spec, bundle)
    written = spec.pack or (earlier and in_this_edition(earlier.pack))
    if not written:
        raise Refused("run.name_a_pack")
    added = _system_prompts(spec, earlier, progress)
    if not earlier and (taken := added.keys() & written.variants.keys()):
        raise Refused("run.variant_taken", name=min(taken))
    pack, recipes = _with_variants(written, added), list[str]()
    if earlier and earlier.bundle.search and not (spec.search or spec.resume):
        recipes = [] if spec.variants else _confirmed_recipes(earlier.bundle.search)
        pack = _with_recipes(pack, spec.variants or recipes, earlier.pack, is_table=written.table is not None)
    filled = spec.inheriting(earlier.manifest, earlier.pack) if earlier else spec
    settings = filled.settings
    flags = {name: settings.pop(name) for name in list(settings) if SETTINGS[name].sampling}
    variants = [*(settings.get("variants") or pack.variants), *added, *recipes]
    settings["variants"] = known_ids("variant", variants, pack.variants, pack)
    chosen = chosen_prompts(spec, filled, written, bundle)
    for line in prompts_since(bundle, written, chosen) if bundle and spec.from_run else ():
        progress.note(line)
    settings |= chosen._asdict() | source_of_pack(spec, written, bundle)
    folder = (spec.images_dir or Path(pack.source).absolute().parent) if spec.pack else None
    images = _images(pack, settings["only"], folder, earlier.images if earlier else {})
    manifest = new_manifest(
        "eval",
        spec.choice.config,
        pack_id=pack.id,
        pack_version=pack.version,
        pack_path=earlier.manifest.pack_path if earlier and not spec.pack else pack.source,
        pack_sha256=pack.sha256,
        pack_edition=EDITION,
        sampling=pack.sampling.model_dump() | flags,
        sampling_flags=flags,
        added_variants=list(added),
        images={name: stored_name(image) for name, image in images.items()},
        from_run=str(earlier.bundle.path) if earlier else None,
        judge=_planned_judge(spec, earlier),
        **settings,
    )
    return Requests(manifest, pack, images)


def _system_prompts(spec: EvalSpec, earlier: EarlierRun | None, progress: Progress) -> dict[str, str]:
    """By variant id. Those that were added to the earlier run need not be named again."""
    prompts = {}
    if earlier:
        kept = set(earlier.manifest.added_variants).intersection(spec.variants or earlier.manifest.variants)
        kept -= set(spec.pack.variants if spec.pack else ())  # they have since been written into the pack
        prompts = {id_: one.system_prompt or "" for id_, one in earlier.pack.variants.items() if id_ in kept}
    prompts |= spec.system_prompts
    if spec.system_prompt_files:
        from touchstone.pack.variants import read_system_prompts  # a plain eval stays small without it

        prompts |= read_system_prompts(spec.system_prompt_files, progress)
    return prompts


def _with_variants(pack: Pack, system_prompts: Mapping[str, str]) -> Pack:
    if not system_prompts:
        return pack
    from touchstone.pack.variants import with_system_prompts

    return with_system_prompts(pack, system_prompts)


def _confirmed_recipes(log: SearchLog) -> list[str]:
    return [id_ for (_, id_), own in log.cells.items() if own.reserved and id_ in log.plan.recipes]


def _with_recipes(pack: Pack, ids: Sequence[str], searched: Pack, *, is_table: bool) -> Pack:
    """An eval from a search asks by the recipe that was found, or those named, also of another table.

    A table sets no pass mark of its own, so the search's holds.
    """
    from touchstone.pack.variants import as_written, with_variants
    from touchstone.run.search_plan import changed_mark

    recipes = [one for id_, one in searched.variants.items() if id_ in ids and id_ not in pack.variants]
    mark = changed_mark(pack, searched.pass_mark) if is_table else {}
    return with_variants(pack, [*map(as_written, (*pack.prompt_variants, *recipes))], **mark)


def _images(
    pack: Pack, only: Sequence[str] | None, folder: Path | None, kept: Mapping[str, Image]
) -> dict[str, Image]:
    """The images come from the pack's `folder`. Those that a bundle has `kept` stand in for the rest."""
    images = {}
    for name in sorted({name for id_ in only or pack.prompts for name in pack.prompts[id_].images}):
        if folder and (name not in kept or (folder / name).exists()):
            images[name] = load_image(folder, name)
        elif name in kept:
            images[name] = load_image(kept[name].file.parent, kept[name].file.name)
        else:
            raise Refused("run.image_not_kept", name=name)
    return images


def _planned_judge(spec: EvalSpec, earlier: EarlierRun | None) -> PlannedJudge | None:
    if spec.judge:
        path = str(spec.judge.source.resolve()) if spec.judge.source else None
        server = spec.judge.endpoint.base_url if spec.judge.endpoint and not path else None
        return PlannedJudge(model=spec.judge.model, url=spec.judge_url, server=server, config_path=path)
    return inherited_judge(earlier.bundle) if earlier and not spec.no_judge else None


def _resumed(
    spec: EvalSpec, choice: ModelChoice, bundle_dir: Path, run: EarlierRun, wanted: Requests, servers: Servers
) -> EvalPlan:
    """`choice` is the spec's, under the run's labels."""
    named = {model.label for model in choice.configured} if choice.models else ()
    manifest, pack = run.manifest.with_back(named), run.pack
    refuse_flags({"--run-dir": spec.run_dir and spec.run_dir.resolve() != bundle_dir.resolve()})
    if pack.sha256 != manifest.pack_sha256 or not set(manifest.variants) <= set(pack.variants):
        raise Refused("run.pack_edited", path=bundle_dir / layout.PACK, run=bundle_dir)
    done = {key for key, answer in run.bundle.answers.items() if answer.is_done}
    manifest = _with_apps_of_today(manifest, choice, but={key.model for key in done})
    stored = Requests(manifest, pack, _images(pack, manifest.only, None, run.images))
    if spec.search and not manifest.search:
        raise Refused("search.not_a_search", path=bundle_dir)
    if manifest.search:
        from touchstone.run import search_plan

        wanted = search_plan.as_resumed(wanted, spec, manifest.search, pack)
    changes = list(resume_changes(replace(spec, choice=choice), stored, wanted))
    refuse_another_meaning(bundle_dir, manifest, changes, spec.arguments)
    unfinished = {key.model for key in stored.planned() if key not in done or manifest.search}
    lineup = Lineup.resumed(bundle_dir, manifest, unfinished, choice, servers)
    lineup = replace(lineup, resumes=run.manifest)
    refuse_merged(run.manifest, lineup.manifest)
    if not spec.same_model:
        _refuse_unproven_moves(spec, run, lineup)
    changed = {name: value for name, value in spec.settings.items() if SETTINGS[name].may_change}
    changed |= {"judge": wanted.manifest.judge} if spec.judge else {}
    lineup = replace(lineup, manifest=lineup.manifest.model_copy(update=changed), arguments=spec.arguments)
    if manifest.search:
        lineup = search_plan.with_sizes(lineup, discovered=False)
    # A kill may have cut the copying from its own source short.
    source = Path(manifest.from_run) if manifest.from_run else None
    is_there = source and (source / layout.MANIFEST).exists()
    return EvalPlan(lineup, pack, stored.images, EarlierRun(source) if source and is_there else None)


def _refuse_unproven_moves(spec: EvalSpec, run: EarlierRun, lineup: Lineup) -> None:
    """A cell must not mix two models. One that has no answers yet may go anywhere."""
    answered = {key.model for key, answer in run.bundle.answers.items() if answer.is_done}
    for before in run.manifest.every_model:
        now = lineup.contenders.get(before.label) if before.label in answered else None
        if now and contender_of(before).identity.may_be_another(now.identity_now()):
            raise Refused(
                "run.resume_elsewhere",
                model=before.label,
                old=before.url,
                new=now.entry.url,
                new_run=spec.command(("--from", spec.resume)),
                go_on=replace(spec, same_model=True).command(("--resume", spec.resume)),
            )


def _derived_lineup(bundle_dir: Path, wanted: Requests, earlier: EarlierRun, search: Search) -> Lineup:
    """A config replaces the earlier run's models. Without one, --model picks from them or adds to them."""
    back = earlier.manifest.with_back(search.choice.models)
    asked = [entry for entry in back.models if not entry.given]  # the pack brings the others
    old, choice = earlier.manifest.model_copy(update={"models": asked}), search.choice
    if choice.config or (old.imported and choice.models):
        return Lineup.new(bundle_dir, wanted.manifest, choice, search.servers)
    if old.imported and choice.url:  # a stranger's ids count only as names on the user's server
        ids = dict.fromkeys(entry.id for entry in old.models)
        served = [ServedModel.named(bare_model(id_), search) for id_ in ids]
        return Lineup.of(bundle_dir, wanted.manifest, served)
    manifest = _with_apps_of_today(_with_models_of(old, wanted.manifest, choice.models), choice)
    requests = replace(wanted, manifest=manifest)
    reusable = earlier.matches(requests, planned := requests.planned())
    unfinished = {key.model for key in planned if key not in reusable or manifest.search}
    if old.imported and unfinished:
        raise Refused("run.imported_source", path=earlier.bundle.path)
    contenders = _found_again(manifest, unfinished, search)
    known = {name for entry in manifest.models for name in _names_of(entry)}
    lineup = Lineup.of(bundle_dir, manifest, [*contenders, *joining(search, known)])
    refuse_merged(old, lineup.manifest)
    relabel_moved(earlier, lineup.manifest, lineup.contenders)
    return Lineup.of(bundle_dir, lineup.manifest, list(lineup.contenders.values()))


def _with_apps_of_today(manifest: Manifest, choice: ModelChoice, but: Container[str] = ()) -> Manifest:
    """An app that is to answer everything is asked as its config now says, which may have been mended."""
    manifest = manifest.model_copy(deep=True)
    for entry in (entry for entry in manifest.trusted_models if entry.is_app and entry.label not in but):
        model = choice.labelled(entry.label) or stored_choice(manifest).labelled(entry.label)
        if model and shown_id(model.id) == entry.id and bool(model.http) == bool(entry.http):
            for name, value in contender_of(entry).stated_by(model).items():
                setattr(entry, name, value)
    return manifest


def _names_of(entry: ModelEntry) -> set[str]:
    """An id alone names a model at its default size."""
    return {entry.label} if entry.stated_context else {entry.label, entry.id}


def _with_models_of(old: Manifest, new: Manifest, named: Sequence[str]) -> Manifest:
    """The models bring along what their config said. Those of an imported run stay a stranger's."""
    ids = set(named).difference(m.label for m in old.models)  # a label names no second model of that id
    kept = [
        m.model_copy(deep=True) for m in old.models if not named or m.label in named or _names_of(m) & ids
    ]
    names = ("config_path", "server_process_match", "request_timeout_s", "imported")
    machine = (old if old.host.hardware == new.host.hardware else new).host.machine
    host = new.host.model_copy(update={"machine": machine})
    return new.model_copy(
        update={name: getattr(old, name) for name in names} | {"models": kept, "host": host}
    )


def _found_again(manifest: Manifest, unfinished: Container[str], search: Search) -> list[Contender]:
    """A contender with nothing left to answer need not be there. If it is, it may have changed."""
    everyone = replace(search, choice=replace(search.choice, models=()))  # so that --url moves them all
    contenders = []
    for entry in manifest.trusted_models:
        try:
            contender = contender_again(entry, everyone)
        except Refused:
            if entry.label in unfinished or search.choice.url:
                raise
            continue
        if entry.label in unfinished or not contender.is_pinned:
            contender.entry.forget_what_was_told()
            contenders.append(contender)
    return contenders
