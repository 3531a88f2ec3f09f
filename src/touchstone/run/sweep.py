"""The loop of a sweep. Lengths go upwards, since a server keeps the memory that a long prompt took."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from touchstone.bundle import BundleWriter, Manifest
from touchstone.errors import WorkFailed
from touchstone.i18n import Message
from touchstone.machine import Sampler
from touchstone.progress import Progress
from touchstone.records import AnswerKey, EvalResponse
from touchstone.run.contenders import loaded_in_turn
from touchstone.run.execute import MOST_FAILURES_IN_A_ROW
from touchstone.run.filler import TokenScale, fresh_prompt
from touchstone.run.session import ModelSession, Target

ANSWER_TOKENS = 64
_FILLABLE_SHARE = 0.98  # of the context, since a prompt's count is only known afterwards
_CUT_BELOW_SHARE = 0.9
_SCATTER_TOKENS = 32  # a short prompt's count varies by more than a tenth
_WARM_UP_WORDS = (100, 250)


class _Prober:
    """Asks one model prompts of a given length."""

    def __init__(self, session: ModelSession, manifest: Manifest) -> None:
        self._session = session
        self._scale = TokenScale()
        sampling = manifest.sampling | session.entry.sampling | {"max_tokens": ANSWER_TOKENS}
        self._sampling = {name: value for name, value in sampling.items() if value is not None}

    def warm_up(self, first: AnswerKey) -> None:
        """Two requests that are not stored. Their counts are the first two points of the scale."""
        fewest, most = _WARM_UP_WORDS
        for words in (0, max(fewest, min(most, int(first.prompt_id) // 2))):
            sampling = self._sampling if words else self._sampling | {"max_tokens": 1}
            self._scale.learn(words, self._session.ask(first, fresh_prompt(words), sampling).prompt_tokens)

    def ask(self, key: AnswerKey) -> EvalResponse:
        tokens = int(key.prompt_id)
        if context := self._session.facts.context_tokens:  # leave room for the answer
            tokens = min(tokens, int(context * _FILLABLE_SHARE) - ANSWER_TOKENS)
        words = self._scale.words_for(tokens)
        row = self._session.ask(key, fresh_prompt(words), self._sampling)
        expected, counted = self._scale.tokens_in(words), row.prompt_tokens
        too_few = bool(expected and counted and counted < _CUT_BELOW_SHARE * expected - _SCATTER_TOKENS)
        if row.ok and (too_few or "prompt_cut" in row.warnings):
            row.ok, row.error_kind = False, "context"
            row.error = f"the server cut a prompt of about {tokens} tokens to {counted}"
            row.ttft_s = row.first_answer_s = row.e2e_s = row.prefill_tps = row.decode_tps = None
        elif row.ok:
            self._scale.learn(words, counted)
        return row


@dataclass
class Sweeping:
    manifest: Manifest
    writer: BundleWriter
    progress: Progress
    machine: str | None  # the manifest's, unless the sweep goes on elsewhere

    def run(
        self, pending: Mapping[str, Sequence[AnswerKey]], targets: Mapping[str, Target]
    ) -> WorkFailed | None:
        """Returns what a resume could mend."""
        errors: list[str | None] = []
        with Sampler(self.writer.append) as sampler:
            for session in loaded_in_turn(self.manifest, targets, self.writer, sampler, self.progress):
                if session.refusal and session.entry.label == next(iter(targets)):
                    raise session.refusal
                context = session.facts.context_tokens
                keys = [k for k in pending[session.entry.label] if not context or int(k.prompt_id) <= context]
                errors += self._ask_all(session, keys) if keys else []
        return WorkFailed("sweep.some_failed", n=len(errors), detail=errors[-1]) if errors else None

    def _ask_all(self, session: ModelSession, keys: Sequence[AnswerKey]) -> list[str | None]:
        prober, errors, in_a_row, length = _Prober(session, self.manifest), [], 0, None
        prober.warm_up(keys[0])
        for key in keys:
            if key.prompt_id != length:
                length = key.prompt_id
                label = Message("sweep.asking", model=key.model, length=int(length))
                self.progress.stage("answering", label, sum(k.prompt_id == length for k in keys))
            row = prober.ask(key)
            row.machine = self.machine
            self.writer.append(row)
            self.progress.advance()
            if row.error_kind == "context":
                break  # and so is every longer one
            in_a_row = 0 if row.ok else in_a_row + 1
            errors += [] if row.ok else [row.error]
            if row.error_kind in ("wrong_model", "deadline") or in_a_row >= MOST_FAILURES_IN_A_ROW:
                self.progress.note(Message("run.giving_up", model=key.model, detail=row.error))
                break
        return errors
