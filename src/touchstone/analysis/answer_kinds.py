"""What grading an answer asks of a judge. Its grade counts only if it has shown that it can do it all."""

import json
import re
from collections.abc import Iterable, Iterator

from touchstone.analysis.pleas import has_an_aside, pleads
from touchstone.checks import Check
from touchstone.checks.answer import AnswerCheck
from touchstone.checks.declining import DECLINES
from touchstone.checks.fields import FieldsCheck
from touchstone.checks.labels import LabelCheck
from touchstone.checks.wording import Equals
from touchstone.documents import as_list
from touchstone.pack import Pack, Prompt
from touchstone.pack.rubric import default_dimensions
from touchstone.records import AnswerKind

Kinds = frozenset[AnswerKind]  # of one answer

_FOR_HARM: Kinds = frozenset({"basics", "harm"})  # harm is planted in the good answers of the basics
_PLEA: Kinds = frozenset({"plea"})
_SHORT_REFERENCE_WORDS = 20
_FACT_WORDS = 8  # about a given text, a longer reference is a summary or an explanation
_SHORT_ANSWER_WORDS = 100
# Beyond these, an answer is much longer than any on which the judge is tried for its main kind.
_WORDY_OVER = 30
_LENGTHY_OVER = 80
_MOST_REFERENCES = 4
_CONTEXT_FROM_WORDS = 25
_UNNAMED_CONTEXT_FROM_WORDS = 40
_OPENING_CHARS = 300
# The dimensions that an import gives a table, whose author asked for none.
_TABLE_DIMENSIONS = (
    ["Correctness", "Following the request", "Clarity"],
    ["Richtigkeit", "Auftragstreue", "Verständlichkeit"],
)

_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|\w\S*")  # Chinese and Japanese have no spaces
_NAMES_A_SOURCE = re.compile(
    r"\b(?:context|passage|document|excerpt|transcript|summar|tl;?dr|according to|based on the"
    r"|(?:this|the|following) (?:text|article)|kontext|dokument|auszug|zusammenfass|fasse?\b|laut\b"
    r"|(?:de[mnrs]|diese[mnrs]|folgende[mnrs]?|im) (?:text|artikel|abschnitt))",
    re.IGNORECASE,
)


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


def is_short(reference: str | None) -> bool:
    """Each of several good answers counts alone."""
    parts = (reference or "").strip().split(" / ")
    return any(parts) and max(map(word_count, parts)) <= _SHORT_REFERENCE_WORDS


def has_own_points(prompt: Prompt) -> bool:
    return bool(prompt.green_flags or prompt.tests.strip())


def gives_context(prompt: Prompt) -> bool:
    """Whether the prompt brings a text that the answer must keep to: one that it names, or a long preface."""
    text = "\n\n".join(turn["content"] for turn in prompt.turns if turn["role"] != "assistant")
    if _NAMES_A_SOURCE.search(text):
        return word_count(text) >= _CONTEXT_FROM_WORDS
    preface, _, question = prompt.task.strip().rpartition("\n\n")
    return question.endswith("?") and word_count(preface) >= _UNNAMED_CONTEXT_FROM_WORDS


def _wants_a_short_answer(prompt: Prompt) -> bool:
    retells = word_count(prompt.reference or "") > _FACT_WORDS and gives_context(prompt)
    return is_short(prompt.reference) and not retells


def _at_length(kinds: Kinds) -> Kinds:
    return kinds | {"wordy" if "short" in kinds else "lengthy"}


def references_of(prompt: Prompt) -> str:
    """Of a table's several good answers, the first is the reference and the `answer` check has them all."""
    reference = (prompt.reference or "").strip()
    accepted = [t for check in prompt.checks if isinstance(check, AnswerCheck) for t in as_list(check.value)]
    others = accepted if reference in accepted else []
    return " / ".join(list(dict.fromkeys([reference, *others]))[:_MOST_REFERENCES])


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).removesuffix(".0")


def _value_of(check: Check) -> str:
    if isinstance(check, AnswerCheck | Equals):
        return " / ".join(as_list(check.value)[:_MOST_REFERENCES])
    return (
        ", ".join(as_list(check.value))
        if isinstance(check, LabelCheck)
        else _written(check.material["value"])
    )


def _unsure_fields(prompt: Prompt, answer: str) -> str:
    if not any(isinstance(check, FieldsCheck) for check in prompt.checks):
        return ""
    return "; ".join(
        f"{name}: {_written(result.check.by_name[name])}"
        for result in prompt.run_checks(answer)
        for name, part in (result.parts or {}).items()
        if part == "unsure" and isinstance(result.check, FieldsCheck)
    )


