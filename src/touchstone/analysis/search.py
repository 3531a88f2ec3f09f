"""Where a search stands: its leader, who is out and why, and what to ask next.

It is worked out from the answers each time, so a mark, a judge or another pass mark moves it too.
"""

from functools import cached_property
from typing import NamedTuple

from touchstone.analysis.entrants import Cause, Entrant, Field
from touchstone.analysis.limits import Limits, limits_of
from touchstone.analysis.race import LOOKS, Course, Race, Runner
from touchstone.analysis.result import Cell, Result
from touchstone.analysis.scores import BY_CHECKS, BY_JUDGE, PASSING, Basis
from touchstone.analysis.split import FEWEST_WANTED_TO_CONFIRM, Split
from touchstone.bundle.rounds import SearchLog
from touchstone.i18n import Message
from touchstone.records import Purpose, SearchRound
from touchstone.stats import wilson_interval

_ROUND_WITH_A_JUDGE = 2  # each round loads the judge, so there are fewer


class Stop(NamedTuple):
    entrant: Entrant
    cause: Cause
    why: Message
    to: Entrant | None = None  # the cell that it lost to, or that made it needless

    @property
    def after(self) -> int:
        return len(self.entrant.rounds.prompts)

    @property
    def reason(self) -> Message:
        return Message(self.why.key, **self.why.params, other=self.to.label) if self.to else self.why

    @property
    def words(self) -> Message:
        if self.cause == "given":
            return self.why
        return Message(
            "search.stopped_after" if self.after else "search.not_asked", n=self.after, why=self.reason
        )


