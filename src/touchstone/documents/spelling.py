"""Telling a misspelt name from an unrelated one."""

from collections.abc import Iterable


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _within(a: str, b: str, edits: int) -> bool:
    """Whether so many insertions, deletions, changes or swaps of neighbours turn `a` into `b`."""
    if abs(len(a) - len(b)) > edits:
        return False
    while a and b and a[0] == b[0]:
        a, b = a[1:], b[1:]
    if a == b or edits == 0:
        return a == b
    rests = [(a[1:], b), (a, b[1:]), (a[1:], b[1:])]
    if a[:2] == b[:2][::-1]:
        rests.append((a[2:], b[2:]))
    return any(_within(x, y, edits - 1) for x, y in rests)


def near_miss(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is a slip of. Letter case and separators cost nothing."""
    typed = _letters(name)
    candidates = {_letters(candidate): candidate for candidate in known}
    for edits in range(3):
        for letters, candidate in candidates.items():
            if (edits < 2 or len(letters) > 6) and _within(typed, letters, edits):
                return candidate
    return None


def shortened(name: str, known: Iterable[str]) -> str | None:
    """The known name of which `name` is the first or last part, as `variants` is of `prompt_variants`."""
    typed = _letters(name)
    if len(typed) < 5:
        return None
    return next((c for c in known if _letters(c).startswith(typed) or _letters(c).endswith(typed)), None)
