"""Reads a reply of one word, by its token's probabilities where the server gives them."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from touchstone.endpoint import Reply
from touchstone.judge.replies import Unreadable

Spellings = Mapping[str, str]  # each in lower case, with the option that it stands for

YES_OR_NO: Spellings = {"yes": "yes", "ja": "yes", "no": "no", "nein": "no", "ne": "no"}  # "Ne" + "in"
# The reply opens with the word, and not as in "Yes or no?".
_OPENING_WORD = re.compile(r"[\s*_\"'`(\[]*(\w+)(?!\w|/|\s+(?:or|oder)\b)")
_NOT_A_WORD = re.compile(r"[\W_▁Ġ]+")  # with the tokenizers' marks for a space
_MOST_LOG_ODDS = 20.0  # hosted services write -9999 for "never"


@dataclass(frozen=True, slots=True)
class Word:
    option: str
    logprobs: Mapping[str, float] | None = None  # of every option

    def log_odds(self, option: str, against: str) -> float | None:
        if self.logprobs is None:
            return None
        log_odds = self.logprobs[option] - self.logprobs[against]
        return round(max(-_MOST_LOG_ODDS, min(_MOST_LOG_ODDS, log_odds)), 3)


def _option_of(token: str, spellings: Spellings) -> str | None:
    return spellings.get(_NOT_A_WORD.sub("", token).lower())


def _logprobs(reply: Reply, said: str, spellings: Spellings) -> dict[str, float] | None:
    """Summed over each option's spellings. One that is not listed gets the least that is."""
    tokens = reversed(reply.logprobs) if reply.reasoning else iter(reply.logprobs)
    token = next((token for token in tokens if _option_of(token.token, spellings) == said), None)
    top = [(text, p) for text, p in token.top if math.isfinite(p) and p <= 0] if token else []
    if len(top) < 2 or not any(_option_of(text, spellings) == said for text, _ in top):
        return None
    masses = dict.fromkeys(spellings.values(), 0.0)
    for text, logprob in top:
        if option := _option_of(text, spellings):
            masses[option] += math.exp(logprob)
    least = min(logprob for _, logprob in top)
    return {option: math.log(mass) if mass else least for option, mass in masses.items()}


def read_word(reply: Reply, spellings: Spellings) -> Word:
    opening = _OPENING_WORD.match(reply.text)
    if (said := spellings.get(opening[1].lower()) if opening else None) is None:
        raise Unreadable(f"it does not begin with one of: {', '.join(dict.fromkeys(spellings.values()))}")
    return Word(said, _logprobs(reply, said, spellings))
