"""What the sampler costs on a machine with 500 more processes: `python benchmarks/sampler.py`.

It watches a stand-in server with a runner of 32 threads. A process starts between any two ticks, as on a
desktop, so the sampler has to look for new children every time. Needs `cat`, so Linux or macOS.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from touchstone.machine import Sampler, ServerProcess, find_server

RUNNER = """
import sys, threading
for _ in range(31):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
print(sys.argv[1], flush=True)
sys.stdin.read()
"""
SERVER = """
import socket, subprocess, sys
listener = socket.create_server(("127.0.0.1", 0))
subprocess.run([sys.executable, "-c", sys.argv[1], str(listener.getsockname()[1])])
"""


@contextmanager
def idle_processes(count: int) -> Iterator[None]:
    """They all read one pipe, and end when it closes, however this program ends."""
    reading, writing = os.pipe()
    with ExitStack() as started:
        try:
            for _ in range(count):
                started.enter_context(subprocess.Popen(["cat"], stdin=reading))
            yield
        finally:
            os.close(reading)
            os.close(writing)


@contextmanager
def stand_in_server() -> Iterator[ServerProcess]:
    command = [sys.executable, "-c", SERVER, RUNNER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        server = find_server("127.0.0.1", int(process.stdout.readline()))
        assert isinstance(server, ServerProcess), server
        yield server.for_model("weights.gguf")


def sampler_core_pct(processes: int = 500, duration_s: float = 10.0) -> float:
    """The CPU time of the sampler's thread, as a percentage of one core."""
    ticks: list[tuple[float, float]] = []
    with (
        idle_processes(processes),
        stand_in_server() as server,
        Sampler(lambda _: ticks.append((time.monotonic(), time.thread_time()))) as sampler,
    ):
        sampler.watch(server)
        watched = sampler.begin()
        until_s = time.monotonic() + duration_s
        while time.monotonic() < until_s:
            with idle_processes(1):
                time.sleep(0.25)
        sampler.end(watched)
        (first_s, first_cpu_s), (last_s, last_cpu_s) = ticks[0], ticks[-1]
    return 100 * (last_cpu_s - first_cpu_s) / (last_s - first_s)


def request_cpu_ms(requests: int = 500, request_s: float = 0.005) -> float:
    """The mean CPU time of one `begin` and `end`, around requests that last `request_s`."""
    spent_s = 0.0
    with stand_in_server() as server, Sampler(lambda _: None) as sampler:
        sampler.watch(server)
        for _ in range(requests):
            before_s = time.thread_time()
            watched = sampler.begin()
            spent_s += time.thread_time() - before_s
            time.sleep(request_s)
            before_s = time.thread_time()
            sampler.end(watched)
            spent_s += time.thread_time() - before_s
    return 1000 * spent_s / requests


if __name__ == "__main__":
    print(f"sampler, with 500 idle processes: {sampler_core_pct():.2f}% of a core")
    print(f"begin and end of a request: {request_cpu_ms():.2f} ms of CPU")
