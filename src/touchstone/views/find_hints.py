"""When an eval should point to `find`: before a long wait, and after a result that a recipe may lift."""

from dataclasses import dataclass, replace

from touchstone.analysis import Cell, Standings
from touchstone.bundle import Manifest
from touchstone.checks.base import FORMLESS
from touchstone.contenders.kinds import contender_of
from touchstone.errors import shell_line
from touchstone.i18n import Message
from touchstone.run.spec import EvalSpec
from touchstone.views.commands import command_line, nearby

# Under this many prompts, the first rounds of a search are most of the work.
_LEAST_PROMPTS_TO_SAVE = 100
_LEAST_SHARE_GRADED = 0.9
_LEAST_SHARE_FORMLESS = 0.1


def _chat_models(manifest: Manifest) -> set[str]:
    return {entry.label for entry in manifest.models if contender_of(entry).takes_recipes}


def hint_before(spec: EvalSpec, manifest: Manifest, judge_flags: list[object]) -> Message | None:
    """For a new run of several chat models on many prompts that something will grade."""
    if spec.pack is None or spec.earlier or spec.search or len(models := _chat_models(manifest)) < 2:
        return None
    prompts = [p for id_ in manifest.only or spec.pack.prompts if (p := spec.pack.prompts.get(id_))]
    checked = sum(bool(prompt.checks) for prompt in prompts)
    if len(prompts) < _LEAST_PROMPTS_TO_SAVE or not (
        spec.judge or checked >= _LEAST_SHARE_GRADED * len(prompts)
    ):
        return None
    arguments = replace(spec, repeats=None, concurrency=None).arguments
    command = command_line("find", *arguments, *judge_flags)
    return Message("variant.find_saves", models=len(models), n=len(prompts), command=command)


@dataclass(frozen=True, slots=True)
class RecipeHint:
    cell: Cell
    words: Message

    @property
    def command(self) -> str:
        return command_line("find", "--from", nearby(self.cell.result.bundle.path))

    @property
    def shared_command(self) -> str:
        """For files that are passed on, which hold no path of this machine."""
        return shell_line("touchstone", "find", "--from", self.cell.result.name)


def _why_a_recipe(cell: Cell) -> Message | None:
    formless, planned = sum(cell.failure_kinds.get(kind, 0) for kind in FORMLESS), cell.counts.planned
    if formless > 1 and formless >= _LEAST_SHARE_FORMLESS * planned:
        return Message("variant.find_formless", model=cell.model, n=formless, planned=planned)
    mark, passing = cell.result.pass_mark, cell.passing
    if (cell.labels or cell.fields) and mark is not None and passing and passing.high < mark:
        return Message("variant.find_under_mark", model=cell.model)
    return None


def hint_after(standings: Standings) -> RecipeHint | None:
    """For the best chat model that falls short where recipes help, unless the pick is cheaper anyway."""
    result = standings.result
    manifest, tried = result.manifest, any(cell.asked_as and cell.asked_as.is_recipe for cell in result.cells)
    if (
        tried
        or manifest.search
        or manifest.imported
        or not result.bundle.can_go_on
        or result.status == "running"
    ):
        return None
    models = _chat_models(manifest) - {
        place.cell.model for place in standings.candidates if place.cell.verdict
    }
    picked_mb = standings.pick and standings.pick.place.memory_mb
    for place in standings.places:
        dearer = picked_mb and place.memory_mb and place.memory_mb > picked_mb
        wanted = place.cell.model in models and not (dearer or place.missed_limits)
        if wanted and (words := _why_a_recipe(place.cell)):
            return RecipeHint(place.cell, words)
    return None
