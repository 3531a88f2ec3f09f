"""A sweep as text: in the terminal, and as Markdown, CSV and JSON.

Its page shows the same table and sentences. That is a file of its own, so that measuring loads no templates.
"""

from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any, NamedTuple

from touchstone.analysis.sweep import Capacity, Curve, Spread, Sweep, SweepStep
from touchstone.analysis.units import apart_from
from touchstone.i18n import speaking, t
from touchstone.records import EvalResponse
from touchstone.stats import Interval
from touchstone.views import figures
from touchstone.views.as_json import warnings_json
from touchstone.views.csv_files import csv_lines
from touchstone.views.markdown import as_plain, bullets, markdown_table, warning_blocks
from touchstone.views.phrases import SEPARATOR
from touchstone.views.terminal.layout import facts, table, warning_lines, wrapped

_MODEL_FIELDS = ("quant", "engine", "engine_version", "context_tokens")
_SPREADS = ("ttft_s", "prefill_tps", "decode_tps")
_ONLY_UNDER_LOAD = ("users", "total_tps")
# Texts, and what only a pack gives.
_NOT_IN_RAW = (
    "response_text",
    "reasoning_text",
    "raw_text",
    "sent_whole",
    "pack_id",
    "pack_version",
    "category",
    "variant",
    "steps",
    "tool_calls",
)


class TableFigure(NamedTuple):
    value: str
    span: str = ""  # its 95% interval

    def __str__(self) -> str:
        return f"{self.value} ({self.span})" if self.span else self.value


class TableLine(NamedTuple):
    label: str  # its length, or its number of users
    figures: list[TableFigure]  # empty where nothing was timed
    instead: str  # why not
    failed: str  # how many of its requests failed, where the figures are of the rest

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.failed})" if self.failed else self.label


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


def _figures(step: SweepStep) -> dict[str, TableFigure]:
    """Each figure stands under the catalogue's key for its column."""
    counts = {"sweep.counted": step.prompt_tokens, "sweep.requests": step.requests}
    counts |= {"sweep.errors": step.errors} if step.users else {}
    if step.users:
        rates = {"sweep.total": _rate(step.total_tps, None), "sweep.each": _median_rate(step.decode_tps)}
    else:
        rates = {"term.prefill": _median_rate(step.prefill_tps), "term.decode": _median_rate(step.decode_tps)}
    gpu_method = t(f"term.gpu_method_{step.gpu_method or 'device'}")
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


def failures_of(step: SweepStep) -> str:
    return t("sweep.n_failed", n=step.errors, total=step.errors + step.requests) if step.errors else ""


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
        if step.state == "measured":
            lines.append(TableLine(label, list(row.values()), "", failures_of(step)))
        else:
            lines.append(TableLine(label, [], t(f"sweep.state_{step.state}"), ""))
    return SweepTable([" × ".join(t(f"sweep.column_{name}") for name in varied), *map(t, rows[0])], lines)


def reading_of(sweep: Sweep) -> str:
    reading = t("sweep.reading_users" if sweep.of_users else "sweep.reading")
    has_survivors = any(step.errors and step.requests for curve in sweep.curves for step in curve.steps)
    return f"{t('sweep.survivors')} {reading}" if has_survivors else reading


def summaries_of(curve: Curve) -> list[str]:
    """Each prompt length that was measured under load has a summary."""
    return [" ".join(_sentences(curve, capacity)) for capacity in curve.capacities]


def _sentences(curve: Curve, capacity: Capacity) -> Iterator[str]:
    beyond = capacity.beyond
    if capacity.users:
        yield t("sweep.holds", n=capacity.users, within=capacity.within_s, length=capacity.length)
    if beyond and beyond.slow_end_s and not beyond.errors:
        digits = 2 if beyond.slow_end_s < 10 else 1
        yield t(
            "sweep.beyond_waits",
            n=beyond.users,
            wait=apart_from(capacity.within_s or 0, beyond.slow_end_s, digits),
        )
    steps = [step for step in curve.steps if step.length == capacity.length]
    failing = [step for step in steps if step.errors]
    for step in failing:
        yield t("sweep.beyond_fails", users=t("sweep.with_users", n=step.users), n=step.errors)
    counted = [step for step in steps if step.sound and step.total_tps]
    if best := max(counted, key=lambda step: step.total_tps or 0, default=None):
        key = "sweep.most_tokens_sound" if failing else "sweep.most_tokens"
        yield t(key, rate=figures.rate(best.total_tps), n=best.users)


def details_of(curve: Curve) -> str:
    model = curve.model
    engine = " ".join(filter(None, (model.engine, model.engine_version)))
    context = t("text.context", n=model.context_tokens) if model.context_tokens else None
    return SEPARATOR.join(filter(None, (model.quant, engine, context)))


