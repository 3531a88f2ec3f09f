"""The sample that `--limit` takes, from a pack or from a table."""

import random
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T", bound=Hashable)

_SEED = 42


def sample_across(groups: Iterable[Sequence[T]], size: int) -> set[T]:
    """Draws from each group in turn. The draws never vary, so a larger sample holds every smaller one."""
    chance = random.Random(_SEED).random  # unlike `shuffle`, the same in every version of Python
    draws: list[tuple[int, float, T]] = []
    for group in groups:
        place = chance()
        draws += ((turn, place, item) for turn, item in enumerate(sorted(group, key=lambda _: chance())))
    return {item for _, _, item in sorted(draws, key=lambda draw: draw[:2])[:size]}
