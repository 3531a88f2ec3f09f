import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from touchstone.errors import Refused
from touchstone.pack import parse_pack

TEAMS = ["billing", "technical", "shipping"]


def pack_of(value, labels=TEAMS, prompt="My card was charged twice.", choices=(), **keys):
    checks = [{"type": "label", "value": value}]
    prompts = [{"id": "1", "prompt": prompt, "checks": checks, "choices": list(choices)}]
    return parse_pack(
        json.dumps(
            {"id": "p", "labels": labels, "categories": [{"prompts": prompts}], **keys}, ensure_ascii=False
        ),
        "p",
    )


def checked(answer, value, labels=TEAMS, **keys):
    return pack_of(value, labels, **keys).prompts["1"].run_checks(answer.replace("⏎", "\n"))[0]


def outcome(*arguments, **keys):
    result = checked(*arguments, **keys)
    return "right" if result.passed else result.kind or "unsure"


CHOOSE_SHIPPING = """
    shipping
    Shipping.
    **SHIPPING**
    "shipping"
    Label: shipping
    Shipping issue
    shipping - the billing went through
    shipping⏎⏎The billing side looks fine.
    Team: shipping
    Category: shipping⏎Reason: the billing address was wrong.
    {"label": "shipping", "reason": "not a billing fault"}
    ```json⏎{"reasoning": "billing is fine", "category": "shipping"}⏎```
    The right category is shipping, although billing is mentioned.
    This ticket is about a late parcel, so I would classify it as "shipping".
    It is not technical. It is a shipping matter.
    Although it mentions billing, it belongs under shipping.
    Labels: billing, technical, shipping⏎⏎The label is shipping.
    The customer asks where a parcel is. This belongs to **shipping**.
    Label: shipping⏎Alternative label: billing
    shipping⏎⏎Text: It crashed.⏎Label: technical
    Shipping. If it had crashed, the label would be technical.
    {"billing": false, "shipping": true}
    I would say "shipping" fits best.
    Das gehört zur Kategorie „shipping“.
"""


@pytest.mark.parametrize("answer", [line.strip() for line in CHOOSE_SHIPPING.strip().split("\n")])
def test_only_the_chosen_label_passes(answer):
    assert outcome(answer, "shipping") == "right"
    assert [label for label in TEAMS if checked(answer, label).passed] == ["shipping"]
    assert (checked(answer, "technical").kind, checked(answer, "technical").actual) == (
        "wrong_label",
        ("shipping",),
    )


