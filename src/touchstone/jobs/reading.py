"""Opens a run for the commands that only read."""

from pathlib import Path

from touchstone.analysis import Result, analyse
from touchstone.bundle import read_bundle
from touchstone.errors import Refused


def open_result(
    bundle_dir: Path, judge: str | None = None, pass_mark: float | None = None, category: str | None = None
) -> Result:
    bundle = read_bundle(bundle_dir)
    if bundle.manifest.kind != "eval":
        raise Refused("run.not_an_eval", path=bundle_dir)
    return analyse(bundle, judge, pass_mark, category)
