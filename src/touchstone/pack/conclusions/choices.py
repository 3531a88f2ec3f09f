"""The option that an answer chooses, by its letter or by its text."""

import re
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_uppercase

from touchstone.pack.conclusions.figures import question_of
from touchstone.pack.conclusions.numbers import read_number
from touchstone.pack.conclusions.statements import (
    CONCLUDES,
    DENIED_AFTER,
    DENIED_BEFORE,
    MARKUP,
    WAVERS,
    Conclusion,
    Statement,
    after_last_correction,
    cue,
    declarations,
    plain,
    statements_of,
)
from touchstone.pack.conclusions.words import occurrences, phrase_of, stems, words_of
from touchstone.pack.numerals import is_near, numerals, undress

_INLINE_OPTION = re.compile(r"(?:^|(?<=\s))\(?([A-Za-z])(?:\)|[.:](?=\s))")
_LETTER = re.compile(r"(?<![\w'’°.\-+=×*^])[A-Za-z](?![\w'’+#°]|-\w|\.[A-Za-z]\b| ?[=×+*^])")
_NAMED = cue(
    r"\b(?:option|choice|answer|letter|antwort|buchstabe|lösung|möglichkeit)(?:s|en)?"
    r"(?: is| ist| lautet)?\W{0,4}$"
)
_NOT_AN_OPTION = cue(r"\b(?:vitamin|type|typ|plan|grade|class|hepatitis|degrees|grad|point|punkt|z\.) ?$")
_AFTER_A_LETTER = cue(r"(?:is|ist|and|und|or|oder|because|weil|seems|would|was|fits|passt)\b")
_JOINED = cue(r"[\W]*(?:(?:or|oder|and|und|maybe|perhaps|possibly|vielleicht|option|antwort)\W+)*")
_AFFIRMED = cue(
    r"(?<!not )(?<!n't )(?<!nicht )\b(?:(?:is|ist|seems|wäre) (?:therefore |thus |also |daher |somit )?"
    r"(?:the |die |das |my )?(?:only |most |einzig )?"
    r"(?:correct|right|best|answer|accurate|likely|appropriate|richtige?|korrekte?|beste|antwort|lösung)"
    r"|stimmt|trifft zu)\b(?! nicht)"
    r"|[-–—:(.,]\W{0,3}(?:correct|richtig|korrekt|yes|ja)\W*(?:$|[,.!)])|[✓✔✅]"
)
_REJECTED = cue(
    r"\b(?:incorrect|wrong|falsch|eliminat\w+|rule[ds]? out|ruled|scheide[nt]|ausgeschlossen|tempting"
    r"|stimmt nicht)\b|[✗✘❌]"
    r"|(?:\bnot|n't|\bnicht) (?:the |die )?(?:correct|right|best|answer|richtig|korrekt)"
    r"|[-–—:]\W{0,3}(?:no|nein)\W*(?:$|[,.])"
)
_NEGATIVE = cue(r"\b(?:not|no|never|nicht|keine?\w?)\b|n['’]t")
_CLAUSE = cue(
    r"[;,] (?=but|while|whereas|so|aber|während|sondern|also|and |und )|;"
    r"|\b(?=because|since|weil|denn|unlike|whereas)"
)
_CONCEDES = cue(r"^\W*(?:while|although|though|unlike|obwohl|während)\b[^,]*,")


@dataclass(frozen=True, slots=True)
class _Mention:
    letter: str
    start: int
    end: int
    by_letter: bool
    at_odds: bool = False  # one option's letter, with another's text


def options_in(task: str) -> dict[str, str]:
    """The lettered options that a prompt spells out itself."""
    marks: list[re.Match[str]] = []
    for mark in _INLINE_OPTION.finditer(task := task[-8000:]):
        if mark[1].upper() == "A":
            marks = [mark]
        elif marks and mark[1].upper() == ascii_uppercase[len(marks) % 26]:
            marks.append(mark)
    ends = [*(mark.start() for mark in marks[1:]), len(task)]
    texts = (
        task[mark.end() : end].strip().partition("\n")[0] for mark, end in zip(marks, ends, strict=False)
    )
    return dict(zip(ascii_uppercase, texts, strict=False)) if len(marks) > 1 else {}


