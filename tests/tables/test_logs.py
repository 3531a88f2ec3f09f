"""Logs of chats as packs."""

import base64
import csv
import io
import json
import random

import pytest

from tests.support.logs import SEARCH, TOOLS, WEATHER, calling, completion, jsonl, pair, said
from tests.support.tables import converted, prompts, warned
from touchstone.checks import Attempt
from touchstone.errors import Refused
from touchstone.exchange import ToolCall

ASKED = [said("system", "Help."), said("user", "Weather in Oslo?")]
CALL = calling(("weather", {"city": "Oslo"}))
REQUEST = {"model": "m", "messages": ASKED, "tools": TOOLS[:1]}
NATIVE = {
    "role": "assistant",
    "content": "",
    "tool_calls": [{"function": {"name": "weather", "arguments": {"city": "Oslo"}}}],
}
DELTAS = [
    {
        "choices": [
            {"index": 0, "delta": {"tool_calls": [{"index": 0, "function": part}]}, "finish_reason": end}
        ]
    }
    for part, end in [
        ({"name": "weather", "arguments": '{"ci'}, None),
        ({"arguments": 'ty": "Oslo"}'}, "tool_calls"),
    ]
]
EVENTS = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in DELTAS) + "data: [DONE]\n"
ANTHROPIC = {
    "model": "m",
    "system": [{"type": "text", "text": "Help."}],
    "messages": [said("user", [{"type": "text", "text": "Weather in Oslo?"}])],
    "tools": [
        {"name": "weather", "description": WEATHER["description"], "input_schema": WEATHER["parameters"]}
    ],
}
USE = {"type": "tool_use", "id": "t", "name": "weather", "input": {"city": "Oslo"}}


def packed(text):
    return base64.b64encode(text.encode()).decode()


def as_pandas_saves(records):
    out = io.StringIO()
    writer = csv.DictWriter(out, list({key: None for record in records for key in record}))
    writer.writeheader()
    writer.writerows(records)
    return out.getvalue()


FORMS = {
    "messages": [{"model": "m", "messages": [*ASKED, CALL], "tools": TOOLS[:1]}],
    "sharegpt": [
        {
            "model": "m",
            "system": "Help.",
            "tools": json.dumps([WEATHER]),
            "conversations": [
                {"from": "human", "value": "Weather in Oslo?"},
                {"from": "function_call", "value": '{"name": "weather", "arguments": {"city": "Oslo"}}'},
            ],
        }
    ],
    "pair": [{"request": REQUEST, "response": completion(CALL)}],
    "texts": [{"request": {"body": json.dumps(REQUEST)}, "response": {"status": 200, "body": EVENTS}}],
    "developer": [
        {"request": REQUEST | {"messages": [said("developer", "Help."), ASKED[1]]}, "response": DELTAS}
    ],
    "litellm": [
        {"model": "m", "messages": ASKED, "model_parameters": {"tools": TOOLS[:1]}, "status": "success"}
        | {"response": completion(CALL), "error_str": None}
    ],
    "helicone": [
        {"request_body": REQUEST, "response_body": {"streamed_data": EVENTS}, "response_status": 200}
    ],
    "batch": [
        {"custom_id": "a", "method": "POST", "body": REQUEST},
        {"custom_id": "a", "response": {"status_code": 200, "body": completion(CALL)}, "error": None},
    ],
    "trace": [{"model": "m", "input": {"messages": ASKED, "tools": TOOLS[:1]}, "output": CALL}],
    "completion": [{"model": "m", "prompt": ASKED, "tools": TOOLS[:1], "completion": [CALL]}],
    "stored": [REQUEST | completion(CALL)],
    "ollama": [{"request": REQUEST, "response": {"message": NATIVE, "done": True}}],
    "ollama stream": [
        {"request": REQUEST, "response": jsonl([{"message": NATIVE, "done": False}, {"done": True}])}
    ],
    "llama-swap": [{"id": 1, "req_body": packed(json.dumps(REQUEST)), "resp_body": packed(EVENTS)}],
    "anthropic": [{"request": ANTHROPIC, "response": {"content": [USE], "stop_reason": "tool_use"}}],
    "responses": [
        {
            "request": {
                "model": "m",
                "instructions": "Help.",
                "input": "Weather in Oslo?",
                "tools": [WEATHER],
            },
            "response": {
                "output": [{"type": "function_call", "name": "weather", "arguments": '{"city": "Oslo"}'}]
            },
        }
    ],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["t.jsonl", "t.json", "t.csv", "pasted.txt"])
