"""A function of the user's, in a process of its own and in the caller's."""

import asyncio
import sqlite3
import subprocess
import time
import venv
from contextlib import closing

import pytest

from tests.support.commands import eventually, is_gone
from touchstone.children import child_process
from touchstone.errors import Refused
from touchstone.own_code import FileFunction, NamedCode, PassedFunction

APP = """
import asyncio, os, subprocess, sys, time
from beside import WORD
print("touchstone:{}")

def answer(what):
    print("noise")
    os.write(1, b"more noise")
    if what == "raise":
        raise KeyError("gone")
    if what == "exit":
        print("last words", file=sys.stderr)
        os._exit(3)
    if what == "hang":
        time.sleep(600)
    if what == "spawn":
        return str(subprocess.Popen(["sleep", "600"], start_new_session=True).pid)
    if what == "keys":
        return repr([name for name in os.environ if name.endswith("_API_KEY") and "TOUCHSTONE" in name])
    return {"dict": {}, "later": later(), "pieces": iter([WORD, None, "!"])}.get(what, WORD)

async def later():
    await asyncio.sleep(0)
    yield WORD
"""


def function_in(folder, source=APP, name="app.py:answer"):
    (folder / "app.py").write_text(source)
    (folder / "beside.py").write_text("WORD = 'Grüße'", encoding="utf-8")
    code = NamedCode(name, folder)
    code.allow()
    return closing(FileFunction(code, offered=2, returns=(str,)))


def test_values_come_back_whatever_the_code_prints(tmp_path, monkeypatch):
    monkeypatch.setenv("TOUCHSTONE_JUDGE_API_KEY", "a-key-for-the-judge")
    with function_in(tmp_path) as function:
        values = [function.call([what, "unused"], 60).value for what in ("word", "later", "pieces", "keys")]
    assert values == ["Grüße", "Grüße", "Grüße!", "[]"]


@pytest.mark.parametrize(
    ("what", "kind", "cause"),
    [
        ("raise", "crash", "app.py, line 10: KeyError: 'gone'"),
        ("exit", "exit", "last words"),
        ("dict", "wrong_type", "it returned dict, not str"),
        ("hang", "hang", "did not finish within 0.2 s"),
    ],
)
def test_a_failure_has_its_cause_and_the_next_call_works(tmp_path, what, kind, cause):
    with function_in(tmp_path) as function:
        failure = function.call([what], 0.2 if what == "hang" else 60).failure
        assert failure.kind == kind
        assert cause in failure.cause.english
        assert function.call(["word"], 60).value == "Grüße"


@pytest.mark.parametrize("ending", ["kill", "close"])
def test_a_child_in_a_session_of_its_own_ends_too(tmp_path, ending):
    with function_in(tmp_path) as function:
        child = int(function.call(["spawn"], 60).value)
        getattr(function, ending)()
    eventually(lambda: is_gone(child))


def test_what_a_process_started_ends_when_it_does():
    with (
        child_process(["sh", "-c", "sleep 600 & echo $!"], stdout=subprocess.PIPE) as process,
        process.stdout,
    ):
        child = int(process.stdout.readline())
        eventually(lambda: is_gone(child))


def test_the_active_environment_goes_before_one_beside_the_file(tmp_path, monkeypatch):
    for name in (".venv", "active"):
        venv.create(tmp_path / name, symlinks=True)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    for active, expected in (("", ".venv"), (tmp_path / "active", "active")):
        monkeypatch.setenv("VIRTUAL_ENV", str(active))
        with function_in(tmp_path, "import sys\ndef answer(_): return sys.prefix") as function:
            assert function.call([""], 60).value == str(tmp_path / expected)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("x = 1\ndef answer(:", "app.py, line 2: SyntaxError"),
        ("import not_installed", "line 1: ModuleNotFoundError.*virtual environment"),
        ("def reply(messages): pass", "no function “answer”. It has: reply"),
        ("def answer(a, b, c): pass", "must take one argument"),
        ("import os; os._exit(4)", "exit status 4"),
        ("question = input()", "line 1: EOFError.*__main__"),
    ],
)
def test_what_cannot_be_loaded_is_refused(tmp_path, source, said):
    with function_in(tmp_path, source) as function, pytest.raises(Refused, match=said):
        function.start()


@pytest.mark.parametrize(
    ("init", "file"),
    [("from .app import answer", "app"), ("from .app import answer", "__init__"), (None, "app")],
)
def test_a_function_in_a_package_is_imported_once_and_hides_no_other_module(tmp_path, init, file):
    (package := tmp_path / "my_rag").mkdir()
    (package / "words.py").write_text("IMPORTS = []")
    source = "import csv\nfrom .words import IMPORTS\nIMPORTS.append(csv.excel.delimiter)\n"
    (package / "app.py").write_text(source + "answer = lambda _: ''.join(IMPORTS)")
    if init:
        (package / "__init__.py").write_text(init)
        (package / "csv.py").write_text("")
    with function_in(tmp_path, name=f"my_rag/{file}.py:answer") as function:
        assert function.call([""], 60).value == ","


def test_code_that_was_named_in_another_folder_does_not_run(tmp_path):
    NamedCode("app.py:answer", tmp_path / "other").allow()
    (tmp_path / "app.py").write_text("open('ran', 'w')")
    function = FileFunction(NamedCode("app.py:answer", tmp_path), offered=1, returns=(str,))
    assert "only when you name it" in function.call([""], 60).failure.cause.english
    assert not (tmp_path / "ran").exists()


def test_a_passed_function_keeps_its_thread_and_a_hang_ends():
    with closing(sqlite3.connect(":memory:")) as database:

        def answer(wait_s):
            time.sleep(wait_s)
            return database.execute("select 'found'").fetchone()[0]

        function = PassedFunction(answer, offered=1, returns=(str,))
        assert function.call([600], 0.05).failure.kind == "hang"
        assert function.call([0], 60).value == "found"


def test_a_passed_coroutine_runs_while_the_callers_loop_does():
    async def answer(word):
        await asyncio.sleep(0)
        return word

    async def notebook():
        with closing(PassedFunction(answer, offered=1, returns=(str,))) as function:
            return function.call(["yes"], 60).value

    assert asyncio.run(notebook()) == "yes"
