"""Paired tests on per-prompt differences, and how many prompts would settle a question."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from statistics import fmean

from touchstone.stats.intervals import Z_95, padded_low_end, sample_deviation, wilson_interval

ALPHA = 0.05
FEWEST_DIFFERING_PROMPTS = 6  # 2 / 2**6 is the first two-sided p under ALPHA
_EXACT_UP_TO_DIFFERENCES = 300
_EXACT_UP_TO_SUM = 50_000
_FINEST_EXACT_SCALE = 420  # covers means over any mix of up to seven repeats
_GRID_STEPS = 400
Z_POWER_80 = 0.8416
_MOST_PROMPTS = 100_000  # to ask for more is no advice


def _as_steps(differences: Sequence[float]) -> Counter[int]:
    """Counts whole numbers in the same proportions as the differences. Zeros are left out."""
    counts = Counter(filter(None, differences))
    # Means over repeats are small fractions, so this recovers them from their floats.
    exact = {d: Fraction(d).limit_denominator(1000) for d in counts}
    scale: float = math.lcm(*(fraction.denominator for fraction in exact.values()))
    if scale > _FINEST_EXACT_SCALE:  # unrounded scores have no common unit, and get a fine grid instead
        scale = _GRID_STEPS / max(map(abs, counts))
    steps = Counter[int]()
    for difference, count in counts.items():
        steps[round(exact[difference] * scale)] += count
    del steps[0]
    return steps


def sign_flip_p(differences: Sequence[float]) -> float:
    """Returns the two-sided p: how often random signs give a sum at least as far from 0."""
    steps = _as_steps(differences)
    if not (total := sum(step * count for step, count in steps.items())):
        return 1.0
    unit = math.gcd(*steps)
    sizes, observed = [abs(step) // unit for step in steps.elements()], abs(total) // unit
    if len(sizes) > _EXACT_UP_TO_DIFFERENCES or sum(sizes) > _EXACT_UP_TO_SUM:
        return math.erfc((observed - 1) / math.sqrt(2 * sum(size * size for size in sizes)))
    return min(1.0, 2 * _subsets_up_to(sizes, (sum(sizes) - observed) // 2) / (1 << len(sizes)))


def padded_p(differences: Sequence[float], widest: float) -> float:
    """Returns the two-sided p of the mean, with the widest win and loss added as in `padded_low_end`.

    Shares of a prompt need it: many slight wins look sure to random signs, though a rare loss undoes them.
    """
    total, squares = math.fsum(differences), math.fsum(gap * gap for gap in differences)
    spread = squares + 2 * widest**2 - total**2 / (len(differences) + 2)
    return math.erfc(abs(total) / math.sqrt(2 * spread))


def _subsets_up_to(sizes: Sequence[int], limit: int) -> int:
    """Counts the subsets that sum to at most `limit`. One big integer holds a counter for every sum."""
    width = len(sizes) + 1
    counters, kept = 1, (1 << width * (limit + 1)) - 1
    for size in sorted(sizes):  # the small ones first, which keeps the integer short for longer
        counters = (counters + (counters << width * size)) & kept
    return counters % ((1 << width) - 1)  # adds the counters, as casting out nines adds digits


def sign_test_p(differences: Sequence[float]) -> float:
    return sign_flip_p([(d > 0) - (d < 0) for d in differences])


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, p_values[index] * (len(p_values) - rank)))
        adjusted[index] = highest
    return adjusted


def prompts_needed(differences: Sequence[float]) -> int | None:
    """Estimates how many prompts would show a gap of the observed size, four times in five."""
    if len(differences) < 2 or abs(gap := fmean(differences)) < 1e-9:
        return None
    differing_share = 1 - Counter(differences)[0] / len(differences)
    for_power = ((Z_95 + Z_POWER_80) * sample_deviation(differences) / gap) ** 2
    needed = max(for_power, FEWEST_DIFFERING_PROMPTS / differing_share, len(differences) + 1)
    return _up_to_two_figures(math.ceil(needed))


def prompts_to_show_within(gaps: Sequence[float], margin: float, widest: float) -> int | None:
    """Estimates at how many prompts in all the interval of gaps like these starts at `-margin` or above.

    It does not count on the test, whose correction depends on other pairs, and which can only help.
    """
    if not gaps:
        return None
    mean, square = fmean(gaps), fmean(gap * gap for gap in gaps)
    return _fewest_prompts(len(gaps), lambda n: padded_low_end(n * mean, n * square, n, widest) >= -margin)


def prompts_to_show_mark(share: float, count: int, mark: float) -> int | None:
    """Estimates at how many prompts in all the Wilson interval of this share starts at `mark` or above."""

    def reached(prompts: int) -> bool:
        interval = wilson_interval(share * prompts, prompts)
        return interval is not None and interval[0] >= mark

    return _fewest_prompts(count, reached) if share > mark else None


def _fewest_prompts(asked: int, suffice: Callable[[int], bool]) -> int | None:
    """Returns the first number above `asked` that suffices, or None where no sensible number does."""
    fewest = bisect_left(range(_MOST_PROMPTS + 1), True, lo=asked + 1, key=suffice)
    return _up_to_two_figures(fewest) if fewest <= _MOST_PROMPTS else None


def _up_to_two_figures(number: int) -> int:
    step = 10 ** max(0, len(str(number)) - 2)
    return int(math.ceil(number / step) * step)
