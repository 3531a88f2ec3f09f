"""The pick and the ranking, which open `show` and `compare`."""

from collections.abc import Iterable, Iterator, Mapping

from touchstone.analysis import Cell
from touchstone.analysis.ranking import Ranking
from touchstone.i18n import Message, t
from touchstone.views import phrases
from touchstone.views.terminal.layout import (
    PICKED,
    VERDICT_MARKS,
    WIDTH,
    Faint,
    columns,
    facts,
    line_width,
    warning_lines,
    wrapped,
)

_UNBREAKABLE = "\0"


def _prose(text: object, labels: Iterable[str], first: str = "", rest: str = "  ") -> list[str]:
    """Wrapped, with no label split over two lines."""
    text = str(text)
    for label in sorted(labels, key=len, reverse=True):
        text = text.replace(label, label.replace(" ", _UNBREAKABLE)) if len(label) < WIDTH // 2 else text
    return [line.replace(_UNBREAKABLE, " ") for line in wrapped(text, first, rest)]


def _table(ranking: Ranking, cells: Mapping[str, Cell]) -> Iterator[str]:
    """Where the verdicts' words do not fit, a legend explains their marks."""
    rows, width = phrases.ranking_rows(ranking, cells), line_width() - 2
    worded = max(map(len, columns(rows))) <= width
    head, *lines = columns([row if worded else row[:-1] for row in rows])
    yield f"  {head}"
    legend = {}
    for place, line in zip(ranking.places, lines, strict=True):
        cell = cells[place.label]
        mark = VERDICT_MARKS[cell.verdict]
        legend[f"{mark} {cell.verdict_word}"] = None
        # A partial cell's gaps are named among those that are out.
        notes = "; ".join(str(n) for n in (cell.no_answer_note, not cell.partial and cell.missing_note) if n)
        beside = f"{line.ljust(max(map(len, lines)))}  {notes}".rstrip()
        yield f"{mark} {beside if len(beside) <= width else line}"
        yield from wrapped(notes, "        ") if len(beside) > width else ()
    explained = [*(() if worded else legend), *([t("text.interval")] if ranking.basis else [])]
    yield from map(Faint, facts({"": explained})) if explained else ()


def ranking_lines(ranking: Ranking, cells: Mapping[str, Cell]) -> Iterator[str]:
    """`cells` is by label."""
    yield from _prose(ranking.advice.headline, cells, f"{PICKED} ")
    yield from _prose(" ".join(map(str, ranking.advice.details)), cells, "  ")
    if not ranking.places:
        return
    yield ""
    yield from _table(ranking, cells)
    out = [t("text.out", reason=why, labels=labels) for why, labels in ranking.out if len(cells) > 1]
    remedies = dict.fromkeys(str(remedy) for cell in cells.values() for remedy in cell.no_answer_remedies)
    if remarks := [*out, *ranking.notes, *remedies]:
        yield ""
    for remark in remarks:
        yield from _prose(remark, cells)


def warnings_after_ranking(warnings: Iterable[Message]) -> list[str]:
    """The ranking has named those that only reasoned, and the remedy."""
    return warning_lines(warning for warning in warnings if warning.code != "reasoning_only")
