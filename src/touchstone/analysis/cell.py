"""One model with one variant: everything that is known of it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from touchstone.analysis.answers import FINAL_REASONS, Answer
from touchstone.analysis.cost import Cost
from touchstone.analysis.holistic import Holistic
from touchstone.analysis.verdict import KnockOut, Overall, enough_for_report
from touchstone.i18n import Message
from touchstone.stats import Interval, score_interval, wilson_interval


@dataclass(frozen=True, slots=True)
class Counts:
    planned: int
    ok: int
    scored: int
    cut_off: int
    checked: int
    checks_passed: int
    overridden: int


def _prompt_means(values: Iterable[tuple[str, float | None]]) -> dict[str, float]:
    """The prompt is the unit, so its repeats are averaged first."""
    repeats = defaultdict(list)
    for prompt_id, value in values:
        if value is not None:
            repeats[prompt_id].append(value)
    return {prompt_id: sum(group) / len(group) for prompt_id, group in repeats.items()}


@dataclass(eq=False)
class Cell:
    model: str
    variant: str
    quant: str | None
    engine: str | None
    engine_version: str | None
    answers: list[Answer]  # every planned one, asked yet or not
    holistic: Holistic
    ko: KnockOut
    verdict: Overall | None
    reason: Message
    cost: Cost

    @property
    def label(self) -> str:
        return f"{self.model} · {self.variant}"

    @property
    def quality_pct(self) -> float | None:
        return self.holistic.quality_pct

    @cached_property
    def answers_by_prompt(self) -> dict[str, list[Answer]]:
        grouped = defaultdict(list)
        for answer in self.answers:
            grouped[answer.key.prompt_id].append(answer)
        return dict(grouped)

    @cached_property
    def counts(self) -> Counts:
        checks = [answer.checks_passed for answer in self.answers]
        return Counts(
            planned=len(self.answers),
            ok=sum(answer.stored is not None and answer.stored.row.ok for answer in self.answers),
            scored=sum(answer.score is not None for answer in self.answers),
            cut_off=sum(answer.cut_off for answer in self.answers),
            checked=len(checks) - checks.count(None),
            checks_passed=checks.count(True),
            overridden=sum(answer.override is not None for answer in self.answers),
        )

    @cached_property
    def prompt_scores(self) -> dict[str, float]:
        return _prompt_means((answer.key.prompt_id, answer.score) for answer in self.answers)

    @cached_property
    def prompt_checks_pct(self) -> dict[str, float]:
        shares = _prompt_means((answer.key.prompt_id, answer.checks_passed) for answer in self.answers)
        return {prompt_id: 100 * share for prompt_id, share in shares.items()}

    @cached_property
    def task_score(self) -> float | None:
        return fmean(self.prompt_scores.values()) if self.prompt_scores else None

    @cached_property
    def task_score_ci(self) -> Interval | None:
        return score_interval(list(self.prompt_scores.values()))

    @property
    def checks_pct(self) -> float | None:
        return 100 * self.counts.checks_passed / self.counts.checked if self.counts.checked else None

    @property
    def checks_pct_ci(self) -> Interval | None:
        shares = self.prompt_checks_pct
        interval = wilson_interval(sum(shares.values()) / 100, len(shares))
        return interval and (100 * interval[0], 100 * interval[1])

    @property
    def awaits_report(self) -> bool:
        """It has none, and judging could give it one."""
        if self.holistic.reports:
            return False
        out_of_reach = (*FINAL_REASONS, "too_long", "unreadable", "not_recorded", "not_asked")
        within_reach = sum(answer.unscored_reason not in out_of_reach for answer in self.answers)
        return enough_for_report(within_reach, len(self.answers))
