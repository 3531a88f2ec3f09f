"""Ends a job, however it was started, and no other process."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

import psutil

from touchstone.bundle.lock import Job, running_job
from touchstone.errors import Busy
from touchstone.supervisor.job_records import JobRecords
from touchstone.supervisor.job_signals import StopRequest
from touchstone.supervisor.progress_publisher import GRACE_S

_POLL_S = 0.05
_SAME_MOMENT_S = 1.0  # a creation time is reckoned from the boot time, which wavers by a second


def _ends_within(runs_dir: Path, job: Job, seconds: float) -> bool:
    give_up = time.monotonic() + seconds
    while running_job(runs_dir) == job:
        if time.monotonic() > give_up:
            return False
        time.sleep(_POLL_S)
    return True


def _kill(runs_dir: Path, job: Job) -> None:
    with suppress(psutil.Error):  # gone, or not ours to end: the lock tells which
        process = psutil.Process(job.pid)
        is_holder = job.pid_created_ts and abs(process.create_time() - job.pid_created_ts) <= _SAME_MOMENT_S
        if is_holder and running_job(runs_dir) == job:
            process.kill()


def stop_job(runs_dir: Path, job: Job, why: Literal["stopped", "hung"] = "stopped") -> None:
    """Asks the job to end itself. Only one that is too frozen to hear that is killed."""
    request = StopRequest(runs_dir, job)
    request.make()
    ended = _ends_within(runs_dir, job, GRACE_S + 2)
    if request.take() and not ended:
        _kill(runs_dir, job)
    records = JobRecords(runs_dir)
    if not _ends_within(runs_dir, job, GRACE_S):
        raise Busy("control.will_not_stop", name=job.name, pid=job.pid)
    if (record := records.stored(job.token)) and record.state in ("running", "stopped"):
        records.end(record, why)
