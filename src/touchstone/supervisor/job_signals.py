"""What a running job and its watchers tell each other, through small files beside the lock."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from touchstone.bundle import layout
from touchstone.bundle.files import once_closed, replace_file, writing
from touchstone.bundle.lock import Job
from touchstone.i18n import LANGUAGES, Message, speaking
from touchstone.progress import Phase

Translations = dict[str, str]  # by language: a page need not speak the job's


def translations(message: Message) -> Translations:
    texts = {}
    for language in LANGUAGES:
        with speaking(language):
            texts[language] = str(message)
    return texts


@dataclass(frozen=True)
class JobProgress:
    token: str
    began_ts: float
    phase: Phase = "preparing"
    label: Translations | None = None
    done: int = 0
    total: int | None = None
    left_s: float | None = None
    notes: list[Translations] = field(default_factory=list)


def _progress_file(runs_dir: Path) -> Path:
    return runs_dir / layout.STATE_DIR / "progress.json"


def publish(runs_dir: Path, progress: JobProgress) -> None:
    replace_file(_progress_file(runs_dir), json.dumps(asdict(progress)), durable=False)


def progress_of(runs_dir: Path, job: Job) -> JobProgress | None:
    try:
        progress = JobProgress(**json.loads(_progress_file(runs_dir).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None  # not published yet
    return progress if progress.token == job.token else None


class StopRequest:
    """It names one job's token, so it can never reach a later job."""

    def __init__(self, runs_dir: Path, job: Job) -> None:
        self._path = runs_dir / layout.STATE_DIR / f"{job.token}.stop"

    def make(self) -> None:
        with writing(self._path):
            self._path.touch()

    def take(self) -> bool:
        """Whether one was waiting. A request that is gone has been heard."""
        try:
            self._path.unlink()
        except OSError:
            return False
        return True


def _latest_file(runs_dir: Path, bundle: str) -> Path:
    return runs_dir / layout.STATE_DIR / "latest" / bundle


def note_latest_job(runs_dir: Path, job: Job) -> None:
    """So that an earlier job's error is not shown for a run that was mended since."""
    if job.bundle:
        path = _latest_file(runs_dir, job.bundle)
        with writing(path):
            path.parent.mkdir(exist_ok=True)
            path.write_text(job.token, encoding="ascii")


def latest_token(runs_dir: Path, bundle: str) -> str | None:
    try:
        return _latest_file(runs_dir, bundle).read_text(encoding="ascii")
    except (OSError, ValueError):
        return None


def forget_latest_job(runs_dir: Path, bundle: str) -> None:
    once_closed(lambda: _latest_file(runs_dir, bundle).unlink(missing_ok=True))
