"""Keeps a number of requests in flight."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")


def side_by_side(items: Iterable[Item], work: Callable[[Item], Done], width: int) -> Iterator[Done]:
    """Yields results as they finish.

    An item is drawn only once the caller has taken an earlier result. So a caller that stores each result
    never has more than `width` unstored, and one whose `items` end early still gets those in flight.
    The threads are daemons, unlike an executor's, so Ctrl-C need not wait for a slow server.
    """
    if width == 1:
        yield from map(work, items)
        return
    finished: queue.SimpleQueue[tuple[Done] | Exception] = queue.SimpleQueue()

    def run(item: Item) -> None:
        try:
            finished.put((work(item),))
        except Exception as error:  # noqa: BLE001 (raised again on the caller's thread)
            finished.put(error)

    waiting, in_flight = iter(items), 0
    while True:
        for item in islice(waiting, width - in_flight):
            threading.Thread(target=run, args=(item,), daemon=True).start()
            in_flight += 1
        if not in_flight:
            return
        outcome, in_flight = finished.get(), in_flight - 1
        if isinstance(outcome, Exception):
            raise outcome
        yield outcome[0]
