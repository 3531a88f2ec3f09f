"""The manual names every flag, key and warning, and the README's commands work."""

import dataclasses
import re
import shlex
import signal
import urllib.request
from pathlib import Path

import pytest
import typer.main

import touchstone
from tests.support.bundles import worked_example
from tests.support.server import ScriptedOllama
from touchstone.bundle import Manifest, ModelEntry, layout
from touchstone.cli import app
from touchstone.config import Config, JudgeConfig
from touchstone.i18n import catalogue
from touchstone.pack import Pack

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def missing(words, text):
    """Those that do not stand in the text as code."""
    code = " ".join(re.findall(r"```.*?```|`[^`\n]+`", text, re.DOTALL))
    return [word for word in words if not re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", code)]


def commands(group, path=()):
    for name, command in getattr(group, "commands", {}).items():
        if getattr(command, "invoke_without_command", True):
            yield " ".join((*path, name)), command
        yield from commands(command, (*path, name))


def flags(command):
    return [flag for parameter in command.params for flag in parameter.opts if flag.startswith("-")]


def test_every_command_has_a_section_with_all_its_flags():
    root = typer.main.get_command(app)
    opening, *parts = page("cli").split("\n## ")
    sections = dict(part.split("\n", 1) for part in parts)
    assert missing(flags(root), opening) == []
    assert set(sections) == {name for name, _ in commands(root)}
    assert [(name, flag) for name, c in commands(root) for flag in missing(flags(c), sections[name])] == []


def test_every_variable_of_ours_is_documented():
    source = " ".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    assert missing(set(re.findall(r"TOUCHSTONE_[A-Z_]+", source)), page("cli")) == []


@pytest.mark.parametrize(
    ("model", "name"), [(Pack, "packs"), (Config, "configuration"), (JudgeConfig, "configuration")]
)
def test_every_key_that_users_write_is_documented(model, name):
    schema = model.model_json_schema()
    keys = {key for part in (schema, *schema["$defs"].values()) for key in part.get("properties", ())}
    assert missing(keys, page(name)) == []


def test_every_stored_key_is_documented():
    keys = {field.name for kind in layout.LOGS for field in dataclasses.fields(kind)}
    assert (
        missing(
            {*keys, *layout.LOGS.values(), *Manifest.model_fields, *ModelEntry.model_fields}, page("bundle")
        )
        == []
    )


def test_every_json_key_and_warning_is_documented(tmp_path):
    run = touchstone.open_bundle(worked_example(tmp_path / "run"))
    shown, compared = run.to_dict(), touchstone.compare(run).to_dict()
    keys = {*shown, *compared, *compared["cells"][0], *compared["pairs"][0], *catalogue("warning")}
    assert missing(keys, page("results")) == []


def test_every_export_is_documented():
    assert missing(touchstone.__all__, page("api")) == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


@pytest.fixture
def readme_server(monkeypatch):
    with ScriptedOllama(["qwen3:8b", "gemma3:12b", "gpt-oss:20b"]) as server:
        monkeypatch.setenv("TOUCHSTONE_SERVERS", server.url)
        yield server


def test_the_readmes_commands_work(work, readme_server):
    work.write(
        "questions.csv",
        "Question;Answer\r\n" + "".join(f"What is {n} + 1?;{n + 1}\r\n" for n in range(10)),
    )
    work.write("terse.txt", "Answer with the number alone.")
    lines = re.findall(r"^touchstone (.*)", PAGES[0].read_text(encoding="utf-8"), re.MULTILINE)
    for arguments in map(shlex.split, lines):
        if arguments != ["gui"]:
            work.run(*arguments)
            continue
        process = work.start("gui", "--port", "0", "--no-open")
        with urllib.request.urlopen(process.stdout.readline().strip()) as overview:
            assert "gemma3:12b" in overview.read().decode()
        process.send_signal(signal.SIGINT)
        work.wait(process)
    assert len(readme_server.seen("answer")) == 2 * 2 * 24 + 2 * 2 * 10
    exported = (work.path / "first.html").read_text(encoding="utf-8")
    assert "Head to head" in exported
    assert "What is 9 + 1?" in exported


def test_the_apis_example_works(work, readme_server, monkeypatch, capsys):
    monkeypatch.chdir(work.path)
    exec(re.search(r"```python\n(.*?)```", page("api"), re.DOTALL)[1])
    assert "gemma3:12b baseline" in capsys.readouterr().out
