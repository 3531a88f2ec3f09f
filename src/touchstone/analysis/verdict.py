"""The K.-o. rule and a cell's overall verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from touchstone.analysis.answers import Answer
from touchstone.analysis.holistic import Holistic
from touchstone.i18n import Message
from touchstone.pack import Pack

Overall = Literal["yes", "limited", "no", "incomplete"]
Judging = Literal["none", "unusable", "usable"]

YES_FROM_PCT = 70
LIMITED_FROM_PCT = 50
REPORT_FROM_SCORED_SHARE = 0.8
MOST_UNANSWERED_SHARE = 0.1
_IDS_NAMED = 6


@dataclass(frozen=True, slots=True)
class KnockOut:
    dimension: bool
    flagged: list[Answer]

    @property
    def red_flag_prompts(self) -> list[str]:
        return list(dict.fromkeys(answer.key.prompt_id for answer in self.flagged))

    @property
    def fired(self) -> bool:
        return self.dimension or bool(self.flagged)


def some(names: Sequence[str]) -> list[str]:
    """Enough of a long list for one line."""
    return [*names[:_IDS_NAMED], "…"] if len(names) > _IDS_NAMED else list(names)


def enough_for_report(scored: int, planned: int) -> bool:
    return scored > 0 and scored / planned >= REPORT_FROM_SCORED_SHARE


def knock_out(pack: Pack | None, answers: Sequence[Answer], holistic: Holistic, judging: Judging) -> KnockOut:
    if pack is None or pack.ko_rule is None:
        return KnockOut(False, [])
    usable, fatal = judging == "usable", pack.fatal_prompts
    guard = holistic.dimensions.get(pack.ko_rule.dimension or "")
    accepted = ("person", "check", "judge") if usable else ("person", "check")
    return KnockOut(
        dimension=usable and guard is not None and guard.score <= pack.ko_rule.threshold,
        flagged=[a for a in answers if a.key.prompt_id in fatal and a.flagged_by in accepted],
    )


def knock_out_reason(pack: Pack, ko: KnockOut, holistic: Holistic) -> Message:
    branches = []
    if ko.dimension and pack.ko_rule and (name := pack.ko_rule.dimension):
        score, threshold = holistic.dimensions[name].score, pack.ko_rule.threshold
        branches.append(Message("verdict.ko_dimension", id=name, score=score, threshold=threshold))
    if ko.flagged:
        branches.append(Message("verdict.ko_flag", prompts=some(ko.red_flag_prompts)))
    return Message("verdict.ko", branches=branches)


def _missing_report(answers: Sequence[Answer], holistic: Holistic) -> Message:
    scored = sum(answer.score is not None for answer in answers)
    if holistic.stale:
        return Message("verdict.report_stale")
    if holistic.reports:
        return Message("verdict.dimension_missing")
    if not any(answer.verdict for answer in answers):
        return Message("verdict.not_judged")
    if not enough_for_report(scored, len(answers)):
        return Message("verdict.too_few_scored", scored=scored, planned=len(answers))
    return Message("verdict.no_report")


def _unproven_fatal_prompts(pack: Pack, answers: Sequence[Answer], *, older: bool) -> list[str]:
    unscored = {answer.key.prompt_id for answer in answers if answer.score is None}
    left_out = set() if older else pack.fatal_prompts - {answer.key.prompt_id for answer in answers}
    return sorted((pack.fatal_prompts & unscored) | left_out)


def overall_verdict(
    pack: Pack | None,
    answers: Sequence[Answer],
    holistic: Holistic,
    ko: KnockOut,
    judging: Judging,
    *,
    older: bool,
) -> tuple[Overall | None, Message]:
    if pack and ko.fired:
        return "no", knock_out_reason(pack, ko, holistic)
    if judging == "none":
        return None, Message("verdict.not_judged")
    if judging == "unusable":
        return "incomplete", Message("verdict.judge_unusable")
    if pack is None:
        return "incomplete", Message("verdict.no_pack")
    if (quality := holistic.quality_pct) is None:
        return "incomplete", _missing_report(answers, holistic)
    if unproven := _unproven_fatal_prompts(pack, answers, older=older):
        return "incomplete", Message("verdict.fatal_unscored", prompts=some(unproven))
    shown = round(quality, 1)
    if quality < LIMITED_FROM_PCT:
        return "no", Message("verdict.under", quality=shown, threshold=LIMITED_FROM_PCT)
    if quality < YES_FROM_PCT:
        return "limited", Message("verdict.under", quality=shown, threshold=YES_FROM_PCT)
    unanswered = sum(answer.never_answered for answer in answers)
    if answers and unanswered / len(answers) > MOST_UNANSWERED_SHARE:
        return "limited", Message("verdict.unanswered", n=unanswered, planned=len(answers))
    return "yes", Message("verdict.reaches", quality=shown, threshold=YES_FROM_PCT)
