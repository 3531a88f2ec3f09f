"""Whether an answer's conclusion gives a short text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from touchstone.pack.conclusions.choices import concluded_choice
from touchstone.pack.conclusions.mentions import alternatives_in
from touchstone.pack.conclusions.questions import question_of
from touchstone.pack.conclusions.signs import (
    CONCLUDES,
    DENIED_AFTER,
    DENIED_BEFORE,
    WAVERS,
    after_last_correction,
    declarations,
)
from touchstone.pack.conclusions.statements import Conclusion, Statement, cue, statements_of
from touchstone.pack.conclusions.words import FILLERS, MONTHS, Word, occurrences, phrase_of, stems, words_of

_DOUBTED = cue(
    r"\b(?:(?:people|many|some|often|commonly|might|may|mistakenly|wrongly) (?:\w+ )?"
    r"(?:think|thought|believed?|assumed?|guess|say)"
    r"|mistaken for|confused with|although|viele (?:denken|glauben|meinen|halten)|obwohl)\b[^,;]*$"
)
_DENIED_AS_SUBJECT = cue(r"\W{0,2}(?:(?:is|was) ?n['’o]t|(?:ist|war)(?: es)? nicht)\b(?! only| nur)")
_OR_AFTER = cue(
    r"\W{0,2} \(?(?:or|oder) (?:maybe |perhaps |vielleicht )?(?P<other>[^,.;]+)"
    r"|, (?:[^,]{1,25}, )*[^,]{1,25},? (?:or|oder) |, (?:or )?(?:maybe|perhaps) "
)
_OR_BEFORE = cue(r"(?P<other>\w+)(?P<comma>,)? \(?(?:or|oder) (?:maybe |perhaps |the |an? |vielleicht )?\W?$")
_BUT = cue(r"[,;] (?:but|however|aber|doch)\b")
_BECAUSE = cue(r"\b(?:because|since|weil|denn)\b")
_RETRACTS = cue(r"\W*(?:wait|no,|sorry|correction|nein|korrektur)")
_REFERS_BACK = cue(r"\b(?:it|he|she|they|this|er|sie|es)\b(?! is| was| ist| means| must be)")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"})
_OPENING_STATEMENTS, _CLOSING_STATEMENTS = 4, 2

Span = tuple[int, int]


def _forms(value: str, task: str) -> Iterator[list[str]]:
    """As it is written, with umlauts spelt out, and without what an answer may leave unsaid."""
    bare = re.sub(r"^(?:in|on|at|by|im|am) | \([^()]*\)| Uhr$", "", value)
    yield from filter(None, map(phrase_of, dict.fromkeys((value, value.translate(_UMLAUTS), bare))))
    # Asked "which type of cell", "red blood" is as good as "red blood cell".
    *kind, noun = phrase_of(bare) or [""]
    named = noun.isalpha() and re.search(rf"(?i)\b(?:(?:type|kind) of|which|welche[rs]?) {noun}\b", task)
    if named and not FILLERS.issuperset(kind):
        yield kind


def _in_any_order(phrase: list[str], words: list[Word]) -> Iterator[Span]:
    wanted = {word for word in phrase if word not in FILLERS}
    meaningful = [word for word in words if word.text not in FILLERS]
    for index in range(len(meaningful) if len(wanted) > 1 else 0):
        window = meaningful[index : index + len(wanted)]
        if {word.text for word in window} == wanted:
            yield window[0].start, window[-1].end


def _as_a_name(phrase: list[str], words: list[Word], text: str) -> Iterator[Span]:
    """With a middle name that the expected text lacks, or without those that it has."""
    for index, first in enumerate(words):
        for last in words[index + 1 : index + 4] if first.text == phrase[0] else ():
            between = text[first.end : last.start].replace('"', " ").split()
            fits = all(part[0].isupper() for part in between) if len(phrase) == 2 else not between
            if last.text == phrase[-1] and fits:
                yield first.start, last.end


def _spans(value: str, text: str, task: str) -> Iterator[Span]:
    words = words_of(text)
    for phrase in _forms(value, task):
        yield from occurrences(phrase, words)
        if "and" in phrase or ", " in value or any(word in MONTHS for word in phrase):  # a list, or a date
            yield from _in_any_order(phrase, words)
        elif value.istitle() and (len(phrase) == 2 or re.search(r"(?i)\b(?:who|wer)\b", task)):
            yield from _as_a_name(phrase, words, text) if len(phrase) > 1 else ()
        elif value.islower() and len(phrase[-1]) > 3:
            other_number = phrase[-1][:-1] if phrase[-1].endswith("s") else phrase[-1] + "s"
            yield from occurrences([*phrase[:-1], other_number], words)
    if not any(map(str.isalnum, value)) and value in text:
        yield text.index(value), text.index(value) + len(value)


def _is_one_of_several(before: str, after: str, values: Sequence[str]) -> bool:
    """A guess, as "Sydney or Canberra" is. "Salt, or sodium chloride" is one thing under two names."""
    either = _OR_AFTER.match(after) or _OR_BEFORE.search(before)
    if either is None:
        items = f"{before}#{after}".split(",")
        are_short = all(len(item.split()) <= 2 for item in items[1:])
        return len(items) > 3 and are_short and " and " not in before + after
    is_gloss = either.groupdict().get("comma") and before.count(",") == 1
    return not is_gloss and not any(any(_spans(value, either["other"] or "", "")) for value in values)


def _is_denied(before: str, after: str, task: str) -> bool:
    if DENIED_BEFORE.search(before) or _DOUBTED.search(before):
        return True
    # "Sydney is larger, but the capital is Canberra": the question's words come only after the "but".
    clause, *rest = _BUT.split(after, maxsplit=1)
    is_subject = re.match(r" (?:is|ist|was|war) ", clause)
    is_conceded = rest and is_subject and stems(rest[0]) & (question_of(task).stems - stems(clause))
    return bool(DENIED_AFTER.match(after) or _DENIED_AS_SUBJECT.match(after) or is_conceded)


def _answers_outright(statement: Statement, task: str) -> bool:
    """Whether it repeats the question and adds little but a name, so that what follows is background."""
    asked, said = question_of(task).stems, stems(statement.text)
    names = stems(" ".join(re.findall(r"\b[A-ZÄÖÜ]\w+", statement.text)))
    added = said - asked
    return (
        len(asked) > 1 and asked <= said and 0 < len(added) <= 2 and added <= names and not statement.leads_on
    )


def _concluding(statements: list[Statement], task: str) -> list[Statement]:
    """The statements that hold the conclusion."""
    if declared := next(declarations(statements), None):
        statement = statements[declared.index]
        said = statement.text[declared.start : declared.end]
        claim = _BECAUSE.split(said)[0]
        if declared.boxed or len(claim.split()) <= 12 or declared.index >= len(statements) - 2:
            return [replace(statement, text=claim if any(map(str.isalnum, claim)) else said)]
    told = [statement for statement in statements if not statement.is_question] or statements
    outright = [statement for statement in told[:2] if _answers_outright(statement, task)][:1]
    if len(told) > 1 and CONCLUDES.search(told[-1].text) and not _REFERS_BACK.search(told[-1].text):
        is_on_the_question = stems(told[-1].text) & question_of(task).stems
        return told[-1:] if is_on_the_question or not outright else outright
    return outright or told[:_OPENING_STATEMENTS] + told[_OPENING_STATEMENTS:][-_CLOSING_STATEMENTS:]


def concluded_text(answer: str, values: Sequence[str], task: str = "") -> Conclusion[bool] | None:
    """Whether the conclusion gives one of `values`. None for an empty answer."""
    # An answer that weighs the question's own alternatives names them all.
    offered = alternatives_in(task, values[0]) if len(values) == 1 else {}
    if offered and (chosen := concluded_choice(answer, offered, task)):
        is_wanted = None if chosen.value is None else offered[chosen.value] == values[0].lower()
        return Conclusion(is_wanted, chosen.shown, chosen.statement)
    statements = statements_of(answer) or [Statement(answer.strip()[:200], 0, listed=False)]
    corrected = after_last_correction(statements)
    parts = _concluding(corrected if corrected and _RETRACTS.match(corrected[0].text) else statements, task)
    wavers = any(WAVERS.match(other.text) and len(other.text.split()) < 6 for other in parts[1:])
    found = parts[0].conclusion(False) if answer.strip() else None
    for statement in parts:
        text = statement.text
        for start, end in (span for value in values for span in _spans(value, text, task)):
            before, after = statement.around(start, end, 120)
            if _is_denied(before, after, task):
                continue
            if not wavers and not _is_one_of_several(before, after, values):
                return statement.conclusion(True, start, end)
            found = statement.conclusion(None)
    return found
