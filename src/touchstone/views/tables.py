"""CSV for spreadsheets. Always English, with decimal points, whatever the reader's language."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields

from touchstone.analysis import Cell, Result
from touchstone.analysis.aggregate import Group
from touchstone.records import MB_PER_GB, EvalResponse
from touchstone.views.plain_text import harmless

Row = Mapping[str, object]

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_CELL_COLUMNS = (
    *("machine", "chip", "ram_gb", "pack", "pack_version", "model", "quant", "variant"),
    *("ttft_p50", "decode_med", "e2e_med", "peak_ram_gb", "model_delta_gb", "power"),
)
_JUDGED_COLUMNS = ("verdict", "judge", "judge_rating", "quality_pct", "task_score", "checks_pct", "ko")
_MORE_COLUMNS = (
    "peak_server_gb",
    "peak_gpu_gb",
    "server_cpu_s_per_answer",
    "load_s",
    "scored",
    "planned",
    "person_overrides",
)
_TEXTS = ("response_text", "reasoning_text", "raw_text")
_REQUEST_COLUMNS = [field.name for field in fields(EvalResponse) if field.name not in _TEXTS]
_SCORE_COLUMNS = (
    "score",
    "score_by",
    "red_flag",
    "checks_passed",
    "judge",
    "judge_rating",
    "judge_score",
    "person_note",
)


def _as_text(value: object) -> object:
    """A spreadsheet runs text that begins like a formula."""
    if isinstance(value, tuple):
        value = " ".join(value)
    if isinstance(value, float):
        return round(value, 6)
    if isinstance(value, str):
        return "'" * bool(_FORMULA.match(value)) + harmless(value)
    return value


def csv_lines(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    line = io.StringIO()
    writer = csv.writer(line)
    writer.writerow(columns)
    for row in rows:
        writer.writerow([_as_text(row.get(column)) for column in columns])
        yield line.getvalue()
        line.truncate(line.seek(0))
    yield line.getvalue()


def _gb(mb: float | None) -> float | None:
    return None if mb is None else round(mb / MB_PER_GB, 3)


def _cell_row(result: Result, cell: Cell) -> dict[str, object]:
    manifest, cost = result.manifest, cell.cost
    return {
        "run": result.name,
        "date": manifest.date,
        "machine": manifest.host.machine,
        "chip": manifest.host.chip,
        "ram_gb": manifest.host.ram_gb,
        "pack": manifest.pack_id,
        "pack_version": manifest.pack_version,
        "model": cell.model,
        "quant": cell.quant,
        "variant": cell.variant,
        "ttft_p50": cost.ttft_s.median,
        "decode_med": cost.decode_tps.median,
        "e2e_med": cost.e2e_s.median,
        "peak_ram_gb": _gb(cost.peak_sys_mb),
        "model_delta_gb": _gb(cost.model_delta_mb),
        "power": cost.power_source,
        "verdict": cell.verdict,
        "judge": result.judge,
        "judge_rating": result.rating,
        "quality_pct": cell.quality_pct,
        "task_score": cell.task_score,
        "checks_pct": cell.checks_pct,
        "ko": cell.ko.fired if cell.verdict else None,
        "peak_server_gb": _gb(cost.peak_server_mb),
        "peak_gpu_gb": _gb(cost.peak_gpu_mb),
        "server_cpu_s_per_answer": cost.server_cpu_s_per_answer,
        "load_s": cost.load_s,
        "scored": cell.counts.scored,
        "planned": cell.counts.planned,
        "person_overrides": cell.counts.overridden,
    }


def _dimension_rows(result: Result, cell: Cell) -> Iterator[Row]:
    base, scores = _cell_row(result, cell), cell.holistic.dimensions
    if not scores:
        yield base | {"metric_type": "none"}
        return
    weights = (
        {d.id: f"{d.weight:g}" for d in result.pack.dimensions} if result.pack else dict.fromkeys(scores, "")
    )
    for id_, weight in weights.items():
        score = scores[id_].score if id_ in scores else None
        yield base | {"metric_type": "dimension", "metric": id_, "weight": weight, "score": score}


def scores_csv(result: Result) -> Iterator[str]:
    """A row per cell and dimension."""
    columns = (*_CELL_COLUMNS, "metric_type", "metric", "weight", "score", *_JUDGED_COLUMNS, *_MORE_COLUMNS)
    return csv_lines(columns, (row for cell in result.cells for row in _dimension_rows(result, cell)))


def _request_rows(result: Result) -> Iterator[Row]:
    for answer in (answer for cell in result.cells for answer in cell.answers):
        if row := answer.row:
            scored_by = "person" if answer.override else "check" if answer.capped else "judge"
            yield {name: getattr(row, name) for name in _REQUEST_COLUMNS} | {
                "score": answer.score,
                "score_by": scored_by if answer.score else None,
                "red_flag": answer.red_flag if answer.score or answer.red_flag else None,
                "checks_passed": answer.checks_passed,
                "judge": result.judge,
                "judge_rating": result.rating,
                "judge_score": answer.judge_score,
                "person_note": answer.override.note if answer.override else None,
            }


def raw_csv(result: Result) -> Iterator[str]:
    """A row per request."""
    return csv_lines((*_REQUEST_COLUMNS, *_SCORE_COLUMNS), _request_rows(result))


def aggregate_csv(groups: Iterable[Group]) -> Iterator[str]:
    """A row per run and cell."""
    columns = ("run", "date", *_CELL_COLUMNS, *_JUDGED_COLUMNS, *_MORE_COLUMNS)
    return csv_lines(columns, (_cell_row(*entry) for group in groups for entry in group.entries))
