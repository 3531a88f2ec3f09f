"""The frame around every measuring or judging job."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from touchstone.bundle.lock import Job, hold_runs_folder
from touchstone.machine import keep_awake
from touchstone.progress import Progress


def runs_dir_of(bundle_dir: Path) -> Path:
    return bundle_dir.resolve().parent


@contextmanager
def exclusive_job(
    runs_dir: Path, kind: str, bundle_dir: Path | None, progress: Progress
) -> Iterator[Progress]:
    """Holds the runs folder's lock and keeps the machine awake. Report through what it yields."""
    job = Job(kind, bundle_dir.resolve().name if bundle_dir else None)
    with hold_runs_folder(runs_dir, job), keep_awake():
        yield progress
