"""Energy, from the counters that a machine has. Where it has none, nothing is estimated."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from touchstone.machine import procfs

Scope = Literal["gpu", "package", "chip"]
Counter = Callable[[], float | None]  # joules since some fixed moment; None when a reading fails
Readings = Mapping[Scope, float]

_CHIP_PARTS = ("cpu_total_mj", "gpu_mj", "gpu_sram_mj", "ane_mj", "dram_mj")


class Energy(NamedTuple):
    joules: float
    scope: str


def read_all(counters: Mapping[Scope, Counter]) -> Readings:
    return {scope: joules for scope, counter in counters.items() if (joules := counter()) is not None}


def used_between(before: Readings, after: Readings) -> Energy | None:
    """None unless every counter moved: each steps only now and then, and a part would pass for the whole."""
    if not before or before.keys() != after.keys() or any(after[scope] <= before[scope] for scope in before):
        return None
    return Energy(sum(after[scope] - before[scope] for scope in before), "+".join(sorted(before)))


class Rapl:
    """Linux's counter of each CPU package. It wraps within minutes, so it must be read often."""

    def __init__(self, zones: list[Path]) -> None:
        self._ranges_uj = {zone: int(procfs.read(f"{zone}/max_energy_range_uj", 32)) for zone in zones}
        self._last_uj: dict[Path, int] = {}
        self._total_uj = 0

    @classmethod
    def find(cls, root: Path) -> "Rapl | None":
        """None where there is no counter, or it is root's alone, as it is by default since Linux 5.10."""
        zones = sorted((root / "sys/class/powercap").glob("intel-rapl:*"))
        packages = [zone for zone in zones if procfs.read(f"{zone}/name", 32).startswith(b"package")]
        files = (f"{zone}/{name}" for zone in packages for name in ("energy_uj", "max_energy_range_uj"))
        return cls(packages) if packages and all(procfs.read(file, 32) for file in files) else None

    def __call__(self) -> float | None:
        for zone, range_uj in self._ranges_uj.items():
            if not (reading := procfs.read(f"{zone}/energy_uj", 32)):
                return None
            step_uj = int(reading) - self._last_uj.get(zone, int(reading))
            self._total_uj += step_uj + range_uj if step_uj < 0 else step_uj
            self._last_uj[zone] = int(reading)
        return self._total_uj / 1e6


def apple_chip() -> Counter | None:
    """The cores, GPU, Neural Engine and memory of Apple silicon. None on an Intel Mac or in a virtual one."""
    try:
        from zeus_apple_silicon import AppleEnergyMonitor

        monitor = AppleEnergyMonitor()
    except (ImportError, RuntimeError):
        return None

    def joules() -> float | None:
        try:
            metrics = monitor.get_cumulative_energy()
        except RuntimeError:
            return None
        if metrics.cpu_total_mj is None or metrics.gpu_mj is None:  # a chip that the library does not know
            return None
        return sum(getattr(metrics, part) or 0 for part in _CHIP_PARTS) / 1000

    return joules
