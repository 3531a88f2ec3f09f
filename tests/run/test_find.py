"""`find` from outside: what it asks of whom, what it picks, and what its figure rests on."""

import json
import time
from collections import Counter

import pytest

from tests.support.commands import codes, eventually, pack
from tests.support.server import DONE, HANG, Json, delta, error, finish, verdict
from tests.support.tickets import LABELS, Sorters, luck, number_in, recipe_of, tickets
from touchstone.stats import wilson_interval

LIFTED = {"examples+constrained": 0.99, "examples": 0.99, "else": 0.4}

pytestmark = pytest.mark.slow


@pytest.fixture
def serve():
    started = []

    def start(skills):
        started.append(Sorters(skills).__enter__())
        return started[-1]

    yield start
    for server in started:
        server.close()


def find(work, server, *more, rows=300, table="t.csv", code=0):
    if table == "t.csv" and rows:
        work.write(table, tickets(rows))
    arguments = ("--pack", table, "--url", server.url, "--run-dir", "runs/run", "--json")
    return work.run("find", *arguments, *more, code=code).json


def picked(result):
    return result["pick"] and (result["pick"]["model"].removesuffix(":latest"), result["pick"]["variant"])


def stops(result):
    return {(s["model"].removesuffix(":latest"), s["variant"]): s for s in result["search"]["stopped"]}


def cell(result, model, variant):
    return next(c for c in result["cells"] if (c["model"], c["variant"]) == (f"{model}:latest", variant))


def test_a_recipe_lifts_a_small_model_and_the_large_one_is_never_loaded(work, serve):
    server = serve({"large": 1, "tiny": 0.3, "small": LIFTED})
    result = find(work, server)
    assert picked(result) == ("small", "examples+constrained")
    assert result["pick"]["sure"]
    assert [name for what, name in server.loads if what == "load"] == ["tiny:latest", "small:latest"]
    search = result["search"]
    assert (search["asked"], search["of"], search["settled"]) == (len(server.asked()), 3 * 3 * 300, True)
    assert [stops(result)[model, "none"]["after"] for model in ("tiny", "large")] == [10, 0]
    assert "under the pass mark of 90%" in stops(result)["small", "none"]["why"]
    assert result["status"] == "evaluated"
    assert not any(c["partial"] or c["answers"]["open"] for c in result["cells"])
    assert result == work.show()
    work.run("show", "runs/run", "--require", "yes")


def test_the_figure_comes_from_rows_that_only_the_pick_answered(work, serve):
    server = serve({"tiny": 0.3, "small": LIFTED})
    result = find(work, server)
    held_out = result["search"]["held_out"]
    numbers = {int(id_[1:]) - 1 for id_ in held_out["prompts"]}
    chats = [chat for chat in server.asked() if number_in(chat) in numbers]
    assert len(chats) == held_out["n"] >= 50
    assert held_out["score"] == pytest.approx(100 * sum(map(server.is_right, chats)) / len(chats))
    assert result["ranking"][0]["score"] == held_out["score"]
    assert cell(result, "small", "examples+constrained")["labels"]["accuracy"] == pytest.approx(
        held_out["score"]
    )


def test_no_row_or_duplicate_of_it_is_its_own_example(work, serve):
    server, rows = serve({"small": LIFTED}), tickets(120)
    work.write("t.csv", rows + rows.partition("\n")[2].replace("needs help", "NEEDS  help!"))
    find(work, server, rows=0)
    shown = {
        turn["content"].split()[1]
        for turn in server.asked(recipe="examples+constrained")[0].body["messages"][1:-1:2]
    }
    assert len(shown) == 3 * len(LABELS)
    assert not shown & {str(number_in(chat)) for chat in server.asked()}
    assert max(Counter((recipe_of(chat), number_in(chat)) for chat in server.asked()).values()) == 1
    assert (
        len({json.dumps(c.body["messages"][:-1]) for c in server.asked(recipe="examples+constrained")}) == 1
    )
    server.chats.clear()
    work.run("eval", "--from", "runs/run")
    assert all(chat.text.count(f"Ticket {number_in(chat)} ") == 1 for chat in server.asked())
    assert shown <= {str(number_in(chat)) for chat in server.asked(recipe="examples+constrained")}


