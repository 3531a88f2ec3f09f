"""The most memory that a process tree held while it gave one answer, which may be over between two ticks."""

import threading
import time
from typing import Self

from touchstone.machine.host import current_platform
from touchstone.machine.processes import Tree, tree_of

_INTERVAL_S = 0.02
_REST_FOR_EACH_READING = 30  # so that reading takes little from what is timed, also where it is slow
_FEWEST_READINGS = 4


class PeakMeter:
    """Reads a tree on a thread of its own, for as long as it is open."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._readings_mb: list[float] = []
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._read, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    @property
    def highest_mb(self) -> float | None:
        return max(self._readings_mb, default=None)

    @property
    def has_seen_enough(self) -> bool:
        """A few readings of a new process show only how it starts."""
        return len(self._readings_mb) >= _FEWEST_READINGS

    def _read(self) -> None:
        platform, rest_s = current_platform(), _INTERVAL_S
        while not self._stop.wait(rest_s):
            began_s = time.thread_time()
            if usage := Tree(tree_of([self._pid]), platform).read():
                self._readings_mb.append(usage.rss_mb)
            rest_s = max(_INTERVAL_S, _REST_FOR_EACH_READING * (time.thread_time() - began_s))
