"""What several runs did alike, and so can be compared on: their prompts, their checks and their judge."""

from collections.abc import Sequence

from touchstone.analysis.fingerprints import rubric_fingerprint
from touchstone.analysis.judge_identity import differences, identity_of
from touchstone.analysis.result import Result


def shared_prompts(results: Sequence[Result]) -> list[str]:
    """The ids of the prompts that all these runs asked and checked alike."""
    if len(results) < 2:
        return [id_ for result in results for id_ in result.prompt_ids]
    first, *others = (result.prompt_identities for result in results)
    unlike = checked_unlike(results)
    alike = (id_ for id_, identity in first.items() if all(other.get(id_) == identity for other in others))
    return [id_ for id_ in alike if id_ not in unlike]


def checked_unlike(results: Sequence[Result]) -> set[str]:
    """The prompts where functions judged one text differently, as after an edit to what they import."""
    first: dict[tuple[str, str], list[float]] = {}
    each = (found for result in results for found in result.function_results.items())
    return {text[0] for text, values in each if first.setdefault(text, values) != values}


def scored_alike(one: Result, other: Result) -> bool:
    """Whether both runs were scored by the same usable judge, under the same rubric."""
    if not (one.judge and other.judge and one.judge_usable and other.judge_usable):
        return False
    rubrics = {rubric_fingerprint(r.pack) if r.pack else r.pack_content for r in (one, other)}
    return len(rubrics) == 1 and not differences(
        identity_of(one.bundle, one.judge), identity_of(other.bundle, other.judge)
    )
