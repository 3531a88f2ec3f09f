"""Expected JSON, and several expected columns."""

import json

import pytest

from tests.support.tables import checks, converted, passes, prompts, warned
from touchstone.errors import Refused

IDA = {"name": "Ida", "age": 31, "zip": "01067", "pets": [], "boss": None, "paid": True, "rate": 2.5}


@pytest.mark.parametrize("cell", [IDA, json.dumps(IDA), repr(IDA), f"```json\n{json.dumps(IDA)}\n```"])
@pytest.mark.parametrize("headings", [("question", "expected"), ("text", "output"), ("text", "person")])
def test_an_expected_object_is_checked_by_its_fields(cell, headings):
    (prompt,) = prompts([dict(zip(headings, ("Ida is 31.", cell), strict=True))])
    assert (prompt.checks[0].type, prompt.checks[0].value, json.loads(prompt.reference)) == (
        "fields",
        IDA,
        IDA,
    )
    assert [passes(prompt, json.dumps(IDA | {"age": age})) for age in (31, 13)] == [True, False]


@pytest.mark.parametrize(
    ("question", "heading", "cell", "kind"),
    [
        ("List the capitals of Benelux.", "answer", ["Brussels", "Amsterdam"], "fields"),
        ("Who met? Ida met Tom.", "expected", ["Ida", "Tom"], "fields"),
        ("What are the flag's colours?", "expected", ["red", "white"], "fields"),
        ("The roots of it?", "answer", [2, 3], "fields"),
        ("Who bought what?", "answer", [{"who": "Ida"}], "fields"),
        ("Norway's capital?", "answer", ["Oslo", "Christiania"], "answer"),
        ("List a capital.", "answers", ["Oslo", "Rome"], "answer"),
        ("Who won? The Denver Broncos did.", "expected", ["Denver Broncos", "Broncos"], "answer"),
        ("Where?", "answer", {"value": "Oslo", "aliases": ["Christiania"]}, "answer"),
        ("Where?", "answers", [{"text": "Oslo", "answer_start": 3}], "answer"),
    ],
)
def test_a_list_is_wanted_whole_only_on_evidence(question, heading, cell, kind):
    assert [found for found, _ in checks([{"question": question, heading: cell}])] == [kind]


def test_a_list_of_alternatives_says_how_to_ask_for_all_of_it():
    rows = [{"question": "Who came?", "expected": ["Anna", "Bob"]}]
    assert '--column "fields=expected"' in warned(converted(rows))
    assert checks(rows, columns=[("fields", "expected")]) == [("fields", ["Anna", "Bob"])]


def test_the_order_counts_where_the_prompt_asks_for_one():
    (prompt,) = prompts([{"question": "Sort these: pear, apple", "answer": ["apple", "pear"]}])
    assert [passes(prompt, text) for text in ('["apple", "pear"]', '["pear", "apple"]')] == [True, False]


@pytest.mark.parametrize(
    ("question", "items", "is_ordered"),
    [
        ("Reverse the list [1, 2, 3]", [3, 2, 1], True),
        ("Alphabetize: pear, apple, fig", ["apple", "fig", "pear"], True),
        ("From light to heavy: cow, ant and cat", ["ant", "cat", "cow"], True),
        ("What are the steps of a wash, in the right sequence?", ["soak", "rinse", "dry"], True),
        ("Give the first four squares", [1, 4, 9, 16], True),
        ("What does print([x * 2 for x in [3, 1, 2]]) show?", [6, 2, 4], True),
        ("Flip them: b a", {"flipped": ["a", "b"]}, True),
        ("What are the roots of it?", [3, -2], False),
        ("Extract the names: Tom, Ida", ["Ida", "Tom"], False),
        ("Who met? Tom met Ida.", ["Ida", "Tom"], False),
        ("List the first two of them, in any order", [2, 1], False),
        ("Which three countries border Spain?", ["France", "Portugal", "Andorra"], False),
    ],
)
def test_the_order_counts_where_it_is_the_task(question, items, is_ordered):
    (prompt,) = prompts([{"question": question, "expected": items}])
    assert prompt.checks[0].ordered is is_ordered


def test_no_row_is_told_which_keys_it_has():
    values = [{"people": ["Ida"], "bought": [{"what": "tea"}]}, {"place": {"city": "Rome"}}, {}]
    found = prompts([{"text": f"It is text {n}", "expected": value} for n, value in enumerate(values)])
    assert len({prompt.as_sent(None)[0]["content"].partition("\n")[2] for prompt in found}) == 1
    assert all(passes(prompt, json.dumps(value)) for prompt, value in zip(found, values, strict=True))
    assert not passes(found[1], json.dumps(values[1] | {"people": ["Big"]}))


def test_a_prompt_that_asks_for_its_own_keys_keeps_them():
    rows = [{"prompt": f"Extract the {key}: Ida of Rome", "expected": {key: "x"}} for key in ("name", "city")]
    assert [value for _, value in checks(rows)] == [{"name": "x"}, {"city": "x"}]


