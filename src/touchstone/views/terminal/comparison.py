"""`compare`: the pick and the ranking, then the contenders along one axis."""

from collections.abc import Iterator

from touchstone.analysis.compare import Comparison
from touchstone.analysis.ranking import cells_by_label
from touchstone.i18n import t
from touchstone.views import figures, phrases
from touchstone.views.terminal.layout import (
    Faint,
    letter_key,
    letters_for,
    table,
    wrapped,
)
from touchstone.views.terminal.ranking import ranking_lines, warnings_after_ranking

PROMPTS_SHOWN = 8
MOST_CONTENDERS_DETAILED = 4


def _where_they_part(comparison: Comparison, letters: dict[str, str]) -> Iterator[str]:
    parting = [entry for entry in comparison.divergence if entry.delta][:PROMPTS_SHOWN]
    if not parting:
        return
    write = figures.mean_score if comparison.basis == "judge" else figures.percent
    rows = [
        [e.prompt_id, write(e.delta), *(write(e.scores.get(label)) for label in letters)] for e in parting
    ]
    yield ""
    yield f"③ {t('term.divergence')}"
    yield from table([[t("term.prompt"), "Δ", *letters.values()], *rows])
    yield from wrapped(t("text.divergence_note"))


def _pairs(comparison: Comparison, letters: dict[str, str]) -> Iterator[str]:
    if comparison.pairs:
        yield ""
        yield from wrapped(t(f"text.pairs_{comparison.basis}"))
    unranked = {contender.label for contender in comparison.contenders if contender.unranked}
    for pair in comparison.pairs:
        partial = bool(unranked & {pair.a, pair.b})
        yield from wrapped(
            phrases.pair_phrase(pair, letters[pair.a], letters[pair.b], partial=partial), "  ", "    "
        )
    explained = any(sentence.code == "interval_misleads" for sentence in comparison.summary)
    if not explained and any(pair.interval_misleads for pair in comparison.pairs):
        yield from wrapped(t("compare.interval_misleads"))


def _head_to_head(comparison: Comparison) -> Iterator[str]:
    letters = letters_for([contender.label for contender in comparison.contenders])
    yield f"② {t('term.head_to_head')}"
    yield from letter_key(letters)
    yield from table([["", *letters.values()], *phrases.head_to_head(comparison)])
    yield from wrapped(t("text.marks"))
    yield from _pairs(comparison, letters)
    yield from _where_they_part(comparison, letters)


def _axis(comparison: Comparison, *, details: bool) -> Iterator[str]:
    if comparison.nothing_to_compare:
        yield from wrapped(phrases.held_phrase(comparison))
        yield from wrapped(comparison.summary[0])
        if len(comparison.held_options) > 1:
            yield t("text.other_axis", axis="variant" if comparison.axis == "model" else "model")
        return
    yield from wrapped(f"{t('term.efficiency')} ({phrases.held_phrase(comparison)})", "① ")
    said = {note.english for note in comparison.ranking.notes}
    sentences = [sentence for sentence in comparison.summary if sentence.english not in said]
    if details or len(comparison.contenders) <= MOST_CONTENDERS_DETAILED:
        for sentence in sentences or comparison.summary:
            yield from wrapped(sentence, "- ")
        yield ""
        yield from _head_to_head(comparison)
    else:
        yield from wrapped(comparison.summary[0], "- ")
        yield Faint(t("text.more_compare"))


def comparison_lines(comparison: Comparison, *, details: bool = False) -> Iterator[str]:
    yield from ranking_lines(comparison.ranking, cells_by_label(comparison.all_cells))
    yield ""
    yield from _axis(comparison, details=details)
    yield from warnings_after_ranking(comparison.warnings)