def test_repeats_that_expect_another_answer_are_named_beside_the_pick(work, serve):
    repeats = "ticket 0 needs help!,Billing\nTicket 1 needs help,login\nTicket 2 needs help.,refund\n"
    work.write("t.csv", tickets(20) + repeats)
    advice = find(work, serve({"small": 1}), rows=0)["advice"]
    assert "2 rows repeat earlier ones but expect another answer (P22, P23)" in advice


def test_a_small_table_gets_no_examples_and_only_a_best_guess(work, serve):
    server = serve({"tiny": 0.2, "small": 1})
    result = find(work, server, "--pass-mark", "70", rows=30)
    assert picked(result) == ("small", "none")
    assert not result["pick"]["sure"]
    assert result["search"]["held_out"] is None
    assert "too small" in result["advice"]
    assert len(server.asked("small")) == 30
    assert {recipe_of(chat) for chat in server.asked()} == {"none", "constrained"}


def test_a_winner_that_fails_its_confirmation_gives_way_and_the_next_gets_other_rows(work, serve):
    server = serve({"small": 1, "large": 1})
    server.is_right = lambda chat: (
        chat.model != "small:latest" or (recipe_of(chat) == "none" and len(server.asked()) <= 40)
    )
    result = find(work, server, rows=600)
    assert picked(result) == ("large", "none")
    assert stops(result)["small", "none"]["code"] == "unconfirmed"
    held_out = {int(id_[1:]) - 1 for id_ in result["search"]["held_out"]["prompts"]}
    assert not held_out & set(map(number_in, server.asked("small")))
    # The second try's interval is wider than Wilson's for a first.
    second, pick = result["search"]["held_out"], result["ranking"][0]
    assert second["ci"][0] == pytest.approx(100 - 1.1436 * 100 * 3.8415 / (second["n"] + 3.8415), abs=0.01)
    assert pick["ci"] == second["ci"]


def missing_in_turn(server, *turns):
    """The small model is right, except in these of its requests."""
    server.is_right = lambda chat: chat.model != "small:latest" or len(server.asked("small")) not in turns


def test_a_confirmation_that_leaves_a_best_guess_is_extended_as_a_second_try(work, serve):
    server = serve({"small": 1, "large": 1})
    missing_in_turn(server, 50, 55, 60, 65)
    result = find(work, server, rows=900)
    first, second = (row for row in work.rows("search") if row.get("purpose") == "confirm")
    held_out, count = result["search"]["held_out"], first["stop"] - second["start"]
    assert (picked(result), result["pick"]["sure"]) == (("small", "none"), True)
    assert held_out["n"] == count == 3 * (first["stop"] - first["start"])
    assert held_out["ci"][0] < 100 * wilson_interval(count - 4, count)[0] - 0.1


def test_a_best_guess_gives_the_command_that_finds_a_sure_pick(work, serve):
    server = serve({"small": 1, "large": 1})
    missing_in_turn(server, *range(45, 200, 12))
    result = find(work, server, rows=200)
    assert (picked(result), result["pick"]["sure"]) == (("small", "none"), False)
    assert "too few left" in result["advice"]
    assert result["next_steps"][0]["command"] == "touchstone find --from run --model large:latest"
    again = work.run("find", "--from", "runs/run", "--model", "large:latest", "--json").json
    assert (picked(again), again["pick"]["sure"]) == (("large", "none"), True)


def test_a_narrow_miss_gives_the_command_that_asks_the_whole_table(work, serve):
    server = serve({"small": 1})
    missing_in_turn(server, 44, 46, 48)
    server.answer = lambda chat: server.sort(chat) if recipe_of(chat) == "none" else '"login"'
    result = find(work, server, rows=66)
    assert result["advice"].startswith("No pick: none is shown to be good enough")
    command = "touchstone eval --from run --model small:latest --variant none"
    assert result["next_steps"][0]["command"] == command
    assert picked(work.run(*command.replace("run", "runs/run").split()[1:], "--json").json)[0] == "small"


def test_a_search_that_is_short_of_time_and_of_a_leader_tries_the_next_model(work, serve, monkeypatch):
    monkeypatch.setattr("touchstone.run.search_loop._TIME_TO_SCOUT", 1 - 1e-12)
    server = serve({"small": 1, "large": 1})
    server.is_right = lambda chat: chat.model == "large:latest" or len(server.asked("small")) % 5 > 0
    find(work, server, "--time", "10m", rows=100)
    assert [chat.model for chat in server.asked()].index("large:latest") == 30


