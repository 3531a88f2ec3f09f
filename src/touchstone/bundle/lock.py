"""One measuring or judging job per runs folder, since two would spoil each other's timings.

The operating system frees the lock when its holder dies. A note beside it says who holds it.
"""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from touchstone.bundle import layout
from touchstone.bundle.files import replace_file
from touchstone.errors import Busy, Refused

# Looking at the lock takes it for an instant, so both sides wait a little.
_LOOK_WAIT_S = 0.02
_TAKE_WAIT_S = 0.3
_POLL_S = 0.005


@dataclass(frozen=True)
class Job:
    kind: str
    bundle: str | None  # the folder's name
    pid: int = field(default_factory=os.getpid)
    token: str = field(default_factory=lambda: secrets.token_hex(8))  # unlike a pid, never reused


def _lock(runs_dir: Path) -> FileLock:
    return FileLock(runs_dir / layout.STATE_DIR / "job.lock")


def _note(runs_dir: Path) -> Path:
    return runs_dir / layout.STATE_DIR / "job.json"


def running_job(runs_dir: Path) -> Job | None:
    try:
        job = Job(**json.loads(_note(runs_dir).read_bytes()))
        with _lock(runs_dir).acquire(timeout=_LOOK_WAIT_S, poll_interval=_POLL_S):
            return None
    except Timeout:
        return job
    except (OSError, ValueError, TypeError):
        return None  # no note, or a read-only copy of a runs folder: no job writes here


@contextmanager
def hold_runs_folder(runs_dir: Path, job: Job) -> Iterator[None]:
    lock = _lock(runs_dir)
    try:
        _note(runs_dir).parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=_TAKE_WAIT_S, poll_interval=_POLL_S)
    except Timeout as error:
        holder = running_job(runs_dir)
        if holder and holder.bundle:
            raise Busy("bundle.busy_with", path=runs_dir, name=holder.bundle, pid=holder.pid) from error
        raise Busy("bundle.busy", path=runs_dir) from error
    except OSError as error:
        raise Refused("bundle.unwritable", path=runs_dir, cause=error.strerror) from error
    try:
        replace_file(_note(runs_dir), json.dumps(asdict(job)), durable=False)
        yield
    finally:
        try:
            _note(runs_dir).unlink(missing_ok=True)
        finally:
            lock.release()
