"""A search's recipes: a constrained reply, examples from the user's rows, thinking off and on."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from touchstone.analysis.label_scores import label_check
from touchstone.checks.base import option_letter
from touchstone.checks.fields import FieldsCheck
from touchstone.checks.json_answers import Json
from touchstone.checks.json_values import is_empty
from touchstone.checks.labels import label_key
from touchstone.checks.matching import fold
from touchstone.pack import Prompt
from touchstone.pack.prompts import Variant
from touchstone.pack.variants import as_written

EXAMPLES_EACH = 3  # of each label, or else in all
MOST_EXAMPLE_CHARS = 8000  # about 2,000 tokens, which leaves room in the smallest usual context
_MOST_EXAMPLE_SHARE = 0.25  # of the rows, and of a label's
_ID_CHARS = 60

Schema = dict[str, Any]


def _fields_check(prompt: Prompt) -> FieldsCheck | None:
    return next((check for check in prompt.checks if isinstance(check, FieldsCheck)), None)


def _option(prompt: Prompt) -> str | None:
    values = (check.material["value"] for check in prompt.checks if check.decides)
    letters = (option_letter(value, prompt.lettered_choices) for value in values if isinstance(value, str))
    return next(filter(None, letters), None)


def _choice(prompt: Prompt) -> str | list[str] | None:
    """The label, the set of labels or the option that the prompt wants."""
    if check := label_check(prompt):
        return list(check.expected(prompt)) if check.wants_a_set else check.expected(prompt)[0]
    return _option(prompt) if prompt.choices else None


def _answer(prompt: Prompt, *, as_json: bool) -> str | None:
    """The reply that an example shows, in the form that the model is to give."""
    if fields := _fields_check(prompt):
        return json.dumps(fields.value, ensure_ascii=False)
    if (choice := _choice(prompt)) is None:
        return prompt.reference
    if as_json:
        return json.dumps(choice, ensure_ascii=False)
    return choice if isinstance(choice, str) else ", ".join(choice)


def expected_reply(prompt: Prompt) -> str:
    """What its checks want, in a form that can be compared. Empty where other words may be as right."""
    wanted = _choice(prompt) or [check.material["value"] for check in prompt.checks if check.decides]
    wanted = sorted(wanted, key=str) if isinstance(wanted, list) else wanted
    return fold(json.dumps(wanted, ensure_ascii=False, sort_keys=True)) if wanted else ""


def _kinds_of_value(prompt: Prompt) -> set[tuple[str, bool]]:
    """Each field that the prompt expects, and whether it is to be empty."""
    check = _fields_check(prompt)
    return {(name, is_empty(value)) for name, value in check.by_name.items()} if check else set()


def varied_first(prompts: Sequence[Prompt]) -> list[Prompt]:
    """Examples that all leave a field empty would teach a model to do so, and likewise if all fill it."""
    rest, first, shown = [(prompt, _kinds_of_value(prompt)) for prompt in prompts], [], set[object]()
    for _ in range(min(EXAMPLES_EACH, len(rest))):
        new = [len(kinds - shown) for _, kinds in rest]
        prompt, kinds = rest.pop(new.index(max(new)))
        first.append(prompt)
        shown |= kinds
    return [*first, *(prompt for prompt, _ in rest)]


def example_prompts(prompts: Sequence[Prompt], never: frozenset[str]) -> list[Prompt]:
    """The first prompts that can serve as examples, taken from each label in turn while there is room."""
    earlier_turns = {repr(prompt.turns[:-1]) for prompt in prompts}
    is_plain = not any(p.images or p.tools or p.follow_ups for p in prompts) and len(earlier_turns) == 1
    if not is_plain or any(turn["role"] != "system" for turn in prompts[0].turns[:-1]):
        return []
    groups, room = defaultdict(list), MOST_EXAMPLE_CHARS
    for prompt in prompts:
        if prompt.id not in never and (_answer(prompt, as_json=False) or "").strip():
            choice = None if prompt.choices else _choice(prompt)
            groups[choice[0] if isinstance(choice, list) and choice else choice or ""].append(prompt)
    chosen = set()
    for turn, group in product(range(EXAMPLES_EACH), groups.values()):
        if turn + 1 <= _MOST_EXAMPLE_SHARE * len(group):
            size = len(group[turn].task) + len(_answer(group[turn], as_json=True) or "")
            if size <= room:
                chosen.add(group[turn].id)
                room -= size
    return [prompt for prompt in prompts if prompt.id in chosen]


def reply_schema(prompts: Sequence[Prompt]) -> Schema | None:
    """One schema that every right answer meets. It tells no more of one prompt than of another."""
    if any(prompt.response_format or prompt.tools for prompt in prompts):
        return None
    if all(fields := [_fields_check(prompt) for prompt in prompts]):
        values = [check.value for check in fields if check]
        names = Counter(name for value in values if isinstance(value, dict) for name in value)
        is_one_task = len(names) <= 2 * max(map(len, values))
        labels = {json.dumps(prompt.labels) for prompt in prompts}
        listed = prompts[0].labels if len(labels) == 1 and isinstance(prompts[0].labels, Mapping) else {}
        return _schema_of(values, listed) if is_one_task else None
    choices = [_choice(prompt) for prompt in prompts]
    offers = {tuple(prompt.lettered_choices or prompt.labels) for prompt in prompts}
    if None not in choices and len(offers) == 1 and len(set(map(type, choices))) == 1:
        one = {"type": "string", "enum": list(offered := offers.pop())}
        return (
            one if isinstance(choices[0], str) else {"type": "array", "items": one, "maxItems": len(offered)}
        )
    schemas = [next((c.json_schema for c in p.checks if isinstance(c, Json)), None) for p in prompts]
    return schemas[0] if all(schema == schemas[0] for schema in schemas) else None


def _schema_of(values: Sequence[Any], labels: Mapping[str, Sequence[str]], name: str = "") -> Schema:
    objects = [value for value in values if isinstance(value, dict)]
    lists = [value for value in values if isinstance(value, list)]
    forms: list[Schema] = []
    if objects:
        names = list(dict.fromkeys(key for value in objects for key in value))
        parts = {key: _schema_of([value.get(key) for value in objects], labels, key) for key in names}
        forms.append(
            {"type": "object", "properties": parts, "required": names, "additionalProperties": False}
        )
    if lists:
        items = _schema_of([item for value in lists for item in value] or [""], labels, name)
        # A small model can go on adding items for ever.
        forms.append({"type": "array", "items": items, "maxItems": 2 * max(map(len, lists)) + 2})
    if any(isinstance(value, str) for value in values):
        forms.append({"type": "string"} | _allowed(values, labels.get(name, ())))
    kinds = {bool: "boolean", int: "number", float: "number", type(None): "null"}
    forms += ({"type": kind} for kind in sorted({kinds[type(v)] for v in values if type(v) in kinds}))
    return forms[0] if len(forms) == 1 else {"anyOf": forms}


def _allowed(values: Sequence[Any], labels: Sequence[str]) -> Schema:
    """The labels, and the table's own way of saying "none". A field that only shares their name is free."""
    known = set(map(label_key, labels))
    others = sorted({value for value in values if isinstance(value, str) and label_key(value) not in known})
    return {"enum": [*labels, *others]} if labels and all(map(is_empty, others)) else {}