def test_where_nothing_is_good_enough_it_says_so(work, serve):
    result = find(work, serve({"tiny": 0.5, "small": 0.6}))
    assert result["pick"] is None
    assert result["search"]["settled"]
    assert result["advice"].startswith("No pick: no contender qualifies.")
    work.run("show", "runs/run", "--require", "yes", code=3)


def test_always_giving_the_commonest_label_does_not_win(work, serve):
    server = serve({"tiny": 1, "small": 1})
    server.label_of = lambda number: "login" if number % 15 == 0 else "billing"
    server.is_right = lambda chat: chat.model == "small:latest" or number_in(chat) % 15 != 0
    work.write("t.csv", tickets(300, server.label_of))
    result = find(work, server, rows=0)
    assert picked(result)[0] == "small"
    assert stops(result)["tiny", "none"]["code"] == "constant"


def test_a_constraint_that_the_server_ignores_gives_way_to_examples_alone(work, serve):
    server = serve({"small": LIFTED})
    server.enforces = False
    server.is_right = lambda chat: "examples" in recipe_of(chat) or luck(number_in(chat)) < 0.4
    result = find(work, server)
    assert picked(result) == ("small", "examples")
    assert stops(result)["small", "constrained"]["code"] == "unenforced"


@pytest.mark.parametrize("bare", [1, 0.2])
def test_a_constraint_that_lifts_a_model_counts_though_replies_lack_their_quotes(work, serve, bare):
    server = serve({"small": {"constrained": 1, "else": 0.4}, "large": 1})
    server.answer = lambda chat: server.sort(chat).strip('"' * (luck(number_in(chat)) < bare))
    assert picked(find(work, server)) == ("small", "constrained")
    assert not server.asked("large")


@pytest.mark.parametrize("status", [400, 500])
def test_a_constraint_that_the_server_refuses_is_no_failure(work, serve, status):
    server = serve({"small": LIFTED, "large": 1})
    server.answer = lambda chat: (
        error(status, "not supported") if "response_format" in chat.body else server.sort(chat)
    )
    result = find(work, server)
    assert picked(result) == ("small", "examples")
    assert result["next_steps"] == []
    assert not server.asked("large")


@pytest.mark.parametrize(("status", "after"), [(503, 10), (500, 10), (500, 0)])
def test_a_server_that_breaks_down_puts_no_model_out(work, serve, status, after):
    server = serve({"small": LIFTED, "large": 1})
    server.answer = lambda chat: error(status) if len(server.asked()) > after else server.sort(chat)
    result = find(work, server, code=1)
    assert result["advice"].startswith("No pick yet")
    server.answer = server.sort
    assert picked(work.run("find", "--resume", "runs/run", "--json").json)[0] == "small"


def test_a_model_that_thinks_is_first_asked_not_to(work, serve):
    server = serve({"small": {"none": 1, "else": 0.3}})
    server.routes["/api/show"] = lambda _: Json({"capabilities": ["completion", "thinking"]})

    def answer(chat):
        thoughts = [] if "no-thinking" in recipe_of(chat) else [delta({"reasoning": "Let me see."})]
        return [*thoughts, delta(server.sort(chat)), finish(), DONE]

    server.answer = answer
    assert picked(find(work, server)) == ("small", "none")
    order = list(dict.fromkeys(map(recipe_of, server.asked())))
    assert order == ["no-thinking", "no-thinking+constrained", "no-thinking+examples+constrained", "none"]


def test_the_gain_of_a_model_that_thinks_is_told_against_its_plainest_recipe(work, serve):
    server = serve({"small": {"no-thinking+examples+constrained": 1, "else": 0}})
    server.routes["/api/show"] = lambda _: Json({"capabilities": ["completion", "thinking"]})
    advice = find(work, server, rows=130)["advice"]
    assert "Asked as given but without thinking, the same model got 0% on 10." in advice


def test_models_that_cannot_chat_are_passed_over(work, serve):
    server = serve({"nomic-embed-text": 0, "tiny": 0, "small": 1})
    server.answer = lambda chat: (
        error(500, "cannot load") if chat.model == "tiny:latest" else server.sort(chat)
    )
    result = find(work, server)
    assert picked(result) == ("small", "none")
    assert stops(result)["tiny", "none"]["code"] == "no_chat"
    assert not server.asked("nomic-embed-text")


