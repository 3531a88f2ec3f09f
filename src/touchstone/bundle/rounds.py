"""What a search has asked of each cell. Its rounds stand in for an eval's plan."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from touchstone.bundle.manifest import Manifest, SearchPlan
from touchstone.pack import Pack
from touchstone.records import AnswerKey, SearchRound

CellName = tuple[str, str]  # model and variant
Rows = Literal["search", "fatal", "confirmation"]


@dataclass(slots=True)
class CellRounds:
    """A round that was cut short counts up to its last answer. The prompts after it were never drawn."""

    searched: list[str] = field(default_factory=list)  # the first prompts of the order
    reserved: range = range(0)  # the places in the order that are to confirm it
    held_out: list[str] = field(default_factory=list)  # those of them that it has reached
    fatal: list[str] = field(default_factory=list)

    @property
    def prompts(self) -> list[str]:
        return list(dict.fromkeys([*self.searched, *self.fatal, *self.held_out]))

    def rows_of(self, prompt_id: str) -> Rows:
        """What a prompt was asked for. A fatal one that the order reached counts there."""
        return (
            "confirmation"
            if prompt_id in self.held_out
            else "search"
            if prompt_id in self.searched
            else "fatal"
        )


class SearchLog:
    def __init__(
        self,
        plan: SearchPlan,
        manifest: Manifest,
        pack: Pack,
        rounds: Sequence[SearchRound],
        stored: Collection[AnswerKey],
    ) -> None:
        self.plan, self._manifest, self._pack = plan, manifest, pack
        self.prompts = [id_ for id_ in manifest.only or pack.prompts if id_ in pack.prompts]
        self.order = [id_ for id_ in plan.order if id_ in pack.prompts]
        self.fatal = [id_ for id_ in self.prompts if id_ in pack.fatal_prompts]
        self.ending = rounds[-1].ending if rounds else None  # None while it runs, and after a kill
        self.cells: dict[CellName, CellRounds] = {}
        self.last: CellName | None = None
        self._answered = {key[:3] for key in stored}
        labels = {entry.label for entry in manifest.models}
        for row in rounds:
            if row.model in labels and row.variant in pack.variants:
                self.last = row.model, row.variant
                self._add(row, self.cells.setdefault(self.last, CellRounds()))

    def _add(self, row: SearchRound, own: CellRounds) -> None:
        prompts = self.prompts_of(row)
        while prompts and (row.model, row.variant, prompts[-1]) not in self._answered:
            prompts.pop()
        if row.purpose == "confirm":
            # Given answers stand beside every confirmation, and each lies just before the last one.
            stop = max(row.start + len(self.prompts_of(row)), own.reserved.stop)
            own.reserved, own.held_out = range(row.start, stop), [*dict.fromkeys([*prompts, *own.held_out])]
        elif row.purpose == "fatal":
            own.fatal = prompts
        elif len(prompts) > len(own.searched):
            own.searched = prompts

    def prompts_of(self, row: SearchRound) -> list[str]:
        return list(self.fatal) if row.purpose == "fatal" else self.order[row.start : row.stop]

    def keys_of(self, cell: CellName, prompts: Iterable[str]) -> Iterator[AnswerKey]:
        is_given = self._manifest.model(cell[0]).given
        for id_ in prompts:
            for repeat in range(1 if is_given else self._manifest.repeats or self._pack.prompts[id_].repeats):
                yield AnswerKey(*cell, id_, repeat)

    @property
    def planned(self) -> Iterator[AnswerKey]:
        """A cell's prompts come in the pack's order, as in any run."""
        place = {id_: index for index, id_ in enumerate(self._pack.prompts)}
        for cell, own in self.cells.items():
            yield from self.keys_of(cell, sorted(own.prompts, key=place.__getitem__))
