import json
import random
import re

import pytest
import yaml

from touchstone.pack import builtin_packs, parse_pack
from touchstone.pack.rewriting import Bare, rewrite, values_of
from touchstone.pack.variants import with_system_prompts

AWKWARD = """\
# head
id: x   # trailing
empty:
shared: &flags [one, "two, three"]  # anchored
defaults: &base {repeats: 2, tests: Politeness}
prompts:
- id: A1  # first
  prompt: |  # header
    Two
    lines
  # between
  red_flags: *flags
  checks:
    # above
    - {type: contains, value: a}  # beside
    - type: number
      value: 1.10
        # deeper
- <<: *base
  id: A2
  prompt: >-
    folded

  list: [
    a,  # in brackets
    b
  ]
-   {id: A3, prompt: 'it''s', words: [x]}
# foot"""
TEXTS = [
    "plain",
    "a, b",
    "a: b",
    "two\nlines",
    " padded ",
    "# hash",
    "18",
    "no",
    "none",
    "null",
    "ü 😀",
    "\u2028",
    "- x",
    "",
    "a?",
]


def comments(text):
    return re.findall(r"(?:^| )(# [a-z ]+)$", text, re.MULTILINE)


def changed(text, change):
    values = values_of(text)
    change(values)
    return rewrite(text, values)


def test_only_the_changed_value_is_written():
    text = builtin_packs()["starter"].read_text("utf-8")
    new = changed(text, lambda pack: pack["categories"][0]["prompts"][0]["checks"][0].update(value="Sydney"))
    assert new == text.replace("value: Canberra}", "value: Sydney}")


def test_every_comment_stays_through_changes_beside_it():
    def change(values):
        first, second, _ = values["prompts"]
        values.update(id="two\nlines", empty=["a"])
        first.update(prompt="short", reference="A\nB")
        first["checks"][1]["value"] = "x\ny"
        first["checks"].insert(1, {"type": "json"})
        second["list"] = ["a", "c", "b"]
        del first["id"], first["checks"][0]

    assert comments(changed(AWKWARD, change)) == comments(AWKWARD)


def test_changing_an_anchor_changes_no_alias_and_the_other_way_round():
    read = yaml.safe_load(changed(AWKWARD, lambda values: (values["shared"].pop(), values.pop("defaults"))))
    assert (read["shared"], read["prompts"][0]["red_flags"]) == (["one"], ["one", "two, three"])
    assert read["prompts"][1]["tests"] == "Politeness"
    read = yaml.safe_load(changed(AWKWARD, lambda values: values["prompts"][1].update(repeats=Bare("3"))))
    assert (read["defaults"]["repeats"], read["prompts"][1]["repeats"]) == (2, 3)


def test_json_stays_json_and_windows_line_ends_stay():
    text = "\ufeff" + json.dumps({"id": "x", "list": [{"a": 1}, 2]}, indent=2).replace("\n", "\r\n")
    new = changed(text, lambda values: (values["list"].pop(), values["list"][0].update(b={"c": "word"})))
    assert json.loads(new.removeprefix("\ufeff")) == {"id": "x", "list": [{"a": 1, "b": {"c": "word"}}]}
    assert (new[0], new.count("\n")) == ("\ufeff", new.count("\r\n"))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_last_text_without_a_line_end_gains_none(line_end):
    new = changed(f"id: x{line_end}prompt: |{line_end}  Hello", lambda values: values.update(title="T"))
    assert yaml.safe_load(new) == {"id": "x", "prompt": "Hello", "title": "T"}
    assert new.startswith(f"id: x{line_end}")


def collections(value):
    if isinstance(value, dict | list):
        yield value
        for inner in value.values() if isinstance(value, dict) else value:
            yield from collections(inner)


def some_value(rng, depth=0):
    if depth < 2 and (roll := rng.random()) < 0.3:
        items = [some_value(rng, depth + 1) for _ in range(rng.randrange(3))]
        return items if roll < 0.15 else {f"key{n}": item for n, item in enumerate(items)}
    return rng.choice([*TEXTS, None, Bare("2.50"), Bare("true")])


@pytest.mark.parametrize("seed", range(8))
def test_any_changes_read_back_as_wanted(seed):
    rng = random.Random(seed)
    for _ in range(25):
        text = AWKWARD
        for _ in range(3):
            values = values_of(text)
            for _ in range(rng.randrange(1, 4)):
                target = rng.choice(list(collections(values)))
                places = list(target) if isinstance(target, dict) else list(range(len(target)))
                action = rng.choice(["set", "remove", "add"]) if len(places) > (target is values) else "add"
                if action == "remove":
                    del target[rng.choice(places)]
                elif action == "set":
                    target[rng.choice(places)] = some_value(rng)
                elif isinstance(target, dict):
                    target[rng.choice(["reference", "other"])] = some_value(rng)
                else:
                    target.insert(rng.randrange(len(target) + 1), some_value(rng))
            text = rewrite(text, values)
            assert values_of(text) == values
            assert {"# head", "# foot"} <= set(comments(text))


@pytest.mark.parametrize(
    "rest",
    ["---\n", "prompt_variants:\n- {id: none, system_prompt: &own Be kind.}  # kept\ndescription: *own\n"],
)
def test_a_system_prompt_changes_nothing_else(rest):
    before = parse_pack("id: p\ncategories: [{prompts: [{id: A, prompt: Hi}]}]\n" + rest, "p.yaml")
    after = with_system_prompts(before, {"none": "Be brief.", "new": "Be\nlong."})
    assert [variant.system_prompt for variant in after.prompt_variants] == ["Be brief.", "Be\nlong."]
    assert (before.changes_to(after), comments(after.text)) == (([], ["none", "new"], []), comments(rest))