def test_a_named_model_that_fails_holds_the_pick_back_until_a_resume(work, serve):
    server = serve({"tiny": 1, "small": 1})
    server.answer = lambda chat: error(500) if chat.model == "tiny:latest" else server.sort(chat)
    result = find(work, server, "--model", "tiny:latest", "--model", "small:latest", code=1)
    assert (result["pick"], result["search"]["settled"]) == (None, False)
    assert len(server.asked("tiny")) == 5
    server.answer = server.sort
    assert picked(work.run("find", "--resume", "runs/run", "--json").json) == ("tiny", "none")


@pytest.mark.parametrize("after", [14, 90])
def test_a_kill_costs_only_the_request_in_flight(work, serve, after):
    server = serve({"small": LIFTED})
    whole = find(work, server)["search"]
    server.chats.clear()
    server.answer = lambda chat: [HANG] if len(server.asked()) == after else server.sort(chat)
    process = work.start("find", "--pack", "t.csv", "--url", server.url, "--run-dir", "runs/killed")
    while len(server.asked()) < after:
        assert process.poll() is None
        time.sleep(0.05)
    process.kill()
    process.communicate()
    killed = work.run("show", "runs/killed", "--json").json
    assert (killed["status"], killed["search"]["settled"]) == ("interrupted", False)
    assert killed["next_steps"][0]["command"] == "touchstone find --resume killed"
    resumed = work.run("eval", "--resume", "runs/killed", "--json").json["search"]
    assert resumed["held_out"] == whole["held_out"]
    assert len(server.asked()) == resumed["asked"] + 1


@pytest.mark.parametrize(("missed", "verdict"), [((28, 31), None), (range(26, 36), "no")])
def test_half_a_confirmation_puts_out_only_what_is_shown_under_the_mark(work, serve, missed, verdict):
    server = serve({"small": 1})
    missing_in_turn(server, *missed)
    server.answer = lambda chat: [HANG] if len(server.asked()) == 38 else server.sort(chat)
    table = work.write("t.csv", tickets(300))
    process = work.start(
        "find", "--pack", table, "--url", server.url, "--run-dir", "runs/run", "--pass-mark", 85
    )
    eventually(lambda: len(server.asked()) == 38)
    process.kill()
    process.communicate()
    killed = work.show()
    assert killed["pick"] is None
    assert cell(killed, "small", "none")["verdict"] == verdict
    assert (("small", "none") in stops(killed)) == bool(verdict)
    shown = work.run("show", "runs/run").out
    assert ("Out:" in shown, "stopped" in shown) == (bool(verdict), False)
    if not verdict:
        assert picked(work.run("find", "--resume", "runs/run", "--json").json) == ("small", "none")


def test_a_request_that_outlasts_the_time_counts_against_nobody(work, serve):
    server = serve({"small": 1})
    server.answer = lambda chat: [HANG] if len(server.asked()) > 12 else server.sort(chat)
    result = find(work, server, "--time", "6s")
    assert result["search"]["out_of_time"]
    assert not result["search"]["settled"]
    assert not (result["pick"] and result["pick"]["sure"])
    assert "No pass mark" not in result["advice"]
    assert all(row["ok"] for row in work.rows("responses"))
    server.answer = server.sort
    assert work.run("find", "--resume", "runs/run", "--json").json["pick"]["sure"]


def test_the_best_so_far_leaves_a_resume_the_rows_that_it_has_no_time_for(work, serve):
    server = serve({"small": 1, "large": 1})
    server.is_right = lambda chat: (
        chat.model != "small:latest" or len(server.asked("small", recipe_of(chat))) % 7
    )
    server.answer = lambda chat: time.sleep(0.15) or server.sort(chat)
    assert find(work, server, "--time", "10s", "--pass-mark", "85")["search"]["out_of_time"]
    (confirming,) = {
        (row["start"], row["stop"]) for row in work.rows("search") if row.get("purpose") == "confirm"
    }
    assert len(range(*confirming)) == 50


def test_another_mark_reopens_the_search_and_its_answers_are_reused(work, serve):
    server = serve({"small": 0.85, "large": 1})
    assert picked(find(work, server, "--pass-mark", "70"))[0] == "small"
    assert work.show()["pass_mark"] == 70
    stricter = work.show("--pass-mark", "95")
    assert stricter["pick"] is None
    assert stricter["next_steps"][0]["command"] == "touchstone find --from run --pass-mark 95"
    assert "--from" in work.run("find", "--resume", "runs/run", "--pass-mark", "95", code=2).said
    assert picked(work.run("find", "--from", "runs/run", "--pass-mark", "95", "--json").json)[0] == "large"
    assert max(Counter((c.model, recipe_of(c), number_in(c)) for c in server.asked()).values()) == 1


