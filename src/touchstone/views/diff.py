"""A diff's words and JSON, and two texts with their changed words marked."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from touchstone.analysis.diff import MOVES, CellDiff, Diff, PromptChange
from touchstone.analysis.scores import BY_SHARE
from touchstone.analysis.warnings.across_runs import differences_between_runs
from touchstone.i18n import Message, speaking, t
from touchstone.stats import Interval
from touchstone.views import sentences
from touchstone.views.answer_text import exchange_text, prompt_text
from touchstone.views.as_json import Json, warnings_json
from touchstone.views.variants import variant_json, variant_text

# Matching is quadratic. Of longer texts, the rest is shown unmarked.
MOST_WORDS_MATCHED = 10_000
_SHOWN_IN_FULL = ("different_system_prompts", "different_recipes", "different_packs")
_WORD = re.compile(r"\s*\S+\s*")


class Stretch(NamedTuple):
    text: str
    changed: bool


Marked = tuple[list[Stretch], list[Stretch]]


def _kept(old: Sequence[str], new: Sequence[str]) -> tuple[set[int], set[int]]:
    """The positions of a longest common subsequence, by Hyyrö's rows of bits.

    difflib takes minutes on the texts of a model that loops, or else matches nothing in them.
    """
    places: dict[str, int] = defaultdict(int)
    for index, word in enumerate(old):
        places[word] |= 1 << index
    rows = [full := (1 << len(old)) - 1]  # a bit is clear where that old word lengthens the subsequence
    for word in new:
        matched = rows[-1] & places[word]
        rows.append(((rows[-1] + matched) | (rows[-1] - matched)) & full)
    kept_old, kept_new, i, j = set(), set(), len(old), len(new)
    while i and j:
        if old[i - 1] == new[j - 1]:
            i, j = i - 1, j - 1
            kept_old.add(i)
            kept_new.add(j)
        elif rows[j] >> (i - 1) & 1:
            i -= 1
        else:
            j -= 1
    return kept_old, kept_new


def _stretches(text: str, words: Sequence[str], kept: set[int]) -> list[Stretch]:
    stretches = []
    for same, run in groupby(range(len(words)), kept.__contains__):
        part = "".join(words[index] for index in run)
        stretches += [Stretch(part.rstrip(), not same), Stretch(part[len(part.rstrip()) :], False)]
    stretches.append(Stretch(text[sum(map(len, words)) :], False))
    return [stretch for stretch in stretches if stretch.text]


def mark_changes(old: str, new: str) -> Marked:
    """Each side's stretches join to its text."""
    olds, news = (
        _WORD.findall(text[: 20 * MOST_WORDS_MATCHED].rstrip())[:MOST_WORDS_MATCHED] for text in (old, new)
    )
    kept_old, kept_new = _kept([word.strip() for word in olds], [word.strip() for word in news])
    return _stretches(old, olds, kept_old), _stretches(new, news, kept_new)


def answer_texts(diff: Diff, change: PromptChange) -> list[str]:
    sides = zip((diff.old, diff.new), change.answers, strict=True)
    return [
        exchange_text(result.bundle.full_response(answer.key)) if answer else "" for result, answer in sides
    ]


def marked_answers(diff: Diff, change: PromptChange) -> Marked:
    """An answer with nothing to stand against has no changed words."""
    old, new = answer_texts(diff, change)
    return mark_changes(old, new) if old and new else ([Stretch(old, False)], [Stretch(new, False)])


def prompt_texts(diff: Diff, change: PromptChange) -> list[str]:
    prompts = (r.pack and r.pack.prompts.get(change.prompt_id) for r in (diff.old, diff.new))
    return [prompt_text(prompt) if prompt else "" for prompt in prompts]


def cell_title(cell: CellDiff) -> str:
    same = cell.before.label == cell.after.label
    return cell.after.label if same else t("diff.against", new=cell.after.label, old=cell.before.label)


