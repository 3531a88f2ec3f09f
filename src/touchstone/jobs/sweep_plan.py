"""Turns a sweep's flags into a manifest and its servers, or refuses them before any work."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from touchstone.analysis.sweep import FEWEST_FOR_P95, analyse_sweep
from touchstone.bundle import layout, read_bundle, read_manifest
from touchstone.bundle.sweep_plan import KIND, VARIANT, lengths_of, users_of
from touchstone.errors import Refused
from touchstone.jobs.folders import default_runs_dir, new_bundle_dir, new_manifest, refuse_if_taken
from touchstone.jobs.measuring import Plan, new_plan, refuse_bad_repeats, refuse_changes, resumed_plan
from touchstone.jobs.models import ModelChoice
from touchstone.jobs.servers import Servers
from touchstone.run.sweep import ANSWER_TOKENS, Pending

DEFAULT_LENGTHS = (512, 1024, 2048, 4096)
DEFAULT_LENGTHS_UNDER_LOAD = (512,)
DEFAULT_REPEATS = 6  # the fewest that give a median its interval
SHORTEST, LONGEST, MOST_LENGTHS = 32, 1 << 21, 64
MOST_USERS, MOST_USER_COUNTS = 512, 64
_LENGTH = re.compile(r"([1-9][0-9]{0,8})(k?)")


@dataclass(frozen=True, slots=True)
class SweepRequest:
    choice: ModelChoice
    lengths: Sequence[int] = ()
    repeats: int | None = None
    run_dir: Path | None = None
    runs_dir: Path | None = None
    resume: Path | None = None
    users: Sequence[int] = ()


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


def parse_users(text: str) -> list[int]:
    """`1,2,4`, `1; 2` or `1 2`."""
    words = set(re.findall(r"[^\s,;]+", text) or [text])
    for word in sorted(words):
        if not re.fullmatch(r"[1-9][0-9]{0,8}", word) or int(word) > MOST_USERS:
            raise Refused("sweep.bad_users", word=word, most=MOST_USERS)
    if len(words) > MOST_USER_COUNTS:
        raise Refused("sweep.too_many_users", most=MOST_USER_COUNTS)
    return sorted(map(int, words))


def pending_by_model(bundle_dir: Path) -> dict[str, Pending]:
    pending = {
        curve.model.label: {step.workload: step.missing for step in curve.steps if step.missing}
        for curve in analyse_sweep(read_bundle(bundle_dir)).curves
    }
    return {label: steps for label, steps in pending.items() if steps}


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
    default_lengths = DEFAULT_LENGTHS_UNDER_LOAD if request.users else DEFAULT_LENGTHS
    settings: dict[str, object] = {
        "variants": [VARIANT],
        "contexts": list(request.lengths or default_lengths),
        "repeats": request.repeats or DEFAULT_REPEATS,
        "sampling": {"temperature": 0.0, "max_tokens": ANSWER_TOKENS},
    }
    if request.users:
        settings |= {
            "users": list(request.users),
            "fewest_requests": 0 if request.repeats else FEWEST_FOR_P95,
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
            "--users": request.users and list(request.users) != users_of(manifest),
            "--repeats": request.repeats not in (None, manifest.repeats),
            "--run-dir": request.run_dir and request.run_dir.resolve() != bundle_dir.resolve(),
        }
    )
    return resumed_plan(bundle_dir, manifest, pending_by_model(bundle_dir), request.choice, servers)
