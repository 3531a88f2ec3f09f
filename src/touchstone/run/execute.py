"""The loop of an eval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from touchstone.bundle import BundleWriter, Manifest, planned_keys
from touchstone.bundle.reader import answer_states
from touchstone.errors import WorkFailed
from touchstone.i18n import Message
from touchstone.machine import Sampler
from touchstone.pack import Pack
from touchstone.progress import Progress
from touchstone.records import AnswerKey
from touchstone.run.contenders import loaded_in_turn
from touchstone.run.plan import messages_for, sampling_for
from touchstone.run.session import ModelSession, Target

MOST_FAILURES_IN_A_ROW = 5


@dataclass
class Evaluation:
    manifest: Manifest
    pack: Pack
    writer: BundleWriter
    progress: Progress
    machine: str | None  # the manifest's, unless the run goes on elsewhere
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
        wanted = sum(map(len, pending.values()))
        planned = sum(1 for _ in planned_keys(self.manifest, self.pack))
        with Sampler(self.writer.append) as sampler:
            sessions = loaded_in_turn(
                self.manifest, targets, self.writer, sampler, self.progress, free_the_last=judge_follows
            )
            for session in sessions:
                if session.refusal and not self._asked:
                    raise session.refusal
                label = session.entry.label
                done = planned - wanted + self._asked
                self.progress.stage("answering", Message("run.answering", model=label), planned, done)
                self._ask_all(session, pending[label])
        if not self._failed:
            return None
        key = "run.stopped_early" if self._asked < wanted else "run.some_failed"
        return WorkFailed(
            key, n=self._failed, total=self._asked, left=wanted - self._asked, detail=self._last_error
        )

    def _ask_all(self, session: ModelSession, keys: Sequence[AnswerKey]) -> None:
        self._recall_earlier_prompts(session, keys)
        in_a_row = 0
        for key in keys:
            row = session.ask(
                key, messages_for(self.pack, key), sampling_for(self.manifest, session.entry, self.pack, key)
            )
            row.machine, row.category = self.machine, self.pack.category_of[key.prompt_id].id
            self.writer.append(row)
            self._asked += 1
            self.progress.advance()
            if row.ok:
                in_a_row = 0
                continue
            self._failed, self._last_error = self._failed + 1, row.error
            in_a_row += row.error_kind != "context"  # a prompt that is too long says nothing about the next
            if row.error_kind == "wrong_model" or in_a_row >= MOST_FAILURES_IN_A_ROW:
                self.progress.note(Message("run.giving_up", model=key.model, detail=row.error))
                return

    def _recall_earlier_prompts(self, session: ModelSession, pending: Sequence[AnswerKey]) -> None:
        """The server's cache may hold what was asked before a resume, or under another label."""
        if session.was_loaded is False:
            return
        entry, asked = session.entry, answer_states(self.writer.path)
        labels = {m.label for m in self.manifest.models if (m.id, m.base_url) == (entry.id, entry.base_url)}
        earlier = [k for k in planned_keys(self.manifest, self.pack) if k.model in labels and k in asked]
        if earlier:
            earlier.append(pending[0])  # it may have been in flight at a kill
        for key in earlier:
            session.sent.add(messages_for(self.pack, key))
