"""Shows progress on stderr: a bar in a terminal, plain lines elsewhere."""

import os
import sys
import time
from contextlib import AbstractContextManager, closing

from touchstone.cli.output import say
from touchstone.i18n import Message, t
from touchstone.progress import Phase, Progress, Stage, clock
from touchstone.views.plain_text import harmless


def _standing(stage: Stage) -> str:
    if not stage.total:
        return ""
    count = (
        f"{100 * stage.done // stage.total}%"
        if stage.phase == "downloading"
        else f"{stage.done}/{stage.total}"
    )
    if (left_s := stage.left_s) is None:
        return count
    return t("cli.time_left", count=count, clock=clock(left_s))


class _Lines(Progress):
    every_s = 15.0

    def __init__(self) -> None:
        self._stage: Stage | None = None
        self._shown_at = 0.0

    def stage(self, phase: Phase, label: Message, total: int | None = None, done: int = 0) -> None:
        """A search asks one cell round after round, which is one stretch to the reader."""
        goes_on = done and self._stage and self._stage.label.english == label.english
        self._stage = Stage(phase, label, total, done)
        if not goes_on or time.monotonic() - self._shown_at >= self.every_s:
            self._show(self._stage)

    def advance(self, amount: int = 1) -> None:
        if stage := self._stage:
            stage.advance(amount)
            if stage.done == stage.total or time.monotonic() - self._shown_at >= self.every_s:
                self._show(stage)

    def note(self, message: Message) -> None:
        say(message)

    def close(self) -> None:
        """Lines leave nothing to tidy."""

    def _show(self, stage: Stage) -> None:
        self._shown_at = time.monotonic()
        self._draw(stage)

    def _draw(self, stage: Stage) -> None:
        say(f"{stage.label} {_standing(stage) or '…'}")


class _Bar(_Lines):
    """Drawn only between requests: a thread that animated it would disturb the clock."""

    every_s = 0.1

    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live

        super().__init__()
        self._live = Live(
            console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
        )
        self._live.start()

    def close(self) -> None:
        self._live.stop()

    def _draw(self, stage: Stage) -> None:
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        row = Table.grid(padding=(0, 1))
        bar = ProgressBar(total=stage.total, completed=stage.done, width=20) if stage.total else Text("…")
        label = Text(harmless(stage.label))
        label.truncate(
            max(20, self._live.console.width - 46) if stage.total else self._live.console.width - 3,
            overflow="ellipsis",
        )
        row.add_row(label, bar, Text(_standing(stage)))
        self._live.update(row, refresh=True)


def shown_progress() -> AbstractContextManager[Progress]:
    return closing(_Bar() if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else _Lines())
