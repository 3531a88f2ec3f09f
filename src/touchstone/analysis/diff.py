"""What moved from an older run to a newer one, cell by cell and prompt by prompt, and the gate on that."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from touchstone.analysis.grades import Answer
from touchstone.analysis.likeness import checked_unlike
from touchstone.analysis.pairs import Pair, counterpart, predecessor
from touchstone.analysis.result import Cell, Result
from touchstone.analysis.scores import BY_JUDGE
from touchstone.analysis.standings import Standings
from touchstone.analysis.verdict import Verdict, some
from touchstone.errors import Refused
from touchstone.i18n import Message
from touchstone.stats import Interval

Move = Literal["worse", "better", "not_compared", "same"]
MOVES: tuple[Move, ...] = ("worse", "better", "not_compared", "same")
Obstacle = Literal[
    "added", "removed", "reworded", "image_replaced", "checks_edited", "criteria_edited", "no_result"
]

LEAST_TESTED_SHARE = 0.5  # of the older cell's prompts; the others may have been edited since
MOST_LEFT_OUT_SHARE = 0.1
_VERDICT_RANKS: dict[Verdict | None, int] = {"no": 0, "limited": 1, "yes": 2}
_SENT_KEYS = ("turns", "follow_ups", "tools", "images", "response_format")


@dataclass(frozen=True, slots=True)
class PromptChange:
    prompt_id: str
    move: Move
    obstacle: Obstacle | None  # why it was not compared
    scores: tuple[Interval | None, Interval | None]  # old and new on the diff's basis, each with both ends
    answers: tuple[Answer | None, Answer | None]  # of the first repeat whose result moved, else the first
    answer_changed: bool
    new_red_flag: bool

    @property
    def edit_gain(self) -> float:
        """How far its result moved along with an edit to the prompt itself."""
        old, new = self.scores
        if self.obstacle in (None, "no_result") or old is None or new is None:
            return 0
        return max(0, new[0] - old[1]) + min(0, new[1] - old[0])


@dataclass(frozen=True)
class CellDiff:
    standings: Standings
    before: Cell
    after: Cell

    @cached_property
    def pair(self) -> Pair | None:
        """The new cell against the old."""
        return self.standings.tests.pair(self.after, self.before)

    @property
    def doubts(self) -> list[Cell]:
        """The sides that are not what their name says, so that no change is claimed."""
        return [cell for cell in (self.before, self.after) if cell.variant_dropped]

    @property
    def distinguishable(self) -> bool:
        return self.pair is not None and self.pair.distinguishable and not self.doubts

    @property
    def awaits_open_answers(self) -> bool:
        """Whether settling them could show a change that matters."""
        pair, reverse = self.pair, self.standings.tests.pair(self.before, self.after)
        if not (pair and reverse and pair.is_open):
            return False
        incomplete = "incomplete" in (self.before.verdict, self.after.verdict)
        return incomplete or pair.a_may_be_behind or reverse.a_may_be_behind

    @property
    def new_ko(self) -> bool:
        return self.after.ko.fired and not self.before.ko.fired

    @property
    def verdict_fell(self) -> bool:
        old, new = self.before.result, self.after.result
        if new.bundle.search and old.pass_mark != new.pass_mark:  # it looks for something else
            return False
        before, after = (_VERDICT_RANKS.get(cell.verdict) for cell in (self.before, self.after))
        return before is not None and after is not None and after < before

    @property
    def new_red_flags(self) -> list[str]:
        return [change.prompt_id for change in self.changes if change.new_red_flag]

    @property
    def shift(self) -> Literal["better", "worse"] | None:
        """The change in the mean that the test backs, if it is large enough to matter."""
        pair = self.pair
        if pair is None or not self.distinguishable or abs(pair.diff) < pair.basis.least_change:
            return None
        return "better" if pair.ahead is self.after else "worse"

    @property
    def trend(self) -> Literal["better", "worse"] | None:
        """A verdict that fell, a new K.-o. or a new red flag is worse, whatever the mean does."""
        return "worse" if self.new_ko or self.verdict_fell or self.new_red_flags else self.shift

    @cached_property
    def changes(self) -> list[PromptChange]:
        """Every prompt of either run, the widest move first. One that a search did not draw is no change."""
        gaps = self.pair.gaps if self.pair else {}
        ids = dict.fromkeys([*self.after.result.prompt_ids, *self.before.result.prompt_ids])
        searched = [cell for cell in (self.before, self.after) if cell.result.bundle.search]
        drawn = (id_ for id_ in ids if all(id_ in cell.answers_by_prompt for cell in searched))
        widest_first = sorted(drawn, key=lambda id_: -abs(sum(gaps.get(id_, ()))))
        return [self._change(id_, gaps.get(id_)) for id_ in widest_first]

    @cached_property
    def _rechecked(self) -> set[str]:
        return checked_unlike([self.before.result, self.after.result])

    def moved(self, move: Move) -> list[PromptChange]:
        return [change for change in self.changes if change.move == move]

    def _change(self, prompt_id: str, gap: Interval | None) -> PromptChange:
        sides, basis = (self.before, self.after), self.standings.basis
        olds, news = (cell.answers_by_prompt.get(prompt_id, []) for cell in sides)
        was_flagged, is_flagged = (any(a.grade.flag_counts for a in side) for side in (olds, news))
        move = _move(gap)
        # Scores by questions are unrounded, and a move within one whole score is none to read about.
        if basis is BY_JUDGE and move != "not_compared" and _whole_scores(olds) == _whole_scores(news):
            move = "same"
        if gap and was_flagged != is_flagged and (is_flagged or move == "same"):
            move = "worse" if is_flagged else "better"
        repeats = zip(olds, news, strict=False)
        moved = (
            (a, b) for a, b in repeats if (a.score, a.outcome, a.red_flag) != (b.score, b.outcome, b.red_flag)
        )
        return PromptChange(
            prompt_id,
            move=move,
            obstacle=_obstacle(prompt_id, self.before.result, self.after.result, self._rechecked)
            if move == "not_compared"
            else None,
            scores=(self.before.bounds(basis).get(prompt_id), self.after.bounds(basis).get(prompt_id)),
            answers=next(moved, (next(iter(olds), None), next(iter(news), None))),
            answer_changed=_texts(olds) != _texts(news),
            new_red_flag=bool(olds) and is_flagged and not was_flagged,
        )


def _move(gap: Interval | None) -> Move:
    if gap is None or (gap[0] <= 0 <= gap[1] and any(gap)):
        return "not_compared"
    return "better" if gap[0] > 0 else "worse" if gap[1] < 0 else "same"


def _whole_scores(answers: list[Answer]) -> list[float]:
    return sorted(answer.score or 0 for answer in answers)


def _texts(answers: list[Answer]) -> list[str]:
    return [answer.stored.sha256 for answer in answers if answer.stored]


def _obstacle(prompt_id: str, old: Result, new: Result, rechecked: set[str]) -> Obstacle:
    if prompt_id not in old.prompt_identities or prompt_id not in new.prompt_identities:
        return "added" if prompt_id in new.prompt_identities else "removed"
    if old.prompt_identities[prompt_id] == new.prompt_identities[prompt_id]:
        return "checks_edited" if prompt_id in rechecked else "no_result"
    before, after = (result.pack and result.pack.prompts.get(prompt_id) for result in (old, new))
    if not (before and after) or any(getattr(before, key) != getattr(after, key) for key in _SENT_KEYS):
        return "reworded"
    if any(old.manifest.images.get(name) != new.manifest.images.get(name) for name in after.images):
        return "image_replaced"
    same_checks = [c.material for c in before.checks] == [c.material for c in after.checks]
    return "criteria_edited" if same_checks else "checks_edited"


@dataclass(frozen=True, slots=True)
class Regression:
    """A reason why the gate fails."""

    cell: Cell
    kind: Literal["knock_out", "verdict", "drop", "untested"]
    reason: Message | None = None  # of the K.-o. or the verdict, or for not being tested
    before: Cell | None = None
    pair: Pair | None = None  # the test that shows the drop


class Diff:
    """The standings of two runs, the older first, with each newer cell set against its predecessor."""

    def __init__(self, standings: Standings) -> None:
        model, variant = standings.focus
        self.standings, self.old, self.new = standings, standings.results[0], standings.results[-1]
        self._wanted = {
            self.old: [
                c for c in self.old.cells if model in (None, c.model) and variant in (None, c.variant)
            ],
            self.new: self.new.select(model, variant),
        }
        matches = ((predecessor(cell, self.old), cell) for cell in self._wanted[self.new])
        self.cells = [CellDiff(standings, before, after) for before, after in matches if before]
        if not self.cells:
            raise Refused("compare.no_counterparts", old=self.old.name, new=self.new.name)

    def unmatched(self, run: Result) -> list[Cell]:
        matched = {cell for change in self.cells for cell in (change.before, change.after)}
        return [cell for cell in self._wanted[run] if cell not in matched]

    def regressions(self) -> list[Regression]:
        """A new K.-o., a verdict that fell, a drop in the mean, or a cell that could not be tested.

        A variant that was added replaces nothing, so it cannot regress.
        """
        if not (gated := [change for change in self.cells if counterpart(change.after, self.old)]):
            raise Refused("compare.no_counterparts", old=self.old.name, new=self.new.name)
        found = [regression for change in gated for regression in _regressions(change)]
        if self.standings.basis is None and not found:
            raise Refused("compare.cannot_gate", old=self.old.name, new=self.new.name)
        tested = {cell for change in gated for cell in (change.before, change.after)}
        old, new = ([c for c in self._wanted[run] if c not in tested] for run in (self.old, self.new))
        found += [Regression(cell, "untested", Message("compare.gone", new=self.new.name)) for cell in old]
        found += [Regression(cell, "untested", cell.open_note) for cell in new if cell.partial]
        return [one for one in found if one.kind != "untested" or not self._is_not_needed(one.cell)]

    def _is_not_needed(self, cell: Cell) -> bool:
        """Whether a search stopped it, or has found a set-up without it, so that it need not be tested."""
        if cell.result is self.old and self.standings.place_of[cell].stopped:
            return True
        search = self.standings.searches.get(self.new)
        return bool(search and search.settled and search.leader and search.leader.cell is not cell)


def _regressions(change: CellDiff) -> Iterator[Regression]:
    before, after = change.before, change.after
    if change.new_ko or change.verdict_fell:
        yield Regression(after, "knock_out" if change.new_ko else "verdict", after.reason, before)
    if change.shift == "worse":
        yield Regression(after, "drop", pair=change.pair)
    elif (
        change.standings.basis
        and not (change.new_ko or change.verdict_fell)
        and (reason := _why_untested(change))
    ):
        yield Regression(after, "untested", reason)


def _why_untested(change: CellDiff) -> Message | None:
    """The gate passes only on what holds however the open answers are settled."""
    before, after, pair = change.before, change.after, change.pair
    if change.doubts:
        return change.doubts[0].why_dropped
    if open_now := [id_ for id_ in after.ko.unproven if id_ not in before.ko.unproven]:
        return Message("verdict.fatal_open", prompts=some(open_now))
    had = before.answers_by_prompt.keys()
    left_out, tested = len(had - after.answers_by_prompt.keys()), pair.prompts if pair else 0
    if pair is None or left_out > MOST_LEFT_OUT_SHARE * len(had) or tested < LEAST_TESTED_SHARE * len(had):
        return Message("compare.too_few_shared", n=tested, total=len(had))
    if after.verdict == "incomplete" and before.verdict in ("yes", "limited"):
        return after.reason
    may_have_fallen = before.verdict == "incomplete" and after.verdict != "yes" and min(pair.least_gaps) < 0
    if pair.is_open and (may_have_fallen or pair.a_may_be_behind):
        if pair.marks and not (after.open_note or before.open_note):
            return Message("compare.too_few_marks", n=pair.marks.marked)
        return after.open_note or Message("compare.in_older_run", reason=before.open_note)
    return None
