"""The table of cost figures, from which the terminal, the JSON, the pages and the exports all draw.

A new figure is a row here, and its words in the catalogue: `term.<key>` and `method.how_<key>`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from statistics import fmean, median
from typing import Any, Literal

from touchstone.analysis.units import Unit, written
from touchstone.bundle import StoredAnswer
from touchstone.i18n import Message
from touchstone.records import EvalResponse, ModelLoad
from touchstone.stats import Interval, percentile, quantile_interval

Direction = Literal[1, 0, -1]  # higher wins, nobody wins, lower wins
Group = Literal["speed", "memory", "cpu", "energy"]

# The highest counts: on macOS the resident size misses Metal's buffers, and the footprint mapped weights.
_server_peaks = attrgetter("peak_rss_mb", "peak_footprint_mb", "peak_memory_mb")


@dataclass(frozen=True, slots=True)
class Observations:
    """What was observed of one cell."""

    answers: Sequence[StoredAnswer]
    warm: Sequence[EvalResponse]  # the rows that are ok and not cold
    cpu_pct: Sequence[float]  # of the ticks near its requests
    loads: Sequence[ModelLoad]

    def each(self, name: str) -> list[Any]:
        return [value for value in map(attrgetter(name), self.warm) if value is not None]

    @property
    def gpu_share(self) -> float | None:
        return self.loads[-1].gpu_share if self.loads else None

    @property
    def is_on_a_card(self) -> bool:
        """Whether the server's RAM leaves out weights. A Mac's footprint holds what lies on its GPU."""
        uses_one = any(self.each("peak_gpu_mb")) if self.gpu_share is None else self.gpu_share > 0
        return uses_one and not any(self.each("peak_footprint_mb"))


@dataclass(frozen=True, slots=True)
class Timing:
    """A median over answers, with what a paired test needs."""

    median: float | None
    ci: Interval | None = None  # over prompts
    by_prompt: dict[str, float] = field(default_factory=dict)


Summary = Callable[[Observations], Timing | float | None]


@dataclass(frozen=True, slots=True)
class CostFigure:
    key: str
    field: str  # its name in the JSON and in tables
    unit: Unit
    group: Group
    better: Direction
    summarise: Summary
    optional: bool = False  # only some machines have it, so a row of n/a would say nothing
    scope_field: str | None = None  # the rows' field that says what it covers; unlike scopes are not compared

    @property
    def name(self) -> Message:
        return Message(f"term.{self.key}")

    @property
    def how(self) -> Message:
        return Message(f"method.how_{self.key}")

    def write(self, value: float | None) -> str:
        return written(value, self.unit)


def server_memory_mb(row: EvalResponse) -> float | None:
    return _highest(_server_peaks(row))


def _highest(values: Iterable[float | None]) -> float | None:
    return max(filter(None, values), default=None)


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _medians_by_prompt(prompt_ids: Sequence[str], values: Sequence[float]) -> dict[str, float]:
    by_prompt = dict(zip(prompt_ids, values, strict=True))
    if len(by_prompt) == len(values):  # no repeats
        return by_prompt
    repeats = defaultdict(list)
    for prompt_id, value in zip(prompt_ids, values, strict=True):
        repeats[prompt_id].append(value)
    return {prompt_id: median(group) for prompt_id, group in repeats.items()}


def _median_of(name: str) -> Summary:
    def summarise(seen: Observations) -> Timing:
        timed = list(filter(attrgetter(name), seen.warm))
        values = list(map(attrgetter(name), timed))
        by_prompt = _medians_by_prompt([row.prompt_id for row in timed], values)
        return Timing(percentile(values, 0.5), quantile_interval(list(by_prompt.values())), by_prompt)

    return summarise


def _peak_of(name: str) -> Summary:
    return lambda seen: _highest(map(attrgetter(name), seen.warm))


def _mean_of(name: str) -> Summary:
    return lambda seen: _mean(seen.each(name))


def _of_load(name: str) -> Summary:
    return lambda seen: next(
        (value for load in seen.loads if (value := getattr(load, name)) is not None), None
    )


def _ttft_p95(seen: Observations) -> float | None:
    return percentile(list(filter(None, seen.each("ttft_s"))), 0.95)


def _words(seen: Observations) -> float | None:
    return percentile([a.words for a in seen.answers if a.state in ("answered", "empty")], 0.5)


def _server_memory(seen: Observations) -> float | None:
    return _highest(chain.from_iterable(map(_server_peaks, seen.warm)))


def _with_gpu_memory(seen: Observations) -> float | None:
    ram_mb, gpu_mb = _server_memory(seen), _highest(seen.each("peak_gpu_mb"))
    return ram_mb + gpu_mb if ram_mb and gpu_mb and seen.is_on_a_card else None


def _rss_beside_footprint(seen: Observations) -> float | None:
    """Without a footprint, the resident size is the server's memory itself and needs no row."""
    return _highest(seen.each("peak_rss_mb")) if seen.each("peak_footprint_mb") else None


