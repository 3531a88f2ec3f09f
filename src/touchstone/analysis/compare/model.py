"""What a comparison holds."""

from dataclasses import dataclass, field
from typing import Literal

from touchstone.analysis.cell import Cell
from touchstone.analysis.result import Result
from touchstone.i18n import Message
from touchstone.stats import ALPHA, Interval

Axis = Literal["model", "variant"]
AXES: tuple[Axis, ...] = ("model", "variant")
# Where quality comes from. Per prompt, "judge" is a score of 1 to 5 and "checks" a percentage.
Basis = Literal["judge", "checks"]
MemoryKind = Literal["server", "system"]


@dataclass(frozen=True, slots=True)
class Limits:
    max_memory_gb: float | None = None
    min_speed_tps: float | None = None


@dataclass(eq=False)
class Contender:
    label: str
    cell: Cell
    result: Result
    quality_pct: float | None = None  # on the comparison's basis
    quality_span: Interval | None = None  # the range over passes, or the checks' interval
    memory_mb: float | None = None  # of the comparison's kind
    broken_limits: list[str] = field(default_factory=list)  # "memory", "speed"


@dataclass(frozen=True, slots=True)
class Tally:
    wins: int
    ties: int
    losses: int


@dataclass(frozen=True, slots=True)
class Pair:
    """A against B over the prompts that both have a value for."""

    a: str
    b: str
    diff: float
    ci: Interval
    p: float
    p_holm: float
    tally: Tally
    by_category: dict[str, Tally]
    prompts_needed: int | None

    @property
    def distinguishable(self) -> bool:
        return self.p_holm < ALPHA

    @property
    def prompts(self) -> int:
        return self.tally.wins + self.tally.ties + self.tally.losses

    def lead_of(self, label: str) -> float:
        return self.diff if label == self.a else -self.diff


@dataclass(frozen=True, slots=True)
class Row:
    """One line of the head-to-head table."""

    values: dict[str, float | None]  # by label
    winner: str | None
    firm: bool | None  # whether a paired test backs the winner against all others; None if none applies


@dataclass(frozen=True, slots=True)
class Divergence:
    prompt_id: str
    delta: float
    scores: dict[str, float]


@dataclass(eq=False)
class Comparison:
    axis: Axis
    held: str
    held_options: list[str]
    contenders: list[Contender]
    basis: Basis | None
    quality_comparable: bool
    memory_kind: MemoryKind
    limits: Limits
    # quality, task_score, checks, decode, prefill, ttft, ttft_p95, e2e, words, ram, server_ram,
    # system_ram, footprint, gpu, cpu_avg, cpu (the maximum), cpu_per_answer, cpu_per_1k, load
    rows: dict[str, Row]
    dimension_rows: dict[str, Row]
    pairs: list[Pair]
    pareto: list[str]
    divergence: list[Divergence]
    warnings: list[Message]
    summary: list[Message] = field(default_factory=list)  # sentences

    @property
    def nothing_to_compare(self) -> bool:
        return len(self.contenders) < 2

    def pair(self, a: str, b: str) -> Pair | None:
        return next((pair for pair in self.pairs if {pair.a, pair.b} == {a, b}), None)