class Search:
    def __init__(self, result: Result, log: SearchLog, limits: Limits) -> None:
        self.result, self.log, self.limits = result, log, limits
        self.field = Field(result, log, limits)
        self.entrants = self.field.entrants
        basis = result.basis or BY_CHECKS
        self.basis: Basis = PASSING if basis is BY_JUDGE and result.pass_mark is not None else basis

    @cached_property
    def _split(self) -> Split:
        mark, basis, order = self.result.pass_mark, self.basis, self.log.order
        course = Course(
            rows=len(order),
            mark=None if mark is None else mark / 100,
            margin=basis.margin,
            for_the_best=self.limits.prefer == "quality",
            constant=self.result.expected.passed_by_constant if basis.is_all_or_nothing else (),
            growth=_ROUND_WITH_A_JUDGE if self.result.bundle.judgements else 1,
        )
        cells = self.log.used
        searched = max((len(own.searched) for own in cells), default=0)
        reserved = [own.reserved for own in cells if own.reserved]
        return Split(course, searched, reserved, self.log.plan.holds_out, len(self.log.tries))

    @property
    def among_rivals(self) -> bool:
        return self._split.course.among_rivals

    def _runner(self, one: Entrant) -> Runner:
        bounds, (lowest, highest) = one.cell.bounds(self.basis) if one.cell else {}, self.basis.whole
        scores = [
            ((low - lowest) / (highest - lowest), (high - lowest) / (highest - lowest))
            for low, high in map(bounds.__getitem__, one.rounds.searched)
        ]
        field = self.field
        return Runner(
            scores,
            field.tiers[one],
            field.needs_a_start(one),
            field.is_stalled(one),
            bool(one.rounds.reserved),
        )

    @cached_property
    def _entrant_of(self) -> dict[Runner, Entrant]:
        return {self._runner(one): one for one in self.entrants if one not in self.field.barred}

    @cached_property
    def _race(self) -> Race:
        last = next((runner for runner, one in self._entrant_of.items() if one.name == self.log.last), None)
        return self._split.race(list(self._entrant_of), last)

    @cached_property
    def leader(self) -> Entrant | None:
        """The winner, or before the end the best so far."""
        return self._entrant_of[self._race.leader] if self._race.leader else None

    @property
    def race_is_over(self) -> bool:
        return self._race.move is None

    @property
    def is_shown_near(self) -> bool:
        return self._race.is_shown_near

    @property
    def has_rivals(self) -> bool:
        """Whether the leader was measured against anything."""
        return sum(bool(runner.asked) for runner in self._entrant_of) > 1

    @cached_property
    def open(self) -> list[Entrant]:
        """Those whose open answers could put them in the leader's place."""
        return [self._entrant_of[runner] for runner in self._race.open]

    @property
    def settled(self) -> bool:
        waits = self.leader and self.leader.cell and self.leader.cell.verdict == "incomplete"
        return not (self.next_round or self.open or waits)

    @cached_property
    def lost(self) -> dict[Entrant, Stop]:
        stops = {}
        for runner, (why, to) in self._race.lost.items():
            one, mark = self._entrant_of[runner], self.result.pass_mark
            key: str = "useless" if why == "under_mark" and not mark else why
            key += "_best" * (why == "behind" and self.limits.prefer == "quality")
            at_end = why != "constant" and runner.asked >= self._race.limit
            words = Message(f"search.{key}{'_at_end' * at_end}", mark=mark)
            cause: Cause = "lost"
            if why == "under_mark" and mark:
                cause = "under_mark_at_end" if at_end else "under_mark"
            stops[one] = Stop(one, cause, words, self._entrant_of[to] if to else None)
        return stops

    @cached_property
    def stops(self) -> dict[Entrant, Stop]:
        """Everyone who is out. Once the race is won, that is all but the winner and those that are open."""
        stops = {one: Stop(one, *bar) for one, bar in self.field.barred.items()} | self.lost
        if (winner := self.leader) and self.race_is_over:
            tiers = self.field.tiers
            for one in self.entrants:
                if one is not winner and one not in stops and one not in self.open:
                    key = "cheaper" if tiers[winner] < tiers[one] else "as_cheap"
                    is_known = all(map(self.field.is_sized, (one, winner)))
                    key = key if is_known and not one.is_loose else "won"
                    key = "as_good" if self.limits.prefer == "quality" else key
                    stops[one] = Stop(one, "needless", Message(f"search.{key}"), winner)
        return {one: stops[one] for one in self.entrants if one in stops}

    @property
    def still_in(self) -> list[Entrant]:
        return [one for one in self.entrants if one not in self.stops]

    @property
    def racing(self) -> list[Entrant]:
        """Those still in whose answers can change the pick. Under a mark, a dearer one's cannot."""
        tiers, leader = self.field.tiers, self.leader
        if self.among_rivals or leader is None:
            return self.still_in
        return [one for one in self.still_in if tiers[one] <= tiers[leader]]

    @cached_property
    def next_round(self) -> SearchRound | None:
        """A confirmation that has begun is finished first, since half of one decides nothing."""
        for one in self.entrants:
            reserved = one.rounds.reserved
            is_out = one.cell and one.cell.ko.fired
            if len(one.rounds.held_out) < len(reserved) and not (is_out or self.field.is_stalled(one)):
                return _round(one, "confirm", one.rounds.confirming)
        if move := self._race.move:
            return _round(self._entrant_of[move.runner], "search", range(move.upto))
        return next(iter(self.closing_rounds()), None)

    def closing_rounds(self, time_for: int | None = None) -> list[SearchRound]:
        """What the leader still has to answer before it is the pick.

        One that leads only so far takes no more rows than there is `time_for`, since a resume may need them.
        """
        if (leader := self.leader) is None:
            return []
        own, split, passing = leader.rounds, self._split, leader.cell and leader.cell.passing
        places = split.to_confirm(self._race)
        if time_for is not None:
            places = places[-max(FEWEST_WANTED_TO_CONFIRM, time_for) :]
        fatal = _round(leader, "fatal", places)
        rounds = [] if set(self.log.prompts_of(fatal)) <= set(own.fatal) else [fatal]
        if not self.log.plan.holds_out:
            whole = range(len(self.log.order))
            return [*rounds, _round(leader, "search", whole)] if len(own.searched) < len(whole) else rounds
        if own.reserved and passing:
            places = split.to_extend(self._race, own.reserved, passing)
        return [*rounds, _round(leader, "confirm", places)] if places else rounds

    @property
    def scouting_round(self) -> SearchRound | None:
        """Where time is short and nobody leads, the cheapest that is untried may give a best so far."""
        stalled, tiers = self.field.is_stalled, self.field.tiers
        untried = (one for one in self.still_in if not (one.rounds.searched or stalled(one)))
        one = None if self.leader else min(untried, key=tiers.__getitem__, default=None)
        return _round(one, "search", range(min(LOOKS[0], self._race.limit))) if one else None

    def missed_narrowly(self, cell: Cell) -> bool:
        """Whether a cell is out by its score alone, and its interval still reaches the mark."""
        stop, mark, passing = self.stop_of(cell), self.result.pass_mark, cell.passing
        if not (stop and passing and mark is not None) or cell.ko.fired:
            return False
        by_score = stop.cause in ("under_mark_at_end", "verdict")
        return by_score and passing.high < mark <= passing.ci[1]

    @property
    def dearer_models(self) -> list[str]:
        """Those that the winner made needless, where as many confirming prompts could make one sure."""
        leader, mark = self.leader, self.result.pass_mark
        at_best = leader and wilson_interval(count := len(leader.rounds.reserved), count)
        if not (leader and at_best and mark is not None and 100 * at_best[0] >= mark):
            return []
        needless = (one.model for one, stop in self.stops.items() if stop.cause == "needless")
        return [model for model in dict.fromkeys(needless) if model != leader.model]

    @property
    def asked(self) -> int:
        given, answers = {one.model for one in self.entrants if one.is_given}, self.result.bundle.answers
        return sum(not (stored.row.reused_from or key.model in given) for key, stored in answers.items())

    @property
    def everything(self) -> int:
        """The requests of asking every entrant every prompt."""
        names = (one.name for one in self.entrants if not one.is_given)
        return sum(1 for name in names for _ in self.log.keys_of(name, self.log.prompts))

    @property
    def likely_left(self) -> int:
        """A rough count of the prompts to come: those in the race double theirs, and one is confirmed."""
        if (coming := self.next_round) is None:
            return 0
        closing = sum(len(self.log.prompts_of(row)) for row in self.closing_rounds())
        if coming.purpose == "confirm":
            reached = self.log.cells.get((coming.model, coming.variant))
            return len(set(self.log.prompts_of(coming)).difference(reached.held_out if reached else ()))
        if self.race_is_over:
            return closing
        sizes = (len(one.rounds.searched) for one in self.racing)
        more = sum(min(max(LOOKS[0], asked), self._race.limit - asked) for asked in sizes)
        to_confirm = min(len(self._split.unseen), FEWEST_WANTED_TO_CONFIRM) if self.log.plan.holds_out else 0
        return more + (closing or to_confirm)

    def entrant_of(self, row: SearchRound) -> Entrant:
        return next(one for one in self.entrants if one.name == (row.model, row.variant))

    def why_not_the_leader(self, cell: Cell) -> Message | None:
        """None for the leader, and for a cell that open answers could put in its place."""
        one = self.entrant_for(cell)
        if one in self.stops:
            return self.stops[one].words
        return None if one and (one is self.leader or one in self.open) else Message("search.still_in")

    def stop_of(self, cell: Cell) -> Stop | None:
        return self.stops.get(one) if (one := self.entrant_for(cell)) else None

    def entrant_for(self, cell: Cell) -> Entrant | None:
        return next((one for one in self.entrants if one.cell is cell), None)


def _round(one: Entrant, purpose: Purpose, places: range) -> SearchRound:
    return SearchRound(
        model=one.model, variant=one.variant.id, purpose=purpose, start=places.start, stop=places.stop
    )


def search_of(result: Result, limits: Limits) -> Search | None:
    """None for an eval, and for one category of a search, whose race was run on all of them."""
    log = result.bundle.search
    return Search(result, log, limits) if log and result.category is None else None


def give_verdicts(result: Result) -> None:
    """A cell that a search stopped early has a verdict only where the race's own test gives one."""
    if (search := search_of(result, limits_of(result.manifest.search))) is None:
        return
    for one in search.entrants:
        cell = one.cell
        if cell is None or cell.is_decided or cell.ko.fired or cell.variant_dropped or cell.sets_the_checks:
            continue
        lost = search.lost.get(one)
        if lost and lost.cause in ("under_mark", "under_mark_at_end"):
            cell.verdict, cell.reason = "no", lost.why
        elif not (one in search.open and cell.verdict == "incomplete"):
            cell.verdict, cell.reason = None, Message("search.no_verdict", n=len(one.rounds.prompts))
            cell.is_still_in = one not in search.stops
