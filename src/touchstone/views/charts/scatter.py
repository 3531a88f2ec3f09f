"""Quality against one cost, with memory as each point's area."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

from touchstone.analysis.compare import Comparison, Contender
from touchstone.i18n import t
from touchstone.records import MB_PER_GB
from touchstone.stats import Interval
from touchstone.views.charts.labels import Box, Spot, place_labels
from touchstone.views.charts.lines import plain
from touchstone.views.charts.scale import round_scale
from touchstone.views.columns import Column

CostAxis = Literal["decode", "ttft", "e2e", "ram", "cpu_per_1k"]
COST_AXES: tuple[CostAxis, ...] = get_args(CostAxis)
_UNITS = {"decode": "tok/s", "ram": "GB"}
_TIMINGS = {"decode": "decode_tps", "ttft": "ttft_s", "e2e": "e2e_s"}
_RADIUS_PX, _UNKNOWN_RADIUS_PX, _LEAST_RADIUS_PX = 19, 10, 3


class Size(NamedTuple):
    """Drawn twice, so that text is legible on a phone as on a desk."""

    name: str
    width: int
    height: int
    label_characters: int


SIZES = (Size("wide", 720, 400, 32), Size("narrow", 340, 360, 15))


@dataclass(frozen=True)
class Dot:
    column: Column
    contender: Contender
    spot: Spot
    label: Box
    whiskers: list[Box]


@dataclass(frozen=True)
class Scatter:
    size: Size
    frame: Box
    x_title: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, float]]
    dots: list[Dot]  # largest first, so that none is hidden
    front: list[tuple[float, float]]


def _interval(contender: Contender, cost: CostAxis) -> Interval | None:
    return getattr(contender.cell.cost, _TIMINGS[cost]).ci if cost in _TIMINGS else None


def _radius(contender: Contender, largest_mb: float) -> float:
    if not contender.memory_mb:
        return _UNKNOWN_RADIUS_PX
    return max(_LEAST_RADIUS_PX, _RADIUS_PX * math.sqrt(contender.memory_mb / largest_mb))


def _staircase(corners: list[tuple[float, float]], frame: Box) -> list[tuple[float, float]]:
    """The edge of what the front's members beat, from the quality axis down to the speed axis."""
    if not corners:
        return []
    steps = [point for a, b in pairwise(corners) for point in (a, (a[0], b[1]))]
    return [(frame.left, corners[0][1]), *steps, corners[-1], (corners[-1][0], frame.bottom)]


def scatter(comparison: Comparison, columns: list[Column], cost: CostAxis, size: Size) -> Scatter | None:
    """None where no contender has both figures."""
    unit, costs = MB_PER_GB if cost == "ram" else 1, comparison.rows[cost].values
    shown = [
        (column, contender, value / unit, contender.quality_pct)
        for column, contender in zip(columns, comparison.contenders, strict=True)
        if (value := costs[contender.label]) is not None and contender.quality_pct is not None
    ]
    if not shown:
        return None
    frame = Box(44, 24, size.width - 16, size.height - 44)
    widest = max(max(value, *(_interval(c, cost) or (0,))) for _, c, value, _ in shown)
    lowest = min(min(quality, *(c.quality_span or (100,))) for _, c, _, quality in shown)
    across, up = round_scale(0, 1.08 * widest, size.width // 80), round_scale(max(0, lowest - 8), 100, 6)

    def x(value: float) -> float:
        return round(frame.left + across.share(value) * (frame.right - frame.left), 1)

    def y(value: float) -> float:
        return round(frame.bottom - up.share(value) * (frame.bottom - frame.top), 1)

    largest_mb = max(contender.memory_mb or 0 for _, contender, _, _ in shown)
    names = [column.short_name for column in columns]
    spots, whiskers = [], []
    for column, c, value, quality in shown:
        text = column.short_name
        text += f" ({column.letter})" if names.count(text) > 1 else ""
        text += f" · {t('term.ko')}" if c.cell.ko.fired else ""
        spots.append(spot := Spot(x(value), y(quality), round(_radius(c, largest_mb), 1), text))
        level = [Box(x(ci[0]), spot.y, x(ci[1]), spot.y)] if (ci := _interval(c, cost)) else []
        upright = [Box(spot.x, y(span[1]), spot.x, y(span[0]))] if (span := c.quality_span) else []
        whiskers.append(level + upright)
    corners = sorted(
        s[:2] for s, (_, c, _, _) in zip(spots, shown, strict=True) if c.label in comparison.pareto
    )
    front = _staircase(corners, frame) if cost == "decode" else []
    lines = [Box(*a, *b) for a, b in pairwise(front)] + [line for own in whiskers for line in own]
    lines = [Box(line.left - 1, line.top - 1, line.right + 1, line.bottom + 1) for line in lines]
    labels = place_labels(spots, frame._replace(left=frame.left + 4, top=2, right=size.width), lines)
    dots = [Dot(entry[0], entry[1], spots[n], labels[n], whiskers[n]) for n, entry in enumerate(shown)]
    return Scatter(
        size=size,
        frame=frame,
        x_title=f"{t(f'term.{cost}')} ({_UNITS.get(cost, 's')})",
        x_ticks=[(x(tick), plain(tick)) for tick in across.ticks],
        y_ticks=[(y(tick), tick) for tick in up.ticks],
        dots=sorted(dots, key=lambda dot: -dot.spot.radius),
        front=front,
    )
