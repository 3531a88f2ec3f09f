"""Code runs only when the user has named it on this machine, in a flag or in a config of their own.

A run's folder may be a stranger's that was merely copied here, so what it says is never enough. The record of
what was named is therefore kept in the user's cache.
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from touchstone.config import cache_dir
from touchstone.errors import Refused


@dataclass(frozen=True, slots=True)
class NamedCode:
    text: str  # a function as `file.py:NAME`, or a command line
    folder: Path  # where it runs, and where its relative paths start

    def allow(self) -> None:
        """Records that the user named it. Nothing that a run, a pack or a web form holds may get here."""
        try:
            self._record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._record.touch()
        except OSError as error:
            raise Refused("own_code.unrecorded", folder=self._record.parent, cause=error.strerror) from None

    @property
    def is_allowed(self) -> bool:
        return self._record.is_file()

    def require(self, command: str) -> None:
        """Refuses code that the user never named. `command` is the one by which they would name it."""
        if not self.is_allowed:
            raise Refused("own_code.not_named", code=self.text, command=command)

    @property
    def _record(self) -> Path:
        """An empty file named by a hash, since a command line may hold a key."""
        material = json.dumps([self.text, str(self.folder.absolute())])
        return cache_dir() / "named-code" / hashlib.sha256(material.encode()).hexdigest()
