"""What a comparison holds."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from touchstone.analysis.cell import Cell
from touchstone.analysis.common import RunCell
from touchstone.analysis.cost import MemoryKind
from touchstone.analysis.pairs import Pair, find_pair
from touchstone.analysis.ranking import Entrant, Limits, Ranking, rank_cells
from touchstone.analysis.result import Result
from touchstone.analysis.scores import Basis
from touchstone.i18n import Message
from touchstone.stats import Interval

Axis = Literal["model", "variant"]
AXES: tuple[Axis, ...] = ("model", "variant")


@dataclass(eq=False)
class Contender:
    cell: Cell
    result: Result
    entrant: Entrant
    unranked: Message | None  # why it can neither lead nor be led
    score: float | None  # the tested score, over the prompts that the contenders share
    quality_pct: float | None  # on the comparison's basis
    quality_span: Interval | None  # the range over passes, or the checks' interval
    memory_mb: float | None  # of the comparison's kind
    broken_limits: list[str]  # "memory", "speed"

    @property
    def label(self) -> str:
        return self.entrant.label


@dataclass(frozen=True, slots=True)
class FigureRow:
    """One line of the head-to-head table."""

    values: dict[str, float | None]  # by label
    winner: str | None  # the strictly best value
    firm: bool | None  # whether the difference to all others is backed; None where nothing could back it

    @property
    def backed(self) -> str | None:
        """Who may wear a winner's mark."""
        return self.winner if self.firm else None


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
    all_cells: list[RunCell]  # those off the axis too
    basis: Basis | None
    quality_comparable: bool
    memory_kind: MemoryKind
    limits: Limits
    rows: dict[str, FigureRow]  # quality, task_score, checks, ram (of `memory_kind`), and COST_FIGURES
    dimension_rows: dict[str, FigureRow]
    pairs: list[Pair]
    pareto: list[str]
    divergence: list[Divergence]
    notes: list[Message]  # what was left out; they end the summary
    warnings: list[Message]
    top_two: list[Contender] = field(default_factory=list)  # those that the summary speaks of
    leader: Contender | None = None  # only where the test backs it
    summary: list[Message] = field(default_factory=list)  # sentences; the first is the headline

    @property
    def nothing_to_compare(self) -> bool:
        return len(self.contenders) < 2

    @property
    def outcome(self) -> str:
        """What the headline says, such as "lead", "too_close" or "not_judged"."""
        return self.summary[0].code.removesuffix("_level")

    @cached_property
    def ranking(self) -> Ranking:
        return rank_cells(self.all_cells, self.limits)

    def pair(self, a: str, b: str) -> Pair | None:
        return find_pair(self.pairs, a, b)
