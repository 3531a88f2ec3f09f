"""A result as an Excel workbook: the scores, a row for each answer, and where they come from."""

import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import get_args

from openpyxl import Workbook
from openpyxl.cell import Cell as SheetCell
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from touchstone.analysis import Cell, Result, Standings
from touchstone.analysis.as_good import as_good_of
from touchstone.analysis.causes import cause_words
from touchstone.analysis.cost import figures_shown
from touchstone.analysis.cost_figures import CostFigure
from touchstone.analysis.field_scores import FieldState
from touchstone.analysis.label_scores import LabelScores
from touchstone.analysis.places import Place
from touchstone.analysis.scores import BY_CHECKS, BY_JUDGE
from touchstone.errors import Refused
from touchstone.i18n import t
from touchstone.pack.prompts import Variant
from touchstone.stats import Interval
from touchstone.views import phrases
from touchstone.views.advice import advice_on
from touchstone.views.answer_filter import AnswerFilter
from touchstone.views.answer_table import AnswerTable, Value
from touchstone.views.breakdown import accuracy_key
from touchstone.views.groups import label_words
from touchstone.views.plain_text import harmless
from touchstone.views.replacing import rows_of
from touchstone.views.variants import recipe_line, variant_text, variants_of

Line = dict[str, Value]  # by heading

# Excel's own limits. It counts UTF-16 units.
MOST_ROWS = 1_048_575
MOST_CHARACTERS = 32_767

_EXCEL_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # Excel would read _x0041_ as "A"
_UNITS = {"rate": "tok/s", "seconds": "s", "memory": "MB", "whole_percent": "%", "joules": "J"}
_WIDEST_COLUMN = 50
_MOST_LINES_SHOWN, _LINE_HEIGHT = 12, 15
_ROWS_SAMPLED = 200
_PAGE_WIDTH = 200  # in characters, that can still be read in print
_WRAPPED = Alignment(wrap_text=True, vertical="top")
_BOLD, _SHADED = Font(name="Calibri", size=11, bold=True), PatternFill("solid", fgColor="EEEEEE")


def _fitted(text: str) -> str:
    text = _EXCEL_ESCAPE.sub("_x005F_", harmless(text))
    if len(units := text.encode("utf-16-le")) <= 2 * MOST_CHARACTERS:
        return text
    note = t("export.cut")
    return units[: 2 * (MOST_CHARACTERS - len(note))].decode("utf-16-le", errors="ignore") + note


def _sheet_cell(sheet: Worksheet, value: Value) -> SheetCell:
    cell = WriteOnlyCell(sheet, _fitted(value) if isinstance(value, str) else value and round(value, 3))
    cell.alignment = _WRAPPED
    if isinstance(value, str):
        cell.data_type = "s"  # never a formula, a number or an error value
        cell.quotePrefix = not value[:1].isalpha()  # nor once the cell is edited
    return cell


def _width(heading: str, values: Iterable[Value], widest: int) -> int:
    """Room for the heading's longest word beside its filter's button, and for nine in ten of the texts."""
    lengths = sorted(max(map(len, str(value).split("\n"))) for value in values if isinstance(value, str))
    usual = lengths[len(lengths) * 9 // 10] if lengths else 0
    return min(widest, max(8, usual, len(heading) // 2, *(len(w) + 1 for w in heading.split())) + 3)


def _lines_taken(value: Value, width: int) -> int:
    """Wrapping at words leaves the end of each line empty."""
    lengths = map(len, value.split("\n")) if isinstance(value, str) else [0]
    return sum(1 if n < width else math.ceil(n / (0.85 * width)) for n in lengths)


def _lay_out(sheet: Worksheet, widths: Sequence[int]) -> None:
    """The headings, and whose row it is, stay in sight on the screen and on every printed page."""
    for number, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(number)].width = width
    sheet.freeze_panes, sheet.print_title_rows = "A2", "1:1"
    if sum(widths) > _PAGE_WIDTH:
        sheet.freeze_panes, sheet.print_title_cols = "C2", "A:B"
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    sheet.page_setup.fitToWidth, sheet.page_setup.fitToHeight = math.ceil(sum(widths) / _PAGE_WIDTH), 0
    sheet.page_setup.orientation, sheet.print_options.gridLines = "landscape", True


def _add_rows(book: Workbook, title: str, headings: Sequence[str], rows: Iterator[Sequence[Value]]) -> None:
    """Rows are written as they come, so the first few set the widths."""
    sheet, first = book.create_sheet(title), list(islice(rows, _ROWS_SAMPLED))
    widest = _WIDEST_COLUMN if len(headings) > 3 else 2 * _WIDEST_COLUMN
    widths = [_width(heading, (row[n] for row in first), widest) for n, heading in enumerate(headings)]
    _lay_out(sheet, widths)
    for number, row in enumerate(chain([headings], first, rows), 1):
        # LibreOffice fits no row to its text, and Excel would make one taller than the screen.
        if (lines := max(map(_lines_taken, row, widths), default=1)) > 1:
            sheet.row_dimensions[number].height = min(lines, _MOST_LINES_SHOWN) * _LINE_HEIGHT
        cells = [_sheet_cell(sheet, value) for value in row]
        for cell in cells if number == 1 else ():
            cell.font, cell.fill = _BOLD, _SHADED
        sheet.append(cells)
    if headings:
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(headings))}{number}"


