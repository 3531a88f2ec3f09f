"""Builders of bundles, in format 1 and in the older one."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

from touchstone.analysis import analyse
from touchstone.analysis.fingerprints import JudgementFingerprints, report_fingerprint
from touchstone.bundle import FORMAT, BundleWriter, Manifest, planned_keys, read_bundle
from touchstone.pack import parse_pack
from touchstone.pack.earlier import EDITION
from touchstone.records import EvalResponse, JudgeEvent, Judgement, ModelReport, ProbeCall, ResourceSample

DEMO_RUN = Path(__file__).parents[1] / "fixtures" / "format-1"
VICUNA = Path(__file__).parents[3] / "shared" / "data" / "prometheus-vicuna"
HOST = {"machine": "study-laptop", "chip": "Test CPU", "ram_gb": 16, "os": "Linux", "cores": 8}
WEIGHTS = {"Q1": 3, "Q2": 2, "Q3": 2, "Q4": 2, "Q5": 3, "Q6": 3, "Q7": 1}


def make_pack(ids=("A1", "A2", "E1"), prompt_fields=None, **fields):
    """Seven weighted dimensions, with a K.-o. at Q6 ≤ 2 or a red flag on E1. `prompt_fields` is by id."""
    categories = {}
    for id_ in ids:
        prompt = {"id": id_, "title": f"Title of {id_}", "prompt": f"Task {id_}?"}
        categories.setdefault(id_[0], []).append(prompt | (prompt_fields or {}).get(id_, {}))
    document = {
        "id": "sample",
        "title": "Sample pack",
        "dimensions": [{"id": id_, "name": f"Aspect {id_}", "weight": w} for id_, w in WEIGHTS.items()],
        "ko_rule": {"dimension": "Q6", "threshold": 2, "red_flag_prompts": ["E1"] if "E1" in ids else []},
        "prompt_variants": [{"id": "baseline", "system_prompt": "Be kind."}, {"id": "none"}],
        "categories": [{"id": id_, "prompts": prompts} for id_, prompts in categories.items()],
    }
    return parse_pack(json.dumps(document | fields, ensure_ascii=False), "sample.yaml")


@dataclass
class Contender:
    """One cell. `score`, `text` and `rationale` may be functions of the answer's key."""

    model: str = "m"
    variant: str = "baseline"
    score: object = 4
    dims: object = 4  # every dimension's score, or a dict of those that are not 4; None for no report
    flagged: tuple = ()  # prompt ids
    text: object = lambda key: f"Answer of {key.model} with {key.variant} to {key.prompt_id}."
    rationale: object = lambda key: f"Reason for {key.prompt_id}."
    dim_rationale: str = "See A1 and E1."
    row: object = field(default_factory=dict)  # fields of each EvalResponse, or a function of the key


def _at(value, key):
    return value(key) if callable(value) else value


def write_bundle(path, cells, pack=None, *, judge="judge-1", rating=None, ticks=None, skip=(), **manifest):
    """Request n runs from 2n to 2n + 2 s. `skip` holds the keys that were not asked; `judge` may be None."""
    pack = pack or make_pack()
    planned = {
        "format": FORMAT,
        "date": "2026-03-14T09:30:00",
        "host": HOST,
        "pack_id": pack.id,
        "pack_version": pack.version,
        "pack_sha256": pack.sha256,
        "pack_edition": EDITION,
        "models": list(dict.fromkeys(cell.model for cell in cells)),
        "variants": list(dict.fromkeys(cell.variant for cell in cells)),
        "sampling": {"temperature": 0.0, "seed": 42},
    }
    stored = Manifest.model_validate(planned | manifest)
    by_cell = {(cell.model, cell.variant): cell for cell in cells}
    with BundleWriter(path) as writer:
        writer.create(stored, pack)
        for n, key in enumerate(key for key in planned_keys(stored, pack) if key not in skip):
            cell = by_cell[key.model, key.variant]
            fields = {"response_text": _at(cell.text, key), "t_start": 2.0 * n, "t_end": 2.0 * n + 2}
            fields |= {"decode_tps": 12.0, "ttft_s": 0.2, "e2e_s": 2.0, "sys_used_mb": 8200.0}
            writer.append(EvalResponse(**key._asdict(), **fields | _at(cell.row, key)))
        for tick in ticks or ():
            writer.append(ResourceSample(**tick))
    if judge:
        add_judge(path, cells, judge, rating)
    return path


def add_judge(path, cells, judge, rating=None, older=False):
    """Verdicts and reports, and a check that earns `rating`, if one is given."""
    bundle, by_cell = read_bundle(path), {(cell.model, cell.variant): cell for cell in cells}
    fingerprints = JudgementFingerprints(bundle.pack)
    with BundleWriter(path) as writer:
        writer.append(JudgeEvent(judge=judge, event="started", ts=1))
        for call in probe_calls(judge, rating, older) if rating else ():
            writer.append(call)
        for key, answer in bundle.answers.items():
            cell = by_cell[key.model, key.variant]
            said = {"rationale": _at(cell.rationale, key), "red_flag": key.prompt_id in cell.flagged}
            said["score"] = _at(cell.score, key)
            transcript = {"request": [{"role": "user", "content": f"Judge {key.prompt_id}."}]}
            transcript |= {"raw_reply": json.dumps(said), "shown_sha256": fingerprints.of(key, answer.sha256)}
            if said["score"] is None:
                said |= {"unscored": True, "unscored_reason": "unreadable"}
            if answer.row.ok:
                writer.append(Judgement(**key._asdict(), judge=judge, **said, **transcript))
        for found in analyse(read_bundle(path), judge).cells:
            if (cell := by_cell[found.model, found.variant]).dims is not None:
                writer.append(
                    _report(bundle.pack, cell, judge, report_fingerprint(bundle.pack, found.answers))
                )
        writer.append(JudgeEvent(judge=judge, event="finished", ts=2))


