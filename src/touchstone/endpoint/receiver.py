"""One thread that stamps the bytes of many streams, since waking a thread for each token is costly."""

import selectors
import socket
import threading
import time
from collections import deque
from collections.abc import Iterator

_READ_BYTES = 1 << 16
_HAND_OVER_BYTES = 1 << 19
_LOOK_EVERY_S = 0.5  # at what has come, in case a stream ends in a way that the receiver does not know
_END_BYTES = 32


class Stream:
    """What the receiver has read from one socket."""

    def __init__(self, sock: socket.socket) -> None:
        self.sock = sock
        self._blocks: deque[tuple[float, bytes | OSError]] = deque()
        self._held_bytes = 0
        self._worth_a_look = threading.Event()

    def receive(self) -> bool:
        """On the receiver's thread. False once nothing more can come."""
        try:
            block = self.sock.recv(_READ_BYTES)
        except BlockingIOError:
            return True
        except OSError as error:
            self._blocks.append((time.perf_counter(), error))
            self._worth_a_look.set()
            return False
        self._blocks.append((time.perf_counter(), block))
        self._held_bytes += len(block)
        may_be_the_end = len(block) < _END_BYTES or b"[DONE]" in block or block.endswith(b"0\r\n\r\n")
        if may_be_the_end or self._held_bytes > _HAND_OVER_BYTES:
            self._held_bytes = 0
            self._worth_a_look.set()
        return bool(block)

    def blocks(self, deadline: float) -> Iterator[tuple[float, bytes]]:
        """Each with the time of its arrival. Raises the socket's error, or TimeoutError past `deadline`."""
        while True:
            left_s = deadline - time.perf_counter()
            self._worth_a_look.wait(min(left_s, _LOOK_EVERY_S))
            self._worth_a_look.clear()
            while self._blocks and self._blocks[0][0] <= deadline:
                at, block = self._blocks.popleft()
                if isinstance(block, OSError):
                    raise block
                if not block:
                    return
                yield at, block
            if left_s <= 0:
                raise TimeoutError("timed out")


class Receiver:
    """Needs epoll or kqueue, which take a new socket while they wait."""

    is_possible = hasattr(selectors, "EpollSelector") or hasattr(selectors, "KqueueSelector")

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._selector: selectors.BaseSelector | None = None
        self._streams: set[Stream] = set()

    def take(self, sock: socket.socket) -> Stream:
        """Reads the socket from here on. Call `release` before closing it."""
        sock.setblocking(False)
        stream = Stream(sock)
        with self._lock:
            if self._selector is None:
                self._selector = selectors.DefaultSelector()
                threading.Thread(
                    target=self._run, args=(self._selector,), name="receiver", daemon=True
                ).start()
            self._streams.add(stream)
            self._selector.register(sock, selectors.EVENT_READ, stream)
        return stream

    def release(self, stream: Stream) -> None:
        with self._lock:
            self._forget(stream)

    def _forget(self, stream: Stream) -> None:
        if self._selector and stream in self._streams:
            self._streams.remove(stream)
            self._selector.unregister(stream.sock)

    def _run(self, selector: selectors.BaseSelector) -> None:
        while True:
            ready = selector.select()
            with self._lock:
                for key, _ in ready:
                    if key.data in self._streams and not key.data.receive():
                        self._forget(key.data)
