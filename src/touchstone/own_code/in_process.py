"""A callable that was passed to the API. A closure or a notebook's function cannot leave its process."""

import asyncio
import copy
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Sequence
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from touchstone.errors import Refused
from touchstone.own_code.calls import Called, called, hung
from touchstone.own_code.worker import arguments_taken, outcome_of

Outcome = dict[str, Any]

_AGAIN_S = 0.5  # code that catches everything is interrupted again


def callable_name(function: Callable[..., Any]) -> str:
    while isinstance(function, partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


class PassedFunction:
    """It is called as a `FileFunction` is, and by any number of threads at once."""

    def __init__(self, function: Callable[..., Any], *, offered: int, returns: tuple[type, ...]) -> None:
        self._function, self._returns = function, returns
        self.takes = arguments_taken(function, offered)
        if not self.takes:
            raise Refused("own_code.bad_signature", code=callable_name(function), n=offered)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._turn = threading.Lock()

    def call(self, arguments: Sequence[Any], timeout_s: float) -> Called:
        own = copy.deepcopy(list(arguments[: self.takes]))  # the function may change them
        outcome = _within(timeout_s, partial(outcome_of, self._function, own, self._run))
        if outcome is None:
            self._loop = None  # it may be blocked for good, and other calls may still be on it
            return hung(timeout_s)
        return called(outcome, self._returns)

    def close(self) -> None:
        if loop := self._loop:
            self._loop = None
            loop.call_soon_threadsafe(loop.stop)

    def _run(self, job: Coroutine[Any, Any, Any]) -> Any:
        """Coroutines run on a loop of their own, since a notebook's is busy with the call of the API."""
        with self._turn:
            if (loop := self._loop) is None:
                loop = self._loop = asyncio.new_event_loop()
                threading.Thread(target=_spin, args=(loop,), daemon=True).start()
        running = asyncio.run_coroutine_threadsafe(_caught(job), loop)
        try:
            value, error = running.result()
        finally:
            running.cancel()
        if error:
            raise error
        return value


async def _caught(job: Coroutine[Any, Any, Any]) -> tuple[Any, SystemExit | None]:
    """`sys.exit` in a task would stop the loop."""
    try:
        return await job, None
    except SystemExit as error:
        return None, error


def _spin(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()


class _Overdue(KeyboardInterrupt):
    """It passes through `except Exception`, as Ctrl-C does."""


def _within(timeout_s: float, work: Callable[[], Outcome]) -> Outcome | None:
    """The work stays in the caller's thread where an alarm can end it: SQLite, for one, refuses any other."""
    if sys.platform == "win32":
        return _in_thread(timeout_s, work)
    if threading.current_thread() is not threading.main_thread() or signal.getitimer(signal.ITIMER_REAL)[0]:
        return _in_thread(timeout_s, work)
    working, overdue = True, False

    def interrupt(*_: object) -> None:
        nonlocal overdue
        if working:
            overdue = True
            raise _Overdue

    before = signal.signal(signal.SIGALRM, interrupt)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, timeout_s, _AGAIN_S)
            outcome = work()
        finally:
            working = False
    except _Overdue:
        return None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    return None if overdue else outcome


def _in_thread(timeout_s: float, work: Callable[[], Outcome]) -> Outcome | None:
    """Nothing can end a thread, so one that hangs is left behind."""
    done: SimpleQueue[Outcome] = SimpleQueue()
    threading.Thread(target=copy_context().run, args=(lambda: done.put(work()),), daemon=True).start()
    try:
        return done.get(timeout=timeout_s)
    except Empty:
        return None
