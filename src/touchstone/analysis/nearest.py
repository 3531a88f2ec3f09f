"""What a table's labels are worth with no model: each prompt takes that of the most similar row."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import log, sqrt
from typing import NamedTuple

from touchstone.analysis.label_scores import expected_labels
from touchstone.analysis.search import Search
from touchstone.checks.matching import fold
from touchstone.stats import Interval, wilson_interval

_MOST_EXAMPLES = 1000
_MOST_PROMPTS = 200  # where no confirmation says which prompts to try

Row = tuple[str, frozenset[str]]  # a text and its labels


class NearestExample(NamedTuple):
    score: float  # in percent, like its interval
    ci: Interval
    n: int
    examples: int


def nearest_example(search: Search) -> NearestExample | None:
    """On the leader's confirmation, with the other rows as examples. None unless every prompt has a label."""
    log, pack = search.log, search.result.pack
    prompts = (
        [pack.prompts[id_] for id_ in (*log.plan.examples, *log.order) if id_ in pack.prompts] if pack else []
    )
    rows = {
        p.id: (p.task, labels)
        for p in prompts
        if not (p.choices or p.images) and (labels := expected_labels(p))
    }
    if not log.plan.holds_out or len(rows) < len(prompts):
        return None
    leader = search.leader
    held_out = leader.rounds.held_out if leader and leader.cell and leader.cell.held_out else None
    tried = dict.fromkeys(held_out or log.order[-min(_MOST_PROMPTS, len(log.order) // 3) :])
    examples = tuple(row for id_, row in rows.items() if id_ not in tried)[:_MOST_EXAMPLES]
    hits = _hits(examples, tuple(rows[id_] for id_ in tried))
    low, high = wilson_interval(hits, len(tried)) or (0, 1)
    return NearestExample(100 * hits / len(tried), (100 * low, 100 * high), len(tried), len(examples))


def _words(text: str) -> set[str]:
    """Scripts without spaces are read character by character."""
    return set(re.findall(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+", fold(text)))


@lru_cache(maxsize=4)
def _hits(examples: Sequence[Row], tried: Sequence[Row]) -> int:
    """Similarity is the cosine of the words that two texts share, in which rare words weigh more."""
    words = [_words(text) for text, _ in examples]
    counts = Counter(word for own in words for word in own)
    weights: Mapping[str, float] = {word: log(1 + len(examples) / n) ** 2 for word, n in counts.items()}
    holders = defaultdict(list)
    for index, own in enumerate(words):
        length = sqrt(sum(weights[word] for word in own))
        for word in own:
            holders[word].append((index, weights[word] / length))
    hits = 0
    for text, labels in tried:
        similarity = [0.0] * len(examples)
        for word in sorted(_words(text)):
            for index, share in holders.get(word, ()):
                similarity[index] += share
        hits += examples[similarity.index(max(similarity))][1] == labels
    return hits
