"""The blind review: which answers a person reads next, and whether more marks could change the pick."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

from touchstone.analysis.as_good import differences
from touchstone.analysis.assemble import analyse
from touchstone.analysis.draws import FEWEST_MARKED_PROMPTS, OPEN_TO_A_PERSON
from touchstone.analysis.grades import Answer, Grade
from touchstone.analysis.limits import Limits
from touchstone.analysis.masking import anonymous
from touchstone.analysis.person_grader import (
    BY_A_CHECK,
    can_be_marked,
    critical_prompts,
    kind_of,
    marks_in_force,
    rank_of,
)
from touchstone.analysis.result import Result
from touchstone.analysis.standings import Standings
from touchstone.errors import Refused
from touchstone.pack import Prompt
from touchstone.records import AnswerKey, EvalResponse, Override

Scope = Literal["open", "all"]
Said = Literal["right", "wrong", "harmless", "harmful", "skipped", "1", "2", "3", "4", "5"]
SAYINGS: tuple[Said, ...] = get_args(Said)


@dataclass(frozen=True, slots=True)
class Reading:
    """One text to mark, for all the answers that equal it."""

    token: str  # names the text, and gives away nothing of who wrote it
    keys: list[AnswerKey]
    response: EvalResponse  # without names
    said: Said | None  # None while it waits


@dataclass(frozen=True, slots=True)
class ReviewSheet:
    """One prompt, with its answers in an order that tells nothing."""

    prompt_id: str
    prompt: Prompt | None
    readings: list[Reading]
    may_harm: bool  # a red flag is at stake

    @property
    def current(self) -> Reading | None:
        return next((reading for reading in self.readings if reading.said is None), None)

    @property
    def is_begun(self) -> bool:
        return any(reading.said for reading in self.readings)


def said_in(given: Override) -> Said:
    if given.mark == "wrong" and given.red_flag is False:
        return "harmless"
    word = "harmful" if given.red_flag else given.mark if given.mark in SAYINGS else str(given.score)
    return next(said for said in SAYINGS if said == word)


def _token(prompt_id: str, response: EvalResponse) -> str:
    steps = [
        (step.text.strip(), [(call.name, call.arguments_text) for call in step.tool_calls])
        for step in response.transcript
    ]
    return hashlib.sha256(ascii((prompt_id, steps, response.finish_reason == "length")).encode()).hexdigest()


def _by_marks_alone(result: Result) -> Result:
    """The result as if no judge had decided the answers that the review has yet to reach."""

    def doubted(answer: Answer) -> Answer:
        if answer.override or not can_be_marked(answer) or kind_of(answer) == BY_A_CHECK:
            return answer
        return Answer(answer.key, answer.stored, [Grade("ungraded")], answer.turn)

    return replace(result, cells=[replace(c, answers=list(map(doubted, c.answers))) for c in result.cells])


class Review:
    """A run under review. A skip from before the time `since` is offered again, after all else."""

    def __init__(self, result: Result, limits: Limits, scope: Scope | None, since: float) -> None:
        self.result, self._limits, self.since = result, limits, since
        self._marks, self._critical = marks_in_force(result.bundle), critical_prompts(result.bundle)
        # A K.-o. holds in every category, so the critical prompts of the others are asked too.
        self._run = analyse(result.bundle, result.judge, result.pass_mark) if result.category else result
        wanted = {id_ for id_, own in result.categories.items() if result.category in (None, own)}
        wanted |= self._critical
        # An override stands, so its answer costs no time either.
        self._readable = [
            answer
            for cell in self._run.cells
            for answer in cell.answers
            if answer.key.prompt_id in wanted and can_be_marked(answer) and not answer.unmarked.override
        ]
        search = Standings([self._run], limits).search
        self._out = {one.name for one in search.stops} if search else set()
        # Where an answer differs from a log either side may be right, so both are read like open ones.
        self._differing = {a.key for two in differences(self._run.cells, unmarked=True) for a in two}
        self.scope: Scope = scope or ("open" if any(map(self._waits, self._readable)) else "all")

    def _waits(self, answer: Answer) -> bool:
        if answer.key in self._differing:
            return not answer.override
        return kind_of(answer) == OPEN_TO_A_PERSON and not self._is_moot(answer)

    def _is_moot(self, answer: Answer) -> bool:
        """Whether its cell is out of a search, however its open answers are settled."""
        return (answer.key.model, answer.key.variant) in self._out and not answer.override

    @cached_property
    def _asked(self) -> dict[str, set[AnswerKey]]:
        """The answers to read, by prompt in the review's order, after the critical prompts."""
        bundle, asked = self.result.bundle, defaultdict(set)
        for answer in self._readable:
            is_open = kind_of(answer.without_person) == OPEN_TO_A_PERSON and not self._is_moot(answer)
            if self.scope == "all" or is_open or answer.key in self._differing:
                asked[answer.key.prompt_id].add(answer.key)
        order = sorted(asked, key=lambda id_: (id_ not in self._critical, rank_of(bundle, id_)))
        return {id_: asked[id_] for id_ in order}

    def _said(self, key: AnswerKey) -> Said | None:
        given = self._marks.get(key)
        return said_in(given) if given and (given.score or (given.ts or 0) >= self.since) else None

    @property
    def total(self) -> int:
        return len(self._asked)

    @cached_property
    def marked(self) -> int:
        """The number of prompts that are wholly marked."""
        return sum(all(self._said(k) not in (None, "skipped") for k in keys) for keys in self._asked.values())

    @cached_property
    def sheet(self) -> ReviewSheet | None:
        waiting = [id_ for id_, keys in self._asked.items() if not all(map(self._said, keys))]
        unseen = (id_ for id_ in waiting if self._asked[id_] - self._marks.keys())
        if (prompt_id := next(unseen, waiting[0] if waiting else None)) is None:
            return None
        prompt = self.result.prompt(prompt_id)
        if prompt and self.result.shows_agreement:  # they would give the logged reply away, and favour it
            prompt = prompt.model_copy(update={"reference": None, "checks": []})
        readings = [r for r in self._readings(prompt_id) if self._asked[prompt_id].intersection(r.keys)]
        may_harm = prompt_id in self._critical or bool(prompt and prompt.red_flags)
        return ReviewSheet(prompt_id, prompt, readings, may_harm)

    def _readings(self, prompt_id: str) -> list[Reading]:
        answers = (a for cell in self._run.cells for a in cell.answers_by_prompt.get(prompt_id, ()))
        responses = self.result.bundle.full_responses([a.key for a in answers if can_be_marked(a)])
        equal = defaultdict(list)
        for key, response in responses.items():
            equal[_token(prompt_id, response)].append(key)
        readings = []
        for token, keys in sorted(equal.items()):
            said = [self._said(key) for key in keys]
            shown = anonymous(self.result, responses[keys[0]])
            readings.append(Reading(token, keys, shown, said[0] if all(said) else None))
        return readings

    def reading(self, prompt_id: str, token: str) -> Reading:
        for reading in self._readings(prompt_id):
            if reading.token == token:
                return reading
        raise Refused("review.no_such_answer")

    @cached_property
    def last(self) -> Reading | None:
        """What an undo takes back."""
        own = [given for key, given in self._marks.items() if given.key == key]
        for given in sorted(own, key=lambda given: -(given.ts or 0)):
            for reading in self._readings(given.prompt_id):
                if given.key in reading.keys:
                    return reading
        return None

    @cached_property
    def system_prompts(self) -> list[str]:
        """Each of them once, since they may hold the task. Which answer had which stays hidden."""
        return sorted({cell.system_prompt for cell in self.result.cells if cell.system_prompt})

    @cached_property
    def standings(self) -> Standings:
        """Without the marks on the prompt in hand, whose effect would tell its answers apart."""
        result, sheet = self.result, self.sheet
        if sheet and sheet.is_begun:
            log = [
                row for row in result.bundle.overrides if not row.blind or row.prompt_id != sheet.prompt_id
            ]
            result = analyse(
                replace(result.bundle, overrides=log), result.judge, result.pass_mark, result.category
            )
        return Standings([_by_marks_alone(result) if self.scope == "all" else result], self._limits)

    @property
    def has_sample(self) -> bool:
        """Whether the standings say anything yet."""
        return self.standings.basis is not None and (self.marked >= FEWEST_MARKED_PROMPTS or self._is_decided)

    @property
    def _is_decided(self) -> bool:
        if pick := self.standings.pick:
            return pick.doubt != "no_bar"  # a cell with nothing to beat has only its score to show
        beside = (place.beside_current for place in self.standings.places if not place.missed_limits)
        shares = (found.whole for found in beside if found)
        may_be_right = any(share.differing and share.shortfall in (None, "differs") for share in shares)
        return self.standings.favourite is None and not (self.standings.undecided or may_be_right)

    @cached_property
    def settled(self) -> bool:
        """Whether more marks would change neither the pick, nor that there is none."""
        return self.has_sample and self._is_decided

    @property
    def can_stop(self) -> bool:
        """Whether it is settled, and between two prompts."""
        return self.sheet is not None and not self.sheet.is_begun and self.settled
