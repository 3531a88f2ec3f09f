"""What became of an answer: the grades that it was given, and the one rule that combines them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, get_args

from touchstone.bundle import StoredAnswer
from touchstone.bundle.contents import NoAnswer
from touchstone.checks import CheckResult
from touchstone.records import AnswerKey, EvalResponse, Judgement, Override
from touchstone.stats import Interval

# A person beats a sure check, and that a judge. Among the rest the earlier outcome stands. So an answer that
# only has the right form still needs the judge, and a judge settles what a check is unsure of.
Outcome = Literal["no_answer", "wrong", "missing", "right", "unsure", "ungraded"]
_PRECEDENCE = {outcome: place for place, outcome in enumerate(get_args(Outcome))}
FAILED: tuple[Outcome, ...] = ("wrong", "no_answer")
OPEN: tuple[Outcome, ...] = ("missing", "unsure", "ungraded")

LOWEST_SCORE, HIGHEST_SCORE = 1, 5
RIGHT_FROM_SCORE = 4


@dataclass(slots=True)
class Grade:
    """What one grader makes of one answer, or what all of them do together."""

    outcome: Outcome
    by: str | None = None  # who decided: "check", "judge" or "person"; None for the reply's own state
    score: float | None = None  # 1 to 5. An `ungraded` one is shown and decides nothing
    exact_score: float | None = None  # before rounding; statistics use it
    cause: str | None = None  # why there is no answer or no score: a key of the catalogue's `unscored` area
    read: Sequence[CheckResult] | Judgement | Override | None = None  # the evidence
    bounds: Interval | None = None  # a sure check holds a judge's score within these, and beats its outcome
    share: Interval | None = None  # of its prompt that it earns, from 0 to 1, where a function gave a number
    red_flag: bool | None = None  # None says nothing; False clears the flag of another grader
    flag_counts: bool = True  # else the flag is only shown
    flags_if_wrong: bool = False  # it is unsure, and raises a red flag once another grader finds a miss
    score_counts: bool = True  # else the score is no part of the answer's, and only this grade holds it
    presumed: bool = False  # it counts, though only an older check vouches for its judge
    overrules: bool = False  # it replaces the other graders' outcomes and scores


class Grader(Protocol):
    def grade(self, key: AnswerKey, stored: StoredAnswer | None) -> Grade | None:
        """None where this grader has nothing to say. `stored` is None for an answer not yet asked for."""


def outcome_of_score(score: float) -> Outcome:
    return "right" if score >= RIGHT_FROM_SCORE else "wrong"


def score_of_share(share: float) -> float:
    return round(LOWEST_SCORE + share * (HIGHEST_SCORE - LOWEST_SCORE), 9)


def _precedence(grade: Grade) -> int:
    return _PRECEDENCE[grade.outcome]


def _flagging(grades: Sequence[Grade]) -> Grade | None:
    """The grade whose red flag stands."""
    said = [grade for grade in grades if grade.red_flag is not None]
    if any(grade.flags_if_wrong for grade in grades):
        deciding = [grade for grade in grades if grade.overrules] or grades
        said += (Grade("wrong", "check", red_flag=True) for grade in deciding if grade.outcome == "wrong")
    last_word = max(said, key=lambda grade: grade.overrules) if said else None
    return last_word if last_word and last_word.red_flag else None


def combine(grades: Sequence[Grade]) -> Grade:
    """The grade of an answer. Every count, filter, colour and export follows from it."""
    flag, in_force = _flagging(grades), [grade for grade in grades if grade.overrules] or grades
    scored = next((grade for grade in in_force if grade.score and grade.score_counts), None)
    if sure := next((grade for grade in in_force if grade.bounds), None):
        in_force = [sure]
    elif scored and scored.outcome not in OPEN:
        in_force = [grade for grade in in_force if grade.outcome not in OPEN]
    # A red flag that counts makes any answer wrong, whatever its score.
    flagged = [Grade("wrong", flag.by)] if flag and flag.flag_counts else []
    decider = min([*flagged, *in_force], key=_precedence)
    combined = Grade(decider.outcome, decider.by, cause=decider.cause, read=decider.read)
    combined.red_flag, combined.flag_counts = flag is not None, flag is not None and flag.flag_counts
    low, high = combined.bounds = (sure and sure.bounds) or (LOWEST_SCORE, HIGHEST_SCORE)
    if scored and scored.score:
        low = LOWEST_SCORE if combined.flag_counts else low
        combined.score = min(max(scored.score, low), high)
        combined.exact_score = min(max(scored.exact_score or scored.score, low), high)
    return combined


@dataclass(frozen=True, slots=True)
class Turn:
    """An answer's place in the review's random order, by which marks on others speak for it."""

    rank: bytes
    kind: str  # "open", or the grader that had decided it
    before: "Answer"  # without any person's grade
    taken: bool  # it was marked or skipped


@dataclass(slots=True)
class Answer:
    """A cell's reply to one prompt in one repeat, whether or not it has been asked for yet."""

    key: AnswerKey
    stored: StoredAnswer | None
    grades: Sequence[Grade]  # each grader's
    turn: Turn | None = None
    grade: Grade = field(init=False)  # all of them together

    def __post_init__(self) -> None:
        self.grade = combine(self.grades)

    def grade_by(self, grader: str) -> Grade | None:
        for grade in self.grades:
            if grade.by == grader:
                return grade
        return None

    @property
    def row(self) -> EvalResponse | None:
        return self.stored.row if self.stored else None

    @property
    def outcome(self) -> Outcome:
        return self.grade.outcome

    @property
    def failed(self) -> bool:
        return self.grade.outcome in FAILED

    @property
    def is_open(self) -> bool:
        return self.grade.outcome in OPEN

    @property
    def no_answer(self) -> NoAnswer | None:
        return self.stored.no_answer if self.stored else None

    @property
    def missing(self) -> str | None:
        """Why it is missing, if it is."""
        return self.grade.cause if self.grade.outcome == "missing" else None

    @property
    def why_open(self) -> str:
        """What keeps its grade from being known, for an answer whose grade is not."""
        waiting = [grade for grade in self.grades if grade.outcome in ("missing", "unsure")]
        if self.judge_doubt and all(grade.outcome == "unsure" for grade in waiting):
            return self.judge_doubt  # it has read what a check was unsure of
        checked = self.grade_by("check")
        return (waiting and min(waiting, key=_precedence).cause) or (checked and checked.cause) or "no_grader"

    @property
    def open_cause(self) -> str | None:
        """`why_open`, for an answer whose outcome is open."""
        return self.why_open if self.is_open else None

    @property
    def cut_off(self) -> bool:
        return self.stored is not None and self.stored.row.finish_reason == "length"

    @property
    def score(self) -> float | None:
        return self.grade.score

    @property
    def exact_score(self) -> float | None:
        return self.grade.exact_score

    @property
    def unscored_reason(self) -> str | None:
        """Why it has no score from 1 to 5."""
        causes = (grade.cause for grade in self.grades if grade.by != "check")
        return None if self.score else next(filter(None, causes), None)

    @property
    def red_flag(self) -> bool:
        return bool(self.grade.red_flag)

    @property
    def flagged_by(self) -> str | None:
        flag = _flagging(self.grades)
        return flag.by if flag else None

    @property
    def has_checks(self) -> bool:
        return self.grade_by("check") is not None

    @property
    def checks(self) -> Sequence[CheckResult]:
        checked = self.grade_by("check")
        return checked.read if checked and isinstance(checked.read, tuple) else ()

    @property
    def share(self) -> Interval | None:
        """The least and the most of its prompt that a function's number gives it, unless a person decided."""
        checked = self.grade_by("check")
        return checked.share if checked and checked.share and not self.override else None

    @property
    def check_score(self) -> float | None:
        """The lowest number that a function gave it."""
        return min((done.share for done in self.checks if done.share is not None), default=None)

    @property
    def checks_passed(self) -> bool | None:
        """None where nothing was checked, or where a check could not decide and none failed."""
        if (checked := self.grade_by("check")) is None:
            return None
        if checked.outcome in OPEN:
            passed = {result.passed for result in self.checks}
            return False if False in passed else True if passed == {True} else None
        return checked.outcome == "right"

    @property
    def judgement(self) -> Judgement | None:
        """The judge's row, while it is current."""
        judged = self.grade_by("judge")
        return judged.read if judged and isinstance(judged.read, Judgement) else None

    @property
    def judge_score(self) -> float | None:
        judged = self.grade_by("judge")
        return judged.score if judged else None

    @property
    def judge_exact_score(self) -> float | None:
        judged = self.grade_by("judge")
        return judged.exact_score if judged else None

    @property
    def judge_doubt(self) -> str | None:
        """Why the judge could not settle it, as a cause."""
        judged = self.grade_by("judge")
        return judged.cause if judged and judged.outcome == "unsure" else None

    @property
    def capped(self) -> bool:
        """Whether a sure check has moved the judge's score."""
        counted = self.score and self.judge_score and not (self.override or self.judge_doubt)
        return bool(counted) and self.exact_score != self.judge_exact_score

    @property
    def override(self) -> Override | None:
        """The person's row that is in force: an override, or else a mark."""
        given = self.grade_by("person")
        return given.read if given and isinstance(given.read, Override) else None

    @property
    def without_person(self) -> "Answer":
        grades = [grade for grade in self.grades if grade.by != "person"]
        return self if len(grades) == len(self.grades) else Answer(self.key, self.stored, grades)

    @property
    def unmarked(self) -> "Answer":
        """The answer as a judge's report sees it: with an override, but never with a mark."""
        return self.without_person if (given := self.override) and given.blind else self