def _provenance(sweep: Sweep) -> dict[str, str]:
    manifest = sweep.bundle.manifest
    return {
        t("text.date"): manifest.date or t("term.na"),
        t("term.hardware"): figures.hardware(manifest.host),
    }


def _curve_lines(curve: Curve) -> Iterator[str]:
    yield from wrapped(SEPARATOR.join(filter(None, (curve.model.label, details_of(curve)))), "» ")
    for summary in summaries_of(curve):
        yield from wrapped(summary, "  ")
    head, lines = table_of(curve)
    if timed := [[line.heading, *map(str, line.figures)] for line in lines if line.figures]:
        yield from table([head, *timed])
    if untimed := {line.label: line.instead for line in lines if not line.figures}:
        yield ""
        yield from facts(untimed)


def sweep_lines(sweep: Sweep) -> Iterator[str]:
    yield from wrapped(f"{sweep.bundle.name}{SEPARATOR}{t(f'term.status_{sweep.status}')}")
    yield from facts(_provenance(sweep))
    for curve in sweep.curves:
        yield ""
        yield from _curve_lines(curve)
    yield ""
    yield from wrapped(reading_of(sweep))
    yield from warning_lines(sweep.warnings)


def _step_json(step: SweepStep) -> dict[str, Any]:
    left_out = ("missing", "longest_ttft_s", *(() if step.users else _ONLY_UNDER_LOAD))
    return {name: value for name, value in asdict(step).items() if name not in left_out} | {
        "sound": step.sound
    }


def _curve_json(curve: Curve, *, of_users: bool) -> dict[str, Any]:
    steps = list(map(_step_json, curve.steps))
    model = {"model": curve.model.label} | {name: getattr(curve.model, name) for name in _MODEL_FIELDS}
    if not of_users:
        return model | {"lengths": steps}
    with speaking("en"):
        summaries = summaries_of(curve)
    capacity = [
        {"length": found.length, "users": found.users, "within_s": found.within_s, "summary": summary}
        for found, summary in zip(curve.capacities, summaries, strict=True)
    ]
    return model | {"lengths": [], "users": steps, "capacity": capacity}


def sweep_json(sweep: Sweep) -> dict[str, Any]:
    manifest = sweep.bundle.manifest
    return {
        "name": sweep.bundle.name,
        "kind": manifest.kind,
        "status": sweep.status,
        "date": manifest.date,
        "host": manifest.host.model_dump(),
        "repeats": manifest.repeats,
        "warnings": warnings_json(sweep.warnings),
        "models": [_curve_json(curve, of_users=sweep.of_users) for curve in sweep.curves],
    }


def _flat(step: SweepStep) -> dict[str, Any]:
    row = _step_json(step)
    for name in _SPREADS:
        spread = row.pop(name)
        for level in ("p50", "p95"):
            low, high = spread[f"{level}_ci"] or (None, None)
            row |= {
                f"{name}_{level}": spread[level],
                f"{name}_{level}_low": low,
                f"{name}_{level}_high": high,
            }
    return row


def steps_csv(sweep: Sweep) -> Iterator[str]:
    """Writes a row for each model and step."""
    host = sweep.bundle.manifest.host
    rows = [
        {"machine": host.machine, "chip": host.chip, "ram_gb": host.ram_gb, "model": curve.model.label}
        | {name: getattr(curve.model, name) for name in _MODEL_FIELDS}
        | _flat(step)
        for curve in sweep.curves
        for step in curve.steps
    ]
    return csv_lines(rows)


def requests_csv(sweep: Sweep) -> Iterator[str]:
    names = [field.name for field in fields(EvalResponse) if field.name not in _NOT_IN_RAW]
    columns = {"length" if name == "prompt_id" else name: name for name in names}
    lengths = {step.workload.name: step.length for curve in sweep.curves for step in curve.steps}
    rows = (
        {column: getattr(stored.row, name) for column, name in columns.items()}
        | {"length": lengths.get(key.prompt_id), "concurrency": stored.row.concurrency or 1}
        for key, stored in sweep.bundle.answers.items()
    )
    return csv_lines(rows, list(columns))


def sweep_markdown(sweep: Sweep) -> str:
    blocks = [f"# {as_plain(sweep.bundle.name)}", bullets(_provenance(sweep))]
    for curve in sweep.curves:
        head, lines = table_of(curve)
        blanks = [""] * (len(head) - 2)
        rows = [
            [line.heading, *(map(str, line.figures) if line.figures else [line.instead, *blanks])]
            for line in lines
        ]
        blocks += [
            f"## {as_plain(curve.model.label)}",
            as_plain(details_of(curve)),
            *summaries_of(curve),
            markdown_table(head, rows),
        ]
    blocks += [reading_of(sweep), *warning_blocks(sweep.warnings)]
    return "\n\n".join(filter(None, blocks)) + "\n"
