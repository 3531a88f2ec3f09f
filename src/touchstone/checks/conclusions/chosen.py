"""The label that an answer chose, or the set of labels or options. Mentioning one is not choosing it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from touchstone.checks.base import Attempt, last_question, quoted
from touchstone.checks.conclusions.choices import labels_in, options_named, yes_or_no, yes_or_no_in
from touchstone.checks.conclusions.reading import AnswerReading, Finding, Mention
from touchstone.checks.conclusions.statements import Statement, cue
from touchstone.checks.conclusions.words import FILLERS, words_of
from touchstone.checks.declining import DECLINES
from touchstone.checks.json_answers import strict_json
from touchstone.checks.matching import fold
from touchstone.i18n import Message

_WRAPPING = " \n\t.*`\"'"
_ASSIGNS = cue(
    r"(?:\b(?:is|are|be|as|under|to|in|into|label|category|ist|sind|als|unter|zu[rm]?|um|kategorie)|['’]s|:)"
    r"(?: (?:an?|the|clearly|likely|mostly|most|probably|definitely|about|eine?[nr]?|die|das|der|eindeutig))*"
    r"\W*$"
)
_ENDS_ITS_CLAUSE = cue(r"\W*(?:\w+\W*)?(?:$|[.,;:!(]|\b(?:because|since|as|weil|da|denn)\b)")
_FITS = cue(
    r"\W*(?:fits|passt|(?:is|would be) (?:the )?(?:best|correct|right|most)|sentiment|tone|stimmung)\b"
)
# A label in a checklist or as a JSON key, with a yes, a no or a probability.
_TICKED = cue(
    r"[\"']?(?: probability| score)? ?[:=–-] ?[\"']?(yes|no|true|false|ja|nein|[0-9.]+)(?:%|\b(?! \w))"
)
_CLAUSE_END = cue(r"[,;.]|\b(?:because|since|as it|weil|da|denn)\b")
_HEDGE = cue(
    r"\b(?:no(?! doubt)|not|never|hardly|barely|if|whether|while|could|might|confidence|nicht|kein\w*"
    r"|kaum|wenig|ob"
    r"|falls|könnte)\b|n['’]t"
)
_BUT = cue(r" ?(?:but|however|yet|aber|doch|jedoch)\b")
_COMMA = cue(r"\W*(?:[,/]\W*(?:or |and )?| or )\W*")
_NEGATION = cue(r"\b(?:not(?! only)|no(?! doubt)|non|nicht|kein\w*)\b|\b\w+n['’]t\b")
_GREETING = cue(r"\W*(?:sure|ok|okay|certainly|of course|answer|result|gerne?|klar|antwort)\W*$")
_DENIAL = cue(r"(?:not|non|no|nicht|kein\w?)[ _-]?")
_QUOTES = "\"'“„‘"
_FEW_WORDS = 8


class Chosen(NamedTuple):
    right: bool | None
    labels: tuple[str, ...]
    words: Message


def names_all(text: str, labels: tuple[str, ...]) -> bool:
    """A line that lists them is the same for all prompts, so it is tried first and read only once."""
    return _names_all(max(text.split("\n"), key=len), labels) or _names_all(text, labels)


@lru_cache(maxsize=8)
def _names_all(text: str, labels: tuple[str, ...]) -> bool:
    firsts = (re.search(r"[^\W_]+", fold(label)) for label in labels)
    folded = fold(text)
    if not all(first is None or first[0] in folded for first in firsts):  # quick, and nearly always so
        return False
    named = {mention.value for mention in labels_in(Statement(text, 0), labels)}
    return all(label in named or (label in text and not any(map(str.isalnum, label))) for label in labels)


def label_mentions(statement: Statement, labels: tuple[str, ...]) -> list[Mention[str]]:
    """Yes and no have their own words. A statement that lists every label only repeats the task."""
    meanings = {meaning: label for label in labels if (meaning := yes_or_no(label)) is not None}
    if len(meanings) < 2:
        meanings = {}
    found = [m for m in labels_in(statement, labels) if m.value not in meanings.values()]
    said: Iterable[Mention[bool]] = yes_or_no_in(statement) if meanings else ()
    found += (Mention(statement, m.start, m.end, meanings[m.value]) for m in said)
    are_listed = all(_COMMA.fullmatch(a.gap_to(b) or "") for a, b in pairwise(found))
    repeats_the_task = are_listed and len({mention.value for mention in found}) == len(labels) > 2
    for mention in found:
        mention.is_aside = repeats_the_task
        mention.is_asked_for = _is_assigned(mention) and not repeats_the_task
        mention.is_qualified = _is_hedged(mention)
        _turn_if_denied(mention, labels)
        if (ticked := _TICKED.match(mention.after)) and mention.value not in meanings.values():
            said_yes = yes_or_no(ticked[1])
            mention.is_denied, mention.is_operand = said_yes is False, said_yes is None
            mention.is_asked_for, mention.is_aside, mention.is_qualified = bool(said_yes), False, False
    return found


@lru_cache(maxsize=32)
def _opposites(labels: tuple[str, ...]) -> dict[str, str]:
    """Maps a label such as toxic to the one that denies it, such as non-toxic."""
    denials = {fold(label[no.end() :]): label for label in labels if (no := _DENIAL.match(label))}
    return {label: denials[fold(label)] for label in labels if fold(label) in denials}


def _turn_if_denied(mention: Mention[str], labels: tuple[str, ...]) -> None:
    """Reads "does not look like spam" as the label not_spam, if there is one."""
    text = mention.statement.text
    if mention.value not in _opposites(labels) or DECLINES.search(text):
        return
    clause = max((end.end() for end in _CLAUSE_END.finditer(text, 0, mention.start)), default=0)
    if len(negations := list(_NEGATION.finditer(text, clause, mention.start))) == 1:
        mention.value, mention.start = _opposites(labels)[mention.value], negations[0].start()
        mention.is_asked_for, mention.is_qualified = True, _is_hedged(mention)


def _is_assigned(mention: Mention[str]) -> bool:
    is_marked = mention.statement.is_bold(mention.start + 1) or mention.before[-1:] in tuple(_QUOTES)
    is_placed = is_marked or _ASSIGNS.search(mention.before)
    return bool(_FITS.match(mention.after) or (is_placed and _ENDS_ITS_CLAUSE.match(mention.after)))


def _is_hedged(mention: Mention[str]) -> bool:
    """Tells whether the label's clause doubts it, or the next one takes it back."""
    if mention.is_head or re.match(r"-\w", mention.after):
        return not mention.is_head  # "spam-free" and "IT-Abteilung" look alike
    clause, *rest = _CLAUSE_END.split(mention.after, maxsplit=1)
    own = f"{_CLAUSE_END.split(mention.before)[-1]} {clause}"
    return bool(_HEDGE.search(own) or (rest and _BUT.match(rest[0])))


