"""Tables with a line for each figure and a column for each cell: a run's cost, and head to head."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from touchstone.analysis import Cell
from touchstone.analysis.comparison import Comparison, FigureRow
from touchstone.analysis.cost import Cost, figures_shown
from touchstone.analysis.cost_figures import CostFigure
from touchstone.analysis.result import runs_of
from touchstone.analysis.scores import BY_CHECKS, BY_SHARE
from touchstone.i18n import t
from touchstone.views import figures
from touchstone.views.columns import Column


@dataclass(frozen=True)
class FigureEntry:
    column: Column
    value: float | None
    text: str
    bar_pct: float | None
    notes: Sequence[str] = ()
    backed: bool = False  # it wears the winner's mark
    outside: bool = False  # of the user's limits
    open_pct: float = 0  # how far open answers could lengthen the bar


@dataclass(frozen=True)
class FigureLine:
    name: str
    how: str
    entries: list[FigureEntry]
    judged: bool = False  # greyed under an unusable judge
    dimension_id: str | None = None


def _cost_notes(key: str, cost: Cost) -> Iterator[str]:
    if key == "decode" and cost.decode_tps.ci:
        yield figures.span(cost.decode_tps.ci, ".1f")
    yield from map(str, cost.notes(key))
    if key == "decode" and cost.origin:
        yield str(cost.origin)
    if key == "server_ram" and cost[key] and cost.context_tokens:
        yield f"{t('term.context')} {figures.count(cost.context_tokens)}"
    if key == "server_ram" and not cost[key] and cost.unmeasured_reason:
        yield t("gui.not_measured")
    if key == "gpu" and cost[key] and cost.gpu_share and cost.gpu_share < 1:
        yield t("result.on_gpu", share=figures.whole_percent(100 * cost.gpu_share))
    if key == "system_ram" and cost.pressure:
        yield t("result.pressure", level=t(f"term.pressure_{cost.pressure}"))


def _entries(
    columns: Sequence[Column],
    values: Sequence[float | None],
    write: figures.Format,
    most: float | None = None,
) -> list[FigureEntry]:
    most = most or max(filter(None, values), default=1)
    return [
        FigureEntry(column, value, write(value), value and 100 * value / most)
        for column, value in zip(columns, values, strict=True)
    ]


def _cost_line(columns: Sequence[Column], figure: CostFigure) -> FigureLine:
    entries = _entries(columns, [column.cell.cost[figure.key] for column in columns], figure.write)
    noted = [replace(e, notes=list(_cost_notes(figure.key, e.column.cell.cost))) for e in entries]
    return FigureLine(str(figure.name), str(figure.how), noted)


def _marked(line: FigureLine, row: FigureRow, comparison: Comparison) -> FigureLine:
    entries = [
        replace(entry, backed=row.backed is cell, outside=bool(place.missed_limits))
        for entry, (cell, place) in zip(line.entries, comparison.places.items(), strict=True)
    ]
    return replace(line, entries=entries)


def cost_lines(
    columns: Sequence[Column], comparison: Comparison | None = None
) -> dict[str, dict[str, FigureLine]]:
    """The lines by group and key. Only a comparison marks winners."""
    groups: dict[str, dict[str, FigureLine]] = {}
    for group, shown in figures_shown([column.cell.cost for column in columns]).items():
        lines = groups[group] = {figure.key: _cost_line(columns, figure) for figure in shown}
        if comparison:
            lines |= {k: _marked(own, comparison.rows[k], comparison) for k, own in lines.items()}
    return groups


def _quality_notes(key: str, cell: Cell, comparison: Comparison) -> Iterator[str]:
    basis = comparison.standings.basis
    if basis and key == basis.figure and (ci := comparison.places[cell].ci):
        yield figures.tested_span(ci, basis)
    if key == "checks" and cell.checks_pct_ci:
        yield figures.tested_span(cell.checks_pct_ci, BY_CHECKS)
    if key == "quality" and (span := comparison.quality(cell)[1]):
        yield t("result.range", span=figures.span(span, ".1t"))
    if key == "quality" and cell.holistic.outdated:
        yield t("result.outdated_badge")
    if key == "task_score" and cell.counts.overridden:
        yield f"✎ {t('result.overridden', n=cell.counts.overridden)}"


def quality_lines(columns: Sequence[Column], comparison: Comparison) -> dict[str, FigureLine]:
    """The lines for which some cell has a value."""

    def line(key: str, most: int) -> FigureLine:
        row = comparison.rows[key]
        entries = _entries(columns, list(row.values.values()), figures.ROW_FORMATS[key], most)
        noted = [
            replace(
                entry,
                text=figures.in_row(row, entry.column.cell, figures.ROW_FORMATS[key]),
                notes=list(_quality_notes(key, entry.column.cell, comparison)),
                open_pct=100 * (ends[1] - ends[0]) / most if (ends := row.ends(entry.column.cell)) else 0,
            )
            for entry in entries
        ]
        word = BY_CHECKS.worded_for(comparison.cells).figure if key == BY_CHECKS.figure else key
        named = FigureLine(
            t(f"term.{word}"), t(f"method.how_{word}"), noted, key in ("quality", "task_score")
        )
        return _marked(named, row, comparison)

    runs = reversed(runs_of(comparison.cells))
    described = {d.id: d for run in runs if run.rubric for d in run.rubric.dimensions}
    lines = {} if comparison.standings.basis in BY_SHARE else {"quality": line("quality", 100)}
    for id_, row in comparison.dimension_rows.items():
        name, about = (found.name, found.about) if (found := described.get(id_)) else (id_, "")
        entries = _entries(columns, list(row.values.values()), figures.score, 5)
        lines[f"dimension {id_}"] = _marked(FigureLine(name, about, entries, True, id_), row, comparison)
    lines |= {
        "task_score": line("task_score", 5),
        "passed": line("passed", 100),
        "checks": line("checks", 100),
    }
    return {key: own for key, own in lines.items() if any(entry.value is not None for entry in own.entries)}