def test_every_form_gives_the_same_prompt(form, name):
    table = converted({"t.json": json.dumps, "t.csv": as_pandas_saves}.get(name, jsonl)(FORMS[form]), name)
    (prompt,) = table.pack.prompts.values()
    assert (prompt.as_sent(), [tool.as_sent() for tool in prompt.tools]) == (ASKED, TOOLS[:1])
    assert (prompt.checks[0].name, prompt.checks[0].arguments) == ("weather", {"city": "Oslo"})
    assert (table.pack.current_model, table.pack.checks_from_log, table.warnings) == ("m", True, [])
    assert prompt.given_answers["m"].calls[0].call == ToolCall("weather", {"city": "Oslo"})


def test_what_is_no_answer_is_left_out_and_counted():
    image = [said("user", [{"type": "image_url", "image_url": {"url": "data:,"}}])]
    unfinished = {"request": REQUEST, "response": DELTAS[:1]}
    failed = {"request": REQUEST, "response": {"error": {"message": "Overloaded"}}}
    log = [pair("Sum of 2 + 2?", reply) for reply in ("5", "4", "4")]
    log += [pair("Write.", "Once upon", finish="length"), unfinished, failed, pair(image, "A cat.")]
    table = converted([*log, pair("Ring.", calling(("ring", {})), tools=TOOLS)])
    assert [prompt.reference for prompt in table.pack.prompts.values()] == ["4"]
    for words in (
        "line 1: 2 chats from here on are left out: a duplicate",
        "line 4: 2 chats from here on are left out: the reply was cut off",
        "line 6: The chat is left out: the request failed",
        "line 7: The chat is left out: an image",
        "line 8: The chat is left out: the definition of a tool",
    ):
        assert words in warned(table)


def test_a_batchs_output_alone_says_what_is_missing():
    with pytest.raises(Refused, match="not its requests"):
        converted(FORMS["batch"][1:])


@pytest.mark.parametrize(
    "record",
    [pair("My key is KEY.", "Drop KEY."), {"messages": [said("user", "KEY"), said("assistant", "Hm.")]}],
)
def test_no_key_reaches_the_pack(record):
    key = "sk-made-up-0123456789"
    logged = json.dumps(record | {"headers": {"Authorization": "Bearer KEY", "Cookie": "crumb"}})
    text = converted([json.loads(logged.replace("KEY", key))]).pack.text
    assert (key in text, "crumb" in text, "***" in text) == (False, False, True)


def outcome(record, text="", calls=()):
    (prompt,) = prompts([record])
    attempt = Attempt(prompt, text, [ToolCall(*call) for call in calls])
    missed = [result for check in prompt.checks if not (result := check.run(attempt)).passed]
    return "wrong" if any(result.sure for result in missed) else "unsure" if missed else "right"


@pytest.mark.parametrize(
    ("city", "query", "expected"),
    [
        ({"city": "Oslo"}, "ferry times", "right"),
        ({"city": "Oslo", "unit": "C"}, "ferry times", "right"),
        ({"city": "Oslo"}, "when does the boat leave", "unsure"),
        ({"city": "Oslo, Norway"}, "ferry times", "unsure"),
        ({"city": "Oslo", "unit": "F"}, "ferry times", "unsure"),
        ({"city": "Rome"}, "ferry times", "wrong"),
        ({}, "ferry times", "wrong"),
        ({"city": "Oslo"}, None, "wrong"),
    ],
)
def test_logged_calls_are_wanted_in_any_order_and_free_text_is_unsure(city, query, expected):
    made = calling(("weather", {"city": "Oslo"}), ("search", {"query": "ferry times"}))
    calls = [("search", {"query": query})] * bool(query) + [("weather", city)]
    assert outcome(pair("Weather in Oslo, and ferry times?", made, tools=TOOLS), calls=calls) == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, "right"),
        ({"summary": "Wants 20 euros back"}, "unsure"),
        ({"steps": ["Refund the whole order"]}, "unsure"),
        ({"confidence": 0.8}, "unsure"),
        ({"order": 8}, "wrong"),
        ({"urgency": "low"}, "wrong"),
    ],
)
def test_a_json_reply_wants_its_fields_and_free_text_is_unsure(change, expected):
    reply = {"order": 7, "urgency": "high", "summary": "Order 7 broke", "confidence": 0.9}
    reply["steps"] = ["Say that we are sorry", "Send a new one"]
    schema = {"type": "object", "properties": {"urgency": {"enum": ["high", "low"]}}}
    wanted = {"type": "json_schema", "json_schema": {"name": "t", "schema": schema}}
    record = pair("Order 7 broke.", json.dumps(reply), response_format=wanted)
    assert outcome(record, json.dumps(reply | change)) == expected
    assert (prompts([record])[0].response_format, prompts([record])[0].as_sent()) == (
        schema,
        [said("user", "Order 7 broke.")],
    )


