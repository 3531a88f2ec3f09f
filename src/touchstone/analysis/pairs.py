"""The per-prompt tests."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from touchstone.analysis.scores import Basis
from touchstone.stats import ALPHA, Interval, difference_interval, holm, prompts_needed, sign_flip_p

ByPrompt = Mapping[str, float]
WIDEST_DIFFERENCE: dict[Basis, float] = {"judge": 4, "checks": 100}


@dataclass(frozen=True, slots=True)
class Tally:
    wins: int
    ties: int
    losses: int

    @classmethod
    def of(cls, gaps: Sequence[float]) -> "Tally":
        wins, losses = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
        return cls(wins, len(gaps) - wins - losses, losses)


def differences(a: ByPrompt, b: ByPrompt) -> dict[str, float]:
    return {prompt_id: value - b[prompt_id] for prompt_id, value in a.items() if prompt_id in b}


@dataclass(frozen=True, eq=False)
class Pair:
    """A against B over the prompts that both have a value for. Of many pairs, most only lend their p."""

    a: str
    b: str
    p: float
    p_holm: float
    basis: Basis
    _values: Mapping[str, ByPrompt] = field(repr=False)
    _categories: Mapping[str, str] = field(repr=False)

    @cached_property
    def gaps(self) -> dict[str, float]:
        """A − B, by prompt."""
        return differences(self._values[self.a], self._values[self.b])

    @cached_property
    def diff(self) -> float:
        return round(fmean(self.gaps.values()), 9) + 0.0

    @cached_property
    def ci(self) -> Interval:
        return difference_interval(list(self.gaps.values()), WIDEST_DIFFERENCE[self.basis])

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(list(self.gaps.values()))

    @cached_property
    def by_category(self) -> dict[str, Tally]:
        grouped = defaultdict(list)
        for prompt_id, gap in self.gaps.items():
            grouped[self._categories.get(prompt_id, "")].append(gap)
        return {category: Tally.of(gaps) for category, gaps in grouped.items()}

    @cached_property
    def prompts_needed(self) -> int | None:
        return prompts_needed(list(self.gaps.values()))

    @property
    def distinguishable(self) -> bool:
        return self.p_holm < ALPHA

    @property
    def interval_misleads(self) -> bool:
        """The interval excludes zero, though the test, which decides, cannot tell the two apart."""
        return not self.distinguishable and (self.ci[0] > 0 or self.ci[1] < 0)

    @property
    def prompts(self) -> int:
        return len(self.gaps)

    def lead_of(self, label: str) -> float:
        return self.diff if label == self.a else -self.diff

    def most_behind(self, label: str) -> float:
        """The interval's far end, against this one. Negative where it is ahead even there."""
        return -self.ci[0] if label == self.a else self.ci[1]


def run_paired_tests(
    matches: Sequence[tuple[str, str]],
    values: Mapping[str, ByPrompt],
    basis: Basis,
    categories: Mapping[str, str],
) -> list[Pair]:
    """Holm-corrected over these matches. One with no prompt in common is left out."""
    p_values = {
        (a, b): sign_flip_p(list(gaps.values()))
        for a, b in matches
        if (gaps := differences(values[a], values[b]))
    }
    return [
        Pair(a, b, p, p_holm, basis, values, categories)
        for ((a, b), p), p_holm in zip(p_values.items(), holm(list(p_values.values())), strict=True)
    ]


def find_pair(pairs: Sequence[Pair], a: str, b: str) -> Pair | None:
    return next((pair for pair in pairs if {pair.a, pair.b} == {a, b}), None)
