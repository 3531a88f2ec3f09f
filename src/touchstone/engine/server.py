"""A private `ollama serve` on a loopback port, and requests to it."""

import json
import os
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from touchstone.engine.child_process import child_process
from touchstone.engine.store import Store
from touchstone.errors import Refused, WorkFailed

HOST = "127.0.0.1"
CONTEXT_TOKENS = 8192
START_TIMEOUT_S = 120  # looking for GPUs can be slow
_POLL_S = 0.02


@contextmanager
def serving(ollama: Path, store: Store, port: int) -> Iterator[None]:
    """Run the server. The block begins once it answers."""
    store.home.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + START_TIMEOUT_S
    while _is_taken(port) and time.monotonic() < deadline:  # a killed server frees its memory first
        time.sleep(_POLL_S)
    with (
        tempfile.TemporaryFile(dir=store.home) as log,
        child_process([str(ollama), "serve"], _environment(ollama, store, port), log) as process,
    ):
        while not _answers(port):
            if process.poll() is not None or time.monotonic() > deadline:
                log.seek(0)
                last_line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise Refused("engine.start_failed", program=ollama, detail=last_line)
            time.sleep(_POLL_S)
        yield


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def call(port: int, path: str, body: object = None, timeout_s: float | None = None) -> dict[str, Any]:
    """Ollama's reply, which has `error` if it refused. http.client never goes through a proxy."""
    try:
        with closing(HTTPConnection(HOST, port, timeout=timeout_s)) as connection:
            if body is None:
                connection.request("GET", path)
            else:
                connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            reply: dict[str, Any] = json.load(connection.getresponse())
    except (OSError, HTTPException, ValueError) as error:
        raise WorkFailed("engine.stopped", detail=error) from error
    return reply


def _is_taken(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return True
    return False


def _answers(port: int) -> bool:
    try:
        return "version" in call(port, "/api/version", timeout_s=2)
    except WorkFailed:
        return False


def _environment(ollama: Path, store: Store, port: int) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not name.upper().startswith("OLLAMA_")}
    if sys.platform == "win32" and ollama.is_relative_to(store.programs):
        prefix = store.programs / ollama.relative_to(store.programs).parts[0]
        env["PATH"] = os.pathsep.join([str(prefix), str(prefix / "Library" / "bin"), env["PATH"]])  # its DLLs
    return env | {
        "HOME": str(store.home),
        "USERPROFILE": str(store.home),
        "OLLAMA_HOST": f"{HOST}:{port}",
        "OLLAMA_MODELS": str(store.models),
        "OLLAMA_CONTEXT_LENGTH": str(CONTEXT_TOKENS),
        "OLLAMA_MAX_LOADED_MODELS": "1",
        "OLLAMA_NUM_PARALLEL": "1",
        "OLLAMA_KEEP_ALIVE": "24h",
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",  # its own pruning would break another instance's import
    }
