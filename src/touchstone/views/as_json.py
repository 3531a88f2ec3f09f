"""The JSON of `--json` and of the `.json` routes. It is always English."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, get_args

from touchstone.analysis import Answer, Cell, Result, Standings
from touchstone.analysis.causes import cause_of
from touchstone.analysis.comparison import Comparison
from touchstone.analysis.cost import Cost
from touchstone.analysis.cost_figures import COST_FIGURES
from touchstone.analysis.field_scores import FieldFigures, FieldState, field_states
from touchstone.analysis.grades import Outcome
from touchstone.analysis.judges import compare_judges, review_agreement
from touchstone.analysis.label_scores import Confusion, Instead, label_reading
from touchstone.analysis.pairs import Pair
from touchstone.analysis.places import Place
from touchstone.analysis.scores import Scores
from touchstone.analysis.warnings.across_runs import differences_between_runs, warnings_of_runs
from touchstone.checks import CheckResult
from touchstone.i18n import Message, speaking
from touchstone.views import sentences
from touchstone.views.advice import advice_on
from touchstone.views.next_steps import next_steps
from touchstone.views.replacing import as_good_json
from touchstone.views.search_words import search_json
from touchstone.views.variants import recipe_line, variant_json, variants_of

Json = dict[str, Any]


def warnings_json(warnings: Iterable[Message]) -> list[Json]:
    return [{"code": warning.code, "message": warning.english} for warning in warnings]


def _ends(interval: tuple[float, float] | None) -> list[float] | None:
    return list(interval) if interval else None


def _scores_json(scores: Scores) -> Json:
    counted = ("planned", "ok", "scored", "cut_off", "open")
    return {
        "task_score": scores.task_score,
        "task_score_ci": _ends(scores.task_score_ci),
        "checks_pct": scores.checks_pct,
        "checks_pct_ci": _ends(scores.checks_pct_ci),
        "score_range": _ends(scores.score_range),
        "marked_prompts": scores.score and scores.score.marked,
        "estimated_answers": scores.counts.estimated,
        "answers": {name: getattr(scores.counts, name) for name in counted}
        | {outcome: scores.outcomes[outcome] for outcome in get_args(Outcome)},
    }


def _cost_json(cost: Cost) -> Json:
    conditions = ("context_tokens", "tokens_estimated", "gpu_share", "reused_from")
    return {
        **{figure.field: cost[key] for key, figure in COST_FIGURES.items()},
        **{f.scope_field: cost.scopes.get(key) for key, f in COST_FIGURES.items() if f.scope_field},
        "decode_tps_ci": _ends(cost.decode_tps.ci),
        **{name: getattr(cost, name) for name in conditions},
        "mem_pressure": cost.pressure,
        "concurrency": cost.users,
    }


def _confusion_json(confusion: Confusion, n: int) -> Json:
    """An answer that gave the expected label and failed all the same has that label on both sides."""
    expected, got = (label if isinstance(label, str) else None for label in confusion)
    return {"expected": expected, "got": expected if confusion.got is Instead.OTHER_FAULT else got, "n": n}


def _labels_json(cell: Cell) -> Json | None:
    if (scores := cell.labels) is None:
        return None
    return {
        "accuracy": scores.accuracy.low,
        "accuracy_range": _ends(scores.accuracy.ends),
        "macro_f1": scores.macro_f1[0],
        "macro_f1_range": _ends(scores.macro_f1),
        "baseline": cell.result.expected.label_baseline[1],
        "open": scores.open,
        "per_label": {
            label: {
                "precision": own.precision,
                "recall": own.recall and own.recall[0],
                "recall_range": _ends(own.recall),
                "n": own.n,
            }
            for label, own in scores.per_label.items()
        },
        "confusions": [_confusion_json(confusion, n) for confusion, n in scores.confusions.items()],
    }


def label_columns(cell: Cell) -> dict[str, float | None]:
    """The main figures of a cell's labels, for files that hold nothing nested."""
    scores = cell.labels
    return {
        "label_accuracy": scores.accuracy.low if scores else None,
        "label_macro_f1": scores.macro_f1[0] if scores else None,
        "label_baseline": cell.result.expected.label_baseline[1] if scores else None,
    }


