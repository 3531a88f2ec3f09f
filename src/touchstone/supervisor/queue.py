"""The queue, and the process that works it off. That process ends when nothing is left to do."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from filelock import Timeout

from touchstone.bundle import layout
from touchstone.bundle.lock import Job, running_job, side_lock
from touchstone.errors import Busy, WorkFailed
from touchstone.i18n import speaking, t
from touchstone.supervisor.job_records import Launch, Launches
from touchstone.supervisor.job_signals import standing_of
from touchstone.supervisor.launching import run_detached, spawn, turn_to_start
from touchstone.supervisor.stopping import stop_job

_POLL_S = 1.0


def _open(launches: Launches) -> list[Launch]:
    return [launch for launch in launches.all() if launch.queued and launch.is_open]


def enqueue(runs_dir: Path, steps: Sequence[Launch], files: Mapping[Path, str]) -> None:
    """Call it holding the queue's lock. `files` are the generated configs that the steps name."""
    launches = Launches(runs_dir)
    for path, text in files.items():
        launches.write(path, text)
    for step in steps:
        launches.save(replace(step, queued=True))
    launches.prune()


def withdraw(runs_dir: Path, token: str) -> None:
    """Takes out a job that still waits, and the judging that was to follow it."""
    launches = Launches(runs_dir)
    with side_lock(runs_dir, "queue"):
        waiting = {launch.token: launch for launch in _open(launches) if launch.state == "waiting"}
        for launch in waiting.values():
            if token in waiting and token in (launch.token, launch.after):
                launches.remove(launch.token)


def ensure_worker(runs_dir: Path) -> None:
    if not _open(Launches(runs_dir)):
        return
    try:
        with side_lock(runs_dir, "worker").acquire(timeout=0):
            command = ["touchstone", "queue", "work", f"--runs={runs_dir}"]
            spawn(command, runs_dir / layout.STATE_DIR / "worker.log", runs_dir, {})
    except Timeout:
        return  # one is at work


def work(runs_dir: Path) -> None:
    launches, duty = Launches(runs_dir), side_lock(runs_dir, "worker")
    try:
        duty.acquire(timeout=2)
    except Timeout:
        return
    while True:
        with side_lock(runs_dir, "queue"):
            if not (left := _open(launches)):
                duty.release()  # under the queue's lock, so whoever adds the next job starts a new worker
                return
            if not (job := running_job(runs_dir)):
                _begin(launches, left[0])
        if job:
            _see_through(launches, job)
        else:
            time.sleep(_POLL_S / 10)


def _begin(launches: Launches, launch: Launch) -> None:
    if launch.state != "waiting":
        return
    if before := launch.after and launches.get(launch.after):
        has_bundle = (launches.runs_dir / launch.bundle / layout.MANIFEST).exists()
        if before.state in ("stopped", "refused") or not has_bundle:
            launches.end(launch, "skipped")
            return
    try:
        with turn_to_start(launches.runs_dir):
            run_detached(launches, launch)
    except Busy:
        return  # it keeps its place
    except WorkFailed as failure:
        with speaking(launch.language):
            launches.write(launches.file(launch.token, "log"), t("cli.error", message=failure))
        launches.end(launch, "failed")


def _see_through(launches: Launches, job: Job) -> None:
    """Waits for the job's end. One of the queue's own is ended when it stands still past its patience."""
    runs_dir, launch = launches.runs_dir, launches.stored(job.token)
    seen, seen_at = None, time.monotonic()
    while running_job(runs_dir) == job:
        if (standing := standing_of(runs_dir, job)) != seen:
            seen, seen_at = standing, time.monotonic()
        elif launch and launch.queued and time.monotonic() - seen_at > launch.patience_s:
            try:
                stop_job(runs_dir, job, "hung")
            except Busy:
                seen_at = time.monotonic()  # not even a kill ended it: try again later
        time.sleep(_POLL_S)
