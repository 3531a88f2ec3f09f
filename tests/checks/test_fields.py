import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from touchstone.errors import Refused
from touchstone.pack import parse_pack

LETTER = "Invoice R-0042 of 03/04/2025 from Möbel Nord GmbH to Eva Lund, United States. Total: $1,250.50."


def prompt_of(value, prompt=LETTER, labels=None, **keys):
    prompts = [{"id": "1", "prompt": prompt, "checks": [{"type": "fields", "value": value, **keys}]}]
    pack = {"id": "p", "labels": labels, "categories": [{"prompts": prompts}]}
    return parse_pack(json.dumps(pack), "p").prompts["1"]


def checked(answer, value, **keys):
    return prompt_of(value, **keys).run_checks(answer if isinstance(answer, str) else json.dumps(answer))[0]


@pytest.mark.parametrize(
    ("wanted", "right", "wrong", "unsure"),
    [
        (1250.5, [1250.50, "$1,250.50", "1.250,50 €", "1250.5 USD"], [1250, "12505", True, [1, 2]], []),
        ("2025-04-03", ["3 April 2025", "03.04.2025", "03/04/2025"], ["2025-03-04", "2024"], ["April 2025"]),
        ("9:30", ["09:30", "9:30 am"], ["9:03"], ["9:30 pm"]),
        ("R-0042", ["r-0042", "R 0042"], ["R-0043", "R-0024"], ["0042"]),
        ("10.0.1.11", [], ["10.0.11.1"], []),
        ("555-010-9999", [5550109999, "(555) 010 9999"], ["555-010-9998"], ["+1 555 010 9999"]),
        ("2025-04-03T14:30:00", ["3.4.2025 um 14:30", "April 3, 2025 at 2:30 PM"], ["2025-04-03 15:30"], []),
        ("Ringstraße 4", [], ["Ringstraße 6"], ["Ringstr. 4"]),
        (4006381333931, ["4006381333931", "4,006,381,333,931"], [4006381333932, "4006381333930"], []),
        ("9400111899223856924719", [9400111899223856924719], ["9400111899223856924718"], []),
        ("01067", ["01067"], ["01076", 1076], []),
        (
            "Möbel Nord GmbH",
            ["MOEBEL NORD GMBH", "Möbel Nord GmbH."],
            ["Eva Lund", "Möbel Süd GmbH"],
            ["Möbel Nord"],
        ),
        ("United States", ["united states"], ["Canada"], ["USA"]),
        ("USD", ["usd", "$"], ["EUR"], []),
        ("furniture", ["Furniture"], [], ["household goods"]),
        ("a.b@x.org", ["A.B@x.org"], [], ["ab@x.org"]),
        (False, [False, "no"], [True], []),
        (None, [None, "", "N/A", "k. A.", "Not in the text"], ["Eva Lund", 1], [0]),
        (0, [0, "0"], [1], []),
        (
            ["Eva", "Lund"],
            [["Lund", "eva"], "Eva, Lund"],
            [["Eva"], ["Eva", "Eva"], ["Eva", "Lund", "Nord"]],
            [],
        ),
        ([{"n": 1}, {"n": 2}], [[{"n": 2, "more": 0}, {"N": "1"}]], [[{"n": 1}, {"n": 3}]], []),
    ],
)
def test_a_value_is_compared_by_meaning(wanted, right, wrong, unsure):
    found = [checked({"x": value}, {"x": wanted}).parts["x"] for value in (*right, *wrong, *unsure)]
    assert found == ["right"] * len(right) + ["wrong_value"] * len(wrong) + ["unsure"] * len(unsure)


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ('Here is the data:\n```json\n{"Due Date": 5, "to": "Eva Lund"}\n```\nAnything else [1]?', None),
        ('{"invoice": {"due_date": 5, "to": "Eva Lund"}}', None),
        ('[{"due_date": 5, "to": "Eva Lund", "more": 1}]', None),
        ('{"due_date": 5}', "missing_field"),
        ('{"due_date": 5, "to": null}', "missing_field"),
        ('{"due_date": 5, "to": "..."}', "missing_field"),
        ('{"due_date": 6, "to": "Eva Lund"}', "wrong_value"),
        ('{"due_date": 5, "to": "Eva Lund",}', "no_json"),
        ("{'due_date': 5, 'to': 'Eva Lund'}", "no_json"),
        ('{"all": [{"due_date": 5, "to": "Eva Lund"}, {"due', "no_json"),
        ("It is due on the 5th, to Eva Lund.", "no_json"),
        ('["' * 100_000, "no_json"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_broken_json_a_missing_field_and_a_wrong_value_are_told_apart(answer, kind):
    result = checked(answer, {"due_date": 5, "to": "Eva Lund"})
    assert (result.passed, result.sure, result.kind) == (kind is None, True, kind)


def test_two_objects_that_disagree_leave_the_field_open():
    result = checked('{"a": 1, "b": 2} or rather {"a": 1, "b": 3}', {"a": 1, "b": 2})
    assert (result.sure, result.parts) == (False, {"a": "right", "b": "unsure"})


def test_a_list_keeps_its_order_only_if_asked_to():
    assert [checked(["b", "a"], ["a", "b"], ordered=o).passed for o in (False, True)] == [True, False]
    assert checked({"names": ["b", "a"]}, ["a", "b"]).passed
    assert [checked(answer, []).passed for answer in ("[]", '["a"]')] == [True, False]


def test_a_field_with_labels_is_told_them_and_another_one_is_wrong():
    prompt = prompt_of({"urgency": "high"}, labels={"urgency": ["low", "high"]})
    assert prompt.as_sent()[-1]["content"].endswith('{"urgency": "..."}\n"urgency" is one of: low, high')
    assert prompt.run_checks('{"urgency": "soon"}')[0].kind == "wrong_value"


def test_the_model_is_told_the_shape_and_no_value_unless_the_prompt_names_the_fields():
    value = {"to": "Eva", "items": [{"price": 3}, {"price": 4}]}
    assert (
        prompt_of(value).as_sent()[-1]["content"].endswith('{"to": "...", "items": [{"price": "..."}, ...]}')
    )
    named = prompt_of(value, prompt="Give `to` and `items` with their price as JSON.")
    assert named.as_sent() == named.turns


@pytest.mark.parametrize("value", ["Eva", {}])
def test_a_value_without_fields_is_refused(value):
    with pytest.raises(Refused, match=r"line 1: .*expected fields"):
        prompt_of(value)


TEXTS = st.text(st.characters(max_codepoint=0x24F, categories=["L", "N", "P", "Zs"]), max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(VALUES, VALUES)
def test_any_value_matches_itself_and_any_other_gets_a_result(wanted, other):
    assert checked({"x": wanted}, {"x": wanted}).passed
    assert checked({"x": other}, {"x": wanted}).parts["x"]
