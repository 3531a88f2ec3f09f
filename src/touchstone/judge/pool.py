"""Runs calls to the judge side by side."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from touchstone.judge.client import JudgeClient

Item = TypeVar("Item")
Done = TypeVar("Done")


def each_call(client: JudgeClient, items: Sequence[Item], work: Callable[[Item], Done]) -> Iterator[Done]:
    """Yields as calls finish. No call starts until an earlier result was taken, or after the breaker trips.

    The threads are daemons, unlike an executor's, so Ctrl-C need not wait for a slow judge.
    """
    finished: queue.SimpleQueue[tuple[Done] | Exception] = queue.SimpleQueue()

    def run(item: Item) -> None:
        try:
            finished.put((work(item),))
        except Exception as error:  # noqa: BLE001 (raised again on the caller's thread)
            finished.put(error)

    started = in_flight = 0
    while True:
        while started < len(items) and in_flight < client.config.concurrency and not client.stopped:
            threading.Thread(target=run, args=(items[started],), daemon=True).start()
            started, in_flight = started + 1, in_flight + 1
        if not in_flight:
            break
        outcome, in_flight = finished.get(), in_flight - 1
        if isinstance(outcome, Exception):
            raise outcome
        yield outcome[0]
    if client.stopped:
        raise client.stopped
