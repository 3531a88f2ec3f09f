"""Ranks the cells of runs."""

from collections.abc import Sequence

from touchstone.analysis.cell import Cell
from touchstone.analysis.common import CommonGround, RunCell, labels_for
from touchstone.analysis.ranking.limits import Limits
from touchstone.analysis.ranking.pick import Ranking, rank
from touchstone.analysis.ranking.places import Entrant
from touchstone.analysis.result import Result


def entrant_of(result: Result, cell: Cell, label: str, ground: CommonGround) -> Entrant:
    cost, unranked = cell.cost, ground.why_unranked(cell)
    return Entrant(
        label=label,
        model=cell.model,
        variant=cell.variant,
        scores=ground.scores(cell),
        standing="ko" if cell.ko.fired else "partial" if unranked else "ranked",
        verdict=cell.verdict,
        reason=unranked if unranked and not cell.ko.fired else cell.reason,
        part_of_pack=result.part_of_pack,
        server_mb=cost.memory_mb["server"],
        system_mb=cost.memory_mb["system"],
        decode_tps=cost.decode_tps.median,
        speed_drift=result.speed_drift or 0,
        drift_between_runs=ground.speed_drift,
        users=cost.users,
        hardware=result.hardware,
        run=result.name,
    )


def rank_cells(cells: Sequence[RunCell], limits: Limits | None = None) -> Ranking:
    """Any cells of any runs."""
    ground = CommonGround.of(cells)
    entrants = [
        entrant_of(*pair, label, ground) for pair, label in zip(cells, labels_for(cells), strict=True)
    ]
    ranking = rank(entrants, ground.basis, limits)
    ranking.notes[:0] = ground.notes
    return ranking


def cells_by_label(cells: Sequence[RunCell]) -> dict[str, Cell]:
    """Leads from a ranking's places back to their cells."""
    return {label: cell for label, (_, cell) in zip(labels_for(cells), cells, strict=True)}


def rank_run(result: Result, limits: Limits | None = None, cells: Sequence[Cell] | None = None) -> Ranking:
    return rank_cells([(result, cell) for cell in (result.cells if cells is None else cells)], limits)
