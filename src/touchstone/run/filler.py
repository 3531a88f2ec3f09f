"""Prompts of a wanted length in tokens, with no tokenizer: the server's own counts set the scale."""

import random
import secrets
from collections.abc import Iterator
from itertools import islice

from touchstone.endpoint import Messages

_NONCE_DIGITS = 12  # digits, since tokenizers split any twelve of them alike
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


def _words(chance: random.Random) -> Iterator[str]:
    while True:
        yield from map(chance.choice, _SENTENCE)


def fresh_prompt(words: int) -> Messages:
    """No cache has seen its first characters, nor its text."""
    nonce = secrets.randbelow(10**_NONCE_DIGITS)
    text = " ".join(islice(_words(random.Random(nonce)), words))
    return [{"role": "user", "content": f"{nonce:0{_NONCE_DIGITS}}\n{text}\n\n{_TASK}"}]


class TokenScale:
    """Tokens as a line in the number of words. It is a guess until the server has counted."""

    def __init__(self) -> None:
        self._frame_tokens = 40  # the chat template, the nonce and the task
        self._tokens_per_word = 1.1
        self._frame_is_counted = self._is_counted = False

    def words_for(self, tokens: int) -> int:
        return max(0, round((tokens - self._frame_tokens) / self._tokens_per_word))

    def tokens_in(self, words: int) -> float | None:
        """None for a server that does not count."""
        return self._frame_tokens + words * self._tokens_per_word if self._is_counted else None

    def learn(self, words: int, tokens: int | None) -> None:
        if tokens and not words:
            self._frame_tokens, self._frame_is_counted = tokens, True
        elif tokens and tokens - self._frame_tokens >= words / 2:  # a lower figure is no count
            self._tokens_per_word = (tokens - self._frame_tokens) / words
            self._is_counted = self._frame_is_counted
