"""95% intervals."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from statistics import NormalDist, fmean

Interval = tuple[float, float]

Z_95 = NormalDist().inv_cdf(0.975)


def z_after(tries: int) -> float:
    """Each earlier try halves the 2.5% by which an end may miss, so over all tries it stays under 5%."""
    return NormalDist().inv_cdf(1 - 0.025 / 2**tries)


def widened(ci: Interval, ends: Interval, tries: int, whole: Interval) -> Interval:
    """Stretches a 95% interval around these ends to `z_after` so many earlier tries."""
    more = z_after(tries) / Z_95 - 1
    return max(whole[0], ci[0] - more * (ends[0] - ci[0])), min(whole[1], ci[1] + more * (ci[1] - ends[1]))


def _t_mass(angle: float, degrees: int) -> float:
    """P(|T| < sqrt(degrees) * tan(angle)), by the finite series for whole degrees of freedom."""
    cosine, odd = math.cos(angle), degrees % 2
    term, total = (cosine if odd else 1.0), 0.0
    for step in range(odd, degrees - 1, 2):
        total += term
        term *= cosine * cosine * (step + 1) / (step + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if odd else math.sin(angle) * total


@cache
def t_95(degrees: int) -> float:
    """Returns the two-sided 95% point of Student's t."""
    if degrees > 300:  # the expansion in 1/degrees is exact to six places here
        z = Z_95
        return z + (z**3 + z) / (4 * degrees) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees**2)
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if _t_mass(middle, degrees) < 0.95 else (low, middle)
    return math.sqrt(degrees) * math.tan(low)


def sample_deviation(values: Sequence[float]) -> float:
    mean = fmean(values)
    return math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1))


def mean_interval(values: Sequence[float], low: float, high: float) -> Interval:
    """Returns the t interval of at least two values, clipped to what is possible."""
    mean = fmean(values)
    margin = t_95(len(values) - 1) * sample_deviation(values) / math.sqrt(len(values))
    return max(low, mean - margin), min(high, mean + margin)


def score_interval(prompt_means: Sequence[float]) -> Interval | None:
    """Scores crowd at 5, where a plain t interval is far too narrow; one added 1 and 5 mend that."""
    return mean_interval([*prompt_means, 1, 5], 1, 5) if prompt_means else None


def padded_low_end(total: float, squares: float, count: int, widest: float) -> float:
    """Returns the low end for the mean of `count` gaps, from their sum and the sum of their squares.

    The widest win and the widest loss are added, since a sample may well have missed a rare one.
    For gaps between passes and failures this is the interval of Bonett and Price.
    """
    spread = squares + 2 * widest**2 - total**2 / (count + 2)
    return max(-widest, (total - Z_95 * math.sqrt(spread)) / (count + 2))


def difference_interval(gaps: Sequence[float], widest: float, *, differs: bool) -> Interval:
    """Returns an interval of the mean gap that excludes zero just when the sign-flip test `differs`."""
    total, squares, count = math.fsum(gaps), math.fsum(gap * gap for gap in gaps), len(gaps)
    lead = abs(total)
    near, far = padded_low_end(lead, squares, count, widest), -padded_low_end(-lead, squares, count, widest)
    if differs:
        # The test rules out the part of the lead that random signs reach. That is its normal
        # approximation, which can leave nothing where the exact count does; one prompt's share stays.
        beyond_chance = max(lead - Z_95 * math.sqrt(squares), lead / count)
        near = max(near, beyond_chance / count)
    else:
        near = min(near, 0.0)
    return (near, far) if total >= 0 else (-far, 0.0 - near)  # subtracting avoids a negative zero


def wilson_interval(hits: float, total: int) -> Interval | None:
    if not total:
        return None
    share, spread = hits / total, Z_95**2 / total
    margin = Z_95 * math.sqrt(share * (1 - share) / total + spread / (4 * total))
    centre = share + spread / 2
    return max(0.0, (centre - margin) / (1 + spread)), min(1.0, (centre + margin) / (1 + spread))


def percentile(values: Sequence[float], share: float) -> float | None:
    """Interpolates linearly between the two nearest values."""
    if not values:
        return None
    ordered = sorted(values)
    position = share * (len(ordered) - 1)
    below = math.floor(position)
    return ordered[below] + (ordered[math.ceil(position)] - ordered[below]) * (position - below)


@lru_cache(maxsize=256)
def _safe_rank(count: int, share: float) -> int:
    """Returns the highest rank that lies above the true quantile with a chance of at most 2.5%, or 0."""
    tail = 0.0
    for rank in range(count + 1):
        ways = math.lgamma(count + 1) - math.lgamma(rank + 1) - math.lgamma(count - rank + 1)
        tail += math.exp(ways + rank * math.log(share) + (count - rank) * math.log(1 - share))
        if tail > 0.025:
            return rank
    return count


def quantile_interval(values: Sequence[float], share: float = 0.5) -> Interval | None:
    """The ends are order statistics. A median needs 6 values, and a 95th percentile 72."""
    lower, upper = _safe_rank(len(values), share), _safe_rank(len(values), 1 - share)
    if not lower or not upper:
        return None
    ordered = sorted(values)
    return ordered[lower - 1], ordered[-upper]
