"""The loop of a sweep: each workload in turn, from the lightest to the heaviest."""

import math
import random
import secrets
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, takewhile

from touchstone.bundle import BundleWriter
from touchstone.bundle.sweep_plan import Workload
from touchstone.contenders.base import Contender
from touchstone.endpoint.in_flight import side_by_side
from touchstone.errors import WorkFailed
from touchstone.exchange import ChatMessage, ChatRequest
from touchstone.i18n import Message
from touchstone.progress import Progress
from touchstone.records import MOST_FAILURES_IN_A_ROW, AnswerKey, EvalResponse
from touchstone.run.lineup import Lineup, Turns

ANSWER_TOKENS = 64
_FILLABLE_SHARE = 0.98  # of the context, since a prompt's count is only known afterwards
_CUT_BELOW_SHARE = 0.9
_SCATTER_TOKENS = 32  # a short prompt's count varies by more than a tenth
_WARM_UP_WORDS = (100, 250)
_NONCE_DIGITS = 12  # digits, since tokenizers split any twelve of them alike
_GUESSED_FRAME_TOKENS, _GUESSED_TOKENS_PER_WORD = 50, 1.1
_TASK = "Now write a story of 500 words about these people."
# A sentence takes one word from each line. All are common enough to be one token nearly everywhere.
_SENTENCE = [
    line.split()
    for line in (
        "The A One That Each Another",
        "young tired happy busy quiet clever brave kind",
        "teacher doctor farmer driver student painter soldier writer king queen",
        "carried brought sent took moved returned delivered showed",
        "the a one that his her",
        "small large heavy green broken wooden strange new",
        "box letter chair clock basket picture book table bottle key",
        "to into towards near behind past",
        "the a that our their",
        "river. market. school. station. garden. bridge. castle. village. forest. office.",
    )
]

Pending = Mapping[Workload, Sequence[AnswerKey]]


def _words(chance: random.Random) -> Iterator[str]:
    while True:
        yield from map(chance.choice, _SENTENCE)


def _fresh_prompt(words: int) -> str:
    """A prompt of which no cache has seen the first characters or the text."""
    nonce = secrets.randbelow(10**_NONCE_DIGITS)
    text = " ".join(islice(_words(random.Random(nonce)), words))
    return f"{nonce:0{_NONCE_DIGITS}}\n{text}\n\n{_TASK}"


class _TokenScale:
    """Sizes prompts without a tokenizer: tokens are linear in words, and the server's counts set the line."""

    def __init__(self) -> None:
        self._frame_tokens: int | None = None  # the chat template, the nonce and the task
        self._words = self._word_tokens = 0  # summed over the prompts so far

    @property
    def _line(self) -> tuple[int, float]:
        per_word = self._word_tokens / self._words if self._words else _GUESSED_TOKENS_PER_WORD
        return self._frame_tokens or _GUESSED_FRAME_TOKENS, per_word

    def words_for(self, tokens: int) -> int:
        frame, per_word = self._line
        return max(0, round((tokens - frame) / per_word))

    def tokens_in(self, words: int) -> float | None:
        """The count is None while it would be a guess."""
        frame, per_word = self._line
        return frame + words * per_word if self._frame_tokens and self._words else None

    def learn(self, words: int, tokens: int | None) -> None:
        if not words:
            self._frame_tokens = tokens or self._frame_tokens
        elif tokens and (in_words := tokens - self._line[0]) >= words / 2:  # a lower figure is no count
            self._words, self._word_tokens = self._words + words, self._word_tokens + in_words


class _Prober:
    """Asks one model prompts of a given length."""

    def __init__(self, contender: Contender) -> None:
        self._contender = contender
        self._scale = _TokenScale()
        sampling = (
            contender.bench.manifest.sampling | contender.entry.sampling | {"max_tokens": ANSWER_TOKENS}
        )
        self._sampling = {name: value for name, value in sampling.items() if value is not None}

    def warm_up(self, key: AnswerKey, length: int) -> None:
        """Sends two requests that are not stored. Their counts are the first two points of the scale."""
        fewest, most = _WARM_UP_WORDS
        for words, cap in ((0, {"max_tokens": 1}), (max(fewest, min(most, length // 2)), {})):
            self._scale.learn(words, self._contender.answer(key, self._request(words, cap)).prompt_tokens)

    def rows(self, keys: Iterator[AnswerKey], workload: Workload) -> Iterator[EvalResponse]:
        """Yields the rows as they finish, with the workload's number of requests in flight."""
        tokens, users = workload.length, workload.users or 1
        if context := self._contender.entry.context_tokens:  # leave room for the answer
            tokens = min(tokens, int(context * _FILLABLE_SHARE) - ANSWER_TOKENS)

        def ask(key: AnswerKey) -> tuple[int, EvalResponse]:
            words = self._scale.words_for(tokens)
            return words, self._contender.answer(key, self._request(words, {}), users)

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
        return ChatRequest((ChatMessage("user", _fresh_prompt(words)),), {**self._sampling, **sampling})


def run_sweep(
    lineup: Lineup, pending: Mapping[str, Pending], writer: BundleWriter, progress: Progress
) -> WorkFailed | None:
    """Returns what a resume could mend."""
    errors: list[str | None] = []
    with Turns(lineup, writer, progress, None, "done") as turns:
        for label in filter(pending.__contains__, lineup.contenders):
            contender = turns.take(label)
            context = contender.entry.context_tokens or math.inf
            if fitting := {load: keys for load, keys in pending[label].items() if load.length <= context}:
                errors += _measure(contender, fitting, writer, progress)
    return WorkFailed("sweep.some_failed", n=len(errors), detail=errors[-1]) if errors else None


def _measure(
    contender: Contender, pending: Pending, writer: BundleWriter, progress: Progress
) -> list[str | None]:
    """Returns the errors that a resume would ask again. Those beside answers under load are findings."""
    prober, errors, breaker = _Prober(contender), [], _Breaker()
    first = next(iter(pending))
    prober.warm_up(pending[first][0], first.length)
    for workload, keys in pending.items():
        key = "sweep.asking_users" if workload.users else "sweep.asking"
        label = Message(key, model=contender.entry.label, length=workload.length, n=workload.users)
        progress.stage("answering", label, len(keys))
        failed, answered = [], False
        for row in prober.rows(takewhile(lambda _: not breaker.tripped_by, keys), workload):
            writer.append(row)
            progress.advance()
            breaker.count(row, workload)
            answered |= row.ok
            failed += [row.error] if not row.ok and row.error_kind != "context" else []
        errors += failed if breaker.tripped_by or not (workload.users and answered) else []
        if last := breaker.tripped_by:
            if last.error_kind != "context":  # in which case every longer prompt is too long as well
                progress.note(Message("run.giving_up", model=last.model, detail=last.error))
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
