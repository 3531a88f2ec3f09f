"""A recipe is a variant, which every view shows and compares."""

import openpyxl
import pytest

import touchstone
from tests.support.commands import codes
from tests.support.forms import Form, field_errors
from tests.support.gui import running_gui, text_of
from tests.support.recipes import ENUM, RECIPE, ROWS, answer_rightly, labelled
from tests.support.server import DONE, delta, finish, usage
from touchstone.pack import load_pack

LINE = "2 examples, reply constrained to one of 2 values, thinking off"
FEW = ROWS[:4]


@pytest.fixture
def run(work, server):
    answer_rightly(server)
    work.evaluate_here(server, pack=labelled(RECIPE, {"id": "plain"}, rows=FEW))
    return work


def test_the_terminal_the_json_and_the_api_show_it(run):
    said = run.run("show", "runs/run", "--prompt", "P0").said
    assert f"Recipe of recipe: {LINE}" in said
    assert '│ Stolen! │ # really │ → "lost"' in said
    assert "2 Beispiele" in run.run("show", "runs/run", "--details", env={"TOUCHSTONE_LANG": "de"}).said
    shown = run.show()
    assert shown["variants"]["recipe"] | {"id": "recipe"} == RECIPE
    assert [cell["recipe"] for cell in shown["cells"]] == [LINE, None]
    assert touchstone.open_bundle(run.bundle).cells[0].recipe == LINE


def test_every_export_shows_it(run):
    for kind in ("html", "md", "xml", "xlsx"):
        touchstone.export(run.bundle, file := run.path / f"run.{kind}")
        if kind == "xlsx":
            _, recipe, plain = openpyxl.load_workbook(file)["Variants"].values
            assert (recipe[1], "Stolen!" in recipe[2], plain) == (LINE, True, ("plain", None, None))
        else:
            assert LINE in file.read_text(encoding="utf-8"), kind
    assert "# really" in (run.path / "run.html").read_text(encoding="utf-8")


def test_the_pages_show_it(run, monkeypatch):
    monkeypatch.chdir(run.path)
    with running_gui(run.path / "runs") as gui:
        for address in ("/packs/runs/run/pack.yaml", "/answers?cell=run/0&prompt=P0"):
            text = text_of(gui.get(address))
            assert '2 examples Stolen! # really → "lost"' in text
            assert "thinking off" in text
        for address in ("/config/again/run", "/result/run?open=P0"):
            assert LINE in text_of(gui.get(address, follow_redirects=True)), address


def test_two_runs_whose_recipes_differ_say_so(run, server):
    changed = RECIPE | {"examples": [{"prompt": "Gone", "answer": '"lost"'}]}
    run.evaluate_here(server, run="next", pack=labelled(changed, {"id": "plain"}, rows=FEW))
    said = run.run("diff", "runs/run", "runs/next").said
    assert "The recipe differs in recipe:" in said
    assert "Gone" in said
    sides = run.run("diff", "runs/run", "runs/next", "--json").json["cells"][0]["asked_as"]
    assert (sides["old"]["examples"], sides["new"]["examples"]) == (RECIPE["examples"], changed["examples"])
    assert "different_recipes" in codes(run.run("compare", "runs/run", "runs/next", "--json").json)


def test_an_instruction_that_moves_into_the_system_prompt_is_not_taken_for_a_dropped_one(work, server):
    def equal_counts(chat):
        row = max((text for text, _ in FEW if text in chat.last), key=len)
        return [delta("lost"), finish(), usage(50 + len(row), 1), DONE]

    server.answer = equal_counts
    variants = {"id": "told", "system_prompt": "Say lost or refund."}, {"id": "plain"}
    work.evaluate_here(server, pack=labelled(*variants, rows=FEW))
    assert "system_prompt_dropped" not in codes(work.show())


def test_the_editor_keeps_and_changes_it(work, monkeypatch):
    monkeypatch.chdir(work.path)
    file = work.path / work.write("mine.yaml", labelled(RECIPE, rows=FEW))
    with running_gui(work.path / "runs") as gui:

        def saved(changes):
            form = Form(gui.get("/edit/pack", params={"file": "mine.yaml"}))
            return gui.post("/edit/pack", data=form.changed(changes), follow_redirects=True)

        saved({"prompt_variants-0-system_prompt": "Sort it."})
        assert load_pack(file).variants["recipe"].model_dump() == RECIPE | {"system_prompt": "Sort it."}
        typed = "examples: [{prompt: Gone, answer: lost}]\nresponse_format: json"
        saved(
            {
                "prompt_variants-0-thinking": "",
                "prompt_variants-1-id": "new",
                "prompt_variants-1-other": typed,
            }
        )
        saved({"prompt_variants-1-thinking": "true"})
        old, new = load_pack(file).prompt_variants
        assert (old.thinking, old.response_format) == (None, ENUM)
        assert (new.thinking, new.response_format, new.examples[0].answer) == (True, "json", "lost")
        assert "prompt_variants-1-other" in field_errors(saved({"prompt_variants-1-other": "examples: [{}]"}))
