"""Windows, through kernel32, powrprof and the registry. Nothing here needs an administrator."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType

import psutil

from touchstone.machine.portable import Listener, Platform, parse_address
from touchstone.records import Pressure

_ES_CONTINUOUS = 0x80000000
_ES_SYSTEM_REQUIRED = 0x00000001
_LOW_MEMORY, _HIGH_MEMORY = 0, 1
_PROCESSOR_INFORMATION = 11
_PROCESSOR_KEY = r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"
_NVML = (("WINDIR", "System32/nvml.dll"), ("PROGRAMFILES", "NVIDIA Corporation/NVSMI/nvml.dll"))


class _ProcessorPower(ctypes.Structure):
    """`PROCESSOR_POWER_INFORMATION`."""

    _fields_ = tuple(
        (name, ctypes.c_uint32)
        for name in ("number", "max_mhz", "current_mhz", "mhz_limit", "max_idle_state", "idle_state")
    )


class Windows(Platform):
    def __init__(self, kernel32: ctypes.CDLL, powrprof: ctypes.CDLL, winreg: ModuleType) -> None:
        self._kernel32 = kernel32
        self._powrprof = powrprof
        self._winreg = winreg

    def os_name(self) -> str:
        return f"Windows {platform.version()}"

    def chip(self) -> str | None:
        try:
            with self._winreg.OpenKey(self._winreg.HKEY_LOCAL_MACHINE, _PROCESSOR_KEY) as key:
                return str(self._winreg.QueryValueEx(key, "ProcessorNameString")[0]).strip()
        except OSError:
            return None

    def has_nvidia_driver(self) -> bool:
        return any(Path(os.environ[base], path).exists() for base, path in _NVML if base in os.environ)

    @contextmanager
    def keep_awake(self) -> Iterator[bool]:
        """The request belongs to the calling thread, and Windows drops it when that ends."""
        set_state = self._kernel32.SetThreadExecutionState
        try:
            yield set_state(ctypes.c_uint32(_ES_CONTINUOUS | _ES_SYSTEM_REQUIRED)) != 0
        finally:
            set_state(ctypes.c_uint32(_ES_CONTINUOUS))

    def pressure(self) -> Pressure | None:
        low, high = map(self._is_signalled, self._memory_notifications)
        if low is None or high is None:
            return None
        if low:
            return "critical"
        return "normal" if high else "warn"

    def throttled(self) -> bool | None:
        cores = (_ProcessorPower * (os.cpu_count() or 1))()
        status = self._powrprof.CallNtPowerInformation(
            _PROCESSOR_INFORMATION, None, 0, ctypes.byref(cores), ctypes.sizeof(cores)
        )
        capped = [core.mhz_limit < core.max_mhz for core in cores if core.mhz_limit]
        return any(capped) if status == 0 and capped else None

    def listeners(self, port: int) -> Iterator[Listener]:
        for connection in psutil.net_connections("tcp"):
            local = connection.laddr
            if connection.status == psutil.CONN_LISTEN and local and local.port == port and connection.pid:
                yield Listener(parse_address(local.ip), (connection.pid,))

    @cached_property
    def _memory_notifications(self) -> list[int | None]:
        create = self._kernel32.CreateMemoryResourceNotification
        create.restype = ctypes.c_void_p  # a handle does not fit the default int
        return [create(_LOW_MEMORY), create(_HIGH_MEMORY)]

    def _is_signalled(self, handle: int | None) -> bool | None:
        state = ctypes.c_int()
        query = self._kernel32.QueryMemoryResourceNotification
        return bool(state.value) if handle and query(ctypes.c_void_p(handle), ctypes.byref(state)) else None
