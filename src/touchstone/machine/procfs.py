"""Linux's /proc, whose files vanish with their processes and may be closed to us."""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from touchstone.machine.portable import Address, Listener, parse_address

_LISTEN = "0A"


def read(path: str, limit: int = 16384) -> bytes:
    """The start of a file, in three system calls. Empty if it cannot be read."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, limit)
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def children(proc: str, pid: int) -> list[int]:
    """The kernel lists a child under the thread that started it."""
    try:
        threads = os.listdir(f"{proc}/{pid}/task")  # noqa: PTH208 (pathlib costs more than the call)
    except OSError:
        return []
    return [
        int(child) for thread in threads for child in read(f"{proc}/{pid}/task/{thread}/children").split()
    ]


def listeners(proc: str, port: int) -> Iterator[Listener]:
    processes = [entry for entry in Path(proc).iterdir() if entry.name.isdigit()]
    for address, uid, inode in _sockets(Path(proc), port):
        holders, suspects = [], []
        for process in processes:
            with suppress(OSError):  # it ended meanwhile
                try:
                    if _holds(process, inode):
                        holders.append(int(process.name))
                except PermissionError:
                    if _could_hold(process, port, uid, inode):
                        suspects.append(int(process.name))
        yield Listener(address, tuple(holders), tuple(suspects))


def _sockets(folder: Path, port: int) -> Iterator[tuple[Address, str, str]]:
    """The address, owner and inode of each socket that listens on `port`."""
    for table in ("net/tcp", "net/tcp6"):
        with suppress(FileNotFoundError), (folder / table).open() as rows:
            next(rows, None)
            for fields in map(str.split, rows):
                words, _, listening_port = fields[1].partition(":")
                if fields[3] == _LISTEN and int(listening_port, 16) == port:
                    native = (struct.pack("=I", int(words[i : i + 8], 16)) for i in range(0, len(words), 8))
                    yield parse_address(b"".join(native)), fields[7], fields[9]


def _holds(process: Path, inode: str) -> bool:
    with os.scandir(process / "fd") as descriptors:
        for descriptor in descriptors:
            with suppress(FileNotFoundError):
                if os.readlink(descriptor.path) == f"socket:[{inode}]":  # noqa: PTH115 (as above)
                    return True
    return False


def _could_hold(process: Path, port: int, uid: str, inode: str) -> bool:
    """Whether a process runs as the socket's owner, and outside any container that hides the socket."""
    uids = read(f"{process}/status").partition(b"\nUid:")[2].split()[:4]
    if uid.encode() not in uids or not read(f"{process}/cmdline", 1):  # kernel threads have none
        return False
    return any(inode == seen for _, _, seen in _sockets(process, port))
