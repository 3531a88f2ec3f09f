"""Who comes where. It takes plain values, so that runs can be ranked from their summaries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from touchstone.analysis.cost import MemoryKind, memory_kind
from touchstone.analysis.ranking.limits import Limits
from touchstone.analysis.scores import Basis, estimate
from touchstone.analysis.verdict import Overall
from touchstone.i18n import Message
from touchstone.records import MB_PER_GB
from touchstone.stats import Interval

Standing = Literal["ranked", "partial", "ko"]


@dataclass(frozen=True, slots=True)
class Entrant:
    """A cell, as far as a ranking needs it."""

    label: str  # unique among the entrants
    model: str
    variant: str
    scores: Mapping[str, float]  # the tested score by prompt; across runs, only of prompts that are alike
    standing: Standing = "ranked"
    verdict: Overall | None = None
    reason: Message | None = None  # of the verdict, or of being partial
    part_of_pack: Message | None = None  # its verdict then rests on fewer prompts
    server_mb: float | None = None
    system_mb: float | None = None  # None where the server ran elsewhere
    decode_tps: float | None = None
    speed_drift: float = 0  # the share by which speed moved during the run, with nothing changed
    drift_between_runs: float = 0  # the same, from one run to another
    hardware: str = ""  # costs are compared only where this is equal
    users: int = 1  # requests in flight; speeds are compared only where this is equal
    run: str = ""

    def drift_against(self, other: "Entrant") -> float:
        """A model's variants take turns prompt by prompt, so drift hits them alike."""
        if self.run != other.run:
            return max(self.speed_drift, other.speed_drift, self.drift_between_runs, other.drift_between_runs)
        return 0 if self.model == other.model else max(self.speed_drift, other.speed_drift)


@dataclass(eq=False)
class Place:
    entrant: Entrant
    rank: int | None  # equal scores share one
    score: float | None  # a ranked one's is over the prompts that all ranked ones share
    ci: Interval | None
    memory_mb: float | None  # of the ranking's kind
    missed_limits: list[str]  # "memory", "speed"
    why_out: list[Message] = field(default_factory=list)  # empty for a candidate

    @property
    def label(self) -> str:
        return self.entrant.label

    @property
    def decode_tps(self) -> float | None:
        return self.entrant.decode_tps

    @property
    def candidate(self) -> bool:
        return not self.why_out


def shared_by_ranked(entrants: Sequence[Entrant]) -> list[str]:
    """A prompt that one of them lacks is left out for all, so that lacking a hard one flatters nobody."""
    first, *others = [e.scores for e in entrants if e.standing == "ranked" and e.scores] or [{}]
    return [prompt for prompt in first if all(prompt in scores for scores in others)]


def memory_kind_of(entrants: Sequence[Entrant]) -> MemoryKind:
    return memory_kind((entrant.server_mb, entrant.system_mb) for entrant in entrants)


def place_entrants(entrants: Sequence[Entrant], basis: Basis | None, limits: Limits) -> list[Place]:
    """Best first. Partial and K.-o. cells come last. The order of `entrants` changes nothing."""
    shared, kind = shared_by_ranked(entrants), memory_kind_of(entrants)
    places = []
    for entrant in entrants:
        ranked = entrant.standing == "ranked" and bool(entrant.scores and shared and basis)
        values = [entrant.scores[prompt] for prompt in shared] if ranked else entrant.scores.values()
        found = estimate(values, basis) if basis else None
        memory_mb = entrant.server_mb if kind == "server" else entrant.system_mb
        missed = limits.missed_by(memory_mb, entrant.decode_tps)
        score, ci = (found.value, found.ci) if found else (None, None)
        places.append(Place(entrant, 1 if ranked else None, score, ci, memory_mb, missed))
    places.sort(key=_order)
    for index, place in enumerate(places):
        if place.rank and index:
            above = places[index - 1]
            place.rank = above.rank if above.score == place.score else index + 1
        place.why_out = _why_out(place, limits)
    return places


def _order(place: Place) -> tuple[object, ...]:
    standing = ("ranked", "partial", "ko").index(place.entrant.standing)
    cost = (place.memory_mb or float("inf"), -(place.decode_tps or 0))
    return (
        place.rank is None,
        standing,
        -(place.score or 0),
        bool(place.entrant.part_of_pack),
        *cost,
        place.label,
    )


def _why_out(place: Place, limits: Limits) -> list[Message]:
    entrant, reasons = place.entrant, []
    if entrant.standing != "ranked" or entrant.verdict in ("no", "incomplete"):
        reasons.append(entrant.reason or Message(f"verdict.{entrant.verdict or 'incomplete'}"))
    elif place.rank is None:
        reasons.append(Message("pick.nothing_shared" if entrant.scores else "pick.no_score"))
    if "memory" in place.missed_limits:
        key = "pick.over_memory" if place.memory_mb else "pick.memory_unknown"
        reasons.append(Message(key, gb=(place.memory_mb or 0) / MB_PER_GB, limit=limits.max_memory_gb))
    if "speed" in place.missed_limits:
        key = "pick.under_speed" if place.decode_tps else "pick.speed_unknown"
        reasons.append(Message(key, tps=place.decode_tps, limit=limits.min_speed_tps))
    return reasons
