"""Against stand-ins that behave as Microsoft documents kernel32, powrprof and the registry."""

import ctypes
import os
import struct
from contextlib import nullcontext
from ipaddress import ip_address
from types import SimpleNamespace

import psutil
import pytest

from touchstone.machine.portable import Listener
from touchstone.machine.windows import Windows

HANDLE = 1 << 40


def windows(**functions):
    library = SimpleNamespace(**functions)
    return Windows(library, library, library)


@pytest.mark.parametrize(
    ("low", "high", "level"), [(0, 1, "normal"), (0, 0, "warn"), (1, 0, "critical"), (None, None, None)]
)
def test_pressure_follows_the_two_memory_notifications(low, high, level):
    def create(kind):
        assert create.restype is ctypes.c_void_p
        return HANDLE + kind

    def query(handle, state):
        signalled = (low, high)[handle.value - HANDLE]
        state._obj.value = signalled or 0
        return signalled is not None

    system = windows(CreateMemoryResourceNotification=create, QueryMemoryResourceNotification=query)
    assert system.pressure() == level


@pytest.mark.parametrize(
    ("status", "limit_mhz", "throttled"), [(0, 3000, False), (0, 1800, True), (0, 0, None), (-1, 1800, None)]
)
def test_a_limit_below_the_top_clock_is_throttling_and_an_idle_clock_is_not(status, limit_mhz, throttled):
    def call(level, _input, _input_size, output, output_size):
        cores = b"".join(struct.pack("6I", n, 3000, 800, limit_mhz, 2, 1) for n in range(os.cpu_count()))
        assert (level, output_size) == (11, len(cores))
        ctypes.memmove(output, cores, len(cores))
        return status

    assert windows(CallNtPowerInformation=call).throttled() is throttled


@pytest.mark.parametrize(("previous", "could"), [(-(2**31), True), (0, False)])
def test_the_system_is_required_until_the_run_ends(previous, could):
    states = []

    def set_state(state):
        states.append(state.value)
        return previous

    with windows(SetThreadExecutionState=set_state).keep_awake() as awake:
        assert (awake, states) == (could, [0x80000001])
    assert states == [0x80000001, 0x80000000]


def test_the_chip_comes_from_the_registry():
    registry = {
        ("HKLM", r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"): {"ProcessorNameString": "Ryzen 7  "}
    }
    system = windows(
        HKEY_LOCAL_MACHINE="HKLM",
        OpenKey=lambda *key: nullcontext(registry[key]),
        QueryValueEx=lambda key, name: (key[name], 1),
    )
    assert system.chip() == "Ryzen 7"


def test_listeners_come_from_the_systems_table(monkeypatch):
    def row(status, port, pid):
        return SimpleNamespace(status=status, laddr=SimpleNamespace(ip="127.0.0.1", port=port), pid=pid)

    table = [row("ESTABLISHED", 4711, 1), row("LISTEN", 4712, 2), row("LISTEN", 4711, 3)]
    monkeypatch.setattr(psutil, "net_connections", lambda kind: table)
    assert list(windows().listeners(4711)) == [Listener(ip_address("127.0.0.1"), (3,))]


def test_the_nvidia_driver_is_known_by_its_library(lay_out, monkeypatch):
    monkeypatch.setenv("WINDIR", str(lay_out({})))
    monkeypatch.delenv("PROGRAMFILES", raising=False)
    assert not windows().has_nvidia_driver()
    lay_out({"System32/nvml.dll": ""})
    assert windows().has_nvidia_driver()
