"""NVIDIA cards, through the driver's NVML."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Literal, NamedTuple

import psutil

from touchstone.machine.portable import MB, Platform

_IDLE_MB = 64  # a card that holds no more than this runs no model, since a program's context takes more


class GpuMemory(NamedTuple):
    mb: float
    method: Literal["process", "told", "device"]


class Nvidia:
    def __init__(self, nvml: ModuleType) -> None:
        self._nvml = nvml
        self._devices = []
        for index in range(nvml.nvmlDeviceGetCount()):
            with suppress(nvml.NVMLError):  # a card that this user may not use
                self._devices.append(nvml.nvmlDeviceGetHandleByIndex(index))

    def names(self) -> list[str]:
        try:
            return [self._nvml.nvmlDeviceGetName(device) for device in self._devices]
        except self._nvml.NVMLError:
            return []

    def memory(self, pids: Collection[int]) -> GpuMemory | None:
        """Returns what `pids` hold on all cards, or the total where the driver cannot say whose it is."""
        users = self._users()
        ours = [used for pid, used in users if pid in pids]
        if ours and None not in ours:
            return GpuMemory(sum(filter(None, ours)) / MB, "process")
        # Inside a container the driver lists the host's ids, which say nothing about ours.
        if users and not ours and all(psutil.pid_exists(pid) for pid, _ in users):
            return None
        try:
            # The first version of this call counts what the driver reserves for itself.
            cards = [self._nvml.nvmlDeviceGetMemoryInfo(d, self._nvml.nvmlMemory_v2) for d in self._devices]
        except self._nvml.NVMLError:
            return None
        used_mb = [card.used / MB for card in cards]
        return GpuMemory(sum(used_mb), "device") if any(mb > _IDLE_MB for mb in used_mb) else None

    def energy_j(self) -> float | None:
        """Returns what all cards have used since the driver loaded. Cards before Volta have no counter."""
        try:
            used_mj = [self._nvml.nvmlDeviceGetTotalEnergyConsumption(device) for device in self._devices]
        except self._nvml.NVMLError:
            return None
        return sum(used_mj) / 1000 if used_mj else None

    def _users(self) -> list[tuple[int, int | None]]:
        """Lists each process on each card with its bytes, or nothing if a card does not tell."""
        users: list[tuple[int, int | None]] = []
        try:
            for device in self._devices:
                # Vulkan backends count as graphics, and one process can be in both lists.
                running = [
                    *self._nvml.nvmlDeviceGetGraphicsRunningProcesses(device),
                    *self._nvml.nvmlDeviceGetComputeRunningProcesses(device),
                ]
                users += {process.pid: process.usedGpuMemory for process in running}.items()
        except self._nvml.NVMLError:
            return []
        return users


@contextmanager
def open_nvidia(platform: Platform) -> Iterator[Nvidia | None]:
    """Yields the machine's cards, or `None` without a working driver."""
    if not platform.has_nvidia_driver():
        yield None
        return
    import pynvml

    cards = None
    with suppress(pynvml.NVMLError):  # such as after a driver update, until the next boot
        pynvml.nvmlInit()
        cards = Nvidia(pynvml)
    try:
        yield cards
    finally:
        if cards:
            pynvml.nvmlShutdown()
