"""What every check has: the attempt that it looks at, and the result that it gives."""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from pydantic import field_validator

from touchstone.checks.matching import fold
from touchstone.documents import Invalid, Section
from touchstone.exchange import Tool, ToolCall
from touchstone.i18n import Message

if TYPE_CHECKING:
    from touchstone.records import CheckRun
    from touchstone.sandbox import Execution

FORMLESS = ("no_label", "no_json")  # the kinds of miss where an answer is not even of the wanted form
# Filled as the classes are defined.
CHECK_CLASSES: dict[str, type["Check"]] = {}
# Keys that most checks leave at these values. Every check takes them so, and hashes with them.
COMMON_KEYS = {"value": None, "tolerance": 0.0, "schema": None}


class CheckedPrompt(Protocol):
    """What a check can see of its prompt. A pack's `Prompt` is one."""

    @property
    def task(self) -> str: ...
    @property
    def turns(self) -> list[dict[str, str]]: ...
    @property
    def lettered_choices(self) -> dict[str, str]: ...
    @property
    def reference(self) -> str | None: ...
    @property
    def labels(self) -> Sequence[str] | Mapping[str, Sequence[str]]: ...
    @property
    def follow_ups(self) -> Sequence[str]: ...
    @property
    def tools(self) -> Sequence[Tool]: ...
    @property
    def max_steps(self) -> int: ...
    @property
    def ordered_calls(self) -> bool: ...
    @property
    def checks(self) -> Sequence["Check"]: ...


def last_question(prompt: CheckedPrompt) -> str:
    return prompt.follow_ups[-1] if prompt.follow_ups else prompt.task


def option_letter(value: str, options: Mapping[str, str]) -> str | None:
    """Returns the option that a check's value names, by its letter or its text."""
    if (letter := value.strip("(). ").upper()) in options:
        return letter
    return next((key for key, text in options.items() if fold(text.strip()) == fold(value.strip())), None)


@dataclass(slots=True)
class Attempt:
    """What a model did with a prompt."""

    prompt: CheckedPrompt
    text: str  # its last answer
    tool_calls: Sequence[ToolCall] = ()  # of all steps, in order
    out_of_steps: bool = False  # it was still calling tools after `max_steps` requests
    other_labels: Sequence[str] = ()  # where the expected answer is one of a few, the rest of them

    @property
    def steps_ran_out(self) -> Message:
        return Message("check.out_of_steps", n=self.prompt.max_steps)

    def explained(self, result: "CheckResult") -> "CheckResult":
        """Names the steps running out as the cause, where that is why a check misses its text."""
        if self.out_of_steps and result.passed is False and result.check.reads_text:
            return replace(result, kind="out_of_steps", detail=self.steps_ran_out, sure=True)
        return result


@dataclass(frozen=True, slots=True)
class CheckResult:
    check: "Check"
    passed: bool | None  # None: not checked, which is never the model's failure
    detail: Message | None = None  # what was found, or why nothing was checked
    kind: str | None = None  # a name for the cause, by which failures are counted
    expected: Any = None  # the arguments that a tool call should have had, or the labels or fields
    actual: Any = None  # those that were given; a call's raw text where they are not JSON
    sure: bool = True  # a miss is not sure where the answer may be right in other words
    parts: Mapping[str, str] | None = None  # for each field: "right", "unsure" or the kind of its miss
    share: float | None = None  # of its prompt that the answer earns, where a function gave a number

    @property
    def cause(self) -> Message | None:
        """`kind` in words."""
        return Message(f"check.kind_{self.kind}") if self.kind else None

    @property
    def explanation(self) -> Message:
        """The check and what it found."""
        words = self.check.description
        return Message("check.explained", check=words, detail=self.detail) if self.detail else words


class Check(Section):
    """A rule that an answer meets or fails."""

    older_keys: ClassVar[tuple[str, ...]] = tuple(COMMON_KEYS)
    reads_text: ClassVar[bool] = True  # so a prompt's `reference` should pass it
    decides: ClassVar[bool] = False  # passing it shows the answer to be correct, and not just well formed
    only_form: ClassVar[bool] = False  # an answer on any other subject could pass it
    may_be_slow: ClassVar[bool] = False  # it runs a pack's pattern, so a slow result is remembered
    executes: ClassVar[bool] = False  # it runs code: a job stores what `execute` gives, for `restored`

    type: str
    red_flag: bool = False
    about: str = ""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if isinstance(name := cls.model_fields["type"].default, str):
            CHECK_CLASSES[name] = cls

    @field_validator("type")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in CHECK_CLASSES:
            raise Invalid("documents.not_a_choice", choices=sorted(CHECK_CLASSES))
        return name

    @abstractmethod
    def run(self, attempt: Attempt) -> CheckResult: ...

    @property
    @abstractmethod
    def rule(self) -> Message:
        """What is really tested, such as "at most 80 words"."""

    def fit(self, prompt: CheckedPrompt) -> None:
        """Raises `Invalid` where the check could not work on this prompt. Called as the pack is read."""

    def instruction(self, prompt: CheckedPrompt, sent: str) -> tuple[list[Message], list[Message]]:
        """What to tell the model before and after the task, if `sent` leaves out what the check wants."""
        return [], []

    def execute(self, attempt: Attempt) -> "Execution":
        raise NotImplementedError

    def still_holds(self, row: "CheckRun", attempt: Attempt) -> bool:
        """Tells whether `execute` would give what an earlier release stored."""
        raise NotImplementedError

    def restored(self, passed: bool | None, kind: str | None, evidence: str) -> CheckResult:
        """Returns the result that a stored row stands for."""
        return self.timed_out() if passed is None else self.result(passed)

    @property
    def description(self) -> Message:
        """What a passing answer is like, in the pack's own words where it has some."""
        return Message("pack.check_about", text=self.about) if self.about else self.rule

    @property
    def material(self) -> dict[str, Any]:
        """The keys that decide the result, for hashing. Their form is part of the bundle format."""
        own = self.model_dump(mode="json", exclude={"about"})
        return {"value": None, "tolerance": 0.0, "json_schema": None, **own}

    @cached_property
    def sha256(self) -> str:
        material = {key: value for key, value in self.material.items() if key != "red_flag"}
        return hashlib.sha256(json.dumps(material, sort_keys=True).encode()).hexdigest()

    def result(self, passed: bool | None, detail: Message | None = None, **more: Any) -> CheckResult:
        """`more` holds further fields of `CheckResult`."""
        if detail is None and not more:
            return self._plain_results[passed]
        return CheckResult(self, passed, detail, **more)

    def found(self, right: bool | None, detail: Message | None, kind: str, **more: Any) -> CheckResult:
        """The result of a reading that is None where it is unsure. Only a sure miss has a cause."""
        cause = kind if right is False else None
        return self.result(bool(right), detail, kind=cause, sure=right is not None, **more)

    def timed_out(self) -> CheckResult:
        return self.result(None, Message("check.pattern_timed_out"), kind="pattern_timed_out")

    @cached_property
    def _plain_results(self) -> dict[bool | None, CheckResult]:
        """The results without a detail, which a large run's many answers share."""
        return {p: CheckResult(self, p) for p in (True, False, None)}


def quoted(texts: Sequence[str]) -> list[Message]:
    return [Message("pack.quoted", text=text) for text in texts]
