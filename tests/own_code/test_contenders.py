# ruff: noqa: F811
"""A function, a command and a callable as contenders, and which code may run."""

import json
import re
import shlex
import shutil
import sys

import pytest

import touchstone
from tests.support.commands import Workspace, codes, eventually, is_gone, pack
from tests.support.control import runs, settle, states  # noqa: F401
from tests.support.forms import field_errors
from tests.support.gui import running_gui
from tests.support.server import ScriptedServer
from touchstone.redaction import command_without_secrets
from touchstone.supervisor import queue
from touchstone.supervisor.records import JobInputs, JobOrder, JobRecord

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the commands are those of POSIX")

APP = """
import json, os, subprocess, sys, time

def answer(messages):
    with open("calls", "a") as calls:
        print(json.dumps(messages), file=calls)
    asked = messages[-1]["content"]
    if asked.startswith("raise"):
        raise ValueError(asked)
    if asked == "exit":
        os._exit(7)
    if asked == "hang":
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        with open("pids.new", "w") as pids:
            print(os.getpid(), child.pid, file=pids)
        os.rename("pids.new", "pids")
        time.sleep(600)
    return None if asked == "nothing" else asked.upper()

if __name__ == "__main__":
    print(answer([{"content": sys.stdin.read()}]))
"""
FUNCTION, COMMAND = "py:app.py:answer", f"cmd:{shlex.quote(sys.executable)} -S app.py"
KEY = "k3y-0f-the-user"


@pytest.fixture(autouse=True)
def app(work):
    work.write("app.py", APP)
    work.write("pack.yaml", pack("one", "two"))


def evaluate(work, *flags, code=0):
    return work.run("eval", "--pack", "pack.yaml", "--run-dir", "runs/run", *flags, code=code)


def calls(work):
    file = work.path / "calls"
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def test_a_function_gets_the_conversation_and_is_timed_to_the_whole_answer(work, server):
    variants = [{"id": "brief", "system_prompt": "Be brief."}]
    work.write("pack.yaml", pack("one", "two", prompt_variants=variants))
    work.evaluate(server, models=[FUNCTION, "small"])
    assert calls(work)[0] == [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "one"}]
    row = work.rows("responses")[1]
    assert row["response_text"] == "TWO"
    assert all(row[name] > 0 for name in ("e2e_s", "peak_rss_mb", "server_cpu_s"))
    assert (row.get("ttft_s"), row.get("decode_tps")) == (None, None)
    assert "app_alone" in codes(work.show())
    work.run("compare", "runs/run")
    for suffix in ("html", "md", "csv", "xlsx", "xml"):
        work.run("export", "runs/run", "--out", f"out.{suffix}")


def test_a_prompt_stays_text_in_a_command(work):
    prompt = "Grüße $(touch made); `touch made` ${HOME}\n'second' line"
    work.write("pack.yaml", pack(prompt))
    evaluate(work, "--model", "cmd:cat")
    (row,) = work.rows("responses")
    assert row["response_text"] == prompt
    assert not (work.path / "made").exists()


def test_the_memory_of_a_commands_child_counts(work):
    work.write("big.py", "import time\nheld = b'x' * 150 * 2**20\ntime.sleep(0.5)\nprint('done')")
    work.write("pack.yaml", pack("one"))
    evaluate(work, "--model", f"cmd:sh -c '{sys.executable} big.py; true'")
    assert work.rows("responses")[0]["peak_rss_mb"] > 150


@pytest.mark.parametrize(
    ("model", "kinds"), [(FUNCTION, ["crash", "exit", "wrong_type"]), (COMMAND, ["exit", "exit", None])]
)
def test_the_run_goes_on_after_failure_upon_failure(work, model, kinds):
    work.write("pack.yaml", pack(*(f"raise {n}" for n in range(6)), "exit", "nothing", "last"))
    evaluate(work, "--model", model, code=1)
    rows = work.rows("responses")
    assert [row.get("error_kind") for row in rows[5:8]] == kinds
    assert "ValueError: raise 5" in rows[5]["error"]
    assert "exit status 7" in rows[6]["error"]
    assert rows[-1]["response_text"] == "LAST"


