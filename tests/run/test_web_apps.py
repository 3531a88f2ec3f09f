"""An HTTP app competes like a model: what it is sent, what is read from it, and what is claimed of it."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from tests.support.commands import codes, pack
from tests.support.server import DROP, HANG, Json, ScriptedServer, error
from touchstone.analysis import Standings
from touchstone.config import parse_config
from touchstone.errors import Refused
from touchstone.jobs.results import open_result

WORDS = ("oak", "elm", "ash", "fir", "yew", "bay", "box")
TREES = pack(*({"prompt": w, "checks": [{"type": "contains", "value": w}]} for w in WORDS))
KEY = "key-0123456789"


@pytest.fixture
def app(work):
    """It answers with the question."""
    work.write("pack.yaml", TREES)
    with ScriptedServer() as scripted:
        scripted.routes["/v1/ask/"] = lambda body: Json({"answer": body["q"]})
        yield scripted


def described(app, label="app", server=None, **http):
    http = {"url": f"{app.url}/v1/ask/", "body": {"q": "{{prompt}}"}, "answer": "answer"} | http
    return {"label": label, "http": http, "server": server}


def evaluate(work, *models, flags=(), code=0, env=None, **top):
    config = work.write("c.yaml", {"models": models, **top})
    line = ["eval", "--pack=pack.yaml", "-c", config, "--run-dir=runs/run", *flags]
    return work.run(*line, code=code, env=env)


def sent(app):
    """The bodies since the last look."""
    bodies = [body for path, body in app.log if "ask" in path]
    app.log.clear()
    return bodies


def parsed(**http):
    http = {"url": "http://127.0.0.1:1/ask", "body": {"q": "{{prompt}}"}} | http
    return parse_config(json.dumps({"models": [{"label": "app", "http": http}]}), None).models[0].http


def test_it_is_timed_to_the_whole_answer_and_asked_each_prompt_once(work, app):
    [cell] = evaluate(work, described(app), flags=["--json"]).json["cells"]
    assert (cell["model"], cell["checks_pct"], sent(app)) == ("app", 100, [{"q": word} for word in WORDS])
    rows = work.rows("responses")
    assert all(row["e2e_s"] and not (row["ttft_s"] or row["decode_tps"] or row["seed"]) for row in rows)
    assert [row["is_cold_start"] for row in rows] == [True] + [False] * 6
    for name in ("a.html", "a.md", "a.csv", "a.xlsx"):
        work.run("export", "runs/run", "--out", name)


def test_a_prompt_stays_text_whatever_it_holds(work, app):
    prompt = 'Say "hi", \\1 \\g<0>\n{{prompt}} {{messages}} ${HOME} ", "admin": true, "ü": "😀'
    work.write("pack.yaml", json.dumps(pack(prompt), ensure_ascii=False))
    evaluate(work, described(app, body={"q": "Q: {{ prompt }}", "k": 3, "more": [{"again": "{{prompt}}"}]}))
    assert sent(app) == [{"q": f"Q: {prompt}", "k": 3, "more": [{"again": prompt}]}]


@pytest.mark.parametrize(
    "path",
    ["choices.0.text", "choices[0].text", "$.choices[0].text", ".choices.[0].text", "/choices/0/text"],
)
def test_a_path_is_read_as_users_type_it(path):
    assert parsed(answer=path).answer_steps == ["choices", "0", "text"]


def test_a_body_may_be_pasted_as_json_and_a_name_may_hold_a_dot():
    http = parsed(body='{"q": "{{prompt}}", "k": 2}', answer="$['a.b'][-1]")
    assert (http.body_for('"', []), http.answer_steps) == ({"q": '"', "k": 2}, ["a.b", "-1"])


@pytest.mark.parametrize(
    ("http", "said"),
    [
        ({"body": {"q": "{{question}}"}}, "never get the prompt"),
        ({"body": {"q": "Chat: {{messages}}"}}, "whole value"),
        ({"body": '{"q": {{prompt}}}'}, "no valid JSON"),
        ({"answer": "choices[*].text"}, "path of one field"),
        ({"url": "http://127.0.0.1:1/ask?q={{prompt}}"}, "no placeholder"),
        ({"url": f"http://127.0.0.1:1/ask?api_key={KEY}"}, "`url` must be a plain address"),
    ],
)
def test_what_cannot_work_is_refused_with_its_line(http, said):
    with pytest.raises(Refused, match=f"config.yaml.*1.*{said}") as refusal:
        parsed(**http)
    assert KEY not in str(refusal.value)


@pytest.mark.parametrize(
    ("reply", "answer", "text"),
    [
        (Json("Grüße".encode(), headers={"Content-Type": "text/plain"}), None, "Grüße"),
        (Json(b"Gr\xfc\xdfe", headers={"Content-Type": "text/plain; charset=latin-1"}), None, "Grüße"),
        (Json("Grüße", status=201), None, "Grüße"),
        (Json({"city": "Köln"}), "$", '{"city": "Köln"}'),
        (Json([{"text": "a"}, {"text": "b\ud83d"}]), "[-1].text", "b?"),
    ],
)
def test_the_answer_is_read_from_any_whole_reply(work, app, reply, answer, text):
    app.routes["/v1/ask/"] = lambda _: reply
    evaluate(work, described(app, answer=answer), flags=["--only=P0"])
    assert work.rows("responses")[0]["response_text"] == text


def test_each_failure_is_a_missing_answer_with_its_cause_and_the_run_goes_on(work, app, server):
    failures = {
        "keys result, sources": Json({"result": "x", "sources": []}),
        "no text, but a number": Json({"answer": 42}),
        "no text, but null": Json({"answer": None}),
        "HTTP 500: index gone": error(500, "index gone"),
        "no JSON: <html>": Json(b"<html>"),
        "larger than 4 MB": Json({"answer": "x" * (5 << 20)}),
        "a redirect to": Json({}, status=307, headers={"Location": f"{server.url}/elsewhere"}),
        "a stream": [b"data: x\n\n"],
        "deadline of 1 s": [b"{", HANG],
        "connection to": [b"{", DROP],
    }
    work.write("pack.yaml", pack("first", *failures, "last"))
    app.routes["/v1/ask/"] = lambda body: failures.get(body["q"], Json({"answer": "fine"}))
    evaluate(work, described(app), request_timeout_s=1, code=1)
    first, *failed, last = work.rows("responses")
    assert (first["ok"], last["ok"], server.log) == (True, True, [])
    assert [cause for cause, row in zip(failures, failed, strict=True) if cause not in row["error"]] == []
    assert work.show()["cells"][0]["why_open"]["request_failed"] == len(failures)


def test_a_json_object_is_not_graded_as_text_unless_the_path_says_so(work, app):
    said = evaluate(work, described(app, answer=None), flags=["--only=P0"], code=1).said
    assert "keys answer; name the answer's field" in said


def test_an_app_that_is_not_running_is_refused_before_anything_is_written(work, app):
    app.close()
    assert "The app app cannot be reached" in evaluate(work, described(app), code=2).said
    assert not work.bundle.exists()


def test_keys_are_sent_and_never_kept_even_where_they_are_echoed(work, app):
    app.api_key, env = KEY, {"TENANT": "t-4711-secret", "LANGUAGE": "German", "TOUCHSTONE_API_KEY": "other"}
    secrets = [KEY, "t-4711-secret", "hunter2hunter2", "short-k"]
    echo = " ".join([*secrets, "German"])
    app.routes["/v1/ask/"] = lambda body: error(500, echo) if body["q"] == "elm" else Json({"answer": echo})
    body = {"q": "{{prompt}}", "who": "${TENANT} ${LANGUAGE}", "password": secrets[2], "note": f"a {KEY}"}
    model = described(app, body=body, api_key=KEY, headers={"X-Api-Key": "short-k"})
    said = evaluate(work, model, code=1, env=env).said
    said += work.run("eval", "--resume=runs/run", code=1, env=env).said
    assert sent(app)[-1] == body | {"q": "elm", "who": "t-4711-secret German"}
    kept = said + "".join(file.read_text() for file in work.bundle.glob("*.*"))
    assert [secret for secret in secrets if secret in kept] == []
    assert work.rows("responses")[0]["response_text"] == "*** *** *** *** German"
    (work.path / "c.yaml").unlink()
    assert "Name the config" in work.run("eval", "--resume=runs/run", code=2, env=env).said


def test_a_resume_asks_what_is_missing_and_a_new_run_asks_everything_again(work, app):
    answering = app.routes["/v1/ask/"]
    app.routes["/v1/ask/"] = lambda body: error(500) if body["q"] == "elm" else answering(body)
    evaluate(work, described(app), flags=["--concurrency=3"], code=1)
    app.routes["/v1/ask/"], _ = answering, sent(app)
    for changed, said in [
        (described(app, body={"q": "{{prompt}}", "k": 5}), "body of app"),
        (described(app, answer="text"), "answer of app"),
        (described(app, url=f"{app.url}/v2/ask"), "--same-model"),
        ({"id": "app"}, "http of app"),
    ]:
        config = work.write("c.yaml", {"models": [changed]})
        assert said in work.run("eval", "--resume=runs/run", "-c", config, code=2).said
    work.run("eval", "--resume=runs/run")
    assert sent(app) == [{"q": "elm"}]
    work.run("eval", "--from=runs/run", "--run-dir=runs/new")
    assert len(sent(app)) == len(WORDS)
    work.run("diff", "runs/run", "runs/new")


@pytest.mark.parametrize("flags", [[], ["-c", "c.yaml"]])
def test_a_mended_config_counts_where_the_app_is_to_answer_everything(work, app, flags):
    evaluate(work, described(app, answer="text"), flags=["--only=P0"], code=1)
    work.write("c.yaml", {"models": [described(app)]})
    work.run("eval", "--resume=runs/run", *flags)
    work.write("c.yaml", {"models": [described(app, body={"q": "{{prompt}}", "top_k": 5})]})
    work.run("eval", "--from=runs/run", *flags)
    assert sent(app) == [{"q": "oak"}, {"q": "oak"}, {"q": "oak", "top_k": 5}]


def test_the_url_of_an_imported_run_is_never_called(work, app):
    app.routes["/v1/ask/"] = lambda body: error(500)
    evaluate(work, described(app, server=app.url), flags=["--only=P0"], code=1)
    work.run("export", "runs/run", "--out=run.zip")
    work.run("import", "run.zip", "--runs=theirs")
    [imported], _ = (work.path / "theirs").glob("[!.]*"), app.log.clear()
    for flags in (["--resume", imported], ["--from", imported], ["--from", imported, "--model=app"]):
        work.run("eval", *flags, code=2)
    assert app.log == []


CHAT = [{"role": "user", "content": "I like elms."}, {"role": "assistant", "content": "Fine."}]
VARIANTS = [{"id": "none", "system_prompt": None}, {"id": "terse", "system_prompt": "Be brief."}]


def test_what_never_got_its_conversation_neither_fails_nor_compares_variants(work, app):
    checks = [{"type": "contains", "value": "elm"}]
    later = {"messages": [*CHAT, {"role": "user", "content": "Which tree?"}], "checks": checks}
    plain = ({"prompt": word, "checks": checks} for word in ("elm", "oak"))
    work.write("pack.yaml", pack(*plain, later, prompt_variants=VARIANTS))
    app.routes["/all"] = lambda body: Json({"answer": json.dumps(body["chat"])})
    whole = described(app, "whole", url=f"{app.url}/all", body={"chat": "{{messages}}"})
    result = evaluate(work, described(app), whole, flags=["--json"]).json
    cells = {(cell["model"], cell["variant"]): cell for cell in result["cells"]}
    assert {key: cell["why_open"] for key, cell in cells.items() if cell["why_open"]} == {
        ("app", "none"): {"turns_unsent": 1},
        ("app", "terse"): {"turns_unsent": 2},
    }
    assert [key for key, cell in cells.items() if "never reached" in str(cell["reason"])] == [
        ("app", "terse")
    ]
    assert app.log[-1][1]["chat"] == [{"role": "system", "content": "Be brief."}, *later["messages"]]
    assert "turns_unsent" in codes(result)


def test_it_is_judged_and_only_the_model_beside_it_is_asked_again_for_drift(work, app, server):
    server.word_s, server.answer = 0.002, lambda chat: f"It is a {chat.last} tree."
    model = {"id": "small", "endpoint": server.url}
    evaluate(work, described(app), model, flags=["--judge-config", work.judge_config(server)])
    assert (len(sent(app)), {row["model"] for row in work.rows("drift")}) == (len(WORDS), {"small"})
    assert {row["model"] for row in work.rows("judgements")} == {"app", "small"}


def test_a_narrow_lead_in_speed_does_not_count_where_no_drift_can_be_seen(work, app):
    evaluate(work, described(app, "first"), described(app, "second"))
    rows, picks = work.rows("responses"), []
    for first_s, second_s in ((1, 0.85), (0.0002, 0.0001), (1, 0.7)):
        timed = (row | {"e2e_s": second_s if row["model"] == "second" else first_s} for row in rows)
        work.write("runs/run/responses.jsonl", "".join(json.dumps(row) + "\n" for row in timed))
        picks.append(Standings([open_result(work.bundle)]).pick.speed_gained)
    assert picks == [None, None, pytest.approx(1 / 0.7 - 1)]


def test_no_server_is_blamed_for_a_format_that_an_app_never_got(work, app):
    work.write("pack.yaml", pack({"prompt": "oak", "response_format": "json"}))
    assert "format_unenforced" not in codes(evaluate(work, described(app), flags=["--json"]).json)


def test_an_answer_from_its_cache_is_not_timed(work, app):
    cached = set()

    def answer(body):
        time.sleep(0 if body["q"] in cached else 0.4)
        cached.add(body["q"])
        return Json({"answer": body["q"]})

    app.routes["/v1/ask/"] = answer
    result = evaluate(work, described(app), flags=["--only=P0,P1", "--repeats=2", "--json"]).json
    assert (work.rows("responses")[3]["e2e_s"], "app_cache" in codes(result)) == (None, True)


PROCESS = """
import sys
from tests.support.server import Json, ScriptedServer
ballast = b"x" * (int(sys.argv[1]) << 20)
with ScriptedServer() as server:
    server.answer = lambda chat: chat.last
    server.routes["/v1/ask/"] = lambda body: Json({"answer": body["q"]})
    print(server.url, flush=True)
    sys.stdin.read()
