"""The pick in words: take this one, why, what it saves, and how much worse it could be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from touchstone.analysis.pairs import Pair
from touchstone.analysis.ranking.limits import Limits, Preference
from touchstone.analysis.ranking.places import Place
from touchstone.analysis.scores import Basis
from touchstone.i18n import Message
from touchstone.records import MB_PER_GB


@dataclass(frozen=True, slots=True)
class Pick:
    place: Place
    decided_by: Preference  # the preference, or what stood in for a figure that was not measured
    rival: Place | None = None  # the best candidate; the next one, where the pick is the best
    pair: Pair | None = None  # the test against the rival
    memory_saved: float | None = None  # shares of the rival's, where they count
    speed_gained: float | None = None

    @property
    def most_behind(self) -> float | None:
        """How much worse than its rival it could be, in units of the score."""
        return max(0.0, self.pair.most_behind(self.place.label)) if self.pair else None


@dataclass(frozen=True, slots=True)
class Advice:
    headline: Message
    why: Message | None = None
    saves: list[Message] = field(default_factory=list)
    risk: Message | None = None
    caveats: list[Message] = field(default_factory=list)

    @property
    def details(self) -> list[Message]:
        """All that follows the headline."""
        return [sentence for sentence in (self.why, *self.saves, self.risk, *self.caveats) if sentence]


def score_words(score: float | None, basis: Basis) -> Message:
    return Message(f"pick.score_{basis}", value=score)


def gap_words(gap: float, basis: Basis) -> Message:
    return Message(f"pick.gap_{basis}", n=gap)


def without_figure(reason: Message) -> Message:
    """So that all who miss the same threshold share one reason."""
    shared = reason.code in ("under", "under_mark", "over_memory", "under_speed")
    return Message(f"pick.all_{reason.code}", **reason.params) if shared else reason


def advise(pick: Pick, places: Sequence[Place], basis: Basis, limits: Limits) -> Advice:
    place, rival, behind = pick.place, pick.rival, pick.most_behind
    alone = len(places) == 1
    headline = Message(
        "pick.only" if alone and place.entrant.verdict is None else "pick.take", label=place.label
    )
    risk = None
    if rival and behind and pick.pair and not pick.pair.distinguishable:
        risk = Message("pick.risk", gap=gap_words(behind, basis), rival=rival.label)
    why = _why(pick, basis, alone=alone)
    return Advice(headline, why, list(_saves(pick)), risk, list(_caveats(pick, basis, limits)))


def _why(pick: Pick, basis: Basis, *, alone: bool) -> Message:
    place, rival = pick.place, pick.rival
    score = Message(f"pick.has_{basis}", score=score_words(place.score, basis))
    if rival is None:
        return Message("pick.why_alone" if alone else "pick.why_only_candidate", has=score)
    if pick.pair and pick.pair.distinguishable:
        key = "leads"
    elif place.score == rival.score:
        key = "level"
    else:
        key = "top" if (place.score or 0) > (rival.score or 0) else "close"
    return Message(f"pick.why_{key}", has=score, rival=rival.label, other=score_words(rival.score, basis))


def _saves(pick: Pick) -> Iterator[Message]:
    place, rival = pick.place, pick.rival
    if rival and pick.memory_saved and place.memory_mb and rival.memory_mb:
        gb, other = place.memory_mb / MB_PER_GB, rival.memory_mb / MB_PER_GB
        yield Message("pick.saves_memory", pct=100 * pick.memory_saved, gb=gb, other=other)
    if rival and pick.speed_gained:
        yield Message(
            "pick.saves_time", pct=100 * pick.speed_gained, tps=place.decode_tps, other=rival.decode_tps
        )


def _caveats(pick: Pick, basis: Basis, limits: Limits) -> Iterator[Message]:
    entrant = pick.place.entrant
    if entrant.verdict == "limited" and entrant.reason:
        yield Message("pick.reservation", reason=entrant.reason)
    if entrant.part_of_pack:
        yield Message("pick.on_part", part=entrant.part_of_pack)
    if entrant.verdict is None and basis == "checks":
        yield Message("pick.no_mark")
    if pick.rival and (limits.prefer, pick.decided_by) == ("memory", "speed"):
        yield Message("pick.speed_decides")


def no_pick(places: Sequence[Place], basis: Basis | None) -> Advice:
    if basis is None:
        return Advice(Message("pick.none_unscored"), Message("pick.needs_scores"))
    if not places:
        return Advice(Message("pick.none_unscored"))
    # Nearest is one that only a limit keeps out, and else the first in the ranking.
    fit = [p for p in places if p.rank and p.entrant.verdict not in ("no", "incomplete")]
    nearest = min(fit, key=_limits_distance) if fit else places[0]
    key = "pick.nearest" if len(places) > 1 else "pick.falls_short"
    return Advice(Message("pick.none"), Message(key, label=nearest.label, misses=nearest.why_out))


def _limits_distance(place: Place) -> tuple[float, ...]:
    memory = (place.memory_mb or float("inf")) if "memory" in place.missed_limits else 0
    speed = -(place.decode_tps or 0) if "speed" in place.missed_limits else float("-inf")
    return len(place.missed_limits), memory, speed
