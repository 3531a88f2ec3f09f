"""Whether an answer's conclusion gives a short text, or says yes or no."""

import re
from collections.abc import Iterator, Sequence

from touchstone.pack.conclusions.figures import question_of
from touchstone.pack.conclusions.statements import (
    CONCLUDES,
    DENIED_AFTER,
    DENIED_BEFORE,
    WAVERS,
    Conclusion,
    Statement,
    after_last_correction,
    cue,
    declarations,
    plain,
    statements_of,
)
from touchstone.pack.conclusions.words import FILLERS, MONTHS, Word, occurrences, phrase_of, stems, words_of

_YES, _NO = "yes|true|ja|wahr|richtig", "no|false|nein|falsch|untrue"
_YES_OR_NO = cue(
    rf"\b(?P<denied>(?:not|nicht) )?(?:(?P<yes>{_YES}|correct)|{_NO}|incorrect)\b(?! [a-z]+)"
    rf"|^\W*(?:(?P<opening>yes|ja)|nein|no(?= (?:it|he|she|they|the|there|you|i)\b))\b"
)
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
_OR_BEFORE = cue(
    r"(?P<other>[^,.;]*\w)(?P<comma>,)? \(?(?:or|oder) (?:maybe |perhaps |the |an? |vielleicht )?\W?$"
)
_BUT = cue(r"[,;] (?:but|however|aber|doch)\b")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"})
_MOST_STATEMENTS = 4


def _forms(value: str) -> list[list[str]]:
    """As it is written, with umlauts spelt out, and without a remark in brackets."""
    forms = dict.fromkeys((value, value.translate(_UMLAUTS), re.sub(r" \([^()]*\)", "", value)))
    return [phrase for form in forms if (phrase := phrase_of(form))]


def _in_any_order(phrase: list[str], words: list[Word]) -> Iterator[tuple[int, int]]:
    wanted = {word for word in phrase if word not in FILLERS}
    meaningful = [word for word in words if word.text not in FILLERS]
    for index in range(len(meaningful) if len(wanted) > 1 else 0):
        window = meaningful[index : index + len(wanted)]
        if {word.text for word in window} == wanted:
            yield window[0].start, window[-1].end


def _with_middle_name(phrase: list[str], words: list[Word], text: str) -> Iterator[tuple[int, int]]:
    for index, first in enumerate(words):
        if first.text == phrase[0] and len(phrase) in (2, 3):
            for last in words[index + 1 : index + 4]:
                between = text[first.end : last.start]
                is_name = all(part[0].isupper() for part in between.replace('"', " ").split())
                if last.text == phrase[-1] and is_name and (len(phrase) == 2 or not between.strip()):
                    yield first.start, last.end


