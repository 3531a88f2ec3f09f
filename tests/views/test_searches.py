"""A search in the API, the terminal and the files, whose cells have answered different prompts."""

import csv
from collections import Counter
from xml.etree import ElementTree

import pytest
from openpyxl import load_workbook

import touchstone
from tests.support.server import error
from tests.support.tickets import Sorters, recipe_of, tickets

SKILLS = {"large": 1, "tiny": 0.3, "small": {"examples+constrained": 0.97, "else": 0.4}}
PICK = "small:latest · examples+constrained"


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """A search, a second one under a lower mark, and an eval of the pick's model."""
    folder = tmp_path_factory.mktemp("search")
    (table := folder / "t.csv").write_text(tickets(300))
    with Sorters(SKILLS) as server:
        first = touchstone.find(table, url=server.url, run_dir=folder / "a", max_memory="8 GB", time="5m")
        second = touchstone.find(from_run=first, run_dir=folder / "b", pass_mark=80)
        whole = touchstone.evaluate(table, "small:latest", url=server.url, run_dir=folder / "e", limit=60)
    return first, second, whole


def rows_in(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_the_api_finds_the_models_and_keeps_the_limits(found):
    run, second, whole = found
    assert (run.pick.label, whole.search) == (PICK, None)
    assert run.search == run.to_dict()["search"] == touchstone.open_bundle(run.path).search
    assert touchstone.open_bundle(second.path)._standings.limits.max_memory_gb == 8
    assert touchstone.open_bundle(run.path, max_memory="1 MB").pick is None
    with pytest.raises(touchstone.Refused, match="not a length of time"):
        touchstone.find(from_run=run, time="soon")


def test_the_files_say_what_each_answer_was_for(found, tmp_path):
    run = found[0]
    held_out = run.search["held_out"]
    raw = rows_in(run.path / "raw.csv")
    assert {r["prompt_id"] for r in raw if r["asked_for"] == "confirmation"} == set(held_out["prompts"])
    assert Counter(r["asked_for"] for r in raw)["search"] == run.search["asked"] - held_out["n"]
    first, *_, pick = rows_in(run.path / "scores.csv")
    assert (first["prompts_scored"], first["stopped"]) == ("10", "shown to be under the pass mark of 90%")
    assert (pick["prompts_scored"], pick["scored_on"]) == (str(held_out["n"]), "confirmation")
    touchstone.export(run, tmp_path / "run.xlsx")
    assert (
        f"on {held_out['n']} confirming prompts"
        in list(load_workbook(tmp_path / "run.xlsx").active.values)[1]
    )


def test_stopped_cells_fail_a_build_only_where_there_is_no_pick(found, tmp_path):
    def failing(run):
        touchstone.export(run, tmp_path / "run.xml")
        suites = ElementTree.fromstring((tmp_path / "run.xml").read_bytes())
        (tmp_path / "run.xml").unlink()
        return {suite.get("name") for suite in suites if suite.get("failures") != "0"}

    assert failing(found[0]) <= {PICK}
    assert "tiny:latest · none" in failing(touchstone.open_bundle(found[0].path, max_memory="1 MB"))


def test_a_comparison_is_of_the_pick_on_the_prompts_that_both_answered(found):
    run = found[0]
    compared = touchstone.compare(run)
    assert set(compared.cells) == {"none", "constrained", "examples+constrained"}
    assert "from the 10 prompts that both answered" in compared.summary
    assert f"{run.search['held_out']['score']:.1f}" not in compared.summary


@pytest.mark.parametrize("pair", [(0, 1), (2, 0), (0, 2)])
def test_a_prompt_that_a_search_did_not_draw_is_no_change(found, pair):
    cells = touchstone.diff(*(found[n] for n in pair)).cells
    assert cells
    assert all(len(cell.not_compared) <= 10 for cell in cells if cell.variant == "none")


def test_another_mark_is_no_change_for_the_worse(found):
    assert {cell.trend for cell in touchstone.diff(found[1], found[0]).cells} == {None}


def test_a_figure_across_runs_says_that_it_was_chosen_on(found):
    assert "may be too high" in touchstone.compare(found[2], found[0]).advice


def test_stopped_cells_do_not_fail_the_gate(found, work):
    work.run("compare", found[1].path, found[0].path, "--fail-on-regression")


def test_the_summary_breaks_down_only_the_pick(found, work):
    run = found[0]
    summary = work.run("show", run.path).out
    assert f"{PICK}, on {run.search['held_out']['n']} confirming prompts:" in summary
    assert any(line.startswith("✓ 1") and PICK in line and "%" in line for line in summary.splitlines())
    assert "Macro F1" not in summary
    assert "Macro F1" in work.run("show", run.path, "--details").out


def test_a_long_summary_shows_a_model_that_is_out_once(work):
    work.write("t.csv", tickets(300))
    with Sorters({"tiny": 0, "small": 0.3, "medium": 1}) as server:
        summary = work.run("find", "--pack", "t.csv", "--url", server.url, "--run-dir", "runs/run").out
        asked = ("--model", "tiny", "--model", "medium", "--limit", "10")
        whole = work.run("eval", "--pack", "t.csv", "--url", server.url, *asked).out
    assert "Out: small:latest, tiny:latest – shown to be under the pass mark of 90%" in summary
    assert summary.count("tiny:latest · ") == 1
    assert "tiny:latest · examples" in work.run("show", "runs/run", "--details").out
    assert whole.count("Out: tiny") == 1


def test_what_the_race_says_of_a_recipe_is_no_warning_too(tmp_path):
    (tmp_path / "t.csv").write_text(tickets(200))
    with Sorters({"small": {"examples": 1, "else": 0.2}}) as server:
        server.answer = lambda chat: (
            error(400, "no schema") if "constrained" in recipe_of(chat) else server.sort(chat)
        )
        run = touchstone.find(tmp_path / "t.csv", url=server.url, run_dir=tmp_path / "run")
    assert "refused" in {stop["code"] for stop in run.search["stopped"]}
    assert "failed_requests" not in {warning["code"] for warning in run.to_dict()["warnings"]}
