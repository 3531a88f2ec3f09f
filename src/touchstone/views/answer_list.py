"""A run's answers as the result page lists them: filtered, by category, and with the filter's choices."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

from touchstone.analysis import Result
from touchstone.i18n import t
from touchstone.views.answer_filter import AnswerFilter, Outcome
from touchstone.views.columns import Column
from touchstone.views.links import Links, answer_anchor, fragment
from touchstone.views.sheet import Sheet


@dataclass(frozen=True)
class AnswerList:
    result: Result
    columns: Sequence[Column]  # of all the run's cells
    links: Links
    wanted: AnswerFilter
    editable: bool

    @cached_property
    def sheet(self) -> Sheet:
        shown = [column for column in self.columns if self.wanted.keeps_cell(column.cell)]
        return Sheet(shown, self.links, self.editable, self.wanted)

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
        categories = {id_: name for id_, name in self.result.category_names.items() if id_}
        lists = [
            ("category", t("term.category"), categories),
            ("model", t("term.model"), {model: model for model in self.result.models}),
            ("variant", t("term.variant"), {variant: variant for variant in self.result.variants}),
        ]
        return [entry for entry in lists if len(entry[2]) > 1]

    def filtered(self, **wanted: str | None) -> str:
        """This page's address with another filter."""
        return self.links.here(**dict.fromkeys([*asdict(self.wanted), "open"]) | wanted)

    def href(self, column: Column, prompt_id: str) -> str | None:
        if prompt_id not in column.cell.answers_by_prompt:
            return None
        page = "" if prompt_id in self.listed and self.wanted.keeps_cell(column.cell) else self.filtered()
        return page + fragment(answer_anchor(prompt_id, column.index))
