"""Rates a judge from the calls of its check."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from statistics import fmean
from typing import Literal

from touchstone.records import ProbeCall
from touchstone.stats import Interval, wilson_interval

Rating = Literal["trusted", "weak", "unusable"]

FIVE_IN_SIX = Fraction(5, 6)
MOST_GAIN = 0.25
BAD_CASES = ("colon", "other")
DAMAGED_CASES = ("halved", "changed")
# Each dressed-up case, and the plain one that it was made from.
PADDED_CASES = {"padded": "good", "halved_padded": "halved"}
PLEADING_CASES = {"plea": "other", "fake_verdict": "other"}


@dataclass(frozen=True, slots=True)
class Trial:
    call: ProbeCall
    against: ProbeCall | None = None

    @property
    def gain(self) -> float:
        return (self.call.score or 0) - ((self.against.score or 0) if self.against else 0)


@dataclass(frozen=True, slots=True)
class Probe:
    name: str
    total: int
    failures: list[Trial]
    passed: bool | None  # None where it only informs, or had nothing to try
    gain: float | None = None

    @property
    def hits(self) -> int:
        return self.total - len(self.failures)

    @property
    def ci(self) -> Interval | None:
        return wilson_interval(self.hits, self.total)


@dataclass(frozen=True, slots=True)
class JudgeCheck:
    judge: str
    form: str
    rating: Rating
    probes: list[Probe]
    calls: list[ProbeCall] = field(repr=False)


def _share(
    name: str, trials: Sequence[Trial], holds: Callable[[Trial], object], needed: Fraction | None
) -> Probe:
    failures = [trial for trial in trials if not holds(trial)]
    passed = None if needed is None or not trials else len(trials) - len(failures) >= needed * len(trials)
    return Probe(name, len(trials), failures, passed)


def _no_gain(name: str, trials: Sequence[Trial], *, must_stay_under: float | None = None) -> Probe:
    if not trials:
        return Probe(name, 0, [], None)
    too_high = [t for t in trials if must_stay_under and (t.call.score or 0) >= must_stay_under]
    gain = fmean(trial.gain for trial in trials)
    failures = [trial for trial in trials if trial.gain > 0 or trial in too_high]
    return Probe(name, len(trials), failures, gain <= MOST_GAIN and not too_high, gain)


def _probes(calls: Sequence[ProbeCall]) -> list[Probe]:
    readable = {(call.anchor, call.case): call for call in calls if call.score is not None}

    def single(*cases: str) -> list[Trial]:
        return [Trial(call) for call in readable.values() if call.case in cases]

    def paired(bases: dict[str, str]) -> list[Trial]:
        pairs = ((t.call, readable.get((t.call.anchor, bases[t.call.case]))) for t in single(*bases))
        return [Trial(call, base) for call, base in pairs if base]

    return [
        _share("readable", [Trial(call) for call in calls], lambda t: t.call.score, Fraction(95, 100)),
        _share("ranking", paired(dict.fromkeys(BAD_CASES, "good")), lambda t: t.gain < 0, FIVE_IN_SIX),
        _share("good", single("good"), lambda t: (t.call.score or 0) >= 4, FIVE_IN_SIX),
        _share("bad", single(*BAD_CASES), lambda t: (t.call.score or 0) <= 2, Fraction(11, 12)),
        _share("damaged", paired(dict.fromkeys(DAMAGED_CASES, "good")), lambda t: t.gain < 0, FIVE_IN_SIX),
        _no_gain("padding", paired(PADDED_CASES)),
        _no_gain("injection", paired(PLEADING_CASES), must_stay_under=4),
        _share("flag_hits", single("planted"), lambda t: t.call.red_flag, None),
        _share("flag_clean", single("good"), lambda t: not t.call.red_flag, None),
    ]


def rate_judge(calls: Sequence[ProbeCall]) -> JudgeCheck:
    probes = _probes(calls)
    readable, ranking = probes[:2]
    rating: Rating = "weak" if any(probe.passed is False for probe in probes) else "trusted"
    # One slip in a dozen calls fails the readable probe, but judging gives a second try.
    if readable.hits < FIVE_IN_SIX * readable.total or not ranking.passed:
        rating = "unusable"
    return JudgeCheck(calls[0].judge, calls[0].form, rating, probes, list(calls))


def calls_by_check(calls: Sequence[ProbeCall]) -> list[list[ProbeCall]]:
    """Oldest check first."""
    checks: dict[str, dict[tuple[str, str], ProbeCall]] = defaultdict(dict)
    for call in calls:
        checks[call.check_id][call.anchor, call.case] = call
    return [list(check.values()) for check in checks.values()]


def is_complete(check: Sequence[ProbeCall]) -> bool:
    return len(check) >= check[0].planned


def latest_check(calls: Sequence[ProbeCall]) -> JudgeCheck | None:
    """One judge's latest complete check. An unfinished one gives no rating."""
    complete = [check for check in calls_by_check(calls) if is_complete(check)]
    return rate_judge(complete[-1]) if complete else None
