"""The ranking and the pick, arranged for the top of a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from touchstone.analysis import Result
from touchstone.analysis.common import labels_for
from touchstone.analysis.ranking import PREFERENCES, Limits, Place, Ranking, rank_cells
from touchstone.errors import Refused
from touchstone.i18n import Message
from touchstone.views.charts.scatter import CostAxis, Mark, Scatter, Size, scatter
from touchstone.views.columns import Column, abbreviated
from touchstone.views.links import Links

_SIZES = (Size("wide", 560, 300, 6), Size("narrow", 340, 280, 4))


@dataclass(frozen=True)
class RankingView:
    columns: Sequence[Column]
    links: Links
    limits: Limits = field(default_factory=Limits)
    faults: Mapping[str, Refused] = field(default_factory=dict)  # of the typed limits, by parameter

    preferences = PREFERENCES
    top_rows = 5

    @cached_property
    def ranking(self) -> Ranking:
        return rank_cells([(column.result, column.cell) for column in self.columns], self.limits)

    @cached_property
    def rows(self) -> list[tuple[Place, Column]]:
        labels = labels_for([(column.result, column.cell) for column in self.columns])
        column_of = dict(zip(labels, self.columns, strict=True))
        return [(place, column_of[place.label]) for place in self.ranking.places]

    @cached_property
    def results(self) -> list[Result]:
        return list(dict.fromkeys(column.result for column in self.columns))

    @cached_property
    def picked(self) -> Column | None:
        pick = self.ranking.pick
        return next((column for place, column in self.rows if pick and place is pick.place), None)

    @property
    def sentences(self) -> list[str]:
        return [abbreviated(sentence, self.columns) for sentence in self.ranking.advice.details]

    @property
    def is_long(self) -> bool:
        """Too long to show whole where space is short."""
        return len(self.rows) > self.top_rows + 1

    @property
    def out(self) -> list[tuple[Message, list[Column]]]:
        """Each reason for being no candidate, with those that it applies to."""
        column_of = {place.label: column for place, column in self.rows}
        return [(reason, [column_of[label] for label in labels]) for reason, labels in self.ranking.out]

    @property
    def score_name(self) -> str:
        """A key of the catalogue."""
        return "term.checks" if self.ranking.basis == "checks" else "term.task_score"

    def along_scale(self, score: float) -> str:
        """Where a score stands between the lowest and the highest there can be."""
        return f"{score if self.ranking.basis == 'checks' else 25 * (score - 1):.1f}%"

    @property
    def has_quality(self) -> bool:
        return self.ranking.basis == "judge" and any(c.cell.quality_pct is not None for c in self.columns)

    @property
    def has_checks_beside(self) -> bool:
        return self.ranking.basis != "checks" and self.has_checks

    @property
    def has_checks(self) -> bool:
        return any(column.cell.checks_pct is not None for column in self.columns)

    @property
    def table_columns(self) -> int:
        return 6 + bool(self.ranking.basis) + self.has_quality + self.has_checks_beside

    @staticmethod
    def notes(place: Place, column: Column) -> list[Message]:
        """What must stand beside the score, each once."""
        cell = column.cell
        missing = None if cell.partial else cell.missing_note  # being partial is then the reason given
        why_out = place.why_out if place.score is not None or place.missed_limits else []
        notes = [*why_out, cell.no_answer_note, *cell.no_answer_remedies, missing]
        return list({str(note): note for note in notes if note and str(note) != str(cell.reason)}.values())

    @staticmethod
    def failed(column: Column) -> int:
        return sum(answer.failed for answer in column.cell.answers)

    def failures_href(self, column: Column) -> str:
        cell, result = column.cell, column.result
        wanted = {"show": "failed", "model": cell.model, "variant": cell.variant}
        return self.links.result(result, "answers", **wanted)

    @cached_property
    def cost_axes(self) -> list[CostAxis]:
        """Those that can be drawn. The first is the one that the reader's limits or preference point to."""
        limits = self.limits
        by_speed = limits.max_memory_gb is None and (limits.min_speed_tps or limits.prefer == "speed")
        axes: list[CostAxis] = ["decode", "ram"] if by_speed else ["ram", "decode"]
        return [axis for axis in axes if len(self._marks(axis)) > 1]

    @property
    def cost(self) -> CostAxis:
        return next((axis for axis in self.cost_axes if axis == self.links.param("cost")), self.cost_axes[0])

    def _marks(self, cost: CostAxis) -> list[Mark]:
        return [
            Mark(
                column,
                x,
                place.score,
                None,
                place.ci,
                outside=not place.candidate,
                picked=column is self.picked,
            )
            for place, column in self.rows
            if (x := place.memory_mb if cost == "ram" else place.decode_tps) and place.score is not None
        ]

    @cached_property
    def scatters(self) -> list[Scatter]:
        if not self.cost_axes:
            return []
        by_checks = self.ranking.basis == "checks"
        pass_marks = {result.pass_mark for result in self.results}
        pass_mark = pass_marks.pop() if by_checks and len(pass_marks) == 1 else None
        marks, top = self._marks(self.cost), 100 if by_checks else 5
        return [scatter(marks, self.cost, self.limits, size, top=top, pass_mark=pass_mark) for size in _SIZES]
