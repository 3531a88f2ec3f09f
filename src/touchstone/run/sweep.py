"""The loop of a sweep: each workload in turn, from the lightest to the heaviest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from touchstone.bundle import BundleWriter, Manifest
from touchstone.bundle.sweep_plan import Workload
from touchstone.endpoint.in_flight import side_by_side
from touchstone.errors import WorkFailed
from touchstone.exchange import ChatMessage, ChatRequest
from touchstone.i18n import Message
from touchstone.machine import Sampler
from touchstone.progress import Progress
from touchstone.records import AnswerKey, EvalResponse
from touchstone.run.execute import MOST_FAILURES_IN_A_ROW
from touchstone.run.filler import TokenScale, fresh_prompt
from touchstone.run.session import ModelSession, Target, loaded_in_turn

ANSWER_TOKENS = 64
_FILLABLE_SHARE = 0.98  # of the context, since a prompt's count is only known afterwards
_CUT_BELOW_SHARE = 0.9
_SCATTER_TOKENS = 32  # a short prompt's count varies by more than a tenth
_WARM_UP_WORDS = (100, 250)

Pending = Mapping[Workload, Sequence[AnswerKey]]


class _Prober:
    """Asks one model prompts of a given length."""

    def __init__(self, session: ModelSession, manifest: Manifest) -> None:
        self._session = session
        self._scale = TokenScale()
        sampling = manifest.sampling | session.entry.sampling | {"max_tokens": ANSWER_TOKENS}
        self._sampling = {name: value for name, value in sampling.items() if value is not None}

    def warm_up(self, key: AnswerKey, length: int) -> None:
        """Two requests that are not stored. Their counts are the first two points of the scale."""
        fewest, most = _WARM_UP_WORDS
        for words, cap in ((0, {"max_tokens": 1}), (max(fewest, min(most, length // 2)), {})):
            self._scale.learn(words, self._session.answer(key, self._request(words, cap)).prompt_tokens)

    def rows(self, keys: Iterator[AnswerKey], workload: Workload) -> Iterator[EvalResponse]:
        """As they finish, with the workload's number of requests in flight."""
        tokens, users = workload.length, workload.users or 1
        if context := self._session.facts.context_tokens:  # leave room for the answer
            tokens = min(tokens, int(context * _FILLABLE_SHARE) - ANSWER_TOKENS)

        def ask(key: AnswerKey) -> tuple[int, EvalResponse]:
            words = self._scale.words_for(tokens)
            return words, self._session.answer(key, self._request(words, {}), users)

        for words, row in side_by_side(keys, ask, users):
            expected, counted = self._scale.tokens_in(words), row.prompt_tokens
            too_few = bool(expected and counted and counted < _CUT_BELOW_SHARE * expected - _SCATTER_TOKENS)
            if row.ok and (too_few or "prompt_cut" in row.warnings):
                row.ok, row.error_kind = False, "context"
                row.error = f"the server cut a prompt of about {tokens} tokens to {counted}"
                row.ttft_s = row.first_answer_s = row.e2e_s = row.prefill_tps = row.decode_tps = None
            elif row.ok:
                self._scale.learn(words, counted)
            yield row

    def _request(self, words: int, sampling: Mapping[str, object]) -> ChatRequest:
        return ChatRequest((ChatMessage("user", fresh_prompt(words)),), {**self._sampling, **sampling})


@dataclass
class SweepLoop:
    manifest: Manifest
    writer: BundleWriter
    progress: Progress
    machine: str | None  # the manifest's, unless the sweep goes on elsewhere

    def run(self, pending: Mapping[str, Pending], targets: Mapping[str, Target]) -> WorkFailed | None:
        """Returns what a resume could mend."""
        errors: list[str | None] = []
        with Sampler(self.writer.append) as sampler:
            for session in loaded_in_turn(self.manifest, targets, self.writer, sampler, self.progress):
                if session.refusal and session.entry.label == next(iter(targets)):
                    raise session.refusal
                context, wanted = session.facts.context_tokens, pending[session.entry.label]
                fitting = {
                    load: keys for load, keys in wanted.items() if load.length <= (context or load.length)
                }
                errors += self._measure_model(session, fitting) if fitting else []
        return WorkFailed("sweep.some_failed", n=len(errors), detail=errors[-1]) if errors else None

    def _measure_model(self, session: ModelSession, pending: Pending) -> list[str | None]:
        """Returns the errors that a resume would ask again. Those beside answers under load are findings."""
        prober, errors, breaker = _Prober(session, self.manifest), [], _Breaker()
        first = next(iter(pending))
        prober.warm_up(pending[first][0], first.length)
        for workload, keys in pending.items():
            key = "sweep.asking_users" if workload.users else "sweep.asking"
            label = Message(key, model=session.entry.label, length=workload.length, n=workload.users)
            self.progress.stage("answering", label, len(keys))
            failed, answered = [], False
            for row in prober.rows(takewhile(lambda _: not breaker.tripped_by, keys), workload):
                row.machine = self.machine
                self.writer.append(row)
                self.progress.advance()
                breaker.count(row, workload)
                answered |= row.ok
                failed += [row.error] if not row.ok and row.error_kind != "context" else []
            errors += failed if breaker.tripped_by or not (workload.users and answered) else []
            if last := breaker.tripped_by:
                if last.error_kind != "context":  # in which case every longer prompt is too long as well
                    self.progress.note(Message("run.giving_up", model=last.model, detail=last.error))
                break
        return errors


class _Breaker:
    """Tells when further requests to a model are pointless."""

    def __init__(self) -> None:
        self.tripped_by: EvalResponse | None = None
        self._in_a_row = 0

    def count(self, row: EvalResponse, workload: Workload) -> None:
        users = workload.users or 1
        # A busy server turns requests away, or runs out of the context that its slots share.
        turned_away = users > 1 and row.error_kind in ("http", "stream_error", "context")
        self._in_a_row = 0 if row.ok or turned_away else self._in_a_row + 1
        alone_too_much = users == 1 and row.error_kind in ("context", "deadline", "silent")
        final = alone_too_much or row.error_kind == "wrong_model"
        if final or self._in_a_row >= MOST_FAILURES_IN_A_ROW + users - 1:
            self.tripped_by = self.tripped_by or row