def _spans(value: str, text: str) -> Iterator[tuple[int, int]]:
    words = words_of(text)
    for phrase in _forms(value):
        yield from occurrences(phrase, words)
        if "and" in phrase or any(word in MONTHS for word in phrase):  # a date, or a pair
            yield from _in_any_order(phrase, words)
        elif value.istitle() and (len(phrase) == 2 or len(phrase[len(phrase) // 2]) == 1):
            yield from _with_middle_name(phrase, words, text)
        elif value.islower() and len(phrase[-1]) > 3:
            other_number = phrase[-1][:-1] if phrase[-1].endswith("s") else phrase[-1] + "s"
            yield from occurrences([*phrase[:-1], other_number], words)
    if not _forms(value) and value in text:  # all signs, as "%" is
        yield text.index(value), text.index(value) + len(value)


def _is_one_of_several(before: str, after: str, values: Sequence[str]) -> bool:
    """ "Sydney or Canberra" is a guess. "Salt, or sodium chloride" is one thing under two names."""
    either = _OR_AFTER.match(after) or _OR_BEFORE.search(before)
    if either is None:
        items = f"{before}#{after}".split(",")
        return (
            len(items) > 3
            and all(len(item.split()) <= 2 for item in items[1:])
            and " and " not in after + before
        )
    is_gloss = either.groupdict().get("comma") and before.count(",") == 1
    return not is_gloss and not any(any(_spans(value, either["other"] or "")) for value in values)


def _concluding(statements: list[Statement], task: str) -> list[tuple[Statement, int]]:
    """The statements that hold the conclusion, each with where it begins."""
    if declared := next(declarations(statements), None):
        statement = statements[declared.index]
        is_short = len(statement.text[declared.start :].split()) <= 12
        if declared.boxed or is_short or declared.index >= len(statements) - 2:
            cut = Statement(statement.text[: declared.end], statement.line, statement.listed)
            return [(cut, declared.start)]
    told = [s for s in statements if not s.is_question] or statements
    if (
        len(told) > 1
        and CONCLUDES.search(told[-1].text)
        and not re.search(r"(?i)\b(?:it|he|she|they|this|er|sie|es)\b(?! is| was| ist| means)", told[-1].text)
    ):
        return [(told[-1], 0)]
    asked = question_of(task).stems
    for statement in told[:2]:
        said = stems(statement.text)
        names = stems(" ".join(re.findall(r"\b[A-ZÄÖÜ]\w+", statement.text)))
        # It repeats the question, and adds little but a name: what follows is background.
        if (
            len(asked) > 1
            and asked <= said
            and 0 < len(said - asked) <= 2
            and said - asked <= names
            and not statement.leads_on
        ):
            return [(statement, 0)]
    return [(s, 0) for s in told[:_MOST_STATEMENTS] + told[_MOST_STATEMENTS:][-2:]]


def concluded_text(answer: str, values: Sequence[str], task: str = "") -> Conclusion[bool] | None:
    """Whether the conclusion gives one of `values`. None for an answer without words."""
    statements = statements_of(answer) or [Statement(answer.strip()[:200], 0, False)] * bool(answer.strip())
    if not statements:
        return None
    corrected = after_last_correction(statements)
    retracts = corrected and re.match(
        r"(?i)\W*(?:wait|no,|sorry|correction|nein|korrektur)", corrected[0].text
    )
    parts = _concluding(corrected if retracts else statements, task)
    guessed = None
    for statement, first in parts:
        text = statement.text
        for start, end in (span for value in values for span in _spans(value, text) if span[0] >= first):
            before, after = plain(f"{text[first:start][-120:]}#")[:-1], plain(f"#{text[end : end + 120]}")[1:]
            if DENIED_BEFORE.search(before) or DENIED_AFTER.match(after) or _DOUBTED.search(before):
                continue
            if _DENIED_AS_SUBJECT.match(after) or _is_conceded(after, task):
                continue
            wavers = len(parts) > 1 and any(
                WAVERS.match(other.text) and len(other.text.split()) < 6 for other, _ in parts[1:]
            )
            if not wavers and not _is_one_of_several(before, after, values):
                return statement.conclusion(True, start, end)
            guessed = statement
    return (
        guessed.conclusion(None)
        if guessed
        else parts[0][0].conclusion(False, parts[0][1], len(parts[0][0].text))
    )


def _is_conceded(after: str, task: str) -> bool:
    """ "Sydney is larger, but the capital is Canberra": the question's words come only after the "but"."""
    clause, *rest = _BUT.split(after, maxsplit=1)
    asked = question_of(task).stems
    return (
        bool(rest)
        and re.match(r" (?:is|ist|was|war) ", clause) is not None
        and bool(stems(rest[0]) & asked - stems(clause))
    )


def yes_or_no(value: str) -> bool | None:
    """What an expected text means, if it is a yes or a no."""
    word = value.strip(" .!").lower()
    return True if word in _YES.split("|") else False if word in _NO.split("|") else None


def concluded_yes_or_no(answer: str) -> Conclusion[bool] | None:
    statements = [statement for statement in statements_of(answer) if not statement.is_question]
    declared = [(statements[d.index], d.start) for d in declarations(statements)]
    closing = [(s, 0) for s in statements[1:][-1:]]
    summing_up = [(s, 0) for s, _ in closing if CONCLUDES.search(s.text)]
    for statement, start in (*declared, *summing_up, *((s, 0) for s in statements[:1]), *closing):
        text = statement.text[start:]
        if re.search(rf"(?i)\b(?:{_YES})\W+(?:or|and|oder|und)\W+(?:{_NO})\b(?!\W*:)", text):
            return statement.conclusion(None)
        if found := _YES_OR_NO.search(text):
            said = bool(found["yes"] or found["opening"]) != bool(found["denied"])
            return statement.conclusion(said, start + found.start(), start + found.end())
    return None
