"""The per-prompt tests."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from touchstone.analysis.cell import Cell
from touchstone.analysis.compare.model import Basis, Divergence, Pair, Tally
from touchstone.stats import difference_interval, holm, prompts_needed, sign_flip_p

ByPrompt = Mapping[str, float]
WIDEST_DIFFERENCE: dict[Basis, float] = {"judge": 4, "checks": 100}


def prompt_values(cell: Cell, basis: Basis) -> ByPrompt:
    return cell.prompt_scores if basis == "judge" else cell.prompt_checks_pct


def differences(a: ByPrompt, b: ByPrompt) -> dict[str, float]:
    return {prompt_id: value - b[prompt_id] for prompt_id, value in a.items() if prompt_id in b}


def _tally(gaps: Sequence[float]) -> Tally:
    wins, losses = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
    return Tally(wins, len(gaps) - wins - losses, losses)


def run_paired_tests(
    matches: Sequence[tuple[str, str]],
    values: Mapping[str, ByPrompt],
    basis: Basis,
    categories: Mapping[str, str],
) -> list[Pair]:
    """Holm-corrected over these matches. One with no prompt in common is left out."""
    gaps_of = {(a, b): found for a, b in matches if (found := differences(values[a], values[b]))}
    p_values = [sign_flip_p(list(gaps.values())) for gaps in gaps_of.values()]
    pairs = []
    for ((a, b), by_prompt), p, p_holm in zip(gaps_of.items(), p_values, holm(p_values), strict=True):
        gaps, grouped = list(by_prompt.values()), defaultdict(list)
        for prompt_id, gap in by_prompt.items():
            grouped[categories.get(prompt_id, "")].append(gap)
        pairs.append(
            Pair(
                a=a,
                b=b,
                diff=fmean(gaps),
                ci=difference_interval(gaps, WIDEST_DIFFERENCE[basis]),
                p=p,
                p_holm=p_holm,
                tally=_tally(gaps),
                by_category={category: _tally(group) for category, group in grouped.items()},
                prompts_needed=prompts_needed(gaps),
            )
        )
    return pairs


def divergence(prompt_ids: Sequence[str], values: Mapping[str, ByPrompt]) -> list[Divergence]:
    found = []
    for prompt_id in prompt_ids:
        scores = {label: given[prompt_id] for label, given in values.items() if prompt_id in given}
        if len(scores) > 1:
            found.append(Divergence(prompt_id, max(scores.values()) - min(scores.values()), scores))
    return sorted(found, key=lambda entry: -round(entry.delta, 9))
