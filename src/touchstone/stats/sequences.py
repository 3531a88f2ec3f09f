"""What the first items of a random order say about the total of all, however often one looks.

The interval is a betting confidence sequence for sampling without replacement (Waudby-Smith and Ramdas).
A guess at each item, such as a judge's score, narrows it as far as the guess helps (prediction-powered
inference). It rests only on each item's least and most, so skewed values cannot make it too narrow.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from statistics import fmean, variance
from typing import NamedTuple

from touchstone.stats.intervals import Interval

# The capital is split over these stakes, and over how far the guesses are believed. The part that ignores
# them is large, so that useless guesses cost little.
_STAKES = (0.08, 0.2, 0.45, 0.75, 0.97)
_SHARE_BY_BELIEF = {0.0: 2 / 3, 0.5: 1 / 6, 1.0: 1 / 6}
_HALVINGS = 13
_TINY = 1e-9


class Item(NamedTuple):
    least: float
    most: float
    guess: float
    value: float | None  # None for one that was not seen

    @property
    def middle(self) -> float:
        return (self.least + self.most) / 2

    @property
    def mirrored(self) -> "Item":
        """The item with its sign turned, so that a low end can serve as a high end."""
        return Item(-self.most, -self.least, -self.guess, None if self.value is None else -self.value)


def _gain(above_floor: float, claimed_above_floor: float) -> float:
    return (above_floor + _TINY) / max(claimed_above_floor + _TINY, _TINY) - 1


def _won(gains: Sequence[float]) -> float:
    return sum(math.prod([1 + stake * gain for gain in gains]) for stake in _STAKES) / len(_STAKES)


@lru_cache(maxsize=4096)
def is_shown_above(values: tuple[float, ...], bar: float, floor: float, count: int, error: float) -> bool:
    """Whether the first values of `count`, none under `floor`, show that the mean of all is over the bar.

    It is the `Bet` without guesses, which needs nothing of the items that were not seen.
    """
    if math.fsum(values) + floor * (count - len(values)) > bar * count + _TINY:
        return True
    sums = accumulate(values, initial=0.0)
    left = ((bar * count - before) / (count - at) for at, before in enumerate(sums))
    return (
        _won([_gain(value - floor, mean - floor) for value, mean in zip(values, left, strict=False)]) * error
        >= 1
    )


class Bet:
    """A bet that the total is higher than claimed. The first `drawn` items are the sample."""

    def __init__(self, items: Sequence[Item], drawn: int) -> None:
        # An item that was drawn and not seen counts against the bet.
        known = [item.least if item.value is None else item.value for item in items]
        self._least = math.fsum(known)
        self._most = math.fsum(item.most if item.value is None else item.value for item in items)
        self._middle = math.fsum(item.middle for item in items)
        seen = [value - item.middle for item, value in zip(items[:drawn], known, strict=False)]
        beliefs = _SHARE_BY_BELIEF if len({item.guess - item.middle for item in items}) > 1 else {0.0: 1.0}
        self._tracks = [(share, _rounds(items, seen, belief)) for belief, share in beliefs.items()]

    def capital(self, total: float) -> float:
        """What a stake of 1 has become. Against a true total, it ever reaches k with a chance of 1/k."""
        if total < self._least - _TINY:
            return math.inf
        claimed, capital = total - self._middle, 0.0
        for share, rounds in self._tracks:
            gains = [_gain(above, (claimed - before) / left - floor) for above, floor, before, left in rounds]
            capital += share * _won(gains)
        return capital

    def low_end(self, error: float, step: float = 0) -> float:
        """The lowest total that is not ruled out. Totals that can differ only by `step` lose no fraction."""
        low, high = self._least, self._most
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            low, high = (middle, high) if self.capital(middle) * error >= 1 else (low, middle)
        return self._least + step * math.ceil((low - self._least) / step - _TINY) if step else low


def _rounds(items: Sequence[Item], seen: Sequence[float], belief: float) -> list[tuple[float, ...]]:
    """For each draw: how far it lay above the floor, that floor, the sum before it, and how many were left.

    A draw is its value less its believed guess, plus the mean of those that were left. So its expectation
    is the mean of the values that were left, whatever the guesses are worth.
    """
    guesses = [belief * (item.guess - item.middle) for item in items]
    floors = [item.least - item.middle - guess for item, guess in zip(items, guesses, strict=True)]
    floors, guessed = [*accumulate(reversed(floors), min)][::-1], [*accumulate(reversed(guesses))][::-1]
    sums, count = [0.0, *accumulate(seen)], len(items)
    return [
        (value - guesses[at] - floors[at], floors[at] + guessed[at] / (count - at), sums[at], count - at)
        for at, value in enumerate(seen)
    ]


@lru_cache(maxsize=64)
def _low_end(items: tuple[Item, ...], drawn: int, error: float, step: float) -> float:
    """A page asks for the same end more than once, such as for A against B and for B against A."""
    return Bet(items, drawn).low_end(error, step)


def total_interval(items: Sequence[Item], drawn: int, error: float, step: float = 0) -> Interval:
    """The chance that it ever misses the total, at any size of the sample, is at most `error`."""
    mirrored = tuple(item.mirrored for item in items)
    return _low_end(tuple(items), drawn, error / 2, step), -_low_end(mirrored, drawn, error / 2, step)


def _fitted(sample: Sequence[Item]) -> tuple[float, list[float]]:
    """The weight of the guesses, and how far each value lies from its weighted guess.

    The guesses weigh as much as their slope against the values, from 0 to 1 (power tuning). One added pair
    of right guesses keeps that slope at 1 for as long as no guess was off.
    """
    values = [(item.least if item.value is None else item.value) - item.middle for item in sample]
    guesses = [item.guess - item.middle for item in sample]
    width, mean = fmean(item.most - item.least for item in sample), fmean(guesses)
    added = (width / 4) ** 2
    joint = math.fsum((guess - mean) * value for guess, value in zip(guesses, values, strict=True))
    spread = math.fsum((guess - mean) ** 2 for guess in guesses)
    weight = min(1.0, max(0.0, (joint + added) / (spread + added)))
    return weight, [value - weight * guess for guess, value in zip(guesses, values, strict=True)]


def sampling_variance(sample: Sequence[Item]) -> float:
    """The squared standard error of `likely_sum`, for one item."""
    return variance(_fitted(sample)[1]) / len(sample) if len(sample) > 1 else 0


def likely_sum(sample: Sequence[Item], rest: Sequence[Item]) -> float:
    """Estimates the sum of the `rest` from their guesses, and from how far off those of the sample were."""
    weight, errors = _fitted(sample)
    off = fmean(errors) / fmean(item.most - item.least for item in sample)
    total = math.fsum(
        item.middle + weight * (item.guess - item.middle) + off * (item.most - item.least) for item in rest
    )
    return min(max(total, math.fsum(item.least for item in rest)), math.fsum(item.most for item in rest))
