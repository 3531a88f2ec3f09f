"""What the result page and the export show of a run, arranged for their templates."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from functools import cached_property
from operator import attrgetter

from markupsafe import Markup

from touchstone.analysis import Answer, Result
from touchstone.analysis.compare import compare_runs
from touchstone.analysis.compare.rows import FIGURE_PATHS
from touchstone.i18n import t
from touchstone.views.answer_filter import AnswerFilter, Outcome
from touchstone.views.charts.usage import usage_charts
from touchstone.views.columns import Column, columns_of
from touchstone.views.compare_view import COST_GROUPS, PLATFORM_FIGURES, CompareView
from touchstone.views.links import Links, answer_anchor, fragment
from touchstone.views.prose import with_citations
from touchstone.views.sheet import Sheet

_MOST_BEHIND_KNOCK_OUT = 3


@dataclass(frozen=True)
class ResultView:
    result: Result
    links: Links
    wanted: AnswerFilter = AnswerFilter()  # noqa: RUF009 (frozen)
    editable: bool = False

    @cached_property
    def columns(self) -> list[Column]:
        return columns_of([(self.result, cell) for cell in self.result.cells])

    @cached_property
    def sheet(self) -> Sheet:
        shown = [column for column in self.columns if self.wanted.keeps_cell(column.cell)]
        return Sheet(shown, self.links, self.editable, self.wanted)

    @cached_property
    def lead(self) -> CompareView | None:
        comparison = compare_runs([self.result])
        return None if comparison.nothing_to_compare else CompareView(comparison, self.links)

    @cached_property
    def matching(self) -> dict[Outcome, set[str]]:
        return self.wanted.prompts_by_outcome(self.result)

    @cached_property
    def listed(self) -> set[str]:
        """The prompts that the filter keeps, and the opened one."""
        return self.matching[self.wanted.show] | {self.links.param("open")}

    @cached_property
    def category_names(self) -> dict[str, str]:
        names = {c.id: c.name for c in self.result.pack.categories} if self.result.pack else {}
        return {id_: names.get(id_, id_) for id_ in self.result.categories.values()}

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
        return [outcome for outcome, prompts in whole.items() if prompts or outcome == self.wanted.show]

    @property
    def choices(self) -> list[tuple[str, str, dict[str, str]]]:
        """The filter's lists: parameter, label, and each value's name."""
        lists = [
            (
                "category",
                t("result.category"),
                {id_: name for id_, name in self.category_names.items() if id_},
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
    def cost_groups(self) -> dict[str, dict[str, list[float | None]]]:
        def values(key: str) -> list[float | None]:
            return [attrgetter(FIGURE_PATHS[key])(column) for column in self.columns]

        return {
            group: {key: values(key) for key in keys if key not in PLATFORM_FIGURES or any(values(key))}
            for group, keys in COST_GROUPS.items()
        }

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
