import os
import subprocess
import sys

import psutil
import pytest

from touchstone.machine import detect_host
from touchstone.machine.linux import Linux

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux only")


def test_the_host_is_described_under_its_label_or_name():
    host = detect_host("study-laptop")
    assert list(host) == ["machine", "chip", "ram_gb", "os", "arch", "cores", "gpu"]
    assert host["machine"] == "study-laptop"
    assert host["ram_gb"] == pytest.approx(psutil.virtual_memory().total / 2**30, abs=0.05)
    assert (host["arch"], host["cores"]) == (os.uname().machine, psutil.cpu_count())
    assert detect_host(None)["machine"] == os.uname().nodename


def test_what_the_kernel_does_not_tell_is_unknown(tmp_path):
    linux = Linux(tmp_path)
    assert (linux.pressure(), linux.throttled(), linux.chip(), linux.newest_pid()) == (None,) * 4
    assert not linux.has_nvidia_driver()
    with linux.keep_awake() as awake:
        assert awake is False


def test_memory_cpu_and_chip_are_read_from_proc(lay_out):
    meminfo = (
        "MemTotal: 8192 kB\nMemFree: 1 kB\nMemAvailable: 2048 kB\nSwapTotal: 4096 kB\nSwapFree: 3072 kB\n"
    )
    files = {
        "proc/meminfo": meminfo,
        "proc/stat": "cpu  100 20 30 700 100 10 15 25 50 0\ncpu0 1 2 3 4\n",
        "proc/cpuinfo": "processor\t: 0\nmodel\t\t: 1\nmodel name\t: Some  CPU @ 3GHz\n",
    }
    linux = Linux(lay_out(files))
    assert linux.memory() == (6, 2, 1)
    assert linux.cpu_time() == pytest.approx((2, 10))
    assert linux.chip() == "Some CPU @ 3GHz"


@pytest.mark.parametrize(("stall", "level"), [("9.99", "normal"), ("10.00", "warn"), ("40.00", "critical")])
def test_pressure_follows_the_time_stalled_on_memory(lay_out, stall, level):
    text = (
        f"some avg10={stall} avg60=0.00 avg300=0.00 total=9\nfull avg10=0.00 avg60=0.00 avg300=0.00 total=1\n"
    )
    assert Linux(lay_out({"proc/pressure/memory": text})).pressure() == level


def test_throttling_is_a_rise_of_the_counter_and_not_its_history(lay_out):
    counter = "sys/devices/system/cpu/cpu0/thermal_throttle/package_throttle_count"
    linux = Linux(lay_out({counter: "500\n"}))
    assert linux.throttled() is False
    lay_out({counter: "503\n"})
    assert [linux.throttled(), linux.throttled()] == [True, False]


def test_a_capped_clock_is_throttling_and_a_running_fan_is_not(lay_out):
    fan, cap = "sys/class/thermal/cooling_device0", "sys/class/thermal/cooling_device1"
    files = {
        f"{fan}/type": "Fan",
        f"{fan}/cur_state": "3",
        f"{cap}/type": "cpufreq-cpu0",
        f"{cap}/cur_state": "0",
    }
    linux = Linux(lay_out(files))
    assert linux.throttled() is False
    lay_out({f"{cap}/cur_state": "2"})
    assert linux.throttled() is True


@pytest.fixture
def inhibitor(lay_out, monkeypatch):
    """Puts a script in place of systemd-inhibit, and returns the root of a system that runs systemd."""

    def install(script):
        root = lay_out({"bin/systemd-inhibit": f"#!/bin/sh\n{script}\n", "run/systemd/system/unit": ""})
        (root / "bin/systemd-inhibit").chmod(0o755)
        monkeypatch.setenv("PATH", f"{root / 'bin'}:{os.environ['PATH']}")
        return root

    return install


def test_a_refused_inhibitor_is_reported(inhibitor):
    with Linux(inhibitor("exit 1")).keep_awake() as awake:
        assert awake is False


AWAKE = """
import pathlib, sys
from touchstone.machine.linux import Linux
with Linux(pathlib.Path(sys.argv[1])).keep_awake() as awake:
    print(awake, flush=True)
    input()
input()
"""


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("killed", [False, True])
def test_keeping_awake_leaves_no_process_behind(inhibitor, wait_until, killed):
    root = inhibitor('while [ "${1#--}" != "$1" ]; do shift; done; "$@"; exit')
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", AWAKE, root], **pipes) as process:
        assert process.stdout.readline() == "True\n"
        helpers = psutil.Process(process.pid).children(recursive=True)
        assert len(helpers) == 2
        if killed:
            process.kill()
        else:
            print(file=process.stdin, flush=True)
        wait_until(lambda: all(map(has_ended, helpers)))
        process.kill()
