"""The rows of the harness's table. Tools take turns within each round, so that drift hits them alike."""

import json
from collections import defaultdict
from statistics import median
from typing import NamedTuple

from sampler import sampler_core_pct

from rig.environments import PEERS, installed_bytes, program
from rig.meter import MB, metered
from rig.server import FIRST_TOKEN_S, TOKEN_GAP_S
from rig.tools import TOOLS, evaluate, rows_of, scratch, touchstone
from touchstone.stats import percentile

ROUNDS = 3
FEW, MANY, VERY_MANY = 96, 960, 9600
INSPECT_FEW, INSPECT_MANY = 24, 240
LINEAR_SIZES = (10, 1_000, 10_000)
INSTALLED = ("touchstone", *PEERS)
TIMING_TOOLS = ("touchstone", "llama-benchy", "floor")
FLAT_UP_TO = 1.1
LINEAR_UP_TO = 1.25


class TargetRow(NamedTuple):
    name: str
    figures: dict[str, str]  # by tool
    target: str
    met: bool


def _shown(values, spec):
    return {tool: format(value, spec) for tool, value in values.items()}


def cost(url):
    slopes, peaks = defaultdict(list), defaultdict(list)
    for turn in range(ROUNDS):
        for tool, run in TOOLS.items():
            if tool == "inspect" and turn:
                continue
            sizes = (INSPECT_FEW, INSPECT_MANY) if tool == "inspect" else (FEW, MANY)
            few, many = (run(url, "instant", size, watch_memory=True).spent for size in sizes)
            slopes[tool].append(1000 * (many.cpu_s - few.cpu_s) / (sizes[1] - sizes[0]))
            peaks[tool].append(many.peak_mb)
    cpu, peak = ({tool: median(values) for tool, values in found.items()} for found in (slopes, peaks))
    cpu_shown, peak_shown = _shown(cpu, ".2f"), _shown(peak, ".1f")
    cpu_shown["inspect"] += f" (one round, {INSPECT_FEW} to {INSPECT_MANY})"
    peak_shown["inspect"] += f" (at {INSPECT_MANY})"
    yield TargetRow(
        f"CPU per stored request of 200 tokens, ms (slope from {FEW} to {MANY}, median of {ROUNDS})",
        cpu_shown,
        "below llama-benchy's, and at most 1.5 × the floor's",
        cpu["touchstone"] < cpu["llama-benchy"] and cpu["touchstone"] <= 1.5 * cpu["floor"],
    )
    yield TargetRow(
        f"Peak memory of all processes at {MANY} requests, MB",
        peak_shown,
        "at most 0.7 × llama-benchy's",
        peak["touchstone"] <= 0.7 * peak["llama-benchy"],
    )


def flatness(url):
    runs = [touchstone(url, "instant", size, watch_memory=True) for size in (MANY, VERY_MANY)]
    for name, (many, very_many) in {
        "while requests run": [ran.measuring_mb for ran in runs],
        "with the closing scorecard": [ran.spent.peak_mb for ran in runs],
    }.items():
        yield TargetRow(
            f"Peak memory at {MANY} and at {VERY_MANY:,} requests, {name}, MB",
            {"touchstone": f"{many:.1f} and {very_many:.1f}"},
            f"flat: the second at most {FLAT_UP_TO} × the first",
            very_many <= FLAT_UP_TO * many,
        )


def help_time(_url):
    times = defaultdict(list)
    with scratch() as folder:
        for _ in range(5):
            for tool in INSTALLED:
                times[tool].append(metered([program(tool), "--help"], folder).wall_s)
    usual = {tool: median(values) for tool, values in times.items()}
    met = usual["touchstone"] <= usual["llama-benchy"] / 2
    yield TargetRow("`--help`, s (median of 5)", _shown(usual, ".2f"), "at most half of llama-benchy's", met)


def _errors(url, model, requests):
    """Each tool's errors of TTFT in ms and of decode speed in percent, gathered in two rounds."""
    ttft, decode = defaultdict(list), defaultdict(list)
    for tool in TIMING_TOOLS * 2:
        ran = TOOLS[tool](url, model, requests // 2)
        ttft[tool] += [1000 * (seconds - FIRST_TOKEN_S) for seconds in ran.ttft_s]
        decode[tool] += [100 * (rate * TOKEN_GAP_S - 1) for rate in ran.decode_tps if model == "paced"]
    return ttft, decode


def _at(errors, share):
    return {tool: percentile(values, share) for tool, values in errors.items()}


def timing(url):
    ttft, _ = _errors(url, "brief", 100)
    for name, share, limit_ms in (("median", 0.5, 1), ("P99", 0.99, 5)):
        found = _at(ttft, share)
        yield TargetRow(
            f"TTFT error with the sampler running, {name} of 100, ms",
            _shown(found, "+.2f"),
            f"within {limit_ms} ms of the floor's",
            abs(found["touchstone"] - found["floor"]) <= limit_ms,
        )
    ttft, decode = (_at(errors, 0.5) for errors in _errors(url, "paced", 10))
    name = "error on paced answers of 50 tokens, median of 10"
    yield TargetRow(f"TTFT {name}, ms", _shown(ttft, "+.2f"), "within 3 ms", abs(ttft["touchstone"]) <= 3)
    yield TargetRow(
        f"Decode {name}, %", _shown(decode, "+.3f"), "within 0.2%", abs(decode["touchstone"]) <= 0.2
    )


def sampler(_url):
    pct = sampler_core_pct()
    name = "The sampler with 500 more processes, % of a core"
    yield TargetRow(name, {"touchstone": f"{pct:.2f}"}, "under 0.5%", pct < 0.5)


def install(_url):
    sizes = {tool: installed_bytes(tool) / MB for tool in INSTALLED}
    yield TargetRow(
        "Base install with bytecode, MB", _shown(sizes, ".0f"), "under 50 MB", sizes["touchstone"] < 50
    )


def _evaluate_and_judge_cpu_s(url, prompts):
    config = {"endpoint": {"base_url": url}, "model": "judge", "check": False}
    with scratch() as folder:
        evaluated = evaluate(folder, url, "instant", prompts).spent
        (folder / "judge.yaml").write_text(json.dumps(config))
        judged = metered([program("touchstone"), "judge", "--bundle", "run"], folder)
        if sum(row["score"] == 4 for row in rows_of(folder / "run/judgements.jsonl")) != prompts:
            raise RuntimeError(f"not every answer was judged:\n{judged.output[-2000:]}")
    return evaluated.cpu_s, judged.cpu_s


def linearity(url):
    """The smallest run stands for the start-up, which would hide growth."""
    start, few, many = LINEAR_SIZES
    runs = [_evaluate_and_judge_cpu_s(url, size) for size in LINEAR_SIZES]
    names = (f"A pack of {few:,} and of {many:,} prompts", f"Judging {few:,} and {many:,} answers")
    for name, start_s, few_s, many_s in zip(names, *runs, strict=True):
        small, large = 1000 * (few_s - start_s) / (few - start), 1000 * (many_s - start_s) / (many - start)
        yield TargetRow(
            f"{name}, ms of CPU for each",
            {"touchstone": f"{small:.2f} and {large:.2f}"},
            f"linear: the second at most {LINEAR_UP_TO} × the first",
            large <= LINEAR_UP_TO * small,
        )


SECTIONS = {
    "cost": cost,
    "flatness": flatness,
    "help": help_time,
    "timing": timing,
    "sampler": sampler,
    "install": install,
    "linearity": linearity,
}
