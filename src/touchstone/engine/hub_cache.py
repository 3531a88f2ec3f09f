"""Hugging Face's own cache, laid out as its clients expect, so that they and we share every download."""

import os
import shutil
from contextlib import AbstractContextManager
from pathlib import Path


def cache_root() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


class RepoCache:
    def __init__(self, repo: str) -> None:
        self._folder = cache_root() / f"models--{repo.replace('/', '--')}"
        self._main = self._folder / "refs" / "main"

    def files(self) -> dict[str, Path]:
        """What the cache holds of the revision that it knows as main, by name."""
        if not self._main.exists():
            return {}
        snapshot = self.file(self._main.read_text().strip(), "")
        return {path.relative_to(snapshot).as_posix(): path for path in snapshot.rglob("*") if path.is_file()}

    def file(self, revision: str, name: str) -> Path:
        return self._folder / "snapshots" / revision / name

    def blob(self, etag: str) -> Path:
        """Named after its content, so that a download never resumes into another revision."""
        return self._folder / "blobs" / etag

    def locked(self, blob: Path) -> AbstractContextManager[object]:
        from filelock import FileLock

        return FileLock(cache_root() / ".locks" / self._folder.name / f"{blob.name}.lock")

    def link(self, blob: Path, revision: str, name: str) -> None:
        """Give a whole blob its name in a revision."""
        path = self.file(revision, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # a link whose blob was deleted
        try:
            path.symlink_to(os.path.relpath(blob, path.parent))
        except OSError:  # Windows allows links only in developer mode
            shutil.move(blob, path)
        if not self._main.exists():
            self._main.parent.mkdir(exist_ok=True)
            self._main.write_text(revision)
