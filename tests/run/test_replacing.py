"""Replaying a log, and what the result says about replacing its model."""

import html
import re

import pytest

import touchstone
from tests.support.gui import running_gui
from tests.support.logs import TOOLS, calling, jsonl, pair, said
from tests.support.server import calls, verdict

ROUTE, WRITE = "Say billing or bug.", "Write kindly."


def label(n):
    return ["billing", "bug"][n % 2]


def tickets(count):
    return [pair(f"Ticket {n}", label(n), ROUTE) for n in range(count)]


def letters(count):
    return [pair(f"Letter {n}", f"Dear reader {n}, these are the logged words.", WRITE) for n in range(count)]


def replay(work, server, log, *more, misses=0, model="small"):
    def answer(chat):
        n = int(chat.last.split()[-1])
        return label(n + (n < misses)) if chat.system == ROUTE else f"Hello {n}, in a few local words."

    server.answer = answer
    flags = ["--pack", work.write("log.jsonl", jsonl(log)), "--url", server.url, "--model", model]
    return work.run("eval", *flags, "--run-dir", "runs/run", *more)


def as_good(work):
    (found,) = work.show()["cells"][1]["as_good"]
    return found


def test_a_model_that_agrees_can_replace_the_logged_one(work, server):
    replay(work, server, tickets(60))
    result = work.show()
    assert result["advice"].startswith(
        "Take small: it can replace gpt-4o. small is as good as gpt-4o in 100%"
    )
    assert (result["pick"]["model"], result["pick"]["against"], result["current_model"]) == (
        "small",
        None,
        "gpt-4o",
    )
    work.run("show", "runs/run", "--require", "yes")


def test_a_few_prompts_make_only_a_guess(work, server):
    replay(work, server, tickets(12))
    assert work.show()["advice"].startswith("Best guess: small can replace gpt-4o.")


def test_the_log_is_never_the_pick_nor_ahead_nor_accurate(work, server):
    shown = replay(work, server, tickets(40), misses=20).said
    result, compared = work.show(), work.run("compare", "runs/run", "--json").json
    assert [(place["model"], place["rank"]) for place in result["ranking"]] == [
        ("small", 1),
        ("gpt-4o", None),
    ]
    assert (result["pick"], result["cells"][0]["verdict"], compared["leader"], compared["pairs"]) == (
        None,
        None,
        None,
        [],
    )
    assert (as_good(work)["share_range"], as_good(work)["replaces"]) == ([50, 50], "no")
    assert [word in shown for word in ("Agreement", "either may be right")] == [True, True]
    assert [word for word in ("Accuracy", "Passed", "% passed") if word in shown] == []


def test_open_answers_count_both_ways_and_the_headline_says_where_it_can(work, server):
    replay(work, server, tickets(40) + letters(10))
    found = as_good(work)
    assert (found["share_range"], found["categories"][WRITE]["share_range"]) == ([80, 100], [0, 100])
    assert work.show()["advice"].startswith(
        f"It is not known yet whether small can replace gpt-4o. It can in “{ROUTE}”."
    )


@pytest.mark.parametrize(
    ("logged", "local", "replaces"),
    [(lambda n: 5, lambda n: 4, "no"), (lambda n: 4 + n % 2, lambda n: 5 - n % 2, "likely")],
)
def test_a_judge_sees_neither_as_the_reference_and_its_noise_evens_out(work, server, logged, local, replaces):
    replay(work, server, letters(20))
    server.verdict = lambda chat: verdict(
        (logged if "logged" in chat.judged_answer else local)(int(re.search(r"\d+", chat.judged_answer)[0]))
    )
    work.judge(server)
    assert [chat.text.count("logged words") for chat in server.seen("verdict")].count(0) == 20
    assert (as_good(work)["replaces"], bool(work.show()["pick"])) == (replaces, replaces == "likely")
    assert ("right about as often, but scores lower" in work.show()["advice"]) == (replaces == "no")
    work.run("show", "runs/run", "--require", "yes", code=3 * (replaces == "no"))


