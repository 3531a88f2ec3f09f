"""Against a stand-in for libSystem that writes the bytes which Apple's headers describe."""

import ctypes
import os
import struct
import sys
from types import SimpleNamespace

import psutil
import pytest

from touchstone.machine.macos import MacOS


def write(pointer, data):
    assert len(data) <= ctypes.sizeof(pointer._obj)
    ctypes.memmove(pointer, data, len(data))
    return 0


def with_sysctl(values):
    def sysctlbyname(name, old, old_size, new, new_size):
        assert (old_size._obj.value, new, new_size.value) == (ctypes.sizeof(old._obj), None, 0)
        return write(old, values[name]) if name in values else -1

    return MacOS(SimpleNamespace(sysctlbyname=sysctlbyname))


@pytest.mark.parametrize(("number", "level"), [(1, "normal"), (2, "warn"), (4, "critical"), (0, None)])
def test_pressure_is_the_kernels_level(number, level):
    assert with_sysctl({b"kern.memorystatus_vm_pressure_level": struct.pack("i", number)}).pressure() == level


def test_the_chip_is_the_brand_string_and_a_failed_sysctl_is_unknown():
    assert with_sysctl({b"machdep.cpu.brand_string": b"Apple M3 Max\0"}).chip() == "Apple M3 Max"
    assert (with_sysctl({}).chip(), with_sysctl({}).pressure()) == (None, None)


def test_the_footprint_stands_beside_the_resident_size():
    def proc_pid_rusage(pid, flavor, buffer):
        assert flavor == 0
        wired, resident, footprint = 1 << 20, 2 << 20, 9000 << 20
        usage = struct.pack("16s10Q", b"uuid", 1, 2, 3, 4, 5, wired, resident, footprint, 6, 7)
        return write(buffer, usage) if pid == os.getpid() else -1

    mac = MacOS(SimpleNamespace(proc_pid_rusage=proc_pid_rusage))
    usage = mac.usage(os.getpid())
    assert usage.footprint_mb == 9000
    assert usage.rss_mb == pytest.approx(psutil.Process().memory_info().rss / 2**20, abs=5)
    assert mac.footprint_mb(os.getpid() + 1) is None


@pytest.mark.parametrize(
    ("status", "level", "throttled"), [(0, 0, False), (0, 1, False), (0, 2, True), (0, 3, True), (1, 0, None)]
)
def test_heavy_thermal_pressure_is_throttling(status, level, throttled):
    def register(name, token):
        assert name == b"com.apple.system.thermalpressurelevel"
        return status or write(token, struct.pack("i", 17))

    def get_state(token, state):
        assert token == 17
        return write(state, struct.pack("Q", level))

    mac = MacOS(SimpleNamespace(notify_register_check=register, notify_get_state=get_state))
    assert mac.throttled() is throttled


@pytest.mark.parametrize(
    ("battery", "source"),
    [
        (SimpleNamespace(power_plugged=True), "ac"),
        (SimpleNamespace(power_plugged=False), "battery"),
        (SimpleNamespace(power_plugged=None), None),
        (None, None),
    ],
)
def test_the_power_source_is_known_only_from_a_battery(monkeypatch, battery, source):
    monkeypatch.setattr(psutil, "sensors_battery", lambda: battery)
    assert MacOS(SimpleNamespace()).power_source() == source


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell")
def test_caffeinate_is_tied_to_our_process_and_ended_with_the_run(lay_out, monkeypatch, wait_until):
    root = lay_out({"caffeinate": '#!/bin/sh\necho "$$ $*" > "$0.log"; read _\n', "caffeinate.log": ""})
    monkeypatch.setenv("PATH", str(root / "empty"))
    with MacOS(SimpleNamespace()).keep_awake() as awake:
        assert awake is False
    monkeypatch.setenv("PATH", str(root))
    (root / "caffeinate").chmod(0o755)
    with MacOS(SimpleNamespace()).keep_awake() as awake:
        wait_until((root / "caffeinate.log").read_text)
    pid, *arguments = (root / "caffeinate.log").read_text().split()
    assert (awake, arguments) == (True, ["-i", "-w", str(os.getpid())])
    assert not psutil.pid_exists(int(pid))
