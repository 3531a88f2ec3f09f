"""A sweep's table and its notes, the same in the terminal, on the page and in Markdown."""

from typing import NamedTuple

from touchstone.analysis.sweep import Curve, Step, Sweep
from touchstone.i18n import t
from touchstone.stats import Interval
from touchstone.views import figures
from touchstone.views.phrases import SEPARATOR


class Figure(NamedTuple):
    value: str
    span: str = ""  # its 95% interval

    def __str__(self) -> str:
        return f"{self.value} ({self.span})" if self.span else self.value


class Line(NamedTuple):
    length: str
    figures: list[Figure]  # empty where nothing was timed
    instead: str  # why not


class Table(NamedTuple):
    head: list[str]
    lines: list[Line]


def _seconds(value: float | None, interval: Interval | None) -> Figure:
    if value is None or interval is None:
        return Figure(figures.seconds(value))
    (low, low_unit), high = figures.seconds(interval[0]).split(), figures.seconds(interval[1])
    same_unit = {low_unit} == {high.split()[1], figures.seconds(value).split()[1]}
    span = f"{low}–{high.split()[0]}" if same_unit else f"{low} {low_unit}–{high}"
    return Figure(figures.seconds(value), span)


def _rate(value: float | None, interval: Interval | None) -> Figure:
    spec = ",.1f" if (value or 0) < 1000 else ",.0f"
    return Figure(figures.rate(value), figures.span(interval, spec) if interval else "")


def _figures(step: Step) -> dict[str, Figure]:
    return {
        "sweep.counted": Figure(figures.count(step.prompt_tokens)),
        "sweep.requests": Figure(figures.count(step.requests)),
        "term.ttft": _seconds(step.ttft_s.p50, step.ttft_s.p50_ci),
        "term.ttft_p95": _seconds(step.ttft_s.p95, step.ttft_s.p95_ci),
        "term.prefill": _rate(step.prefill_tps.p50, step.prefill_tps.p50_ci),
        "term.decode": _rate(step.decode_tps.p50, step.decode_tps.p50_ci),
        "term.server_ram": Figure(figures.memory(step.peak_server_mb)),
        "term.footprint": Figure(figures.memory(step.peak_footprint_mb)),
        "term.gpu": Figure(figures.memory(step.peak_gpu_mb), t(f"term.gpu_{step.gpu_method or 'device'}")),
        "term.system_ram": Figure(figures.memory(step.peak_sys_mb)),
    }


def table_of(curve: Curve) -> Table:
    """Only a platform that has them gets the columns for footprint and GPU."""
    absent = {
        "term.footprint": not any(step.peak_footprint_mb for step in curve.steps),
        "term.gpu": not any(step.peak_gpu_mb for step in curve.steps),
    }
    rows = [{k: v for k, v in _figures(step).items() if not absent.get(k)} for step in curve.steps]
    lines = [
        Line(figures.count(step.length), list(row.values()), "")
        if step.state == "measured"
        else Line(figures.count(step.length), [], t(f"sweep.state_{step.state}"))
        for step, row in zip(curve.steps, rows, strict=True)
    ]
    return Table([t(key) for key in ("sweep.length", *rows[0])], lines)


def details_of(curve: Curve) -> str:
    model = curve.model
    engine = " ".join(filter(None, (model.engine, model.engine_version)))
    context = t("text.context", n=model.context_tokens) if model.context_tokens else None
    return SEPARATOR.join(filter(None, (model.quant, engine, context)))


def provenance(sweep: Sweep) -> dict[str, str]:
    manifest = sweep.bundle.manifest
    return {
        t("text.date"): manifest.date or t("term.na"),
        t("term.hardware"): figures.hardware(manifest.host),
    }
