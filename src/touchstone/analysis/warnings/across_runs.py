"""What differs between runs besides the thing being compared, and their warnings as one list."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from touchstone.analysis.judge_identity import differences, identity_of
from touchstone.analysis.likeness import shared_prompts
from touchstone.analysis.result import Cell, Result, runs_of
from touchstone.i18n import Message


class _RunWarning(Message):
    """A warning of some runs among several. It keeps its code."""

    def __init__(self, runs: Sequence[str], warning: Message) -> None:
        super().__init__(warning.key, **warning.params)
        self.runs = runs

    def __str__(self) -> str:
        return f"{', '.join(self.runs)}: {super().__str__()}"


def warnings_of_runs(cells: Sequence[Cell]) -> list[Message]:
    """The warnings of these cells' runs. Among several, each appears once with the runs that have it."""
    results = runs_of(cells)
    if len(results) < 2:
        return [warning for result in results for warning in result.warnings]
    alike: dict[str, list[tuple[str, Message]]] = defaultdict(list)
    for result in results:
        for warning in result.warnings:
            alike[warning.english].append((result.name, warning))
    return [_RunWarning([name for name, _ in found], found[0][1]) for found in alike.values()]


_SETTINGS: dict[str, Callable[[Cell], object]] = {
    "engine": lambda cell: cell.engine_name or None,
    "quant": lambda cell: cell.quant,
    "context": lambda cell: cell.cost.context_tokens,
    "sampling": lambda cell: (
        " ".join(f"{k}={v}" for k, v in sorted(cell.result.manifest.sampling.items())) or None
    ),
    "prompt_count": lambda cell: None if cell.result.bundle.search else len(cell.answers_by_prompt),
    "users": lambda cell: cell.cost.users,
}


def _judges(results: Sequence[Result]) -> Iterator[Message]:
    identities = [identity_of(result.bundle, result.judge) for result in results if result.judge]
    differing = {name: None for a, b in combinations(identities, 2) for name in differences(a, b)}
    # A run with events and no judge had one, which found nothing to read.
    judges = dict.fromkeys(r.judge for r in results if r.judge or not r.bundle.judge_events)
    if "model" in differing or (identities and None in judges):
        yield Message("warning.different_judges", judges=[j or Message("verdict.not_judged") for j in judges])
    elif differing:
        yield Message("warning.different_judge_setup", judge=identities[0]["model"], settings=list(differing))


def differences_between_runs(cells: Sequence[Cell]) -> Iterator[Message]:
    if len(results := runs_of(cells)) < 2:
        return
    if len({result.pack_content for result in results}) > 1:
        shared = len(shared_prompts(results))
        extent = (
            Message("compare.packs_share", n=shared) if shared else Message("compare.packs_share_nothing")
        )
        yield Message("warning.different_packs", extent=extent)
    yield from _judges(results)
    if len({result.hardware for result in results}) > 1:
        hosts = [result.manifest.host for result in results]
        names = [" ".join(filter(None, (h.machine, h.chip and f"({h.chip})"))) or "?" for h in hosts]
        yield Message("warning.different_hardware", machines=list(dict.fromkeys(names)))
    if len({(c.variant, c.system_prompt) for c in cells}) > len({c.variant for c in cells}):
        yield Message("warning.different_system_prompts")
    recipes = {
        (c.variant, repr((v.examples, v.response_format, v.thinking))) for c in cells if (v := c.asked_as)
    }
    if len(recipes) > len(dict(recipes)):
        yield Message("warning.different_recipes")
    for name, read in _SETTINGS.items():
        values = [value for value in dict.fromkeys(map(read, cells)) if value is not None]
        if len(values) > 1:
            yield Message("warning.different_settings", setting=Message(f"term.{name}"), values=values)
