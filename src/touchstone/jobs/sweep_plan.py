"""Turns the wish for a sweep into a manifest and its servers, or refuses it before any work."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from touchstone.analysis.sweep import analyse_sweep
from touchstone.bundle import layout, read_bundle, read_manifest
from touchstone.bundle.sweep_plan import KIND, VARIANT, lengths_of
from touchstone.errors import Refused
from touchstone.jobs.folders import default_runs_dir, new_bundle_dir, new_manifest, refuse_if_taken
from touchstone.jobs.measuring import Plan, new_plan, refuse_bad_repeats, refuse_changes, resumed_plan
from touchstone.jobs.models import ModelChoice
from touchstone.jobs.servers import Servers
from touchstone.records import AnswerKey
from touchstone.run.sweep import ANSWER_TOKENS

DEFAULT_LENGTHS = (512, 1024, 2048, 4096)
DEFAULT_REPEATS = 6  # the fewest that give a median its interval
SHORTEST, LONGEST, MOST_LENGTHS = 32, 1 << 21, 64
_LENGTH = re.compile(r"([1-9][0-9]{0,8})(k?)")


@dataclass(frozen=True, slots=True)
class SweepRequest:
    choice: ModelChoice
    lengths: Sequence[int] = ()
    repeats: int | None = None
    run_dir: Path | None = None
    runs_dir: Path | None = None
    resume: Path | None = None


def parse_lengths(text: str) -> list[int]:
    """`512,4096`, `512; 4096` or `512 4k`."""
    lengths = set()
    for word in re.findall(r"[^\s,;]+", text) or [text]:
        match = _LENGTH.fullmatch(word.lower())
        length = int(match[1]) * (1024 if match[2] else 1) if match else 0
        if not SHORTEST <= length <= LONGEST:
            raise Refused("sweep.bad_length", word=word, least=SHORTEST, most=LONGEST)
        lengths.add(length)
    if len(lengths) > MOST_LENGTHS:
        raise Refused("sweep.too_many_lengths", most=MOST_LENGTHS)
    return sorted(lengths)


def pending_by_model(bundle_dir: Path) -> dict[str, list[AnswerKey]]:
    curves = analyse_sweep(read_bundle(bundle_dir)).curves
    pending = {curve.model.label: [key for step in curve.steps for key in step.missing] for curve in curves}
    return {label: keys for label, keys in pending.items() if keys}


def plan_sweep(request: SweepRequest, servers: Servers) -> Plan:
    refuse_bad_repeats(request.repeats)
    if request.resume:
        return _plan_resume(request, request.resume, servers)
    if request.run_dir and os.path.lexists(request.run_dir / layout.MANIFEST):
        return _plan_resume(request, request.run_dir, servers)
    choice = request.choice
    runs_dir = request.runs_dir or default_runs_dir(choice.config)
    bundle_dir = request.run_dir or new_bundle_dir(runs_dir, KIND)
    refuse_if_taken(bundle_dir, None)
    settings = {
        "variants": [VARIANT],
        "contexts": list(request.lengths or DEFAULT_LENGTHS),
        "repeats": request.repeats or DEFAULT_REPEATS,
        "sampling": {"temperature": 0.0, "max_tokens": ANSWER_TOKENS},
    }
    manifest = new_manifest(KIND, choice.config).model_copy(update=settings)
    return new_plan(bundle_dir, manifest, choice, servers)


def _plan_resume(request: SweepRequest, bundle_dir: Path, servers: Servers) -> Plan:
    manifest = read_manifest(bundle_dir)
    if manifest.kind != KIND:
        raise Refused("sweep.not_a_sweep", path=bundle_dir)
    refuse_changes(
        {
            "--contexts": request.lengths and list(request.lengths) != lengths_of(manifest),
            "--repeats": request.repeats not in (None, manifest.repeats),
            "--run-dir": request.run_dir and request.run_dir.resolve() != bundle_dir.resolve(),
        }
    )
    return resumed_plan(bundle_dir, manifest, pending_by_model(bundle_dir), request.choice, servers)
