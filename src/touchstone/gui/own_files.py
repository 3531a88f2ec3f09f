"""The files that a form may name: those in the working folder and the runs folder."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from touchstone.bundle import layout
from touchstone.errors import Refused

_SUFFIXES = (".yaml", ".yml", ".json")
_LISTED_FOLDERS = (".", "packs", "configs")
_MOST_LISTED = 100
_TOP_KEY = re.compile(rb"^(?:\xef\xbb\xbf)?(categories|models|model) *:", re.MULTILINE)
_HEAD_BYTES = 1 << 18


def _find(named: str, runs_dir: Path) -> Path | None:
    folders = (Path.cwd().resolve(), runs_dir)

    def is_inside(path: str) -> bool:
        return any(Path(path).is_relative_to(folder) for folder in folders)

    # Looked at first without the disk: on Windows, resolving \\host\share would contact that host.
    spelt = [os.path.normpath(folder / named) for folder in folders if "\0" not in named]
    for path in (os.path.realpath(path) for path in spelt if is_inside(path)):
        if is_inside(path) and os.path.exists(path):  # noqa: PTH110 (pathlib's raises on a long name)
            return Path(path)
    return None


def own_path(named: str, runs_dir: Path) -> Path:
    """A file outside gets the same refusal as a missing one, so that a form cannot probe the disk."""
    if (path := _find(named, runs_dir)) is None:
        raise Refused("control.not_own_file", name=named, folders=(Path.cwd().resolve(), runs_dir))
    return path


def _is_document(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and path.is_file()


def own_document(named: str, runs_dir: Path) -> Path | None:
    path = _find(named, runs_dir)
    return path if path and _is_document(path) else None


def own_yaml(named: str, runs_dir: Path) -> Path:
    path = own_path(named, runs_dir)
    if not _is_document(path):
        raise Refused("control.not_yaml", name=named)
    return path


def config_file(named: str, runs_dir: Path) -> Path:
    """A config says where keys go, so none may come from a stranger's zip."""
    path = own_yaml(named, runs_dir)
    if (path.parent / layout.IMPORTED).is_file():
        raise Refused("control.imported_config", name=named)
    return path


def is_users_own(path: Path, runs_dir: Path) -> bool:
    """Uploads and other people's runs lie in the runs folder, so a config there names no code."""
    return not path.is_relative_to(runs_dir) or Path.cwd().resolve().is_relative_to(runs_dir)


def near(path: Path) -> str:
    """Returns the path as one would type it in the working folder."""
    working = Path.cwd().resolve()
    return path.relative_to(working).as_posix() if path.is_relative_to(working) else str(path)


@dataclass
class ListedFiles:
    packs: list[str] = field(default_factory=list)
    configs: list[str] = field(default_factory=list)
    judges: list[str] = field(default_factory=list)


def listed_files() -> ListedFiles:
    """Files are told apart by their keys and not loaded, so that a faulty one is offered and explained."""
    listed, working = ListedFiles(), Path.cwd().resolve()
    kinds = {b"categories": listed.packs, b"models": listed.configs, b"model": listed.judges}
    paths = [path for folder in _LISTED_FOLDERS for path in sorted((working / folder).glob("*.y*ml"))]
    for path in paths[:_MOST_LISTED]:
        if path.is_file() and path.resolve().is_relative_to(working) and os.access(path, os.R_OK):
            with path.open("rb") as file:
                if key := _TOP_KEY.search(file.read(_HEAD_BYTES)):
                    kinds[key[1]].append(near(path))
    return listed
