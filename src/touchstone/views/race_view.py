"""A search as a page shows it, while it runs and afterwards: the race, and the figures beside it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from statistics import fmean
from typing import Literal, NamedTuple

from touchstone.analysis import Cell
from touchstone.analysis.entrants import Entrant
from touchstone.analysis.nearest import NearestExample, nearest_example
from touchstone.analysis.scores import BY_JUDGE
from touchstone.analysis.search import Search
from touchstone.i18n import Message
from touchstone.pack.prompts import Variant

State = Literal["won", "leads", "in", "waits", "out", "unasked", "unloaded"]


class RaceRow(NamedTuple):
    model: str
    variants: list[str]  # none for a model that has not been loaded
    cell: Cell | None
    prompts: int
    state: State
    why: Message | None


@dataclass(frozen=True)
class RaceView:
    search: Search

    def _row(self, one: Entrant) -> RaceRow:
        search = self.search
        state: State = "in" if one.cell else "waits"
        is_loaded = any(other.cell for other in search.entrants if other.model == one.model)
        why = Message("search.open") if one in search.open else None
        if stop := search.stops.get(one):
            state, why = "out" if one.cell else "unasked" if is_loaded else "unloaded", stop.reason
        elif one is search.leader:
            state = "won" if search.settled else "leads"
        return RaceRow(one.model, [one.variant.id] * is_loaded, one.cell, len(one.rounds.prompts), state, why)

    @cached_property
    def rows(self) -> list[RaceRow]:
        """In the order of trying. A model's recipes that were not asked, for one reason, share a row."""
        return list(self._merged())

    def _merged(self) -> Iterator[RaceRow]:
        rows = map(self._row, self.search.entrants)
        for _, alike in groupby(rows, lambda row: (row.model, row.cell, row.why and row.why.english)):
            same = list(alike)
            yield same[0]._replace(variants=[id_ for row in same for id_ in row.variants])

    @property
    def confirmed(self) -> Cell | None:
        """The leader, once unseen prompts give it a score."""
        cell = self.search.leader and self.search.leader.cell
        return cell if cell and cell.held_out and cell.score else None

    @cached_property
    def nearest(self) -> NearestExample | None:
        return None if self.search.basis is BY_JUDGE else nearest_example(self.search)

    @property
    def with_examples(self) -> Variant | None:
        """A recipe that was asked with the examples, which are the same in all."""
        asked = (one.variant for one in self.search.entrants if one.cell and one.is_recipe)
        return next((variant for variant in asked if variant.examples), None)

    @cached_property
    def likely_left_s(self) -> float | None:
        """At the pace of those that are still in, or else of all so far."""
        search = self.search
        for entrants in (search.still_in, search.entrants):
            if paces := [s for one in entrants if one.cell and (s := one.cell.cost["e2e"])]:
                return search.likely_left * fmean(paces) / search.result.manifest.concurrency
        return None
