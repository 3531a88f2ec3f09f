"""What a run's prompts expect, and what giving the commonest of those answers to all of them would score."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from touchstone.analysis.check_grader import expected_values
from touchstone.analysis.label_scores import expected_labels
from touchstone.pack import Pack


@dataclass(frozen=True)
class ExpectedAnswers:
    pack: Pack | None
    prompt_ids: Sequence[str]

    @cached_property
    def _labels(self) -> dict[str, frozenset[str]]:
        prompts = self.pack.prompts if self.pack else {}
        return {id_: labels for id_ in self.prompt_ids if (labels := expected_labels(prompts.get(id_)))}

    @cached_property
    def passed_by_constant(self) -> list[bool]:
        """For each prompt, whether the commonest answer passes it. Empty where that is no strategy."""
        expected = expected_values(self.pack) if self.pack else {}
        expected |= {id_: ", ".join(sorted(own)).casefold() for id_, own in self._labels.items()}
        counts = Counter(expected[id_] for id_ in self.prompt_ids if id_ in expected)
        # One value for all prompts is a condition and no label, and a value that occurs once is no strategy.
        if len(counts) < 2 or max(counts.values()) < 2:
            return []
        commonest, _ = counts.most_common(1)[0]
        return [expected.get(id_) == commonest for id_ in self.prompt_ids]

    @cached_property
    def constant_pct(self) -> float:
        passed = self.passed_by_constant
        return round(100 * sum(passed) / len(passed), 9) if passed else 0

    @cached_property
    def label_baseline(self) -> tuple[list[str], float]:
        """The commonest expected label or set, and its share of the prompts that expect one."""
        labels, n = Counter(self._labels.values()).most_common(1)[0]
        return sorted(labels), round(100 * n / len(self._labels), 9)