@pytest.mark.slow
@pytest.mark.parametrize("model", [FUNCTION, COMMAND])
def test_a_hang_is_missing_and_leaves_no_process(work, model):
    work.write("pack.yaml", pack("hang", "last"))
    evaluate(work, "--config", work.write("c.yaml", {"models": [model], "request_timeout_s": 3}), code=1)
    assert [row.get("error_kind") for row in work.rows("responses")] == ["hang", None]
    assert ",missing," in (work.bundle / "raw.csv").read_text()
    eventually(lambda: all(is_gone(int(pid)) for pid in (work.path / "pids").read_text().split()))


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["kill", "terminate"])
@pytest.mark.parametrize("model", [FUNCTION, COMMAND])
def test_a_kill_leaves_no_child_or_grandchild(work, model, ending):
    work.write("pack.yaml", pack("hang", "two"))
    process = work.start("eval", "--pack", "pack.yaml", "--model", model, "--concurrency", 2)
    eventually((work.path / "pids").exists)
    getattr(process, ending)()
    work.wait(process)
    eventually(lambda: all(is_gone(int(pid)) for pid in (work.path / "pids").read_text().split()))


def test_endless_output_is_cut_off(work):
    evaluate(work, "--model", "cmd:yes", code=1)
    assert {row["error_kind"] for row in work.rows("responses")} == {"too_large"}


def test_calls_in_flight_each_have_a_process(work):
    meet = "import os, time\ndef answer(_):\n    open(f'at{os.getpid()}', 'w').close()\n"
    meet += "    while sum(n.startswith('at') for n in os.listdir()) < 2: time.sleep(0.01)\n    return 'met'"
    work.write("app.py", meet)
    evaluate(work, "--model", FUNCTION, "--concurrency", 2)
    assert [row["response_text"] for row in work.rows("responses")] == ["met", "met"]


@pytest.mark.parametrize(
    ("model", "said"),
    [
        ("py:app.py", "names no function"),
        ("app.py:answer", "as py:app.py:answer"),
        ("http://127.0.0.1:1/ask", "under `http` in a config"),
        ("py:gone.py:answer", "gone.py cannot be read"),
        ("py:broken.py:answer", "broken.py, line 2: ZeroDivisionError"),
        ("cmd:", "is no command"),
        ("cmd:cat 'open", "is no command"),
        ("cmd:echo '{{prompt}}'", "on standard input"),
        ("cmd:./gone", "no program “./gone”"),
        ("cmd:./app.py", "chmod +x"),
        ("cmd:app.py", "write ./app.py"),
        ("cmd:cat ${UNSET_API_KEY}", "UNSET_API_KEY, which is not set"),
    ],
)
def test_what_cannot_run_is_refused_before_anyone_is_asked(work, server, model, said):
    work.write("broken.py", "\n1 / 0")
    assert said in work.evaluate(server, models=["small", model], code=2).said
    assert not work.bundle.exists()


def test_a_sweep_is_refused(work):
    assert "eval --concurrency" in work.run("sweep", "--model", FUNCTION, code=2).said


def test_a_run_goes_on_from_another_folder_and_tells_of_mended_code(work, tmp_path_factory):
    work.write("pack.yaml", pack("one", "raise"))
    evaluate(work, "--model", FUNCTION, code=1)
    work.write("app.py", APP.replace("raise ValueError(asked)", "pass"))
    elsewhere = Workspace(tmp_path_factory.mktemp("elsewhere"))
    elsewhere.run("eval", "--resume", work.bundle)
    assert len(calls(work)) == 3
    assert "code_changed" in codes(work.show())
    again = elsewhere.run("eval", "--from", work.bundle, "--model", FUNCTION, "--run-dir", "new", "--json")
    assert len(calls(work)) == 5
    assert "asked everything again" in again.said
    assert "code_changed" not in codes(again.json)
    elsewhere.run("diff", work.bundle, "new")


