"""What a cell cost, and under which conditions that was measured."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Literal

from touchstone.analysis.cost_figures import COST_FIGURES, CostFigure, Group, Observations, Timing
from touchstone.analysis.timeline import ticks_during
from touchstone.bundle import StoredAnswer
from touchstone.bundle.contents import Ticks
from touchstone.i18n import Message, catalogue
from touchstone.records import APP_ALONE, PRESSURE_LEVELS, DriftProbe, EvalResponse, ModelLoad
from touchstone.stats import ALPHA, sign_test_p

# The model ran on another machine, or this one held another model too.
_SYSTEM_IS_NOT_THE_MODEL = ("remote", "weights_elsewhere", "other_models", "earlier_model", "no_model_loaded")
_OF_PROCESSES = ("server_ram", "rss", "footprint", "gpu", "with_gpu", "cpu_per_answer")

LEAST_GAIN = 0.1  # the smallest share of memory or speed that counts as a saving
SHIFT_FROM_SHARE = 0.15
_UNSEEN_DRIFT_SHARE = 0.25
_FEWEST_ANSWERS_FOR_SHIFT = 18  # a third of them must be able to reach significance

MemoryKind = Literal["server", "system"]


@dataclass(frozen=True, slots=True)
class Cost:
    figures: dict[str, float | None]  # by the keys of COST_FIGURES
    timings: dict[str, Timing]  # of those that can be tested prompt by prompt
    tokens_estimated: bool
    scopes: dict[str, str]  # what a figure covers, where its row in the table names a field for that
    model_delta_mb: float | None  # the system's peak over what it used before the model loaded
    pressure: str | None
    power_source: str | None
    context_tokens: int | None
    gpu_share: float | None
    is_on_a_card: bool
    unmeasured_reason: str | None
    users: int  # the most requests in flight during any timed answer
    reused_from: list[str]  # the runs in which some of its answers were made and timed

    def __getitem__(self, key: str) -> float | None:
        return self.figures[key]

    @property
    def decode_tps(self) -> Timing:
        return self.timings["decode"]

    @property
    def unseen_drift(self) -> float:
        """The drift to allow for where whole answers were timed, and no rate could have shown any."""
        return _UNSEEN_DRIFT_SHARE if self["e2e"] and not (self["decode"] or self["ttft"]) else 0

    @property
    def peak_server_mb(self) -> float | None:
        return self["server_ram"]

    @property
    def peak_sys_mb(self) -> float | None:
        return self["system_ram"]

    @property
    def memory_mb(self) -> dict[MemoryKind, float | None]:
        """What may stand for the model's memory. An app's own does not, since its model may be elsewhere."""
        server_mb, system_mb, gpu_mb = self.peak_server_mb, self.peak_sys_mb, self["gpu"]
        if self.is_on_a_card:
            server_mb, system_mb = self["with_gpu"], system_mb + gpu_mb if system_mb and gpu_mb else None
        if self.unmeasured_reason == APP_ALONE:
            return {"server": None, "system": None}
        return {
            "server": server_mb,
            "system": None if self.unmeasured_reason in _SYSTEM_IS_NOT_THE_MODEL else system_mb,
        }

    @property
    def memory_kind(self) -> MemoryKind:
        """The kind of memory that is shown for a cell that stands alone."""
        return memory_kind([(self.peak_server_mb, self.peak_sys_mb)])

    def notes(self, key: str) -> list[Message]:
        """What must stand beside this figure."""
        if self[key] is None:
            return []
        notes = []
        if key == "decode" and self.tokens_estimated:
            notes.append(Message("term.estimated"))
        if (scope := self.scopes.get(key)) == APP_ALONE:
            notes.append(Message("term.app_alone"))
        elif scope:
            words = f"{COST_FIGURES[key].scope_field}_{scope.replace('+', '_')}"
            notes.append(
                Message(f"term.{words}")
                if words in catalogue("term")
                else Message("term.as_told", text=scope)
            )
        if key in self.timings and self.users > 1:
            notes.append(Message("term.under_load", n=self.users))
        return notes

    @property
    def origin(self) -> Message | None:
        return Message("term.timed_in", runs=self.reused_from) if self.reused_from else None


def memory_kind(peaks: Iterable[tuple[float | None, float | None]]) -> MemoryKind:
    """The server's memory counts if every cell that was measured has it, and else the system's."""
    measured = [server_mb for server_mb, system_mb in peaks if server_mb or system_mb]
    return "server" if measured and all(measured) else "system"


def figures_shown(costs: Sequence[Cost]) -> dict[Group, list[CostFigure]]:
    """The figures by group, without the optional ones that none of these costs has."""
    groups: dict[Group, list[CostFigure]] = {}
    for key, figure in COST_FIGURES.items():
        if not figure.optional or any(cost[key] is not None for cost in costs):
            groups.setdefault(figure.group, []).append(figure)
    return groups


def measured_drift(probes: Sequence[DriftProbe]) -> float | None:
    """The share by which the same prompts of the same model moved in speed, in either direction."""
    ratios = [p.decode_tps / p.first_decode_tps for p in probes if p.decode_tps and p.first_decode_tps]
    return max(median(ratios), 1 / median(ratios)) - 1 if ratios else None


def speed_shifts(rows: Sequence[EvalResponse]) -> dict[str, tuple[float, float]]:
    """By model, the speeds of the first and the last third of its answers, where they clearly differ."""
    rates, shifts = defaultdict(list), {}
    for row in sorted(rows, key=lambda row: row.t_start or 0):
        if row.ok and row.decode_tps and not row.is_cold_start:
            rates[row.model].append(row.decode_tps)
    for model, series in rates.items():
        if len(series) < _FEWEST_ANSWERS_FOR_SHIFT:
            continue
        third = len(series) // 3
        early, late = series[:third], series[-third:]
        first, last = median(early), median(late)
        steady = sign_test_p([b - a for a, b in zip(early, late, strict=True)]) >= ALPHA
        if abs(last / first - 1) >= SHIFT_FROM_SHARE and not steady:
            shifts[model] = first, last
    return shifts


def worst_pressure(levels: Iterable[str | None]) -> str | None:
    seen = set(levels)
    return next((level for level in reversed(PRESSURE_LEVELS) if level in seen), None)


def _at_the_last_context(
    rows: Sequence[EvalResponse], loads: Sequence[ModelLoad]
) -> tuple[int | None, Sequence[EvalResponse]]:
    """The context size of the latest row, and the rows of that size. Memory holds only for one."""
    sizes = sorted((load.t_start, load.context_tokens) for load in loads if load.context_tokens)
    timed = sorted((row for row in rows if row.t_start), key=lambda row: row.t_start or 0)
    if len({tokens for _, tokens in sizes}) < 2 or not timed:
        return loads[-1].context_tokens if loads else None, rows
    starts = [start for start, _ in sizes]
    of_rows = [sizes[max(0, bisect_right(starts, row.t_start or 0) - 1)][1] for row in timed]
    return of_rows[-1], [row for row, size in zip(timed, of_rows, strict=True) if size == of_rows[-1]]


def measure_cost(answers: Sequence[StoredAnswer], ticks: Ticks, loads: Sequence[ModelLoad]) -> Cost:
    rows = [answer.row for answer in answers]
    warm = [row for row in rows if row.ok and not row.is_cold_start]
    # Timings under load and one user's never go into one median: the commoner kind stands for the cell.
    loaded = [row for row in warm if (row.concurrency or 1) > 1]
    warm = loaded if 2 * len(loaded) > len(warm) else [row for row in warm if (row.concurrency or 1) == 1]
    timed_load = next((load for load in loads if load.load_s is not None), None)
    seen = Observations(answers, warm, ticks_during(ticks, rows).readings("cpu_pct"), loads)
    context_tokens, alike = _at_the_last_context(warm, loads)
    at_one_size = replace(seen, warm=alike)
    found = {
        key: f.summarise(at_one_size if f.group == "memory" else seen) for key, f in COST_FIGURES.items()
    }
    figures = {key: value.median if isinstance(value, Timing) else value for key, value in found.items()}
    power = {row.power_source for row in rows} - {None, "", "unknown"}
    peak_sys, before = figures["system_ram"], timed_load and timed_load.sys_used_before_mb
    reason = loads[-1].unmeasured_reason if loads else None
    return Cost(
        figures=figures,
        timings={key: value for key, value in found.items() if isinstance(value, Timing)},
        tokens_estimated=any("tokens_estimated" in codes for codes in set(seen.each("warnings"))),
        scopes={
            key: told[0]
            for key, f in COST_FIGURES.items()
            if f.scope_field and (told := seen.each(f.scope_field))
        }
        | {key: APP_ALONE for key in _OF_PROCESSES if reason == APP_ALONE and figures[key] is not None},
        model_delta_mb=peak_sys - before if peak_sys and before else None,
        pressure=worst_pressure(seen.each("mem_pressure_max")),
        power_source="battery" if "battery" in power else next(iter(power), None),
        context_tokens=context_tokens,
        gpu_share=seen.gpu_share,
        is_on_a_card=at_one_size.is_on_a_card,
        unmeasured_reason=reason,
        users=max([1, *seen.each("concurrency")]),
        reused_from=list(dict.fromkeys(row.reused_from for row in warm if row.reused_from and row.e2e_s)),
    )
