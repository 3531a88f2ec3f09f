"""The sampler's ticks, and those of them that fall near some requests."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from touchstone.records import EvalResponse, ResourceSample

TICK_MARGIN_S = 0.5


class Timeline:
    def __init__(self, ticks: Sequence[ResourceSample]) -> None:
        """The ticks are in order of time."""
        self.ticks = ticks
        self._columns: dict[str, list[Any]] = {}

    def column(self, field: str) -> list[Any]:
        """That field of every tick. It is kept, since cells, warnings and charts all read the same few."""
        if field not in self._columns:
            self._columns[field] = list(map(attrgetter(field), self.ticks))
        return self._columns[field]

    def during(self, rows: Iterable[EvalResponse], margin_s: float = TICK_MARGIN_S) -> "TickSelection":
        """The ticks near any of these requests, each once."""
        spans = sorted([(r.t_start, r.t_end) for r in rows if r.t_start is not None and r.t_end is not None])
        times, slices, taken = self.column("ts"), [], 0
        for start, end in _joined(spans, 2 * margin_s):
            first = bisect_left(times, start - margin_s, taken)
            taken = bisect_right(times, end + margin_s, first)
            slices.append(slice(first, taken))
        return TickSelection(self, slices)


@dataclass(frozen=True, slots=True)
class TickSelection:
    timeline: Timeline
    slices: list[slice]

    def __iter__(self) -> Iterator[ResourceSample]:
        return (tick for part in self.slices for tick in self.timeline.ticks[part])

    def readings(self, field: str) -> list[float]:
        """The values of that field that were measured."""
        column = self.timeline.column(field)
        return [value for part in self.slices for value in column[part] if value is not None]


def _joined(spans: Iterable[tuple[float, float]], gap_s: float) -> list[list[float]]:
    """Sorted spans, with those that follow closely made one. Most of a run is one such stretch."""
    joined: list[list[float]] = []
    for start, end in spans:
        if not joined or start > joined[-1][1] + gap_s:
            joined.append([start, end])
        elif end > joined[-1][1]:
            joined[-1][1] = end
    return joined
