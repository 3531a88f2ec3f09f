"""`find` beside what is no bare model: a log, a column of answers, an app, a check function."""

import json
from contextlib import ExitStack

import pytest

from tests.run.test_find import LIFTED, find, picked, stops
from tests.support.commands import codes, eventually, pack
from tests.support.logs import jsonl, pair
from tests.support.server import HANG, verdict
from tests.support.tickets import LABELS, Sorters, tickets

SORT = "Sort the ticket: " + ", ".join(LABELS)

pytestmark = pytest.mark.slow


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda skills: stack.enter_context(Sorters(skills))


def sorting_log(work, rows=300):
    chats = (pair(f"Ticket {n} needs help", LABELS[n % 4], system=SORT) for n in range(rows))
    return work.write("log.jsonl", jsonl(chats))


def beside_the_log(result):
    pick = result["pick"]
    own = next(c for c in result["cells"] if (c["model"], c["variant"]) == (pick["model"], pick["variant"]))
    return own["as_good"][0]


def test_a_log_finds_its_replacement_among_the_servers_models_and_costs_no_request(work, serve):
    server = serve({"tiny": 0.3, "small": LIFTED, "large": 1})
    arguments = ("find", "--pack", sorting_log(work), "--run-dir", "runs/run", "--json")
    ended = work.run(*arguments, env={"TOUCHSTONE_SERVERS": server.url})
    result, search = ended.json, ended.json["search"]
    assert picked(result) == ("small", "examples+constrained")
    assert result["advice"].startswith("Take small")
    for words in ("can replace gpt-4o", "agrees with the log in", "same model agreed in", "logged label"):
        assert words in result["advice"]
    assert beside_the_log(result)["prompts"] == search["held_out"]["n"]
    assert (search["asked"], search["of"]) == (len(server.asked()), 3 * 3 * 300)
    assert "Out: tiny" in ended.err
    assert not [line for line in ended.err.splitlines() if "gpt-4o ·" in line]
    assert "gpt-4o" not in {stop["model"] for stop in search["stopped"]}
    assert [name for what, name in server.loads if what == "load"] == ["tiny:latest", "small:latest"]
    assert result == work.show()


def test_logged_replies_are_examples_after_the_logs_own_system_prompt(work, serve):
    server = serve({"small": LIFTED})
    find(work, server, table=sorting_log(work))
    sent = server.asked(recipe="examples+constrained")[0].body
    system, *shown, _ = sent["messages"]
    assert (system["role"], system["content"], len(shown)) == ("system", SORT, 2 * 3 * len(LABELS))
    for asked, said in zip(shown[::2], shown[1::2], strict=True):
        assert json.loads(said["content"]) == LABELS[int(asked["content"].split()[1]) % 4]
    assert sorted(sent["response_format"]["json_schema"]["schema"]["enum"]) == sorted(LABELS)
    work.run("export", "runs/run", "--out", "recipe.json")
    assert json.loads((work.path / "recipe.json").read_bytes())["messages"][:-1] == sent["messages"][:-1]


def test_a_second_leader_is_held_against_the_log_on_its_own_rows(work, serve):
    server = serve({"small": 1, "large": 1})
    server.is_right = lambda chat: chat.model == "large:latest" or len(server.asked("small")) <= 40
    result = find(work, server, table=sorting_log(work, 400))
    assert stops(result)["small", "none"]["code"] == "unconfirmed"
    assert picked(result) == ("large", "none")
    assert beside_the_log(result)["prompts"] == result["search"]["held_out"]["n"]
    assert "can replace gpt-4o" in result["advice"]


def test_a_model_that_passes_but_is_worse_than_the_log_gives_way(work, serve, server):
    models = serve({"small": 1, "large": 1})
    models.answer = lambda chat: f"A {'fair' if chat.model == 'small:latest' else 'fine'} reply to you."
    server.verdict = lambda chat: verdict(4 if "fair" in chat.judged_answer else 5)
    chats = (pair(f"Ticket {n}: write a reply", f"We are on it, and write on day {n}.") for n in range(200))
    log = work.write("log.jsonl", jsonl(chats))
    result = find(work, models, "--judge-config", work.judge_config(server), table=log)
    assert picked(result) == ("large", "none")
    assert "seldom shown to be as good as the model you have now" in stops(result)["small", "none"]["why"]
    assert len(models.asked("small")) < 30


