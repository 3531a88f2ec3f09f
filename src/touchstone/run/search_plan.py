"""Plans a search: it splits the rows, writes the recipes into the pack, and finds the contenders' sizes."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from touchstone.analysis.limits import limits_of
from touchstone.bundle.manifest import SearchPlan
from touchstone.config import Config, Endpoint, ModelConfig
from touchstone.contenders.base import Contender
from touchstone.contenders.kinds import ServedModel
from touchstone.contenders.servers import Search
from touchstone.endpoint import Server
from touchstone.endpoint.discovery import not_ready
from touchstone.endpoint.names import weights_mb_by_name
from touchstone.errors import Refused
from touchstone.i18n import Message
from touchstone.pack import Pack, Prompt
from touchstone.pack.prompts import wording_key
from touchstone.pack.variants import as_written, with_variants
from touchstone.progress import Progress
from touchstone.run.joining import distinct_chat_models, moved
from touchstone.run.lineup import Lineup
from touchstone.run.recipes import example_prompts, expected_reply, recipes_for, varied_first
from touchstone.run.requests import Requests
from touchstone.run.reuse import EarlierRun
from touchstone.run.spec import EvalSpec, SearchGoal

FEWEST_TO_SPLIT = 50


def _rank(prompt: Prompt) -> bytes:
    texts = [*(turn["content"] for turn in prompt.turns), *prompt.follow_ups]
    asked = json.dumps([[*map(wording_key, texts)], prompt.images, [tool.name for tool in prompt.tools]])
    return hashlib.sha256(asked.encode()).digest()


def in_random_order(prompts: Iterable[Prompt]) -> list[Prompt]:
    """Each distinct prompt once. Only the wording decides, so rows keep their order in an edited table."""
    distinct: dict[bytes, Prompt] = {}
    for prompt in prompts:
        distinct.setdefault(_rank(prompt), prompt)
    return [distinct[rank] for rank in sorted(distinct)]


def contradicting(prompts: Iterable[Prompt]) -> list[str]:
    """The ids of those that are left out as repeats, and expect another answer than the one that is kept."""
    kept: dict[bytes, str] = {}
    expected = ((prompt, expected_reply(prompt)) for prompt in prompts)
    return [p.id for p, own in expected if own and kept.setdefault(_rank(p), own) != own]


def _earlier_examples_first(prompts: list[Prompt], source: EarlierRun | None) -> list[Prompt]:
    """A new row that took an example's place would change every request, and no answer could be reused."""
    if not (source and source.manifest.search):
        return prompts
    shown = filter(None, map(source.pack.prompts.get, source.manifest.search.examples))
    places = {_rank(prompt): place for place, prompt in enumerate(shown)}
    return sorted(prompts, key=lambda prompt: places.get(_rank(prompt), len(prompts)))


def with_search(wanted: Requests, goal: SearchGoal, source: EarlierRun | None) -> Requests:
    """The run as a search. A search that it starts from fills the gaps in its goal."""
    earlier = source.manifest.search if source else None
    pack, manifest = wanted.pack, wanted.manifest
    prompts = in_random_order(pack.prompts[id_] for id_ in wanted.prompt_ids)
    holds_out = len(prompts) >= FEWEST_TO_SPLIT
    offered = _earlier_examples_first(varied_first(prompts), source)
    examples = example_prompts(offered, pack.fatal_prompts) if holds_out else []
    stale = set(earlier.recipes if earlier else ()).difference(manifest.variants)
    variants = {id_: as_written(variant) for id_, variant in pack.variants.items() if id_ not in stale}
    recipes: list[dict[str, Any]] = []
    for id_ in manifest.variants:
        for recipe in recipes_for(pack.variants[id_], prompts, examples):
            while recipe["id"] in variants:
                recipe["id"] += "+"
            recipes.append(variants.setdefault(recipe["id"], recipe))
    mark = goal.pass_mark if goal.pass_mark is not None or not (earlier and source) else source.pack.pass_mark
    pack = with_variants(pack, list(variants.values()), **changed_mark(pack, mark))
    limits = goal.limits.over(limits_of(earlier))
    shown = {prompt.id for prompt in examples}
    plan = SearchPlan(
        order=[prompt.id for prompt in prompts if prompt.id not in shown],
        examples=[prompt.id for prompt in examples],
        holds_out=holds_out,
        recipes=[recipe["id"] for recipe in recipes],
        max_memory_gb=limits.max_memory_gb,
        min_speed_tps=limits.min_speed_tps,
        prefer=limits.prefer,
    )
    return replace(
        wanted, pack=pack, manifest=manifest.model_copy(update={"search": plan, "pack_sha256": pack.sha256})
    )


