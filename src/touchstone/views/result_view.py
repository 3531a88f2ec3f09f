"""What the result page and the export show of a run, arranged for their templates."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property

from markupsafe import Markup

from touchstone.analysis import Answer, Result
from touchstone.analysis.ranking import Limits
from touchstone.errors import Refused
from touchstone.i18n import t
from touchstone.records import ModelReport
from touchstone.views.answer_filter import AnswerFilter, Outcome
from touchstone.views.charts.usage import usage_charts
from touchstone.views.chips import tone
from touchstone.views.columns import Column, columns_of
from touchstone.views.figure_table import FigureLine, cost_lines
from touchstone.views.links import Links, answer_anchor, fragment
from touchstone.views.prose import with_citations
from touchstone.views.ranking_view import RankingView
from touchstone.views.sheet import Sheet

_MOST_BEHIND_KNOCK_OUT = 3


@dataclass(frozen=True)
class ResultView:
    result: Result
    links: Links
    wanted: AnswerFilter = field(default_factory=AnswerFilter)
    editable: bool = False
    limits: Limits = field(default_factory=Limits)
    faults: Mapping[str, Refused] = field(default_factory=dict)  # of the typed limits, by parameter

    @cached_property
    def columns(self) -> list[Column]:
        return columns_of([(self.result, cell) for cell in self.result.cells])

    @cached_property
    def sheet(self) -> Sheet:
        shown = [column for column in self.columns if self.wanted.keeps_cell(column.cell)]
        return Sheet(shown, self.links, self.editable, self.wanted)

    @cached_property
    def ranking(self) -> RankingView:
        return RankingView(self.columns, self.links, self.limits, self.faults)

    @property
    def to_judge(self) -> str | None:
        """The catalogue's key for why the reader may want to run the judge."""
        result = self.result
        if result.status == "running" or not result.cells:
            return None
        if any(cell.holistic.stale for cell in result.cells):
            return "result.stale"
        if any(cell.report_outdated for cell in result.cells):
            return "result.outdated"
        return None if result.judge or result.basis else "result.not_judged"

    def tone(self, score: float) -> str:
        """Of a category's score. A percentage is green from the pass mark, or without one from 75."""
        if self.result.basis == "judge":
            return tone(score)
        return "high" if score >= (self.result.pass_mark or 75) else "mid" if score >= 50 else "low"

    @cached_property
    def failure_kinds(self) -> list[str]:
        """The commonest first."""
        counts = sum((cell.failure_kinds for cell in self.result.cells), Counter[str]())
        return [kind for kind, _ in counts.most_common()]

    @cached_property
    def matching(self) -> dict[Outcome, set[str]]:
        return self.wanted.prompts_by_outcome(self.result)

    @cached_property
    def listed(self) -> set[str]:
        """The prompts that the filter keeps, and the opened one."""
        return self.matching[self.wanted.show] | {self.links.param("open")}

    @cached_property
    def listed_by_category(self) -> dict[str, list[str]]:
        grouped = defaultdict(list)
        for prompt_id, category in self.result.categories.items():
            if prompt_id in self.listed:
                grouped[category].append(prompt_id)
        return dict(grouped)

    @property
    def outcomes(self) -> list[Outcome]:
        """Those worth offering: the chosen one, and each that some answer has."""
        whole = AnswerFilter().prompts_by_outcome(self.result) if self.wanted.narrows else self.matching
        return [outcome for outcome in self.matching if outcome == self.wanted.show or whole.get(outcome)]

    @property
    def choices(self) -> list[tuple[str, str, dict[str, str]]]:
        """The filter's lists: parameter, label, and each value's name."""
        lists = [
            (
                "category",
                t("term.category"),
                {id_: name for id_, name in self.result.category_names.items() if id_},
            ),
            ("model", t("term.model"), {model: model for model in self.result.models}),
            ("variant", t("term.variant"), {variant: variant for variant in self.result.variants}),
        ]
        return [entry for entry in lists if len(entry[2]) > 1]

    def filtered(self, **wanted: str | None) -> str:
        """This page's address with another filter."""
        return self.links.here(**dict.fromkeys([*asdict(self.wanted), "open"]) | wanted)

    @cached_property
    def dimension_ids(self) -> list[str]:
        if pack := self.result.pack:
            return [dimension.id for dimension in pack.dimensions]
        return list(dict.fromkeys(id_ for cell in self.result.cells for id_ in cell.holistic.dimensions))

    @property
    def reports(self) -> list[tuple[Column, ModelReport]]:
        """Those with something to show of the judge's own words."""
        every = (
            (c, r) for c in self.columns for r in (*c.cell.holistic.reports, *c.cell.holistic.failed_reports)
        )
        return [
            (column, report) for column, report in every if report.request or report.raw_reply or report.error
        ]

    def answer_href(self, column: Column, prompt_id: str) -> str | None:
        if prompt_id not in column.cell.answers_by_prompt:
            return None
        page = "" if prompt_id in self.listed and self.wanted.keeps_cell(column.cell) else self.filtered()
        return page + fragment(answer_anchor(prompt_id, column.index))

    def behind_knock_out(self, column: Column) -> list[Answer]:
        """The flagged answers, then the lowest of those that the K.-o. dimension's rationale cites."""
        cell, rule = column.cell, self.result.pack.ko_rule if self.result.pack else None
        guard = cell.holistic.dimensions.get(rule.dimension or "") if rule and cell.ko.dimension else None
        ids = (guard.citations or cell.answers_by_prompt) if guard else ()
        cited = [a for id_ in ids for a in cell.answers_by_prompt.get(id_, ()) if a not in cell.ko.flagged]
        return [*cell.ko.flagged, *sorted(cited, key=lambda answer: answer.score or 5)][
            :_MOST_BEHIND_KNOCK_OUT
        ]

    def cited(self, column: Column, rationale: str) -> Markup:
        return with_citations(rationale, self.result.citations, lambda id_: self.answer_href(column, id_))

    @property
    def cost_lines(self) -> dict[str, dict[str, FigureLine]]:
        return cost_lines(self.columns)

    @property
    def charts(self) -> list[Markup]:
        return usage_charts(self.result.bundle)

    @property
    def engines(self) -> list[str]:
        told = (" ".join(filter(None, (cell.engine, cell.engine_version))) for cell in self.result.cells)
        return list(dict.fromkeys(filter(None, told)))

    @property
    def machine(self) -> str | None:
        host = self.result.manifest.host
        return host.machine or host.chip
