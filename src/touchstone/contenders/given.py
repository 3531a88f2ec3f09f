"""The contender whose answers exist already: a table's column, or the replies in a log."""

from collections.abc import Collection
from typing import Self

from touchstone.bundle import ModelEntry
from touchstone.config import ModelConfig
from touchstone.contenders.base import Contender
from touchstone.contenders.conversation import Conversation, RoundTrip, row_of
from touchstone.contenders.servers import Search
from touchstone.endpoint import Reply
from touchstone.exchange import ChatRequest
from touchstone.pack import Pack
from touchstone.records import NOT_GIVEN, AnswerKey, EvalResponse


class GivenAnswers(Contender):
    """Its answers stand in the pack, so a run needs neither a server nor the table again."""

    answers_keep = False  # the pack may hold others by now
    prompt_errors = (NOT_GIVEN,)

    @classmethod
    def stored(cls, entry: ModelEntry) -> Self | None:
        return cls(entry) if entry.given else None

    @classmethod
    def named(cls, model: ModelConfig, search: Search) -> None:
        """It is the pack that names it."""

    @classmethod
    def in_pack(cls, pack: Pack, taken: Collection[str]) -> list[Self]:
        """A log may be replayed on the model that it is named after, whose label is then `taken`."""
        found = []
        for name in pack.given_names:
            label = name
            while label in taken or (label != name and label in pack.given_names):
                label += " (logged)" if name == pack.current_model else " (table)"
            found.append(cls(ModelEntry(id=name, label=label, given=True)))
        return found

    def reply(self, key: AnswerKey, request: ChatRequest) -> Reply:
        pack = self.bench.pack
        given = pack.prompts[key.prompt_id].given_answers.get(self.entry.id) if pack else None
        return Reply(text=given.text, tool_calls=tuple(c.call for c in given.calls)) if given else Reply()

    def answer(self, key: AnswerKey, request: ChatRequest, concurrency: int = 1) -> EvalResponse:
        """The given answer is the whole exchange's last word, and nothing of its cost is known."""
        reply = self.reply(key, request)
        ending = "tool_call" if reply.tool_calls else "answer"
        row = self._stamped(row_of(key, Conversation([RoundTrip(request, reply, None)], ending)), request)
        row.forget_measurements()
        if row.content_empty:
            row.ok, row.error_kind, row.ending = False, NOT_GIVEN, None
        return row