def _field_json(own: FieldFigures) -> Json:
    states = {state: own.states[state] for state in get_args(FieldState)}
    return {"n": own.n, "accuracy_range": _ends(own.accuracy), **states}


def parts_json(result: Result, answer: Answer) -> Json:
    """The labels that an answer should give and gave, and the state of each of its fields."""
    prompt = result.pack.prompts.get(answer.key.prompt_id) if result.pack else None
    read = label_reading(answer, prompt)
    return {
        "labels": read and {"expected": [*read.expected], "got": None if read.got is None else [*read.got]},
        "fields": field_states(answer, prompt),
    }


def cell_json(cell: Cell) -> Json:
    dimensions = cell.holistic.dimensions
    with speaking("en"):
        recipe = recipe_line(cell.asked_as) or None
    return {
        "model": cell.model,
        "variant": cell.variant,
        "recipe": recipe,
        "verdict": cell.verdict,
        "reason": cell.reason.english,
        "partial": cell.partial,
        "quality_pct": cell.quality_pct,
        "marked_quality_pct": cell.marked_quality_pct,
        "quality_range": _ends(cell.holistic.quality_range),
        "report_stale": cell.holistic.stale,
        "report_outdated": cell.holistic.outdated,
        "dim_scores": {id_: dimension.score for id_, dimension in dimensions.items()},
        "dim_rationales": {id_: dimension.rationale for id_, dimension in dimensions.items()},
        "citations": {id_: dimension.citations for id_, dimension in dimensions.items()},
        "ko": {
            "dimension": cell.ko.dimension or bool(cell.ko.critical),
            "red_flag_prompts": cell.ko.red_flag_prompts,
        },
        **_scores_json(cell),
        "categories": {id_: _scores_json(scores) for id_, scores in cell.categories.items()},
        "why_open": dict(cell.why_open(cell.basis)),
        "failure_kinds": dict(cell.failure_kinds),
        "as_good": as_good_json(cell),
        "labels": _labels_json(cell),
        "fields": {name: own.accuracy[0] for name, own in cell.fields.items()},
        "field_counts": {name: _field_json(own) for name, own in cell.fields.items()},
        "overrides": cell.counts.overridden,
        "quant": cell.quant,
        "engine": cell.engine,
        "engine_version": cell.engine_version,
        **_cost_json(cell.cost),
    }


def run_cell_json(cell: Cell) -> Json:
    """A cell among those of other runs."""
    result = cell.result
    return {
        "run": result.name,
        "host": result.manifest.host.model_dump(),
        "judge": result.judge,
        "judge_rating": result.rating,
        "part_of_pack": result.part_of_pack is not None,
        **cell_json(cell),
    }


def _names_json(place: Place) -> Json:
    cell = place.cell
    return {"model": cell.model, "variant": cell.variant, "label": place.label, "run": cell.result.name}


def _place_json(standings: Standings, place: Place) -> Json:
    return {
        **_names_json(place),
        "rank": place.rank,
        "score": place.score and place.score.low,
        "score_range": standings.basis
        and place.ends
        and [*map(standings.basis.percent_of_scale, place.ends)],
        "e2e_s": place.answer_s,
        "ci": _ends(place.ci),
        "marked_prompts": place.marked,
        "candidate": place.candidate,
        "why_out": [reason.english for reason in place.why_out],
        "missed_limits": place.missed_limits,
        "close": place in standings.good_enough,
    }


