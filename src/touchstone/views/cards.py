"""A run as a list of runs shows it: its figures, without the rows behind them."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from markupsafe import Markup

from touchstone.analysis import Cell, Result
from touchstone.analysis.compare import Axis, default_axis
from touchstone.bundle import Bundle, Manifest
from touchstone.i18n import Message, language
from touchstone.views.rendering import render

Sort = Literal["date", "name", "quality", "speed", "memory"]
SORTS: tuple[Sort, ...] = get_args(Sort)


@dataclass(frozen=True, eq=False)
class RunCard:
    name: str
    kind: Literal["eval", "sweep", "damaged"]
    status: str | None = None
    manifest: Manifest | None = None
    result: Result | None = None  # its cells have their figures, but no answers
    compare_axis: Axis | None = None  # None where there is nothing to compare
    example: bool = False
    problem: Message | None = None
    _tables: dict[str, Markup] = field(default_factory=dict)  # by language

    @property
    def judge(self) -> str | None:
        return self.result.judge if self.result else None

    @property
    def imported(self) -> bool:
        return self.result is not None and self.result.bundle.imported

    @property
    def has_own_pack(self) -> bool:
        return self.result is not None and self.result.own_pack is not None

    @property
    def cells(self) -> list[Cell]:
        return self.result.cells if self.result else []

    @property
    def cells_html(self) -> Markup:
        """Kept with the card, since drawing these tables is most of a long overview's work."""
        if language() not in self._tables:
            self._tables[language()] = Markup(render("_run_cells.html", result=self.result))
        return self._tables[language()]

    @property
    def text(self) -> str:
        """What a search looks in."""
        words: list[str | None] = [self.name, self.status, *(cell.label for cell in self.cells)]
        if manifest := self.manifest:
            words += [manifest.pack_id, manifest.host.machine, manifest.host.chip]
            words += [model.label for model in manifest.models]
        if self.result:
            words += [self.result.judge, self.result.pack.title if self.result.pack else None]
        return " ".join(filter(None, words)).casefold()


def _figures_only(cell: Cell) -> Cell:
    light = copy(cell)
    light.__dict__.update(counts=cell.counts, task_score=cell.task_score, prompt_scores={})
    light.__dict__.update(answers=[], answers_by_prompt={})
    light.holistic = replace(cell.holistic, dimensions={}, reports=(), failed_reports=())
    return light


def card_of(result: Result, *, example: bool = False) -> RunCard:
    bundle = result.bundle
    shell = Bundle(bundle.path, bundle.manifest, bundle.pack, bundle.pack_is_substitute, bundle.imported)
    check = result.judge_check and replace(result.judge_check, probes=[], calls=[])
    light = replace(result, bundle=shell, judge_check=check, cells=list(map(_figures_only, result.cells)))
    axis = default_axis(result) if len(result.cells) > 1 else None
    return RunCard(result.name, "eval", result.status, result.manifest, light, axis, example)


def _lowest(read: Callable[[Cell], float | None], sign: int = 1) -> Callable[[RunCard], float]:
    def key(card: RunCard) -> float:
        return min((sign * value for cell in card.cells if (value := read(cell))), default=float("inf"))

    return key


def _by_quality(card: RunCard) -> float:
    unusable = card.result is not None and card.result.rating == "unusable"
    return _lowest(lambda cell: None if unusable else cell.quality_pct, -1)(card)


_BY_FIGURE = {
    "quality": _by_quality,
    "speed": _lowest(lambda cell: cell.cost.decode_tps.median, -1),
    "memory": _lowest(lambda cell: cell.cost.peak_server_mb or cell.cost.peak_sys_mb),
}


def arrange(cards: Iterable[RunCard], query: str, sort: Sort) -> list[RunCard]:
    words = query.casefold().split()
    found = [card for card in cards if all(word in card.text for word in words)]
    if sort == "name":
        return sorted(found, key=lambda card: card.name.casefold())
    found.sort(key=lambda card: (card.manifest and card.manifest.date) or "", reverse=True)
    return found if sort == "date" else sorted(found, key=_BY_FIGURE[sort])
