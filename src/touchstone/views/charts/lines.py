"""A line chart that stretches to its container, while its text keeps its size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from touchstone.i18n import number
from touchstone.progress import clock
from touchstone.views.charts.scale import Scale, clock_scale, round_scale
from touchstone.views.rendering import render

Label = Callable[[float], str]
_COLUMNS = 400  # a longer series keeps the lowest and highest value of each


class Point(NamedTuple):
    x: float
    y: float | None  # None breaks the line: nothing was measured
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]  # by x
    colour: str = "ink"  # a class that sets `--c`: `colour(index)`, "ink" or "soft"
    dashed: bool = False
    dots: bool = False
    mark: str = ""  # a contender's letter, at the line's end and in the legend


class Band(NamedTuple):
    """A stretch of the x axis, such as the time that one model was loaded."""

    start: float
    end: float
    label: str


class Rule(NamedTuple):
    """A level across the chart, such as an average."""

    y: float
    label: str


def plain(value: float) -> str:
    return number(round(value, 6), ",.10g")


def _extremes(points: Sequence[Point]) -> Iterator[Point]:
    if len(points) <= 2 * _COLUMNS:
        yield from points
        return
    size = len(points) // _COLUMNS
    for start in range(0, len(points), size):
        column = points[start : start + size]
        known = [point for point in column if point.y is not None]
        kept = {min(known, key=_height), max(known, key=_height)} if known else set()
        gap = [next(point for point in column if point.y is None)] if len(known) < len(column) else []
        yield from sorted([*kept, *gap], key=lambda point: point.x)


def _height(point: Point) -> float:
    return point.y or 0


def _path(points: Sequence[Point], x: Scale, y: Scale) -> str:
    """In a box of 1000 × 1000. The `h0` makes a lone point show."""
    places = [
        "" if height is None else f"{1000 * x.share(along):.1f},{1000 - 1000 * y.share(height):.0f}"
        for along, height, _ in points
    ]
    return "".join(f"M{' '.join(run)}h0" for known, run in groupby(places, bool) if known)


def line_chart(
    title: str,
    series: Sequence[Series],
    *,
    note: str = "",
    x_scale: Scale | None = None,
    x_label: Label = clock,
    x_title: str = "",
    y_label: Label = plain,
    y_max: float | None = None,
    bands: Sequence[Band] = (),
    rules: Sequence[Rule] = (),
) -> Markup:
    """Without `x_scale`, x is seconds from 0. The y axis starts at 0. With no value at all it says n/a."""
    thinned = [(line, list(_extremes(line.points))) for line in series]
    drawn = [(line, points) for line, points in thinned if any(point.y is not None for point in points)]
    tops = [_height(point) for _, points in drawn for point in points]
    tops += [point.interval[1] for _, points in drawn for point in points if point.interval]
    x = x_scale or clock_scale(max((line.points[-1].x for line, _ in drawn), default=0))
    y = round_scale(0, y_max or max(tops, default=1), 5)
    lines = [(line, _path(points, x, y), [p for p in points if p.y is not None]) for line, points in drawn]
    labels = {"title": title, "note": note, "x_label": x_label, "y_label": y_label, "x_title": x_title}
    return Markup(render("_line_chart.html", lines=lines, x=x, y=y, bands=bands, rules=rules, **labels))
