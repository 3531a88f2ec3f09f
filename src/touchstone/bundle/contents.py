"""A bundle in memory. Long texts stay on disk until they are asked for."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from touchstone.bundle import layout
from touchstone.bundle.log import Damage, parse_row, read_row
from touchstone.bundle.manifest import Manifest
from touchstone.exchange import ToolCall
from touchstone.pack import Pack
from touchstone.records import (
    AnswerKey,
    DriftProbe,
    EvalResponse,
    JudgeEvent,
    ModelLoad,
    ModelReport,
    Override,
    ProbeCall,
    Record,
    ResourceSample,
    Verdict,
)
from touchstone.records.checks import CheckRun

Outcome = Literal["answered", "empty", "reasoning_only", "failed"]


@dataclass(slots=True)
class StoredAnswer:
    row: EvalResponse  # without its texts and steps; of its tool calls, only the names
    offset: int
    outcome: Outcome
    words: int
    sha256: str  # of the outcome and the text
    ends_in_loop: bool = False  # a failed request whose last piece of text repeats itself


@dataclass(slots=True, kw_only=True)
class AnswerContent(Record):
    """The part of an answer's row that checks look at, which is much quicker to read than the whole."""

    response_text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()


@dataclass(slots=True)
class StoredVerdict:
    row: Verdict  # without the request and the raw replies
    offset: int


@dataclass
class Bundle:
    path: Path
    manifest: Manifest
    pack: Pack | None
    pack_is_substitute: bool = False
    imported: bool = False
    running: bool = False
    answers: dict[AnswerKey, StoredAnswer] = field(default_factory=dict)
    verdicts: dict[str, dict[AnswerKey, StoredVerdict]] = field(default_factory=dict)  # by judge
    reports: list[ModelReport] = field(default_factory=list)  # the last of each judge, cell and pass
    replaced_reports: list[ModelReport] = field(default_factory=list)  # oldest first; an undo may need one
    check_runs: dict[tuple[str, str], CheckRun] = field(default_factory=dict)
    overrides: list[Override] = field(default_factory=list)
    ticks: list[ResourceSample] = field(default_factory=list)  # by time
    loads: list[ModelLoad] = field(default_factory=list)
    drift: list[DriftProbe] = field(default_factory=list)
    judge_events: list[JudgeEvent] = field(default_factory=list)
    probe_calls: list[ProbeCall] = field(default_factory=list)
    damage: list[Damage] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.path.name

    def full_response(self, key: AnswerKey) -> EvalResponse | None:
        """With the answer and the reasoning."""
        if (stored := self.answers.get(key)) is None:
            return None
        return read_row(self.path / layout.LOGS[EvalResponse], EvalResponse, stored.offset)

    def contents_of(self, keys: Collection[AnswerKey]) -> Iterator[tuple[AnswerKey, AnswerContent]]:
        """For many stored answers, one at a time."""
        if not keys:
            return
        with (self.path / layout.LOGS[EvalResponse]).open("rb") as file:
            for key in keys:
                file.seek(self.answers[key].offset)
                yield key, parse_row(AnswerContent, file.readline())

    def answer_text(self, key: AnswerKey) -> str:
        response = self.full_response(key)
        return response.response_text if response else ""

    def full_verdict(self, judge: str, key: AnswerKey) -> Verdict | None:
        """With the judge's request and raw reply."""
        if (stored := self.verdicts.get(judge, {}).get(key)) is None:
            return None
        return read_row(self.path / layout.LOGS[Verdict], Verdict, stored.offset)
