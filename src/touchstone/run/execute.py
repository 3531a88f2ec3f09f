"""The loop of an eval: each model in turn is asked what it has left, and every row is stored at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from threading import Event

from touchstone.bundle import BundleWriter
from touchstone.endpoint.in_flight import side_by_side
from touchstone.errors import WorkFailed
from touchstone.i18n import Message
from touchstone.machine import Sampler
from touchstone.progress import Progress
from touchstone.records import AnswerKey, EvalResponse
from touchstone.run.drift import Drift
from touchstone.run.plan import Requests, answer_states
from touchstone.run.session import ModelSession, Target, loaded_in_turn
from touchstone.run.unsendable import Unsendable

MOST_FAILURES_IN_A_ROW = 5


@dataclass
class Evaluation:
    requests: Requests
    writer: BundleWriter
    progress: Progress
    machine: str | None  # the manifest's, unless the run goes on elsewhere
    _drift: Drift = field(default_factory=Drift)
    _asked: int = 0
    _failed: int = 0
    _last_error: str | None = None

    def run(
        self,
        pending: Mapping[str, Sequence[AnswerKey]],
        targets: Mapping[str, Target],
        *,
        judge_follows: bool,
    ) -> WorkFailed | None:
        """A model that keeps failing is left for the next one. Returns what a resume could mend."""
        manifest, wanted = self.requests.manifest, sum(map(len, pending.values()))
        planned, sessions = len(self.requests.planned()), {}
        with Sampler(self.writer.append) as sampler:
            for session in loaded_in_turn(
                manifest, targets, self.writer, sampler, self.progress, free_the_last=judge_follows
            ):
                if session.refusal and not self._asked:
                    raise session.refusal
                label, done = session.entry.label, planned - wanted + self._asked
                sessions[label] = session
                self.progress.stage("answering", Message("run.answering", model=label), planned, done)
                self._ask_all(session, pending[label])
            self._drift.measure(sessions, self.requests, self.writer, self.progress)
        if not self._failed:
            return None
        key = "run.stopped_early" if self._asked < wanted else "run.some_failed"
        return WorkFailed(
            key, n=self._failed, total=self._asked, left=wanted - self._asked, detail=self._last_error
        )

    def _ask_all(self, session: ModelSession, keys: Sequence[AnswerKey]) -> None:
        self._recall_earlier_prompts(session, keys)
        width, in_a_row, gave_up = min(self.requests.manifest.concurrency, len(keys)), 0, Event()
        open_keys = takewhile(lambda _: not gave_up.is_set(), keys)
        for row in side_by_side(open_keys, self._asker(session, width), width):
            self._store(row)
            if row.ok or _ran_on(row):
                in_a_row = 0
            elif row.error_kind != "context" and row.error_kind not in Unsendable.KINDS:
                in_a_row += 1  # unlike those, which say nothing about the next prompt
            if not gave_up.is_set() and (
                row.error_kind == "wrong_model" or in_a_row >= MOST_FAILURES_IN_A_ROW
            ):
                self.progress.note(Message("run.giving_up", model=row.model, detail=row.error))
                gave_up.set()

    def _asker(self, session: ModelSession, width: int) -> Callable[[AnswerKey], EvalResponse]:
        unsendable = Unsendable(session)

        def ask(key: AnswerKey) -> EvalResponse:
            request = self.requests.of(key)
            return unsendable.row_for(key, request) or unsendable.learn(
                request, session.answer(key, request, width)
            )

        return ask

    def _store(self, row: EvalResponse) -> None:
        row.machine, row.category = self.machine, self.requests.pack.category_of[row.prompt_id].id
        prompt = self.requests.pack.prompts[row.prompt_id]
        is_whole = row.ending == "answer" and row.finish_reason != "length" and not row.content_empty
        if prompt.response_format and is_whole and prompt.meets_format(row.response_text) is False:
            row.warnings += ("format_unenforced",)
        self.writer.append(row)
        self._drift.note(row)
        self._asked += 1
        if not row.ok:
            self._failed, self._last_error = self._failed + 1, row.error
        self.progress.advance()

    def _recall_earlier_prompts(self, session: ModelSession, pending: Sequence[AnswerKey]) -> None:
        """The server's cache may hold what was asked before a resume, or under another label."""
        if session.was_loaded is False:
            return
        entry, asked, models = session.entry, answer_states(self.writer.path), self.requests.manifest.models
        labels = {m.label for m in models if (m.id, m.base_url) == (entry.id, entry.base_url)}
        earlier = [key for key in self.requests.planned() if key.model in labels and key in asked]
        if earlier:  # those in flight at a kill too
            earlier += pending[: self.requests.manifest.concurrency]
        for key in earlier:
            session.sent.add(self.requests.of(key))


def _ran_on(row: EvalResponse) -> bool:
    """The server was working: it is the model that did not come to an end."""
    return row.error_kind in ("deadline", "loop") and (row.reasoning_chars > 0 or not row.content_empty)
