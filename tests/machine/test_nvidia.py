"""Against stand-ins with the names and signatures of the real pynvml's functions."""

import os
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import create_autospec

import pynvml
import pytest

from touchstone.machine import Sampler, detect_host
from touchstone.machine.host import current_platform

MB = 2**20
NO_SUCH_PID = 2**22 + 1


@pytest.fixture
def cards(monkeypatch):
    """Two cards with 5000 MB used on each. Tests fill their process lists with (pid, MB)."""
    cards = [
        SimpleNamespace(name=f"RTX {n}", compute=[], graphics=[], used_mj=7000, used_mb=5000)
        for n in (3090, 4090)
    ]

    def memory(card, version=None):
        reserved_mb = 0 if version == pynvml.nvmlMemory_v2 else 480
        return SimpleNamespace(used=(card.used_mb + reserved_mb) * MB)

    def running(rows):
        if rows is None:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return [SimpleNamespace(pid=pid, usedGpuMemory=mb and mb * MB) for pid, mb in rows]

    def energy(card):
        if card.used_mj is None:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return card.used_mj

    functions = {
        "nvmlDeviceGetTotalEnergyConsumption": energy,
        "nvmlInit": lambda: None,
        "nvmlShutdown": lambda: None,
        "nvmlDeviceGetCount": lambda: len(cards),
        "nvmlDeviceGetHandleByIndex": lambda index: cards[index],
        "nvmlDeviceGetName": lambda card: card.name,
        "nvmlDeviceGetMemoryInfo": memory,
        "nvmlDeviceGetComputeRunningProcesses": lambda card: running(card.compute),
        "nvmlDeviceGetGraphicsRunningProcesses": lambda card: running(card.graphics),
    }
    for name, function in functions.items():
        monkeypatch.setattr(pynvml, name, create_autospec(getattr(pynvml, name), side_effect=function))
    monkeypatch.setattr(type(current_platform()), "has_nvidia_driver", lambda self: True)
    return cards


def measure(server):
    ticks = []
    with Sampler(ticks.append) as sampler:
        sampler.watch(server)
        watched = sampler.begin()
        used = sampler.end(watched)
    assert ticks[-1].gpu_mb == used.peak_gpu_mb
    return used.peak_gpu_mb, used.gpu_method


def test_the_servers_memory_is_summed_over_cards_and_counted_once(cards, spawn):
    server = spawn()
    cards[0].compute = [(server.pid, 1000), (os.getpid(), 700)]
    cards[0].graphics = [(server.pid, 1000)]
    cards[1].graphics = [(server.pid, 200)]
    assert measure(server.serve()) == (1200, "process")
    pynvml.nvmlShutdown.assert_called_once()


@pytest.mark.parametrize("case", ["wddm", "container", "unsupported"])
def test_where_the_driver_cannot_say_whose_it_is_the_total_is_labelled(cards, spawn, case):
    server = spawn()
    lists = {"wddm": [(server.pid, None)], "container": [(NO_SUCH_PID, 900)], "unsupported": None}
    cards[0].compute = lists[case]
    assert measure(server.serve()) == (10_000, "device")


def test_a_server_on_the_cpu_is_not_charged_with_the_desktops_memory(cards, spawn):
    cards[0].graphics = [(os.getpid(), 700)]
    assert measure(spawn().serve()) == (None, None)


def test_a_server_on_the_cpu_is_not_charged_with_an_idle_card(cards, spawn):
    cards[0].used_mb = cards[1].used_mb = 4
    assert measure(spawn().serve()) == (None, None)


@pytest.mark.parametrize(
    ("on_card", "has_counter", "expected"),
    [(True, True, (33, "gpu+package")), (False, True, (3, "package")), (True, False, (None, None))],
)
def test_energy_counts_the_cards_only_for_a_server_that_uses_them_and_never_leaves_them_out(
    cards, spawn, monkeypatch, on_card, has_counter, expected
):
    server, package = spawn(), [100.0]
    monkeypatch.setattr(
        type(current_platform()), "energy_counters", lambda _: {"package": lambda: package[0]}
    )
    cards[0].compute = [(server.pid if on_card else os.getpid(), 1000)]
    cards[1].used_mj = 7000 if has_counter else None
    with Sampler(lambda _: None) as sampler:
        sampler.watch(server.serve())
        watched = sampler.begin()
        cards[0].used_mj, package[0] = 37_000, 103.0
        used = sampler.end(watched)
    assert (used.energy_j, used.energy_scope) == expected


def test_a_server_that_is_not_measured_has_no_gpu_figure(cards):
    assert measure(None) == (None, None)


def test_the_host_names_its_cards_unless_the_driver_is_broken(cards):
    assert detect_host(None)["gpu"] == "RTX 3090, RTX 4090"
    pynvml.nvmlInit.side_effect = pynvml.NVMLError(pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH)
    assert detect_host(None)["gpu"] is None


def test_nvml_is_not_imported_without_a_driver():
    if current_platform().has_nvidia_driver():
        pytest.skip("this machine has a driver")
    script = "import sys, touchstone.machine as m; m.detect_host(None); print('pynvml' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
