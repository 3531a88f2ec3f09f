"""Long model and run names, shortened so that what tells them apart stays: 8B and 70B, Q4 and Q5."""

import re
from collections.abc import Sequence
from functools import lru_cache

# A part with the separator before it. `Q4_K_M` and `3.1` are one part each.
_PART = re.compile(r"([-_/:@· ]*)((?i:I?Q\d(?:_[A-Z0-9]{1,2}\b|_[A-Z0-9](?=_))*(?![^-_/:@· ]))|[^-_/:@· ]+)")
_SIZE = re.compile(r"\d+(?:[.x]\d+)?[bm]", re.IGNORECASE)

Parts = list[tuple[str, str]]


def _joined(parts: Parts, kept: set[int]) -> str:
    """An ellipsis stands for what is left out between two parts."""
    text = ""
    for n in sorted(kept):
        separator, word = parts[n]
        text += (separator if n - 1 in kept else "…" if text else "") + word
    return text


def _shortened(parts: Parts, others: list[Parts], most: int) -> str:
    words = [word for _, word in parts]
    family = max((n for n, (separator, _) in enumerate(parts) if "/" in separator), default=0)
    order = [*range(family, len(parts)), *range(family)]  # the owner before a slash counts least
    kept: set[int] = set()
    for other in sorted(({word for _, word in own} for own in others), key=lambda o: len(set(words) - o)):
        if all(words[n] in other for n in kept):
            kept.update([n for n in order if words[n] not in other][:1])
    sizes = [n for n in order if _SIZE.fullmatch(words[n])]
    for n in [family, *sizes, *range(family + 1, len(parts))]:
        if not kept or len(_joined(parts, kept | {n})) <= most:
            kept.add(n)
        elif n not in (family, *sizes):
            break
    text = _joined(parts, kept)
    # One endless word is cut in its middle, since names differ at their ends.
    return text if len(text) <= 2 * most else f"{text[: most // 2]}…{text[-(most // 2) :]}"


@lru_cache(maxsize=256)
def _short_names(names: tuple[str, ...], most: int) -> dict[str, str]:
    parts = {name: _PART.findall(name) or [("", name)] for name in names}
    return {
        name: name
        if len(name) <= most
        else _shortened(own, [p for p in parts.values() if p is not own], most)
        for name, own in parts.items()
    }


def short_names(names: Sequence[str], most: int) -> list[str]:
    """Each in about `most` characters; in more only where fewer would not tell it from another."""
    shortened = _short_names(tuple(names), most)
    return [shortened[name] for name in names]
