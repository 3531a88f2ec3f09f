"""A job from the GUI as a row of the queue's table, on the page and in the terminal."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from touchstone.i18n import t
from touchstone.progress import clock
from touchstone.supervisor.job_records import Launch
from touchstone.views.rendering import when
from touchstone.views.terminal.layout import BAD, GOOD, MIXED, OPEN, wrapped

_TONES = {"running": "info", "done": "good", "stopped": "warn", "waiting": "", "skipped": ""}
_MARKS = {"good": GOOD, "warn": MIXED, "bad": BAD}


@dataclass(frozen=True)
class JobRow:
    launch: Launch
    error: str
    has_run: bool

    @property
    def word(self) -> str:
        return t(f"control.state_{self.launch.state}")

    @property
    def tone(self) -> str:
        return _TONES.get(self.launch.state, "bad")

    @property
    def why(self) -> str:
        if self.launch.state in ("hung", "died", "skipped"):
            return t(f"control.why_{self.launch.state}", clock=clock(self.launch.patience_s))
        return self.error

    @property
    def began(self) -> str:
        began_ts = self.launch.began_ts
        return when(datetime.fromtimestamp(began_ts).isoformat()) if began_ts else ""

    @property
    def took(self) -> str:
        launch = self.launch
        until = time.time() if launch.state == "running" else launch.ended_ts
        return clock(max(0, until - launch.began_ts)) if until and launch.began_ts else ""


def job_lines(rows: Sequence[JobRow]) -> Iterator[str]:
    if not rows:
        yield t("control.no_jobs")
    width = max((len(row.word) for row in rows), default=0)
    for row in rows:
        mark, launch = _MARKS.get(row.tone, OPEN), row.launch
        yield f"{mark} {row.word:{width}}  {launch.kind:5}  {row.took:>7}  {launch.bundle}"
        yield from wrapped(row.why, "    ")