@pytest.mark.parametrize(
    ("labels", "value", "answer", "expected"),
    [
        (TEAMS, "billing", "billing or shipping", "several"),
        (TEAMS, "billing", "billing, technical, shipping", "several"),
        (TEAMS, "billing", "I am sorry to hear that! Please call your bank.", "no_label"),
        (TEAMS, "billing", "It is not billing.", "no_label"),
        (TEAMS, "billing", "Our billing team will look at your account within two days.", "unsure"),
        (TEAMS, "shipping", "Our billing team will look at your account within two days.", "no_label"),
        (TEAMS, "billing", "Ce n'est pas billing, je pense.", "unsure"),
        (TEAMS, "billing", "Label: billing⏎Category: technical", "unsure"),
        (TEAMS, "billing", "Label: refund⏎Reason: it is a billing matter", "unsure"),
        (TEAMS, "billing", '{"billing": 0.1, "shipping": 0.9}', "unsure"),
        (TEAMS, "billing", "It is hardly billing.", "unsure"),
        (TEAMS, "billing", "It looks like billing, but is not.", "unsure"),
        ([*TEAMS, "other"], "billing", "Labels: billing, technical, shipping, oth", "several"),
        (["pin_change", "other"], "pin_change", "pin_change_fee", "unsure"),
        (["rude", "non-rude"], "rude", "Rude: No", "wrong_label"),
        (["rude", "non-rude"], "rude", "Rude: Yes", "right"),
        (["junk", "not_junk"], "not_junk", "This mail does not look like junk.", "right"),
        (["junk", "not_junk"], "junk", "There is no doubt that it is junk.", "right"),
        (["junk", "not_junk"], "junk", "I would not call it junk.", "wrong_label"),
        (["yes", "no"], "no", "That is not allowed.", "unsure"),
        (["good", "bad"], "bad", "**Mixed**⏎Only one word is bad.", "unsure"),
        (["good", "bad"], "bad", "The review has a bad tone.", "right"),
        (["IT", "HR"], "HR", "Human Resources", "unsure"),
        (["IT", "HR"], "HR", "It is for HR, so it belongs to HR.", "right"),
        (["IT", "HR"], "IT", "IT-Support", "unsure"),
        (["refund", "other"], "refund", "Refunds", "unsure"),
        (["rude", "non-rude"], "rude", "Non rude", "wrong_label"),
        (["junk", "not_junk"], "not_junk", "That is not junk.", "right"),
        (["junk", "wanted"], "junk", "That is not junk.", "no_label"),
        (["junk", "wanted"], "wanted", "That is not junk.", "unsure"),
        (["good", "very good"], "good", "Very good!", "wrong_label"),
        (["Pin_blocked?", "pin_change"], "Pin_blocked?", "pin blocked", "right"),
        (["low", "high"], "low", "Label: low⏎Confidence: high", "right"),
        (["yes", "no"], "no", "No, there is no sign of it.", "right"),
        (["yes", "no"], "no", "True", "wrong_label"),
        (["yes", "no", "maybe"], "yes", "Maybe.", "wrong_label"),
        ([1, 2, 3, 4, 5], 4, "4 out of 5", "right"),
        ([-1, 0, 1], 1, "The score is -1.", "wrong_label"),
        (["A+", "A-"], "A+", "It is A-.", "wrong_label"),
        (["👍", "👎"], "👍", "👍", "right"),
    ],
)
def test_labels_that_are_denied_mentioned_or_alike(labels, value, answer, expected):
    assert outcome(answer, value, labels) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("shipping, billing", "right"),
        ("Labels: billing and shipping", "right"),
        ('["billing", "shipping"]', "right"),
        ("- billing⏎- shipping", "right"),
        ("billing, shipping⏎⏎Nothing technical is wrong.", "right"),
        ("billing: yes⏎technical: no⏎shipping: yes", "right"),
        ("billing: yes⏎shipping: no", "label_missing"),
        ("billing, shipping, legal", "unsure"),
        ("billing or shipping", "unsure"),
        ("billing", "label_missing"),
        ("billing, shipping, technical", "wrong_label"),
        ("billing⏎⏎It may have to do with shipping too.", "unsure"),
        ("Sorry.", "no_label"),
    ],
)
def test_a_list_wants_exactly_that_set(answer, expected):
    assert outcome(answer, ["billing", "shipping"]) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("BD", "right"),
        ("The answers are B and D.", "right"),
        ("Two and seven.", "right"),
        ("B", "label_missing"),
    ],
)
def test_several_right_options_are_a_set(answer, expected):
    assert outcome(answer, ["B", "D"], choices=["one", "two", "four", "seven"]) == expected


def test_the_model_is_told_the_labels_unless_a_prompt_names_them_all():
    prompt = pack_of("billing").prompts["1"]
    told = prompt.as_sent()[-1]["content"]
    assert "Labels: billing, technical, shipping\n\nMy card was charged twice.\n\n" in told
    assert prompt.as_sent("Say Billing or Technical.")[-1]["content"] == told
    assert prompt.as_sent("Say Billing, Technical or Shipping.") == prompt.turns
    named = pack_of("billing", prompt="Billing, technical or shipping? Charged twice.").prompts["1"]
    assert named.as_sent() == named.turns
    assert "Antworte" in pack_of("billing", language="de").prompts["1"].as_sent()[-1]["content"]


def test_a_value_that_is_no_label_is_refused_with_its_line():
    with pytest.raises(Refused, match=r"line 1: .*“biling” is not among.*: billing\."):
        pack_of("biling")
    with pytest.raises(Refused, match="needs the labels to choose from"):
        pack_of("billing", None)


def test_a_key_of_the_packs_own_that_looks_like_labels_is_still_only_a_warning():
    assert "label" in pack_of("billing", label="mine").warnings[0].english


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from([*TEAMS, *["not", "or", ",", ".", "**", "Label:", "\n", "is"]]) | st.text(max_size=3),
        max_size=12,
    )
)
def test_no_answer_passes_for_two_labels(pieces):
    answer = " ".join(pieces)
    assert sum(bool(checked(answer, label).passed) for label in TEAMS) <= 1
    assert checked(answer, TEAMS[:2]).detail.english


@pytest.mark.parametrize("label", ["Rückgabe", 'Size 12"', "退款", "a\\b"])
def test_a_label_in_json_may_be_escaped(label):
    labels = [label, "Lob", "now or never"]
    assert outcome(json.dumps(label), label, labels) == "right"
    assert outcome(json.dumps(label), "Lob", labels) == "wrong_label"
    assert outcome(json.dumps([label, labels[2], label]), [labels[2], label], labels) == "right"
    assert outcome(json.dumps([label]), [labels[2], label], labels) == "label_missing"
    assert outcome(json.dumps({"label": "Rückgabe"}), "Rückgabe", ["Rückgabe", "Lob"]) == "right"