def variant_changes(diff: Diff) -> Iterator[tuple[str, Marked]]:
    """Each variant that differs between a cell and its predecessor, with a heading."""
    variants = defaultdict(list)
    for cell in diff.cells:
        both = cell.before.asked_as, cell.after.asked_as
        old, new = map(variant_text, both)
        if cell.before.result.pack and cell.after.result.pack and old != new:
            key = "diff.recipe" if any(one and one.is_recipe for one in both) else "diff.system_prompt"
            variants[key, old, new].append(cell.after.variant)
    for (key, old, new), ids in variants.items():
        yield t(key, variants=list(dict.fromkeys(ids))), mark_changes(old, new)


def differences(diff: Diff) -> list[Message]:
    """What else differs between the runs."""
    found = (note for cell in diff.cells for note in differences_between_runs([cell.before, cell.after]))
    return list({note.english: note for note in found if note.code not in _SHOWN_IN_FULL}.values())


def _score_word(diff: Diff, ends: Interval | None) -> str:
    if ends is None or (basis := diff.standings.basis) is None:
        return "–"
    if ends == basis.whole:
        return t("diff.no_result")
    if basis in BY_SHARE and ends[0] == ends[1] and ends[0] in basis.whole:
        return t("export.passed" if ends[0] else "export.failed")
    return basis.write_range(ends)


def change_words(diff: Diff, change: PromptChange) -> str:
    """A change in a few words, such as "reworded: failed → passed"."""
    scores = " → ".join(_score_word(diff, ends) for ends in change.scores) if any(change.scores) else None
    cause = "new_red_flag" if change.new_red_flag else change.obstacle != "no_result" and change.obstacle
    return ": ".join(filter(None, (t(f"diff.{cause}") if cause else None, scores)))


def worth_reading(cell: CellDiff) -> Iterator[PromptChange]:
    """The prompts whose result, prompt or answer changed, the worse first."""
    for move in MOVES:
        for change in sorted(cell.moved(move), key=lambda change: not change.edit_gain):
            untouched = change.obstacle in (None, "no_result") and change.scores[0] == change.scores[1]
            if change.answer_changed or change.new_red_flag or not untouched:
                yield change


def _settled(ends: Interval | None) -> float | None:
    return ends[0] if ends and ends[0] == ends[1] else None


def _change_json(diff: Diff, change: PromptChange) -> Json:
    sides = zip(("old", "new"), change.scores, answer_texts(diff, change), strict=True)
    return {
        "prompt_id": change.prompt_id,
        "move": change.move,
        "why_not_compared": change.obstacle,
        "new_red_flag": change.new_red_flag,
        **{side: {"score": _settled(ends), "answer": text} for side, ends, text in sides},
    }


def _cell_json(diff: Diff, cell: CellDiff) -> Json:
    pair = cell.pair
    return {
        "model": cell.after.model,
        "variant": cell.after.variant,
        "against": {"model": cell.before.model, "variant": cell.before.variant},
        **{move: [change.prompt_id for change in cell.moved(move)] for move in MOVES},
        "trend": cell.trend,
        "summary": sentences.english(sentences.change_summary(cell)),
        **{key: getattr(pair, key, None) for key in ("diff", "p", "p_holm")},
        "ci": pair and list(pair.ci),
        "distinguishable": cell.distinguishable,
        "verdict": {"old": cell.before.verdict, "new": cell.after.verdict},
        "new_ko": cell.new_ko,
        "new_red_flags": cell.new_red_flags,
        "system_prompt": {"old": cell.before.system_prompt, "new": cell.after.system_prompt},
        "asked_as": {"old": variant_json(cell.before.asked_as), "new": variant_json(cell.after.asked_as)},
        "changes": [_change_json(diff, change) for change in worth_reading(cell)],
    }


def diff_json(diff: Diff) -> Json:
    with speaking("en"):
        return {
            "old": diff.old.name,
            "new": diff.new.name,
            "basis": diff.standings.basis and diff.standings.basis.key,
            "warnings": warnings_json([*differences(diff), *sentences.diff_notes(diff)]),
            "cells": [_cell_json(diff, cell) for cell in diff.cells],
        }
