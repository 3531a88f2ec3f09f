"""The roles that no heading gives away, and that the cells show: a document, its label and its fields."""

import re

from touchstone.tables import cells
from touchstone.tables.columns import SheetColumns
from touchstone.tables.fields import ASKS_TO_EXTRACT, mostly_stand_in
from touchstone.tables.headings import KINDS_OF_ANSWER, ROUTES, SORTS, TRUTHS, is_document, letters
from touchstone.tables.labels import ASKS_TO_SORT, LabelSet, names
from touchstone.tables.left_out import (
    is_about_the_row,
    is_numbering,
    leave_out_exchanges,
    refuse_what_may_be_needed,
    send_what_is_needed,
)
from touchstone.tables.rivals import refuse_doubted_reference, set_other_systems_apart
from touchstone.tables.tasks import sent_text

_SUBJECTS = ("subject", "title", "betreff", "titel")
_REQUESTS = ("input", "query", "usermessage", "userinput", "anfrage", "eingabe")


def read_cells(table: SheetColumns) -> None:
    """Gives the sheet the roles that its cells bear out. Where two readings would fit, it is refused."""
    set_other_systems_apart(table)
    if "checks" in table.roles or not table.body:
        return
    if table.has_prompts:
        _find_reference(table)
        leave_out_exchanges(table)
        send_what_is_needed(table)
        if not table.expected and "choices" not in table.roles:
            _find_expected_beside_prompts(table)
    elif documents := _documents(table):
        _find_task_for(table, documents)
    if table.has_prompts:
        refuse_doubted_reference(table)
        refuse_what_may_be_needed(table)


def _find_reference(table: SheetColumns) -> None:
    """Where no plainer heading has the answers, "short answer" or the like does. A check needs them short."""
    if any(index in table.given or table.filled(index) for index in table.expected):
        return
    spare = (index for index in table.guessed("ignore") if index not in table.why_left_out)
    found = [i for i in spare if KINDS_OF_ANSWER.fullmatch(letters(table.names[i])) and table.texts(i)]
    if found:
        table.assign(table.expected, "ignore")
        table.assign([min(found, key=lambda index: cells.is_wordy(table.texts(index)))], "reference")


def _spare(table: SheetColumns, *roles: str) -> list[int]:
    """Returns the columns in these roles that could hold something else."""
    free = (index for index in table.guessed("ignore", *roles) if index not in table.why_left_out)
    return [
        i
        for i in free
        if table.texts(i) and not is_about_the_row(table.names[i]) and not is_numbering(table, i)
    ]


def _documents(table: SheetColumns) -> list[int]:
    """Returns the columns with the text to work on. An unknown heading will do if there is only one."""
    spare = _spare(table, "context")
    known = [i for i in spare if is_document(table.names[i]) and not cells.are_codes(table.texts(i))]
    if sure := [index for index in known if is_document(table.names[index], surely=True)]:
        return sure
    wordy = [index for index in spare if cells.is_wordy(table.texts(index))]
    if len(wordy) > 1:
        wordy = [index for index in wordy if not _labels(table, index).repeat(2)]
    found = known if len(known) == 1 else [index for index in known if index in wordy] or wordy
    if not found and table.having("label"):
        found = spare  # single words
    return found if len(found) == 1 else []


def _labels(table: SheetColumns, index: int) -> LabelSet:
    return LabelSet(table.filled(index), is_declared=False)


def _find_task_for(table: SheetColumns, documents: list[int]) -> None:
    """Without a prompt column, a document is asked about only if the table says what to do with it."""
    texts = table.texts(documents[0])
    are_questions = len(documents) == 1 and sum(map(cells.is_question, texts)) >= 0.8 * len(texts)
    is_called_so = not {"questionid", "promptid"}.isdisjoint(map(letters, table.names))
    is_named = is_document(table.names[documents[0]])
    if not table.expected and not is_called_so:
        if table.has_header and (is_named or not are_questions):
            _find_expected(table, documents)
        elif not table.has_header and len(others := [i for i in _spare(table) if i not in documents]) == 1:
            is_label = not are_questions and _labels(table, others[0]).repeat(2)
            table.assign(others * (are_questions or is_label), "label" if is_label else "reference")
    asks_itself = is_called_so or (are_questions and (is_named or not table.has_header))
    is_alone = len(table.names) == 1
    if not (_says_what_to_do(table) or (asks_itself and (table.expected or is_called_so or is_alone))):
        return
    subjects = [i for i in _spare(table, "category", "title") if letters(table.names[i]) in _SUBJECTS]
    parts = sorted({*documents, *(i for i in subjects if not _labels(table, i).repeat(2))})
    table.assign(parts, "input" if parts[1:] else "prompt")
    table.is_inferred = True
    send_what_is_needed(table)


