"""One model with one variant: everything that is known of it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from touchstone.analysis.answers import FINAL_REASONS
from touchstone.analysis.cost import Cost
from touchstone.analysis.holistic import Holistic
from touchstone.analysis.scores import Scores
from touchstone.analysis.verdict import KnockOut, Overall, Rules, enough_for_report, overall_verdict
from touchstone.i18n import Message
from touchstone.stats import Interval


@dataclass(frozen=True, slots=True)
class Headline:
    """The one figure that stands for a cell. Its name is the catalogue's `term.<kind>`."""

    kind: Literal["quality", "task_score", "checks"]
    value: float
    span: Interval | None  # quality's range over the judge's passes, else the 95% interval


@dataclass(frozen=True, slots=True)
class Points:
    """The sum behind quality %."""

    by_dimension: dict[str, float]  # score × weight
    total: float
    maximum: float


@dataclass(eq=False)
class Cell(Scores):
    model: str
    variant: str
    quant: str | None
    engine: str | None
    engine_version: str | None
    rules: Rules
    category_of: Mapping[str, str]  # by prompt id
    holistic: Holistic
    report_outdated: bool  # it stays in force, though an override or its undo came after it
    ko: KnockOut
    cost: Cost
    variant_dropped: bool = False  # its system prompt never reached the model
    verdict: Overall | None = field(init=False)
    reason: Message = field(init=False)

    def __post_init__(self) -> None:
        self.verdict, self.reason = overall_verdict(self.rules, self, self.holistic, self.ko)

    @property
    def label(self) -> str:
        return f"{self.model} · {self.variant}"

    def drop_variant(self) -> None:
        """Its answers say nothing about the variant, so no gate may pass on them."""
        self.variant_dropped = True
        if not self.ko.fired:
            self.verdict, self.reason = "incomplete", Message("verdict.variant_dropped")

    @property
    def verdict_word(self) -> Message:
        """Checks are a result even where no pass mark turns them into a verdict."""
        blank = "not_judged" if self.checks_pct is None else "no_mark"
        return Message(f"verdict.{self.verdict or blank}")

    @property
    def quality_pct(self) -> float | None:
        """As the judge gave it. Whether it counts is for `headline` to say."""
        return self.holistic.quality_pct

    @property
    def headline(self) -> Headline | None:
        if self.basis == "judge" and self.quality_pct is not None:
            return Headline("quality", self.quality_pct, self.holistic.quality_range)
        if (tested := self.tested) is None:
            return None
        return Headline("task_score" if self.basis == "judge" else "checks", tested.value, tested.ci)

    @property
    def points(self) -> Points | None:
        if (pack := self.rules.pack) is None:
            return None
        scores = self.holistic.dimensions
        given = {d.id: scores[d.id].score * d.weight for d in pack.dimensions if d.id in scores}
        return Points(given, sum(given.values()), 5 * sum(d.weight for d in pack.dimensions))

    @cached_property
    def categories(self) -> dict[str, Scores]:
        """By category id, in the order of the prompts."""
        grouped = defaultdict(list)
        for answer in self.answers:
            grouped[self.category_of.get(answer.key.prompt_id, "")].append(answer)
        return {category: Scores(answers, self.basis) for category, answers in grouped.items()}

    @property
    def no_answer_note(self) -> Message | None:
        """The rate, which stands beside the score."""
        counts = self.counts
        return (
            Message("verdict.no_answer", n=counts.no_answer, planned=counts.planned)
            if counts.no_answer
            else None
        )

    @property
    def no_answer_remedies(self) -> list[Message]:
        return [Message(f"unscored.remedy_{kind}") for kind, _ in self.no_answer_kinds.most_common()]

    @property
    def missing_note(self) -> Message | None:
        if not self.counts.missing:
            return None
        causes = [Message(f"unscored.{why}") for why, _ in self.missing_reasons.most_common()]
        return Message("verdict.missing", n=self.counts.missing, planned=self.counts.planned, causes=causes)

    @property
    def awaits_report(self) -> bool:
        """It has no current one, and judging could give it one."""
        if self.holistic.reports and not self.report_outdated:
            return False
        out_of_reach = (*FINAL_REASONS, "too_long", "unreadable", "not_recorded", "not_asked")
        within_reach = sum(answer.unscored_reason not in out_of_reach for answer in self.answers)
        return enough_for_report(within_reach, len(self.answers))
