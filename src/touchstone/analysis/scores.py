"""What a set of answers adds up to. The prompt is the unit, so its repeats are averaged first."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal

from touchstone.analysis.answers import Answer
from touchstone.stats import Interval, score_interval, wilson_interval

# What is tested. Per prompt, "judge" is a score of 1 to 5 and "checks" a percentage.
Basis = Literal["judge", "checks"]

MOST_LACKING_SHARE = 0.1


@dataclass(frozen=True, slots=True)
class Counts:
    """Of answers, so each repeat counts."""

    planned: int
    ok: int
    scored: int
    cut_off: int
    no_answer: int
    missing: int
    checked: int
    checks_passed: int
    overridden: int


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean over prompts, with its 95% interval."""

    value: float
    ci: Interval | None
    prompts: int


def estimate(by_prompt: Collection[float], basis: Basis) -> Estimate | None:
    if not by_prompt:
        return None
    # Rounded so that an exact 90% made of thirds is not just under its pass mark.
    mean = round(fmean(by_prompt), 9)
    if basis == "judge":
        return Estimate(mean, score_interval(list(by_prompt)), len(by_prompt))
    shares = wilson_interval(mean / 100 * len(by_prompt), len(by_prompt))
    return Estimate(mean, shares and (100 * shares[0], 100 * shares[1]), len(by_prompt))


def _prompt_means(values: Iterable[tuple[str, float | None]], scale: float = 1) -> dict[str, float]:
    repeats = defaultdict(list)
    for prompt_id, value in values:
        if value is not None:
            repeats[prompt_id].append(value)
    return {prompt_id: scale * sum(group) / len(group) for prompt_id, group in repeats.items()}


@dataclass(eq=False)
class Scores:
    answers: Sequence[Answer]  # every planned one, asked yet or not
    basis: Basis | None  # None with neither a usable judge nor a check

    @cached_property
    def answers_by_prompt(self) -> dict[str, list[Answer]]:
        grouped = defaultdict(list)
        for answer in self.answers:
            grouped[answer.key.prompt_id].append(answer)
        return dict(grouped)

    @cached_property
    def no_answer_kinds(self) -> Counter[str]:
        return Counter(answer.no_answer for answer in self.answers if answer.no_answer)

    @cached_property
    def missing_reasons(self) -> Counter[str]:
        return Counter(reason for answer in self.answers if (reason := answer.missing))

    @cached_property
    def failure_kinds(self) -> Counter[str]:
        """How many answers failed a check for each named cause, the catalogue's `check.kind_<name>`."""
        results = [answer.checks for answer in self.answers if answer.checks]
        kinds = ({c.kind for c in checks if c.passed is False and c.kind} for checks in results)
        return Counter(kind for found in kinds for kind in sorted(found))

    @cached_property
    def counts(self) -> Counts:
        checks = [answer.checks_passed for answer in self.answers]
        return Counts(
            planned=len(self.answers),
            ok=sum(answer.stored is not None and answer.stored.row.ok for answer in self.answers),
            scored=sum(answer.score is not None for answer in self.answers),
            cut_off=sum(answer.cut_off for answer in self.answers),
            no_answer=self.no_answer_kinds.total(),
            missing=self.missing_reasons.total(),
            checked=len(checks) - checks.count(None),
            checks_passed=checks.count(True),
            overridden=sum(answer.override is not None for answer in self.answers),
        )

    @cached_property
    def prompt_scores(self) -> dict[str, float]:
        return _prompt_means((answer.key.prompt_id, answer.exact_score) for answer in self.answers)

    @cached_property
    def prompt_checks_pct(self) -> dict[str, float]:
        return _prompt_means(((answer.key.prompt_id, answer.checks_passed) for answer in self.answers), 100)

    def by_prompt(self, basis: Basis | None) -> dict[str, float]:
        return {} if basis is None else self.prompt_scores if basis == "judge" else self.prompt_checks_pct

    @cached_property
    def _task(self) -> Estimate | None:
        return estimate(self.prompt_scores.values(), "judge")

    @cached_property
    def _checks(self) -> Estimate | None:
        return estimate(self.prompt_checks_pct.values(), "checks")

    @property
    def tested(self) -> Estimate | None:
        """The task score, or without a usable judge the checks."""
        return None if self.basis is None else self._task if self.basis == "judge" else self._checks

    @property
    def task_score(self) -> float | None:
        return self._task.value if self._task else None

    @property
    def task_score_ci(self) -> Interval | None:
        return self._task.ci if self._task else None

    @property
    def checks_pct(self) -> float | None:
        return self._checks.value if self._checks else None

    @property
    def checks_pct_ci(self) -> Interval | None:
        return self._checks.ci if self._checks else None

    @cached_property
    def lacking_prompts(self) -> list[str]:
        """Those with no result in any repeat."""
        if not self.missing_reasons:
            return []
        return [id_ for id_, repeats in self.answers_by_prompt.items() if all(a.missing for a in repeats)]

    def lacks_much_of(self, prompts: Set[str]) -> bool:
        """Where only some prompts are checked, the others cannot make up for checked ones that lack."""
        if not (lacking := set(self.lacking_prompts)):
            return False
        groups = [prompts]
        if self.basis == "checks":
            groups.append(prompts & {answer.key.prompt_id for answer in self.answers if answer.has_checks})
        return any(len(lacking & group) / len(group) > MOST_LACKING_SHARE for group in groups if group)

    @cached_property
    def partial(self) -> bool:
        return self.lacks_much_of(self.answers_by_prompt.keys())

    @property
    def no_answer_share(self) -> float:
        """Of prompts, from 0 to 1."""
        if not self.no_answer_kinds:
            return 0
        shares = _prompt_means((answer.key.prompt_id, answer.never_answered) for answer in self.answers)
        return round(fmean(shares.values()), 9)