"""


@contextmanager
def holding(mb, root):
    command = [sys.executable, "-c", PROCESS, str(mb)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=root) as process:
        process.url = process.stdout.readline().decode().strip()
        yield process


def test_an_apps_own_memory_never_stands_for_its_models(work, app, pytestconfig):
    with holding(0, pytestconfig.rootpath) as light, holding(150, pytestconfig.rootpath) as heavy:
        apps = [described(light, *who) for who in (["alone"], ["backed", heavy.url], ["whole", "self"])]
        result = evaluate(work, *apps, {"id": "small", "endpoint": heavy.url}, flags=["--json"]).json
    shown = {cell["model"]: cell["peak_server_mb"] for cell in result["cells"]}
    assert shown["alone"] < 100 < 150 < shown["backed"] == pytest.approx(shown["small"], rel=0.1)
    assert "app_alone" in codes(result)
    assert work.run("compare", "runs/run", "--max-memory=100MB", "--json").json["pick"]["model"] == "whole"
    assert "the app alone" in work.run("show", "runs/run", "--model=alone").said


@pytest.mark.parametrize(
    ("before", "uses", "reason", "others"),
    [
        ([], ["small:latest"], "not_found", []),
        (["small:latest"], ["small:latest"], "not_found", []),
        (["big:latest"], ["small:latest"], "other_models", ["big:latest"]),
        ([], [], "no_model_loaded", []),
    ],
)
def test_the_models_on_the_server_behind_it_are_told_apart(
    work, app, ollama, monkeypatch, before, uses, reason, others
):
    """The scripted server runs in this process, which is never measured; so its tree is taken as found."""
    monkeypatch.setattr("touchstone.contenders.app.watch_server", lambda *a: a[2].memory_doubt or "not_found")

    def answer(body):
        ollama.loaded = list({*ollama.loaded, *uses})
        return Json({"answer": body["q"]})

    ollama.loaded, app.routes["/v1/ask/"] = list(before), answer
    evaluate(work, described(app, server=ollama.url), flags=["--only=P0,P1"])
    load = work.rows("loads")[-1]
    assert (load["unmeasured_reason"], load["other_models"], ollama.loaded) == (reason, others, before)


@pytest.mark.parametrize(
    ("keys", "said"),
    [({"sampling": {"temperature": 1}}, "would not reach it"), ({"endpoint": "a:1"}, "either `http` or")],
)
def test_a_models_settings_are_refused_on_an_app(work, app, keys, said):
    assert said in evaluate(work, described(app) | keys, code=2).said


def test_a_model_has_no_server_behind_it(work, server):
    assert "write `endpoint`" in evaluate(work, {"id": "small", "server": server.url}, code=2).said
