"""Linux, read straight from /proc and /sys: psutil is too slow for once a request."""

import os
import platform
import re
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path

from touchstone.machine import procfs
from touchstone.machine.energy import Counter, Rapl, Scope
from touchstone.machine.inhibit import systemd_inhibit
from touchstone.machine.portable import MB, CpuTime, Listener, Memory, Platform, Usage
from touchstone.records import Pressure

# The share of the last ten seconds in which some task waited for memory.
WARN_STALL_PCT = 10
CRITICAL_STALL_PCT = 40

_MEMINFO = re.compile(rb"^(MemTotal|MemAvailable|SwapTotal|SwapFree): +(\d+)", re.MULTILINE)
_CHIP = re.compile(rb"^(?:model name|Model|Hardware)\s*: *(.+)", re.MULTILINE)
_NVIDIA_DRIVER = ("proc/driver/nvidia", "dev/nvidiactl", "usr/lib/wsl/lib/libnvidia-ml.so.1")


class Linux(Platform):
    def __init__(self, root: Path = Path("/")) -> None:
        self._root = root
        self._proc = str(root / "proc")
        self._page_mb = os.sysconf("SC_PAGE_SIZE") / MB
        self._tick_s = 1 / os.sysconf("SC_CLK_TCK")
        self._throttle_events: int | None = None
        self._lists_children = (root / "proc/thread-self/children").exists()
        if self._lists_children:
            self.rescan_s = 0.05

    def os_name(self) -> str:
        try:
            return f"{platform.freedesktop_os_release()['PRETTY_NAME']} ({super().os_name()})"
        except OSError:
            return super().os_name()

    def chip(self) -> str | None:
        found = _CHIP.search(procfs.read(f"{self._proc}/cpuinfo"))
        return " ".join(found[1].decode(errors="replace").split()) if found else None

    def has_nvidia_driver(self) -> bool:
        return any((self._root / path).exists() for path in _NVIDIA_DRIVER)

    def energy_counters(self) -> dict[Scope, Counter]:
        packages = Rapl.find(self._root)
        return {"package": packages} if packages else {}

    def keep_awake(self) -> AbstractContextManager[bool]:
        return systemd_inhibit() if (self._root / "run/systemd/system").exists() else nullcontext(False)

    def memory(self) -> Memory:
        mb = {name: int(kb) / 1024 for name, kb in _MEMINFO.findall(procfs.read(f"{self._proc}/meminfo"))}
        available_mb = mb[b"MemAvailable"]
        return Memory(mb[b"MemTotal"] - available_mb, available_mb, mb[b"SwapTotal"] - mb[b"SwapFree"])

    def cpu_time(self) -> CpuTime:
        # user, nice, system, idle, iowait, irq, softirq, steal. Guest time is already part of user.
        ticks = [int(field) for field in procfs.read(f"{self._proc}/stat", 256).split()[1:9]]
        total = sum(ticks)
        return CpuTime((total - ticks[3] - ticks[4]) * self._tick_s, total * self._tick_s)

    def pressure(self) -> Pressure | None:
        stalls = procfs.read(f"{self._proc}/pressure/memory", 256)
        if not stalls:
            return None
        stall_pct = float(stalls.split()[1].removeprefix(b"avg10="))
        if stall_pct >= CRITICAL_STALL_PCT:
            return "critical"
        return "warn" if stall_pct >= WARN_STALL_PCT else "normal"

    def throttled(self) -> bool | None:
        """Whether Intel's event counter rose since the last call, or the kernel is capping the clock."""
        signs = [int(state) > 0 for path in self._clock_caps if (state := procfs.read(path, 32))]
        if self._throttle_counter and (count := procfs.read(self._throttle_counter, 32)):
            before, self._throttle_events = self._throttle_events, int(count)
            signs.append(before is not None and self._throttle_events > before)
        return any(signs) if signs else None

    @cached_property
    def _throttle_counter(self) -> str | None:
        path = self._root / "sys/devices/system/cpu/cpu0/thermal_throttle/package_throttle_count"
        return str(path) if path.exists() else None

    @cached_property
    def _clock_caps(self) -> list[str]:
        devices = (self._root / "sys/class/thermal").glob("cooling_device*")
        return [f"{device}/cur_state" for device in devices if b"cpufreq" in procfs.read(f"{device}/type")]

    def listeners(self, port: int) -> Iterator[Listener]:
        return procfs.listeners(self._proc, port)

    def newest_pid(self) -> int | None:
        fields = procfs.read(f"{self._proc}/loadavg", 128).split()
        return int(fields[-1]) or None if fields else None  # sandboxes report a constant 0

    def identity(self, pid: int) -> object | None:
        # Its start in ticks since boot, which setting the clock cannot move. The name may hold ")".
        fields = procfs.read(f"{self._proc}/{pid}/stat", 1024).rpartition(b")")[2].split()
        return int(fields[19]) if fields else None

    def descendants(self, pid: int) -> dict[int, list[int]]:
        if not self._lists_children:
            return super().descendants(pid)
        children: dict[int, list[int]] = {}
        waiting = [pid]
        while waiting:
            parent = waiting.pop()
            children[parent] = procfs.children(self._proc, parent)
            waiting += children[parent]
        return children

    def command_line(self, pid: int) -> list[str]:
        return os.fsdecode(procfs.read(f"{self._proc}/{pid}/cmdline")).split("\0")

    def usage(self, pid: int) -> Usage | None:
        pages = procfs.read(f"{self._proc}/{pid}/statm", 128).split()
        if not pages or pages[1] == b"0":  # gone, or a zombie
            return None
        try:
            # The clock of clock_getcpuclockid(3): nanoseconds, where /proc counts hundredths.
            cpu_s = time.clock_gettime(~pid << 3 | 2)
        except OSError:
            return None
        return Usage(int(pages[1]) * self._page_mb, cpu_s)
