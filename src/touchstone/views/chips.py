"""An answer's result as a small coloured sign."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean
from typing import Any, NamedTuple

from markupsafe import Markup

from touchstone.analysis import Answer
from touchstone.analysis.grades import FAILED, OPEN, RIGHT_FROM_SCORE, Outcome
from touchstone.i18n import language
from touchstone.views.rendering import render

_WORST_FIRST = (*FAILED, *OPEN, "right")


class _Sign(NamedTuple):
    outcome: Outcome
    cause: str | None  # of no answer, or of an open one
    score: float | None
    passed: bool | None  # its checks, where they decided
    flagged: bool
    cut_off: bool
    by_person: bool
    share: float | None  # the number that a check function gave
    repeats: int = 1


def tone(score: float) -> str:
    """The class that colours a score of 1 to 5."""
    return "low" if score < 2.5 else "mid" if score < RIGHT_FROM_SCORE else "high" if score < 5 else "top"


@lru_cache(maxsize=1024)
def _drawn(_language: str, *fields: Any) -> Markup:
    """A big run has many thousands, of a few kinds. The outcome gives the colour, and the score its shade."""
    sign = _Sign(*fields)
    shades = (
        ("open",) if sign.outcome in OPEN else ("low", "mid") if sign.outcome in FAILED else ("high", "top")
    )
    shade = tone(sign.score) if sign.score and tone(sign.score) in shades else shades[0]
    return Markup(render("_chip.html", tone=shade, **sign._asdict()).strip())


def _sign(answer: Answer) -> _Sign:
    checked = answer.grade_by("check")
    passed = None if checked is None or checked.outcome in OPEN else checked.outcome == "right"
    cause = answer.open_cause or answer.no_answer
    marks = answer.red_flag, answer.cut_off, answer.override is not None
    return _Sign(
        answer.outcome,
        cause,
        answer.exact_score,
        passed,
        *marks,
        answer.check_score if answer.share else None,
    )


def chip(answer: Answer) -> Markup:
    return _drawn(language(), *_sign(answer))


def chip_of_repeats(answers: Sequence[Answer], mean: float | None) -> Markup:
    """It has the outcome of the repeat that fared worst."""
    signs = [_sign(answer) for answer in answers]
    worst = min(signs, key=lambda sign: _WORST_FIRST.index(sign.outcome))
    marks = map(any, zip(*((sign.flagged, sign.cut_off, sign.by_person) for sign in signs), strict=True))
    shares = [sign.share for sign in signs if sign.share is not None]
    share = fmean(shares) if len(shares) == len(signs) else None
    return _drawn(language(), worst.outcome, worst.cause, mean, worst.passed, *marks, share, len(answers))
