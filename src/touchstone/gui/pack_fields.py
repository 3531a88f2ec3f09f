"""A part of a pack as the fields of a form, and back. Only a field that was changed touches the part.

Keys that have no field of their own stand together in the field `other`, as YAML, so none is ever lost.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from touchstone.documents import as_list, parse_tree
from touchstone.errors import Refused
from touchstone.gui.forms import BadField, Fields
from touchstone.pack.rewriting import entry_lines, values_of
from touchstone.pack.yaml_spans import Bare, unquoted

Part = dict[str, Any]  # as `values_of` gives it
Texts = dict[str, Any]  # by field: its text, or for a list of rows each row's texts
OTHER = "other"
_TRUE = ("true", "yes", "on", "1", "y", "t")


class Text:
    def fits(self, value: Any) -> bool:
        """Whether the field can show it whole."""
        return isinstance(value, str | None)

    def show(self, value: Any) -> str:
        return str(value or "").strip()

    def read(self, typed: str, before: Any) -> Any:
        """None takes the key out."""
        return typed or None


class Line(Text):
    def show(self, value: Any) -> str:
        return super().show(value).replace("\n", " ")


class Number(Line):
    def read(self, typed: str, before: Any) -> Any:
        return unquoted(typed.replace(",", ".").removesuffix("%").strip()) or None


class Tick(Text):
    def show(self, value: Any) -> str:
        return "1" if str(value).lower() in _TRUE else ""

    def read(self, typed: str, before: Any) -> Any:
        return Bare("true") if typed else None


class Lines(Text):
    """A list, an item a line."""

    def fits(self, value: Any) -> bool:
        items = as_list(value or [])
        return isinstance(items, list) and all(isinstance(x, str) and "\n" not in x.strip() for x in items)

    def show(self, value: Any) -> str:
        return "\n".join(item.strip() for item in as_list(value or []))

    def read(self, typed: str, before: Any) -> Any:
        kept = {item.strip(): item for item in as_list(before or [])}
        lines = filter(None, map(str.strip, typed.split("\n")))
        return [kept.get(line, unquoted(line)) for line in lines] or None


class Values(Lines):
    """One value, or several that are each accepted."""

    def read(self, typed: str, before: Any) -> Any:
        values = super().read(typed, before)
        return values[0] if values and len(values) == 1 else values


@dataclass(frozen=True)
class Layout:
    fields: dict[str, Text]
    blamed: str  # the field that shows a fault of the part as a whole
    rows: dict[str, "Layout"] = field(default_factory=dict)  # lists of parts
    hidden: tuple[str, ...] = ()  # keys that another form edits

    def _others(self, part: Part) -> list[str]:
        own = [name for name, kind in self.fields.items() if kind.fits(part.get(name))]
        return [key for key in part if key not in (*own, *self.rows, *self.hidden)]

    def show(self, part: Part) -> Texts:
        others = self._others(part)
        texts: Texts = {
            name: "" if name in others else kind.show(part.get(name)) for name, kind in self.fields.items()
        }
        texts[OTHER] = "\n".join(line for key in others for line in entry_lines(key, part[key], ""))
        return texts | {
            name: [row.show(item) for item in part.get(name) or ()] for name, row in self.rows.items()
        }

    def typed(self, fields: Fields, prefix: str = "") -> Texts:
        """A row that was emptied or ticked for removal is None."""
        texts: Texts = {name: fields.one(prefix + name) for name in (*self.fields, OTHER)}
        for name, row in self.rows.items():
            rows: list[Texts | None] = []
            for own in (f"{name}-{index}-" for index in range(fields.row_count(name))):
                typed = row.typed(fields, own)
                rows.append(typed if any(typed.values()) and not fields.one(f"{own}remove") else None)
            while rows and rows[-1] is None:
                rows.pop()
            texts[name] = rows
        return texts

    def as_fields(self, texts: Texts, prefix: str = "") -> Fields:
        pairs = [(prefix + name, texts[name]) for name in (*self.fields, OTHER)]
        for name, row in self.rows.items():
            for index, typed in enumerate(filter(None, texts[name])):
                pairs += row.as_fields(typed, f"{name}-{index}-").pairs
        return Fields(tuple(pairs))

    def apply(self, part: Part, texts: Texts, prefix: str = "") -> None:
        shown, others = self.show(part), self._others(part)
        if texts[OTHER] != shown[OTHER]:
            typed = _yaml_keys(texts[OTHER], prefix + OTHER)
            if taken := [key for key in typed if key in (*self.rows, *self.hidden) or texts.get(key)]:
                raise BadField(prefix + OTHER, "editor.has_its_field", names=taken)
            for key in others:
                _put(part, key, typed.pop(key, None))
            part.update(typed)
        for name, kind in self.fields.items():
            if texts[name] != shown[name]:
                _put(part, name, kind.read(texts[name], None if name in others else part.get(name)))
        for name, row in self.rows.items():
            if texts[name] != shown[name]:
                before, items = part.get(name) or [], list[Part]()
                for index, typed in enumerate(texts[name]):
                    if typed:
                        items.append(before[index] if index < len(before) else {})
                        row.apply(items[-1], typed, f"{name}-{index}-")
                _put(part, name, items or None)

    def field_at(self, steps: Sequence[str | int], texts: Texts) -> str:
        """The field that holds the value which these steps lead to from the part."""
        key = str(steps[0]) if steps else self.blamed
        if key not in self.rows:
            return key if key in self.fields else OTHER
        kept = [index for index, typed in enumerate(texts[key]) if typed]
        if len(steps) == 1 or not isinstance(steps[1], int):
            return key
        return f"{key}-{kept[steps[1]]}-{self.rows[key].field_at(steps[2:], {})}"


def _put(part: Part, key: str, value: Any) -> None:
    if value is None:
        part.pop(key, None)
    else:
        part[key] = value


def _yaml_keys(text: str, name: str) -> Part:
    try:
        tree = parse_tree(text, "YAML")
    except Refused as refusal:
        raise BadField(name, refusal.message.key, **refusal.message.params) from refusal
    if not isinstance(tree, dict | None):
        raise BadField(name, "editor.not_keys")
    return values_of(text) if tree else {}


CHECK = Layout({"type": Line(), "value": Values(), "about": Line(), "red_flag": Tick()}, blamed="value")
VARIANT = Layout({"id": Line(), "system_prompt": Text()}, blamed="id")
PROMPT = Layout(
    {
        **{"id": Line(), "title": Line(), "prompt": Text(), "choices": Lines(), "reference": Text()},
        **{"tests": Text(), "green_flags": Lines(), "red_flags": Lines()},
        **{"safety_critical": Tick(), "format_strict": Tick()},
    },
    blamed="prompt",
    rows={"checks": CHECK},
)
SETTINGS = Layout(
    {"title": Line(), "description": Text(), "pass_mark": Number()},
    blamed=OTHER,
    rows={"prompt_variants": VARIANT},
    hidden=("categories",),
)
