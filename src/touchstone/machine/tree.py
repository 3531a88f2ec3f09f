"""A server's processes, followed as its children come and go."""

import os
import time
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from touchstone.machine.current import current_platform
from touchstone.machine.portable import Platform, Usage


class Root(NamedTuple):
    pid: int
    identity: object


@dataclass(frozen=True, slots=True)
class ServerProcess:
    """A local server: the processes at its top, and everything below them."""

    roots: tuple[Root, ...]
    weights_path: str | None = None

    def for_model(self, weights_path: str | None) -> "ServerProcess":
        """The same tree without the runners of other weights."""
        return replace(self, weights_path=weights_path)

    def options(self) -> dict[str, str]:
        """The long options that it was started with, each with the word after it."""
        words = current_platform().command_line(self.roots[0].pid)
        parts = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
        return {flag: value for flag, value in pairwise([*parts, ""]) if flag.startswith("--")}

    def rss_mb(self) -> float | None:
        usage = Tree(self, current_platform()).read()
        return usage.rss_mb if usage else None


class Tree:
    """Reads a server again and again without searching for its processes each time."""

    def __init__(self, server: ServerProcess, platform: Platform) -> None:
        self._server = server
        self._platform = platform
        self._newest_pids: tuple[int | None, int | None] = (platform.newest_pid(), None)
        self._scanned_at = time.monotonic()
        self.pids = self._scan()
        self._cpu_s_by_pid: dict[int, float] = {}
        self._cpu_s = 0.0

    def read(self) -> Usage | None:
        """The sum over the tree, or `None` if it is gone or closed to us. `cpu_s` never falls."""
        if self._is_stale():
            self._rescan()
        try:
            usages = {pid: usage for pid in self.pids if (usage := self._platform.usage(pid))}
        except PermissionError:
            return None
        for pid, usage in usages.items():
            self._cpu_s += max(0.0, usage.cpu_s - self._cpu_s_by_pid.get(pid, 0.0))
            self._cpu_s_by_pid[pid] = usage.cpu_s
        if not usages:
            return None
        rss, _, footprints, memories = zip(*usages.values(), strict=True)
        return Usage(sum(rss), self._cpu_s, _sum_if_whole(footprints), _sum_if_whole(memories))

    def _is_stale(self) -> bool:
        now = time.monotonic()
        if now - self._scanned_at < self._platform.rescan_s:
            return False
        self._scanned_at = now
        newest = self._platform.newest_pid()
        # Look twice after a birth: a child shows its parent's command line until it has started its own.
        settled = newest is not None and self._newest_pids == (newest, newest)
        self._newest_pids = (newest, self._newest_pids[0])
        return not settled

    def _rescan(self) -> None:
        self.pids = self._scan()
        self._cpu_s_by_pid = {pid: cpu_s for pid, cpu_s in self._cpu_s_by_pid.items() if pid in self.pids}

    def _scan(self) -> set[int]:
        pids = set()
        for root in self._server.roots:
            if self._platform.identity(root.pid) != root.identity:
                continue
            children = self._platform.descendants(root.pid)
            waiting = [root.pid]
            while waiting:
                pids.add(pid := waiting.pop())
                waiting += filter(self._belongs, children.pop(pid, ()))
        return pids

    def _belongs(self, pid: int) -> bool:
        if pid == os.getpid():
            return False
        ours = self._server.weights_path
        named = _named_weights(self._platform.command_line(pid)) if ours else None
        return not ours or named is None or _same_weights(Path(named), Path(ours))


def _sum_if_whole(parts: tuple[float | None, ...]) -> float | None:
    return None if None in parts else sum(filter(None, parts))


def _named_weights(arguments: list[str]) -> str | None:
    for flag, value in pairwise([*arguments, ""]):
        if flag.startswith("--model="):
            return flag.removeprefix("--model=")
        # `python -m package` names no weights.
        if flag == "--model" or (flag == "-m" and ("/" in value or "\\" in value or value.endswith(".gguf"))):
            return value
    return None


def _same_weights(one: Path, other: Path) -> bool:
    # A relative path is relative to the server's folder, not ours, so it can only be matched by its end.
    short, long = sorted(([part for part in path.parts if part != ".."] for path in (one, other)), key=len)
    if long[len(long) - len(short) :] == short:
        return True
    return os.path.realpath(one) == os.path.realpath(other)
