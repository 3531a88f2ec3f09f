"""The JSON of `--json` and of the `.json` routes. It is always English, and keys are only ever added."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from touchstone.analysis import Answer, Cell, Result
from touchstone.analysis.aggregate import Group
from touchstone.analysis.compare import Comparison, Pair
from touchstone.analysis.judges import compare_judges, review_agreement
from touchstone.analysis.trust import JudgeCheck, Trial
from touchstone.i18n import Message, speaking

Json = dict[str, Any]


def warnings_json(warnings: Iterable[Message]) -> list[Json]:
    return [{"code": warning.code, "message": warning.english} for warning in warnings]


def _ends(interval: tuple[float, float] | None) -> list[float] | None:
    return list(interval) if interval else None


def cell_json(cell: Cell) -> Json:
    dimensions, cost, counts = cell.holistic.dimensions, cell.cost, cell.counts
    return {
        "model": cell.model,
        "variant": cell.variant,
        "verdict": cell.verdict,
        "reason": cell.reason.english,
        "quality_pct": cell.quality_pct,
        "quality_range": _ends(cell.holistic.quality_range),
        "report_stale": cell.holistic.stale,
        "dim_scores": {id_: dimension.score for id_, dimension in dimensions.items()},
        "dim_rationales": {id_: dimension.rationale for id_, dimension in dimensions.items()},
        "citations": {id_: dimension.citations for id_, dimension in dimensions.items()},
        "ko": {"dimension": cell.ko.dimension, "red_flag_prompts": cell.ko.red_flag_prompts},
        "task_score": cell.task_score,
        "task_score_ci": _ends(cell.task_score_ci),
        "checks_pct": cell.checks_pct,
        "checks_pct_ci": _ends(cell.checks_pct_ci),
        "answers": {name: getattr(counts, name) for name in ("planned", "ok", "scored", "cut_off")},
        "overrides": counts.overridden,
        "quant": cell.quant,
        "engine": cell.engine,
        "engine_version": cell.engine_version,
        "context_tokens": cost.context_tokens,
        "decode_tps": cost.decode_tps.median,
        "decode_tps_ci": _ends(cost.decode_tps.ci),
        "tokens_estimated": cost.tokens_estimated,
        "prefill_tps": cost.prefill_tps.median,
        "ttft_s": cost.ttft_s.median,
        "ttft_p95_s": cost.ttft_s.p95,
        "e2e_s": cost.e2e_s.median,
        "load_s": cost.load_s,
        "answer_words": cost.answer_words,
        "peak_sys_mb": cost.peak_sys_mb,
        "peak_server_mb": cost.peak_server_mb,
        "peak_footprint_mb": cost.peak_footprint_mb,
        "peak_gpu_mb": cost.peak_gpu_mb,
        "gpu_method": cost.gpu_method,
        "gpu_share": cost.gpu_share,
        "mem_pressure": cost.pressure,
        "cpu_avg_pct": cost.cpu_avg_pct,
        "cpu_max_pct": cost.cpu_max_pct,
        "server_cpu_s_per_answer": cost.server_cpu_s_per_answer,
        "server_cpu_s_per_1k_tokens": cost.server_cpu_s_per_1k_tokens,
    }


def _panel_json(result: Result) -> Json | None:
    if (panel := compare_judges(result)) is None:
        return None
    return {
        "pairs": [asdict(pair) for pair in panel.pairs],
        "rankings": panel.rankings,
        "ranking_holds": panel.ranking_holds,
        "disputes": [{**dispute.key._asdict(), "scores": dispute.scores} for dispute in panel.disputes],
    }


def result_json(result: Result, cells: Sequence[Cell] | None = None) -> Json:
    manifest, review = result.manifest, review_agreement(result)
    return {
        "name": result.name,
        "status": result.status,
        "date": manifest.date,
        "host": manifest.host.model_dump(),
        "pack": {"id": manifest.pack_id, "version": manifest.pack_version},
        "judge": result.judge,
        "judge_rating": result.rating,
        "judges": result.judges,
        "judge_agreement": _panel_json(result),
        "blind_review": review and asdict(review),
        "warnings": warnings_json(result.warnings),
        "cells": [cell_json(cell) for cell in (result.cells if cells is None else cells)],
    }


def answer_json(result: Result, answer: Answer) -> Json:
    """One answer with all that stands behind its score."""
    response = result.bundle.full_response(answer.key)
    verdict = (
        result.bundle.full_verdict(result.judge, answer.key) if result.judge and answer.verdict else None
    )
    return {
        **answer.key._asdict(),
        "score": answer.score,
        "red_flag": answer.red_flag,
        "unscored_reason": answer.unscored_reason,
        "checks": [
            {"check": done.check.description.english, "passed": done.passed} for done in answer.checks
        ],
        "response": response and asdict(response),
        "verdict": verdict and asdict(verdict),
        "override": answer.override and asdict(answer.override),
    }


def _pair_json(pair: Pair) -> Json:
    return {
        "a": pair.a,
        "b": pair.b,
        "diff": pair.diff,
        "ci": list(pair.ci),
        "p": pair.p,
        "p_holm": pair.p_holm,
        "distinguishable": pair.distinguishable,
        **asdict(pair.tally),
        "prompts_needed": pair.prompts_needed,
    }


def comparison_json(comparison: Comparison) -> Json:
    with speaking("en"):
        summary = " ".join(map(str, comparison.summary))
    winners: Json = {
        key: comparison.rows[key].winner for key in ("quality", "decode", "ttft", "e2e", "ram", "cpu")
    }
    return {
        "axis": comparison.axis,
        "held": comparison.held,
        "summary": summary,
        "quality_basis": comparison.basis,
        "memory_kind": comparison.memory_kind,
        "warnings": warnings_json(comparison.warnings),
        "cells": [
            {
                "label": contender.label,
                "run": contender.result.name,
                "judge": contender.result.judge,
                "judge_rating": contender.result.rating,
                "broken_limits": contender.broken_limits,
                **cell_json(contender.cell),
            }
            for contender in comparison.contenders
        ],
        "pareto": comparison.pareto,
        "winners": winners
        | {"dimensions": {id_: row.winner for id_, row in comparison.dimension_rows.items()}},
        "pairs": [_pair_json(pair) for pair in comparison.pairs],
        "divergence": [asdict(entry) for entry in comparison.divergence],
    }


def aggregate_json(groups: Iterable[Group], damaged: dict[str, Message]) -> Json:
    return {
        "groups": [
            {
                "pack": {"id": group.pack_id, "version": group.pack_version},
                "judge": group.judge,
                "cells": [
                    {
                        "run": result.name,
                        "host": result.manifest.host.model_dump(),
                        "judge_rating": result.rating,
                        **cell_json(cell),
                    }
                    for result, cell in group.entries
                ],
            }
            for group in groups
        ],
        "damaged": [{"run": name, "message": why.english} for name, why in damaged.items()],
    }


def _trial_json(trial: Trial) -> Json:
    fields = ("anchor", "case", "task", "answer", "score", "red_flag", "rationale", "raw_reply")
    return {name: getattr(trial.call, name) for name in fields} | {
        "against": trial.against and trial.against.score
    }


def check_json(check: JudgeCheck) -> Json:
    return {
        "judge": check.judge,
        "rating": check.rating,
        "form": check.form,
        "calls": len(check.calls),
        "probes": [
            {
                "name": probe.name,
                "passed": probe.passed,
                "hits": probe.hits,
                "total": probe.total,
                "ci": _ends(probe.ci),
                "gain": probe.gain,
                "failures": [_trial_json(trial) for trial in probe.failures],
            }
            for probe in check.probes
        ],
    }
