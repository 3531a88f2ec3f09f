"""The ranking, and the pick: the cheapest candidate that is close to the best."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

from touchstone.analysis.cost import MemoryKind
from touchstone.analysis.pairs import Pair, find_pair, run_paired_tests
from touchstone.analysis.ranking.limits import Limits, Preference
from touchstone.analysis.ranking.places import (
    Entrant,
    Place,
    memory_kind_of,
    place_entrants,
    shared_by_ranked,
)
from touchstone.analysis.ranking.wording import Advice, Pick, advise, no_pick, without_figure
from touchstone.analysis.scores import Basis
from touchstone.i18n import Message

CLOSE_WITHIN: dict[Basis, float] = {"judge": 0.2, "checks": 5}
LEAST_GAIN = 0.1


def gain(place: Place, over: Place, cost: Preference) -> float | None:
    """The share of memory saved or of speed gained. None where that does not count or cannot be told."""
    a, b = place.entrant, over.entrant
    if a.hardware != b.hardware:
        return None
    if cost == "memory" and place.memory_mb and over.memory_mb:
        share, least = 1 - place.memory_mb / over.memory_mb, LEAST_GAIN
    elif cost == "speed" and a.decode_tps and b.decode_tps and a.users == b.users:
        share, least = a.decode_tps / b.decode_tps - 1, max(LEAST_GAIN, a.drift_against(b) + 1e-6)
    else:
        return None
    return share if round(share, 9) >= least else None


def _decider(close: Sequence[Place], prefer: Preference) -> Preference:
    if len({place.entrant.hardware for place in close}) > 1:
        return "quality"
    if prefer == "memory" and all(place.memory_mb for place in close):
        return "memory"
    timed_alike = len({place.entrant.users for place in close}) == 1
    return "speed" if prefer != "quality" and timed_alike and all(p.decode_tps for p in close) else "quality"


def _choose(close: Sequence[Place], cost: Preference) -> Place:
    """`close` is best first, so among those that cost about the least the first has the highest score."""
    cheaper = [place for place in close if gain(place, close[0], cost)]
    return next((p for p in cheaper if not any(gain(other, p, cost) for other in cheaper)), close[0])


@dataclass(eq=False)
class Ranking:
    """The tests and the pick are worked out when asked for, since their number grows as the square."""

    basis: Basis | None
    limits: Limits
    places: list[Place]
    memory_kind: MemoryKind
    shared_prompts: list[str]
    notes: list[Message] = field(default_factory=list)  # what was left out, and why

    @cached_property
    def pairs(self) -> list[Pair]:
        """Of all ranked cells, Holm-corrected together."""
        values = {
            p.label: {id_: p.entrant.scores[id_] for id_ in self.shared_prompts}
            for p in self.places
            if p.rank
        }
        return run_paired_tests(list(combinations(values, 2)), values, self.basis, {}) if self.basis else []

    def place(self, label: str) -> Place:
        return next(place for place in self.places if place.label == label)

    @property
    def candidates(self) -> list[Place]:
        return [place for place in self.places if place.candidate]

    @property
    def out(self) -> list[tuple[Message, list[str]]]:
        """Each reason for being no candidate, with the labels that it applies to."""
        groups: dict[str, tuple[Message, list[str]]] = {}
        for place in self.places if self.basis else ():
            for reason in map(without_figure, place.why_out):
                groups.setdefault(reason.english, (reason, []))[1].append(place.label)
        return list(groups.values())

    def behind_best(self, place: Place) -> bool:
        """Whether the test puts it behind the best candidate."""
        best = next(iter(self.candidates), None)
        pair = find_pair(self.pairs, best.label, place.label) if best else None
        return pair is not None and pair.distinguishable and pair.lead_of(place.label) < 0

    @cached_property
    def close(self) -> list[Place]:
        """The best candidate, and those that could stand in for it."""
        if not (candidates := self.candidates) or self.basis is None:
            return []
        lowest = round((candidates[0].score or 0) - CLOSE_WITHIN[self.basis], 9)
        return [p for p in candidates if (p.score or 0) >= lowest and not self.behind_best(p)]

    @cached_property
    def pick(self) -> Pick | None:
        if not self.close or self.basis is None:
            return None
        decided_by = _decider(self.close, self.limits.prefer)
        chosen, best = _choose(self.close, decided_by), self.close[0]
        rival = best if chosen is not best else next(iter(self.candidates[1:]), None)
        if rival is None:
            return Pick(chosen, decided_by)
        pair = find_pair(self.pairs, chosen.label, rival.label)
        return Pick(
            chosen, decided_by, rival, pair, gain(chosen, rival, "memory"), gain(chosen, rival, "speed")
        )

    @cached_property
    def advice(self) -> Advice:
        """The pick in words, or why there is none."""
        if self.pick is None or self.basis is None:
            return no_pick(self.places, self.basis)
        return advise(self.pick, self.places, self.basis, self.limits)


def rank(entrants: Sequence[Entrant], basis: Basis | None, limits: Limits | None = None) -> Ranking:
    limits, shared = limits or Limits(), shared_by_ranked(entrants)
    ranking = Ranking(
        basis, limits, place_entrants(entrants, basis, limits), memory_kind_of(entrants), shared
    )
    ranked = [place.entrant for place in ranking.places if place.rank]
    if (total := len({prompt for entrant in ranked for prompt in entrant.scores})) > len(shared):
        ranking.notes.append(Message("pick.shared_prompts", n=len(shared), total=total))
    if len({entrant.hardware for entrant in ranked}) > 1:
        ranking.notes.append(Message("pick.other_hardware"))
    elif len({entrant.users for entrant in ranked}) > 1:
        ranking.notes.append(Message("pick.other_load"))
    return ranking