def _says_what_to_do(table: SheetColumns) -> bool:
    """The model is told the labels, or the fields' names. A bare reference tells it nothing."""
    if not table.expected or table.having("short_answer"):
        return False
    index, *others = table.expected
    if others or table.roles[index] != "reference" or _holds_objects(table, index):
        return True
    is_one_field = table.field_name(index) != table.names[index] and not TRUTHS.fullmatch(
        letters(table.names[index])
    )
    if is_one_field and not _labels(table, index).repeat(2):
        table.assign([index], "fields")  # as "expected_total" does
        return True
    found = _labels(table, index)
    return found.repeat(2) and not found.are_results


def _holds_objects(table: SheetColumns, index: int) -> bool:
    values = [cells.structured(cell) for row in table.specimens if (cell := row.cell(index))]
    objects = (v for v in values if isinstance(v, dict) or (v and all(isinstance(x, dict) for x in v)))
    return 2 * sum(1 for _ in objects) > len(values)


def _find_expected(table: SheetColumns, documents: list[int]) -> None:
    spare = [i for i in _spare(table, "category") if i not in documents and table.written[i]]
    spare = [index for index in spare if letters(table.names[index]) not in _SUBJECTS]
    sorts = [i for i in spare if letters(table.names[i]) in SORTS and _labels(table, i).are_names]
    texts = ["\n".join(str(row.cell(index)) for index in documents) for row in table.specimens]
    # A "model" or a "title" that stands in the text is no note on the row.
    free = [i for i in table.guessed("ignore", "title") if table.written[i] and i not in documents]
    copied = _copied_from(table, texts, [i for i in free if not is_numbering(table, i)])
    copied = copied if set(copied) & set(spare) else []
    objects = [index for index in spare if _holds_objects(table, index)]
    if len(copied) > 1 or (copied and not sorts):
        table.assign(copied, "fields")
    elif len(objects) == 1 and not sorts:
        table.assign(objects, "fields")
    else:
        repeated = (i for i in spare if (found := _labels(table, i)).repeat(2) and not found.are_results)
        _take_label(table, sorts or list(repeated))


def _copied_from(table: SheetColumns, texts: list[str], indexes: list[int]) -> list[int]:
    rows = list(zip(table.specimens, texts, strict=True))
    return [i for i in indexes if mostly_stand_in([(row.cell(i), text) for row, text in rows])]


def _take_label(table: SheetColumns, candidates: list[int]) -> None:
    # A text's language is more often a note on it than what is asked.
    candidates = [
        i for i in candidates if letters(table.names[i]) not in ("language", "sprache")
    ] or candidates
    if len(candidates) > 1:
        table.refuse("tables.which_label", a=table.names[candidates[0]], b=table.names[candidates[1]])
    else:
        table.assign(candidates, "label")


def _find_expected_beside_prompts(table: SheetColumns) -> None:
    """A column beside a question only groups the rows, unless the prompts ask for what it holds."""
    asked = [table.names[index] for index in table.having("prompt")]
    if any(map(is_document, asked)):
        _find_expected(table, table.having("prompt", "context", "input"))
        return
    sent = [sent_text(table, row) for row in table.specimens]
    spare = [index for index in _spare(table, "category") if table.written[index]]
    found = {index: _labels(table, index) for index in spare}
    if named := [i for i in spare if not found[i].are_numbers and found[i].are_named_in(sent)]:
        _take_label(table, named)
        return
    asked_for = [i for i in spare if sum(names(text, table.names[i]) for text in sent) >= 0.9 * len(sent)]
    if all(map(ASKS_TO_EXTRACT.search, sent)) and _copied_from(table, sent, asked_for):
        table.assign(sorted({*asked_for, *_copied_from(table, sent, spare)}), "fields")
        return
    sorts = [index for index in spare if letters(table.names[index]) in SORTS and found[index].are_names]
    if any(letters(name) in _REQUESTS for name in asked):
        _take_label(table, [index for index in sorts if letters(table.names[index]) in ROUTES])
    if table.expected or not (instruction := _instruction(table)):
        return
    meant = [index for index in spare if names(instruction, table.names[index])]
    if copied := _copied_from(table, sent, spare if ASKS_TO_EXTRACT.search(instruction) else []):
        table.assign(sorted({*copied, *meant}), "fields")
    elif ASKS_TO_SORT.search(instruction):
        _take_label(table, [index for index in meant if found[index].are_names] or sorts)


def _instruction(table: SheetColumns) -> str:
    """Returns what every row says alike about its document: the template, or the one question."""
    if not any(is_document(table.names[i]) for i in table.having("template", "context", "input")):
        return ""
    alike = (set(table.texts(index)) for index in table.having("prompt", "system"))
    template = re.sub(r"\{\{[^{}]*\}\}", "", table.headings.template or "")
    return "\n".join([template, *(texts.pop() for texts in alike if len(texts) == 1)]).strip()
