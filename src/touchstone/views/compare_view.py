"""What the compare pages and the export show of a comparison, arranged for their templates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from touchstone.analysis import Result
from touchstone.analysis.compare import Comparison, Contender, Pair, Row
from touchstone.analysis.compare.sentences import ranked
from touchstone.i18n import Message
from touchstone.pack import Dimension
from touchstone.views.charts.scatter import COST_AXES, SIZES, CostAxis, Scatter, scatter
from touchstone.views.columns import Column, columns_of
from touchstone.views.links import Links, fragment
from touchstone.views.sheet import Sheet

COST_GROUPS = {
    "speed": ("decode", "prefill", "ttft", "ttft_p95", "e2e", "load", "words"),
    "memory": ("server_ram", "footprint", "gpu", "system_ram"),
    "cpu": ("cpu_per_answer", "cpu_per_1k", "cpu_avg", "cpu"),
}
# Only some machines have these, so a row of n/a would say nothing.
PLATFORM_FIGURES = ("footprint", "gpu")
_TEST_OUTCOMES = ("backed", "contradicted", "separates", "too_close", "too_close_until", "untested")
_WITHOUT_QUALITY = ("judge_unusable", "not_judged", "not_comparable", "no_quality")


@dataclass(frozen=True)
class CompareView:
    comparison: Comparison
    links: Links
    cost: CostAxis = "decode"
    editable: bool = False
    pool: Sequence[Column] = ()  # all that the page has, of which any two can go head to head

    @cached_property
    def columns(self) -> list[Column]:
        own = columns_of([(contender.result, contender.cell) for contender in self.comparison.contenders])
        letters = {column.cell: column.index for column in self.pool}
        return [replace(column, index=letters.get(column.cell, column.index)) for column in own]

    @property
    def is_chosen_pair(self) -> bool:
        return bool(self.pool and self.links.param("pair"))

    @property
    def chosen_two(self) -> list[int]:
        """What the head-to-head form starts with."""
        shown = [column.index for column in self.columns]
        if not self.is_chosen_pair:
            shown = [self.column_of[contender.label].index for contender in self.top_two]
        return [*shown, *(column.index for column in self.pool if column.index not in shown)][:2]

    @property
    def shared_judges(self) -> list[str]:
        return [judge for judge in self.results[0].judges if all(judge in r.judges for r in self.results)]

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

    @cached_property
    def top_two(self) -> list[Contender]:
        """Those that the sentences speak of."""
        return ranked(self.comparison)[:2]

    def _sentence(self, codes: tuple[str, ...]) -> Message | None:
        return next((sentence for sentence in self.comparison.summary if sentence.code in codes), None)

    @property
    def lead(self) -> Message | None:
        return self._sentence(("lead_judge", "lead_checks", "level_judge", "level_checks"))

    @property
    def without_quality(self) -> Message | None:
        return self._sentence(_WITHOUT_QUALITY)

    @property
    def by_task_score(self) -> Message | None:
        return self._sentence(("task_scores",))

    @property
    def test(self) -> Message | None:
        return self._sentence(_TEST_OUTCOMES)

    @property
    def cost_axes(self) -> list[CostAxis]:
        return [
            axis for axis in COST_AXES if axis == self.cost or any(self.comparison.rows[axis].values.values())
        ]

    @cached_property
    def scatters(self) -> list[Scatter]:
        return [drawn for size in SIZES if (drawn := scatter(self.comparison, self.columns, self.cost, size))]

    @property
    def cost_groups(self) -> dict[str, dict[str, Row]]:
        rows = self.comparison.rows
        return {
            group: {k: rows[k] for k in keys if k not in PLATFORM_FIGURES or any(rows[k].values.values())}
            for group, keys in COST_GROUPS.items()
        }

    @cached_property
    def dimensions(self) -> dict[str, Dimension]:
        return {d.id: d for result in reversed(self.results) if result.pack for d in result.pack.dimensions}

    @cached_property
    def category_names(self) -> dict[str, str]:
        return {c.id: c.name for result in self.results if result.pack for c in result.pack.categories}

    @cached_property
    def pairs(self) -> list[Pair]:
        """The leading pair first."""
        leading = {contender.label for contender in self.top_two}
        return sorted(self.comparison.pairs, key=lambda pair: {pair.a, pair.b} != leading)

    @cached_property
    def deltas(self) -> dict[str, float]:
        return {entry.prompt_id: round(entry.delta, 9) for entry in self.comparison.divergence}

    @cached_property
    def prompt_ids(self) -> list[str]:
        """Widest Δ first, then those without scores, whose answers can still be read side by side."""
        asked = (id_ for column in self.columns for id_ in column.cell.answers_by_prompt)
        return list(dict.fromkeys([*self.deltas, *asked]))

    @property
    def differences(self) -> list[Message]:
        """What differs between the runs besides the contenders."""
        return [warning for warning in self.comparison.warnings if warning.code.startswith("different_")]

    def result_href(self, column: Column, anchor: str) -> str:
        judge = column.result.judge if self.links.param("judge") else None
        page = "" if self.links.offline else self.links.run("result", column.result.name, judge=judge)
        return page + fragment(anchor)
