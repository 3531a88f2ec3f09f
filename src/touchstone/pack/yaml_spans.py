"""A YAML text's values, each with the place where it is written."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, cast

import yaml

from touchstone.documents import Plain, as_json

_NULLS = ("", "~", "null", "Null", "NULL")


class Bare(Plain):
    """A number, true or false without quotes, as it is spelt. It differs from the same text in quotes."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bare) and str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other


def unquoted(text: str) -> str:
    """The text as YAML reads it without quotes."""
    return text if isinstance(as_json(Plain(text)), str) else Bare(text)


@dataclass(slots=True)
class Span:
    value: Any  # with aliases and merges followed
    start: int
    end: int
    column: int
    is_block: bool = False  # laid out by indentation: a `|` or `>` text, or a collection without brackets
    children: list["Span"] = field(default_factory=list)  # a mapping's keys and values take turns

    @property
    def entries(self) -> list[tuple["Span", "Span"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True))


class _Composer:
    def __init__(self, text: str) -> None:
        self._text = text
        self._events: Iterator[Any] = yaml.parse(text, Loader=yaml.CSafeLoader)
        self._anchors: dict[str, Any] = {}

    def root(self) -> Span:
        return self._span(next(event for event in self._events if isinstance(event, yaml.NodeEvent)))

    def _span(self, event: Any) -> Span:
        span = Span(None, event.start_mark.index, event.end_mark.index, event.start_mark.column)
        if isinstance(event, yaml.AliasEvent):
            # An edit may have removed its anchor. It then equals nothing, and is written out in its turn.
            span.value = self._anchors.get(str(event.anchor), NotImplemented)
            return span
        if isinstance(event, yaml.ScalarEvent):
            is_plain = not event.style and event.tag not in ("!", "tag:yaml.org,2002:str")
            span.value = (
                (None if event.value in _NULLS else unquoted(event.value)) if is_plain else event.value
            )
            if event.style in ("|", ">"):
                span.is_block, span.end = True, span.start + len(self._text[span.start : span.end].rstrip())
        else:
            self._fill(span, event)
        if event.anchor:
            self._anchors[event.anchor] = span.value
        return span

    def _fill(self, span: Span, opening: Any) -> None:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            span.children.append(self._span(event))
        span.is_block = not opening.flow_style
        span.end = span.children[-1].end if span.is_block else cast(Any, event).end_mark.index
        if isinstance(opening, yaml.SequenceStartEvent):
            span.value = [child.value for child in span.children]
            return
        span.value = {str(key.value): value.value for key, value in span.entries}
        merged = span.value.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            span.value = (
                other | span.value if isinstance(other, dict) else {"<<": NotImplemented} | span.value
            )


def spans_of(text: str) -> Span:
    """`text` is one valid document, with plain line feeds and no byte-order mark."""
    return _Composer(text).root()