@pytest.mark.parametrize("without_mark", [True, False])
def test_a_log_neither_sets_the_standard_nor_wins(work, serve, without_mark):
    server = serve({"small": 0.6, "large": 1})
    work.run("pack", "import", sorting_log(work), "--out", "p.yaml")
    if without_mark:
        work.write("p.yaml", (work.path / "p.yaml").read_text("utf-8").replace("pass_mark: 90", ""))
    result = find(work, server, "--prefer", "quality", table="p.yaml")
    assert (result["pass_mark"] is None, picked(result)[0]) == (without_mark, "large")
    assert "gpt-4o" not in json.dumps(result["search"])


def test_where_no_model_will_do_the_headline_says_so_of_the_log(work, serve):
    result = find(work, serve({"tiny": 0.3, "small": 0.6}), table=sorting_log(work))
    assert result["pick"] is None
    assert "is not shown to replace gpt-4o" in result["advice"]
    assert "Every other set-up is out too." in result["advice"]
    assert {stop["code"] for stop in result["search"]["stopped"]} == {"under_mark"}


def test_a_column_with_gaps_stands_beside_the_pick_and_is_no_failure(work, serve):
    server, (head, *rows) = serve({"small": 1}), tickets(300).splitlines()
    old = [f"{row},{'' if n % 9 == 0 else 'billing'}" for n, row in enumerate(rows)]
    work.write("t.csv", "\n".join([f"{head},old bot", *old]))
    result = find(work, server, "--answers", "old bot", rows=0)
    assert picked(result) == ("small", "none")
    assert result["search"]["asked"] == len(server.asked())
    assert beside_the_log(result)["prompts"] == result["search"]["held_out"]["n"]
    assert f" of {2 * len(server.asked())} " not in json.dumps(result["warnings"])
    assert "Out:" not in work.run("show", "runs/run").out
    assert work.run("find", "--resume", "runs/run", "--json").json["pick"] == result["pick"]


def test_a_check_functions_numbers_are_called_a_check_score(work, serve):
    server = serve({"small": LIFTED})
    work.write("c.py", "def near(answer, row):\n    return 0.97 if row['label'] in answer else 0.1\n")
    advice = find(work, server, "--check", "c.py:near")["advice"]
    assert "Its mean check score is" in advice
    assert "the same model had a mean check score of" in advice


def test_an_app_races_as_given_beside_a_model(work, serve):
    server = serve({"tiny": 0.3})
    work.write(
        "app.py",
        f"import re\ndef sort(m):\n    return {LABELS}[int(re.search(r'\\d+', m[-1]['content'])[0]) % 4]\n",
    )
    result = find(work, server, "--model", "py:app.py:sort", "--model", "tiny")
    assert picked(result) == ("py:app.py:sort", "none")
    assert stops(result)["tiny", "none"]["code"] == "under_mark"


def test_an_apps_variants_that_send_the_same_are_not_compared(work, server):
    variants = [
        {"id": "slow", "thinking": True},
        {"id": "plain"},
        {"id": "told", "system_prompt": "Be kind."},
    ]
    prompt = {"prompt": "Say 4.", "checks": [{"type": "number", "value": 4}]}
    work.write("pack.yaml", pack(prompt, prompt_variants=variants, pass_mark=50))
    work.write("app.py", "def answer(messages):\n    return '4'\n")
    result = work.evaluate(server, "--json", models=("py:app.py:answer", "small")).json
    assert [(c["model"], c["variant"]) for c in result["cells"] if c["verdict"] == "incomplete"] == [
        ("py:app.py:answer", "slow")
    ]
    assert codes(result) & {"settings_dropped", "system_prompt_dropped"} == {"settings_dropped"}


def test_a_search_that_is_killed_in_its_confirmation_resumes_beside_the_log(work, serve):
    server = serve({"small": 1})
    server.answer = lambda chat: [HANG] if len(server.asked()) == 60 else server.sort(chat)
    process = work.start("find", "--pack", sorting_log(work), "--url", server.url, "--run-dir", "runs/run")
    eventually(lambda: len(server.asked()) == 60)
    process.kill()
    process.communicate()
    assert "not enough" not in work.show()["advice"]
    result = work.run("find", "--resume", "runs/run", "--json").json
    assert result["pick"]["sure"]
    assert beside_the_log(result)["prompts"] == result["search"]["held_out"]["n"]
