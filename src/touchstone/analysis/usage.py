"""The machine over a whole run: when each model was at work, and the peaks and averages meanwhile."""

from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from statistics import fmean
from typing import NamedTuple

from touchstone.analysis.timeline import ticks_during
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


def _level(readings: list[float]) -> Level | None:
    return Level(max(readings), fmean(readings)) if readings else None


def usage_of(bundle: Bundle) -> Usage:
    rows = [stored.row for stored in bundle.answers.values()]
    timed = sorted(
        (row.t_start, row.t_end, row.model)
        for row in rows
        if row.t_start is not None and row.t_end is not None
    )
    turns = [list(turn) for _, turn in groupby(timed, itemgetter(2))]
    ticks = ticks_during(bundle.ticks, rows)
    return Usage(
        spans=[ModelSpan(turn[0][2], turn[0][0], turn[-1][1]) for turn in turns],
        server_rss_mb=_level(list(filter(None, ticks.readings("server_rss_mb")))),
        sys_used_mb=_level(ticks.readings("sys_used_mb")),
        cpu_pct=_level(ticks.readings("cpu_pct")),
    )
