# ruff: noqa: F811
"""A search in the GUI: started, watched, stopped, resumed, read and repeated."""

import re
from html import unescape

import pytest
from playwright.sync_api import expect

from tests.support.browser import serious_findings
from tests.support.commands import pack
from tests.support.control import Gate, name_in, patient, runs, settle, states  # noqa: F401
from tests.support.gui import text_of
from tests.support.tickets import Sorters, tickets
from touchstone import load_pack

SKILLS = {"large": 1, "tiny": 0.3, "small": {"examples+constrained": 0.99, "else": 0.4}}


@pytest.fixture
def server():
    with Sorters(SKILLS) as serving:
        yield serving


@pytest.fixture
def fields(work, server):
    work.write("t.csv", tickets(300))
    work.write("t.yaml", load_pack(work.path / "t.csv")._pack.text)
    return {"pack_path": "t.yaml", "mode": "find", "model": [f"{server.url}/v1 {m}:latest" for m in SKILLS]}


def rows_of(page):
    rows = re.findall(r'<tr class="is-\w+">(.*?)</tr>', page.text, re.DOTALL)
    return [" ".join(unescape(re.sub(r"<[^>]+>", " ", row)).split()) for row in rows]


def test_a_search_is_watched_stopped_and_resumed(runs, gui, server, fields):
    server.skills = SKILLS | {"tiny": 0, "small": {"examples+constrained": 1, "else": 0}}
    gate = Gate(server, after=100)  # in the confirmation, after enough right answers to pass the mark
    name = name_in(gui.post("/runs/eval", data=fields | {"pass_mark": "80", "max_memory": "4"}))
    gate.wait()
    live = gui.get(f"/live/{name}")
    assert rows_of(live)[0] == "tiny:latest · none 10 Out shown to be under the pass mark of 80%"
    assert "≈ " in text_of(live)
    assert "Out: " not in text_of(live)
    running = gui.get(f"/result/{name}.json").json()
    assert running["search"]["held_out"]["ci"][0] > 80
    assert not running["pick"]["sure"]
    gui.post("/runs/stop", data={"name": name})
    settle(runs)
    gate.open()
    assert 'name="time"' in gui.get(f"/result/{name}").text
    assert 'id="error-time"' in gui.post("/runs/eval", data={"resume_dir": name, "time": "soon"}).text
    name_in(gui.post("/runs/eval", data={"resume_dir": name, "time": "1s"}))
    settle(runs)
    assert gui.get(f"/result/{name}.json").json()["search"]["out_of_time"]
    name_in(gui.post("/runs/eval", data={"resume_dir": name, "time": ""}))
    settle(runs)
    done, page = gui.get(f"/result/{name}.json").json(), gui.get(f"/result/{name}")
    assert (done["status"], done["pick"]["sure"], done["pass_mark"]) == ("evaluated", True, 80)
    assert 'name="max_memory" value="4"' in page.text
    assert rows_of(page)[-1] == "large:latest – Never loaded its weights alone are over the limit of 4 GB"
    overview = text_of(gui.get("/"))
    assert f"Search, {done['search']['asked']} of 2,700 requests" in overview
    assert "Resume" not in overview


def test_a_search_without_an_answer_says_how_to_go_on(runs, gui, work, server, fields):
    asked = ("--pack", "t.csv", "--url", server.url, "--run-dir", runs / "late", "--time", "1s")
    assert "find --resume" in work.run("find", *asked).out
    assert not server.asked()
    assert 'name="resume_dir"' in gui.get("/result/late").text
    assert "find --resume" in gui.get("/result/late/export.html").text


def test_a_queued_search_is_one_job_with_its_judge(runs, gui, server, fields):
    gate = Gate(server)
    name_in(gui.post("/runs/eval", data=fields | {"mode": "eval", "limit": "1"}))
    gate.wait()
    judge = f"{server.url}/v1 large:latest"
    gui.post("/runs/eval", data=fields | {"queue": "1", "time": "10m", "judge": judge})
    assert states(runs) == [("eval", "running"), ("eval", "waiting")]
    assert "Find a set-up among" in text_of(gui.get("/queue"))


@pytest.mark.parametrize(("name", "typed"), [("time", "soon"), ("pass_mark", "0.9"), ("max_memory", "big")])
def test_a_bad_goal_is_refused_beside_its_field(runs, gui, fields, name, typed):
    refused = gui.post("/runs/eval", data=fields | {name: typed})
    assert (refused.status_code, states(runs)) == (422, [])
    assert f'id="error-{name}"' in refused.text


def test_a_pack_without_checks_needs_a_judge(runs, gui, work, fields):
    work.write("plain.yaml", pack("Say hello."))
    assert 'id="error-judge"' in gui.post("/runs/eval", data=fields | {"pack_path": "plain.yaml"}).text


@pytest.mark.browser
def test_from_a_table_to_the_confirming_answers_and_another_search(runs, gui, server, page, patient):
    def assert_usable():
        assert serious_findings(page) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url

    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{gui.base_url}/packs")
    page.get_by_label("Or paste its cells").fill(tickets(300).replace(",", "\t"))
    page.get_by_role("button", name="Read the table").click()
    page.get_by_role("button", name="Find a set-up").click()
    expect(page.locator("#plan")).to_contain_text("3 models")
    assert_usable()
    page.get_by_role("button", name="Start").click()
    page.get_by_role("link", name="Result").click()
    expect(page.locator("#pick h2")).to_contain_text("Take small:latest")
    assert_usable()
    (first,) = (path.name for path in runs.glob("2*"))
    held_out = gui.get(f"/result/{first}.json").json()["search"]["held_out"]["prompts"]
    page.locator("#held-out").click()
    expect(page.locator("#answers .entry")).to_have_count(len(held_out))
    assert set(page.locator("#answers .entry .what b").all_inner_texts()) == set(held_out)

    page.locator("#pick").get_by_label("Pass mark").fill("35")
    page.locator("#pick").get_by_label("Pass mark").press("Enter")
    page.get_by_role("link", name="Search anew").click()
    expect(page.locator("#plan")).to_contain_text("Pass mark 35%")
    page.get_by_role("button", name="Start").click()
    page.get_by_role("link", name="Result").click()
    (second,) = {path.name for path in runs.glob("2*")} - {first}
    again = gui.get(f"/result/{second}.json").json()
    assert (again["pass_mark"], again["search"]["settled"]) == (35, True)
    assert again["search"]["examples"]


@pytest.mark.browser
def test_choosing_a_graded_table_suggests_a_search_of_every_chat_model(runs, gui, fields, page):
    page.goto(f"{gui.base_url}/config")
    expect(page.get_by_label("End after")).to_be_hidden()
    page.locator("[name=pack_path][value='t.yaml']").check()
    expect(page.locator("#plan")).to_contain_text("touchstone find")
    expect(page.locator("#plan")).to_contain_text("3 models")
    page.get_by_role("radio", name="Ask everything").check()
    expect(page.locator("#plan")).to_contain_text("900 requests")
