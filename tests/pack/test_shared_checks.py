"""Checks on a pack or a category."""

import hashlib
import json

import pytest

from tests.support.commands import pack
from touchstone import open_bundle
from touchstone.analysis.fingerprints import content_fingerprint
from touchstone.errors import Refused
from touchstone.pack import parse_pack

SHORT = {"type": "max_words", "value": 3}
OAK = {"type": "contains", "value": "oak"}
NESTED = """\
id: p
checks: [&short {type: max_words, value: 3}]
categories:
  - id: A
    checks: [{type: contains, value: oak}]
    prompts:
      - &tree {id: A1, prompt: Name a tree., checks: [{type: regex, value: x}]}
      - {id: A2, prompt: Again., checks: [*short]}
  - id: B
    prompts:
      - {<<: *tree, id: B1}
"""


def outcomes(run):
    return [answer.outcome for answer in open_bundle(run).answers()]


def test_they_come_first_hold_once_and_do_not_follow_an_anchor():
    prompts = parse_pack(NESTED, "p.yaml").prompts
    assert {id_: [check.type for check in prompt.checks] for id_, prompt in prompts.items()} == {
        "A1": ["max_words", "contains", "regex"],
        "A2": ["contains", "max_words"],
        "B1": ["max_words", "regex"],
    }


def test_they_are_hashed_as_if_each_prompt_had_them():
    shared, pasted = pack("Hi", checks=[OAK]), pack({"prompt": "Hi", "checks": [OAK]})
    hashes = [content_fingerprint(parse_pack(json.dumps(p), "p")) for p in (shared, pasted, pack("Hi"))]
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_check_that_does_not_fit_is_refused_at_its_own_line_with_the_prompts_name():
    text = NESTED.replace("{type: contains, value: oak}", "{type: label, value: oak}")
    with pytest.raises(Refused, match=r"line 5.*“A1”.*labels"):
        parse_pack(text, "p.yaml")


@pytest.mark.parametrize(
    ("shared", "keys", "outcome"),
    [
        (SHORT, {}, "right"),
        ({"type": "json"}, {}, "right"),
        (SHORT, {"reference": "An oak."}, "ungraded"),
        ({"type": "max_words", "value": 0}, {}, "wrong"),
        (SHORT, {"reference": "An oak.", "format_strict": True}, "right"),
        (SHORT, {"checks": [OAK]}, "right"),
        (OAK, {}, "right"),
        (OAK, {"reference": "An old oak."}, "ungraded"),
        ({"type": "equals", "value": "oak"}, {"reference": "oak"}, "right"),
    ],
)
def test_they_make_an_answer_right_only_where_they_can_tell(work, server, shared, keys, outcome):
    server.answer = lambda chat: '"oak"'
    work.write("pack.yaml", pack({"prompt": "A tree?", **keys}, checks=[shared], pass_mark=90))
    work.evaluate(server)
    assert outcomes(work.bundle) == [outcome]
    assert ("stays open" in work.run("pack", "check", "pack.yaml").said) == (outcome == "ungraded")


def test_diff_names_an_edited_shared_check(work, server):
    work.evaluate_here(server, "old", pack("Hi", checks=[OAK]))
    work.evaluate_here(server, "new", pack("Hi", checks=[OAK, SHORT]))
    assert "checks_edited" in work.run("diff", "runs/old", "runs/new", "--json").out


@pytest.mark.parametrize(
    "ignored",
    [
        {"checks": [{"type": "contains", "value": "never said"}]},
        {"checks": "by Ida, in March"},
        {"check": "yes"},
        {"prompt_variants": [{"id": "none", "thinking": "a lot", "examples": 3}]},
        {"prompt_variants": [{"id": "none", "thinking": False, "response_format": "json"}]},
    ],
)
def test_a_run_from_before_these_keys_keeps_its_meaning_also_in_the_runs_made_from_it(work, server, ignored):
    written = pack({"prompt": "Hi", "checks": [{"type": "contains", "value": "plain"}]}, pass_mark=90)
    work.evaluate_here(server, pack=written)
    work.write("runs/run/pack.yaml", written | ignored)
    manifest = json.loads((work.bundle / "bundle.json").read_bytes())
    manifest["pack_sha256"] = hashlib.sha256((work.bundle / "pack.yaml").read_bytes()).hexdigest()
    del manifest["pack_edition"]
    work.write("runs/run/bundle.json", manifest)
    work.run("eval", "--resume", "runs/run")
    work.run("eval", "--from", "runs/run", "--run-dir", "runs/next")
    assert outcomes(work.bundle) == outcomes(work.path / "runs/next") == ["right"]
    assert work.show()["cells"][0]["verdict"] == "yes"
    assert len(server.seen("answer")) == 1
