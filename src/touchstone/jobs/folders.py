"""Where a new bundle goes, and the manifest that it begins with."""

import itertools
import os
import re
from datetime import datetime
from pathlib import Path

from touchstone.bundle import FORMAT, Host, Manifest, layout
from touchstone.config import Config
from touchstone.errors import Refused
from touchstone.machine import detect_host
from touchstone.pack import Pack
from touchstone.version import __version__

DEFAULT_RUNS_DIR = Path("runs")
_NAME_CHARS = 60


def new_bundle_dir(runs_dir: Path, suffix: str) -> Path:
    """`suffix` is made safe for every file system."""
    safe = re.sub(r"[^\w.-]+", "-", suffix)[:_NAME_CHARS].rstrip(".-")
    stem = f"{datetime.now():%Y-%m-%d_%H%M%S}_{safe}"
    names = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
    return next(runs_dir / name for name in names if not os.path.lexists(runs_dir / name))


def refuse_if_taken(bundle_dir: Path, pack: Pack | None) -> None:
    """A pack alone may be there, from a job that was killed while it made the folder."""
    try:
        holds_a_run = (bundle_dir / layout.MANIFEST).exists()
    except OSError as error:
        raise Refused("bundle.unwritable", path=bundle_dir, cause=error.strerror) from error
    if holds_a_run:
        raise Refused("run.bundle_exists", path=bundle_dir)
    ours = [*layout.LOGS.values(), layout.SCORES, layout.RAW, layout.SCORECARD]
    stored_pack = bundle_dir / layout.PACK
    foreign_pack = pack and stored_pack.exists() and stored_pack.read_bytes() != pack.text.encode()
    if bundle_dir.is_file() or foreign_pack or any((bundle_dir / name).exists() for name in ours):
        raise Refused("run.folder_taken", path=bundle_dir)


def new_manifest(kind: str, config: Config | None) -> Manifest:
    config = config or Config()
    return Manifest(
        format=FORMAT,
        kind=kind,
        touchstone_version=__version__,
        date=datetime.now().astimezone().isoformat(timespec="seconds"),
        host=Host(**detect_host(config.machine)),
        config_path=str(config.source.resolve()) if config.source else None,
        server_process_match=config.server_process_match,
        request_timeout_s=config.request_timeout_s,
    )
