"""How long work tells its caller where it is. Only the CLI prints."""

from typing import Literal

from touchstone.i18n import Message

Phase = Literal["preparing", "downloading", "loading", "answering", "checking", "judging", "reporting"]


class Progress:
    """Reports nothing; subclass it to show progress."""

    def stage(self, phase: Phase, label: Message, total: int | None = None, done: int = 0) -> None:
        """A new stretch of work begins. `total` counts bytes while downloading, else requests."""

    def advance(self, amount: int = 1) -> None:
        """Part of the current stage is finished."""

    def note(self, message: Message) -> None:
        """Something that the user should read now."""
