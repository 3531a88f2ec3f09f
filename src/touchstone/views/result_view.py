"""What the result page and the export show of a run, arranged for their templates."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from markupsafe import Markup

from touchstone.analysis import Result
from touchstone.analysis.compare import compare_runs
from touchstone.analysis.compare.rows import FIGURE_PATHS
from touchstone.views.charts.usage import usage_charts
from touchstone.views.columns import Column, columns_of
from touchstone.views.compare_view import COST_GROUPS, PLATFORM_FIGURES, CompareView
from touchstone.views.links import Links, answer_anchor, fragment
from touchstone.views.prose import with_citations
from touchstone.views.sheet import FILTERS, MATCHES, Filter, Sheet


@dataclass(frozen=True)
class ResultView:
    result: Result
    links: Links
    show: Filter = "all"
    editable: bool = False

    @cached_property
    def columns(self) -> list[Column]:
        return columns_of([(self.result, cell) for cell in self.result.cells])

    @cached_property
    def sheet(self) -> Sheet:
        return Sheet(self.columns, self.links, self.editable)

    @cached_property
    def lead(self) -> CompareView | None:
        comparison = compare_runs([self.result])
        return None if comparison.nothing_to_compare else CompareView(comparison, self.links)

    @cached_property
    def matching(self) -> dict[Filter, set[str]]:
        """The prompts that each filter keeps."""
        answers = [answer for cell in self.result.cells for answer in cell.answers]
        return {name: {a.key.prompt_id for a in filter(MATCHES[name], answers)} for name in FILTERS}

    @cached_property
    def categories(self) -> dict[str, list[str]]:
        """The prompts shown, by their category's name."""
        pack, grouped = self.result.pack, defaultdict(list)
        names = {category.id: category.name for category in pack.categories} if pack else {}
        for prompt_id, category in self.result.categories.items():
            if prompt_id in self.matching[self.show]:
                grouped[names.get(category, category)].append(prompt_id)
        return dict(grouped)

    @cached_property
    def dimension_ids(self) -> list[str]:
        if pack := self.result.pack:
            return [dimension.id for dimension in pack.dimensions]
        return list(dict.fromkeys(id_ for cell in self.result.cells for id_ in cell.holistic.dimensions))

    def answer_href(self, column: Column, prompt_id: str) -> str | None:
        if prompt_id not in column.cell.answers_by_prompt:
            return None
        page = "" if prompt_id in self.matching[self.show] else self.links.here(show=None)
        return page + fragment(answer_anchor(prompt_id, column.index))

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