def test_each_step_of_an_agents_chat_is_a_prompt():
    both = json.dumps([{"name": "search", "arguments": {"query": q}} for q in "ab"])
    turns = [("human", "Look up a and b."), ("function_call", both), ("observation", '["A", "B"]')]
    chat = [{"from": who, "value": text} for who, text in [*turns, ("gpt", "I found both of them.")]]
    pack = converted([{"conversations": chat, "tools": [SEARCH]}]).pack
    assert {id_: category.id for id_, category in pack.category_of.items()} == {
        "P1.1": "search",
        "P1": "After a tool's result",
    }
    assert pack.prompts["P1"].calls_so_far == 'search {"query": "a"} → A\nsearch {"query": "b"} → B'


def test_each_system_prompt_is_a_task_with_its_own_checks():
    log = [pair(f"Ticket {n}", ["billing", "bug"][n % 2], "Say billing or bug.") for n in range(6)]
    log += [
        pair(f"Greet guest {n}", f"Dear guest {n}, we are glad to have you.", "Be warm.") for n in range(2)
    ]
    pack = converted(log).pack
    assert {
        (c.id, *(k.type for k in p.checks), bool(p.reference)) for c in pack.categories for p in c.prompts
    } == {
        ("Say billing or bug.", "label", True),
        ("Be warm.", False),
    }


def test_replies_that_are_known_to_be_right_are_references_and_do_not_compete():
    chat = {"messages": [said("user", "Greet me."), said("assistant", "Good morning to you, my friend.")]}
    pack = converted([chat], columns=[("reference", "messages")]).pack
    assert (pack.given_names, pack.prompts["P1"].reference) == ([], "Good morning to you, my friend.")


def test_a_log_with_the_right_answers_beside_it_is_graded_by_them():
    chat = [said("user", "What is 2 + 3?"), said("assistant", "6")]
    pack = converted([{"messages": chat, "expected": 5}]).pack
    assert (pack.current_model, pack.checks_from_log, pack.prompts["P1"].reference) == ("logged", False, "5")
    assert converted([{"messages": chat, "output": "6"}]).pack.checks_from_log


def damaged(value, chance):
    if chance.random() < 0.04:
        return chance.choice([None, "", "x", 1, True, [], {}, [None], [[]], [{}], {"a": []}, "{", "[1]"])
    if isinstance(value, dict):
        return {key: damaged(item, chance) for key, item in value.items()}
    return [damaged(item, chance) for item in value] if isinstance(value, list) else value


def test_a_damaged_log_is_read_or_refused():
    chance, read, refusals = random.Random(1), 0, []
    for _ in range(200):
        try:
            read += converted([damaged(one, chance) for one in chance.choice([*FORMS.values()])]).rows
        except Refused as refusal:
            refusals.append(refusal.message.english)
    assert [words for words in refusals if "t.jsonl" not in words] == []
    assert read > 50


def chat(asked, reply, **more):
    return {"messages": [said("system", "Sortiere."), said("user", asked), said("assistant", reply)], **more}


@pytest.mark.parametrize("where", [0, 2, 4])
@pytest.mark.parametrize(
    "torn", [b'{"messages": [{"role": "user", "content": "Gr\xc3', b"INFO started", b"null"]
)
def test_a_torn_line_costs_only_itself(where, torn):
    lines = [json.dumps(chat(f"Grüße {n}", "Schön."), ensure_ascii=False).encode() for n in range(4)]
    table = converted(b"\n".join([*lines[:where], torn, *lines[where:]]), "t.jsonl")
    assert [prompt.task for prompt in table.pack.prompts.values()] == [f"Grüße {n}" for n in range(4)]
    assert f"line {where + 1}: The line is left out" in warned(table)


def test_a_databases_id_beside_the_records_own_is_no_fault():
    assert len(prompts([chat("Hallo", "Schön.", id="a", _id={"$oid": "1"})])) == 1


@pytest.mark.parametrize("reply", ["", None, "<think>Hm.</think>"])
def test_a_chat_without_its_reply_is_left_out_of_a_log(reply):
    table = converted([chat("Eins", "Schön."), chat("Zwei", reply)])
    assert (list(table.pack.prompts), table.pack.untried_pct) == (["P1"], 0)
    assert "line 2: The chat is left out: the request failed or got no reply" in warned(table)


def test_a_request_may_hold_its_own_reply():
    asked = [said("user", "Greet me."), said("assistant", "Good morning to you.")]
    assert prompts([pair(asked, "Good morning to you.")])[0].as_sent() == asked[:1]


