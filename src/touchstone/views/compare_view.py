"""What the compare pages and the export show of a comparison, arranged for their templates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from touchstone.analysis import Result
from touchstone.analysis.compare import Comparison, Contender, Pair
from touchstone.i18n import Message
from touchstone.views.charts.scatter import COST_AXES, CostAxis, Mark, Scatter, Size, scatter
from touchstone.views.columns import Column, abbreviated, columns_of
from touchstone.views.figure_table import FigureLine, cost_lines, quality_lines
from touchstone.views.links import Links
from touchstone.views.sheet import Sheet

_SIZES = (Size("wide", 720, 400, 10), Size("narrow", 340, 360, 8))
# The heading over a summary that names no leader, by its outcome.
_FINDINGS = {
    "too_close": "versus.head_too_close",
    "untested": "versus.head_untested",
    "separates": "versus.head_separates",
    "contradicted": "versus.head_contradicted",
    "second_out": "versus.head_knock_out",
    "both_out": "versus.head_knock_out",
    "not_judged": "verdict.not_judged",
    "not_comparable": "versus.head_not_comparable",
}


@dataclass(frozen=True)
class CompareView:
    comparison: Comparison
    links: Links
    chosen_cost: CostAxis | None = None
    editable: bool = False
    pool: Sequence[Column] = ()  # all that the page has, of which any two can go head to head

    @cached_property
    def columns(self) -> list[Column]:
        own = columns_of([(contender.result, contender.cell) for contender in self.comparison.contenders])
        letters = {column.cell: column.index for column in self.pool}
        return [replace(column, index=letters.get(column.cell, column.index)) for column in own]

    @cached_property
    def entries(self) -> list[tuple[Column, Contender]]:
        return list(zip(self.columns, self.comparison.contenders, strict=True))

    @cached_property
    def column_of(self) -> dict[str, Column]:
        return {contender.label: column for column, contender in self.entries}

    @cached_property
    def results(self) -> list[Result]:
        return list(dict.fromkeys(column.result for column in self.columns))

    @cached_property
    def sheet(self) -> Sheet:
        return Sheet(self.columns, self.links, self.editable)

    @property
    def is_chosen_pair(self) -> bool:
        return bool(self.pool and self.links.param("pair"))

    @property
    def chosen_two(self) -> list[int]:
        """What the head-to-head form starts with."""
        shown = self.comparison.contenders if self.is_chosen_pair else self.comparison.top_two
        indexes = [self.column_of[contender.label].index for contender in shown]
        return [*indexes, *(column.index for column in self.pool if column.index not in indexes)][:2]

    @property
    def shared_judges(self) -> list[str]:
        """Those that could score every run, where some run has a choice."""
        judges = [column.result.judges for column in self.pool]
        shared = [judge for judge in judges[0] if all(judge in own for own in judges)]
        return shared if max(map(len, judges)) > 1 else []

    @property
    def leader(self) -> Column | None:
        return self.column_of[self.comparison.leader.label] if self.comparison.leader else None

    @property
    def sentences(self) -> list[str]:
        return [abbreviated(sentence, self.columns) for sentence in self.comparison.summary]

    @property
    def finding(self) -> str:
        """A key of the catalogue."""
        return _FINDINGS.get(self.comparison.outcome, "versus.head_no_lead")

    @cached_property
    def quality_lines(self) -> dict[str, FigureLine]:
        return quality_lines(self.columns, self.comparison)

    @cached_property
    def cost_lines(self) -> dict[str, dict[str, FigureLine]]:
        return cost_lines(self.columns, self.comparison)

    @property
    def cost(self) -> CostAxis:
        """Unless one is chosen, the one on which the reader's limit can be drawn."""
        limits = self.comparison.limits
        return self.chosen_cost or ("ram" if limits.max_memory_gb and not limits.min_speed_tps else "decode")

    @property
    def cost_axes(self) -> list[CostAxis]:
        rows = self.comparison.rows
        return [axis for axis in COST_AXES if axis == self.cost or any(rows[axis].values.values())]

    @property
    def drawn_score(self) -> str:
        """The key of the row that the chart has on its upright axis."""
        if self.comparison.basis == "checks":
            return "checks"
        rated = any(contender.quality_pct is not None for contender in self.comparison.contenders)
        return "quality" if rated and self.comparison.quality_comparable else "task_score"

    @cached_property
    def _marks(self) -> list[Mark]:
        comparison, marks = self.comparison, []
        for column, contender in self.entries if comparison.basis else ():
            cost, score = (comparison.rows[k].values[contender.label] for k in (self.cost, self.drawn_score))
            if cost is not None and score is not None:
                timing, by_task = contender.cell.cost.timings.get(self.cost), self.drawn_score == "task_score"
                spans = (timing.ci if timing else None, None if by_task else contender.quality_span)
                on_front = self.cost == "decode" and not by_task and contender.label in comparison.pareto
                mark = Mark(column, cost, score, *spans, contender.memory_mb, bool(contender.broken_limits))
                marks.append(replace(mark, on_front=on_front))
        return marks

    @cached_property
    def scatters(self) -> list[Scatter]:
        marks, top = self._marks, 5 if self.drawn_score == "task_score" else 100
        return [scatter(marks, self.cost, self.comparison.limits, size, top=top) for size in _SIZES if marks]

    @property
    def not_drawn(self) -> int:
        return len(self.columns) - len(self._marks)

    @property
    def lone_figure(self) -> FigureLine:
        """For bars, where the contenders have a score or a cost but not both."""
        key = f"{self.comparison.memory_kind}_ram" if self.cost == "ram" else self.cost
        cost = next(lines[key] for lines in self.cost_lines.values() if key in lines)
        measured = any(entry.value for entry in cost.entries)
        return cost if measured else self.quality_lines.get(self.drawn_score, cost)

    @cached_property
    def category_names(self) -> dict[str, str]:
        return {id_: name for result in self.results for id_, name in result.category_names.items()}

    @cached_property
    def pairs(self) -> list[Pair]:
        """The one that the summary speaks of first."""
        leading = {contender.label for contender in self.comparison.top_two}
        return sorted(self.comparison.pairs, key=lambda pair: {pair.a, pair.b} != leading)

    @cached_property
    def deltas(self) -> dict[str, float]:
        return {entry.prompt_id: round(entry.delta, 2) for entry in self.comparison.divergence}

    @cached_property
    def prompt_ids(self) -> list[str]:
        """Widest Δ first, then those without scores, whose answers can still be read side by side."""
        asked = (id_ for column in self.columns for id_ in column.cell.answers_by_prompt)
        return list(dict.fromkeys([*self.deltas, *asked]))

    @property
    def differences(self) -> list[Message]:
        """What differs between the runs besides the contenders."""
        return [warning for warning in self.comparison.warnings if warning.code.startswith("different_")]
