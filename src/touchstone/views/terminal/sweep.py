"""A sweep in the terminal."""

from collections.abc import Iterator

from touchstone.analysis.sweep import Curve, Sweep
from touchstone.i18n import t
from touchstone.views.phrases import SEPARATOR
from touchstone.views.sweep_table import details_of, provenance, reading_of, summaries_of, table_of
from touchstone.views.terminal.layout import facts, table, warning_lines, wrapped


def _curve(curve: Curve) -> Iterator[str]:
    yield from wrapped(SEPARATOR.join(filter(None, (curve.model.label, details_of(curve)))), "» ")
    for summary in summaries_of(curve):
        yield from wrapped(summary, "  ")
    head, lines = table_of(curve)
    if timed := [[line.label, *map(str, line.figures)] for line in lines if line.figures]:
        yield from table([head, *timed])
    if untimed := {line.label: line.instead for line in lines if not line.figures}:
        yield ""
        yield from facts(untimed)


def sweep_lines(sweep: Sweep) -> Iterator[str]:
    yield from wrapped(f"{sweep.bundle.name}{SEPARATOR}{t(f'term.status_{sweep.status}')}")
    yield from facts(provenance(sweep))
    for curve in sweep.curves:
        yield ""
        yield from _curve(curve)
    yield ""
    yield from wrapped(reading_of(sweep))
    yield from warning_lines(sweep.warnings)
