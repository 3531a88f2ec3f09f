"""Changes the values of a YAML text and nothing else, so that its comments and layout stay.

Each round patches the places that differ from what is wanted, and the result is read again. So a value
that only changed through an alias is put right too, and a text is returned only once it reads as wanted.
"""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

import yaml

from touchstone.documents import Plain
from touchstone.errors import Refused
from touchstone.pack.writing import inline_yaml, yaml_lines
from touchstone.pack.yaml_spans import Bare, Span, spans_of

Patch = tuple[int, int, str]  # start, end, and what comes in between

_MOST_ROUNDS = 200
_NEXT_DASH = re.compile(r"(?:\s|#[^\n]*\n|[&!]\S*\s)*-")
_COMMA = re.compile(r"(?:\s|#[^\n]*\n)*,")


def _normalised(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n") + "\n"


def _copy(value: Any, bare: type[Plain]) -> Any:
    """With no part shared, and with `bare` as the class of what stands without quotes."""
    if isinstance(value, dict):
        return {key: _copy(item, bare) for key, item in value.items()}
    if isinstance(value, list):
        return [_copy(item, bare) for item in value]
    return bare(value) if isinstance(value, Bare) else value


def entry_lines(key: str, value: Any, indent: str) -> list[str]:
    return list(yaml_lines(key, _copy(value, Plain), indent))


def values_of(text: str) -> Any:
    """To be changed and given to `rewrite`. An alias is a copy of its own."""
    return _copy(spans_of(_normalised(text)).value, Bare)


def rewrite(text: str, wanted: Any) -> str:
    draft = _normalised(text)
    try:
        for _ in range(_MOST_ROUNDS):
            if (root := spans_of(draft)).value == wanted:
                mark = "\ufeff" if text.startswith("\ufeff") else ""
                return mark + (draft.replace("\n", "\r\n") if "\r\n" in text else draft)
            for start, end, new in sorted(_Patcher(draft, root).patches(root, wanted, None), reverse=True):
                draft = draft[:start] + new + draft[end:]
    except yaml.YAMLError as error:
        raise Refused("editor.cannot_rewrite") from error
    raise Refused("editor.cannot_rewrite")


class _Patcher:
    def __init__(self, text: str, root: Span) -> None:
        self._text, self._is_json = text, not root.is_block

    def patches(self, span: Span, wanted: Any, key: Span | None) -> Iterator[Patch]:
        """`key` is the span's own in a block mapping. A collection gains or loses one stretch a round."""
        if span.value == wanted:
            return
        if span.children and wanted and isinstance(span.value, dict) and isinstance(wanted, dict):
            yield from self._mapping(span, wanted, key)
        elif span.children and wanted and isinstance(span.value, list) and isinstance(wanted, list):
            yield from self._sequence(span, wanted)
        else:
            yield self._replaced(span, wanted, key)

    def _mapping(self, span: Span, wanted: dict[str, Any], key: Span | None) -> Iterator[Patch]:
        own = {str(name.value): (name, value) for name, value in span.entries}
        added = {name: v for name, v in wanted.items() if name not in own and span.value.get(name, ...) != v}
        gone = [name for name in span.value if name not in wanted]
        if "<<" in gone or any(name not in own for name in gone):  # a merged key cannot be taken away
            yield self._replaced(span, wanted, key)
        elif added and span.is_block:
            indent = " " * span.children[0].column
            yield self._lines_after(
                span.end, [x for pair in added.items() for x in entry_lines(*pair, indent)]
            )
        elif added:
            yield span.children[-1].end, span.children[-1].end, f", {self._flow(added)[1:-1]}"
        elif gone:
            yield from self._removed(own[gone[0]][0].start, own[gone[0]][1].end, span)
        else:
            for name in own.keys() & wanted.keys():
                yield from self.patches(own[name][1], wanted[name], own[name][0] if span.is_block else None)

    def _sequence(self, span: Span, wanted: list[Any]) -> Iterator[Patch]:
        items = span.children
        if len(items) == len(wanted):
            for item, value in zip(items, wanted, strict=True):
                yield from self.patches(item, value, None)
            return
        matcher = SequenceMatcher(None, list(map(repr, span.value)), list(map(repr, wanted)), autojunk=False)
        gains = len(wanted) > len(items)
        _, old, old_end, new, new_end = next(
            code
            for code in matcher.get_opcodes()
            if (code[4] - code[3] - code[2] + code[1]) * (1 if gains else -1) > 0
        )
        if not gains:
            index = old_end - 1
            yield from self._removed(
                self._dash(span, index) if span.is_block else items[index].start, items[index].end, span
            )
        else:
            yield self._inserted(span, old_end, wanted[new + old_end - old : new_end])

    def _inserted(self, span: Span, index: int, values: list[Any]) -> Patch:
        if not span.is_block:
            at, words = (
                span.children[index - 1].end if index else span.children[0].start,
                self._flow(values)[1:-1],
            )
            return at, at, f", {words}" if index else f"{words}, "
        dash = self._dash(span, 0)
        column = dash - self._text.rfind("\n", 0, dash) - 1
        lines = [line and " " * column + line[2:] for line in entry_lines("list", values, "")[1:]]
        if index:
            return self._lines_after(span.children[index - 1].end, lines)
        return dash, dash, "\n".join([*lines, " " * column])[column:]

    def _dash(self, span: Span, index: int) -> int:
        found = _NEXT_DASH.match(self._text, span.children[index - 1].end if index else span.start)
        assert found is not None  # a block sequence's item has its dash
        return found.end() - 1

    def _line_end(self, index: int) -> int:
        return self._text.index("\n", index)

    def _deeper_comments_end(self, line_end: int, column: int) -> int:
        """Comments and spaces that a `|` text would take for its own, were it to end on this line."""
        deeper = re.compile(rf"(?:\n+ {{{column + 1},}}(?:#.*)?(?=\n))*").match(self._text, line_end)
        return deeper.end() if deeper else line_end

    def _lines_after(self, index: int, lines: list[str]) -> Patch:
        at = self._deeper_comments_end(self._line_end(index), len(lines[0]) - len(lines[0].lstrip()))
        return at, at, "\n" + "\n".join(lines)

    def _removed(self, start: int, end: int, parent: Span) -> Iterator[Patch]:
        if not parent.is_block:
            before = [child for child in parent.children if child.end <= start]
            if comma := _COMMA.match(self._text, end) or _COMMA.match(self._text, before[-1].end):
                spaces = self._text.startswith(" ", comma.end()) and not self._text.startswith(
                    " #", comma.end()
                )
                yield comma.end() - 1, comma.end() + spaces, ""
            yield start, end, ""
            return
        line_start, line_end = self._text.rfind("\n", 0, start) + 1, self._line_end(end)
        is_alone = not (self._text[line_start:start] + self._text[end:line_end]).strip()
        yield (line_start, line_end + 1, "") if is_alone else (start, end, "")

    def _replaced(self, span: Span, wanted: Any, key: Span | None) -> Patch:
        line_end = self._line_end(span.end)
        rest = self._text[span.end : line_end]
        if span.is_block and not span.children:  # the comment of a `|` text stands behind the `|`
            rest = "".join(re.findall(r"\s+#.*", self._text[span.start : self._line_end(span.start)]))
        space = " " if span.start == span.end else "  " if span.is_block and span.children and key else ""
        if key and not (span.is_block and span.children):
            indent = " " * key.column
            head, *body = entry_lines("key", wanted, indent)
            on_key_line = "\n" not in self._text[key.end : span.start]
            if not body or (on_key_line and self._deeper_comments_end(line_end, key.column) == line_end):
                head = head.removeprefix(f"{indent}key:").lstrip()
                start = span.start if head else len(self._text[: span.start].rstrip(" "))
                return start, line_end, "\n".join([(head and space + head) + rest, *body])
        return (
            span.start,
            line_end if span.is_block else span.end,
            space + self._flow(wanted) + rest * span.is_block,
        )

    def _flow(self, value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{self._flow(k)}: {self._flow(v)}" for k, v in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self._flow, value)) + "]"
        written = inline_yaml(_copy(value, Plain))
        is_word = isinstance(value, str) and not isinstance(value, Bare) and written == value
        return (
            json.dumps(value, ensure_ascii=False)
            if is_word and (self._is_json or re.search("[,?]", value))
            else written
        )