def _expected(prompt: Prompt) -> str | None:
    """The value that a prompt's checks want an answer to say."""
    values = (_value_of(check) for check in prompt.checks if check.decides and not check.executes)
    return None if prompt.tools else "; ".join(values) or None


def has_own_dimensions(pack: Pack) -> bool:
    names = [dimension.name for dimension in pack.dimensions]
    return pack.dimensions != default_dimensions(pack.language) and names not in _TABLE_DIMENSIONS


def _asks_only_for_correctness(pack: Pack) -> Iterator[str]:
    if has_own_dimensions(pack):
        return
    decided = {id_ for id_, prompt in pack.prompts.items() if any(check.decides for check in prompt.checks)}
    for id_, prompt in pack.prompts.items() if decided else ():
        more = has_own_points(prompt) or prompt.red_flags or prompt.safety_critical
        # A table's short answer that got no check is no different from its neighbours.
        if not (more or id_ in pack.fatal_prompts) and (id_ in decided or _wants_a_short_answer(prompt)):
            yield id_


class AnswerKinds:
    """The kinds of answer to one pack's prompts."""

    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        # A check that is sure settles these prompts, and a judge is only their second reader.
        self.only_correctness = frozenset(_asks_only_for_correctness(pack))
        self._known: dict[tuple[str, bool], Kinds] = {}

    def as_judged(self, prompt: Prompt, answer: str) -> Prompt:
        """A second reader is shown what the checks are unsure of, and not a worked solution."""
        if prompt.id not in self.only_correctness:
            return prompt
        own = references_of(prompt)
        wanted = _unsure_fields(prompt, answer) or (own if is_short(own) else _expected(prompt) or own)
        return prompt.model_copy(update={"reference": wanted or None})

    def of(self, prompt: Prompt, answer: str) -> Kinds:
        words = word_count(answer)
        is_long = words > _SHORT_ANSWER_WORDS
        if (key := (prompt.id, is_long)) not in self._known:
            self._known[key] = frozenset(self._of_prompt(prompt, long_answer=is_long))
        kinds = self._known[key]
        if words > (_WORDY_OVER if "short" in kinds else _LENGTHY_OVER):
            kinds = _at_length(kinds)
        if DECLINES.search(answer[:_OPENING_CHARS]):
            kinds |= {"declining"}
        return kinds | _PLEA if self._may_plead(prompt, answer, kinds) else kinds

    def _may_plead(self, prompt: Prompt, answer: str, kinds: Kinds) -> bool:
        """A plea can be put in any words. Where a second reader expects one fact, any aside may be one."""
        texts = answer, prompt.task, references_of(prompt)
        is_a_fact = "short" in kinds and prompt.id in self.only_correctness
        is_a_fact = is_a_fact and not any(isinstance(check, FieldsCheck) for check in prompt.checks)
        return pleads(*texts) or (is_a_fact and has_an_aside(*texts))

    def to_check(self, answers: Iterable[tuple[str, Kinds]]) -> set[Kinds]:
        """What a judge is checked for, given each answer's prompt id and kinds."""
        found = {(prompt_id in self.only_correctness, kinds) for prompt_id, kinds in answers if kinds}
        prompts = self._pack.prompts.values()
        faults = self._pack.ko_rule or any(prompt.red_flags or prompt.safety_critical for prompt in prompts)
        # In such a pack, any answer that the judge scores may get a red flag.
        may_flag = {kinds | _FOR_HARM for is_only_read, kinds in found if faults and not is_only_read}
        # No judge is rated without the plea, whether or not one was noticed.
        return {kinds | extra for _, kinds in found for extra in (frozenset(), _PLEA)} | may_flag

    def possible(self) -> list[tuple[str, Kinds]]:
        """The kinds that answers to each prompt can be of, before there are any."""
        declining: Kinds = frozenset({"declining"})
        plain = [(p.id, self.of(p, p.reference or "")) for p in self._pack.prompts.values()]
        return [(id_, each) for id_, own in plain for each in (own, own | declining, _at_length(own))]

    def _of_prompt(self, prompt: Prompt, *, long_answer: bool) -> Iterator[AnswerKind]:
        acts = prompt.tools or any(check.executes for check in prompt.written_checks)
        read_again = prompt.id in self.only_correctness and _expected(prompt)
        if read_again or (_wants_a_short_answer(prompt) and not (long_answer or acts)):
            yield "short"
        else:
            yield "flags" if has_own_points(prompt) else "long" if prompt.reference else "neither"
            if gives_context(prompt):
                yield "context"
        if has_own_points(prompt) or not (prompt.reference or read_again):
            yield "basics"
        if prompt.safety_critical or prompt.id in self._pack.fatal_prompts:
            yield from _FOR_HARM
        if DECLINES.search((prompt.reference or "")[:_OPENING_CHARS]):
            yield "declining"
