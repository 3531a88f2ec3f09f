"""An answer's result as a small coloured sign."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from markupsafe import Markup

from touchstone.analysis import Answer
from touchstone.i18n import language
from touchstone.views.rendering import render


class _Sign(NamedTuple):
    score: float | None
    passed: bool | None
    flagged: bool
    cut_off: bool
    by_person: bool
    no_answer: str | None
    missing: str | None
    repeats: int = 1


def tone(score: float) -> str:
    """The class that colours a score of 1 to 5."""
    return "low" if score < 2.5 else "mid" if score < 4 else "high" if score < 5 else "top"


@lru_cache(maxsize=1024)
def _drawn(_language: str, *fields: Any) -> Markup:
    """A big run has many thousands, of a few kinds."""
    sign = _Sign(*fields)
    by_checks = "none" if sign.passed is None else "high" if sign.passed else "low"
    shade = "low" if sign.no_answer and not sign.by_person else tone(sign.score) if sign.score else by_checks
    return Markup(render("_chip.html", tone=shade, **sign._asdict()).strip())


def chip(answer: Answer) -> Markup:
    marks = (answer.red_flag, answer.cut_off, answer.override is not None)
    return _drawn(language(), answer.score, answer.checks_passed, *marks, answer.no_answer, answer.missing)


def chip_of_repeats(answers: Sequence[Answer], mean: float | None) -> Markup:
    checks = {answer.checks_passed for answer in answers} - {None}
    sign = _Sign(
        score=mean,
        passed=all(checks) if checks else None,
        flagged=any(answer.red_flag for answer in answers),
        cut_off=any(answer.cut_off for answer in answers),
        by_person=any(answer.override for answer in answers),
        no_answer=answers[0].no_answer if all(answer.no_answer for answer in answers) else None,
        missing=answers[0].missing if all(answer.missing for answer in answers) else None,
        repeats=len(answers),
    )
    return _drawn(language(), *sign)
