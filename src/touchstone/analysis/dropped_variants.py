"""Finds system prompts that a chat template dropped: the server then counts no tokens for them."""

from collections.abc import Sequence
from itertools import permutations

from touchstone.analysis.cell import Cell
from touchstone.pack import Pack

# A template's own default system prompt can match a shorter one in length by chance.
LONGER_THAN_ANY_DEFAULT_WORDS = 60


def _sent_alike(cell: Cell, other: Cell, extra_words: int) -> bool:
    theirs = {a.key[2:]: a.stored for a in other.answers if a.stored and a.stored.row.prompt_tokens}
    pairs = [
        (a.stored, twin)
        for a in cell.answers
        if a.stored and a.stored.row.prompt_tokens and (twin := theirs.get(a.key[2:]))
    ]
    if any(ours.row.prompt_tokens != twin.row.prompt_tokens for ours, twin in pairs):
        return False
    # A server that reports one number for every prompt is not counting.
    counted = len({ours.row.prompt_tokens for ours, _ in pairs}) > 1
    return counted and (
        extra_words >= LONGER_THAN_ANY_DEFAULT_WORDS or all(a.sha256 == b.sha256 for a, b in pairs)
    )


def mark_dropped_variants(cells: Sequence[Cell], pack: Pack | None) -> None:
    words = {id_: len((v.system_prompt or "").split()) for id_, v in pack.variants.items()} if pack else {}
    for cell, other in permutations([cell for cell in cells if cell.variant in words], 2):
        extra_words = words[cell.variant] - words[other.variant]
        if cell.model == other.model and extra_words > 0 and _sent_alike(cell, other, extra_words):
            cell.drop_variant()