def _add_sheet(book: Workbook, title: str, lines: Iterable[Line]) -> None:
    listed = list(lines)
    headings = list(dict.fromkeys(chain(*listed)))
    _add_rows(book, title, headings, ([line.get(heading) for heading in headings] for line in listed))


def _cost_heading(figure: CostFigure) -> str:
    return f"{figure.name} ({_UNITS[figure.unit]})" if figure.unit in _UNITS else str(figure.name)


def _ends(figure: str, ends: Interval | None) -> Line:
    name, (low, high) = f"{t(f'breakdown.{figure}')} (%)", ends or (None, None)
    return {name: low, t("breakdown.high_end", name=name): high}


def _label_figures(result: Result, scores: LabelScores | None) -> Line:
    line = _ends(accuracy_key(result), scores.accuracy.ends if scores else None)
    line |= _ends("macro_f1", scores.macro_f1 if scores else None)
    return line | {f"{t('breakdown.baseline_name')} (%)": result.expected.label_baseline[1]}


def _score_line(standings: Standings, place: Place) -> Line:
    result, cell, (low, high) = standings.result, place.cell, place.ci or (None, None)
    least, most = place.ends or (None, None)
    share = t(f"term.{BY_CHECKS.worded_for(standings.cells).figure}")
    score = t("term.task_score") if standings.basis is BY_JUDGE else f"{share} (%)"
    line: Line = {
        t("export.rank"): place.rank,
        t("term.model"): cell.model,
        t("term.variant"): cell.variant,
        t("export.pick"): str(advice_on(standings).headline) if cell is standings.picked else None,
        t("term.verdict"): phrases.verdict_phrase(cell),
        t("export.reason"): "; ".join(map(str, place.why_out or [cell.reason])),
        score: least,
        t("export.high_end"): most,
        t("export.low"): low,
        t("export.high"): high,
        t("export.planned"): cell.counts.planned,
        t("term.no_answer"): cell.counts.no_answer,
        t("term.missing"): cell.counts.missing,
        t("term.open"): cell.counts.open,
    }
    if result.bundle.search:
        line[t("search.scored")] = str(cell.scored_on)
    if standings.basis is BY_JUDGE:
        line |= {f"{t('term.quality')} (%)": cell.quality_pct, f"{t('term.checks')} (%)": cell.checks_pct}
        for dimension in result.rubric.dimensions if result.rubric else ():
            found = cell.holistic.dimensions.get(dimension.id)
            line[f"{dimension.id} {dimension.name}"] = found.score if found else None
    if any(other.labels for other in result.cells):
        line |= _label_figures(result, cell.labels)
    figures = list(chain(*figures_shown([c.cost for c in result.cells]).values()))
    notes = dict.fromkeys(str(note) for figure in figures for note in cell.cost.notes(figure.key))
    line |= {_cost_heading(figure): cell.cost[figure.key] for figure in figures}
    return line | {t("export.notes"): "; ".join(notes) or None}


def _cause_lines(cell: Cell) -> Iterator[Line]:
    for cause, n in cell.failure_kinds.items():
        yield {t("breakdown.cause"): str(cause_words(cause)), t("export.answers"): n}