def ranking_json(standings: Standings) -> Json:
    """The keys that `show` and `compare` share."""
    pick, advice = standings.pick, advice_on(standings)
    words = sentences.english([advice.headline, *advice.details, *sentences.ranking_notes(standings)])
    return {
        "ranking": [_place_json(standings, place) for place in standings.places],
        "ranking_basis": standings.basis and standings.basis.key,
        "pick": pick
        and {
            **_names_json(pick.place),
            "reason": words,
            "sure": pick.sure,
            "prompts_needed": pick.prompts_needed,
            "decided_by": pick.decided_by,
            "against": pick.rival and pick.rival.label,
            "memory_saved_pct": pick.memory_saved and 100 * pick.memory_saved,
            "speed_gained_pct": pick.speed_gained and 100 * pick.speed_gained,
            "at_most_worse": pick.most_behind,
        },
        "advice": words,
        "next_steps": [
            {
                "run": step.result.name,
                "job": step.job,
                "message": step.words.english,
                "command": step.shared_command,
            }
            for step in next_steps(standings)
        ],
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


def result_json(standings: Standings) -> Json:
    result = standings.result
    manifest, review = result.manifest, review_agreement(result)
    return {
        "name": result.name,
        "status": result.status,
        "date": manifest.date,
        "host": manifest.host.model_dump(),
        "pack": {"id": manifest.pack_id, "version": manifest.pack_version},
        "part_of_pack": result.part_of_pack is not None,
        "pass_mark": result.pass_mark,
        "current_model": next((cell.model for cell in result.cells if cell.is_current), None),
        "checks_from_log": result.shows_agreement,
        "untried_pct": result.pack.untried_pct if result.pack and result.pack.current_model else None,
        "category": result.category,
        "speed_drift_pct": result.speed_drift and 100 * result.speed_drift,
        "judge": result.judge,
        "judge_rating": result.rating,
        "judge_method": result.judge_method,
        "judges": result.judges,
        "judge_agreement": _panel_json(result),
        "blind_review": review and asdict(review),
        "warnings": warnings_json(result.warnings),
        **ranking_json(standings),
        "variants": {variant.id: variant_json(variant) for variant in variants_of(standings.cells)},
        "search": search_json(standings),
        "cells": [cell_json(cell) for cell in standings.cells],
    }


def _check_result_json(done: CheckResult) -> Json:
    return {
        "check": done.check.description.english,
        "passed": done.passed,
        "detail": done.detail and done.detail.english,
        "kind": done.kind,
        "expected": done.expected,
        "actual": done.actual,
        "score": done.share,
    }


def answer_json(result: Result, answer: Answer) -> Json:
    """One answer with all that stands behind its score."""
    response = result.bundle.full_response(answer.key)
    judgement = (
        result.bundle.full_judgement(result.judge, answer.key) if result.judge and answer.judgement else None
    )
    return {
        **answer.key._asdict(),
        "outcome": answer.outcome,
        "cause": cause_of(answer),
        "why_open": answer.open_cause,
        "score": answer.score,
        "exact_score": answer.exact_score,
        "red_flag": answer.red_flag,
        "failed": answer.failed,
        "no_answer": answer.no_answer,
        "missing": answer.missing,
        "unscored_reason": answer.unscored_reason,
        "check_score": answer.check_score,
        "checks": [_check_result_json(done) for done in answer.checks],
        **parts_json(result, answer),
        "response": response and asdict(response),
        "verdict": judgement and asdict(judgement),
        "override": answer.override and asdict(answer.override),
    }


def _pair_json(pair: Pair, labels: dict[Cell, str]) -> Json:
    return {
        "a": labels[pair.a],
        "b": labels[pair.b],
        "diff": pair.diff,
        "ci": list(pair.ci),
        "p": pair.p,
        "p_holm": pair.p_holm,
        "distinguishable": pair.distinguishable,
        **asdict(pair.tally),
        "prompts_needed": pair.prompts_needed,
        "marked_prompts": pair.marks and pair.marks.marked,
    }


def comparison_json(comparison: Comparison) -> Json:
    standings, cells, labels = comparison.standings, comparison.listed, comparison.listed_labels
    return {
        "axis": comparison.axis,
        "held": comparison.held,
        "summary": sentences.english(sentences.summary(comparison)),
        **ranking_json(standings),
        "leader": comparison.leader and labels[comparison.leader],
        "quality_basis": standings.basis and standings.basis.key,
        "memory_kind": standings.memory_kind,
        "warnings": warnings_json([*differences_between_runs(cells), *warnings_of_runs(cells)]),
        "cells": [{"label": labels[cell], **run_cell_json(cell)} for cell in cells],
        "ruled_out": {labels[c]: [why.english for why in whys] for c, whys in comparison.ruled_out.items()},
        "pareto": [labels[cell] for cell in comparison.pareto],
        "pairs": [_pair_json(pair, labels) for pair in comparison.pairs],
        "divergence": [
            {
                "prompt_id": d.prompt_id,
                "delta": d.delta,
                "scores": {labels[c]: s for c, s in d.scores.items()},
            }
            for d in comparison.divergence
        ],
    }
