"""An exported cell, sent to an Ollama of one's own as a user would send it."""

import json
import os
import re
import shlex
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import touchstone
from touchstone.bundle import read_bundle
from touchstone.engine import server
from touchstone.engine.provision import find_ollama
from touchstone.engine.store import Store
from touchstone.progress import Progress


@dataclass(frozen=True)
class OwnOllama:
    program: Path
    port: int
    env: dict

    @property
    def url(self):
        return f"http://{server.HOST}:{self.port}"

    def create(self, name, modelfile):
        made = subprocess.run(
            [self.program, "create", name, "-f", modelfile], env=self.env, capture_output=True
        )
        assert made.returncode == 0, made.stderr.decode()[-500:]

    def post(self, path, body):
        reply = server.call(self.port, path, body, 600)
        assert "error" not in reply, reply
        return reply


@contextmanager
def own_ollama(folder):
    """It has an empty store, and Ollama's own default for the context."""
    program, port = find_ollama(Store(), Progress()), server.free_port()
    (home := folder / "ollama-home").mkdir()
    env = {name: value for name, value in os.environ.items() if not name.startswith("OLLAMA_")} | {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "OLLAMA_HOST": f"{server.HOST}:{port}",
        "OLLAMA_MODELS": str(home / "models"),
        "OLLAMA_MAX_LOADED_MODELS": "1",
        "OLLAMA_NO_CLOUD": "1",
    }
    with server.serving([str(program), "serve"], env, port):
        yield OwnOllama(program, port, env)


def _filled(body, text):
    *earlier, last = body["messages"]
    return body | {"messages": [*earlier, last | {"content": last["content"].replace("{{prompt}}", text)}]}


def replay(run, ollama, folder, model, variant, most=None):
    """By way of asking, the prompt's token count and the answer for each prompt: as measured, and now."""
    for name in ("Modelfile", "recipe.json"):
        touchstone.export(run, folder / name, model=model, variant=variant)
    shown = re.search(r"^# +(curl .*)", (folder / "Modelfile").read_text(encoding="utf-8"), re.MULTILINE)
    call, recipe = json.loads(shlex.split(shown[1])[-1]), json.loads((folder / "recipe.json").read_bytes())
    ollama.create(call["model"], folder / "Modelfile")
    bundle = read_bundle(run)
    keys = [
        k
        for k, a in bundle.answers.items()
        if (k.model, k.variant, k.repeat) == (model, variant, 0) and a.row.ok
    ]
    rows = [bundle.full_response(key) for key in keys[:most]]
    tasks = [bundle.pack.prompts[row.prompt_id].task for row in rows]
    native = [ollama.post("/api/chat", _filled(call, task)) for task in tasks]
    by_v1 = [ollama.post("/v1/chat/completions", _filled(recipe, task)) for task in tasks]
    return {
        "measured": [(row.prompt_tokens, row.raw_text or row.response_text) for row in rows],
        "modelfile": [(reply["prompt_eval_count"], reply["message"]["content"]) for reply in native],
        "recipe": [(r["usage"]["prompt_tokens"], r["choices"][0]["message"]["content"]) for r in by_v1],
    }
