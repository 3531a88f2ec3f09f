"""A score against one cost, with the user's limit on that cost, and memory as each point's area."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

from touchstone.analysis.ranking import Limits
from touchstone.i18n import t
from touchstone.records import MB_PER_GB
from touchstone.stats import Interval
from touchstone.views import figures
from touchstone.views.charts.labels import Box, Label, Spot, place_labels
from touchstone.views.charts.lines import plain
from touchstone.views.charts.scale import Scale, round_scale
from touchstone.views.columns import Column

CostAxis = Literal["decode", "ttft", "e2e", "ram", "cpu_per_1k"]
COST_AXES: tuple[CostAxis, ...] = get_args(CostAxis)
_UNITS = {"decode": "tok/s", "ram": "GB"}
_RADIUS_PX, _PLAIN_RADIUS_PX, _CROWDED_RADIUS_PX, _LEAST_RADIUS_PX = 19, 9, 5, 3
_RING_PX = 3


class Size(NamedTuple):
    """A chart is drawn twice, so that text is legible on a phone as on a desk."""

    name: str
    width: int
    height: int
    most_names: int  # with more points, only the pick is named and the others get their letter


@dataclass(frozen=True)
class Mark:
    """One contender's point."""

    column: Column
    cost: float  # memory in MB
    score: float
    cost_span: Interval | None = None
    score_span: Interval | None = None
    area_mb: float | None = None
    outside: bool = False  # of the user's limits, or no candidate for another reason
    picked: bool = False
    on_front: bool = False


@dataclass(frozen=True)
class Dot:
    mark: Mark
    spot: Spot
    label: Label
    whiskers: list[Box]
    title: str

    @property
    def radius(self) -> float:
        """The spot's, less the ring around the pick."""
        return self.spot.radius - _RING_PX * self.mark.picked


class Bound(NamedTuple):
    """The part of a chart that a limit or the pass mark rules out."""

    area: Box
    edge: Box
    text: str


@dataclass(frozen=True)
class Scatter:
    size: Size
    frame: Box
    x_title: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    dots: list[Dot]  # largest first, so that none is hidden
    front: list[tuple[float, float]]
    limit: Bound | None
    pass_mark: Bound | None


@dataclass(frozen=True)
class _Plane:
    frame: Box
    across: Scale
    up: Scale
    unit: float

    def x(self, cost: float) -> float:
        return round(self.frame.left + self.across.share(cost / self.unit) * self.frame.width, 1)

    def y(self, score: float) -> float:
        return round(self.frame.bottom - self.up.share(score) * self.frame.height, 1)

    def whiskers(self, mark: Mark) -> list[Box]:
        x, y, level, upright = self.x(mark.cost), self.y(mark.score), mark.cost_span, mark.score_span
        lines = [Box(self.x(level[0]), y, self.x(level[1]), y)] if level else []
        return lines + ([Box(x, self.y(upright[1]), x, self.y(upright[0]))] if upright else [])

    def limit(self, value: float, cost: CostAxis) -> Bound:
        """A limit far beyond every point stands at the chart's edge."""
        x = min(self.x(value * self.unit), self.frame.right)
        area = self.frame._replace(left=x) if cost == "ram" else self.frame._replace(right=x)
        text = f"{'≤' if cost == 'ram' else '≥'} {plain(round(value, 2))} {_UNITS[cost]}"
        return Bound(area, self.frame._replace(left=x, right=x), text)

    def pass_mark(self, pct: float) -> Bound:
        y = self.y(pct)
        text = t("ranking.pass_mark_of", mark=figures.percent(pct))
        return Bound(self.frame._replace(top=y), self.frame._replace(top=y, bottom=y), text)


def _spots(marks: Sequence[Mark], plane: _Plane, size: Size) -> list[Spot]:
    names, crowded = [mark.column.short_name for mark in marks], len(marks) > size.most_names
    largest_mb = max(mark.area_mb or 0 for mark in marks)
    spots = []
    for mark, name in zip(marks, names, strict=True):
        radius: float = _CROWDED_RADIUS_PX if crowded else _PLAIN_RADIUS_PX
        if mark.area_mb:
            radius = max(_LEAST_RADIUS_PX, _RADIUS_PX * math.sqrt(mark.area_mb / largest_mb))
        text = f"{name} ({mark.column.letter})" if crowded or names.count(name) > 1 else name
        text += f" · {t('term.ko')}" if mark.column.cell.ko.fired else ""
        text = mark.column.letter if crowded and not mark.picked else text
        spots.append(
            Spot(plane.x(mark.cost), plane.y(mark.score), round(radius, 1) + _RING_PX * mark.picked, text)
        )
    return spots


def _staircase(corners: list[tuple[float, float]], frame: Box) -> list[tuple[float, float]]:
    """The edge of what the front's members beat, from the score axis down to the speed axis."""
    if not corners:
        return []
    steps = [point for a, b in pairwise(corners) for point in (a, (a[0], b[1]))]
    return [(frame.left, corners[0][1]), *steps, corners[-1], (corners[-1][0], frame.bottom)]


def scatter(
    marks: Sequence[Mark],
    cost: CostAxis,
    limits: Limits,
    size: Size,
    *,
    top: int,
    pass_mark: float | None = None,
) -> Scatter:
    """`top` is the highest score there can be: 100 for a percentage, 5 for a task score."""
    unit = MB_PER_GB if cost == "ram" else 1
    limit = {"ram": limits.max_memory_gb, "decode": limits.min_speed_tps}.get(cost)
    widest = max(max(mark.cost, *(mark.cost_span or (0,))) for mark in marks) / unit
    lowest = min(min(mark.score, pass_mark or top, *(mark.score_span or (top,))) for mark in marks)
    frame = Box(44, 24, size.width - 16, size.height - 44)
    across = round_scale(0, 1.08 * max(widest, min(limit or 0, 3 * widest)), size.width // 80)
    up = round_scale(max(0 if top == 100 else 1, lowest - 0.08 * top), top, 6)
    plane = _Plane(frame, across, up, unit)
    spots = _spots(marks, plane, size)
    front = _staircase(sorted(s[:2] for s, mark in zip(spots, marks, strict=True) if mark.on_front), frame)
    whiskers = [
        plane.whiskers(mark) if len(marks) <= size.most_names or mark.picked else [] for mark in marks
    ]
    lines = [Box(*a, *b) for a, b in pairwise(front)] + [line for own in whiskers for line in own]
    labels = place_labels(
        spots, frame._replace(left=frame.left + 4, top=frame.top - 8, right=size.width), lines
    )
    write = figures.percent if top == 100 else figures.mean_score
    titles = [f"{m.column.full_name}: {write(m.score)}, {figures.ROW_FORMATS[cost](m.cost)}" for m in marks]
    dots = map(Dot, marks, spots, labels, whiskers, titles)
    return Scatter(
        size=size,
        frame=frame,
        x_title=f"{t(f'term.{cost}')} ({_UNITS.get(cost, 's')})",
        x_ticks=[(plane.x(tick * unit), plain(tick)) for tick in across.ticks],
        y_ticks=[
            (plane.y(tick), figures.whole_percent(tick) if top == 100 else plain(tick)) for tick in up.ticks
        ],
        dots=sorted(dots, key=lambda dot: (dot.mark.picked, -dot.spot.radius)),
        front=front,
        limit=None if limit is None else plane.limit(limit, cost),
        pass_mark=plane.pass_mark(pass_mark) if pass_mark else None,
    )