def test_a_mark_is_kept_where_an_app_answers_as_before(work, monkeypatch):
    monkeypatch.chdir(work.path)
    first = touchstone.evaluate("pack.yaml", {"app": lambda _: "Same."})
    for answer in touchstone.review(first, to_the_end=True):
        answer.mark(True)
    changed = {"app": lambda messages: "Same." if messages[-1]["content"] == "one" else "Other."}
    second = touchstone.evaluate(models=changed, from_run=first, run_dir="runs/run")
    touchstone.evaluate(resume=second)
    assert [row["prompt_id"] for row in work.rows("overrides")] == ["P0"]
    assert next(second.answers()).outcome == "right"


def test_a_flag_names_the_code_of_this_folder_and_not_the_earlier_runs(work, tmp_path_factory):
    evaluate(work, "--model", FUNCTION)
    checkout = Workspace(tmp_path_factory.mktemp("checkout"))
    checkout.write("app.py", "def answer(messages): return 'new'")
    checkout.run("eval", "--from", work.bundle, "--model", FUNCTION, "--run-dir", "runs/run")
    assert {row["response_text"] for row in checkout.rows("responses")} == {"new"}


@pytest.fixture
def strangers_run(work, monkeypatch, tmp_path_factory):
    """An unfinished run with a config that names a command, and a user who never named it."""
    work.write("pack.yaml", pack("raise"))
    config = work.write("theirs.yaml", {"models": [{"id": COMMAND, "label": "app"}]})
    evaluate(work, "--config", config, code=1)
    (work.path / "calls").unlink()
    monkeypatch.setenv("TOUCHSTONE_CACHE", str(tmp_path_factory.mktemp("another_cache")))
    return work.bundle


@pytest.mark.parametrize("imported", [False, True])
def test_a_strangers_run_runs_nothing(work, strangers_run, imported):
    run = strangers_run
    if imported:
        work.run("export", run, "--out", "run.zip")
        work.run("import", "run.zip", "--runs", "theirs")
        (run,) = (file.parent for file in work.path.glob("theirs/*/bundle.json"))
    shutil.copy(work.path / "theirs.yaml", run)
    for flag in ("--resume", "--from"):
        for more in ([], ["--model", "app"], ["--config", run / "theirs.yaml"]):
            work.run("eval", flag, run, *more, code=2)
    assert calls(work) == []


def test_a_copied_run_goes_on_once_the_user_names_its_code(work, strangers_run):
    assert f"--model {shlex.quote(COMMAND)}" in work.run("eval", "--resume", strangers_run, code=2).said
    work.run("eval", "--resume", strangers_run, "--model", COMMAND, code=1)
    assert len(calls(work)) == 1


def test_a_pack_is_no_config(work):
    work.write("pack.yaml", pack("one", models=[FUNCTION]))
    assert "was not run" in evaluate(work, "--config", "pack.yaml", code=2).said


def test_a_name_that_a_server_lists_is_never_run(work):
    with ScriptedServer(["cmd:touch made"]) as server:
        work.evaluate(server, models=["cmd:touch made"])
        work.run("init", env={"TOUCHSTONE_SERVERS": server.url})
    work.run("eval", "--pack", "pack.yaml", code=2)
    assert not (work.path / "made").exists()


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        (f"./ask --api-key {KEY} --max-tokens 100", "./ask --api-key *** --max-tokens 100"),
        (f"./ask --token='{KEY} 2' --fast", "./ask --token='***' --fast"),
        (f"env OPENAI_API_KEY={KEY} ./ask", "env OPENAI_API_KEY=*** ./ask"),
        (f'curl -H "Authorization: Bearer {KEY}"', 'curl -H "Authorization: Bearer ***"'),
        (
            f"curl -u me:{KEY} 'http://me:{KEY}@h/?key={KEY}&a=1'",
            "curl -u me:*** 'http://me:***@h/?key=***&a=1'",
        ),
        (f"""ask -d '{{"api_key": "{KEY}"}}' sk-{KEY}""", """ask -d '{"api_key": "***"}' ***"""),
        (f"./ask --key {KEY} --password abc", "./ask --key *** --password ***"),
        ("python -c 'print(max(input().split(), key=len))' --sort-key colour", None),
        ("./ask --key ${MY_KEY} --key-file k.txt --no-secret --fast task-one-two-three", None),
    ],
)
def test_keys_in_a_command_line_are_blanked(line, shown):
    assert command_without_secrets(line) == (shown or line)
    assert command_without_secrets(shown or line) == (shown or line)