def test_the_review_hides_the_log_and_a_sample_of_marks_settles_it(work, server):
    replay(work, server, letters(80))
    for answer in touchstone.review(work.bundle):
        answer.mark("right")
    found = as_good(work)
    assert (found["share"], found["replaces"] in ("yes", "likely")) == (100, True)
    assert 5 < found["marked_prompts"] < 80


def test_the_review_asks_where_the_two_differ_and_can_show_that_the_log_was_wrong(work, server):
    replay(work, server, tickets(60), misses=24)
    for answer in touchstone.review(work.bundle):
        n = int(answer.prompt.split()[-1])
        assert (answer.reference, n < 24) == (None, True)
        answer.mark("right" if answer.text == label(n + 1) else "wrong")
    assert "small can replace gpt-4o" in work.show()["advice"]
    assert as_good(work)["better_range"][0] >= 30


def test_differing_from_a_log_is_not_being_worse(work, server):
    assert "30 answers differ from the log" in replay(work, server, tickets(60) + letters(4), misses=30).said
    advice = work.show()["advice"]
    assert advice.startswith("small is not shown to replace gpt-4o throughout: it differs too often.")
    assert ("It differs in" in advice, "falls short" in advice) == (True, False)


def test_a_higher_score_does_not_make_up_for_a_wrong_answer(work, server):
    replay(work, server, letters(40))
    server.verdict = lambda chat: verdict(
        4 if "logged" in chat.judged_answer else 1 + 4 * (int(re.search(r"\d+", chat.judged_answer)[0]) % 2)
    )
    work.judge(server)
    assert work.show()["advice"].startswith("small cannot replace gpt-4o throughout.")
    assert "In 50% only its answer is wrong" in work.show()["advice"]


def test_the_headline_names_what_nobody_has_read_and_what_was_never_sent(work, server):
    images = [
        pair([said("user", [{"type": "image_url", "image_url": {"url": f"{n}"}}])], "A cat.")
        for n in range(50)
    ]
    replay(work, server, tickets(194) + letters(6) + images)
    assert work.show()["advice"].startswith(
        f"Take small: it can replace gpt-4o. For “{WRITE}” that is not known yet."
        " Nothing is known of 20% of the log"
    )


def test_a_turn_after_a_result_is_sent_as_logged_and_wants_no_call(work, server):
    def after(result):
        made = calling(("weather", {"city": "Oslo"}))
        asked = [said("user", "Weather in Oslo?"), made, said("tool", result) | {"tool_call_id": "c0"}]
        return pair(asked, f"You can expect {result} in Oslo today.", tools=TOOLS, tool_choice="auto")

    server.answer = lambda chat: (
        "Bananas." if chat.results == ["rain"] else calls(("weather", {"city": "Oslo"}))
    )
    work.write("log.jsonl", jsonl([after("rain"), after("snow")]))
    work.run("eval", "--pack", "log.jsonl", "--url", server.url, "--model", "small", "--run-dir", "runs/run")
    user, made, result = next(chat for chat in server.chats if chat.results).body["messages"]
    assert (user["content"], made["tool_calls"][0]["function"]["name"]) == ("Weather in Oslo?", "weather")
    assert result == {"role": "tool", "content": "rain", "tool_call_id": made["tool_calls"][0]["id"]}
    assert [a.outcome for a in touchstone.open_bundle(work.bundle).answers()][2:] == ["ungraded", "wrong"]
    assert len({row["request_sha256"] for row in work.rows("responses")}) == 2


def test_a_log_can_be_replayed_on_its_own_model(work, server):
    server.models.append("gpt-4o")
    replay(work, server, tickets(6), model="gpt-4o")
    assert [cell["model"] for cell in work.show()["cells"]] == ["gpt-4o (logged)", "gpt-4o"]


