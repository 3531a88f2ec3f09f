"""What the live page shows of a job. While the job runs, a look costs a few small reads."""

import threading
from functools import lru_cache
from pathlib import Path

from touchstone.bundle import locate_run, read_manifest
from touchstone.bundle.lock import running_job
from touchstone.bundle.tail import Tail
from touchstone.gui.library import Library, NotFound
from touchstone.jobs.history import row_of
from touchstone.records import EvalResponse, ResourceSample, Verdict
from touchstone.supervisor.job_records import Launch, Launches
from touchstone.supervisor.job_signals import latest_token, standing_of
from touchstone.views.cards import RunCard, card_of
from touchstone.views.live import LiveView, Recent

_ROWS = 6
_TICKS = 240  # two minutes


class _Tails:
    def __init__(self, bundle_dir: Path) -> None:
        self._answers = Tail(bundle_dir, EvalResponse, _ROWS, 32 << 20)
        self._verdicts = Tail(bundle_dir, Verdict, _ROWS, 32 << 20)
        self._ticks = Tail(bundle_dir, ResourceSample, _TICKS, 1 << 18)
        self._turn = threading.Lock()

    def recent(self) -> Recent:
        with self._turn:
            return Recent(self._answers.rows(), self._verdicts.rows(), self._ticks.rows())


class Watcher:
    def __init__(self, runs: Library) -> None:
        self._runs, self._runs_dir = runs, runs.runs_dir
        self._launches = Launches(runs.runs_dir)
        self._tails = lru_cache(maxsize=4)(_Tails)

    def knows(self, name: str) -> bool:
        return locate_run(self._runs_dir, name) is not None or bool(self._launched(name))

    def look(self, name: str) -> LiveView:
        job, path = running_job(self._runs_dir), locate_run(self._runs_dir, name)
        recent = self._tails(path).recent() if path else Recent()
        if job and job.name == name:
            launch = self._launches.stored(job.token)
            judge_follows = launch is not None and any(
                a.startswith("--judge-config=") for a in launch.arguments
            )
            return LiveView(name, recent, job, standing_of(self._runs_dir, job), judge_follows)
        launch = self._next_or_last(name, has_bundle=path is not None)
        if launch is None and path is None:
            raise NotFound("gui.no_such_run", name=name)
        row = row_of(self._launches, launch) if launch else None
        card = self._card(path) if path and not (launch and launch.is_open) else None
        return LiveView(name, recent, row=row, card=card)

    def _launched(self, name: str) -> list[Launch]:
        return [launch for launch in self._launches.all() if launch.bundle == name]

    def _next_or_last(self, name: str, *, has_bundle: bool) -> Launch | None:
        launched = self._launched(name)
        if coming := next((launch for launch in launched if launch.is_open), None):
            return coming
        if not has_bundle:
            return next((launch for launch in launched if launch.state != "waiting"), None)
        token = latest_token(self._runs_dir, name)
        return next((launch for launch in launched if launch.token == token), None)

    def _card(self, path: Path) -> RunCard:
        if (manifest := read_manifest(path)).kind == "sweep":
            return RunCard(path.name, "sweep", manifest=manifest)
        return card_of(self._runs.result(path.name))
