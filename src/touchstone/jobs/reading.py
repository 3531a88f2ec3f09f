"""Opens runs for the commands that only read."""

from collections.abc import Iterator
from pathlib import Path

from touchstone.analysis import Result, analyse
from touchstone.analysis.assemble import judges_of
from touchstone.bundle import list_runs, read_bundle
from touchstone.errors import Refused
from touchstone.i18n import Message


def open_result(
    bundle_dir: Path, judge: str | None = None, pass_mark: float | None = None, category: str | None = None
) -> Result:
    bundle = read_bundle(bundle_dir)
    if bundle.manifest.kind != "eval":
        raise Refused("run.not_an_eval", path=bundle_dir)
    return analyse(bundle, judge, pass_mark, category)


def open_all(runs_dir: Path, judge: str | None, damaged: dict[str, Message]) -> Iterator[Result]:
    """Every eval in the folder, or those that `judge` scored. An unreadable one goes to `damaged`."""
    if not runs_dir.is_dir():
        raise Refused("run.no_runs_folder", path=runs_dir)
    for path in list_runs(runs_dir):
        try:
            bundle = read_bundle(path)
        except Refused as refusal:
            damaged[path.name] = refusal.message
            continue
        if bundle.manifest.kind == "eval" and (judge is None or judge in judges_of(bundle)):
            yield analyse(bundle, judge)
