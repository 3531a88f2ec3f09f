"""A sweep as JSON, CSV and Markdown."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

from touchstone.analysis.sweep import Curve, Step, Sweep
from touchstone.i18n import speaking
from touchstone.records import EvalResponse
from touchstone.views.as_json import warnings_json
from touchstone.views.csv_files import csv_lines
from touchstone.views.markdown import as_plain, bullets, markdown_table, warning_blocks
from touchstone.views.sweep_table import details_of, provenance, reading_of, summaries_of, table_of

_MODEL_FIELDS = ("quant", "engine", "engine_version", "context_tokens")
_SPREADS = ("ttft_s", "prefill_tps", "decode_tps")
_ONLY_UNDER_LOAD = ("users", "errors", "total_tps")
# Texts, and what only a pack gives.
_NOT_IN_RAW = (
    "response_text",
    "reasoning_text",
    "raw_text",
    "pack_id",
    "pack_version",
    "category",
    "variant",
    "steps",
    "tool_calls",
)


def _step_json(step: Step) -> dict[str, Any]:
    left_out = ("missing", "longest_ttft_s", *(() if step.users else _ONLY_UNDER_LOAD))
    return {name: value for name, value in asdict(step).items() if name not in left_out}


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


def _flat(step: Step) -> dict[str, Any]:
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
    """A row per model and step."""
    host = sweep.bundle.manifest.host
    rows = [
        {"machine": host.machine, "chip": host.chip, "ram_gb": host.ram_gb, "model": curve.model.label}
        | {name: getattr(curve.model, name) for name in _MODEL_FIELDS}
        | _flat(step)
        for curve in sweep.curves
        for step in curve.steps
    ]
    return csv_lines(list(rows[0]) if rows else [], rows)


def requests_csv(sweep: Sweep) -> Iterator[str]:
    """A row per request."""
    names = [field.name for field in fields(EvalResponse) if field.name not in _NOT_IN_RAW]
    columns = {"length" if name == "prompt_id" else name: name for name in names}
    lengths = {step.workload.name: step.length for curve in sweep.curves for step in curve.steps}
    rows = (
        {column: getattr(stored.row, name) for column, name in columns.items()}
        | {"length": lengths.get(key.prompt_id), "concurrency": stored.row.concurrency or 1}
        for key, stored in sweep.bundle.answers.items()
    )
    return csv_lines(list(columns), rows)


def sweep_markdown(sweep: Sweep) -> str:
    blocks = [f"# {as_plain(sweep.bundle.name)}", bullets(provenance(sweep))]
    for curve in sweep.curves:
        head, lines = table_of(curve)
        blanks = [""] * (len(head) - 2)
        rows = [
            [line.label, *(map(str, line.figures) if line.figures else [line.instead, *blanks])]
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
