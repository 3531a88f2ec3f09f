"""What one request cost, gathered from the readings taken while it ran."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from touchstone.machine.energy import Readings, used_between
from touchstone.machine.nvidia import GpuMemory
from touchstone.machine.portable import Memory, Usage
from touchstone.records import PRESSURE_LEVELS, Pressure

SUSPEND_S = 5.0


@dataclass(slots=True, kw_only=True)
class RequestResources:
    """The resource fields of an `EvalResponse`, and whether the request spanned a suspend."""

    peak_rss_mb: float | None = None
    peak_footprint_mb: float | None = None
    peak_memory_mb: float | None = None
    peak_gpu_mb: float | None = None
    gpu_method: str | None = None
    server_cpu_s: float | None = None
    energy_j: float | None = None
    energy_scope: str | None = None
    sys_used_mb: float | None = None
    mem_pressure_max: str | None = None
    throttled: bool | None = None
    power_source: str | None = None
    suspended: bool = False


class Conditions(NamedTuple):
    """The readings that are too slow to take for each request."""

    memory: Memory
    pressure: Pressure | None
    throttled: bool | None
    power_source: str | None
    gpu: GpuMemory | None


class Request:
    """A request in flight."""

    def __init__(self, server: Usage | None, energy: Readings) -> None:
        self._first, self._first_energy = server, energy
        self._seen = RequestResources()
        self._has_conditions = False
        self._began_s = self._awake_s = time.monotonic()
        self._began_ts = time.time()

    def forget_start(self) -> None:
        """The server's CPU time and the energy since the start are not this request's alone."""
        self._first, self._first_energy = None, {}

    def observe(self, server: Usage | None, conditions: Conditions) -> None:
        self._observe_server(server)
        self._observe_conditions(conditions)

    def finish(self, server: Usage | None, latest: Conditions, energy: Readings) -> RequestResources:
        """`latest` stands in for a request that fell between two ticks."""
        self._observe_server(server)
        if not self._has_conditions:
            self._observe_conditions(latest)
        if server and self._first:
            self._seen.server_cpu_s = round(server.cpu_s - self._first.cpu_s, 6)
        if used := used_between(self._first_energy, energy):
            self._seen.energy_j, self._seen.energy_scope = round(used.joules, 3), used.scope
        # On Linux and macOS the monotonic clock stands still during sleep, so only the wall clock shows it.
        if (time.time() - self._began_ts) - (time.monotonic() - self._began_s) > SUSPEND_S:
            self._seen.suspended = True
        return self._seen

    def _observe_server(self, server: Usage | None) -> None:
        seen, now_s = self._seen, time.monotonic()
        seen.suspended |= now_s - self._awake_s > SUSPEND_S
        self._awake_s = now_s
        if server:
            seen.peak_rss_mb = _peak(seen.peak_rss_mb, server.rss_mb)
            seen.peak_footprint_mb = _peak(seen.peak_footprint_mb, server.footprint_mb)
            seen.peak_memory_mb = _peak(seen.peak_memory_mb, server.memory_mb)

    def _observe_conditions(self, now: Conditions) -> None:
        seen = self._seen
        self._has_conditions = True
        seen.sys_used_mb = _peak(seen.sys_used_mb, now.memory.used_mb)
        levels = [level for level in PRESSURE_LEVELS if level in (seen.mem_pressure_max, now.pressure)]
        seen.mem_pressure_max = levels[-1] if levels else None
        if now.throttled is not None:
            seen.throttled = seen.throttled or now.throttled
        if now.power_source and seen.power_source != "battery":
            seen.power_source = now.power_source
        if now.gpu and now.gpu.method == seen.gpu_method:
            seen.peak_gpu_mb = _peak(seen.peak_gpu_mb, now.gpu.mb)
        elif now.gpu and seen.gpu_method != "process":  # the two methods never mix, and the exact one wins
            seen.peak_gpu_mb, seen.gpu_method = rounded(now.gpu.mb), now.gpu.method


def rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 1)


def _peak(peak: float | None, value: float | None) -> float | None:
    return rounded(value) if peak is None or (value is not None and value > peak) else peak
