"""Against a stand-in for libSystem that writes the bytes which Apple's headers describe."""

import ctypes
import mmap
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

    mac = MacOS(SimpleNamespace(proc_pid_rusage=proc_pid_rusage, proc_pidinfo=lambda *_: 0))
    usage = mac.usage(os.getpid())
    assert usage.footprint_mb == 9000
    assert usage.rss_mb == pytest.approx(psutil.Process().memory_info().rss / 2**20, abs=5)
    assert mac.footprint_mb(os.getpid() + 1) is None


def with_regions(footprint_mb, regions):
    """Each region is a path, and in MB its offset, size, resident part and dirty part."""
    pages, walks = 2**20 // mmap.PAGESIZE, []

    def proc_pid_rusage(pid, flavor, buffer):
        return write(buffer, struct.pack("16s10Q", b"uuid", *[0] * 7, footprint_mb << 20, 0, 0))

    def proc_pidinfo(pid, flavor, address, buffer, size):
        assert (flavor, size) == (8, 1272)
        walks.append(address.value)
        index = -(-address.value >> 40)  # the first region that begins at or after the address
        if index >= len(regions):
            return 0
        path, offset, length, resident, dirty = regions[index]
        counts = (0, 0, 0, resident * pages, 0, 0, dirty * pages, *[0] * 7)
        info = struct.pack("4IQ14I2Q", 1, 1, 1, 0, offset << 20, *counts, index << 40, length << 20)
        write(buffer, info + bytes(152) + path.ljust(1024, b"\0"))
        return size

    return MacOS(SimpleNamespace(proc_pid_rusage=proc_pid_rusage, proc_pidinfo=proc_pidinfo)), walks


METAL, SYSTEM = (b"", 0, 4000, 4000, 4000), (b"/System/Library/dyld/cache", 0, 2000, 900, 0)
WEIGHTS = (b"/Users/me/m.gguf", 0, 5000, 5000, 0)


@pytest.mark.parametrize(
    ("regions", "memory_mb"),
    [
        ([METAL, SYSTEM], 4000),
        ([METAL, SYSTEM, WEIGHTS], 9000),
        ([WEIGHTS, (WEIGHTS[0], 1000, 4000, 4000, 0), WEIGHTS], 9000),
        ([(WEIGHTS[0], 0, 1000, 1000, 0), (WEIGHTS[0], 1000, 4000, 4000, 0)], 9000),
        ([(WEIGHTS[0], 0, 5000, 3000, 500)], 6500),
    ],
    ids=["MLX", "llama.cpp", "mapped again", "mapped in parts", "partly resident and partly dirty"],
)
def test_memory_is_metals_allocations_and_the_mapped_weights_each_once(regions, memory_mb):
    mac, walks = with_regions(4000, regions)
    assert [mac.usage(os.getpid()).memory_mb for _ in range(2)] == [memory_mb] * 2
    assert walks.count(0) == 1, "the pages are counted again only when the process changes in size"


def test_a_process_whose_sockets_cannot_be_listed_is_passed_over(monkeypatch):
    def fails(_kind):
        raise RuntimeError("proc_pidfdinfo() syscall failed")

    listening = SimpleNamespace(status=psutil.CONN_LISTEN, laddr=SimpleNamespace(ip="127.0.0.1", port=7))
    processes = [
        SimpleNamespace(net_connections=fails),
        SimpleNamespace(pid=2, net_connections=lambda _: [listening]),
    ]
    monkeypatch.setattr(psutil, "process_iter", lambda: processes)
    assert [listener.pids for listener in MacOS(SimpleNamespace()).listeners(7)] == [(2,)]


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