def _is_close(answer: str, label: str) -> bool:
    """Tells whether a short answer may be the label in another form, as "Angry" and "Human Resources" are."""
    said = [word.text for word in words_of(answer[:200]) if word.text not in FILLERS]
    own = [word.text for word in words_of(label) if word.text not in FILLERS or label.isupper()]
    begins_alike = all(any(word.startswith(part[:3]) for word in said) for part in own)
    are_initials = "".join(word[0] for word in said) == "".join(own)
    return bool(own) and len(said) <= _FEW_WORDS + len(own) and (begins_alike or are_initials)


def _values(mentions: Iterable[Mention[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(mention.value for mention in mentions))


def _is_given(reading: AnswerReading[str], answer: str) -> bool:
    """Tells whether the likely label is chosen, and not just mentioned below a word that is no label."""
    first, conclusion = reading.statements[0], reading.conclusion
    opens_with_another = (
        len(first.text.split()) <= 2
        and not (first.leads_on or _GREETING.match(first.text))
        and all(mention.statement is not first for mention in reading.named)
    )
    chosen = (
        m for m in conclusion.likely if m.is_asked_for or len(answer.split()) <= len(m.shown.split()) + 4
    )
    return conclusion.is_outright or (
        not opens_with_another and any(not (m.is_aside or m.is_qualified) for m in chosen)
    )


def _one(reading: AnswerReading[str], answer: str, wanted: str, labels: tuple[str, ...]) -> Chosen:
    finding, likely = reading.finding(wanted.__eq__), reading.conclusion.likely
    none = Chosen(False, (), Message("label.gives_none"))
    if not reading.mentions:
        denied = _values(reading.named)
        if len(labels) == 2 and (given := tuple(filter(None, map(_opposites(labels).get, denied)))):
            return Chosen(given == (wanted,), given, Message("label.gives", labels=quoted(given)))
        has_other_words = yes_or_no(wanted) is not None and not reading.gives_up
        may_be_meant = has_other_words or _is_close(answer, wanted) or len(denied) == len(labels) - 1
        return none._replace(right=None) if may_be_meant and wanted not in denied else none
    is_given = _is_given(reading, answer)
    if len(labels) == 2 and all(mention.is_qualified for mention in reading.mentions):
        return none._replace(right=None)  # doubting one of two may be choosing the other
    if len(_values(likely)) > 2 and all(_COMMA.fullmatch(a.gap_to(b) or "") for a, b in pairwise(likely)):
        finding = Finding(False, likely[0], several=True)
    elif finding.right is None and wanted not in _values(reading.mentions):
        finding = Finding(False, finding.mention)  # a label is the same in any language
    if finding.right is False and not (is_given or finding.several):
        return none
    if finding.right and not is_given:
        finding = Finding(None, finding.mention)
    return Chosen(finding.right, _values(likely), finding.words)


def _listed(reading: AnswerReading[str]) -> Iterator[Mention[str]]:
    """Yields an outright conclusion with the rest of its list, which may go on for a line each."""
    given = reading.conclusion.likely if reading.conclusion.is_outright else reading.mentions[:1]
    yield from given
    place = given[-1].statement.place
    for mention in reading.mentions[reading.mentions.index(given[-1]) + 1 :]:
        if not (mention.is_head and mention.statement.place <= place + 1):
            return
        place = mention.statement.place
        yield mention


def _has_more(listed: Sequence[Mention[str]]) -> bool:
    """Tells whether a list has an "or", or an item that is no label."""
    gaps = (a.gap_to(b) or "" for a, b in pairwise(listed))
    is_mixed = any(re.search(r"\w", re.sub(r"\b(?:and|und|sowie|option)\b", "", gap)) for gap in gaps)
    opens, closes = (
        re.search(r",\W*$", listed[0].before),
        re.match(r"\W*,\W*[\w-]+\W*(?:$|,)", listed[-1].after),
    )
    return bool(is_mixed or opens or closes)


def chosen_set(reading: AnswerReading[str], wanted: Sequence[str]) -> Chosen:
    if not reading.mentions:
        return Chosen(False, (), Message("label.gives_none"))
    named, listed = _values(reading.mentions), list(_listed(reading))
    is_a_checklist = all(_TICKED.match(m.after) and not m.is_operand for m in reading.named)
    is_listed = reading.conclusion.is_outright or (listed[0].is_head and len(_values(listed)) == len(named))
    is_one_sentence = len({m.statement for m in reading.mentions}) == 1 and not reading.is_foreign
    given = _values(listed) if is_listed and not is_a_checklist else named
    right: bool | None = set(given) == set(wanted)
    # In prose, and below a list, a label may be added or only be discussed.
    is_clear = is_listed or (right and is_one_sentence and not any(m.is_qualified for m in reading.mentions))
    if not is_a_checklist and (not is_clear or (not right and set(named) == set(wanted))):
        right = None if set(wanted) <= set(named) else False
    if right and not is_a_checklist and _has_more(reading.mentions if not is_listed else listed):
        right = None
    return Chosen(right, given, Message("label.gives", labels=quoted(given)))


def _json_in(text: str) -> object:
    try:
        return strict_json(text) if text.lstrip().startswith(('"', "[", "{")) else None
    except ValueError:
        return None


def chosen_labels(attempt: Attempt, labels: tuple[str, ...], wanted: Sequence[str], as_a_set: bool) -> Chosen:
    task, options = last_question(attempt.prompt), attempt.prompt.lettered_choices
    # A reply that is held to a schema is JSON, which may escape any letter of a label.
    value, text = _json_in(attempt.text), attempt.text
    if value and "\\" in text:
        text = json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace").decode()
    bare = value if isinstance(value, str) and value in labels else text.strip(_WRAPPING)
    if bare in labels and not options:
        return Chosen([bare] == list(wanted), (bare,), Message("conclusion.read", conclusion=bare))
    if as_a_set and not options and isinstance(value, list) and value and all(v in labels for v in value):
        given = tuple(dict.fromkeys(value))
        return Chosen(set(given) == set(wanted), given, Message("label.gives", labels=quoted(given)))
    if options:
        find = partial(options_named, options=options, question=task.rpartition("\n\nA. ")[0], several=True)
    else:
        find = partial(label_mentions, labels=labels)
    reading = AnswerReading(text, task, find)
    return (
        chosen_set(reading, wanted) if as_a_set else _one(reading, text, wanted[0], labels or tuple(options))
    )
