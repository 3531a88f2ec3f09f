"""A sweep as JSON, CSV and Markdown."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

from touchstone.analysis.sweep import Step, Sweep
from touchstone.i18n import t
from touchstone.records import EvalResponse
from touchstone.views.as_json import warnings_json
from touchstone.views.markdown import as_plain, bullets, markdown_table, warning_blocks
from touchstone.views.sweep_table import details_of, provenance, table_of
from touchstone.views.tables import csv_lines

_MODEL_FIELDS = ("quant", "engine", "engine_version", "context_tokens")
_SPREADS = ("ttft_s", "prefill_tps", "decode_tps")
# Texts, and what only a pack gives.
_NOT_IN_RAW = (
    "response_text",
    "reasoning_text",
    "raw_text",
    "pack_id",
    "pack_version",
    "category",
    "variant",
)


def _step_json(step: Step) -> dict[str, Any]:
    return {name: value for name, value in asdict(step).items() if name != "missing"}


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
        "models": [
            {
                "model": curve.model.label,
                **{name: getattr(curve.model, name) for name in _MODEL_FIELDS},
                "lengths": list(map(_step_json, curve.steps)),
            }
            for curve in sweep.curves
        ],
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
    """A row per model and length."""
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
    rows = (stored.row for stored in sweep.bundle.answers.values())
    return csv_lines(list(columns), ({c: getattr(row, name) for c, name in columns.items()} for row in rows))


def sweep_markdown(sweep: Sweep) -> str:
    blocks = [f"# {as_plain(sweep.bundle.name)}", bullets(provenance(sweep))]
    for curve in sweep.curves:
        head, lines = table_of(curve)
        blanks = [""] * (len(head) - 2)
        rows = [
            [line.length, *(map(str, line.figures) if line.figures else [line.instead, *blanks])]
            for line in lines
        ]
        blocks += [
            f"## {as_plain(curve.model.label)}",
            as_plain(details_of(curve)),
            markdown_table(head, rows),
        ]
    blocks += [t("sweep.reading"), *warning_blocks(sweep.warnings)]
    return "\n\n".join(filter(None, blocks)) + "\n"
