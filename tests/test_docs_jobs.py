"""The manual's jobs, and the opening of its page on `find`, run as printed and give what the text says.

A printed table is only the beginning of the reader's, so each gets more rows of its kind.
"""

import json
import re
from contextlib import ExitStack
from xml.etree import ElementTree

import pytest

from tests.support.logs import jsonl, said
from tests.support.server import Json, ScriptedOllama
from tests.support.tickets import recipe_of
from tests.test_docs_examples import ROOT, Reader

JOBS = (ROOT / "docs/jobs.md").read_text(encoding="utf-8")
NUMBERS = range(2000, 2240)
LABEL_BY_WORD = {"charged": "billing", "parcel": "shipping", "sign in": "login"}
SYSTEM = "Answer billing, shipping or login."
TICKETS = [(f"About order {n}: {word}", label) for n in NUMBERS[:80] for word, label in LABEL_BY_WORD.items()]
DAYS = {1001: 30, 1002: 60} | {n: n - 1900 for n in NUMBERS[:50]}
MORE_ROWS = {
    "tickets.csv": "".join(f"{text},{label}\n" for text, label in TICKETS),
    "invoices.csv": "".join(
        f"Invoice {n} to Kim Lee. Please pay {n}.25 EUR.,Kim Lee,{n}.25\n" for n in NUMBERS
    ),
    "handbook.csv": "".join(
        f"How many days does the warranty of part {n} last?,{DAYS[n]}\n" for n in NUMBERS[:50]
    ),
    "hosted.jsonl": jsonl(
        {
            "model": "gpt-4o",
            "messages": [said("system", SYSTEM), said("user", text), said("assistant", label)],
        }
        for text, label in TICKETS
    ),
}


def reply(chat):
    """The small model needs examples to sort and a constraint to extract. None knows the handbook."""
    is_large, recipe = chat.model == "qwen3:8b", recipe_of(chat)
    if invoice := re.search(r"to (\w+ \w+)\. Please pay ([\d.]+)", chat.last):
        fields = {"customer": invoice[1], "total": float(invoice[2])}
        return json.dumps(fields) if is_large or "constrained" in recipe else "It is an invoice."
    if "warranty" in chat.last:
        return found[1] if (found := re.search(r"covered for (\d+)", chat.last)) else "365"
    right = next(label for word, label in LABEL_BY_WORD.items() if word in chat.last)
    label = right if is_large or "examples" in recipe else "billing"
    return json.dumps(label) if "constrained" in recipe else label


class ReaderWithTables(Reader):
    def save(self, name, text):
        super().save(name, text + MORE_ROWS.get(name, ""))

    def do(self, *jobs):
        for job in jobs:
            self.follow(next(part for part in JOBS.split("\n## ") if part.startswith(job)))

    def result(self, run):
        return self.work.run("show", f"runs/{run}", "--json").json

    def read(self, name):
        return (self.work.path / name).read_text(encoding="utf-8")


@pytest.fixture
def reader(tmp_path, monkeypatch):
    with ScriptedOllama(["qwen3:8b", "gemma3:1b"]) as server, ExitStack() as stack:
        server.answer = server.verdict = reply  # the second answers requests that are not streamed
        server.routes["/ask"] = lambda body: Json({"text": str(DAYS[int(body["question"].split()[-2])])})
        monkeypatch.setenv("TOUCHSTONE_LANG", "en")
        monkeypatch.setenv("TOUCHSTONE_SERVERS", server.url)
        yield ReaderWithTables(tmp_path, server, stack)


def test_sorting_tickets_ends_in_a_modelfile_and_never_loads_the_larger_model(reader):
    reader.do("Sorting tickets")
    assert "FROM gemma3:1b" in reader.read("Modelfile")
    assert "ollama create" in reader.printed
    assert {chat.model for chat in reader.server.chats} == {"gemma3:1b"}


def test_extracting_fields_ends_in_a_request_with_their_schema(reader):
    reader.do("Extracting fields")
    request = json.loads(reader.read("request.json"))
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["customer", "total"]
    assert "{{prompt}}" in request["messages"][-1]["content"]


def test_a_retrieval_app_beats_its_bare_model_and_alone_is_asked_again(reader):
    reader.work.write(
        "handbook.txt", "".join(f"The part {n} is covered for {d} days\n" for n, d in DAYS.items())
    )
    reader.do("A retrieval app")
    for run in ("rag", "rag-2"):
        scores = {place["model"]: place["score"] for place in reader.result(run)["ranking"]}
        assert scores == {"rag-function": 100, "rag-http": 100, "qwen3:8b": 0}
    assert sum(path == "/ask" for path, _ in reader.server.log) == 2 * len(DAYS)
    bare = [chat for chat in reader.server.chats if chat.last.startswith("How many days")]
    assert len(DAYS) <= len(bare) < 2 * len(DAYS)


def test_replacing_a_hosted_model_keeps_its_system_prompt_and_never_calls_it(reader):
    reader.do("Replacing a hosted model")
    assert json.loads(reader.read("replacement.json"))["messages"][0] == said("system", SYSTEM)
    assert {chat.model for chat in reader.server.chats} == {"gemma3:1b"}


@pytest.mark.parametrize("worse", [lambda chat: f"It is {reply(chat)}.", lambda chat: "billing"])
def test_the_gate_passes_and_then_fails_on_a_broken_rule_or_a_wrong_label(reader, worse):
    reader.save("tickets.csv", "text,label\n")
    reader.do("A gate in CI")
    assert ElementTree.fromstring(reader.read("junit.xml")).find(".//failure") is None
    reader.server.answer = worse
    *before, gate = re.findall(r"^touchstone (.*runs/ci.*)", JOBS.replace("runs/ci", "runs/ci-2"), re.M)
    for command in before:
        reader.work.run(*command.split())
    reader.work.run(*gate.split(), code=3)


def test_the_opening_of_the_page_on_find(reader):
    reader.save("tickets.csv", "text,label\n")
    reader.follow((ROOT / "docs/find.md").read_text(encoding="utf-8"))
    assert "FROM gemma3:1b" in reader.read("Modelfile")
