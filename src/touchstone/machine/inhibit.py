"""Helper programs that keep a machine awake, tied to our life so that even `kill -9` leaves none behind."""

import os
import select
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

_ANSWER_S = 2.0


@contextmanager
def systemd_inhibit() -> Iterator[bool]:
    # The shell runs only once the lock is held, says so, and ends when our end of its input closes.
    command = ["systemd-inhibit", "--what=idle:sleep", "--who=touchstone", "sh", "-c", "echo; read _"]
    with _running(command) as helper:
        output = helper.stdout if helper else None
        yield bool(output and select.select([output], [], [], _ANSWER_S)[0] and output.read(1))


@contextmanager
def caffeinate() -> Iterator[bool]:
    with _running(["caffeinate", "-i", "-w", str(os.getpid())]) as helper:
        yield helper is not None


@contextmanager
def _running(command: list[str]) -> Iterator[subprocess.Popen[bytes] | None]:
    try:
        # A session of its own has no terminal on which to ask for a password.
        helper = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError:
        helper = None
    if helper is None:
        yield None
        return
    with helper:
        try:
            yield helper
        finally:
            helper.terminate()
