"""The last rows of a growing log. Each look reads only the bytes that are new."""

import os
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Generic

from touchstone.bundle import layout
from touchstone.bundle.log import Stored, parse_row


class Tail(Generic[Stored]):
    def __init__(self, bundle_dir: Path, kind: type[Stored], rows: int, most_bytes: int) -> None:
        """A look that is more than `most_bytes` behind skips ahead."""
        self._path, self._kind = bundle_dir / layout.LOGS[kind], kind
        self._most_rows, self._most_bytes = rows, most_bytes
        self._rows: deque[Stored] = deque(maxlen=rows)
        self._inode = self._offset = 0

    def rows(self) -> list[Stored]:
        try:
            with self._path.open("rb") as file:
                stat = os.fstat(file.fileno())
                if stat.st_ino != self._inode or stat.st_size < self._offset:
                    self._inode, self._offset = stat.st_ino, 0
                    self._rows.clear()
                start = file.seek(max(self._offset, stat.st_size - self._most_bytes))
                fresh = file.read(self._most_bytes)
        except FileNotFoundError:
            return []
        *lines, unfinished = fresh.split(b"\n")
        self._offset = start + len(fresh) - len(unfinished)
        for line in lines[-self._most_rows :]:
            with suppress(ValueError, RecursionError):  # cut by a skip, or damage that the result reports
                self._rows.append(parse_row(self._kind, line))
        return list(self._rows)
