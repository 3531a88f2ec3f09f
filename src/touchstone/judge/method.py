"""The interface behind which a judge is asked, and what every method of asking shares."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

from touchstone.analysis import Cell, Result
from touchstone.analysis.answer_kinds import Kinds
from touchstone.analysis.fingerprints import report_fingerprint
from touchstone.analysis.judge_identity import redo_began
from touchstone.analysis.trust import JudgeCheck
from touchstone.bundle import Bundle
from touchstone.i18n import Message
from touchstone.judge.client import JudgeClient, JudgeReading
from touchstone.judge.probes import ProbeCase
from touchstone.pack import Pack, Prompt
from touchstone.progress import Progress
from touchstone.records import AnswerKey, Judgement, Method, ModelReport, ProbeCall


@dataclass(frozen=True, slots=True)
class Case:
    """What a judge is shown of one answer. It never holds the reasoning or the model's name."""

    prompt: Prompt
    answer: str
    system_prompt: str | None = None
    cut_off: bool = False

    @property
    def earlier_turns(self) -> str:
        return "\n".join(f"{turn['role']}: {turn['content']}" for turn in self.prompt.turns[:-1])

    @property
    def setting(self) -> dict[str, str]:
        """What came with the task besides its text, under a heading each."""
        prompt, wanted = self.prompt, self.prompt.response_format
        parts = {
            "Tools on offer": "; ".join(
                f"{t.name} ({t.description})".removesuffix(" ()") for t in prompt.tools
            ),
            "Tool calls made before the response, with their results": prompt.calls_so_far,
            "Images": f"{len(prompt.images)}, which you cannot see" if prompt.images else "",
            "Required format": "JSON" if wanted == "json" else json.dumps(wanted) if wanted else "",
        }
        return {heading: text for heading, text in parts.items() if text}


@dataclass(frozen=True)
class Assignment:
    """A judge at work on one bundle."""

    bundle: Bundle
    judge: str  # as its rows name it
    check: JudgeCheck | None

    @cached_property
    def _redo_began(self) -> float:
        return redo_began(self.bundle, self.judge) or 0

    def could_count(self, kinds: Kinds) -> bool:
        """Whether an answer of these kinds is worth a call."""
        return not (self.check and (self.check.rating == "unusable" or self.check.lacks(kinds)))

    def keeps(self, row: Judgement | ModelReport) -> bool:
        """A row from before the last `--redo` is to be replaced."""
        return (row.ts or 0) >= self._redo_began

    def exchange_text(self, key: AnswerKey) -> str:
        """Reads all that followed a prompt: the answer, any tool calls and their results, and later turns."""
        response = self.bundle.full_response(key)
        steps = response.transcript if response else ()
        if len(steps) == 1 and not steps[0].tool_calls:
            return steps[0].text
        lines = []
        for step in steps:
            lines += [f"user: {step.follow_up}"] if step.follow_up else []
            lines += [f"assistant: {step.text}"] if step.text.strip() else []
            for call in step.tool_calls:
                lines.append(f"assistant calls {call.name}({call.arguments_text})")
                lines += [] if call.result is None else [f"tool {call.name} returns: {call.result}"]
        return "\n".join(lines)

    def begin_reports(self, progress: Progress, steps: int) -> None:
        progress.stage("reporting", Message("judge.reporting", judge=self.judge), steps)


class JudgeMethod(ABC):
    """One way of asking one judge about one pack. The job and the check know a method by this alone.

    `judge` and `answer_probe` get a row that says what it is about, and return it filled in. Several such
    calls may run at once.
    """

    name: ClassVar[Method]
    probe_frame_tokens: ClassVar[int]  # what a probe's request holds besides its anchor, padding included
    scores_probes_singly: ClassVar[bool]  # False where a probe's score moves until the whole check is in

    def __init__(self, pack: Pack, loaded_client: Callable[[], JudgeClient]) -> None:
        self.pack = pack
        self._loaded_client = loaded_client

    @property
    def client(self) -> JudgeClient:
        """The first use loads the judge, so work that asks it nothing never does."""
        return self._loaded_client()

    @abstractmethod
    def wording(self) -> list[str]:
        """Returns the text that is the same in every request. A kept check is void once it changes."""

    @abstractmethod
    def answer_probe(self, probe: ProbeCase, row: ProbeCall) -> tuple[ProbeCall, str | None]:
        """Returns the row, and the reason if it has no judgement."""

    def wants(self, assignment: Assignment, standing: Judgement | None) -> bool:
        """Whether an answer is to be judged now. `standing` is its judgement, if it has one in force."""
        return standing is None

    @abstractmethod
    def judge(self, assignment: Assignment, case: Case, row: Judgement) -> Judgement:
        """Scores one answer, or says in the row why that failed."""

    def reports(
        self, assignment: Assignment, result: Result, passes: Sequence[tuple[Cell, int]], progress: Progress
    ) -> Iterable[ModelReport]:
        """Reports on each cell for the numbered pass. It begins the stage, and the caller counts its rows."""
        return ()

    def blank_report(self, assignment: Assignment, cell: Cell, pass_index: int) -> ModelReport:
        return ModelReport(
            judge=assignment.judge,
            method=self.name,
            shown_sha256=report_fingerprint(self.pack, cell.answers),
            model=cell.model,
            variant=cell.variant,
            pass_index=pass_index,
        )


def unscored(row: Judgement, reading: JudgeReading[Any]) -> Judgement:
    return replace(reading.written_into(row), unscored=True, unscored_reason=reading.reason)


def unused_mark(text: str) -> str:
    """Returns digits that the text cannot contain, since they are made from its hash."""
    digits = str(int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()))
    return next(digits[:size] for size in range(3, len(digits)) if digits[:size] not in text)
