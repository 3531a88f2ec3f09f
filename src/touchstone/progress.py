"""How long work tells its caller where it is. Only the CLI prints."""

import time
from typing import Literal

from touchstone.i18n import Message

Phase = Literal["preparing", "downloading", "loading", "answering", "checking", "judging", "reporting"]
_LEAST_PACED_S = 0.5  # requests that are sent together end together, which tells no pace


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
        self.done = done
        self._first: tuple[float, int] | None = None  # when its first part was finished, and `done` then

    def advance(self, amount: int) -> None:
        self.done += amount
        self._first = self._first or (time.monotonic(), self.done)

    @property
    def left_s(self) -> float | None:
        """The first part does not set the pace, since a server reads a long prefix only once."""
        if not (self.total and self._first and self._first[1] < self.done < self.total):
            return None
        took_s, finished = time.monotonic() - self._first[0], self.done - self._first[1]
        return took_s / finished * (self.total - self.done) if took_s >= _LEAST_PACED_S else None