def _label_lines(cell: Cell) -> Iterator[Line]:
    for label, own in cell.labels.per_label.items() if cell.labels else ():
        line: Line = {t("breakdown.label"): label, t("breakdown.prompts"): own.n}
        yield line | {f"{t('breakdown.precision')} (%)": own.precision} | _ends("recall", own.recall)


def _confusion_lines(cell: Cell) -> Iterator[Line]:
    """The whole matrix, as a pivot table takes it."""
    for confusion, n in cell.labels.matrix.most_common() if cell.labels else ():
        expected, got = map(label_words, confusion)
        yield {t("breakdown.expected"): expected, t("breakdown.given"): got, t("export.answers"): n}


def _field_lines(cell: Cell) -> Iterator[Line]:
    for name, own in cell.fields.items():
        line: Line = {t("breakdown.field"): name, t("breakdown.prompts"): own.n}
        line |= _ends(accuracy_key(cell.result), own.accuracy)
        yield line | {t(f"breakdown.state_{state}"): own.states[state] for state in get_args(FieldState)}


def _as_good_lines(cell: Cell) -> Iterator[Line]:
    for found in as_good_of(cell):
        for _, name, shares in rows_of(found.than, {cell: found}):
            if own := shares[cell].as_good if cell in shares else None:
                line: Line = {t("replacing.than"): found.than.model, t("term.category"): name}
                line |= {t("breakdown.prompts"): own.prompts} | _ends("as_good", own.ends)
                yield line | {t("export.low"): own.ci[0], t("export.high"): own.ci[1]}


def _add_breakdown(
    book: Workbook, title: str, cells: Sequence[Cell], lines_of: Callable[[Cell], Iterator[Line]]
) -> None:
    """A sheet with every cell's lines, if there are any."""
    model, variant = t("term.model"), t("term.variant")
    if lines := [{model: c.model, variant: c.variant} | line for c in cells for line in lines_of(c)]:
        _add_sheet(book, title, lines)


def _variant_line(variant: Variant) -> Line:
    line: Line = {t("term.variant"): variant.id, t("text.recipe"): recipe_line(variant) or None}
    return line | {t("variant.in_full"): variant_text(variant) or None}


def _about_lines(standings: Standings, table: AnswerTable) -> Iterator[Line]:
    result, advice = standings.result, advice_on(standings)
    total = sum(len(cell.answers) for cell in result.cells)
    filtered = t("export.filtered", n=len(table.answers), total=total, filter=table.filter_words)
    facts = [
        *([(t("export.filter"), filtered)] if table.wanted.narrows else []),
        (t("export.pick"), " ".join(map(str, (advice.headline, *advice.details)))),
        *((t("term.ranking"), remark) for remark in phrases.shared_remarks(standings)),
        (t("term.run"), result.name),
        *phrases.provenance(result).items(),
        *((t("term.warnings"), warning) for warning in result.warnings),
    ]
    return ({t("export.about"): name, t("export.notes"): str(text)} for name, text in facts)


def workbook(standings: Standings, wanted: AnswerFilter | None = None) -> bytes:
    """The workbook is in the reader's language. Figures are numbers, and an unknown one is an empty cell.

    With a filter it opens on the answers that this keeps. No other sheet knows of the filter.
    """
    result, book = standings.result, Workbook(write_only=True)
    table = AnswerTable(result, wanted or AnswerFilter())
    if len(table.answers) > MOST_ROWS:
        raise Refused("export.too_many_rows", limit=MOST_ROWS)
    _add_sheet(book, t("export.scores"), (_score_line(standings, place) for place in standings.places))
    _add_rows(book, t("export.answers"), table.headings, table.rows())
    if wanted:
        book.move_sheet(t("export.answers"), -1)
    _add_sheet(book, t("export.about"), _about_lines(standings, table))
    _add_breakdown(book, t("breakdown.as_good"), standings.cells, _as_good_lines)
    _add_breakdown(book, t("export.causes"), standings.cells, _cause_lines)
    _add_breakdown(book, t("breakdown.labels"), standings.cells, _label_lines)
    _add_breakdown(book, t("breakdown.confusions"), standings.cells, _confusion_lines)
    _add_breakdown(book, t("breakdown.fields"), standings.cells, _field_lines)
    variants = variants_of(result.cells)
    if any(variant.is_recipe for variant in variants):
        _add_sheet(book, t("rubric.variants"), map(_variant_line, variants))
    book.save(file := io.BytesIO())
    return file.getvalue()