def test_very_many_keys_are_told_only_on_request():
    rows = [{"question": f"Count the words of text {n}", "expected": {f"w{n}": 1}} for n in range(50)]
    with pytest.raises(Refused, match="50 different keys"):
        converted(rows)
    assert len(checks(rows, columns=[("fields", "expected")])[0][1]) == 50
    assert prompts(rows, columns=[("short_answer", "expected")])[0].reference == '{"w0": 1}'


def test_a_spreadsheets_day_numbers_are_dates():
    content = "text,when,zip\nSent to 45356 Essen on 5 March 2024,45356,45356\n"
    content += "Sent to 10115 on 2024-01-02,45293,10115\nSent to 20095 on 3.1.2024,45294,20095"
    assert checks(content)[1] == ("fields", {"when": "2024-01-02", "zip": 10115})


@pytest.mark.parametrize(
    ("heading", "cells", "values"),
    [
        ("total", ["814.00", "555.43", "7", "-", "12.50"], [814.0, 555.43, 7, None, 12.5]),
        ("total", ["1.250,00", "23,70"], [1250.0, 23.7]),
        ("number", ["R1791", "4104", "1.234", "2.5"], ["R1791", "4104", "1.234", "2.5"]),
        ("zip", ["01067", "10115"], ["01067", "10115"]),
        ("python", ["3.9", "3.10"], ["3.9", "3.10"]),
        ("version", ["3.11", "3.10"], ["3.11", "3.10"]),
    ],
)
def test_a_column_of_fields_has_one_type(heading, cells, values):
    content = f"text;expected_{heading}\n" + "".join(
        f"Note {i} has {c} in it;{c}\n" for i, c in enumerate(cells)
    )
    made = converted(content).pack.prompts.values()
    assert [repr(prompt.checks[0].value[heading]) for prompt in made] == list(map(repr, values))
    for prompt, value in zip(made, values, strict=True):
        assert passes(prompt, json.dumps({heading: value}))


INVOICES = """Rechnung;Firma;Betrag;Datum;Währung;Notiz
Brot AG verlangt 1.250,00 € bis zum 5. März 2026;Brot AG;1.250;05.03.2026;EUR;geprüft von Ida
Milch KG verlangt 23,79 € bis zum 2026-04-01;Milch KG;23,79;01.04.2026;EUR;zweimal gemahnt
Tee Ltd verlangt £7 ohne Frist;Tee Ltd;7;;GBP;neu
Salz Ltd verlangt £9 ohne Frist;Salz Ltd;9;-;GBP;alt
"""


def test_columns_whose_values_stand_in_the_document_are_its_fields():
    table = converted(INVOICES)
    assert [value for _, value in checks(INVOICES)] == [
        {"Firma": "Brot AG", "Betrag": 1250, "Datum": "05.03.2026"},
        {"Firma": "Milch KG", "Betrag": 23.79, "Datum": "01.04.2026"},
        {"Firma": "Tee Ltd", "Betrag": 7, "Datum": None},
        {"Firma": "Salz Ltd", "Betrag": 9, "Datum": None},
    ]
    assert '"Betrag"' in table.example
    assert "“Notiz” is left out" in warned(table)


@pytest.mark.parametrize("role", ["fields", "field", "reference"])
def test_named_columns_are_fields_and_one_that_cannot_be_copied_gets_its_labels(role):
    table = converted(INVOICES, columns=[(role, "Betrag"), (role, "Währung")])
    assert table.pack.prompts["P3"].checks[0].value == {"Betrag": 7, "Währung": "GBP"}
    assert (table.pack.labels, "EUR, GBP" in table.example) == ({"Währung": ["EUR", "GBP"]}, True)


def test_headings_say_which_columns_are_expected():
    content = "prompt,expected_total,Expected Due Date,expected_tokens\nRead the bill,5,,100"
    assert checks(content) == [("fields", {"total": 5, "Due Date": None})]
    assert checks("text,expected_total\nIt costs five euros,5") == [("fields", {"total": 5})]


def test_a_list_beside_a_bare_document_is_asked_for_by_its_heading():
    assert checks([{"text": "Ida met Tom", "people": ["Ida", "Tom"]}]) == [
        ("fields", {"people": ["Ida", "Tom"]})
    ]
    with pytest.raises(Refused, match="--template"):
        converted([{"text": "Ida met Tom", "expected": ["Ida", "Tom"]}])


def test_broken_json_is_named():
    table = converted([{"question": "q", "expected": '{"name": "Ida"'}])
    assert "line 1: The reference begins like JSON" in warned(table)


def test_columns_that_every_prompt_asks_to_extract_are_fields():
    content = (
        "question,name,city\nExtract name and city: Ida of Ghent,Ida,Ghent\nExtract name and city: Tom,Tom,"
    )
    assert checks(content)[1] == ("fields", {"name": "Tom", "city": None})


def test_a_heading_over_the_header_and_a_sum_below_the_rows_are_no_rows():
    assert checks(f"Beleg 2026;Werte;Werte;Werte;Werte;Werte\n{INVOICES}Summe;;1.289,79;;;") == checks(
        INVOICES
    )
