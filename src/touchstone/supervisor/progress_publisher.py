"""A job's link to its watchers: it publishes how far the job is, and hears a request to stop."""

import _thread
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Self

from touchstone.bundle.lock import Job
from touchstone.errors import INTERRUPTED, WorkFailed
from touchstone.i18n import Message
from touchstone.progress import Phase, Progress, Stage
from touchstone.supervisor.job_signals import JobProgress, StopRequest, publish, translations

GRACE_S = 3.0
_TICK_S = 0.5
_NOTES_KEPT = 5


def _interrupt_main_thread() -> None:
    if sys.platform == "win32":
        _thread.interrupt_main()  # does not wake a blocked read; the end of the grace covers that
    elif ident := threading.main_thread().ident:
        signal.pthread_kill(ident, signal.SIGINT)


class ProgressPublisher(Progress):
    """The job's own thread only counts. Files are written by another, and only after a change."""

    def __init__(self, runs_dir: Path, job: Job) -> None:
        self.shown = Progress()  # the caller's own display
        self._runs_dir, self._token, self._began_ts = runs_dir, job.token, time.time()
        self._request = StopRequest(runs_dir, job)
        self._stage: Stage | None = None
        self._notes: list[Message] = []
        self._changed = True
        # A job in a thread of someone's program must neither interrupt nor end that program.
        self._owns_process = threading.current_thread() is threading.main_thread()
        self._stop_at_next_step = False
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="touchstone-publisher", daemon=True)

    def __enter__(self) -> Self:
        self._publish()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    def stage(self, phase: Phase, label: Message, total: int | None = None, done: int = 0) -> None:
        self._stage = Stage(phase, label, total, done)
        self._step()
        self.shown.stage(phase, label, total, done)

    def advance(self, amount: int = 1) -> None:
        if self._stage:
            self._stage.done += amount
        self._step()
        self.shown.advance(amount)

    def note(self, message: Message) -> None:
        self._notes = [*self._notes, message][-_NOTES_KEPT:]
        self._step()
        self.shown.note(message)

    def _step(self) -> None:
        self._changed = True
        if self._stop_at_next_step:
            raise KeyboardInterrupt

    def _watch(self) -> None:
        while not self._ended.wait(_TICK_S):
            if self._changed:
                self._publish()
            if self._request.take():
                self._stop()

    def _stop(self) -> None:
        if not self._owns_process:
            self._stop_at_next_step = True
            return
        _interrupt_main_thread()
        if not self._ended.wait(GRACE_S):
            os._exit(INTERRUPTED)  # every finished row is stored, and the lock dies with us

    def _publish(self) -> None:
        self._changed = False
        progress = JobProgress(self._token, self._began_ts)
        if stage := self._stage:
            label, counts = translations(stage.label), (stage.done, stage.total, stage.left_s)
            notes = list(map(translations, self._notes))
            progress = JobProgress(self._token, self._began_ts, stage.phase, label, *counts, notes)
        try:
            publish(self._runs_dir, progress)
        except WorkFailed:
            self._changed = True  # on Windows a reader may hold the file: the next tick tries again
