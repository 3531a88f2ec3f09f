"""The rows that watching the machine leaves."""

from dataclasses import dataclass
from typing import Literal

from touchstone.records.answers import Record

Pressure = Literal["normal", "warn", "critical"]
PRESSURE_LEVELS: tuple[Pressure, ...] = ("normal", "warn", "critical")

MB_PER_GB = 1024


@dataclass(slots=True, kw_only=True)
class ResourceSample(Record):
    """One tick of the sampler. Every CPU figure is a share of the whole machine, 0 to 100."""

    ts: float
    sys_used_mb: float | None = None
    sys_available_mb: float | None = None
    swap_used_mb: float | None = None
    server_rss_mb: float | None = None
    server_footprint_mb: float | None = None
    gpu_mb: float | None = None
    mem_pressure_level: str | None = None
    throttled: bool | None = None
    cpu_pct: float | None = None
    other_cpu_pct: float | None = None  # neither the server nor touchstone
