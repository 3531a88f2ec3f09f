"""The loop of a search: ask a round, have it graded, and see where the search then stands."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from touchstone.analysis import Result, analyse
from touchstone.analysis.entrants import Entrant
from touchstone.analysis.limits import limits_of
from touchstone.analysis.search import Search
from touchstone.bundle import BundleWriter, read_bundle
from touchstone.contenders.base import Closing
from touchstone.errors import WorkFailed
from touchstone.i18n import Message
from touchstone.progress import Progress
from touchstone.records import AnswerKey, SearchRound
from touchstone.run.lineup import Turns
from touchstone.run.loop import Asking
from touchstone.run.plan import EvalPlan

_MOST_TIME_TO_CLOSE = 1 / 3  # of a search's time, for confirming the best so far
_TIME_TO_SCOUT = 1 / 2  # in this last part of it, a search without a leader tries those that it has not

# Grades what is new, and calls its argument before it loads a judge. It returns why the search must end.
Grading = Callable[[Callable[[], None]], WorkFailed | None]


class SearchLoop:
    def __init__(
        self, plan: EvalPlan, grade: Grading, writer: BundleWriter, progress: Progress, ends_at: float
    ) -> None:
        """`ends_at` is on the monotonic clock."""
        self._plan, self._grade, self._writer, self._progress = plan, grade, writer, progress
        self._asking, self._ends_at = Asking(plan.requests, writer, progress), ends_at
        self._looking_up = Asking(plan.requests, writer, Progress())  # given answers are no work to show
        self._most_to_close_s = _MOST_TIME_TO_CLOSE * (ends_at - time.monotonic())
        self._scouts_at = (1 - _TIME_TO_SCOUT) * ends_at + _TIME_TO_SCOUT * time.monotonic()
        self._grading_s = 0.0  # for one answer, in the last round
        self._told: set[tuple[str, str]] = set()
        self._failure: WorkFailed | None = None
        self._result: Result | None = None  # after the last round

    def run(self, last: Closing) -> WorkFailed | None:
        """Returns what a resume could mend. `last` is how the last contender is closed."""
        plan = self._plan
        with Turns(plan.lineup, self._writer, self._progress, plan.pack, last, self._ends_at) as turns:
            search, before = self._mended(turns), None
            while not self._failure and (coming := self._in_time(search)):
                row, until = coming
                progress = coming, len(self._asking.stored), plan.lineup.manifest.model(row.model).thinks
                if progress == before:
                    break  # the round asked nothing, and would not the next time
                before, asked = progress, self._asking.asked
                self._ask(search, row, until, turns)
                search = self._graded(turns, self._asking.asked - asked)
        if self._failure:
            return self._failure
        if search.next_round or search.log.ending != "done":
            is_late = search.next_round and self._ends_at < math.inf
            self._writer.append(SearchRound(ending="time" if is_late else "done", ts=time.time()))
        return _what_failed(search)

    def _standing(self) -> Search:
        bundle = read_bundle(self._writer.path)
        assert bundle.search is not None  # the plan was a search's
        self._result = analyse(bundle, earlier=self._result)
        search = Search(self._result, bundle.search, limits_of(bundle.manifest.search))
        for one, stop in search.stops.items():
            if one.cell and one.name not in self._told and stop.cause not in ("needless", "given"):
                self._progress.note(Message("search.is_out", label=one.label, stop=stop.words))
                self._told.add(one.name)
        return search

    def _graded(self, turns: Turns, new: int) -> Search:
        began_s = time.monotonic()
        self._failure = self._grade(turns.rest)
        self._grading_s = (time.monotonic() - began_s) / new if new else self._grading_s
        return self._standing()

    def _mended(self, turns: Turns) -> Search:
        """A resumed search first asks again what failed, of the cells that could still be the pick."""
        search, asked = self._graded(turns, 0), self._asking.asked
        for one in search.entrants:
            if one in search.still_in or (one.is_failing and not one.not_taken):
                keys = self._undone(search.log.keys_of(one.name, one.rounds.prompts))
                if keys and time.monotonic() < self._ends_at:
                    contender = turns.take(one.model)
                    self._progress.stage("answering", Message("run.answering", model=one.label), len(keys))
                    self._asking.ask(contender, keys, self._ends_at)
        return self._graded(turns, 0) if self._asking.asked > asked else search

    def _undone(self, keys: Iterable[AnswerKey]) -> list[AnswerKey]:
        return [key for key in keys if not self._asking.stored.get(key) and key not in self._asking.tried]

    def _answer_s(self, one: Entrant) -> float:
        """About how long one more answer takes, with its grading."""
        own_s = (one.cell and one.cell.cost["e2e"]) or 0
        return own_s / self._plan.lineup.manifest.concurrency + self._grading_s

    def _in_time(self, search: Search) -> tuple[SearchRound, float] | None:
        """The next round and when it must end. Time is kept back to confirm the best so far."""
        if (row := search.next_round) is None:
            return None
        now, leader, closing = time.monotonic(), search.leader, search.closing_rounds()
        if leader and closing and row.purpose == "search" and row not in closing:
            prompts = (id_ for each in closing for id_ in search.log.prompts_of(each))
            keys = self._undone(search.log.keys_of(leader.name, prompts))
            load_s = (leader.cell and leader.cell.cost["load"]) or 0
            until = self._ends_at - min(len(keys) * self._answer_s(leader) + load_s, self._most_to_close_s)
            if now + self._answer_s(search.entrant_of(row)) < until:
                return row, until
            answer_s = self._answer_s(leader)
            row = search.closing_rounds(int((self._ends_at - now) / answer_s) if answer_s else None)[0]
        elif row.purpose == "search" and self._scouts_at < math.inf and (scouting := search.scouting_round):
            if now + self._answer_s(search.entrant_of(row)) < self._scouts_at:
                return row, self._scouts_at
            row = scouting
        return (row, self._ends_at) if now + self._answer_s(search.entrant_of(row)) < self._ends_at else None

    def _ask(self, search: Search, row: SearchRound, until: float, turns: Turns) -> None:
        one, source, requests = search.entrant_of(row), self._plan.source, self._plan.requests
        entry, asking = requests.manifest.model(row.model), self._asking
        prompts = search.log.prompts_of(row)
        if row.purpose == "confirm":  # one that is cut short has then still asked its fatal prompts
            prompts.sort(key=lambda id_: id_ not in self._plan.pack.fatal_prompts)
        keys, thinks = self._undone(search.log.keys_of(one.name, prompts)), entry.thinks
        if not one.is_given:
            turns.prepare(row.model)
        held = source.matches(requests, (key for key in keys if key not in asking.stored)) if source else {}
        contender = turns.take(row.model) if len(held) < len(keys) else None
        if entry.thinks != thinks and not one.cell:
            return  # loading showed that it thinks, so other recipes come first
        for given in search.field.for_comparison if not one.is_given else ():
            self._ask(search, replace(row, model=given.model, variant=given.variant.id), math.inf, turns)
        self._writer.append(replace(row, ts=time.time()))
        if source and held:
            source.copy(held, requests, self._writer)
            self._writer.save_manifest(requests.manifest)
            asking.stored |= dict.fromkeys(held, True)
        if contender:
            left = [key for key in keys if key not in held]
            if one.is_given:
                self._looking_up.ask(contender, left)
                asking.stored |= {key: self._looking_up.stored[key] for key in left}
                asking.tried.update(left)
                return
            label = Message(f"search.asking_{row.purpose}", label=one.label, n=len(search.still_in))
            to_come = search.likely_left
            if (answer_s := self._answer_s(one)) and until < math.inf:
                left = left[: max(1, int((until - time.monotonic()) / answer_s))]
                to_come = min(to_come, int((self._ends_at - time.monotonic()) / answer_s))
            self._progress.stage("answering", label, search.asked + max(len(left), to_come), search.asked)
            asking.ask(contender, left, until)


def _what_failed(search: Search) -> WorkFailed | None:
    """A failure of a cell that is out anyway needs no mending."""
    answers = [answer for one in search.still_in for answer in one.answers]
    undone = [stored for a in answers if a.missing and (stored := a.stored) and not stored.doubt]
    errors = [stored.row.error for stored in undone if not stored.row.ok]
    if not errors:
        return None
    return WorkFailed("run.some_failed", n=len(errors), total=search.asked, left=0, detail=errors[-1])
