"""macOS, through libSystem. Nothing here needs root."""

import ctypes
import platform
from contextlib import AbstractContextManager
from functools import cached_property

from touchstone.machine.inhibit import caffeinate
from touchstone.machine.portable import MB, Platform
from touchstone.records import Pressure

_PRESSURE: dict[int, Pressure] = {1: "normal", 2: "warn", 4: "critical"}
_THERMAL_PRESSURE = b"com.apple.system.thermalpressurelevel"
_THERMAL_HEAVY = 2  # <libkern/OSThermalNotification.h>: nominal, moderate, heavy, trapping, sleeping
_RUSAGE_INFO_V0 = 0


class _ResourceUsage(ctypes.Structure):
    """`rusage_info_v0` of <sys/resource.h>."""

    _fields_ = (
        ("uuid", ctypes.c_uint8 * 16),
        ("times_and_counts", ctypes.c_uint64 * 5),
        ("wired_size", ctypes.c_uint64),
        ("resident_size", ctypes.c_uint64),
        ("phys_footprint", ctypes.c_uint64),
        ("start_and_exit", ctypes.c_uint64 * 2),
    )


class MacOS(Platform):
    def __init__(self, libsystem: ctypes.CDLL) -> None:
        self._libsystem = libsystem

    def os_name(self) -> str:
        return f"macOS {platform.mac_ver()[0]}"

    def chip(self) -> str | None:
        name = ctypes.create_string_buffer(256)
        return name.value.decode() if self._sysctl(b"machdep.cpu.brand_string", name) else None

    def keep_awake(self) -> AbstractContextManager[bool]:
        return caffeinate()

    def pressure(self) -> Pressure | None:
        level = ctypes.c_int()
        known = self._sysctl(b"kern.memorystatus_vm_pressure_level", level)
        return _PRESSURE.get(level.value) if known else None

    def throttled(self) -> bool | None:
        level = ctypes.c_uint64()
        token = self._thermal_token
        if token is None or self._libsystem.notify_get_state(token, ctypes.byref(level)) != 0:
            return None
        return level.value >= _THERMAL_HEAVY

    def footprint_mb(self, pid: int) -> float | None:
        usage = _ResourceUsage()
        if self._libsystem.proc_pid_rusage(pid, _RUSAGE_INFO_V0, ctypes.byref(usage)) != 0:
            return None
        return int(usage.phys_footprint) / MB

    @cached_property
    def _thermal_token(self) -> int | None:
        token = ctypes.c_int()
        status = self._libsystem.notify_register_check(_THERMAL_PRESSURE, ctypes.byref(token))
        return token.value if status == 0 else None

    def _sysctl(self, name: bytes, into: ctypes.c_int | ctypes.Array[ctypes.c_char]) -> bool:
        size = ctypes.c_size_t(ctypes.sizeof(into))
        no_new_value = (None, ctypes.c_size_t(0))
        status: int = self._libsystem.sysctlbyname(
            name, ctypes.byref(into), ctypes.byref(size), *no_new_value
        )
        return status == 0
