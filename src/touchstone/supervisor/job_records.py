"""The jobs that were started or queued from the GUI: each one's command, its output and how it ended."""

import json
import os
import secrets
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

from touchstone.bundle import layout
from touchstone.bundle.files import replace_file, writing
from touchstone.bundle.lock import running_job
from touchstone.i18n import language

State = Literal["waiting", "running", "done", "failed", "refused", "stopped", "hung", "died", "skipped"]
_ENDED_KEPT = 200
_OUTPUT_BYTES = 1 << 15


def new_token() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True)
class Launch:
    token: str  # its job's, too
    bundle: str
    arguments: list[str]  # of the `touchstone` command
    patience_s: float  # how long it may go without progress
    about: str = ""  # the models, or the judge
    queued: bool = False
    after: str | None = None  # the token of the eval that it judges
    state: State = "waiting"
    working_dir: str = field(default_factory=os.getcwd)
    language: str = field(default_factory=language)
    added_ts: float = field(default_factory=time.time)
    began_ts: float | None = None
    ended_ts: float | None = None

    @property
    def kind(self) -> str:
        return self.arguments[0]

    @property
    def is_open(self) -> bool:
        return self.state == "running" or (self.state == "waiting" and self.queued)


class Launches:
    def __init__(self, runs_dir: Path) -> None:
        self.runs_dir = runs_dir
        self._folder = runs_dir / layout.STATE_DIR / "jobs"

    def file(self, token: str, suffix: str) -> Path:
        return self._folder / f"{token}.{suffix}"

    def write(self, path: Path, text: str) -> None:
        with writing(path):
            self._folder.mkdir(parents=True, exist_ok=True)
        replace_file(path, text)

    def save(self, launch: Launch) -> None:
        self.write(self.file(launch.token, "json"), json.dumps(asdict(launch)))

    def end(self, launch: Launch, state: State) -> None:
        self.save(replace(launch, state=state, ended_ts=time.time()))

    def stored(self, token: str) -> Launch | None:
        try:
            return Launch(**json.loads(self.file(token, "json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None  # a job from a terminal has no record

    def get(self, token: str) -> Launch | None:
        """Only the lock says whether it runs: a job that was killed could not write its end."""
        launch = self.stored(token)
        if launch and launch.state == "running":
            if (job := running_job(self.runs_dir)) and job.token == token:
                return launch
            launch = self.stored(token)  # it may have ended just now
        return replace(launch, state="died") if launch and launch.state == "running" else launch

    def all(self) -> list[Launch]:
        """In the order of their adding."""
        found = filter(None, (self.get(path.stem) for path in self._folder.glob("*.json")))
        return sorted(found, key=lambda launch: (launch.added_ts, launch.after is not None))

    def output(self, launch: Launch) -> str:
        """The end of what it wrote to stderr."""
        try:
            with self.file(launch.token, "log").open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - _OUTPUT_BYTES))
                return file.read().decode(errors="replace").replace("\r\n", "\n").strip()
        except FileNotFoundError:
            return ""

    def remove(self, token: str) -> None:
        for path in self._folder.glob(f"{token}.*"):
            with writing(path):
                path.unlink(missing_ok=True)

    def prune(self) -> None:
        for launch in [launch for launch in self.all() if not launch.is_open][:-_ENDED_KEPT]:
            self.remove(launch.token)
