"""How long work tells its caller where it is. Only the CLI prints."""

import time
from typing import Literal

from touchstone.i18n import Message

Phase = Literal["preparing", "downloading", "loading", "answering", "checking", "judging", "reporting"]


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


class Progress:
    """Reports nothing; subclass it to show progress."""

    def stage(self, phase: Phase, label: Message, total: int | None = None, done: int = 0) -> None:
        """A new stretch of work begins. `total` counts bytes while downloading, else requests."""

    def advance(self, amount: int = 1) -> None:
        """Part of the current stage is finished."""

    def note(self, message: Message) -> None:
        """Something that the user should read now."""


class Stage:
    """A stretch of work under way, with an estimate of the time that it still needs."""

    def __init__(self, phase: Phase, label: Message, total: int | None, done: int) -> None:
        self.phase = phase
        self.label = label
        self.total = total
        self.done = self._done_before = done
        self._began_s = time.monotonic()

    @property
    def left_s(self) -> float | None:
        finished = self.done - self._done_before
        if not self.total or finished <= 0 or self.done >= self.total:
            return None
        return (time.monotonic() - self._began_s) / finished * (self.total - self.done)
