"""The context size that the built-in engine gives a model: as stated, or enough for what it is asked."""

import json
import string
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from touchstone.engine import server
from touchstone.engine.traits import Traits
from touchstone.errors import Refused
from touchstone.exchange import ChatRequest

_SMALLEST_TOKENS = 2048
_TEMPLATE_TOKENS, _TURN_TOKENS = 400, 8  # some templates bring a long system prompt of their own
_IMAGE_TOKENS, _CALL_TOKENS = 4096, 256
# The room for an answer without a cap. It grows with the prompt, which the task may be to rewrite.
_LEAST_ROOM_TOKENS, _MOST_ROOM_TOKENS = 2560, 8192
_EARLIER_ANSWER_TOKENS = 1024
_THINKING_TOKENS = 10_240
_LETTERS_PER_TOKEN = 2.5
_MARGIN = 1.1  # code with short names has more tokens than that
_LETTERS = string.ascii_letters.encode()


def tokens_at_most(text: str) -> int:
    """A small vocabulary spends a token on each digit, each sign and each byte outside ASCII."""
    encoded = text.encode(errors="replace")
    others = len(encoded.translate(None, _LETTERS))
    spaces_in_words = encoded.count(b" ") - 2 * encoded.count(b"  ")
    return round(_MARGIN * ((len(encoded) - others) / _LETTERS_PER_TOKEN + others - max(0, spaces_in_words)))


def _text_tokens(request: ChatRequest) -> int:
    """All that the context holds at the end of the exchange, apart from images and the model's answers."""
    texts = [*(message.text for message in request.messages), *request.follow_ups]
    texts += (call.arguments_text for message in request.messages for call in message.tool_calls)
    texts += (json.dumps(tool.as_sent(), indent=1) for tool in request.tools)
    tokens = _TEMPLATE_TOKENS + sum(tokens_at_most(text) + _TURN_TOKENS for text in texts)
    if scripts := [json.dumps(tool.script, ensure_ascii=False) for tool in request.tools if tool.script]:
        steps = (request.max_steps - 1) * (1 + len(request.follow_ups))
        tokens += steps * (_CALL_TOKENS + max(map(tokens_at_most, scripts)))
    return tokens


def _needs(request: ChatRequest) -> tuple[int, int]:
    """The tokens that an exchange needs with a model that cannot think, and with one that can."""
    text, earlier = _text_tokens(request), len(request.follow_ups)
    prompt = text + _IMAGE_TOKENS * sum(len(message.images) for message in request.messages)
    if isinstance(cap := request.sampling.get("max_tokens"), int) and cap > 0:
        return (prompt + cap * (1 + earlier),) * 2
    room = min(max(text, _LEAST_ROOM_TOKENS), _MOST_ROOM_TOKENS)
    plain = prompt + room + earlier * _EARLIER_ANSWER_TOKENS
    return plain, plain + (0 if request.thinking is False else _THINKING_TOKENS)


def _round_size(tokens: int) -> int:
    return max(_SMALLEST_TOKENS, 1 << (tokens - 1).bit_length())


@dataclass(frozen=True, slots=True)
class ContextSize:
    """Whether a model can think, and how much it was trained on, shows only once its file is there."""

    plain_tokens: int = server.CONTEXT_TOKENS
    thinking_tokens: int = server.CONTEXT_TOKENS
    is_stated: bool = False  # by the user

    @classmethod
    def exactly(cls, tokens: int, *, is_stated: bool) -> Self:
        return cls(tokens, tokens, is_stated)

    @classmethod
    def fitting(cls, requests: Iterable[ChatRequest], least_tokens: int = 0) -> Self:
        needs = zip((1, 1), *map(_needs, requests), strict=True)
        plain, thinking = (max(least_tokens, _round_size(max(each))) for each in needs)
        return cls(plain, thinking)

    def tokens_for(self, model: str, traits: Traits | None) -> int:
        """Servers would lower a size past the trained one without a word."""
        tokens = self.plain_tokens if traits and not traits.can_think else self.thinking_tokens
        trained = (traits and traits.trained_tokens) or tokens
        if self.is_stated and tokens > trained:
            raise Refused("engine.past_trained", model=model, tokens=tokens, trained=trained)
        return min(tokens, trained)
