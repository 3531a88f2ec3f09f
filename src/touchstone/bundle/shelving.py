"""Moves whole bundles: into the runs folder, to its trash and back. No move replaces anything."""

import itertools
import os
from pathlib import Path

from touchstone.bundle.files import writing

TRASH_DIR = ".trash"  # a dot keeps it out of every list of runs


def move_into(bundle_dir: Path, folder: Path) -> Path:
    """In one step, under its own name or else with -2, -3 and so on."""
    names = itertools.chain([bundle_dir.name], (f"{bundle_dir.name}-{n}" for n in itertools.count(2)))
    target = next(folder / name for name in names if not os.path.lexists(folder / name))
    with writing(target):
        folder.mkdir(exist_ok=True)
        return bundle_dir.rename(target)
