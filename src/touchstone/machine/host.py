"""The machine as a whole: what it is, and keeping it awake."""

import os
import platform
from contextlib import AbstractContextManager
from typing import Any

import psutil

from touchstone.machine.current import current_platform
from touchstone.machine.nvidia import open_nvidia


def detect_host(label: str | None) -> dict[str, Any]:
    """The hardware, as a bundle records it. `cores` are logical, and `gpu` is one text naming every card."""
    system = current_platform()
    with open_nvidia(system) as cards:
        gpu = ", ".join(cards.names()) if cards else None
    return {
        "machine": label or platform.node() or None,
        "chip": system.chip(),
        "ram_gb": round(psutil.virtual_memory().total / 2**30, 1),
        "os": system.os_name(),
        "arch": platform.machine() or None,
        "cores": os.cpu_count(),
        "gpu": gpu or None,
    }


def keep_awake() -> AbstractContextManager[bool]:
    """Holds off idle sleep while open, and yields whether it could."""
    return current_platform().keep_awake()
