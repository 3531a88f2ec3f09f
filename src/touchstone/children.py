"""Starts a process that ends with this one, however this one ends, and so does all that it started."""

import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import IO, Any


@contextmanager
def ending_descendants(pid: int) -> Iterator[None]:
    """Kills a process's present descendants after the block, also those that have left its process group."""
    import psutil

    descendants = []
    with suppress(psutil.Error):
        descendants = psutil.Process(pid).children(recursive=True)
    try:
        yield
    finally:
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()


if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _CREATE_SUSPENDED = 0x4
    _EXTENDED_LIMIT_INFORMATION = 9
    _KILL_ON_JOB_CLOSE = 0x2000
    _SET_QUOTA_AND_TERMINATE = 0x0101

    class _JobLimits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION as 64-bit Windows lays it out; only the flags are set."""

        _fields_ = (("times", ctypes.c_int64 * 2), ("flags", wintypes.DWORD), ("rest", ctypes.c_int64 * 15))

    def _checked(result: int) -> int:
        if not result:
            raise ctypes.WinError(ctypes.get_last_error())
        return result

    @contextmanager
    def child_process(
        command: Sequence[str], *, may_linger: bool = False, **options: Any
    ) -> Iterator[subprocess.Popen[bytes]]:
        """Windows ends a job object's processes when the last handle to it closes, and we hold that."""
        import psutil

        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = wintypes.HANDLE
        job = wintypes.HANDLE(_checked(kernel.CreateJobObjectW(None, None)))
        limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
        _checked(
            kernel.SetInformationJobObject(
                job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
            )
        )
        # Suspended, so that it starts no child before it is in the job.
        flags = _CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW
        process = subprocess.Popen(command, creationflags=flags, **options)
        try:
            handle = wintypes.HANDLE(_checked(kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, 0, process.pid)))
            _checked(kernel.AssignProcessToJobObject(job, handle))
            kernel.CloseHandle(handle)
            psutil.Process(process.pid).resume()
            yield process
        finally:
            kernel.CloseHandle(job)
            process.kill()
            process.wait()

else:
    # Kills the process group that it is told of when its input closes, which even SIGKILL to us does. Unless
    # we said that we are done, it first runs this file for the descendants outside the group.
    # A shell, since it weighs nothing and outlives a command that kills every Python.
    _WATCHER = """trap '' HUP INT TERM
read -r group || exit
read -r finished || { kill -s STOP -- "-$group"; "$@" "$group"; }
kill -s KILL -- "-$group\""""

    def _release_after(process: subprocess.Popen[bytes], watcher_input: IO[bytes]) -> None:
        process.wait()
        with suppress(BrokenPipeError, ValueError):  # the watcher was killed, or we were interrupted
            watcher_input.write(b"finished\n")

    @contextmanager
    def child_process(
        command: Sequence[str], *, may_linger: bool = False, **options: Any
    ) -> Iterator[subprocess.Popen[bytes]]:
        """The `options` are those of `Popen`. The caller closes the pipes that it asks for.

        What the command started ends with it, or with `may_linger` only at the end of the block.
        """
        with subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER, "watcher", sys.executable, "-P", __file__],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as watcher:
            assert watcher.stdin
            process = subprocess.Popen(command, start_new_session=True, **options)
            watcher.stdin.write(b"%d\n" % process.pid)
            waiter = threading.Thread(target=_release_after, args=(process, watcher.stdin), daemon=True)
            if not may_linger:
                waiter.start()
            try:
                yield process
            finally:
                with ending_descendants(process.pid) if process.returncode is None else nullcontext():
                    process.kill()
                    if may_linger:
                        _release_after(process, watcher.stdin)
                    else:
                        waiter.join()


if __name__ == "__main__":
    with ending_descendants(int(sys.argv[1])):
        pass