def holds_key(folder):
    return any(KEY.encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_a_key_reaches_the_command_and_nothing_else(work):
    work.write("ask", 'echo "$2" >> got; echo "bad key $2" >&2; exit 1')
    model = f"cmd:sh ask --api-key {KEY}"
    said = evaluate(work, "--model", model, code=1).said
    assert "Name the command again" in work.run("eval", "--resume", "runs/run", code=2).said
    said += work.run("eval", "--resume", "runs/run", "--model", model, code=1).said
    assert (work.path / "got").read_text().split() == [KEY] * 4
    assert KEY not in said
    assert not holds_key(work.path / "runs")


@pytest.mark.parametrize("model", [FUNCTION, COMMAND])
def test_a_key_that_only_the_app_knows_is_not_stored_with_its_error(work, model):
    work.write("app.py", APP.replace("(asked)\n", f"('403 for https://h/v1?key={KEY}: sk-{KEY}')\n"))
    work.write("pack.yaml", pack("raise"))
    assert "403 for https://h/v1?key=***" in evaluate(work, "--model", model, code=1).said
    assert not holds_key(work.path / "runs")


def test_an_app_gets_the_bare_text_and_the_labels_apart(work):
    rows = (f"{word} {n},{word}\n" for n in "abc" for word in ("spam", "ham"))
    work.write("t.csv", "text,label\n" + "".join(rows))
    work.write(
        "a.py",
        "def answer(messages):\n"
        "    system, user = messages\n"
        "    return user['content'].split()[0] if 'ham, spam' in system['content'] else 'untold'\n",
    )
    apps = ("py:a.py:answer", "cmd:cut -d' ' -f1", "cmd:echo spam", "cmd:echo Hello")
    cells = work.run("eval", "--pack", "t.csv", *(f"--model={app}" for app in apps), "--json").json["cells"]
    assert [cell["score_range"] for cell in cells] == [[100, 100], [100, 100], [50, 50], [0, 100]]
    assert cells[-1]["why_open"] == {"untold": 6}


def test_an_apps_reasoning_is_no_answer(work):
    texts = ("<think>Oak? No.</think>Elm.", "<think>Oak, or", "Oak.")
    work.write(
        "pack.yaml", pack(*({"prompt": t, "checks": [{"type": "contains", "value": "oak"}]} for t in texts))
    )
    evaluate(work, "--model", "cmd:cat")
    assert [a.outcome for a in touchstone.open_bundle(work.bundle).answers()] == [
        "wrong",
        "no_answer",
        "right",
    ]


def test_the_machines_memory_never_stands_in_for_an_apps(work, monkeypatch):
    monkeypatch.chdir(work.path)
    config = work.write("c.yaml", {"models": [{"id": "callable:own", "label": "own", "server": "self"}]})
    (cell,) = touchstone.evaluate("pack.yaml", {"own": lambda _: "Yes."}, config=config).cells
    assert (cell.peak_server_mb, cell.peak_sys_mb) == (None, None)


@pytest.mark.slow
def test_the_gui_runs_the_users_config_and_nothing_that_is_typed(work, runs, monkeypatch):
    monkeypatch.chdir(work.path)
    models = {"models": [f"{COMMAND} --api-key {KEY}"]}
    runs.mkdir()
    with running_gui(runs) as gui:
        typed = gui.post("/runs/eval", data={"pack_path": "pack.yaml", "engine_models": "cmd:touch a, b"})
        assert "--model 'cmd:touch a, b'" in field_errors(typed)["engine_models"]
        gui.post(
            "/runs/eval", data={"pack_path": "pack.yaml", "config_path": work.write("runs/c.yaml", models)}
        )
        settle(runs)
        assert calls(work) == []
        (runs / "c.yaml").unlink()
        gui.post("/runs/eval", data={"pack_path": "pack.yaml", "config_path": work.write("c.yaml", models)})
        settle(runs)
        (run,) = (file.parent.name for file in runs.glob("*/bundle.json"))
        gui.post("/runs/eval", data={"pack_path": "pack.yaml", "from_run": run})
        settle(runs)
    assert len(calls(work)) == 4
    assert not holds_key(runs)


@pytest.mark.slow
def test_a_strangers_queue_runs_nothing(work, runs, server, monkeypatch):
    monkeypatch.chdir(work.path)
    work.write("app.py", "open('ran', 'w')\ndef answer(messages): return ''")
    config = work.write("theirs.yaml", {"models": [FUNCTION]})
    orders = {"a": (FUNCTION, {}), "b": ("small", {"checks": ["app.py:answer"]})}
    for name, (model, options) in orders.items():
        order = JobOrder("eval", {"pack": None, "config": config}, options)
        inputs = JobInputs({"pack": json.dumps(pack("one")), "config": json.dumps({"models": [model]})})
        queue.enqueue(runs, [(JobRecord(name, name, order, 600), inputs)])
    queue.ensure_worker(runs)
    settle(runs)
    assert states(runs) == [("eval", "refused"), ("eval", "done")]
    assert not (work.path / "ran").exists()


def test_an_apps_own_memory_decides_only_if_it_calls_no_server(work):
    held = "def answer(messages): return messages[-1]['content']\nheld = b'x' * {} * 2**20"
    work.write("light.py", held.format(0))
    work.write("heavy.py", held.format(100))
    work.write("t.csv", "question,answer\n" + "".join(f"{n},{n}\n" for n in range(4)))
    said = {}
    for server in (None, "self"):
        models = [
            {"id": f"py:{name}.py:answer", "label": name, "server": server} for name in ("heavy", "light")
        ]
        said[server] = work.run(
            "eval", "--pack", "t.csv", "-c", work.write("c.yaml", {"models": models})
        ).said
    assert " MB against " not in said[None]
    assert "System RAM" not in said[None]
    assert re.search(r"heavy .*≥ 1\d\d MB", said[None])
    assert "names the `server` behind it" in said[None]
    assert "guess: light" in said["self"]
    assert " MB against " in said["self"]


def test_any_callable_competes_and_is_passed_again_to_resume(work, monkeypatch):
    monkeypatch.chdir(work.path)
    replies = {"one": "first"}

    class Bot:
        async def answer(self, messages):
            return replies[messages[-1]["content"]]

    models = [lambda _: "a", lambda _: "b", Bot().answer]
    with pytest.raises(touchstone.WorkFailed, match="KeyError: 'two'"):
        touchstone.evaluate("pack.yaml", models, run_dir="runs/run")
    with pytest.raises(touchstone.Refused, match="Pass it again"):
        touchstone.evaluate(resume="runs/run")
    replies["two"] = "second"
    touchstone.evaluate(models={"answer": Bot().answer}, resume="runs/run")
    rows = [row for row in work.rows("responses") if row["ok"]]
    said = [(row["model"], row["response_text"]) for row in rows]
    assert said == [
        *[("lambda", "a")] * 2,
        *[("lambda 2", "b")] * 2,
        ("answer", "first"),
        ("answer", "second"),
    ]
    assert {row.get("peak_rss_mb") for row in rows} == {None}