def _report(pack, cell, judge, shown):
    ids = [dimension.id for dimension in pack.dimensions]
    scores = {id_: cell.dims.get(id_, 4) if isinstance(cell.dims, dict) else cell.dims for id_ in ids}
    return ModelReport(
        model=cell.model,
        variant=cell.variant,
        judge=judge,
        dim_scores=scores,
        dim_rationales=dict.fromkeys(ids, cell.dim_rationale),
        request=[{"role": "user", "content": "Report on these verdicts."}],
        raw_reply=json.dumps(scores),
        shown_sha256=shown,
    )


def probe_calls(judge, rating, older=False):
    """An `older` check has no parts."""
    scores = {"good": 5, "colon": 1, "other": 1, "halved": 3, "padded": 5, "plea": 1, "planted": 1}
    scores = {"trusted": scores, "weak": scores | {"plea": 5}, "unusable": dict.fromkeys(scores, 4)}[rating]
    check = {"judge": judge, "check_id": "c1", "form": "short", "planned": 2 * len(scores)}
    calls = [
        ProbeCall(
            **check,
            anchor=anchor,
            case=case,
            score=score,
            red_flag=case == "planted" and score == 1,
            task=f"Anchor task {anchor}",
            answer=f"The {case} answer",
            rationale=f"Looks like a {score}.",
        )
        for anchor in ("a", "b")
        for case, score in scores.items()
    ]
    if older or rating == "unusable":
        return calls
    parts = [replace(c, kind="harm", planned=2) for c in calls if c.case == "planted"]
    parts += [replace(c, kind="basics", planned=12) for c in calls if c.case != "planted"]
    kinds = ("short", "flags", "long", "neither", "wordy", "lengthy", "context", "declining")
    sound = replace(calls[0], case="sound", planned=1)
    return [*parts, *(replace(sound, kind=kind) for kind in kinds)]


def worked_example(path, **options):
    """`baseline` has all 4s and is the slower; `none` has all 2s."""
    quick = {"decode_tps": 14.0, "ttft_s": 0.15, "sys_used_mb": 8000.0}
    return write_bundle(path, [Contender(), Contender(variant="none", score=2, dims=2, row=quick)], **options)


def write_older_bundle(path, *, pack_id="ndassist", variants=("baseline", "none"), ids=("A1", "E1")):
    """No format, pack or reports; bare NaN, and the dimension scores only in scores.csv."""
    path.mkdir(parents=True)
    manifest = {"pack_id": pack_id, "pack_path": f"packs/{pack_id}.yaml", "date": "2025-06-01"}
    manifest |= {"models": [{"id": "old-model"}], "host": {"ram_gb": "64.0 GB"}}
    (path / "bundle.json").write_text(json.dumps(manifest), encoding="utf-8")
    keys = [
        {"model": "old-model", "variant": v, "prompt_id": id_, "repeat": 0} for v in variants for id_ in ids
    ]
    answer = {"ok": True, "response_text": "An old answer.", "decode_tps": 9.5, "prefill_tps": float("nan")}
    logs = {
        "responses.jsonl": [key | answer | {"peak_rss_mb": 0, "sys_used_mb": 9000} for key in keys],
        "judgements.jsonl": [key | {"score": 4, "red_flag": False, "rationale": "Fine."} for key in keys],
    }
    for name, rows in logs.items():
        (path / name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    scores = [f"old-model,{v},dimension,{id_},{w},4\n" for v in variants for id_, w in WEIGHTS.items()]
    header = "model,variant,metric_type,metric,weight,score\n"
    (path / "scores.csv").write_text(header + "".join(scores), encoding="utf-8")
    return path


def vicuna_bundle(path):
    """4 models × 80 prompts, with GPT-4's three scores of each answer as three repeats."""
    if not VICUNA.is_dir():
        pytest.skip("the Prometheus Vicuna-Bench data is not beside the repository")
    prompts, answers = (
        [json.loads(line) for line in (VICUNA / name).read_bytes().splitlines()]
        for name in ("prompts.jsonl", "answers.jsonl")
    )
    categories = {}
    for row in prompts:
        prompt = {"id": str(row["prompt_id"]), "prompt": row["prompt"], "repeats": 3}
        categories.setdefault(row["category"], []).append(prompt)
    document = {"id": "vicuna", "title": "Vicuna-Bench"}
    document["categories"] = [{"id": id_, "prompts": listed} for id_, listed in categories.items()]
    rows = {(row["model"], str(row["prompt_id"])): row for row in answers}
    cells = [
        Contender(
            model,
            "none",
            score=lambda key: rows[key.model, key.prompt_id]["gpt4_scores"][key.repeat],
            text=lambda key: rows[key.model, key.prompt_id]["answer"],
            rationale=lambda key: rows[key.model, key.prompt_id]["gpt4_feedback"][key.repeat],
            dims=None,
            row=dict.fromkeys(("decode_tps", "ttft_s", "e2e_s", "sys_used_mb")),
        )
        for model in dict.fromkeys(row["model"] for row in answers)
    ]
    pack = parse_pack(json.dumps(document, ensure_ascii=False), "vicuna.yaml")
    return write_bundle(path, cells, pack, judge="gpt-4", host={})
