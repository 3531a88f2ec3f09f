"""What the user's code is started with, and what a call of it comes to."""

import os
import signal
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import IO, Any, Literal

from touchstone.i18n import Message
from touchstone.own_code.worker import LONGEST_TEXT
from touchstone.redaction import (
    blanked,
    error_without_secrets,
    is_no_word,
    secrets_in_environment,
    worth_hiding,
)

FailureKind = Literal["crash", "hang", "exit", "wrong_type", "too_large"]

_LONGEST_CAUSE = 600
_KEPT_BYTES = 16_384
_LAST_LINES = 3
_DRAIN_S = 1


@dataclass(frozen=True, slots=True)
class Failure:
    kind: FailureKind
    cause: Message


@dataclass(frozen=True, slots=True)
class Called:
    """A value and the time that it took, or else a failure."""

    value: Any = None
    seconds: float | None = None
    failure: Failure | None = None
    cpu_s: float | None = None  # of its process, and of the children that it waited for
    peak_mb: float | None = None  # of its largest process, where the system tells
    read: frozenset[str] = frozenset()  # the keys that a function looked up in a mapping that it was given


def failed(kind: FailureKind, key: str, **params: object) -> Called:
    return Called(failure=Failure(kind, Message(key, **params)))


def hung(timeout_s: float) -> Called:
    return failed("hang", "own_code.hung", seconds=timeout_s)


def too_long() -> Called:
    return failed("too_large", "own_code.too_long", most=LONGEST_TEXT)


def ended(status: int, last_words: str) -> Called:
    how = Message("own_code.status", status=status)
    if status < 0:
        how = Message("own_code.signal", name=signal.strsignal(-status) or str(-status))
    return failed(
        "exit", "own_code.ended_saying" if last_words else "own_code.ended", how=how, said=last_words
    )


def called(outcome: Mapping[str, Any], returns: tuple[type, ...]) -> Called:
    """Reads what `worker.outcome_of` gave."""
    return replace(_value_or_failure(outcome, returns), read=frozenset(outcome["read"]))


def _value_or_failure(outcome: Mapping[str, Any], returns: tuple[type, ...]) -> Called:
    if "raised" in outcome:
        return failed("crash", "own_code.raised", cause=as_cause(outcome["raised"]))
    if "too_long" in outcome:
        return too_long()
    if not isinstance(value := outcome["value"], returns):
        wanted = " | ".join(kind.__name__ for kind in returns)
        return failed("wrong_type", "own_code.wrong_type", got=outcome["type"], wanted=wanted)
    return Called(
        storable(value) if isinstance(value, str) else value, outcome["seconds"], None, outcome.get("cpu_s")
    )


def storable(text: str, secrets: Iterable[str] = ()) -> str:
    """Text from the user's code, without the keys that it was given and without half characters."""
    known = worth_hiding([*filter(is_no_word, secrets), *secrets_in_environment()])
    return str(blanked(text.encode(errors="replace").decode(), known))


def as_cause(raised: str) -> str:
    return error_without_secrets(storable(raised))[:_LONGEST_CAUSE]


def environment() -> dict[str, str]:
    """The user's environment without touchstone's own keys, which are meant for other servers."""
    return {"PYTHONIOENCODING": "utf-8"} | {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith("TOUCHSTONE_") and any(word in name for word in ("KEY", "TOKEN", "SECRET")))
    }


class LastWords:
    """Drains a process's error stream, so that it never blocks, and keeps only the end."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._kept = b""
        self._reader = threading.Thread(target=self._drain, args=(stream,), daemon=True)
        self._reader.start()

    def _drain(self, stream: IO[bytes]) -> None:
        with stream, suppress(BrokenPipeError):
            while chunk := os.read(stream.fileno(), _KEPT_BYTES):
                self._kept = (self._kept + chunk)[-_KEPT_BYTES:]

    def text(self, secrets: Iterable[str] = ()) -> str:
        """The last lines of a process that has ended."""
        self._reader.join(_DRAIN_S)
        lines = error_without_secrets(storable(self._kept.decode(errors="replace"), secrets)).splitlines()
        return " | ".join([line.strip() for line in lines if line.strip()][-_LAST_LINES:])[-_LONGEST_CAUSE:]
