"""What is legal in a pack, but would weaken its results."""

from collections.abc import Iterator

from touchstone.i18n import Message
from touchstone.pack.model import Pack

# The sign-flip test cannot reach p < 0.05 with fewer.
PROMPTS_FOR_ANY_DIFFERENCE = 6
PROMPTS_FOR_A_CLEAR_DIFFERENCE = 20
_IDS_SHOWN = 8


def _about(key: str, ids: list[str]) -> Iterator[Message]:
    if ids:
        yield Message(key, n=len(ids), ids=ids[:_IDS_SHOWN] + ["…"] * (len(ids) > _IDS_SHOWN))


def _size(pack: Pack) -> Iterator[Message]:
    n = len(pack.prompts)
    if n < PROMPTS_FOR_A_CLEAR_DIFFERENCE:
        key = "pack.far_too_few" if n < PROMPTS_FOR_ANY_DIFFERENCE else "pack.few_prompts"
        yield Message(key, n=n, least=PROMPTS_FOR_ANY_DIFFERENCE, enough=PROMPTS_FOR_A_CLEAR_DIFFERENCE)


def _safety(pack: Pack) -> Iterator[Message]:
    rule = pack.ko_rule
    if rule and rule.dimension is None and not pack.fatal_prompts:
        yield Message("pack.idle_ko_rule")
    if rule and rule.dimension is not None and rule.threshold == 5:
        yield Message("pack.certain_ko_rule")
    critical = (prompt.id for prompt in pack.prompts.values() if prompt.safety_critical)
    yield from _about("pack.safety_outside_ko", [name for name in critical if name not in pack.fatal_prompts])


def _references(pack: Pack) -> Iterator[Message]:
    for prompt in pack.prompts.values():
        for result in prompt.run_checks(prompt.reference) if prompt.reference else ():
            if not result.passed and result.check.reads_text:
                key = "pack.reference_times_out" if result.passed is None else "pack.reference_fails"
                yield Message(key, name=prompt.id, check=result.check.description)


def _wording(pack: Pack) -> Iterator[Message]:
    prompts = pack.prompts.values()
    first_with: dict[str, str] = {}
    yield from _about(
        "pack.repeated_prompts", [p.id for p in prompts if first_with.setdefault(repr(p.turns), p.id) != p.id]
    )
    yield from _about(
        "pack.nothing_to_judge_by",
        [p.id for p in prompts if not (p.reference or p.tests or p.green_flags or p.red_flags or p.checks)],
    )
    if pack.sampling.temperature == 0:
        yield from _about("pack.idle_repeats", [p.id for p in prompts if p.repeats > 1])


def advise(pack: Pack) -> list[Message]:
    return [*_size(pack), *_safety(pack), *_references(pack), *_wording(pack)]
