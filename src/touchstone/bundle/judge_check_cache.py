"""Judges' checks, kept in the runs folder so that the next run need not repeat them."""

from contextlib import closing
from pathlib import Path

from touchstone.bundle import layout
from touchstone.bundle.files import writing
from touchstone.bundle.log import AppendLog, read_log
from touchstone.records import ProbeCall


class JudgeCheckCache:
    """Those of one judge on one pack."""

    def __init__(self, runs_dir: Path, key: str) -> None:
        self._path = runs_dir / layout.STATE_DIR / "judge-checks" / f"{key}.jsonl"

    def calls(self) -> list[ProbeCall]:
        # A damaged line leaves its check unfinished, and the call is made again.
        return [call for _, call in read_log(self._path, ProbeCall, [])]

    def add(self, call: ProbeCall) -> None:
        with writing(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
        with closing(AppendLog(self._path)) as log:
            log.append(call)