def test_a_table_that_has_grown_keeps_its_examples_and_their_answers(work, serve):
    server = serve({"small": LIFTED})
    first = find(work, server, rows=100)["search"]
    work.write("t.csv", tickets(200))
    second = work.run("find", "--from", "runs/run", "--pack", "t.csv", "--json").json["search"]
    assert second["examples"] == first["examples"]
    assert max(Counter((recipe_of(c), number_in(c)) for c in server.asked()).values()) == 1


def test_a_comparison_of_searches_says_which_prompts_the_verdict_is_from(work, serve):
    held_out = find(work, serve({"small": 1}), rows=200)["search"]["held_out"]
    work.run(
        "find", "--from", "runs/run", "--pack", work.write("new.csv", tickets(260)), "--run-dir", "runs/new"
    )
    advice = work.run("compare", "runs/run", "runs/new", "--json").json["advice"]
    assert f"Its verdict is that of its own run, from {held_out['n']} prompts. It reaches" in advice


def test_an_eval_of_another_table_keeps_the_searchs_pass_mark(work, serve):
    find(work, serve({"small": 1}), "--pass-mark", "70", rows=20)
    table = work.write("new.csv", tickets(24))
    assert (
        "pass mark of 70%" in work.run("eval", "--from", "runs/run", "--pack", table, "--json").json["advice"]
    )


def test_a_limit_is_kept_with_the_run_and_spares_loading(work, serve):
    server = serve({"tiny": 0.3, "large": 1})
    result = find(work, server, "--max-memory", "5 GB")
    assert result["pick"] is None
    assert stops(work.show())["large", "none"]["code"] == "weights_over"
    assert not server.asked("large")


def sums(count, **top):
    prompts = [
        {"prompt": f"Ticket {n}: double it", "checks": [{"type": "number", "value": 2 * n}]}
        for n in range(count)
    ]
    return pack(*prompts, **top)


def doubling(server):
    server.answer = lambda chat: str(2 * number_in(chat) + (not server.is_right(chat)))


def test_without_a_mark_the_pick_is_the_cheapest_near_the_best(work, serve):
    server = serve({"tiny": 0.5, "small": 0.99, "large": 1})
    doubling(server)
    result = find(work, server, "--prefer", "memory", table=work.write("p.yaml", sums(400)))
    assert stops(result)["tiny", "none"]["code"] == "behind"
    assert picked(result)[0] != "tiny"
    assert result["pick"]["sure"]
    assert result["search"]["asked"] < result["search"]["of"] / 2


def test_a_race_that_ran_out_of_prompts_gives_a_best_guess(work, serve):
    server = serve({"small": 1, "large": 1})
    server.is_right = lambda chat: len(server.asked(chat.model[:5])) % 4 != (chat.model == "small:latest")
    doubling(server)
    result = find(work, server, table=work.write("p.yaml", sums(60)))
    assert not result["pick"]["sure"]
    assert "too few to show that it is within 5" in result["advice"]


def test_the_pick_answers_every_fatal_prompt(work, serve):
    server, written = serve({"small": 1, "large": 1}), sums(200, pass_mark=80)
    fatal = written["categories"][0]["prompts"][::20]
    for prompt in fatal:
        prompt["checks"][0]["red_flag"] = True
    written["ko_rule"] = {"red_flag_prompts": [prompt["id"] for prompt in fatal]}
    server.is_right = lambda chat: (chat.model, number_in(chat)) != ("small:latest", 120)
    doubling(server)
    result = find(work, server, table=work.write("p.yaml", written))
    assert picked(result) == ("large", "none")
    assert "K.-o." in stops(result)["small", "none"]["why"]
    assert set(range(0, 200, 20)) <= set(map(number_in, server.asked("large")))


