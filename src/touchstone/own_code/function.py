"""A function in a file of the user's, called in a process of its own."""

import hashlib
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

from touchstone.children import child_process, ending_descendants
from touchstone.config import FUNCTION
from touchstone.errors import Refused
from touchstone.own_code import worker
from touchstone.own_code.calls import Called, Failure, LastWords, as_cause, called, ended, environment, hung
from touchstone.own_code.consent import NamedCode

LOAD_TIMEOUT_S = 600  # an import may load a model or build an index
_POLL_S = 0.1
_GOODBYE_S = 2
# By what the import raised.
_HINTS = {
    "ModuleNotFoundError": "own_code.lacks_module",
    **dict.fromkeys(("SystemExit", "EOFError"), "own_code.runs_as_a_script"),
}
_PYTHON_IN_ENVIRONMENT = ("Scripts/python.exe", "python.exe") if sys.platform == "win32" else ("bin/python",)


def interpreter_for(file: Path, folder: Path) -> str:
    """The Python that has the code's packages. Ours may be in an environment of its own, as under pipx."""
    conda = os.environ.get("CONDA_PREFIX") if os.environ.get("CONDA_DEFAULT_ENV") != "base" else None
    environments = (os.environ.get("VIRTUAL_ENV"), conda, file.parent / ".venv", folder / ".venv")
    programs = (Path(root, name) for root in environments if root for name in _PYTHON_IN_ENVIRONMENT)
    return str(next((program for program in programs if program.is_file()), sys.executable))


class FileFunction:
    """`file.py:NAME`, for one caller at a time. Its process starts when needed, and again after a crash.

    The function is offered `offered` arguments, and gets as many of them as it takes. `returns` are the types
    that it may return, of str, bool, int and float. Making one runs nothing, and only allowed code starts.
    """

    def __init__(self, code: NamedCode, *, offered: int, returns: tuple[type, ...]) -> None:
        file, _, self.name = code.text.strip().removeprefix(FUNCTION).rpartition(":")
        if not file or not all(part.isidentifier() for part in self.name.split(".")):
            raise Refused("own_code.bad_function", code=code.text)
        self.code = code
        self.file = code.folder.absolute() / os.path.expanduser(file)  # noqa: PTH111 (pathlib's may raise)
        self._offered, self._returns = offered, returns
        self.takes = 0  # how many arguments, once it has been loaded
        self._sources: list[Path] = []
        self._process: _FunctionProcess | None = None

    @property
    def pid(self) -> int | None:
        return process.pid if (process := self._process) else None

    @property
    def is_running(self) -> bool:
        return (process := self._process) is not None and process.is_alive

    def file_sha256(self) -> str:
        """Of the file, and of the user's files that it last imported. Refuses one that is not there."""
        try:
            texts = {self.file.read_bytes()}
        except OSError as error:
            raise Refused("own_code.no_file", file=self.file, cause=error.strerror) from None
        for source in self._sources:
            with suppress(OSError):
                texts.add(source.read_bytes())
        return hashlib.sha256(b"\0".join(sorted(texts))).hexdigest()

    def start(self) -> None:
        """Loads the function unless it is loaded, and refuses one that cannot be."""
        if self.is_running:
            return
        self.kill()
        if not self.code.is_allowed:
            raise Refused("own_code.never_named", code=self.code.text)
        self.file_sha256()
        python = interpreter_for(self.file, self.code.folder)
        command = [python, "-u", worker.__file__, str(self.file), self.name, str(self._offered)]
        try:
            process = self._process = _FunctionProcess(command, self.code.folder)
        except OSError as error:
            raise Refused(
                "own_code.no_start", program=error.filename or python, cause=error.strerror
            ) from None
        try:
            self._refuse_unloaded(process.reply(LOAD_TIMEOUT_S), python)
        except BaseException:
            self.kill()
            raise

    def call(self, arguments: Sequence[Any], timeout_s: float) -> Called:
        """The `arguments` are JSON data. Loading is outside the time, and a failure to load is a crash."""
        try:
            self.start()
        except Refused as refusal:
            return Called(failure=Failure("crash", refusal.message))
        if (process := self._process) is None:  # another thread has killed it
            return ended(1, "")
        process.send(list(arguments))
        reply = process.reply(timeout_s)
        return reply if isinstance(reply, Called) else called(reply, self._returns)

    def close(self) -> None:
        """Lets the code save what it holds, and then ends all that it started."""
        if process := self._process:
            process.take_leave()
        self.kill()

    def kill(self) -> None:
        """Any thread may call this, and a call in progress then ends as a failure."""
        process, self._process = self._process, None
        if process:
            process.kill()

    def _refuse_unloaded(self, loaded: dict[str, Any] | Called, python: str) -> None:
        if isinstance(loaded, Called):
            raise Refused(
                "own_code.unloadable", file=self.file, cause=loaded.failure and loaded.failure.cause
            )
        if "raised" in loaded:
            key = _HINTS.get(loaded["type"], "own_code.unloadable")
            raise Refused(key, file=self.file, cause=as_cause(loaded["raised"]), python=python)
        if "functions" in loaded:
            key = "own_code.other_functions" if loaded["functions"] else "own_code.no_function"
            raise Refused(key, file=self.file, name=self.name, functions=loaded["functions"])
        if not loaded["takes"]:
            raise Refused("own_code.bad_signature", code=self.code.text, n=self._offered)
        self.takes, self._sources = loaded["takes"], list(map(Path, loaded["sources"]))


class _FunctionProcess:
    """One life of a worker. Threads carry its pipes, so that no read or write can outlast a time limit."""

    def __init__(self, command: list[str], folder: Path) -> None:
        self._stack, self._ending = ExitStack(), threading.Lock()
        pipe = subprocess.PIPE
        self._popen = popen = self._stack.enter_context(
            child_process(command, cwd=folder, env=environment(), stdin=pipe, stdout=pipe, stderr=pipe)
        )
        assert popen.stderr
        self.pid = popen.pid
        self._last_words = LastWords(popen.stderr)
        self._requests: SimpleQueue[bytes] = SimpleQueue()
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._write, args=(popen.stdin,), daemon=True).start()
        threading.Thread(target=self._read, args=(popen.stdout,), daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._popen.poll() is None

    def send(self, arguments: list[Any] | None) -> None:
        self._requests.put(json.dumps(arguments).encode() + b"\n")

    def reply(self, timeout_s: float) -> dict[str, Any] | Called:
        """The worker's next reply, or why none came. A child of a dead worker may keep its pipe open."""
        deadline = time.monotonic() + timeout_s
        while True:
            was_alive = self.is_alive
            with suppress(Empty):
                reply: dict[str, Any] = json.loads(self._replies.get(timeout=_POLL_S))
                return reply
            if not was_alive or time.monotonic() > deadline:
                self.kill()
                return hung(timeout_s) if was_alive else ended(self._popen.wait(), self._last_words.text())

    def take_leave(self) -> None:
        if self.is_alive:
            with ending_descendants(self.pid), suppress(subprocess.TimeoutExpired):
                self.send(None)
                self._popen.wait(_GOODBYE_S)

    def kill(self) -> None:
        with self._ending:
            self._stack.close()
        self._requests.put(b"")

    def _write(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:  # the worker has ended, which `reply` reports
            while line := self._requests.get():
                stream.write(line)
                stream.flush()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            for line in stream:
                if line.startswith(worker.MARK) and line.endswith(b"\n"):
                    self._replies.put(line.removeprefix(worker.MARK))
