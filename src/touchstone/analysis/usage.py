"""The machine over a whole run: when each model was at work, and the peaks and averages meanwhile."""

from dataclasses import dataclass
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from touchstone.analysis.cost import Timeline
from touchstone.bundle import Bundle


class ModelSpan(NamedTuple):
    model: str
    t_start: float
    t_end: float


class Level(NamedTuple):
    maximum: float
    average: float


@dataclass(frozen=True, slots=True)
class Usage:
    """Levels come from the ticks near any request, as a cell's do."""

    spans: list[ModelSpan]
    server_rss_mb: Level | None
    sys_used_mb: Level | None
    cpu_pct: Level | None


def _level(readings: list[float | None]) -> Level | None:
    known = [value for value in readings if value is not None]
    return Level(max(known), fmean(known)) if known else None


def usage_of(bundle: Bundle) -> Usage:
    rows = [stored.row for stored in bundle.answers.values()]
    timed = sorted(
        (row.t_start, row.t_end, row.model)
        for row in rows
        if row.t_start is not None and row.t_end is not None
    )
    turns = [list(turn) for _, turn in groupby(timed, lambda request: request[2])]
    ticks = Timeline(bundle.ticks).during(rows)
    return Usage(
        spans=[ModelSpan(turn[0][2], turn[0][0], turn[-1][1]) for turn in turns],
        server_rss_mb=_level([tick.server_rss_mb or None for tick in ticks]),
        sys_used_mb=_level([tick.sys_used_mb for tick in ticks]),
        cpu_pct=_level([tick.cpu_pct for tick in ticks]),
    )
