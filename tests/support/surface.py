"""What programs can depend on, read off the running product.

At a release, `python -m tests.support.surface > tests/fixtures/surface.json` records it.
"""

import inspect
import json
import shutil
import tempfile
from pathlib import Path

import typer.main

import touchstone
from tests.support.commands import Workspace
from tests.support.server import ScriptedServer
from touchstone.cli import app
from touchstone.gui.app import create_app

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
PACK = """\
id: text
sampling: {temperature: 0.3, seed: 7, top_p: 0.9}
prompt_variants: [{id: baseline, system_prompt: Sei höflich.}, {id: none, system_prompt: null}]
categories:
  - id: A
    prompts:
      - {id: A1, prompt: Name a tree., reference: An oak., green_flags: [Names one], max_tokens: 30}
      - id: A2
        messages: [{role: user, content: Hello.}, {role: assistant, content: Hi.}]
        prompt: Add 17 and 25.
        repeats: 2
        checks: [{type: number, value: 42}]
"""
# Keys whose values are keyed by the user's own names.
_OPEN_KEYS = ("dim_scores", "dim_rationales", "citations", "dimensions", "scores", "rankings")


def api():
    """A function's arguments with their place and default, and a class's fields, methods and bases."""
    for name in touchstone.__all__:
        export = getattr(touchstone, name)
        yield name
        if inspect.isfunction(export):
            for place, argument in enumerate(inspect.signature(export).parameters.values()):
                where = "by name" if argument.kind is argument.KEYWORD_ONLY else place
                default = "" if argument.default is argument.empty else f" = {argument.default!r}"
                yield f"{name}({where}: {argument.name}{default})"
        elif inspect.isclass(export):
            members = [*getattr(export, "__annotations__", ()), *vars(export)]
            yield from (f"{name}.{member}" for member in members if not member.startswith("_"))
            yield from (f"{name} is a {base.__name__}" for base in export.__mro__[1:-1])


def commands(group=None, path="touchstone"):
    group = group or typer.main.get_command(app)
    yield path
    for parameter in group.params:
        takes = "" if getattr(parameter, "is_flag", False) else " VALUE" + "…" * parameter.multiple
        yield from (f"{path} {flag}{takes}" for flag in parameter.opts if flag.startswith("-"))
    for name, command in getattr(group, "commands", {}).items():
        yield from commands(command, f"{path} {name}")


def routes(runs_dir):
    for path, methods in create_app(runs_dir).openapi()["paths"].items():
        for method, operation in methods.items():
            yield f"{method.upper()} {path}"
            queries = (p["name"] for p in operation.get("parameters", ()) if p["in"] == "query")
            yield from (f"{method.upper()} {path}?{name}" for name in queries)


def leaves(value, path):
    """Every value in a JSON document, by its path."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


def json_keys(name, document):
    for path, value in leaves(document, (name,)):
        steps = [
            "*" if isinstance(step, int) or before in _OPEN_KEYS else step
            for before, step in zip(("", *path), path, strict=False)
        ]
        kind = "number" if type(value) in (int, float) else type(value).__name__
        yield from (".".join(steps[:end]) for end in range(1, len(steps) + 1))
        if value is not None:
            yield f"{'.'.join(steps)}: {kind}"


def csv_columns(path):
    """With their places, since a spreadsheet's formulas go by place."""
    header = path.read_text(encoding="utf-8").partition("\n")[0].split(",")
    return (f"{path.name} {place}: {column}" for place, column in enumerate(header))


def surface(work, server):
    work.write("pack.yaml", PACK)
    shutil.copytree(FORMAT_1, work.path / "runs" / "demo")
    work.evaluate(server, "--judge-config", work.judge_config(server))
    requests = {kind: [chat.body for chat in server.seen(kind)] for kind in ("answer", "verdict", "report")}
    shown = work.run("show", "runs/demo", "--json").json
    documents = {
        "show": shown,
        "show --prompt": work.show("--prompt", "A2"),
        "compare": work.run("compare", "runs/demo", "--json").json,
        "aggregate": work.run("aggregate", "--json", "--out", "aggregate.csv").json,
    }
    tables = [work.bundle / "scores.csv", work.bundle / "raw.csv", work.path / "aggregate.csv"]
    return {
        "offered": {
            "api": sorted(set(api())),
            "commands": sorted(set(commands())),
            "routes": sorted(set(routes(work.path / "runs"))),
            "json": sorted({key for name, one in documents.items() for key in json_keys(name, one)}),
            "csv": [column for table in tables for column in csv_columns(table)],
        },
        "requests": requests,
        "format_1_numbers": {
            ".".join(map(str, path)): value
            for path, value in leaves(shown["cells"], ("cells",))
            if type(value) in (int, float)
        },
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ScriptedServer() as scripted:
        print(json.dumps(surface(Workspace(Path(folder)), scripted), indent=1, ensure_ascii=False))
