"""Hardware against quality over many runs, in groups whose quality can be compared."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from touchstone.i18n import t
from touchstone.views import figures
from touchstone.views.as_json import Json
from touchstone.views.cards import CellCard, RunCard
from touchstone.views.csv_files import csv_lines
from touchstone.views.terminal.layout import VERDICT_MARKS, facts, wrapped


@dataclass
class Group:
    """Runs of the same pack content under the same judge."""

    runs: list[RunCard]

    @property
    def entries(self) -> list[tuple[RunCard, CellCard]]:
        """The runs' cells, best first."""
        return sorted(((run, cell) for run in self.runs for cell in run.cells), key=lambda e: e[1].order)

    @property
    def pack(self) -> dict[str, str | int | None]:
        manifest = self.runs[0].manifest
        return {"id": manifest.pack_id, "version": manifest.pack_version} if manifest else {}


def judged_by(cards: Iterable[RunCard], judge: str | None) -> list[RunCard]:
    """The runs that this judge scored, and the damaged ones, which cannot tell."""
    return [card for card in cards if card.problem or judge in (None, *card.judges)]


def aggregate(cards: Iterable[RunCard]) -> list[Group]:
    groups: list[Group] = []
    for card in cards:
        if card.scoring and card.cells:
            alike = (g for g in groups if (first := g.runs[0].scoring) and first.is_like(card.scoring))
            if group := next(alike, None):
                group.runs.append(card)
            else:
                groups.append(Group([card]))
    return groups


def aggregate_json(cards: Sequence[RunCard]) -> Json:
    return {
        "groups": [
            {
                "pack": group.pack,
                "judge": group.runs[0].judge,
                "cells": [json.loads(cell.json_text) for _, cell in group.entries],
            }
            for group in aggregate(cards)
        ],
        "damaged": [{"run": card.name, "message": card.problem.english} for card in cards if card.problem],
    }


def aggregate_csv(cards: Sequence[RunCard]) -> Iterator[str]:
    """A row per run and cell."""
    return csv_lines(
        {"run": run.name, "date": run.manifest and run.manifest.date, **json.loads(cell.csv_json)}
        for group in aggregate(cards)
        for run, cell in group.entries
    )


def _entry_lines(run: RunCard, cell: CellCard) -> Iterator[str]:
    parts = [
        cell.verdict_word + f" ({t('term.ko')})" * cell.knocked_out,
        cell.score and f"{cell.score_name} {cell.score} {cell.scored_on}".strip(),
        run.judge and t("text.judge_rating", rating=figures.rating_word(run.rating)),
        *cell.notes.values(),
        run.part_of_pack,
        cell.speed,
        cell.memory_mb and f"{t(f'term.{cell.memory_kind}_ram')} {cell.memory}",
    ]
    yield from wrapped(cell.label, f"{VERDICT_MARKS[cell.verdict]} ")
    yield from facts({"": [part for part in parts if isinstance(part, str)]})


def _origin_lines(run: RunCard) -> Iterator[str]:
    return facts({"": [figures.hardware(run.manifest.host), run.name] if run.manifest else run.name})


def aggregate_lines(cards: Sequence[RunCard]) -> Iterator[str]:
    if not (groups := aggregate(cards)):
        yield t("text.no_runs")
    for group in groups:
        first = group.runs[0]
        pack = t("text.pack", title=first.pack_title or "", **{k: v or "?" for k, v in group.pack.items()})
        if group is not groups[0]:
            yield ""
        yield from facts(
            {t("term.pack"): pack.strip(), t("term.judge"): first.judge or t("verdict.not_judged")}
        )
        origins = {run: list(_origin_lines(run)) for run in group.runs}
        for run, cell in group.entries:
            yield from _entry_lines(run, cell)
            yield from origins[run]