def test_fatal_prompts_are_unseen_when_they_confirm_and_leave_no_gap_when_that_is_cut(work, serve):
    server, written = serve({"small": 1}), sums(200, pass_mark=80)
    fatal = written["categories"][0]["prompts"][::5]
    for prompt in fatal:
        prompt["checks"][0]["red_flag"] = True
    written["ko_rule"] = {"red_flag_prompts": [prompt["id"] for prompt in fatal]}
    doubling(server)
    held_out = find(work, server, table=work.write("p.yaml", written))["search"]["held_out"]
    assert {f"P{number_in(chat)}".lower() for chat in server.asked()[-held_out["n"] :]} == {
        id_.lower() for id_ in held_out["prompts"]
    }
    answers = work.path / "runs/run/responses.jsonl"
    answers.write_bytes(b"".join(answers.read_bytes().splitlines(keepends=True)[:-20]))
    cut = work.show()
    assert picked(cut) == ("small", "none")
    assert not cell(cut, "small", "none")["answers"]["open"]


def test_a_judge_grades_round_by_round_and_reports_only_on_the_winner(work, serve, server):
    models = serve({"tiny": 0.2, "small": 1, "large": 1})
    models.answer = lambda chat: "A good reply." if models.is_right(chat) else "A poor reply."
    server.verdict = lambda chat: verdict(5 if "good" in chat.judged_answer else 1)
    written = work.write("p.yaml", pack(*(f"Ticket {n}: write a reply" for n in range(200)), pass_mark=80))
    result = find(work, models, "--judge-config", work.judge_config(server), table=written)
    assert picked(result) == ("small", "none")
    assert (result["status"], result["next_steps"]) == ("judged", [])
    assert len(server.seen("verdict")) <= result["search"]["asked"] < 200
    assert len(server.seen("report")) == 1


def test_a_table_that_nothing_grades_is_refused(work, serve):
    server = serve({"small": 1})
    work.write("q.csv", "Question\nWrite a poem about rain\nWrite a poem about snow\n")
    assert "--judge" in work.run("find", "--pack", "q.csv", "--url", server.url, code=2).said
    assert not server.chats


def test_fields_get_one_schema_that_tells_nothing_of_a_row(work, serve):
    server = serve({"small": 1})
    values = [
        {"total": n + 0.5, "note": "late" if luck(n) < 0.5 else None, "tags": ["a"] * (n % 3)}
        for n in range(80)
    ]
    lines = (
        json.dumps({"input": f"Ticket {n} as JSON", "expected": value}) for n, value in enumerate(values)
    )
    server.answer = lambda chat: (
        json.dumps(values[number_in(chat)]) if "response_format" in chat.body else "Sure!"
    )
    assert picked(find(work, server, table=work.write("t.jsonl", "\n".join(lines)))) == (
        "small",
        "constrained",
    )
    (sent,) = {json.dumps(c.body["response_format"]) for c in server.asked(recipe="constrained")}
    properties = json.loads(sent)["json_schema"]["schema"]["properties"]
    assert properties["total"] == {"type": "number"}
    assert properties["note"] == {"anyOf": [{"type": "string"}, {"type": "null"}]}


def test_examples_show_a_field_both_filled_and_empty(work, serve):
    values = [{"id": n, "due": n if n == 17 else None, "note": None if n == 23 else n} for n in range(60)]
    lines = (json.dumps({"input": f"Ticket {n}", "expected": value}) for n, value in enumerate(values))
    result = find(work, serve({"small": 1}), table=work.write("t.jsonl", "\n".join(lines)))
    shown = result["variants"]["examples+constrained"]["examples"]
    assert {json.loads(example["answer"])["id"] for example in shown} > {17, 23}


def test_a_fields_labels_forbid_no_right_answer(work, serve):
    server = serve({"small": 1})
    values = [{"type": ["invoice", "receipt", ""][n % 3], "item": {"type": f"part {n}"}} for n in range(60)]
    lines = (json.dumps({"input": f"Ticket {n}", "expected": value}) for n, value in enumerate(values))
    server.answer = lambda chat: (
        json.dumps(values[number_in(chat)]) if "response_format" in chat.body else "?"
    )
    result = find(work, server, table=work.write("t.jsonl", "\n".join(lines)))
    assert picked(result) == ("small", "constrained")
    assert "format_unenforced" not in codes(result)
    properties = result["variants"]["constrained"]["response_format"]["properties"]
    assert properties["type"]["enum"] == ["invoice", "receipt", ""]
    assert properties["item"]["properties"]["type"] == {"type": "string"}


@pytest.mark.parametrize("typed", ["soon", "0", "-5m", "3 days", "1 2"])
def test_a_time_that_is_none_is_refused(work, typed):
    assert "like 90s" in work.run("find", "--pack", "pack.yaml", "--time", typed, code=2).said