def _cpu_max(seen: Observations) -> float | None:
    return max(seen.cpu_pct, default=None)


def _cpu_s_per_1k_tokens(seen: Observations) -> float | None:
    counted = [(r.server_cpu_s, r.completion_tokens) for r in seen.warm if r.server_cpu_s is not None]
    tokens = sum(count or 0 for _, count in counted)
    return 1000 * sum(seconds for seconds, count in counted if count) / tokens if tokens else None


_TABLE = (
    CostFigure("decode", "decode_tps", "rate", "speed", 1, _median_of("decode_tps")),
    CostFigure("prefill", "prefill_tps", "rate", "speed", 1, _median_of("prefill_tps")),
    CostFigure("ttft", "ttft_s", "seconds", "speed", -1, _median_of("ttft_s")),
    CostFigure("ttft_p95", "ttft_p95_s", "seconds", "speed", -1, _ttft_p95),
    CostFigure("e2e", "e2e_s", "seconds", "speed", -1, _median_of("e2e_s")),
    CostFigure("load", "load_s", "seconds", "speed", -1, _of_load("load_s")),
    CostFigure("words", "answer_words", "count", "speed", 0, _words),
    CostFigure("server_ram", "peak_server_mb", "memory", "memory", -1, _server_memory),
    CostFigure("rss", "peak_rss_mb", "memory", "memory", 0, _rss_beside_footprint, optional=True),
    CostFigure("footprint", "peak_footprint_mb", "memory", "memory", -1, _peak_of("peak_footprint_mb"), True),
    CostFigure("gpu", "peak_gpu_mb", "memory", "memory", -1, _peak_of("peak_gpu_mb"), True, "gpu_method"),
    CostFigure("with_gpu", "peak_total_mb", "memory", "memory", -1, _with_gpu_memory, True, "gpu_method"),
    CostFigure("system_ram", "peak_sys_mb", "memory", "memory", -1, _peak_of("sys_used_mb")),
    CostFigure("cpu_per_answer", "server_cpu_s_per_answer", "seconds", "cpu", -1, _mean_of("server_cpu_s")),
    CostFigure("cpu_per_1k", "server_cpu_s_per_1k_tokens", "seconds", "cpu", -1, _cpu_s_per_1k_tokens),
    CostFigure("cpu_avg", "cpu_avg_pct", "whole_percent", "cpu", 0, lambda seen: _mean(seen.cpu_pct)),
    CostFigure("cpu", "cpu_max_pct", "whole_percent", "cpu", -1, _cpu_max),
    CostFigure("energy", "energy_j", "joules", "energy", -1, _mean_of("energy_j"), True, "energy_scope"),
    CostFigure("idle_power", "idle_power_w", "watts", "energy", 0, _of_load("idle_power_w"), optional=True),
)
COST_FIGURES = {figure.key: figure for figure in _TABLE}
