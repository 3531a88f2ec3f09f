"""A result as an Excel workbook: the scores, a row for each answer, and where they come from."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import get_args

from openpyxl import Workbook
from openpyxl.cell import Cell as SheetCell
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from touchstone.analysis import Answer, Cell, Result, Standings
from touchstone.analysis.as_good import as_good_of
from touchstone.analysis.causes import cause_of, cause_words
from touchstone.analysis.cost import figures_shown
from touchstone.analysis.cost_figures import CostFigure
from touchstone.analysis.field_scores import FieldState
from touchstone.analysis.label_scores import LabelScores, label_reading
from touchstone.analysis.places import Place
from touchstone.analysis.scores import BY_CHECKS, BY_JUDGE
from touchstone.errors import Refused
from touchstone.i18n import t
from touchstone.pack.prompts import Variant
from touchstone.stats import Interval
from touchstone.views import phrases
from touchstone.views.advice import advice_on
from touchstone.views.answer_text import RESULT_WORDS, check_line, exchange_text, prompt_text, reasons
from touchstone.views.breakdown import accuracy_key
from touchstone.views.groups import label_words
from touchstone.views.plain_text import harmless
from touchstone.views.replacing import rows_of
from touchstone.views.variants import recipe_line, variant_text, variants_of

Value = str | float | None
Line = dict[str, Value]  # by heading

# Excel's own limits. It counts UTF-16 units.
MOST_ROWS = 1_048_575
MOST_CHARACTERS = 32_767

_EXCEL_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # Excel would read _x0041_ as "A"
_UNITS = {"rate": "tok/s", "seconds": "s", "memory": "MB", "whole_percent": "%", "joules": "J"}
_WIDEST_COLUMN = 60
_LINES_SAMPLED = 50
_WRAPPED = Alignment(wrap_text=True, vertical="top")


def _fitted(text: str) -> str:
    text = _EXCEL_ESCAPE.sub("_x005F_", harmless(text))
    if len(units := text.encode("utf-16-le")) <= 2 * MOST_CHARACTERS:
        return text
    note = t("export.cut")
    return units[: 2 * (MOST_CHARACTERS - len(note))].decode("utf-16-le", errors="ignore") + note


def _sheet_cell(sheet: Worksheet, value: Value, *, bold: bool = False) -> SheetCell:
    cell = WriteOnlyCell(sheet, _fitted(value) if isinstance(value, str) else value and round(value, 3))
    cell.alignment = _WRAPPED
    if isinstance(value, str):
        cell.data_type = "s"  # never a formula or an error value
        cell.quotePrefix = value.startswith(("=", "+", "-", "@"))  # nor once the cell is edited
    if bold:
        cell.font = Font(bold=True)
    return cell


def _add_sheet(book: Workbook, title: str, lines: Iterable[Line]) -> None:
    """Lines are written as they come, so the first few set the widths."""
    sheet, rest = book.create_sheet(title), iter(lines)
    first = [line for _, line in zip(range(_LINES_SAMPLED), rest, strict=False)]
    headings = list(first[0]) if first else []
    for number, heading in enumerate(headings, 1):
        texts = [*heading.split(), *(text for line in first if isinstance(text := line[heading], str))]
        sheet.column_dimensions[get_column_letter(number)].width = min(
            _WIDEST_COLUMN, max(10, *map(len, texts)) + 3
        )
    sheet.freeze_panes = "A2"
    sheet.append([_sheet_cell(sheet, heading, bold=True) for heading in headings])
    for line in chain(first, rest):
        sheet.append([_sheet_cell(sheet, value) for value in line.values()])
    if headings:
        sheet.auto_filter.ref = f"A:{get_column_letter(len(headings))}"


def _cost_heading(figure: CostFigure) -> str:
    return f"{figure.name} ({_UNITS[figure.unit]})" if figure.unit in _UNITS else str(figure.name)


def _ends(figure: str, ends: Interval | None) -> Line:
    name, (low, high) = f"{t(f'breakdown.{figure}')} (%)", ends or (None, None)
    return {name: low, t("breakdown.high_end", name=name): high}


def _label_figures(result: Result, scores: LabelScores | None) -> Line:
    line = _ends(accuracy_key(result), scores.accuracy.ends if scores else None)
    line |= _ends("macro_f1", scores.macro_f1 if scores else None)
    return line | {f"{t('breakdown.baseline_name')} (%)": result.label_baseline[1]}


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


def _answer_line(cell: Cell, answer: Answer) -> Line:
    result, key, row = cell.result, answer.key, answer.row
    prompt = result.pack.prompts.get(key.prompt_id) if result.pack else None
    line: Line = {
        t("term.model"): key.model,
        t("term.variant"): key.variant,
        t("term.category"): result.categories.get(key.prompt_id),
        t("export.prompt_id"): key.prompt_id,
        t("export.repeat"): key.repeat + 1,
        t("term.prompt"): prompt_text(prompt, cell.system_prompt) if prompt else None,
        t("export.reference"): prompt.reference if prompt else None,
        t("export.answer"): exchange_text(result.bundle.full_response(key)),
        t("export.outcome"): t(f"export.{RESULT_WORDS[answer.outcome]}"),
        "outcome": answer.outcome,
        t("breakdown.cause"): str(cause_words(cause)) if (cause := cause_of(answer)) else None,
        t("export.checks"): "\n".join(map(check_line, answer.checks)) or None,
        t("export.reason"): "\n".join(reasons(answer)) or None,
    }
    if rows := result.rows_of(key):
        line[t("search.rows")] = t(f"search.rows_{rows}")
    if cell.labels:
        read = label_reading(answer, prompt)
        line[t("breakdown.expected")] = "; ".join(read.expected) if read else None
        line[t("breakdown.given")] = "; ".join(read.got) if read and read.got else None
    if result.judge:
        line |= {
            t("export.score"): answer.score,
            t("export.red_flag"): t(f"term.flag_{answer.flagged_by}") if answer.red_flag else None,
            t("export.rationale"): answer.judgement.rationale if answer.judgement else None,
            t("term.judge"): phrases.judge_with_rating(result),
            t("export.notes"): answer.override.note if answer.override else None,
        }
    return line | {t("export.seconds"): row.e2e_s if row else None}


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


def _about_lines(standings: Standings) -> Iterator[Line]:
    result, advice = standings.result, advice_on(standings)
    facts = [
        (t("export.pick"), " ".join(map(str, (advice.headline, *advice.details)))),
        *((t("term.ranking"), remark) for remark in phrases.shared_remarks(standings)),
        (t("term.run"), result.name),
        *phrases.provenance(result).items(),
        *((t("term.warnings"), warning) for warning in result.warnings),
    ]
    return ({t("export.about"): name, t("export.notes"): str(text)} for name, text in facts)


def workbook(standings: Standings) -> bytes:
    """The workbook is in the reader's language. Figures are numbers, and an unknown one is an empty cell."""
    result, book = standings.result, Workbook(write_only=True)
    if sum(len(cell.answers) for cell in result.cells) > MOST_ROWS:
        raise Refused("export.too_many_rows", limit=MOST_ROWS)
    _add_sheet(book, t("export.scores"), (_score_line(standings, place) for place in standings.places))
    _add_sheet(book, t("export.answers"), (_answer_line(c, a) for c in result.cells for a in c.answers))
    _add_sheet(book, t("export.about"), _about_lines(standings))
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
