"""`diff`: what moved in each cell, then the two answers to each such prompt side by side."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, zip_longest

from touchstone.analysis.diff import CellDiff, Diff, PromptChange
from touchstone.i18n import t
from touchstone.views import sentences
from touchstone.views.answer_text import reasons
from touchstone.views.diff import (
    Marked,
    Stretch,
    cell_title,
    change_words,
    differences,
    mark_changes,
    marked_answers,
    prompt_texts,
    variant_changes,
    worth_reading,
)
from touchstone.views.terminal.layout import BAD, GOOD, OPEN, Faint, facts, line_width, wrapped

MOST_LINES = 24  # of one answer
CONTEXT_CHARACTERS = 40
_MARKS = {"better": GOOD, "worse": BAD}
_BRACKETS = (("[-", "-]"), ("{+", "+}"))  # as in `git diff --word-diff`, so they survive a pipe


def _ends(text: str) -> str:
    """Of a long stretch that did not change, only the words beside the changes."""
    if len(text) <= 3 * CONTEXT_CHARACTERS:
        return text
    head, tail = text[:CONTEXT_CHARACTERS].rpartition(" ")[0], text[-CONTEXT_CHARACTERS:].partition(" ")[2]
    return f"{head} … {tail}"


def _column(stretches: Sequence[Stretch], brackets: tuple[str, str], width: int) -> list[str]:
    runs = [
        (changed, "".join(s.text for s in own)) for changed, own in groupby(stretches, lambda s: s.changed)
    ]
    long = sum(len(text) for _, text in runs) > MOST_LINES * width // 2 and len(runs) > 1
    text = "".join(
        text.join(brackets) if changed else _ends(text) if long else text for changed, text in runs
    )
    paragraphs = text[: 2 * MOST_LINES * width].strip().split("\n")
    lines = list(islice((line for p in paragraphs for line in textwrap.wrap(p, width)), MOST_LINES + 1))
    return lines if len(lines) <= MOST_LINES else [*lines[:MOST_LINES], "…"]


def _side_by_side(marked: Marked) -> Iterator[str]:
    width = (line_width() - 7) // 2
    columns = (_column(side, brackets, width) for side, brackets in zip(marked, _BRACKETS, strict=True))
    return (f"  │ {old:{width}} │ {new}".rstrip() for old, new in zip_longest(*columns, fillvalue=""))


def _summary(diff: Diff, cell: CellDiff) -> Iterator[str]:
    yield from wrapped(cell_title(cell), f"{_MARKS.get(cell.trend or '', OPEN)} ")
    yield from wrapped(" ".join(map(str, sentences.change_summary(cell))), "  ")
    listed = {t(f"diff.{move}"): [c.prompt_id for c in cell.moved(move)] for move in ("worse", "better")}
    listed[t("diff.not_compared")] = [
        f"{c.prompt_id} ({change_words(diff, c)})"
        for c in cell.moved("not_compared")
        if c.obstacle != "no_result"
    ] + [c.prompt_id for c in cell.moved("not_compared") if c.obstacle == "no_result"]
    listed[t("diff.same")] = [change.prompt_id for change in cell.moved("same") if change.answer_changed]
    yield from facts({name: ids for name, ids in listed.items() if ids}, "  ")


def _change(diff: Diff, cell: CellDiff, change: PromptChange) -> Iterator[str]:
    title = f"{change.prompt_id} · {cell.after.label} · {change_words(diff, change)}"
    yield from wrapped(title, f"{_MARKS.get(change.move, OPEN)} ")
    old, new = prompt_texts(diff, change)
    if old and new and old != new:
        yield Faint(f"  {t('term.prompt')}")
        yield from _side_by_side(mark_changes(old, new))
        yield Faint(f"  {t('export.answer')}")
    else:
        yield from map(Faint, wrapped(textwrap.shorten((new or old)[:2_000], 300, placeholder=" …"), "  "))
    yield from _side_by_side(marked_answers(diff, change))
    why = {
        t(f"diff.{side}"): a and reasons(a) for side, a in zip(("old", "new"), change.answers, strict=True)
    }
    yield from facts({side: found for side, found in why.items() if found}, "  ")


def diff_lines(diff: Diff) -> Iterator[str]:
    yield from facts({t("diff.old"): diff.old.name, t("diff.new"): diff.new.name})
    for title, marked in variant_changes(diff):
        yield from wrapped(title)
        yield from _side_by_side(marked)
    for note in (*differences(diff), *sentences.diff_notes(diff)):
        yield from wrapped(note)
    for cell in diff.cells:
        yield ""
        yield from _summary(diff, cell)
    shown = [(cell, change) for cell in diff.cells for change in worth_reading(cell) if change.move != "same"]
    if shown:
        yield ""
        yield from map(Faint, wrapped(t("diff.legend")))
    for cell, change in shown:
        yield ""
        yield from _change(diff, cell, change)
