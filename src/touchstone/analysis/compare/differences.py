"""What differs between runs besides the thing being compared."""

from collections.abc import Callable, Iterator, Sequence

from touchstone.analysis.cell import Cell
from touchstone.analysis.compare.model import Basis
from touchstone.analysis.result import Result
from touchstone.i18n import Message

Pick = tuple[Result, Cell]


def same_pack(picks: Sequence[Pick]) -> bool:
    results = {result for result, _ in picks}
    return len(results) < 2 or len({result.pack_content for result in results}) == 1


def quality_basis(picks: Sequence[Pick]) -> tuple[Basis | None, bool]:
    """Where quality comes from, and whether a lead may be claimed from it."""
    scored = [cell.quality_pct is not None or bool(cell.prompt_scores) for _, cell in picks]
    judged = any(scored) and all(result.judge and result.rating != "unusable" for result, _ in picks)
    if judged and len({result.judge for result, _ in picks}) == 1:
        return "judge", same_pack(picks)
    if any(cell.checks_pct is not None for _, cell in picks):
        return "checks", same_pack(picks)
    usable = any(result.judge and result.rating != "unusable" for result, _ in picks)
    return ("judge" if any(scored) and usable else None), False


def _system_prompt(result: Result, cell: Cell) -> str | None:
    variant = result.pack.variants.get(cell.variant) if result.pack else None
    return variant.system_prompt if variant else None


_SETTINGS: dict[str, Callable[[Result, Cell], object]] = {
    "engine": lambda _, cell: " ".join(filter(None, (cell.engine, cell.engine_version))) or None,
    "quant": lambda _, cell: cell.quant,
    "context": lambda _, cell: cell.cost.context_tokens,
    "sampling": lambda result, _: (
        " ".join(f"{k}={v}" for k, v in sorted(result.manifest.sampling.items())) or None
    ),
    "prompt_count": lambda _, cell: len(cell.answers_by_prompt),
}


def differences_between_runs(picks: Sequence[Pick]) -> Iterator[Message]:
    results = list(dict.fromkeys(result for result, _ in picks))
    if not same_pack(picks):
        yield Message("warning.different_packs")
    if len(judges := dict.fromkeys(result.judge for result in results)) > 1:
        yield Message("warning.different_judges", judges=[j or Message("verdict.not_judged") for j in judges])
    hosts = [result.manifest.host for result in results]
    if len({host.hardware if host.chip else host.machine for host in hosts}) > 1:
        names = [" ".join(filter(None, (h.machine, h.chip and f"({h.chip})"))) or "?" for h in hosts]
        yield Message("warning.different_hardware", machines=list(dict.fromkeys(names)))
    if len({(cell.variant, _system_prompt(r, cell)) for r, cell in picks}) > len(
        {c.variant for _, c in picks}
    ):
        yield Message("warning.different_system_prompts")
    for name, read in _SETTINGS.items():
        values = [value for value in dict.fromkeys(read(*pick) for pick in picks) if value is not None]
        if len(values) > 1:
            yield Message("warning.different_settings", setting=Message(f"term.{name}"), values=values)
