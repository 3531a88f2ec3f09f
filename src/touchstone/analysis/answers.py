"""One answer's score: the judge's verdict, capped by checks, beaten by a person's override."""

from dataclasses import dataclass, field

from touchstone.bundle import StoredAnswer
from touchstone.pack import CheckResult
from touchstone.records import AnswerKey, EvalResponse, Override, Verdict

FAILED_CHECK_CAP = 2
# Asking the judge again cannot change these.
FINAL_REASONS = ("request_failed", "reasoning_only")


def on_scale(score: float | None) -> float | None:
    """Older bundles wrote 0 for no score."""
    if score is None or not 1 <= score <= 5:
        return None
    return int(score) if score == int(score) else score


def _checks_passed(stored: StoredAnswer) -> bool | None:
    """None where a check ran out of time and none failed."""
    results = [result.passed for result in stored.checks]
    if False in results or stored.outcome == "empty":
        return False
    return None if None in results else True


@dataclass(slots=True)
class Answer:
    key: AnswerKey
    stored: StoredAnswer | None = None
    verdict: Verdict | None = None  # only while it is current
    verdict_is_stale: bool = False
    override: Override | None = None
    judge_score: float | None = field(init=False, default=None)
    checks_passed: bool | None = field(init=False, default=None)
    score: float | None = field(init=False, default=None)
    flagged_by: str | None = field(init=False, default=None)  # "judge", "check" or "person"

    def __post_init__(self) -> None:
        """Each source overrules the one before."""
        if self.verdict and not self.verdict.unscored:
            self.score = self.judge_score = on_scale(self.verdict.score)
            self.flagged_by = "judge" if self.score and self.verdict.red_flag else None
        if self.stored and self.stored.checks:
            self.checks_passed = _checks_passed(self.stored)
            if self.score and self.checks_passed is False:
                self.score = min(self.score, FAILED_CHECK_CAP)
            if any(result.passed is False and result.check.red_flag for result in self.stored.checks):
                self.flagged_by = "check"
        if self.override:
            self.score = self.override.score
            if self.override.red_flag is not None:
                self.flagged_by = "person" if self.override.red_flag else None

    @property
    def row(self) -> EvalResponse | None:
        return self.stored.row if self.stored else None

    @property
    def checks(self) -> tuple[CheckResult, ...]:
        return self.stored.checks if self.stored else ()

    @property
    def capped(self) -> bool:
        return not self.override and self.score != self.judge_score

    @property
    def red_flag(self) -> bool:
        return self.flagged_by is not None

    @property
    def cut_off(self) -> bool:
        return self.stored is not None and self.stored.row.finish_reason == "length"

    @property
    def never_answered(self) -> bool:
        """The model's own doing: it only reasoned, or ran past the deadline."""
        stored = self.stored
        return stored is not None and (
            stored.outcome == "reasoning_only" or stored.row.error_kind == "deadline"
        )

    @property
    def unscored_reason(self) -> str | None:
        """A key of the catalogue's `unscored` area."""
        if self.score is not None:
            return None
        if self.stored and self.stored.outcome in ("failed", "reasoning_only"):
            return "request_failed" if self.stored.outcome == "failed" else "reasoning_only"
        if self.verdict:
            reason = self.verdict.unscored_reason
            return reason if reason in ("unreadable", "too_long", "judge_failed") else "not_recorded"
        if self.verdict_is_stale:
            return "stale"
        return "not_judged" if self.stored else "not_asked"
