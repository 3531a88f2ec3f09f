"""Puts a comparison together."""

from collections.abc import Sequence
from itertools import combinations

from touchstone.analysis.compare.differences import Pick, differences_between_runs, quality_basis, same_pack
from touchstone.analysis.compare.model import Axis, Basis, Comparison, Contender, Limits, MemoryKind
from touchstone.analysis.compare.pairs import divergence, prompt_values, run_paired_tests
from touchstone.analysis.compare.rows import dimension_rows, figure_rows, pareto_front
from touchstone.analysis.compare.selection import (
    cells_along,
    default_axis,
    held_options,
    held_value,
    labels_for,
)
from touchstone.analysis.compare.sentences import summarise
from touchstone.analysis.result import Result
from touchstone.i18n import Message
from touchstone.records import MB_PER_GB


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
    picks = [(r, cell) for r in results for cell in cells_along(r, axis, held_value(r, axis, held))]
    if len(results) > 1 and axis == "model":
        # Across runs the run itself varies, so one model can be followed through them.
        picks = [pick for pick in picks if pick[1].model == model] or picks
    options = list(dict.fromkeys(option for result in results for option in held_options(result, axis)))
    return _compare(picks, axis, held, options, limits or Limits(), results)


def compare_cells(picks: Sequence[Pick], limits: Limits | None = None) -> Comparison:
    """Any cells of any runs."""
    models, variants = {cell.model for _, cell in picks}, {cell.variant for _, cell in picks}
    axis: Axis = "variant" if len(models) == 1 and len(variants) > 1 else "model"
    held = ", ".join(sorted(variants if axis == "model" else models))
    return _compare(picks, axis, held, [], limits or Limits(), list(dict.fromkeys(r for r, _ in picks)))


def _contender(label: str, pick: Pick, basis: Basis | None, memory: MemoryKind, limits: Limits) -> Contender:
    result, cell = pick
    contender = Contender(label, cell, result)
    if basis == "checks":
        contender.quality_pct, contender.quality_span = cell.checks_pct, cell.checks_pct_ci
    elif basis == "judge" and result.rating != "unusable":
        contender.quality_pct, contender.quality_span = cell.quality_pct, cell.holistic.quality_range
    contender.memory_mb = cell.cost.peak_server_mb if memory == "server" else cell.cost.peak_sys_mb
    size_mb, speed = contender.memory_mb, cell.cost.decode_tps.median
    if size_mb and limits.max_memory_gb is not None and size_mb > limits.max_memory_gb * MB_PER_GB:
        contender.broken_limits.append("memory")
    if speed and limits.min_speed_tps is not None and speed < limits.min_speed_tps:
        contender.broken_limits.append("speed")
    return contender


class _RunWarning(Message):
    """One run's warning among those of several. It keeps its code."""

    def __init__(self, run: str, warning: Message) -> None:
        super().__init__(warning.key, **warning.params)
        self.run = run

    def __str__(self) -> str:
        return f"{self.run}: {super().__str__()}"


def _warnings(picks: Sequence[Pick], results: Sequence[Result]) -> list[Message]:
    if len(results) == 1:
        return list(results[0].warnings)
    own = [_RunWarning(result.name, w) for result in results for w in result.warnings]
    return [*differences_between_runs(picks), *own]


def _compare(
    picks: Sequence[Pick],
    axis: Axis,
    held: str,
    options: list[str],
    limits: Limits,
    results: Sequence[Result],
) -> Comparison:
    basis, comparable = quality_basis(picks)
    memory: MemoryKind = "server" if all(cell.cost.peak_server_mb for _, cell in picks) else "system"
    labels = labels_for(picks, axis)
    contenders = [_contender(label, p, basis, memory, limits) for label, p in zip(labels, picks, strict=True)]
    values = {c.label: prompt_values(c.cell, basis) for c in contenders} if basis and comparable else {}
    categories = {id_: category for result in results for id_, category in result.categories.items()}
    pairs = run_paired_tests(list(combinations(values, 2)), values, basis, categories) if basis else []
    comparison = Comparison(
        axis=axis,
        held=held,
        held_options=options,
        contenders=contenders,
        basis=basis,
        quality_comparable=comparable,
        memory_kind=memory,
        limits=limits,
        rows=figure_rows(contenders, pairs, basis, comparable=comparable, same_pack=same_pack(picks)),
        dimension_rows=dimension_rows(contenders, by_judge=comparable and basis == "judge"),
        pairs=pairs,
        pareto=pareto_front(contenders) if comparable else [],
        divergence=divergence(list(categories), values),
        warnings=_warnings(picks, results),
    )
    comparison.summary = summarise(comparison)
    return comparison