def _is_a_letter(text: str, start: int) -> bool:
    """Whether a lone letter names an option, and is not the article "A", "I" or a variable."""
    before, after = text[max(start - 25, 0) : start].rstrip(MARKUP), text[start + 1 : start + 20]
    if _NOT_AN_OPTION.search(before):
        return False
    ends_here = not re.match(r" +[\w$]", after) or bool(_AFTER_A_LETTER.match(after.lstrip()))
    if text[start].isupper():
        return (
            text[start] not in "AI"
            or (ends_here and not after.startswith((" would", " was")))
            or bool(re.search("(?i)(?:option|antwort) $", before))
        )
    is_alone = not any(map(str.isalnum, before))
    return ends_here and (
        bool(_NAMED.search(before))
        or (after[:1] == ")" and not re.search(r"\w\($", before))
        or (is_alone and after.lstrip(MARKUP)[:1] in ("", ".", ":"))
    )


class _Reader:
    def __init__(self, options: dict[str, str], task: str) -> None:
        self.options, self.asked = options, question_of(task)
        self.phrases = {letter: phrase_of(undress(text)) for letter, text in options.items()}
        self.seen: dict[str, list[_Mention]] = {}

    def _by_text(self, text: str) -> list[_Mention]:
        words = words_of(text)
        found = []
        for letter, phrase in self.phrases.items():
            is_negative = self.options[letter].lstrip().startswith(("-", "−"))
            for start, end in occurrences(phrase, words):
                is_number = phrase[0][0].isdigit()
                if not is_number or (text[start - 1 : start] in ("-", "−")) == is_negative:
                    found.append(_Mention(letter, start, end, by_letter=False))
        # "York" in "New York" is no mention of York; nor is the letter B one of the option "B".
        return [
            m
            for m in found
            if not any(
                o.start <= m.start and m.end <= o.end and o.end - o.start > m.end - m.start for o in found
            )
            and not (m.end - m.start == 1 and text[m.start].upper() in self.options)
            and text[m.start : m.end] not in ("oder", "or", "and", "und")
        ]

    def mentions(self, text: str) -> list[_Mention]:
        if text not in self.seen:
            by_text = self._by_text(text)
            by_letter = [
                _Mention(found[0].upper(), *found.span(), by_letter=True)
                for found in _LETTER.finditer(text)
                if found[0].upper() in self.options and _is_a_letter(text, found.start())
                if not any(m.start <= found.start() < m.end for m in by_text)
            ]
            merged: list[_Mention] = []
            for mention in sorted(by_letter + by_text, key=lambda m: m.start):
                last = merged[-1] if merged else None
                if last and (whole := _as_one(last, mention, text)):
                    merged[-1] = whole
                else:
                    merged.append(mention)
            self.seen[text] = merged
        return self.seen[text]

    def favoured(self, statement: Statement, start: int = 0, end: int | None = None) -> list[_Mention]:
        """The mentions in a statement, but for those that it rejects or only concedes."""
        text = statement.text
        conceded = _CONCEDES.match(text)
        start = max(start, conceded.end() if conceded else 0)
        within = (m for m in self.mentions(text) if start <= m.start < (end or len(text)))
        return [m for m in within if not self._is_rejected(m, text)]

    def _is_rejected(self, mention: _Mention, text: str) -> bool:
        if DENIED_BEFORE.search(plain(text[max(mention.start - 40, 0) : mention.start]) + " "):
            return True
        before, after = _CLAUSE.split(text[: mention.start])[-1], _CLAUSE.split(text[mention.end :])[0]
        rest = after.partition(",")[0] if re.search(r", (?:not|nicht|the other|die ander)", after) else after
        return bool(
            DENIED_AFTER.match(plain(after))
            or _REJECTED.search(rest)
            or re.search(r"(?i)eliminat|rule out", before)
        )

    def _chosen(self, statement: Statement, mentions: list[_Mention]) -> Conclusion[str]:
        """The first of the mentions, unless it only opens a list."""
        first, text = mentions[0], statement.text
        rivals = (
            b
            for a, b in pairwise(mentions[:2])
            if b.letter != a.letter and _JOINED.fullmatch(plain(f"#{text[a.end : b.start]}#"))
        )
        is_list = any(
            not re.search(r"[.:] ", text[first.end : rival.start]) or rival.end >= len(text) - 2
            for rival in rivals
        )
        is_clear = not (first.at_odds or is_list)
        return statement.conclusion(first.letter if is_clear else None, first.start, first.end)

    def _sole(self, statement: Statement) -> Conclusion[str] | None:
        """The one option that a statement favours. Bold type or a letter outweighs a text in passing."""
        mentions = self.favoured(statement)
        main_end = next(
            (m.start() for m in _CLAUSE.finditer(statement.text) if mentions and m.start() > mentions[0].end),
            len(statement.text),
        )
        bold = [m for m in mentions if statement.is_bold(m.start + 1)]
        for group in (
            mentions,
            bold,
            [m for m in mentions if m.by_letter],
            [m for m in mentions if m.start < main_end],
        ):
            if len({m.letter for m in group}) == 1:
                return self._chosen(statement, [m for m in mentions if m.start >= group[0].start])
        return None

    def declared(self, statements: list[Statement]) -> Conclusion[str] | None:
        for declared in declarations(statements):
            statement = statements[declared.index]
            if not (mentions := self.favoured(statement, declared.start, declared.end)):
                continue
            following = statements[declared.index + 1 : declared.index + 2]
            if (
                declared.start == 0
                and not declared.boxed
                and self._opens_a_review(statements, declared.index)
            ):
                continue
            if any(
                WAVERS.search(s.text) and {m.letter for m in self.favoured(s)} - {mentions[0].letter}
                for s in following
            ):
                return statement.conclusion(None)
            is_direct = len(plain(statement.text[declared.start : mentions[0].start]).split()) < 4
            by_letter = [m for m in mentions if m.by_letter]
            return self._chosen(statement, mentions if is_direct or not by_letter else by_letter)
        return None

    def _heads(self, statement: Statement) -> _Mention | None:
        mentions = self.mentions(statement.text)
        lead = plain(statement.text[: mentions[0].start]).strip("([ $").lower() if mentions else "?"
        return (
            mentions[0]
            if lead in ("", "option", "antwort", "choice", "the", "a", "der", "die", "das")
            else None
        )

    def _opens_a_review(self, statements: list[Statement], index: int) -> bool:
        """Whether a statement about option A is the first of a line on each option."""
        head = self._heads(statements[index])
        later = [m.letter for s in statements[index + 1 :] if (m := self._heads(s))]
        is_set_off = any("other" in s.text or "ander" in s.text for s in statements[index + 1 : index + 4])
        return head is not None and head.letter == "A" and later[:1] == ["B"] and not is_set_off

    def _affirmed(self, statements: list[Statement]) -> Conclusion[str] | None:
        """ "B is correct", or a line on B that ends "This is correct." Several such options are no choice."""
        found: list[tuple[Statement, _Mention]] = []
        subject: tuple[Statement, _Mention] | None = None
        for statement in statements:
            mentions = self.mentions(statement.text)
            if head := self._heads(statement):
                subject = (statement, head)
            for sign in _AFFIRMED.finditer(statement.text.translate(dict.fromkeys(map(ord, MARKUP), " "))):
                earlier = [m for m in mentions if m.start < sign.start()]
                clause_start = max(
                    (c.end() for c in _CLAUSE.finditer(statement.text[: sign.start()])), default=0
                )
                in_clause = [m for m in earlier if m.start >= clause_start] or earlier
                if in_clause:
                    found += (
                        (statement, m) for m in ([m for m in in_clause if m.by_letter] or in_clause[:1])
                    )
                elif subject and not mentions:
                    found.append(subject)
        if not found:
            return None
        statement, mention = found[-1]
        is_clear = (
            len({m.letter for s, m in found if s is statement or not CONCLUDES.search(statement.text)}) == 1
        )
        return statement.conclusion(
            mention.letter if is_clear and not mention.at_odds else None, mention.start, mention.end
        )

    def _by_number(self, statements: list[Statement]) -> Conclusion[str] | None:
        """Where every option is a number, the working passes by the wrong ones."""
        values = {letter: list(numerals(undress(text))) for letter, text in self.options.items()}
        if not all(len(found) == 1 and len(self.phrases[letter]) <= 3 for letter, found in values.items()):
            return None
        if len({found[0].readings for found in values.values()}) < len(values):
            return None
        number = read_number(statements, self.asked)
        if number is None:
            return None
        fitting = (
            k
            for k, found in values.items()
            if any(is_near(a, b) for a in found[0].readings for b in number.value or ())
        )
        return Conclusion(next(fitting, None), number.shown, number.statement)

    def undeclared(self, statements: list[Statement]) -> Conclusion[str] | None:
        statements = [s for s in statements if not s.is_question]
        naming = [(i, s) for i, s in enumerate(statements) if self.mentions(s.text)]
        if not naming:
            return self._by_number(statements) or self._by_paraphrase(statements)
        (first_index, first), (last_index, last) = naming[0], naming[-1]
        opening, closing = self._sole(first), self._sole(last)
        if opening and closing and opening.value != closing.value and WAVERS.search(last.text):
            return last.conclusion(None)
        heads = [m.letter for _, s in naming[:-1] if (m := self._heads(s))]
        head = self._heads(last)
        ends_a_review = (
            head
            and heads
            and head.letter not in heads
            and head.letter > heads[-1]
            and len(heads) >= len(self.options) - 2
        )
        has_letter = any(m.by_letter for m in self.favoured(last))
        if closing and has_letter and CONCLUDES.search(last.text) and not ends_a_review:
            return closing
        if affirmed := self._affirmed(statements):
            return affirmed
        opens_a_review = self._opens_a_review(statements, first_index)
        if (
            opening
            and first_index < 2
            and not opens_a_review
            and self._heads(first)
            and self.favoured(first)[0].by_letter
            and (
                first is last
                or len(plain(first.text[self.favoured(first)[0].end :]).split()) < 2
                or not CONCLUDES.search(last.text)
            )
        ):
            return opening
        if not any(m.by_letter for _, s in naming for m in self.mentions(s.text)) and (
            number := self._by_number(statements)
        ):
            return number
        if (
            closing
            and not ends_a_review
            and (CONCLUDES.search(last.text) or (has_letter and last_index == len(statements) - 1))
        ):
            return closing
        standing = [(s, m) for _, s in naming for m in self.favoured(s)]
        affirming = (
            [(s, m) for s, m in standing if not _NEGATIVE.search(s.text)]
            if len(naming) > 1 and not _NEGATIVE.search(" ".join(self.asked.stems))
            else []
        )
        for group in (standing, [(s, m) for s, m in standing if s.is_bold(m.start + 1)]):
            if len({m.letter for _, m in group}) == 1:
                return self._chosen(group[0][0], [group[0][1]])
        if (
            opening
            and not opens_a_review
            and first_index < 2
            and self._asks_alike(first) >= self._asks_alike(last)
        ):
            return opening
        if len({m.letter for _, m in affirming}) == 1:
            return self._chosen(affirming[0][0], [affirming[0][1]])
        if closing and not ends_a_review:
            return closing
        return last.conclusion(None) if standing else None

    def _asks_alike(self, statement: Statement) -> int:
        return len(stems(statement.text) & self.asked.stems)

    def _by_paraphrase(self, statements: list[Statement]) -> Conclusion[str] | None:
        """An option of several words, restated with other endings or in another order."""
        for statement in statements[:1] + statements[1:][-1:]:
            said = stems(statement.text)
            own = {letter: stems(text) for letter, text in self.options.items()}
            fitting = [letter for letter, wanted in own.items() if len(wanted) > 1 and wanted <= said]
            if len(fitting) == 1 and not _NEGATIVE.search(statement.text):
                return statement.conclusion(fitting[0], 0, len(statement.text))
        return None


def _as_one(first: _Mention, second: _Mention, text: str) -> _Mention | None:
    """ "B) Paris" and "Paris (B)" are one mention."""
    gap = plain(text[first.end : second.start]).lower()
    if first.by_letter == second.by_letter or not re.fullmatch(
        r"[\W]*(?:the|an?|der|die|das|eine?|option)?\W*", gap
    ):
        return None
    if first.letter == second.letter:
        return _Mention(first.letter, first.start, second.end, by_letter=True)
    ends_there = not re.match(r" \w", text[second.end :])
    is_label = first.by_letter and first.end - first.start == 1 and "," not in gap
    return (
        _Mention(first.letter, first.start, second.end, True, at_odds=True)
        if is_label and ends_there
        else None
    )


def concluded_choice(answer: str, options: dict[str, str], task: str = "") -> Conclusion[str] | None:
    """The letter of the chosen option. None if the answer favours none."""
    reader, statements = _Reader(options, task), statements_of(answer)
    parts = filter(None, (after_last_correction(statements), statements))
    return next(filter(None, (reader.declared(part) or reader.undeclared(part) for part in parts)), None)
