"""Prompts of a wanted length in tokens, with no tokenizer: the server's own counts set the scale."""

import random
import secrets
from collections.abc import Iterator
from itertools import islice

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


def _words(chance: random.Random) -> Iterator[str]:
    while True:
        yield from map(chance.choice, _SENTENCE)


def fresh_prompt(words: int) -> str:
    """No cache has seen its first characters, nor its text."""
    nonce = secrets.randbelow(10**_NONCE_DIGITS)
    text = " ".join(islice(_words(random.Random(nonce)), words))
    return f"{nonce:0{_NONCE_DIGITS}}\n{text}\n\n{_TASK}"


class TokenScale:
    """Tokens as a line in the number of words. It is a guess until the server has counted."""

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
        """None while it would be a guess."""
        frame, per_word = self._line
        return frame + words * per_word if self._frame_tokens and self._words else None

    def learn(self, words: int, tokens: int | None) -> None:
        if not words:
            self._frame_tokens = tokens or self._frame_tokens
        elif tokens and (in_words := tokens - self._line[0]) >= words / 2:  # a lower figure is no count
            self._words, self._word_tokens = self._words + words, self._word_tokens + in_words
