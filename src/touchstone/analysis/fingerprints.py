"""Hashes of what a judge is shown. They cover the material, not its wording, so an upgrade stales nothing.

Stored judgements and reports hold these hashes: changing how one is made needs a new bundle format.
"""

import hashlib
import json
from collections.abc import Iterable
from operator import itemgetter

from touchstone.analysis.grades import Answer
from touchstone.pack import Pack, Prompt
from touchstone.records import AnswerKey

_canonical = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def sha256_of(material: object) -> str:
    return hashlib.sha256(_canonical(material).encode()).hexdigest()


def _task_material(prompt: Prompt) -> list[object]:
    flags = [prompt.green_flags, prompt.red_flags, prompt.format_strict, prompt.safety_critical]
    material: list[object] = [prompt.turns, prompt.tests or "", prompt.reference or "", *flags]
    optional = {
        "follow_ups": prompt.follow_ups,
        "calls_so_far": prompt.calls_so_far,
        "images": prompt.images,
        "tools": [[tool.as_sent(), tool.script] for tool in prompt.tools],
        "response_format": prompt.response_format,
        "ordered_calls": prompt.ordered_calls,
        "labels": any(c.type in ("label", "fields") for c in prompt.written_checks) and prompt.labels,
    }
    used = {name: value for name, value in optional.items() if value}
    return [*material, used] if used else material


def _rubric_material(pack: Pack) -> list[object]:
    return [pack.scale, [[d.id, d.name or "", d.about or ""] for d in pack.dimensions]]


class JudgementFingerprints:
    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._settings = {id_: sha256_of([pack.scale, v.system_prompt]) for id_, v in pack.variants.items()}
        self._tasks: dict[str, str] = {}

    def of(self, key: AnswerKey, answer_sha256: str) -> str:
        if key.prompt_id not in self._tasks:
            prompt = self._pack.prompts.get(key.prompt_id)
            self._tasks[key.prompt_id] = sha256_of(prompt and _task_material(prompt))
        parts = self._settings.get(key.variant, "") + self._tasks[key.prompt_id] + answer_sha256
        return hashlib.sha256(parts.encode()).hexdigest()


def report_fingerprint(pack: Pack, answers: Iterable[Answer], *, lifted: bool = True) -> str:
    """Some stored reports saw scores that a passed check had not `lifted`. They stay in force."""
    evidence = [
        [
            answer.key.prompt_id,
            answer.key.repeat,
            answer.stored and answer.stored.sha256,
            float(score if lifted or answer.override else min(score, answer.judge_score or score)),
            answer.red_flag,
            answer.judgement and answer.judgement.rationale,
            answer.override and [answer.override.note],
        ]
        for answer in (marked.unmarked for marked in answers)
        if (score := answer.score) is not None and (answer.override or not answer.no_answer)
    ]
    return sha256_of([_rubric_material(pack), sorted(evidence, key=itemgetter(0, 1))])


def _prompt_material(prompt: Prompt) -> list[object]:
    return [*_task_material(prompt), [check.material for check in prompt.written_checks]]


def prompt_fingerprint(pack: Pack, prompt_id: str) -> str:
    """A hash that is equal where two packs ask and check the same under this id."""
    return sha256_of(_prompt_material(pack.prompts[prompt_id]))


def functions_fingerprint(pack: Pack, prompt_id: str) -> str:
    """What a run's check functions add to `prompt_fingerprint`. A person's marks do not depend on it."""
    prompt = pack.prompts[prompt_id]
    if prompt.checks is prompt.written_checks:
        return ""
    return sha256_of(sorted(sha256_of(check.material) for check in prompt.checks))


def rubric_fingerprint(pack: Pack) -> str:
    return sha256_of([_rubric_material(pack), [d.weight for d in pack.dimensions]])


def content_fingerprint(pack: Pack) -> str:
    """A hash that is equal for packs whose scores can be compared. System prompts and sampling may differ."""
    prompts = {id_: _prompt_material(prompt) for id_, prompt in pack.prompts.items()}
    rule = pack.ko_rule and pack.ko_rule.model_dump(mode="json")
    return sha256_of([_rubric_material(pack), [d.weight for d in pack.dimensions], rule, prompts])