def test_only_chats_that_were_answered_count_as_untried():
    embedding = {"request": {"model": "e", "input": "Hello"}, "response": {"data": [{"embedding": [1]}]}}
    undefined = pair("Ring.", calling(("ring", {})))
    table = converted([pair("Greet me.", "Good morning."), embedding, {"path": "/health"}, undefined])
    assert table.pack.untried_pct == 50
    assert "line 2: 2 chats from here on are left out: the record holds no chat" in warned(table)


def test_a_refusal_among_labels_is_neither_a_label_nor_told():
    log = [chat(f"Ticket {n}", ["billing", "bug"][n % 2]) for n in range(12)]
    log += [chat(f"Spam {n}", "I'm sorry, but I can't help with that.") for n in range(3)]
    log.append(chat("Both", "This could be billing or a bug, depending on what the customer means."))
    (category,) = converted(log).pack.categories
    assert [[check.type for check in p.checks] for p in category.prompts] == [["label"]] * 12 + [[]] * 4
    assert category.prompts[0].labels == ["billing", "bug"]


def test_a_logged_model_makes_a_category_and_a_date_does_not():
    log = [
        pair(f"Ticket {n}", ["billing", "bug"][n % 2], f"Today is 2025-03-1{n % 4}. Sort.", model=model)
        for n, model in enumerate(["mini"] * 10 + ["large"] * 2)
    ]
    pack = converted(log).pack
    assert {c.id: len(c.prompts) for c in pack.categories} == {"mini": 10, "large": 2}
    assert {check.type for prompt in pack.prompts.values() for check in prompt.checks} == {"label"}


@pytest.mark.parametrize(
    ("text", "expected"), [("```json\n%s\n```", "right"), ("Sure! Here it is: %s", "wrong")]
)
def test_json_that_a_program_read_must_stand_alone(text, expected):
    assert outcome(pair("Order 7 broke.", '{"order": 7}'), text % '{"order": 7}') == expected


def test_a_growing_chat_may_keep_its_id():
    turns = [turn for n in range(3) for turn in (said("user", f"Go on {n}"), said("assistant", "It rains."))]
    log = [{"id": "chat", "messages": turns[:end]} for end in (2, 4, 6)]
    assert [prompt.task for prompt in prompts(log)] == ["Go on 0", "Go on 1", "Go on 2"]


def test_joined_files_and_lines_of_bare_turns_lose_no_chat():
    parts = ["\ufeff" + jsonl([chat(f"Nr. {n}", "Schön.")["messages"]]) for n in range(3)]
    table = converted("".join(parts), "t.jsonl")
    assert (len(table.pack.prompts), table.pack.current_model, table.warnings) == (3, "logged", [])


@pytest.mark.parametrize(
    "reply",
    [
        {"message": "Hello"},
        {"status": "failed"},
        {"subject": "Hi", "body": "Dear Ada"},
        {"issue_key": "PLATFORM-12345"},
    ],
)
@pytest.mark.parametrize("written", [json.dumps, dict])
def test_a_reply_in_json_is_not_taken_for_a_servers_body(reply, written):
    record = {"model": "m", "messages": [said("user", "See PLATFORM-12345.")], "response": written(reply)}
    (prompt,) = prompts([record])
    assert (prompt.task, json.loads(prompt.given_answers["m"].text)) == ("See PLATFORM-12345.", reply)


@pytest.mark.parametrize("key", ["text", "answer"])
def test_a_copy_of_the_reply_is_neither_sent_nor_taken_as_right(key):
    (prompt,) = prompts([chat("Hallo", "Schön, dass du da bist.", **{key: "Schön, dass du da bist. "})])
    assert (prompt.task, prompt.reference) == ("Hallo", None)


def test_a_pasted_key_is_blanked_and_a_name_is_not():
    asked = "Does sk-learn-is-a-library-for-python take\n%s?"
    assert prompts([chat(asked % "sk-proj-a1B2c3D4e5F6g7H8i9J0k1L2", "Nein.")])[0].task == asked % "***"


def test_a_few_replies_among_tasks_make_no_log():
    tasks = [{"messages": [said("user", f"What is {n} + 1?")]} for n in range(3)]
    pack = converted([*tasks, chat("What is 5 + 5?", "10")]).pack
    assert (len(pack.prompts), pack.current_model, pack.prompts["P4"].reference) == (4, None, "10")


@pytest.mark.parametrize(("asked", "expected"), [("Find shoes.", "unsure"), ("Find 10 shoes.", "wrong")])
def test_an_optional_number_is_free_unless_the_task_names_it(asked, expected):
    record = pair(asked, calling(("search", {"query": "shoes", "limit": 10})), tools=TOOLS)
    assert outcome(record, calls=[("search", {"query": "shoes", "limit": 5})]) == expected
