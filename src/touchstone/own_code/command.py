"""A command of the user's. It runs once for each call, with no shell, so that its input stays text."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import IO

from touchstone.children import child_process
from touchstone.config import VARIABLE
from touchstone.errors import Refused
from touchstone.own_code.calls import Called, LastWords, ended, environment, failed, hung, storable, too_long
from touchstone.own_code.consent import NamedCode
from touchstone.own_code.worker import LONGEST_TEXT
from touchstone.redaction import command_without_secrets, secrets_in, secrets_in_command

_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl", ".php", ".r", ".ps1", ".bat", ".cmd")
_LARGEST_SCRIPT_BYTES = 1 << 20
_LINGER_S = 1  # for a child such as `tee`, which passes on the end of the output after the command has gone
_MAX_RSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


class Command:
    """Any number of threads may call it at once. Making one refuses a program that is not there."""

    def __init__(self, code: NamedCode) -> None:
        self.code = code
        if "{{prompt}}" in _split(code.text):
            raise Refused("own_code.prompt_as_argument", code=command_without_secrets(code.text))
        self._words = [VARIABLE.sub(_value_of, _at_home(word)) for word in _split(code.text)]
        self._secrets = secrets_in_command(shlex.join(self._words))
        self._words[0] = self._program(self._words[0])
        self._runs: set[_CommandRun] = set()

    def scripts_sha256(self) -> str | None:
        """A hash of the scripts that the command line names, if it names any."""
        texts = []
        for file in (self.code.folder / word for word in self._words):
            with suppress(OSError):  # most words are no files
                if file.is_file() and file.stat().st_size <= _LARGEST_SCRIPT_BYTES:
                    text = file.read_bytes()
                    texts += [text] if file.suffix.lower() in _SCRIPTS or text.startswith(b"#!") else []
        return hashlib.sha256(b"\0".join(texts)).hexdigest() if texts else None

    def call(
        self, text: str, timeout_s: float, watching: Callable[[int], AbstractContextManager[object]]
    ) -> Called:
        """The command reads `text`. `watching` is given its process id, and is open while it runs."""
        if not self.code.is_allowed:
            return failed("crash", "own_code.never_named", code=command_without_secrets(self.code.text))
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        env = environment() | {"PWD": str(self.code.folder)}
        starting = child_process(self._words, may_linger=True, cwd=self.code.folder, env=env, **pipes)
        with ExitStack() as stack:
            began_s = time.perf_counter()
            try:
                process = stack.enter_context(starting)
            except OSError as error:
                return failed("crash", "own_code.no_script", program=self._words[0], cause=error.strerror)
            run = _CommandRun(process, text.encode(errors="replace"))
            self._runs.add(run)
            stack.callback(self._runs.discard, run)
            with watching(process.pid):
                in_time = run.is_over.wait(timeout_s)
            if in_time:
                run.reader.join(_LINGER_S)
        if not in_time:
            return hung(timeout_s)
        if len(run.output) > LONGEST_TEXT:
            return too_long()
        if process.returncode:
            return ended(process.returncode, run.last_words.text(self._secrets))
        answer = run.output.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").rstrip("\n")
        return Called(storable(answer, self._secrets), run.ended_s - began_s, None, run.cpu_s, run.peak_mb)

    def kill(self) -> None:
        """Ends the calls that other threads are in."""
        for run in list(self._runs):
            run.is_over.set()

    def _program(self, name: str) -> str:
        beside = self.code.folder / name
        is_path = Path(name).name != name
        if found := shutil.which(beside if is_path else name):
            return str(Path(found).absolute())
        if not os.path.isfile(beside):  # noqa: PTH113 (pathlib's raises on a long name)
            raise Refused(
                "own_code.no_program", program=command_without_secrets(name), folder=self.code.folder
            )
        raise Refused("own_code.not_executable" if is_path else "own_code.not_on_path", program=name)


def _split(line: str) -> list[str]:
    """Quotes group words as in a shell. On Windows a backslash belongs to a path."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.escape = "" if sys.platform == "win32" else "\\"
    with suppress(ValueError):
        if "\0" not in line and (words := list(lexer)):
            return words
    raise Refused("own_code.bad_command", code=command_without_secrets(line))


def _at_home(word: str) -> str:
    return str(Path.home() / word[2:]) if word.startswith("~/") else word


def _value_of(variable: re.Match[str]) -> str:
    """An unset variable may be a script's own, unless it is named like a key."""
    if variable[1] not in os.environ and any(secrets_in(variable[0], variable[1])):
        raise Refused("own_code.unset_variable", name=variable[1])
    return os.environ.get(variable[1], variable[0])


class _CommandRun:
    """Threads carry the pipes, so that no read or write can outlast a time limit."""

    def __init__(self, process: subprocess.Popen[bytes], given: bytes) -> None:
        assert process.stderr
        self.output, self.ended_s = bytearray(), 0.0
        self.cpu_s: float | None = None
        self.peak_mb: float | None = None
        self.is_over = threading.Event()  # it has ended, has printed too much, or is no longer wanted
        threading.Thread(target=self._wait, args=(process,), daemon=True).start()
        threading.Thread(target=self._write, args=(process.stdin, given), daemon=True).start()
        self.reader = threading.Thread(target=self._read, args=(process.stdout,), daemon=True)
        self.reader.start()
        self.last_words = LastWords(process.stderr)

    def _write(self, stream: IO[bytes], given: bytes) -> None:
        with suppress(OSError), stream:  # a command need not read its input
            stream.write(given)

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 1 << 16):
                self.output += chunk
                if len(self.output) > LONGEST_TEXT:
                    self.is_over.set()
                    return

    def _wait(self, process: subprocess.Popen[bytes]) -> None:
        if sys.platform == "win32":
            process.wait()
        else:
            import resource

            with suppress(ChildProcessError):  # it was killed, and `child_process` has waited for it
                _, status, used = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(status)
                self.cpu_s = used.ru_utime + used.ru_stime
                # A child's high-water mark starts at its parent's, so only a higher one is its own.
                if used.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
                    self.peak_mb = used.ru_maxrss / _MAX_RSS_PER_MB
        self.ended_s = time.perf_counter()
        self.is_over.set()
