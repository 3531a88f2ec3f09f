"""An answer as a row of statements, and the signs that one of them is its conclusion."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from touchstone.pack.conclusions.words import MONTHS
from touchstone.pack.numerals import undress

# A conclusion opens or closes an answer, so the middle of a very long one is not read.
HEAD_CHARS, TAIL_CHARS = 2000, 6000
# Markup becomes single characters, which no operator or letter can be taken for.
BOLD, BOLD_END, BOX, BOX_END = "\ue000", "\ue001", "\ue002", "\ue003"
MARKUP = BOLD + BOLD_END + BOX + BOX_END
_WITHOUT_MARKUP = str.maketrans("", "", MARKUP)
_QUOTE_CHARS = 160
_SENTENCE_CHARS = 800

T = TypeVar("T")


def cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_REWRITES = [
    (sign, re.compile(pattern, re.MULTILINE), replacement)
    for sign, pattern, replacement in (
        ("<<", r"<<[^<>\n]{0,200}>>", ""),  # a calculator's notes
        ("<", r"(?is)<(answer|antwort)>\s*(.{0,300}?)\s*</\1>", rf"\n{BOX}\2{BOX_END}\n"),
        ("box", r"\\(?:boxed|fbox)\s?\{((?:[^{}]|\{[^{}]{0,100}\}){0,300})\}", rf"{BOX}\1{BOX_END}"),
        ("####", r"####[ \t]*([-$€]*[0-9][0-9.,/ ]{0,30}(?:[a-z%€]+)?|[A-Z])[ \t]*$", rf"\n{BOX}\1{BOX_END}"),
        ("`", r"^[ \t]{0,9}```\w*|`", ""),
        ("$$", r"\$\$", " "),
        ("**", r"(?<![0-9])\*\*+(?=\S)([^\n]{1,300}?)\*\*+", rf"{BOLD}\1{BOLD_END}"),
        ("__", r"__(?=[^\s_])([^\n_]{1,300})__", rf"{BOLD}\1{BOLD_END}"),
        ("*", r"(?<![\w*)])\*(?=[^\s*])([^\n*]{1,100})(?<=\S)\*(?![\w*(])", r"\1"),
        ("=", r"[ \t]{0,9}\n\s{0,9}(?==)|(?<==)[ \t]{0,9}\n\s{0,9}", " "),
    )
]
_LINE_START = cue(
    rf"[\s>#]*(?P<item>[-*•+]\s+|{BOLD}?(?:(?:step|schritt) ?[0-9]+\b[.:)]?"
    rf"|[0-9]{{1,2}}[.)](?={BOLD_END}?\s+\S)))?"
)
_SENTENCE_END = re.compile(rf"[.!?][{BOLD_END}\"”“)]*\s+")
_SHORTENED = cue(
    rf"(?:\b(?:ca|approx|bzw|dr|st|mr|mrs|mt|nr|mio|mrd|vs|prof|jr|[eiz]\.\s?[egb]|z|d\.\s?h)"
    rf"|\b(?:am|im|de[mnrs]|vom|zum) {BOLD}?[0-9]{{1,2}})$"
)
_LETTER_LAST = re.compile(r"(?:(?P<name>\b(?!Option|Antwort|Answer)[A-Z]\w*\.? ?)|^\W*|\W)\b[A-Z]$")
_GAP = rf"[\s{BOLD}{BOLD_END}\"']*"
_MARKER = cue(
    rf"(?:\b(?:answer|antwort|endergebnis|(?:correct|right|best|final) "
    rf"(?:option|choice|result|response|statement|one)"
    rf"|(?:richtige|korrekte|beste) (?:option|lösung|wahl|aussage))|final_answer)"
    rf"(?:(?: (?:to|for|auf|here|hier)\b[^:=]{{0,120}}?)?{_GAP}"
    rf"(?:,? ?(?:therefore|then|thus),? )?(?:is|would be|should be|must be|will be|ist|lautet"
    rf"|wäre)\b{_GAP}:?|{_GAP}(?:[:=→]|[-–—] |$))"
    rf"|\b(?:i(?: would| will|'d|'ll)? (?:choose|pick|select|go with)|ich wähle|(?:richtig|korrekt) ist)\b:?"
    rf"|^{_GAP}(?:result|conclusion|ergebnis|lösung|solution|fazit"
    rf"|(?-i:A)(?=: *[-$]*[0-9][0-9.,/]*$)){_GAP}(?::|$)"
)
_MARKER_WORD = re.compile(
    "answer|antwort|ergebnis|correct|right|best|final|richtig|korrekt|choose|pick|select|go with|wähle"
    "|result|conclusion|lösung|solution|fazit|a:"
)
_NOT_OURS = cue(
    r"\b(?:wrong|incorrect|tempting|common|intuitive|possible|falsche|mögliche|your|not the|not an?|nicht die"
    r"|(?:if|whether|wenn|ob|think|assume|say) (?:the|die|our))(?: correct| right| richtige)? $"
)
_NEXT_TASK = cue(r"\n\s{0,9}(?:question|q|frage|user|human):")

CONCLUDES = cue(
    r"^\W*(?:so|also(?= (?:ist|sind|hat|haben|b\w+t|\w+en)\b)|finally|overall|damit"
    r"|das (?:heißt|bedeutet|macht|ergibt))\b"
    r"|\b(?:therefore|thus|hence|consequently|in conclusion|in summary|as a result|this means|that means"
    r"|we conclude"
    r"|the (?:result|solution) is|daher|somit|folglich|deshalb|demnach|zusammenfassend"
    r"|(?:ergebnis|lösung) (?:ist|lautet|beträgt))\b"
    r"|, so\b|\b(?:ist|sind|hat|haben|beträgt|bleiben|kostet|kosten)(?: \w+)? also\b"
)
CORRECTS = cue(
    r"^\W*(?:(?:but |oh,? |no,? |hmm,? )?wait|actually|oops|sorry|correction|on second thought|no,|moment"
    r"|nein,|korrektur|halt)"
    r"|\bi made (?:a mistake|an error)|\blet me (?:correct|redo|recalculate|reconsider)"
)
WAVERS = cue(
    r"^\W*(?:or|oder|alternatively|maybe|perhaps|possibly|vielleicht)\b"
    r"|\b(?:could|might|may|könnte|kann) (?:also|aber auch|auch) (?:be\b|\S+ sein)"
)
DENIED_BEFORE = cue(
    r"(?:\b(?:not|never|neither|nor|cannot|unlike|except|rather than|instead of|nicht|keine?[nrs]?|weder"
    r"|(?:an)?statt)|n['’]t)"
    r"(?: (?:be|been|an?|the|in|by|option|answer|choice|really|actually|der|die|das|eine?|antwort"
    r"|etwa))*\W{0,4}$"
)
DENIED_AFTER = cue(
    r"[^\w,;]{0,6}(?:(?:is|are|was|would be|ist|sind|wäre) )?(?:also |auch |clearly )?"
    r"(?:wrong|incorrect|falsch\b|(?:is ?n['’o]t|not|nicht) "
    r"(?:correct|right|it\b|the (?:\w+ )?answer|richtig|korrekt))"
)


@dataclass(frozen=True, slots=True)
class Conclusion(Generic[T]):
    value: T | None  # None: the answer offers several
    shown: str  # the value as the answer writes it
    statement: str  # where it stands, shortened


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    line: int
    listed: bool  # its line is a list item or a numbered step

    def conclusion(self, value: T | None, start: int = 0, end: int = 0) -> Conclusion[T]:
        first = max(min(start - _QUOTE_CHARS // 2, len(self.text) - _QUOTE_CHARS), 0)
        quote = "…" * (first > 0) + self.text[first : first + _QUOTE_CHARS]
        quote += "…" * (first + _QUOTE_CHARS < len(self.text))
        return Conclusion(value, plain(self.text[start:end][:_QUOTE_CHARS]), plain(quote))

    @property
    def is_question(self) -> bool:
        return self.text.rstrip(MARKUP + '"').endswith("?") and len(self.text.split()) > 3

    @property
    def leads_on(self) -> bool:
        return self.text.rstrip(MARKUP).endswith(":")

    def around(self, start: int, end: int, reach: int) -> tuple[str, str]:
        """The text before and after a span, without markup."""
        before, after = self.text[max(start - reach, 0) : start], self.text[end : end + reach]
        return plain(f"{before}#")[:-1], plain(f"#{after}")[1:]

    def is_bold(self, position: int) -> bool:
        return self.text.rfind(BOLD, 0, position) > self.text.rfind(BOLD_END, 0, position)


def plain(text: str) -> str:
    return " ".join(text.translate(_WITHOUT_MARKUP).split())


def _sentences(line: str) -> Iterator[str]:
    start = 0
    for end in _SENTENCE_END.finditer(line):
        before, after = line[max(start, end.start() - 20) : end.start()], line[end.end() : end.end() + 60]
        if end[0][0] == ".":
            letter = _LETTER_LAST.search(before)
            is_label = letter and (letter["name"] or not letter.start() or len(after.split()) < 5)
            is_day = before[-1:].isdigit() and after.partition(" ")[0].lower() in MONTHS
            if is_label or is_day or _SHORTENED.search(before):
                continue
        yield line[start : end.end()].strip()
        start = end.end()
    yield line[start:].strip()


def _in_pieces(sentence: str) -> Iterator[str]:
    """A model that loops writes no full stop, and reading a sentence takes the square of its length."""
    return (
        iter(textwrap.wrap(sentence, _SENTENCE_CHARS))
        if len(sentence) > _SENTENCE_CHARS
        else iter([sentence])
    )


def statements_of(answer: str) -> list[Statement]:
    if len(answer := answer.strip()) > HEAD_CHARS + TAIL_CHARS:
        head, tail = answer[:HEAD_CHARS], answer[-TAIL_CHARS:]  # each without the word that the cut split
        answer = f"{head.rpartition(' ')[0]}\n{tail.split(None, 1)[-1]}"
    text = undress(unicodedata.normalize("NFC", answer).translate(_WITHOUT_MARKUP)).replace("\r", "")
    if next_task := _NEXT_TASK.search(text):  # a model that does not stop goes on to invent questions
        text = (
            text[: next_task.start()]
            if "answer" in text[next_task.end() :].lower()
            and re.search(r"[0-9]|answer", text[: next_task.start()].lower())
            else text
        )
    for sign, pattern, replacement in _REWRITES:
        if sign in text:
            text = pattern.sub(replacement, text)
    statements: list[Statement] = []
    for number, line in enumerate(text.split("\n")):
        start = _LINE_START.match(line)
        assert start is not None
        is_result = (
            start["item"] and start["item"][-1] == "." and not number and not re.search(r"\n\W*2[.)]", text)
        )
        rest = line if is_result else line[start.end() :]  # "12. She had 15 …" is no list
        sentences = (s for whole in _sentences(rest) for s in _in_pieces(whole) if any(map(str.isalnum, s)))
        statements += (Statement(s, number, bool(start["item"]) and not is_result) for s in sentences)
    return statements


@dataclass(frozen=True, slots=True)
class Declared:
    """Where an answer says outright what it concludes: in a box, or after words such as "the answer is"."""

    index: int  # of the statement
    start: int
    end: int
    boxed: bool


def declarations(statements: list[Statement]) -> Iterator[Declared]:
    """From the last to the first, since a later one replaces an earlier."""
    for index in reversed(range(len(statements))):
        text = statements[index].text
        if BOX in text:
            boxes = list(re.finditer(f"{BOX}[^{BOX_END}]*{BOX_END}?", text))
            joined = len(boxes) > 1 and re.fullmatch(
                r"\W*(?:or|oder|and|und)?\W*", text[boxes[-2].end() : boxes[-1].start()]
            )
            yield Declared(index, boxes[-2 if joined else -1].start(), boxes[-1].end(), boxed=True)
        lowered = text.lower()
        if statements[index].is_question or not _MARKER_WORD.search(lowered):
            continue
        for marker in reversed(list(_MARKER.finditer(text))):
            if _NOT_OURS.search(text[max(marker.start() - 40, 0) : marker.start()]):
                continue
            if any(map(str.isalnum, text[marker.end() :])):
                yield Declared(index, marker.end(), len(text), boxed=False)
            elif index + 1 < len(statements) and re.search(
                r":\W*$|^\W*(?:\w+ )?\w+\W*$|(?:is|ist|lautet)\W*$", text
            ):
                following = index + 1 + (statements[index + 1].leads_on and index + 2 < len(statements))
                yield Declared(following, 0, len(statements[following].text), boxed=False)


def after_last_correction(statements: list[Statement]) -> list[Statement]:
    """The statements from a "Wait, …" on, or none."""
    found = (i for i in reversed(range(1, len(statements))) if CORRECTS.search(statements[i].text))
    return statements[next(found, len(statements)) :]
