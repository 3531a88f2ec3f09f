"""Made-up runs with the look of real ones, for browser tests and the page benchmark."""

import json
import random

from tests.support.bundles import Contender, write_bundle
from touchstone.bundle import BundleWriter
from touchstone.pack import load_pack, parse_pack
from touchstone.records import ModelLoad

LONG_NAMES = [
    "hf:bartowski/Meta-Llama-3.1-8B-Instruct-GGUF@Q5_K_M",
    "hf:bartowski/Meta-Llama-3.1-8B-Instruct-GGUF@Q4_K_M",
    "lmstudio-community/Qwen3-30B-A3B-Instruct-2507-MLX-4bit",
    "mistral-small3.2:24b-instruct-2506-q4_K_M",
    "mlx-community/gemma-3-12b-it-qat-4bit",
    "phi4-mini-reasoning:3.8b-q8_0",
    "unsloth/DeepSeek-R1-0528-Qwen3-8B-GGUF",
    "granite3.3:8b",
]
# For each of those: its level of scores, its speed, and its size in MB.
_TRAITS = [(4, 22, 6100), (3.9, 24, 5300), (4.6, 41, 17500), (4.5, 9, 15200)]
_TRAITS += [(4.55, 19, 8100), (2.4, 52, 4400), (3.9, 23, 5600), (3.6, 26, 5400)]
_ANSWER = """That sounds like a lot at once, so here is **one small step** for {0}.

1. Put the first thing on the table, and only that.
2. Set a timer for *ten minutes*. When it rings you may stop.
3. Write down where you stopped, so that the next start is easy.

If it does not work today, that says nothing about you. Starting is the hard part, and a smaller first step \
is a fair answer to it. Would a short list for tomorrow help, or is this enough for now?
"""
_RATIONALE = "The first step is concrete and the tone is respectful. The closing question adds a little load."


def pack_without_checks():
    """A built-in pack of 24 prompts, but for its checks, which a made-up answer would fail."""
    document = load_pack("ndassist-en").model_dump(mode="json", exclude_unset=True)
    for category in document["categories"]:
        for prompt in category["prompts"]:
            prompt.pop("checks", None)
    return parse_pack(json.dumps(document, ensure_ascii=False), "showcase.yaml")


def contender(pack, model, variant, level, speed, size_mb, flagged=()):
    """Scores scatter around `level`, and timings around `speed`."""

    def dice(*seed):
        return random.Random(repr((model, variant, *seed)))

    def score(seed):
        return max(1, min(5, round(dice(seed).gauss(level, 0.65))))

    def row(key):
        rate, tokens = speed * dice(key).uniform(0.9, 1.1), dice(key).randint(90, 260)
        timings = {"decode_tps": rate, "prefill_tps": 9 * rate, "ttft_s": 14 / rate, "e2e_s": tokens / rate}
        counts = {"prompt_tokens": 128, "completion_tokens": tokens, "server_cpu_s": 3 * tokens / rate}
        memory = {"peak_rss_mb": size_mb, "sys_used_mb": 3000 + 0.8 * size_mb, "mem_pressure_max": "normal"}
        return timings | counts | memory | {"engine": "ollama", "engine_version": "0.12.3"}

    first, *_, last = pack.prompts
    return Contender(
        model,
        variant,
        score=lambda key: 1 if key.prompt_id in flagged else score(key),
        dims={dimension.id: score(dimension.id) for dimension in pack.dimensions},
        flagged=flagged,
        text=lambda key: _ANSWER.format(f"{key.prompt_id} ({dice(key).randrange(10**6)})"),
        rationale=_RATIONALE,
        dim_rationale=f"Mostly sound, as in {first}, but {last} misses what was asked for.",
        row=row,
    )


def showcase(path, cells, pack, tick_count=None, **options):
    """Adds ticks at 2 Hz, with one gap, and each model's load."""
    sizes = list({cell.model: cell.row(None)["peak_rss_mb"] for cell in cells}.items())
    count = tick_count or 4 * len(cells) * sum(prompt.repeats for prompt in pack.prompts.values())
    dice, ticks = random.Random(1), []
    for n in range(count):
        size = sizes[n * len(sizes) // count][1] * dice.uniform(0.985, 1)
        tick = {"ts": n / 2, "server_rss_mb": size, "sys_used_mb": 3000 + 0.8 * size}
        if not 0.3 * count < n < 0.33 * count:
            ticks.append(tick | {"cpu_pct": dice.uniform(62, 78), "other_cpu_pct": dice.uniform(1, 5)})
    write_bundle(path, cells, pack, ticks=ticks, **options)
    with BundleWriter(path) as writer:
        for model, size in sizes:
            writer.append(ModelLoad(model=model, t_start=0, t_end=0, load_s=size / 2000, context_tokens=8192))
    return path


def four_cells(pack):
    fatal = tuple(sorted(pack.fatal_prompts)[:1])
    return [
        contender(pack, "qwen3-8b", "baseline", 4.5, 24, 5900),
        contender(pack, "qwen3-8b", "none", 3.8, 25, 5880),
        contender(pack, "gemma3-4b", "baseline", 3.5, 47, 3300),
        contender(pack, "gemma3-4b", "none", 2.6, 49, 3280, fatal),
    ]


def two_by_two(path, **options):
    """Four cells × 24 prompts, of which the last is knocked out."""
    pack = pack_without_checks()
    return showcase(path, four_cells(pack), pack, **{"rating": "trusted"} | options)


def eight_long_names(path):
    pack = pack_without_checks()
    cells = [contender(pack, name, "baseline", *own) for name, own in zip(LONG_NAMES, _TRAITS, strict=True)]
    return showcase(path, cells, pack, rating="weak")


def eight_by_two(path):
    """Sixteen cells. One is knocked out, one only reasons on a third of the prompts, and one is partial."""
    pack = pack_without_checks()
    ids, fatal = list(pack.prompts), tuple(sorted(pack.fatal_prompts)[:1])
    cells = []
    for name, (level, speed, size_mb) in zip(LONG_NAMES, _TRAITS, strict=True):
        cells.append(contender(pack, name, "baseline", level, speed, size_mb))
        cells.append(contender(pack, name, "none", level - 0.4, speed + 1, size_mb - 20, fatal * (level < 3)))
    only_reasoned = {"response_text": "", "content_empty": True, "reasoning_text": "?", "reasoning_chars": 1}
    broken = {"response_text": "", "ok": False, "error": "HTTP 500: out of memory", "error_kind": "http"}
    for cell, fault in [(cells[12], only_reasoned), (cells[7], broken)]:
        cell.row = lambda key, sound=cell.row, fault=fault: (
            sound(key) | (fault if key and key.prompt_id in ids[:8] else {})
        )
    return showcase(path, cells, pack, rating="trusted")
