"""The frame around every measuring or judging job."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import psutil

from touchstone.bundle.lock import Job, hold_runs_folder
from touchstone.machine import keep_awake
from touchstone.progress import Progress
from touchstone.supervisor.job_signals import note_latest_job
from touchstone.supervisor.progress_publisher import ProgressPublisher

_held_ahead: dict[Path, ProgressPublisher] = {}


def runs_dir_of(bundle_dir: Path) -> Path:
    return bundle_dir.resolve().parent


@contextmanager
def _holding(runs_dir: Path, job: Job) -> Iterator[ProgressPublisher]:
    job = replace(job, pid_created_ts=psutil.Process().create_time())
    with hold_runs_folder(runs_dir, job), ProgressPublisher(runs_dir, job) as publisher:
        note_latest_job(runs_dir, job)
        yield publisher


@contextmanager
def hold_ahead(runs_dir: Path, job: Job) -> Iterator[None]:
    """Takes the lock before the job is even planned. The `exclusive_job` inside goes on under it."""
    with _holding(runs_dir, job) as publisher:
        _held_ahead[runs_dir.resolve()] = publisher
        try:
            yield
        finally:
            _held_ahead.clear()


@contextmanager
def exclusive_job(
    runs_dir: Path, kind: str, bundle_dir: Path | None, progress: Progress
) -> Iterator[Progress]:
    """Holds the runs folder's lock and keeps the machine awake. Report through what it yields."""
    job = Job(kind, bundle_dir.resolve().name if bundle_dir else None)
    with ExitStack() as stack:
        publisher = _held_ahead.get(runs_dir.resolve()) or stack.enter_context(_holding(runs_dir, job))
        publisher.shown = progress
        stack.enter_context(keep_awake())
        yield publisher
