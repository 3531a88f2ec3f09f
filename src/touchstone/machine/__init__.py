"""The machine under the measurement: its hardware, the server's processes, and their use of it."""

from touchstone.machine.discovery import Unmeasured, find_server
from touchstone.machine.host import detect_host, keep_awake
from touchstone.machine.request import RequestResources
from touchstone.machine.sampler import Sampler
from touchstone.machine.tree import ServerProcess

__all__ = [
    "RequestResources",
    "Sampler",
    "ServerProcess",
    "Unmeasured",
    "detect_host",
    "find_server",
    "keep_awake",
]
