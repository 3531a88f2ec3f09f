"""Moves whole bundles: into the runs folder, to its trash and back. No move replaces anything."""

import itertools
import os
from collections.abc import Container
from pathlib import Path

from touchstone.bundle.files import once_closed, writing

TRASH_DIR = ".trash"  # a dot keeps it out of every list of runs


def free_path(folder: Path, stem: str, reserved: Container[str] = ()) -> Path:
    """Named `stem`, or else with -2, -3 and so on."""
    names = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
    return next(
        folder / name for name in names if name not in reserved and not os.path.lexists(folder / name)
    )


def move_into(bundle_dir: Path, folder: Path) -> Path:
    """In one step, under its own name where that is free."""
    target = free_path(folder, bundle_dir.name)
    with writing(target):
        folder.mkdir(exist_ok=True)
        once_closed(lambda: bundle_dir.rename(target))
    return target
