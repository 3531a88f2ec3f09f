"""A table's column of answers as a contender."""

import json
import shlex

import pytest

import touchstone
from tests.support.field import checked_run, scripted
from tests.support.tables import converted, warned
from touchstone.errors import Refused

SUMS = [(f"What is {n} + {n}?", 2 * n) for n in range(11, 23)]


def table(work, old=lambda total: f"Zebra says {total}.", heading="old bot"):
    rows = "".join(f"{asked},{total},{old(total)}\n" for asked, total in SUMS)
    return work.write("t.csv", f"question,expected,{heading}\n{rows}")


def scored(work, *more, run="run"):
    return work.run("eval", "--run-dir", f"runs/{run}", "--json", *more).json


def cell(result, model):
    (found,) = (one for one in result["cells"] if one["model"] == model)
    return found


def test_a_column_is_scored_without_a_server_and_its_cost_is_unknown(work):
    old = cell(scored(work, "--pack", table(work), "--answers", "OLD BOT"), "old bot")
    assert (old["answers"]["right"], old["verdict"]) == (12, "yes")
    assert [old[key] for key in ("e2e_s", "decode_tps", "peak_server_mb", "peak_sys_mb")] == [None] * 4


def test_a_column_is_never_sent_and_answers_once(work, server):
    flags = ["--repeats", 2, "--system-prompt", work.write("terse.txt", "Be terse."), "--url", server.url]
    result = scored(work, "--pack", table(work), "--answers", "old bot", "--model", "small", *flags)
    planned = [(one["model"], one["variant"], one["answers"]["planned"]) for one in result["cells"]]
    assert planned == [("old bot", "none", 12), ("small", "none", 24), ("small", "terse", 24)]
    assert "Zebra" not in json.dumps([chat.body for chat in server.chats])
    compared = work.run("compare", "runs/run", "--variant", "terse", "--json").json
    assert [one["model"] for one in compared["cells"]] == ["old bot", "small"]


def test_empty_cells_are_missing_and_the_printed_command_settles_them(work):
    table(work, lambda total: "" if total < 36 else total)
    result = scored(work, "--pack", "t.csv", "--answers", "old bot")
    old = cell(result, "old bot")
    assert (old["why_open"], old["answers"]["right"], old["verdict"]) == ({"not_given": 7}, 5, "incomplete")
    assert (result["status"], result["warnings"]) == ("evaluated", [])
    table(work)
    (step,) = result["next_steps"]
    words = [{"run": "runs/run"}.get(word, word) for word in shlex.split(step["command"])[2:]]
    assert cell(scored(work, *words, run="filled"), "old bot")["answers"]["right"] == 12


def test_a_run_needs_its_table_no_longer(work):
    scored(work, "--pack", table(work), "--answers", "old bot", "--limit", 5)
    (work.path / "t.csv").unlink()
    (work.bundle / "responses.jsonl").unlink()  # as a kill leaves it
    assert cell(work.run("eval", "--resume", "runs/run", "--json").json, "old bot")["answers"]["right"] == 5
    again = scored(work, "--from", "runs/run", "--answers", "old bot", run="again")
    assert cell(again, "old bot")["answers"]["right"] == 5
    work.run("export", "runs/run", "--out", "run.zip")
    work.run("import", "run.zip", "--runs", "there")
    assert cell(scored(work, "--from", "there/run", run="moved"), "old bot")["answers"]["right"] == 5


def test_a_changed_table_is_read_anew_and_unchanged_answers_keep_their_marks(work):
    scored(work, "--pack", table(work, heading="output"), "--answers", "output")
    for answer in touchstone.review(work.bundle, all_answers=True, to_the_end=True):
        answer.mark("right")
    table(work, lambda total: f"Zebra says {total + (total > 24)}.", "output")
    new = cell(scored(work, "--from", "runs/run", "--pack", "t.csv", run="new"), "output")
    assert (new["answers"]["right"], new["answers"]["wrong"], new["overrides"]) == (2, 10, 2)
    (change,) = work.run("diff", "runs/run", "runs/new", "--json").json["cells"]
    assert (len(change["worse"]), change["trend"]) == (10, "worse")


def test_a_rerun_of_a_rerun_can_still_add_a_column(work):
    work.write("t.csv", "Task,expected,a1,b1\nWhat is 2 + 2?,4,4,5\n")
    scored(work, "--pack", "t.csv", "--column", "prompt=Task", "--answers", "a1")
    scored(work, "--from", "runs/run", run="again")
    added = scored(work, "--from", "runs/again", "--answers", "b1", run="added")
    assert [(one["model"], one["checks_pct"]) for one in added["cells"]] == [("a1", 100), ("b1", 0)]


def test_a_pack_keeps_the_answers_and_the_api_takes_them(work):
    work.run("pack", "import", table(work), "--answers", "old bot", "--out", "t.yaml")
    assert cell(scored(work, "--pack", "t.yaml"), "old bot")["answers"]["right"] == 12
    run = touchstone.evaluate(work.path / "t.csv", answers="old bot", out=work.path / "runs")
    assert next(run.answers()).text == "Zebra says 22."


@pytest.mark.parametrize("more", [{"template": "{{question}} {{bot}}"}, {}])
def test_a_column_that_competes_has_no_other_role(more):
    columns = [("contender", "bot")] + [("reference", "bot")] * (not more)
    with pytest.raises(Refused, match="cannot also be sent or say what is right"):
        converted("question,bot\nWhy?,So.", columns=columns, **more)


@pytest.mark.parametrize("heading", ["gpt-4o", "model_output", "answer", "old answer"])
def test_a_column_that_looks_like_answers_is_suggested(heading):
    found = converted(f"question,expected,{heading}\nCapital of Peru?,Lima,Cusco")
    assert f'--answers "{heading}"' in warned(found)


def test_an_unknown_cost_does_not_spoil_the_pick_among_the_measured(tmp_path):
    cells = [
        scripted("column", "+" * 32, gb=None, tps=None),
        scripted("big", "+" * 31 + "-", gb=8.0),
        scripted("small", "+" * 30 + "--", gb=2.0),
    ]
    run = checked_run(tmp_path / "run", cells, 32, pack={"pass_mark": 90})
    assert touchstone.open_bundle(run).pick.model == "small"
    assert touchstone.open_bundle(run, prefer="quality").pick.model == "column"
    assert touchstone.open_bundle(run, pass_mark=99).pick.model == "column"


@pytest.mark.parametrize(
    "headings", [("A", "B", "C"), ("answer 1", "answer 2", "answer 3"), ("bot", "Claude", "n")]
)
def test_another_systems_answers_are_not_sent(headings):
    rows = "".join(f"What is the total?,{n},It is {n}.,That would be {n}.,1\n" for n in range(6))
    found = converted(f"question,expected,{','.join(headings)}\n{rows}", columns=[("contender", headings[0])])
    assert (found.example, f'--answers "{headings[1]}"' in warned(found)) == ("What is the total?", True)


def test_another_systems_labels_are_not_taken_as_right():
    rows = "".join(f"This is ticket {n},{'ab'[n % 2] * 3},aaa\n" for n in range(12))
    with pytest.raises(Refused, match="--column label="):
        converted(f"text,gpt-4o,llama3\n{rows}", columns=[("contender", "llama3")])
