"""Cells side by side. A cell of a run has the same letter and colour on all of that run's pages."""

from collections.abc import Sequence
from dataclasses import dataclass

from touchstone.analysis import Cell, Result
from touchstone.views.rendering import colour, letter


@dataclass(frozen=True)
class Column:
    index: int  # gives the letter and the colour
    result: Result
    cell: Cell
    name: str
    detail: str  # what else tells it from its neighbours

    @property
    def position(self) -> int:
        """In its own run."""
        return self.result.cells.index(self.cell)

    @property
    def letter(self) -> str:
        return letter(self.index)

    @property
    def classes(self) -> str:
        return colour(self.index) + (" doubted" if self.result.rating == "unusable" else "")

    @property
    def short_name(self) -> str:
        return " · ".join(filter(None, (self.name, self.detail.removesuffix(self.result.name).strip(" ·"))))


def columns_of(picks: Sequence[tuple[Result, Cell]]) -> list[Column]:
    across = len({result for result, _ in picks}) > 1
    one_model = len({cell.model for _, cell in picks}) == 1
    one_variant = len({cell.variant for _, cell in picks}) == 1
    columns = []
    for n, (result, cell) in enumerate(picks):
        names = [cell.model] if one_variant else [cell.variant] if one_model else [cell.model, cell.variant]
        name, *details = [*names, result.name] if across else names
        index = n if across else result.cells.index(cell)
        columns.append(Column(index, result, cell, name, " · ".join(details)))
    return columns