def as_resumed(wanted: Requests, spec: EvalSpec, plan: SearchPlan, stored: Pack) -> Requests:
    """What is wanted, with the stored search's recipes and mark, so that the two can be compared."""
    goal, limits = spec.search or SearchGoal(), limits_of(plan)
    if goal.limits.over(limits) != limits or goal.pass_mark not in (None, stored.pass_mark):
        raise Refused("search.resume_keeps_goal", command=spec.command(("--from", spec.resume)))
    own = [as_written(variant) for id_, variant in wanted.pack.variants.items() if id_ not in plan.recipes]
    recipes = [as_written(stored.variants[id_]) for id_ in plan.recipes if id_ in stored.variants]
    return replace(
        wanted, pack=with_variants(wanted.pack, own + recipes, **changed_mark(wanted.pack, stored.pass_mark))
    )


def changed_mark(pack: Pack, mark: float | None) -> dict[str, object]:
    return (
        {}
        if mark in (None, pack.pass_mark)
        else {"pass_mark": int(mark) if mark and mark == int(mark) else mark}
    )


def chat_models_found(search: Search, progress: Progress) -> list[Contender]:
    """Every chat model of the server that was named, or else of those at the usual ports, once each."""
    address = search.address_of(None)
    if address and address.secure:  # a hosted service lists many, and charges for each
        raise Refused("search.name_hosted_models", url=address.url)
    servers = [search.servers.at(address)] if address else search.servers.usual.values()
    if not (found := distinct_chat_models(server for server in servers if isinstance(server, Server))):
        raise next(iter(not_ready(servers)), Refused("search.no_models_found"))
    for refusal in not_ready(servers):
        progress.note(Message("search.server_left_out", cause=refusal.message))
    config = Config(
        models=[ModelConfig(id=name, endpoint=Endpoint(base_url=at.address.url)) for at, name in found]
    )
    return [
        ServedModel.named(ModelConfig(id=name, label=model.label), replace(search, address=at.address))
        for model, (at, name) in zip(config.models, found, strict=True)
    ]


def with_sizes(lineup: Lineup, *, discovered: bool) -> Lineup:
    """Notes what the search must know of the contenders before any is loaded."""
    if (plan := lineup.manifest.search) is None:
        return lineup
    plan = plan.model_copy(deep=True, update={"discovered": plan.discovered or discovered})
    for entry in moved(lineup.resumes, lineup.manifest) if lineup.resumes else ():
        plan.weights_mb.pop(entry.label, None)  # its size was the other server's
        plan.weights_guessed = [label for label in plan.weights_guessed if label != entry.label]
    for label, contender in lineup.contenders.items():
        if not contender.takes_recipes:
            plan.as_given = list(dict.fromkeys([*plan.as_given, label]))
        elif label in plan.weights_mb:
            continue
        elif told := contender.weights_mb():
            plan.weights_mb[label] = round(told, 1)
        elif guessed := weights_mb_by_name(contender.entry.id):
            plan.weights_mb[label] = round(guessed, 1)
            plan.weights_guessed.append(label)
    return replace(lineup, manifest=lineup.manifest.model_copy(update={"search": plan}))
