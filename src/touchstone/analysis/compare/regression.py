"""Did a newer run get worse? Every cell is set against its counterpart, whatever a comparison holds fixed."""

from collections.abc import Sequence
from dataclasses import dataclass

from touchstone.analysis.cell import Cell
from touchstone.analysis.compare.differences import quality_basis
from touchstone.analysis.compare.pairs import prompt_values, run_paired_tests
from touchstone.analysis.result import Result
from touchstone.errors import Refused
from touchstone.i18n import Message


@dataclass(frozen=True, slots=True)
class Regression:
    cell: str
    kind: str  # "knock_out" or "drop"
    message: Message


def _counterpart(cell: Cell, old: Result, new: Result) -> Cell | None:
    """The same cell; or, where a lone model or variant was swapped for another, its predecessor."""
    model = old.models[0] if len(old.models) == 1 and old.models[0] not in new.models else cell.model
    variant = (
        old.variants[0] if len(old.variants) == 1 and old.variants[0] not in new.variants else cell.variant
    )
    return next((other for other in old.cells if (other.model, other.variant) == (model, variant)), None)


def find_regressions(old: Result, new: Result, cells: Sequence[Cell]) -> list[Regression]:
    """A new K.-o., or a drop that the paired test backs. A gate that cannot tell refuses to pass."""
    matches = {cell.label: (before, cell) for cell in cells if (before := _counterpart(cell, old, new))}
    if not matches:
        raise Refused("compare.no_counterparts", old=old.name, new=new.name)
    found = [
        Regression(label, "knock_out", Message("compare.new_ko", cell=label, reason=after.reason))
        for label, (before, after) in matches.items()
        if after.ko.fired and not before.ko.fired
    ]
    basis, comparable = quality_basis([pick for b, a in matches.values() for pick in ((old, b), (new, a))])
    pairs = []
    if basis and comparable:
        values = {label: prompt_values(after, basis) for label, (_, after) in matches.items()}
        values |= {f"\0{label}": prompt_values(before, basis) for label, (before, _) in matches.items()}
        pairs = run_paired_tests([(label, f"\0{label}") for label in matches], values, basis, {})
    found += [
        Regression(
            pair.a, "drop", Message(f"compare.drop_{basis}", cell=pair.a, drop=-pair.diff, p=pair.p_holm)
        )
        for pair in pairs
        if pair.distinguishable and pair.diff < 0
    ]
    if not found and len(pairs) < len(matches):
        raise Refused("compare.cannot_gate", old=old.name, new=new.name)
    return found
