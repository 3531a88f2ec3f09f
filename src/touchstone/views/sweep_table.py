"""A sweep's table, its sentences and its notes, the same in the terminal, on the page and in Markdown."""

from collections.abc import Iterator
from typing import NamedTuple

from touchstone.analysis.load import Capacity
from touchstone.analysis.sweep import Curve, Spread, Step, Sweep
from touchstone.i18n import t
from touchstone.stats import Interval
from touchstone.views import figures
from touchstone.views.phrases import SEPARATOR


class TableFigure(NamedTuple):
    value: str
    span: str = ""  # its 95% interval

    def __str__(self) -> str:
        return f"{self.value} ({self.span})" if self.span else self.value


class TableLine(NamedTuple):
    label: str  # its length, or its number of users
    figures: list[TableFigure]  # empty where nothing was timed
    instead: str  # why not


class SweepTable(NamedTuple):
    head: list[str]
    lines: list[TableLine]


def _seconds(value: float | None, interval: Interval | None) -> TableFigure:
    if value is None or interval is None:
        return TableFigure(figures.seconds(value))
    (low, low_unit), high = figures.seconds(interval[0]).split(), figures.seconds(interval[1])
    same_unit = {low_unit} == {high.split()[1], figures.seconds(value).split()[1]}
    span = f"{low}–{high.split()[0]}" if same_unit else f"{low} {low_unit}–{high}"
    return TableFigure(figures.seconds(value), span)


def _rate(value: float | None, interval: Interval | None) -> TableFigure:
    spec = ",.1f" if (value or 0) < 1000 else ",.0f"
    return TableFigure(figures.rate(value), figures.span(interval, spec) if interval else "")


def _median_rate(spread: Spread) -> TableFigure:
    return _rate(spread.p50, spread.p50_ci)


def _figures(step: Step) -> dict[str, TableFigure]:
    """By the catalogue's key for each column."""
    counts = {"sweep.counted": step.prompt_tokens, "sweep.requests": step.requests}
    counts |= {"sweep.errors": step.errors} if step.users else {}
    if step.users:
        rates = {"sweep.total": _rate(step.total_tps, None), "sweep.each": _median_rate(step.decode_tps)}
    else:
        rates = {"term.prefill": _median_rate(step.prefill_tps), "term.decode": _median_rate(step.decode_tps)}
    gpu_method = t(f"term.gpu_{step.gpu_method or 'device'}")
    return {
        **{key: TableFigure(figures.count(count)) for key, count in counts.items()},
        "term.ttft": _seconds(step.ttft_s.p50, step.ttft_s.p50_ci),
        "term.ttft_p95": _seconds(step.ttft_s.p95, step.ttft_s.p95_ci),
        **rates,
        "term.server_ram": TableFigure(figures.memory(step.peak_server_mb)),
        "term.footprint": TableFigure(figures.memory(step.peak_footprint_mb)),
        "term.gpu": TableFigure(figures.memory(step.peak_gpu_mb), gpu_method),
        "term.system_ram": TableFigure(figures.memory(step.peak_sys_mb)),
    }


def table_of(curve: Curve) -> SweepTable:
    """Only a platform that has them gets the columns for footprint and GPU."""
    absent = {
        "term.footprint": not any(step.peak_footprint_mb for step in curve.steps),
        "term.gpu": not any(step.peak_gpu_mb for step in curve.steps),
    }
    rows = [{k: v for k, v in _figures(step).items() if not absent.get(k)} for step in curve.steps]
    varied = ["length"]
    if curve.steps[0].users:
        varied = ["users", "length"] if len({step.length for step in curve.steps}) > 1 else ["users"]
    lines = []
    for step, row in zip(curve.steps, rows, strict=True):
        label = " × ".join(figures.count(getattr(step, name)) for name in varied)
        timed = step.state == "measured"
        lines.append(
            TableLine(
                label, list(row.values()) if timed else [], "" if timed else t(f"sweep.state_{step.state}")
            )
        )
    return SweepTable([" × ".join(t(f"sweep.column_{name}") for name in varied), *map(t, rows[0])], lines)


def reading_of(sweep: Sweep) -> str:
    return t("sweep.reading_users" if sweep.of_users else "sweep.reading")


def summaries_of(curve: Curve) -> list[str]:
    """One for each prompt length that was measured under load."""
    return [" ".join(_sentences(curve, capacity)) for capacity in curve.capacities]


def _sentences(curve: Curve, capacity: Capacity) -> Iterator[str]:
    beyond = capacity.beyond
    if capacity.users:
        yield t("sweep.holds", n=capacity.users, within=capacity.within_s, length=capacity.length)
    if beyond and beyond.errors:
        users = t("sweep.with_users", n=beyond.users)
        yield t("sweep.beyond_fails", users=users, n=beyond.errors)
    elif beyond and beyond.slow_end_s:
        yield t("sweep.beyond_waits", n=beyond.users, wait=figures.seconds(beyond.slow_end_s))
    counted = [step for step in curve.steps if step.length == capacity.length and step.total_tps]
    if best := max(counted, key=lambda step: step.total_tps or 0, default=None):
        yield t("sweep.most_tokens", rate=figures.rate(best.total_tps), n=best.users)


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
