"""`show`: the pick and the ranking, then each cell's figures."""

from collections.abc import Iterator
from itertools import islice

from touchstone.analysis import Cell, Result, Standings
from touchstone.analysis.judges import compare_judges, review_agreement
from touchstone.i18n import t
from touchstone.stats import Agreement
from touchstone.views import breakdown, figures, phrases
from touchstone.views.replacing import as_good_tables
from touchstone.views.terminal.layout import (
    VERDICT_MARKS,
    Faint,
    facts,
    headings_for,
    letter_key,
    table,
    titled,
    wrapped,
)
from touchstone.views.terminal.ranking import ranking_lines, with_warnings

MOST_ROWS = 8  # of a table of labels or fields, without --details
_ROWS_OF_A_SEARCH = 3


def _cell(result: Result, cell: Cell, *, with_rationales: bool) -> Iterator[str]:
    quant = f" ({cell.quant})" if cell.quant else ""
    yield from wrapped(f"{cell.model}{quant} · {cell.variant}", f"{VERDICT_MARKS[cell.verdict]} ")
    explained = cell.verdict is not None or cell.checks_pct is not None
    verdict = f"{cell.verdict_word} – {cell.reason}" if explained else str(cell.verdict_word)
    doubted = (t("text.quality"), t("text.dimensions")) if result.judge_doubted else ()
    yield from facts({t("term.verdict"): verdict, **phrases.cell_facts(result, cell)}, "  ", faint=doubted)
    for id_, dimension in cell.holistic.dimensions.items() if with_rationales else ():
        yield from wrapped(
            dimension.rationale or t("term.no_rationale"),
            f"  {id_} = {figures.score(dimension.score)}: ",
            "    ",
        )


def _agreement(found: Agreement) -> str:
    return t(
        "text.agreement",
        n=found.count,
        exact=100 * found.exact,
        exact_span=figures.span(found.exact_ci and (100 * found.exact_ci[0], 100 * found.exact_ci[1]), ".0f"),
        close=100 * found.within_one,
        kappa=figures.mean_score(found.kappa),
        kappa_span=figures.span(found.kappa_ci),
        bias=found.bias,
        bias_span=figures.span(found.bias_ci),
    )


def _second_opinions(result: Result) -> Iterator[str]:
    if panel := compare_judges(result):
        yield ""
        for pair in panel.pairs:
            found = _agreement(pair.agreement) if pair.agreement else t("term.na")
            yield from wrapped(t("text.between", a=pair.a, b=pair.b, agreement=found))
        if panel.ranking_holds is not None:
            yield t("text.ranking_holds" if panel.ranking_holds else "text.ranking_differs")
    if review := review_agreement(result):
        yield ""
        yield from wrapped(t("text.against_you", agreement=_agreement(review)))


def _labels_and_fields(standings: Standings, most: int | None) -> list[str]:
    labels = {place.cell: place.label for place in standings.places}
    headings = headings_for(labels, standings)
    lines = list(
        titled(
            [
                *as_good_tables(headings),
                *breakdown.label_tables(headings, most),
                *breakdown.field_tables(headings, most),
            ]
        )
    )
    return ["", *letter_key(labels, headings), *lines] if lines else []


def _of_the_best(standings: Standings) -> list[str]:
    """A search's other cells answered few prompts, so its summary says only where the first goes wrong."""
    place = standings.places[0]
    own = {place.cell: ""}
    labels = breakdown.label_tables(own, _ROWS_OF_A_SEARCH)
    confusions = (table for table in labels if table.title == t("breakdown.confusions"))
    tables = [*as_good_tables(own), *confusions, *islice(breakdown.field_tables(own, _ROWS_OF_A_SEARCH), 1)]
    lines = list(titled(tables))
    return ["", *wrapped(f"{place.label}, {place.cell.scored_on}:"), *lines] if lines else []


def _details(standings: Standings) -> Iterator[str]:
    """A single cell also shows the rationales behind its dimensions."""
    result, places = standings.result, standings.places
    labels = {place.cell: place.label for place in places}
    headings = headings_for(labels, standings)
    if found := phrases.category_table(result, headings):
        yield from ("", found[0], *letter_key(labels, headings), *table(found[1]))
    for place in places:
        yield ""
        yield from _cell(result, place.cell, with_rationales=len(places) == 1)
    yield from _second_opinions(result)


def _scorecard(standings: Standings, most_rows: int | None, *, details: bool) -> Iterator[str]:
    result = standings.result
    yield from wrapped(f"{result.name}{phrases.SEPARATOR}{t(f'term.status_{result.status}')}")
    yield ""
    yield from ranking_lines(standings, details=details)
    provenance = phrases.provenance(result)
    is_brief = standings.search and standings.cells and not details
    tables = _of_the_best(standings) if is_brief else _labels_and_fields(standings, most_rows)
    if details:
        yield from tables or [""]
        yield from facts(provenance)
        yield from _details(standings)
    else:
        if (panel := compare_judges(result)) and panel.ranking_holds is False:
            yield t("text.ranking_differs")
        yield from tables
        judge = [f"{t('term.judge')}: {provenance[t('term.judge')]}"] if result.judge else []
        yield from map(Faint, facts({"": [*judge, t("text.more")]}, gap=0))


def scorecard_lines(standings: Standings, *, details: bool = False) -> list[str]:
    """The summary; with a lone cell, whose figures are the answer, always the details too."""
    most_rows = None if details else MOST_ROWS
    details = details or (len(standings.cells) == 1 and not standings.search)
    return with_warnings(
        _scorecard(standings, most_rows, details=details), standings.result.warnings, details=details
    )
