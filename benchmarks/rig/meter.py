"""Runs a command, and tells what it and its children took. Linux and macOS."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

MB = 1 << 20
_POLL_S = 0.2
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
# A process inherits its starter's peak memory, so the starter is as small as Python gets.
_STARTER = """
import os, sys, time
began = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as report:
    print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Reading(NamedTuple):
    ts: float
    own_mb: float
    helpers_mb: float


class Spent(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float  # the kernel's peak for the command, plus the most that its children were seen to hold
    output: str
    readings: list[Reading]


def _reading(starter):
    with suppress(psutil.NoSuchProcess):
        for command in starter.children():
            helpers = sum(helper.memory_info().rss for helper in command.children(recursive=True))
            return Reading(time.time(), command.memory_info().rss / MB, helpers / MB)
    return Reading(time.time(), 0, 0)


def metered(command, folder, *, env=None, watch_memory=False):
    """The command has `folder` as its home, and no proxy, model hub or other server to call."""
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "TMPDIR") if name in os.environ}
    offline = {"HOME": str(folder), "HF_HUB_OFFLINE": "1", "TOUCHSTONE_SERVERS": "", "LANG": "C.UTF-8"}
    with tempfile.TemporaryDirectory() as scratch:
        report, log, readings = Path(scratch, "report"), Path(scratch, "log"), []
        line = [sys.executable, "-S", "-I", "-c", _STARTER, report, *map(str, command)]
        with (
            log.open("wb") as sink,
            subprocess.Popen(
                line, cwd=folder, env=kept | offline | (env or {}), stdout=sink, stderr=sink
            ) as process,
        ):
            starter = psutil.Process(process.pid)
            while watch_memory and process.poll() is None:
                readings.append(_reading(starter))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_S)
        output = log.read_text(errors="replace")
        if process.returncode:
            raise RuntimeError(f"{command} ended with {process.returncode}:\n{output[-3000:]}")
        wall_s, cpu_s, peak = map(float, report.read_text().split())
    helpers_mb = max((reading.helpers_mb for reading in readings), default=0)
    return Spent(wall_s, cpu_s, peak * _RSS_UNIT / MB + helpers_mb, output, readings)
