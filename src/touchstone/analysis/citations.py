"""Prompt ids in a judge's rationale."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

# Not inside a word, and not the decimals of a number.
_START = re.compile(r"(?<!\w)(?!(?<=\d[.,])\d)\S")
_END = re.compile(r"(?!\w|(?<=\d)[.,]\d)")
_LOOKS_LIKE_AN_ID = re.compile(r"(?<![\w-])[^\W\d_]+[-_]?\d+(?!\w)|(?<=\[)\d+(?=\])")


class Citation(NamedTuple):
    start: int
    end: int
    prompt_id: str


def _shape(word: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"^[A-Z](?=\d)", "A", word))


class CitationFinder:
    def __init__(self, prompt_ids: Collection[str], dimension_ids: Collection[str] = ()) -> None:
        self._ids = set(prompt_ids)
        self._dimension_ids = set(dimension_ids)
        self._lengths = sorted({len(prompt_id) for prompt_id in self._ids}, reverse=True)
        self._initials = {prompt_id[:1] for prompt_id in self._ids}

    @cached_property
    def _shapes(self) -> set[str]:
        return {_shape(prompt_id) for prompt_id in self._ids}

    def find(self, text: str) -> Iterator[Citation]:
        """Whole ids only, the longest first: `A1` is not in `A10`."""
        end = 0
        for start in [match.start() for match in _START.finditer(text) if match[0] in self._initials]:
            for length in self._lengths if start >= end else ():
                word = text[start : start + length]
                if len(word) == length and word in self._ids and _END.match(text, start + length):
                    end = start + length
                    yield Citation(start, end, word)
                    break

    def cited(self, text: str) -> list[str]:
        return list(dict.fromkeys(citation.prompt_id for citation in self.find(text)))

    def unknown(self, text: str) -> list[str]:
        """Words shaped like the pack's ids that name none of its prompts."""
        words = dict.fromkeys(_LOOKS_LIKE_AN_ID.findall(text))
        return [
            word
            for word in words
            if word not in self._ids and word not in self._dimension_ids and _shape(word) in self._shapes
        ]
