"""A sweep as a page, in the GUI or as a file of its own."""

import math
from collections.abc import Callable
from dataclasses import replace

from markupsafe import Markup

from touchstone.analysis.sweep import Spread, Step, Sweep
from touchstone.i18n import t
from touchstone.records import MB_PER_GB
from touchstone.views import figures
from touchstone.views.charts.lines import Point, Series, line_chart, plain
from touchstone.views.charts.scale import Scale
from touchstone.views.links import Links
from touchstone.views.rendering import colour, letter, render
from touchstone.views.sweep_table import details_of, table_of

_MOST_TICKS = 6
_SIDE_ROOM = 1.12

Reading = Callable[[Step], Spread | float | None]


def _x_scale(steps: list[Step]) -> Scale:
    """Logarithmic, since lengths usually double."""
    lengths = sorted({step.length for step in steps})
    reach = [*lengths, *(step.prompt_tokens for step in steps if step.prompt_tokens)]
    ticks = lengths[:: math.ceil(len(lengths) / _MOST_TICKS)]
    return Scale(min(reach) / _SIDE_ROOM, max(reach) * _SIDE_ROOM, ticks, log=True)


def _point(step: Step, read: Reading) -> Point:
    x, found = step.prompt_tokens or step.length, read(step)
    return Point(x, found.p50, found.p50_ci) if isinstance(found, Spread) else Point(x, found)


def _series(sweep: Sweep, read: Reading) -> list[Series]:
    return [
        Series(
            curve.model.label,
            [_point(step, read) for step in curve.steps],
            colour(index),
            dots=True,
            mark=letter(index),
        )
        for index, curve in enumerate(sweep.curves)
    ]


def _charts(sweep: Sweep) -> list[Markup]:
    steps = [step for curve in sweep.curves for step in curve.steps if step.requests]
    if not steps:
        return []
    x_scale = _x_scale(steps)

    def chart(title: str, note: str, series: list[Series], unit: str = "") -> Markup:
        return line_chart(
            title,
            series,
            note=note,
            x_scale=x_scale,
            x_label=figures.count,
            x_title=t("sweep.axis"),
            y_label=lambda value: plain(round(value, 3)) + unit,
        )

    def memory(term: str, name: str) -> Markup:
        series = _series(sweep, lambda step: (mb := getattr(step, name)) and mb / MB_PER_GB)
        return chart(t(term), t("sweep.peak"), series, " GB")

    tails = [
        replace(line, name=f"{line.name}, P95", dashed=True, dots=False, mark="")
        for line in _series(sweep, lambda step: step.ttft_s.p95)
    ]
    peaks = {
        "term.server_ram": "peak_server_mb",
        "term.footprint": "peak_footprint_mb",
        "term.gpu": "peak_gpu_mb",
    }
    peaks = {term: name for term, name in peaks.items() if any(getattr(step, name) for step in steps)}
    return [
        chart(t("sweep.ttft"), t("sweep.lower"), _series(sweep, lambda step: step.ttft_s) + tails, " s"),
        chart(t("term.prefill"), t("sweep.higher"), _series(sweep, lambda step: step.prefill_tps)),
        chart(t("term.decode"), t("sweep.higher"), _series(sweep, lambda step: step.decode_tps)),
        *(memory(*peak) for peak in (peaks or {"term.system_ram": "peak_sys_mb"}).items()),
    ]


def sweep_html(sweep: Sweep, links: Links) -> str:
    tables = [(curve.model.label, details_of(curve), table_of(curve)) for curve in sweep.curves]
    return render("sweep.html", links=links, sweep=sweep, charts=_charts(sweep), tables=tables)
