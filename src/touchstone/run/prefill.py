"""Prefill speed, which a prompt cache can inflate a hundredfold."""

import json

from touchstone.endpoint import Reply
from touchstone.exchange import ChatRequest

_SHORTEST_PREFIX_CHARS = 16
_HARMLESS_SHARE = 8  # a shared beginning under an eighth of the prompt is like the chat template's


class SeenPrefixes:
    """Which beginnings a server has been sent, remembered at doubling lengths to stay small."""

    def __init__(self) -> None:
        self._hashes: set[int] = set()

    def add(self, request: ChatRequest) -> bool:
        """True if a cache could hold a noticeable part of this prompt already."""
        parts = [json.dumps(tool.as_sent()) for tool in request.tools]  # templates put them first
        for message in request.messages:
            parts += [*(image.sha256 for image in message.images), message.text]
        text = "\0".join(parts)
        lengths = [
            _SHORTEST_PREFIX_CHARS << step
            for step in range((len(text) // _SHORTEST_PREFIX_CHARS).bit_length())
        ]
        telling = max(
            (n for n in lengths if n <= len(text) // _HARMLESS_SHARE), default=_SHORTEST_PREFIX_CHARS
        )
        seen = hash(text[:telling]) in self._hashes
        self._hashes.update(hash(text[:length]) for length in lengths or [telling])
        return seen


def prefill_tps(reply: Reply, *, may_be_cached: bool) -> float | None:
    if not reply.prompt_tokens or not reply.ttft_s or (reply.cached_tokens is None and may_be_cached):
        return None
    return max(0, reply.prompt_tokens - (reply.cached_tokens or 0)) / reply.ttft_s or None
