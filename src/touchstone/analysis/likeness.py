"""What several runs did alike, and so can be compared on: their prompts, their checks and their judge."""

from collections.abc import Iterator, Sequence

from touchstone.analysis.fingerprints import rubric_fingerprint
from touchstone.analysis.judge_identity import differences, identity_of
from touchstone.analysis.result import Result
from touchstone.checks.function import FunctionCheck

_Text = tuple[str, str]  # a prompt's id, and the hash of an answer to it


def shared_prompts(results: Sequence[Result]) -> list[str]:
    """The ids of the prompts that all these runs asked and checked alike."""
    if len(results) < 2:
        return [id_ for result in results for id_ in result.prompt_ids]
    first, *others = (result.prompt_identities for result in results)
    unlike = checked_unlike(results)
    alike = (id_ for id_, identity in first.items() if all(other.get(id_) == identity for other in others))
    return [id_ for id_ in alike if id_ not in unlike]


def _function_results(result: Result) -> Iterator[tuple[_Text, list[float]]]:
    """What the check functions made of each text, where all decided."""
    for answer in (a for cell in result.cells for a in cell.answers) if result.manifest.checks else ():
        own = [done for done in answer.checks if isinstance(done.check, FunctionCheck)]
        if answer.stored and own and all(done.passed is not None for done in own):
            values = sorted(float(bool(d.passed)) if d.share is None else d.share for d in own)
            yield (answer.key.prompt_id, answer.stored.sha256), values


def checked_unlike(results: Sequence[Result]) -> set[str]:
    """The prompts where functions judged one text differently, as after an edit to what they import."""
    first: dict[_Text, list[float]] = {}
    each = (found for result in results for found in dict(_function_results(result)).items())
    return {text[0] for text, values in each if first.setdefault(text, values) != values}


def scored_alike(one: Result, other: Result) -> bool:
    """Whether both runs were scored by the same usable judge, under the same rubric."""
    if not (one.judge and other.judge and one.judge_usable and other.judge_usable):
        return False
    rubrics = {rubric_fingerprint(r.pack) if r.pack else r.pack_content for r in (one, other)}
    return len(rubrics) == 1 and not differences(
        identity_of(one.bundle, one.judge), identity_of(other.bundle, other.judge)
    )
