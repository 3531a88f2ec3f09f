"""Puts a comparison together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from touchstone.analysis.common import CommonGround, RunCell, labels_for, runs_of
from touchstone.analysis.compare.differences import warnings_of
from touchstone.analysis.compare.model import Axis, Comparison, Contender, Divergence
from touchstone.analysis.compare.rows import dimension_rows, figure_rows, pareto_front
from touchstone.analysis.compare.selection import cells_along, default_axis, held_options, held_value
from touchstone.analysis.compare.sentences import describe
from touchstone.analysis.cost import MemoryKind
from touchstone.analysis.pairs import ByPrompt, run_paired_tests
from touchstone.analysis.ranking import Limits
from touchstone.analysis.ranking.entrants import entrant_of
from touchstone.analysis.ranking.places import memory_kind_of, place_entrants
from touchstone.analysis.result import Result


def compare_runs(
    results: Sequence[Result],
    *,
    axis: Axis | None = None,
    model: str | None = None,
    variant: str | None = None,
    limits: Limits | None = None,
) -> Comparison:
    """The cells of these runs along one axis. `variant` is held on the model axis, `model` on the other."""
    axis = axis or (default_axis(results[0]) if len(results) == 1 else "model")
    held = held_value(results[0], axis, variant if axis == "model" else model)
    every = [(result, cell) for result in results for cell in result.cells]
    cells = [(r, cell) for r in results for cell in cells_along(r, axis, held_value(r, axis, held))]
    if len(results) > 1 and axis == "model":
        # Across runs the run itself varies, so one model can be followed through them.
        cells = [(result, cell) for result, cell in cells if cell.model == model] or cells
    options = list(dict.fromkeys(option for result in results for option in held_options(result, axis)))
    return _compare(cells, every, axis, held, options, limits or Limits())


def compare_cells(cells: Sequence[RunCell], limits: Limits | None = None) -> Comparison:
    """Any cells of any runs."""
    models, variants = {cell.model for _, cell in cells}, {cell.variant for _, cell in cells}
    axis: Axis = "variant" if len(models) == 1 and len(variants) > 1 else "model"
    held = ", ".join(sorted(variants if axis == "model" else models))
    return _compare(cells, cells, axis, held, [], limits or Limits())


def _contenders(
    cells: Sequence[RunCell], axis: Axis, ground: CommonGround, limits: Limits
) -> tuple[list[Contender], MemoryKind]:
    entrants = [
        entrant_of(*pair, label, ground) for pair, label in zip(cells, labels_for(cells, axis), strict=True)
    ]
    # A K.-o. cell has no rank, but its figure is set beside the others' on the same prompts.
    level = [
        replace(entrant, standing="partial" if ground.why_unranked(cell) else "ranked")
        for entrant, (_, cell) in zip(entrants, cells, strict=True)
    ]
    places = {place.label: place for place in place_entrants(level, ground.basis, limits)}
    contenders = []
    for entrant, (result, cell) in zip(entrants, cells, strict=True):
        place = places[entrant.label]
        if ground.basis == "checks":
            quality, span = place.score, place.ci
        elif result.judge_usable:
            quality, span = cell.quality_pct, cell.holistic.quality_range
        else:
            quality, span = None, None
        figures = (place.score, quality, span, place.memory_mb, place.missed_limits)
        contenders.append(Contender(cell, result, entrant, ground.why_unranked(cell), *figures))
    return contenders, memory_kind_of(entrants)


def _divergence(prompt_ids: Sequence[str], values: Mapping[str, ByPrompt]) -> list[Divergence]:
    found = []
    for prompt_id in prompt_ids:
        scores = {label: given[prompt_id] for label, given in values.items() if prompt_id in given}
        if len(scores) > 1:
            found.append(Divergence(prompt_id, max(scores.values()) - min(scores.values()), scores))
    return sorted(found, key=lambda entry: -round(entry.delta, 9))


def _same_request(a: Contender, b: Contender) -> bool:
    """Two variants of which one never reached the model."""
    return (
        a.result is b.result
        and a.cell.model == b.cell.model
        and (a.cell.variant_dropped or b.cell.variant_dropped)
    )


def _compare(
    cells: Sequence[RunCell],
    every: Sequence[RunCell],
    axis: Axis,
    held: str,
    options: list[str],
    limits: Limits,
) -> Comparison:
    ground = CommonGround.of(cells)
    basis = ground.basis
    contenders, memory_kind = _contenders(cells, axis, ground, limits)
    values = {contender.label: contender.entrant.scores for contender in contenders}
    categories = {id_: category for result in runs_of(cells) for id_, category in result.categories.items()}
    matches = [(a.label, b.label) for a, b in combinations(contenders, 2) if not _same_request(a, b)]
    pairs = run_paired_tests(matches, values, basis, categories) if basis else []
    # A report speaks of all of a cell's prompts, so it cannot be cut down to those in common.
    comparable = basis == "checks" or (basis == "judge" and ground.whole)
    comparison = Comparison(
        axis=axis,
        held=held,
        held_options=options,
        contenders=contenders,
        all_cells=list(every),
        basis=basis,
        quality_comparable=comparable,
        memory_kind=memory_kind,
        limits=limits,
        rows=figure_rows(contenders, pairs, ground, comparable=comparable),
        dimension_rows=dimension_rows(contenders, pairs, comparable=comparable and basis == "judge"),
        pairs=pairs,
        pareto=pareto_front(contenders) if comparable else [],
        divergence=_divergence(list(categories), values),
        notes=ground.notes,
        warnings=warnings_of(cells),
    )
    describe(comparison)
    return comparison
