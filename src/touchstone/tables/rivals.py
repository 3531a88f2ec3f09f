"""The columns that cast doubt on a guessed reference: other answers to the same rows, or marks on it."""

import re

from touchstone.checks.labels import label_key
from touchstone.i18n import Message
from touchstone.tables import cells
from touchstone.tables.columns import SheetColumns
from touchstone.tables.headings import KINDS_OF_ANSWER, TRUTHS, letters, meaning

_OF_A_MODEL = re.compile(
    r"model|predict|pred$|output|response|completion|llm|generat|system|ausgabe|vorhersage|actual result"
)
_A_MODEL = re.compile(r"gpt|claude|gemini|gemma|llama|qwen|mistral|deepseek|\bphi ?[0-9]|\bbot\b|baseline")
_ABOUT_AN_ANSWER = re.compile(
    r"\b(?:id|name|time|ms|tokens?|length|type|format|score|cost|latency|version|prompt|start|status|date)\b"
)
_DISOWNED = re.compile(r"wrong|incorrect|falsch|distra[ck]t|plausible|reject|(?:^| )(?:old|orig|prev|alt)")
_VOUCHED_FOR = re.compile(
    r"(?:^| )(?:gt|true|right|final|key|soll|real)(?: |$)"
    r"|gold|truth|correct|richtig|korr|human|actual|verif|revis|reviewed|manu[ae]l|expert|geprüft"
)
_AN_ANSWER = re.compile(r"(?:answer|antwort|label|class|klasse|lösung|solution) ?[0-9]?$")
_A_MARK = re.compile(
    r"correct|right|valid$|pass|richtig|korrekt|stimmt|label|score|grade|verdict|judg|bewert|^ok$|^isok$"
)
_GOOD = {"true", "yes", "y", "1", "1.0", "wahr", "ja", "ok", "pass", "✓"}
_BAD = {"false", "no", "n", "0", "0.0", "falsch", "nein", "fail", "✗"}
_GOOD_ANSWER = {"correct", "right", "richtig", "korrekt"}
_BAD_ANSWER = {"incorrect", "wrong", "falsch"}
_SOME_AGREE = 0.3


def may_hold_answers(heading: str) -> bool:
    """Tells whether a heading names a model, or what one said."""
    words = _words(heading)
    is_about_it = words in ("model", "system", "llm") or _ABOUT_AN_ANSWER.search(words)
    is_said = _OF_A_MODEL.search(words) or _A_MODEL.search(words) or re.search("answer|antwort|reply", words)
    return bool(is_said and not is_about_it)


def set_other_systems_apart(table: SheetColumns) -> None:
    """Beside answers that compete, another system's are neither sent nor taken for the right ones."""
    contenders = table.having("contender")
    are_lettered = any(meaning(table.names[index])[0] == "choices" for index in contenders)
    siblings = table.guessed("choices") if are_lettered else []
    table.assign(siblings, "ignore")
    for index in table.guessed("ignore") if contenders else ():
        name = table.names[index]
        is_an_answer = KINDS_OF_ANSWER.fullmatch(letters(name)) or _VOUCHED_FOR.search(_words(name))
        if index in siblings or (may_hold_answers(name) and not is_an_answer):
            table.why_left_out.setdefault(index, Message("tables.perhaps_answers", name=name))


def _words(heading: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", heading[:100]).strip().lower()


def _kind(texts: list[str]) -> tuple[bool, ...]:
    """Tells a result from its working, a class's number from its name, and a letter from its option."""
    forms = (r"[-+$€£]?[0-9][0-9.,:/ -]*\D{0,8}", r"[^\W\d]", r"(?s)[\[{].*")
    return cells.is_wordy(texts), *(
        2 * sum(re.fullmatch(form, text) is not None for text in texts) > len(texts) for form in forms
    )


def _are_other_answers(table: SheetColumns, index: int, pairs: list[tuple[str, str]]) -> bool:
    """`pairs` are the rows' references, each with its cell in this column."""
    heading = _words(table.names[index])
    if _OF_A_MODEL.search(heading) or _DISOWNED.search(heading):
        return False
    ours, theirs = ([pair[side] for pair in pairs] for side in (0, 1))
    is_recoded = len(set(pairs)) == len(set(ours)) == len(set(theirs))
    if table.is_inferred and meaning(table.names[index])[0] == "label" and not table.having("label"):
        return not is_recoded  # as a `stance` beside its `target`
    agreed = [a for a, b in pairs if label_key(a) == label_key(b)]
    differing = len(pairs) - len(agreed)
    if table.having("label"):
        is_alike = not set(map(label_key, ours)).isdisjoint(map(label_key, theirs))
    else:
        is_alike = _kind(ours) == _kind(theirs)
    if not (differing and is_alike):
        return False
    role, rank = meaning(table.names[index])
    is_vouched_for, is_called_so = _VOUCHED_FOR.search(heading), _AN_ANSWER.search(heading)
    if set(theirs) <= _GOOD | _BAD and not (set(ours) <= _GOOD | _BAD and (is_called_so or role != "ignore")):
        return False  # they are marks, and agree with a yes or a no by chance
    is_plain = role == "reference" and rank < 3 and not cells.is_wordy(ours)
    if (is_plain and rank < 2) or (is_vouched_for and (is_called_so or role == "reference")):
        return True
    # An "expert" may be a name and a "label" a difficulty, unless they give some rows' answers.
    return bool(is_vouched_for or role == "label" or is_plain) and len(agreed) >= _SOME_AGREE * len(pairs)


def _marks_some_as_wrong(heading: str, marks: set[str]) -> bool:
    if _A_MARK.search(letters(heading)) and not _DISOWNED.search(_words(heading)):
        return marks <= _GOOD | _BAD | _GOOD_ANSWER | _BAD_ANSWER and bool(marks & (_BAD | _BAD_ANSWER))
    return bool(marks & _GOOD_ANSWER and marks & _BAD_ANSWER)


def refuse_doubted_reference(table: SheetColumns) -> None:
    """A heading such as `answer` or `label` may as well stand over what an earlier system said."""
    if len(table.expected) != 1 or table.expected[0] in table.given or table.having("fields"):
        return
    own = table.expected[0]
    if TRUTHS.fullmatch(letters(name := table.names[own])) or _VOUCHED_FOR.search(_words(name)):
        return
    others = [index for index in table.guessed("ignore", "category") if table.written[index]]
    # Beside a model's output, the marks are that output's.
    is_markable = table.roles[own] == "reference" and not any(
        (_OF_A_MODEL.search(heading := _words(table.names[index])) and heading != "model")
        or heading.endswith((" answer", " antwort"))
        for index in others
    )
    for index in others:
        both = ((str(row.cell(own)), str(row.cell(index))) for row in table.body[:10_000])
        pairs = [(cells.comparable(a), cells.comparable(b)) for a, b in both if a and b]
        # Where the answers are yes and no themselves, so are those of a rival.
        marks = {mark for _, mark in pairs} if any(a not in _GOOD | _BAD for a, _ in pairs) else set()
        if is_markable and _marks_some_as_wrong(table.names[index], marks):
            table.refuse("tables.marked_wrong", a=name, b=table.names[index])
        elif pairs and _are_other_answers(table, index, pairs):
            role = "label" if table.is_inferred or table.having("label") else "reference"
            table.refuse("tables.rival_answers", a=name, b=table.names[index], key=role)
