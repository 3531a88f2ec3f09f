"""One prompt of the review, with its answers side by side where they fit."""

import shutil
from collections.abc import Iterator
from itertools import zip_longest

from rich.cells import set_cell_size
from rich.console import Console
from rich.text import Text

from touchstone.analysis.review import Reading, Review, ReviewSheet
from touchstone.i18n import t
from touchstone.views.plain_text import harmless
from touchstone.views.review_words import how_sure, keys_for, progress_words
from touchstone.views.terminal.layout import Faint

_NARROWEST_COLUMN = 38
_WIDEST_TEXT = 100
_QUOTE = "│ "


def _folded(text: object, width: int, indent: str = "") -> list[str]:
    """Wraps by the cells that characters take, of which a Chinese one takes two."""
    lines = Text(harmless(text)).wrap(Console(), max(8, min(width, _WIDEST_TEXT) - len(indent)))
    return [f"{indent}{line.plain}".rstrip() for line in lines]


def _block(title: str, text: str | None, width: int) -> list[str]:
    """Someone else's text is set off, so that none of its lines can pass for ours."""
    return [*_folded(title, width), *_folded(text.strip(), width, _QUOTE)] if text and text.strip() else []


def _task(review: Review, sheet: ReviewSheet, width: int) -> Iterator[str]:
    for text in review.system_prompts:
        yield from _block(t("review.system_prompt", n=len(review.result.variants)), text, width)
    if (prompt := sheet.prompt) is None:
        yield from _folded(sheet.prompt_id, width)
        return
    for turn in prompt.turns:
        yield from _block(t(f"text.role_{turn['role']}"), turn["content"], width)
    beside = {
        "text.calls_so_far": [prompt.calls_so_far],
        "text.images": prompt.images,
        "text.tools": [tool.name for tool in prompt.tools],
        "text.reference": [prompt.reference or ""],
        "result.tests": [prompt.tests or ""],
        "result.green_flags": prompt.green_flags,
        "result.red_flags": prompt.red_flags,
        "gui.checks": [str(check.description) for check in prompt.checks],
    }
    for key, lines in beside.items():
        yield from _block(t(key), "\n".join(lines), width)


def _answer(index: int, reading: Reading, width: int) -> list[str]:
    parts = []
    for step in reading.response.transcript:
        parts += [f"{t('text.role_user')}: {step.follow_up}"] if step.follow_up else []
        parts += [
            step.text,
            *(f"{t('text.tool_call')}: {c.name} {c.arguments_text}" for c in step.tool_calls),
        ]
    title = t("review.answer_named", n=index + 1)
    title += f" ({t('result.cut_off')})" if reading.response.finish_reason == "length" else ""
    return _block(
        title + f": {said_words(reading)}" * bool(reading.said), "\n".join(filter(None, parts)), width
    )


def said_words(reading: Reading) -> str:
    said = reading.said or ""
    return said if said.isdigit() or not said else t(f"review.{said}")


def status_lines(review: Review) -> list[str]:
    text = " ".join(map(str, [f"{progress_words(review)}.", *how_sure(review)]))
    return ["", *_folded(text, shutil.get_terminal_size().columns)]


def sheet_lines(review: Review, sheet: ReviewSheet) -> Iterator[str]:
    width = shutil.get_terminal_size().columns
    yield from (
        "",
        "─" * min(width, _WIDEST_TEXT),
        *status_lines(review)[1:],
        "",
        *_task(review, sheet, width),
    )
    across = max(1, min(len(sheet.readings), width // _NARROWEST_COLUMN))
    column = min(width // across - 2 * (across > 1), _WIDEST_TEXT)
    answers = [_answer(index, reading, column) for index, reading in enumerate(sheet.readings)]
    for first in range(0, len(answers), across):
        yield ""
        for row in zip_longest(*answers[first : first + across], fillvalue=""):
            yield "  ".join(set_cell_size(line, column) for line in row).rstrip()
    yield ""
    yield from map(Faint, key_lines(sheet))


def key_lines(sheet: ReviewSheet) -> list[str]:
    named = [f"{key} {t(f'review.do_{said}')}" for said, key in keys_for(sheet).items() if not said.isdigit()]
    return _folded(t("review.terminal_keys", keys=" · ".join(named)), shutil.get_terminal_size().columns)