def _telling(base: Variant, prompts: Sequence[Prompt]) -> str | None:
    """The system prompt with the instructions that all prompts share, so that no example repeats them."""
    told = {prompt.instructions(base.system_prompt) for prompt in prompts}
    if len(told) > 1 or len(prompts[0].turns) > 1:
        return base.system_prompt
    joined = "\n\n".join(filter(None, (base.system_prompt, "\n".join(filter(None, told.pop()))))) or None
    return base.system_prompt if any(prompts[0].instructions(joined)) else joined


def recipes_for(
    base: Variant, prompts: Sequence[Prompt], examples: Sequence[Prompt]
) -> Iterator[dict[str, Any]]:
    """The variants to try beside one of the user's, cheapest first. What that one sets stays as it is."""
    schema = None if base.response_format else reply_schema(prompts)
    examples = () if base.examples else examples
    system_prompt = _telling(base, prompts) if examples else base.system_prompt
    stem = [] if base.id == "none" else [base.id[:_ID_CHARS]]
    switches = (None, False) if base.thinking is None else (None,)
    for thinking, shows, constrains in product(switches, {False, bool(examples)}, {False, bool(schema)}):
        parts = {"no-thinking": thinking is False, "examples": shows, "constrained": constrains}
        if not any(parts.values()):
            continue
        recipe = as_written(base) | {"id": "+".join([*stem, *filter(parts.get, parts)])}
        if shows:
            recipe["system_prompt"] = system_prompt
            recipe["examples"] = [
                {
                    "prompt": prompt.as_sent(system_prompt)[-1]["content"],
                    "answer": _answer(prompt, as_json=constrains or bool(base.response_format)),
                }
                for prompt in examples
            ]
        yield (
            recipe
            | ({"response_format": schema} if constrains else {})
            | ({} if thinking is None else {"thinking": False})
        )
    if base.thinking is None:
        yield as_written(base) | {"id": "+".join([*stem, "thinking"]), "thinking": True}
