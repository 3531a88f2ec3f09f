"""Did a newer run get worse? Every cell is set against its counterpart, whatever a comparison holds fixed.

The gate never passes on what it could not test.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from touchstone.analysis.cell import Cell
from touchstone.analysis.common import CommonGround
from touchstone.analysis.compare.sentences import p_words
from touchstone.analysis.pairs import Pair, run_paired_tests
from touchstone.analysis.result import Result
from touchstone.analysis.scores import MOST_LACKING_SHARE
from touchstone.analysis.verdict import some
from touchstone.errors import Refused
from touchstone.i18n import Message

LEAST_TESTED_SHARE = 0.5  # of the older cell's prompts; the others may have been edited since


@dataclass(frozen=True, slots=True)
class Regression:
    cell: str
    kind: Literal["knock_out", "drop", "untested"]
    message: Message


def counterpart(cell: Cell, old: Result, new: Result) -> Cell | None:
    """The same cell; or, where a lone model or variant was swapped for another, its predecessor."""
    model = old.models[0] if len(old.models) == 1 and old.models[0] not in new.models else cell.model
    variant = (
        old.variants[0] if len(old.variants) == 1 and old.variants[0] not in new.variants else cell.variant
    )
    return next((other for other in old.cells if (other.model, other.variant) == (model, variant)), None)


def _why_untested(before: Cell, after: Cell, ground: CommonGround, pair: Pair | None) -> Message | None:
    if reason := ground.why_unranked(after):
        return reason
    if reason := ground.why_unranked(before):
        return Message("compare.in_older_run", reason=reason)
    if open_now := [id_ for id_ in after.ko.unproven if id_ not in before.ko.unproven]:
        return Message("verdict.fatal_unchecked", prompts=some(open_now))
    had = before.by_prompt(ground.basis).keys()
    left_out, tested = len(had - after.answers_by_prompt.keys()), pair.prompts if pair else 0
    if not tested or left_out > MOST_LACKING_SHARE * len(had) or tested < LEAST_TESTED_SHARE * len(had):
        return Message("compare.too_few_shared", n=tested, total=len(had))
    return None


def _findings(matches: dict[str, tuple[Cell, Cell]], ground: CommonGround) -> Iterator[Regression]:
    values = {label: ground.scores(after) for label, (_, after) in matches.items()}
    values |= {f"\0{label}": ground.scores(before) for label, (before, _) in matches.items()}
    basis = ground.basis
    pairs = run_paired_tests([(label, f"\0{label}") for label in matches], values, basis, {}) if basis else []
    pair_of = {pair.a: pair for pair in pairs}
    for label, (before, after) in matches.items():
        pair = pair_of.get(label)
        if after.ko.fired and not before.ko.fired:
            yield Regression(label, "knock_out", Message("compare.new_ko", cell=label, reason=after.reason))
        if pair and pair.distinguishable and pair.diff < 0:
            drop = Message(f"compare.drop_{basis}", cell=label, drop=-pair.diff, p=p_words(pair.p_holm))
            yield Regression(label, "drop", drop)
        elif basis and (reason := _why_untested(before, after, ground, pair)):
            yield _untested(label, reason)


def _untested(label: str, reason: Message) -> Regression:
    return Regression(label, "untested", Message("compare.not_tested", cell=label, reason=reason))


def find_regressions(
    old: Result, new: Result, model: str | None = None, variant: str | None = None
) -> list[Regression]:
    """A new K.-o., a drop that the paired test backs, or a cell that could not be tested."""
    cells = new.select(model, variant)
    matches = {cell.label: (before, cell) for cell in cells if (before := counterpart(cell, old, new))}
    if not matches:
        raise Refused("compare.no_counterparts", old=old.name, new=new.name)
    ground = CommonGround.of([pair for b, a in matches.values() for pair in ((old, b), (new, a))])
    found = list(_findings(matches, ground))
    if ground.basis is None and not found:
        raise Refused("compare.cannot_gate", old=old.name, new=new.name)
    followed = {before for before, _ in matches.values()}
    wanted: Sequence[Cell] = [
        c for c in old.cells if model in (None, c.model) and variant in (None, c.variant)
    ]
    found += [_untested(c.label, Message("compare.gone", new=new.name)) for c in wanted if c not in followed]
    return found + [_untested(c.label, c.reason) for c in cells if c.label not in matches and c.partial]
