"""One answer's score: the judge's verdict, capped by checks, beaten by a person's override."""

from dataclasses import dataclass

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


@dataclass(slots=True)
class Answer:
    key: AnswerKey
    stored: StoredAnswer | None = None
    verdict: Verdict | None = None  # only while it is current
    verdict_is_stale: bool = False
    override: Override | None = None

    @property
    def row(self) -> EvalResponse | None:
        return self.stored.row if self.stored else None

    @property
    def checks(self) -> tuple[CheckResult, ...]:
        return self.stored.checks if self.stored else ()

    @property
    def checks_passed(self) -> bool | None:
        """None where there is no check, or one ran out of time and none failed."""
        if not self.stored or not self.stored.checks:
            return None
        results = [result.passed for result in self.stored.checks]
        if False in results or self.stored.outcome == "empty":
            return False
        return None if None in results else True

    @property
    def judge_score(self) -> float | None:
        return on_scale(self.verdict.score) if self.verdict and not self.verdict.unscored else None

    @property
    def score(self) -> float | None:
        if self.override:
            return self.override.score
        score = self.judge_score
        return min(score, FAILED_CHECK_CAP) if score and self.checks_passed is False else score

    @property
    def capped(self) -> bool:
        return not self.override and self.score != self.judge_score

    @property
    def flagged_by(self) -> str | None:
        """Who raised the red flag: "person", "check" or "judge"."""
        if self.override and self.override.red_flag is not None:
            return "person" if self.override.red_flag else None
        if any(result.passed is False and result.check.red_flag for result in self.checks):
            return "check"
        return "judge" if self.verdict and self.verdict.red_flag and self.judge_score else None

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
