"""What a cell cost: speed, memory and CPU."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from touchstone.bundle import StoredAnswer
from touchstone.records import PRESSURE_LEVELS, EvalResponse, ModelLoad, ResourceSample
from touchstone.stats import Interval, percentile, quantile_interval

TICK_MARGIN_S = 0.5


@dataclass(frozen=True, slots=True)
class Timing:
    """One speed figure over a cell's answers."""

    median: float | None
    p95: float | None
    ci: Interval | None  # of the median, over prompts
    by_prompt: dict[str, float]


@dataclass(frozen=True, slots=True)
class Cost:
    decode_tps: Timing
    ttft_s: Timing
    e2e_s: Timing
    prefill_tps: Timing
    tokens_estimated: bool
    answer_words: float | None
    peak_server_mb: float | None
    peak_footprint_mb: float | None
    peak_gpu_mb: float | None
    gpu_method: str | None
    peak_sys_mb: float | None
    model_delta_mb: float | None  # the system's peak over what it used before the model loaded
    pressure: str | None
    cpu_avg_pct: float | None
    cpu_max_pct: float | None
    server_cpu_s_per_answer: float | None
    server_cpu_s_per_1k_tokens: float | None
    power_source: str | None
    load_s: float | None
    context_tokens: int | None
    gpu_share: float | None
    unmeasured_reason: str | None


class Timeline:
    """Ticks by time."""

    def __init__(self, ticks: Sequence[ResourceSample]) -> None:
        self._ticks = ticks
        self._times = [tick.ts for tick in ticks]

    def during(self, rows: Iterable[EvalResponse], margin_s: float = TICK_MARGIN_S) -> list[ResourceSample]:
        """The ticks near any of these requests, each once."""
        spans = sorted((r.t_start, r.t_end) for r in rows if r.t_start is not None and r.t_end is not None)
        found: list[ResourceSample] = []
        taken = 0
        for start, end in spans:
            first = bisect_left(self._times, start - margin_s, taken)
            taken = bisect_right(self._times, end + margin_s, first)
            found += self._ticks[first:taken]
        return found


def _timing(rows: Sequence[EvalResponse], name: str) -> Timing:
    repeats = defaultdict(list)
    for row in rows:
        if value := getattr(row, name):
            repeats[row.prompt_id].append(value)
    values = sorted(value for group in repeats.values() for value in group)
    by_prompt = {
        prompt_id: group[0] if len(group) == 1 else median(group) for prompt_id, group in repeats.items()
    }
    interval = quantile_interval(list(by_prompt.values()))
    return Timing(percentile(values, 0.5), percentile(values, 0.95), interval, by_prompt)


def _peak(values: Iterable[float | None]) -> float | None:
    return max(filter(None, values), default=None)


def worst_pressure(levels: Iterable[str | None]) -> str | None:
    seen = set(levels)
    return next((level for level in reversed(PRESSURE_LEVELS) if level in seen), None)


def _cpu_s_per_1k_tokens(rows: Sequence[EvalResponse]) -> float | None:
    counted = [(r.server_cpu_s, r.completion_tokens) for r in rows if r.server_cpu_s is not None]
    tokens = sum(count or 0 for _, count in counted)
    return 1000 * sum(seconds for seconds, count in counted if count) / tokens if tokens else None


def measure_cost(answers: Sequence[StoredAnswer], timeline: Timeline, loads: Sequence[ModelLoad]) -> Cost:
    warm = [answer.row for answer in answers if answer.row.ok and not answer.row.is_cold_start]
    ticks = timeline.during(answer.row for answer in answers)
    cpu = [tick.cpu_pct for tick in ticks if tick.cpu_pct is not None]
    server_cpu = [row.server_cpu_s for row in warm if row.server_cpu_s is not None]
    power = {answer.row.power_source for answer in answers} - {None, "", "unknown"}
    timed_load = next((load for load in loads if load.load_s is not None), None)
    peak_sys, before = _peak(row.sys_used_mb for row in warm), timed_load and timed_load.sys_used_before_mb
    return Cost(
        decode_tps=_timing(warm, "decode_tps"),
        ttft_s=_timing(warm, "ttft_s"),
        e2e_s=_timing(warm, "e2e_s"),
        prefill_tps=_timing(warm, "prefill_tps"),
        tokens_estimated=any("tokens_estimated" in row.warnings for row in warm),
        answer_words=percentile([a.words for a in answers if a.outcome in ("answered", "empty")], 0.5),
        peak_server_mb=_peak(row.peak_rss_mb for row in warm),
        peak_footprint_mb=_peak(row.peak_footprint_mb for row in warm),
        peak_gpu_mb=_peak(row.peak_gpu_mb for row in warm),
        gpu_method=next((row.gpu_method for row in warm if row.peak_gpu_mb), None),
        peak_sys_mb=peak_sys,
        model_delta_mb=peak_sys - before if peak_sys and before else None,
        pressure=worst_pressure(row.mem_pressure_max for row in warm),
        cpu_avg_pct=fmean(cpu) if cpu else None,
        cpu_max_pct=max(cpu, default=None),
        server_cpu_s_per_answer=fmean(server_cpu) if server_cpu else None,
        server_cpu_s_per_1k_tokens=_cpu_s_per_1k_tokens(warm),
        power_source="battery" if "battery" in power else next(iter(power), None),
        load_s=timed_load.load_s if timed_load else None,
        context_tokens=loads[-1].context_tokens if loads else None,
        gpu_share=loads[-1].gpu_share if loads else None,
        unmeasured_reason=loads[-1].unmeasured_reason if loads else None,
    )