def test_each_figure_leads_to_its_answers_and_stands_in_every_export(work, server):
    replay(work, server, tickets(10) + letters(2), misses=3)
    with running_gui(work.path / "runs") as gui:
        section = gui.get("/result/run").text.split('id="as-good"')[1].split("</section>")[0]
        links = [html.unescape(link) for link in re.findall(r'href="([^"]+)"', section)]
        listed = [
            gui.get(f"/result/run{link}").text.count('<details class="entry" id="prompt-') for link in links
        ]
    assert listed == [7, 7, 0, 3, 2]
    for kind, words in {
        "md": "As good as gpt-4o",
        "html": "As good as gpt-4o",
        "csv": "gpt-4o,58.3",
        "xml": "as_good_low_pct",
    }.items():
        touchstone.export(work.bundle, work.path / f"run.{kind}")
        assert words in (work.path / f"run.{kind}").read_text(encoding="utf-8")
    touchstone.export(work.bundle, work.path / "run.xlsx")


def test_a_model_is_held_against_a_column_too(work, server):
    rows = "".join(f"What is {n} + 100?,{n + 100},{n + 100 + (n < 2)}\n" for n in range(10))
    server.answer = lambda chat: str(int(chat.last.split()[2]) + 100 + chat.last.startswith("What is 9"))
    work.write("pack.csv", f"question,expected,old\n{rows}")
    flags = ["--answers", "old", "--url", server.url, "--model", "small", "--run-dir", "runs/run"]
    assert (
        "small is as good as old in 90% of 10 prompts" in work.run("eval", "--pack", "pack.csv", *flags).said
    )
    assert touchstone.open_bundle(work.bundle).cells[1].as_good[0]["better_range"] == [20, 20]


def test_the_headline_names_a_category_that_the_whole_would_hide(work, server):
    few = [pair(f"Note {n}", label(n), "Sort it: billing or bug.") for n in range(6)]
    replay(work, server, tickets(160) + few)
    assert work.show()["advice"].startswith(
        "Take small: it can replace gpt-4o. But it differs too often in “Sort it: billing or bug.”."
    )


def test_a_search_holds_its_pick_against_the_log_on_the_prompts_that_both_have(work, server):
    server.answer = lambda chat: label(int(chat.last.split()[-1]))
    flags = ["--url", server.url, "--model", "small", "--run-dir", "runs/run", "--json"]
    result = work.run("find", "--pack", work.write("log.jsonl", jsonl(tickets(200))), *flags).json
    (found,) = next(c["as_good"] for c in result["cells"] if c["variant"] == "none" and c["model"] == "small")
    assert (found["prompts"], found["share"]) == (result["search"]["held_out"]["n"], 100)
    assert "it can replace gpt-4o." in result["advice"]


@pytest.mark.parametrize(("form", "named"), [("%s", "fraud"), ('{"queue": "%s"}', "queue: fraud")])
def test_the_headline_names_a_rare_label_that_it_misses(work, server, form, named):
    kinds = [form % kind for kind in ["billing", "bug"] * 47 + ["fraud"] * 6]
    server.answer = lambda chat: kinds[int(chat.last.split()[-1])].replace("fraud", "bug")
    work.write("log.jsonl", jsonl(pair(f"Ticket {n}", kind, "Sort it.") for n, kind in enumerate(kinds)))
    work.run("eval", "--pack", "log.jsonl", "--url", server.url, "--model", "small", "--run-dir", "runs/run")
    assert work.show()["advice"].startswith(
        "Best guess: small can replace gpt-4o."
        f" But it too seldom keeps up where the label is “{named}” (0% of 6)."
    )


def test_a_corrected_log_is_no_longer_scored_by_agreement(work, server):
    log = [record | {"expected": label(n + 1) if n < 2 else ""} for n, record in enumerate(tickets(12))]
    assert "Contender Passed" in replay(work, server, log).said
