"""A fresh connection for each request: llama-server closes one that it promised to keep."""

import io
import json
import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any

from touchstone.endpoint.address import Address
from touchstone.endpoint.connections import open_connection
from touchstone.endpoint.receiver import Receiver, Stream
from touchstone.errors import Refused
from touchstone.version import __version__

NETWORK_ERRORS = (OSError, HTTPException, ValueError)  # the last from http.client, on a garbled chunk size
KEY_STATUSES = (401, 403)
_MOST_JSON_BYTES = 32 << 20
_LARGEST_COUNT = 1 << 53
_DEADLINE_SLACK_S = 0.05  # setting a socket's timeout is a system call, so it is not done for each read
_READ_BYTES = 1 << 16

_receiver = Receiver()
_open_replies: set["_Expiring"] = set()


class _Expiring(io.RawIOBase):
    """A socket's timeout starts again with each byte. This one's does not."""

    def __init__(self, sock: socket.socket, deadline: float) -> None:
        self._sock, self._deadline, self._renew_at = sock, deadline, 0.0
        self._stream: Stream | None = None
        _open_replies.add(self)

    @property
    def can_share(self) -> bool:
        """Whether other replies are being read too. TLS holds bytes back that a selector cannot see."""
        return len(_open_replies) > 1 and Receiver.is_possible and type(self._sock) is socket.socket

    def shared_blocks(self) -> Iterator[tuple[float, bytes]]:
        self._stream = _receiver.take(self._sock)
        return self._stream.blocks(self._deadline)

    def close(self) -> None:
        _open_replies.discard(self)
        if self._stream:
            _receiver.release(self._stream)
        super().close()

    def makefile(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if (now := time.perf_counter()) >= self._renew_at:
            if now >= self._deadline:
                raise TimeoutError("timed out")
            self._sock.settimeout(self._deadline - now)
            self._renew_at = min(self._deadline, now + _DEADLINE_SLACK_S)
        return self._sock.recv_into(buffer)


@contextmanager
def response_by(connection: HTTPConnection, deadline: float) -> Iterator[HTTPResponse]:
    """The reply to what was sent. Reading it past `deadline`, on `perf_counter`, raises TimeoutError."""
    with HTTPResponse(_Expiring(connection.sock, deadline)) as response:  # type: ignore[arg-type]
        response.begin()
        yield response


def stamped_blocks(response: HTTPResponse) -> Iterator[tuple[float, bytes]]:
    """The bytes after the head of a reply, each read with its time on `perf_counter`."""
    source = response.fp.raw
    while block := response.fp.read1(_READ_BYTES):  # it leaves the buffer empty
        yield time.perf_counter(), block
        if isinstance(source, _Expiring) and source.can_share:
            yield from source.shared_blocks()
            return


def key_refusal(address: Address, status: int) -> Refused:
    key = "server.key_refused" if address.api_key else "server.key_needed"
    return Refused(key, url=address.url, status=status)


def headers_for(address: Address) -> dict[str, str]:
    headers = {"Content-Type": "application/json", "User-Agent": f"touchstone/{__version__}"}
    if address.api_key:
        headers["Authorization"] = f"Bearer {address.api_key}"
    replaced = {name.lower() for name in address.headers}
    return {name: value for name, value in headers.items() if name.lower() not in replaced} | address.headers


def describe(error: BaseException) -> str:
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


@dataclass(frozen=True, slots=True)
class JsonReply:
    status: int
    body: dict[str, Any]  # empty unless the reply is a JSON object
    server_header: str


def call(address: Address, path: str, body: object = None, *, timeout_s: float) -> JsonReply:
    """GET, or POST where there is a body. Raises one of NETWORK_ERRORS."""
    with closing(open_connection(address, timeout_s)) as connection:
        payload = None if body is None else json.dumps(body).encode()
        connection.request("GET" if body is None else "POST", path, payload, headers_for(address))
        with response_by(connection, time.perf_counter() + timeout_s) as response:
            content = response.read(_MOST_JSON_BYTES)
    return JsonReply(response.status, json_object(content) or {}, response.getheader("Server") or "")


def json_object(content: bytes) -> dict[str, Any] | None:
    try:
        parsed = json.loads(content.decode(errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def dig(value: object, *path: str) -> Any:
    """A field of a server's JSON, or None where any step of the way is missing."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def count_in(value: object, *path: str) -> int | None:
    found = dig(value, *path)
    return found if type(found) is int and 0 <= found < _LARGEST_COUNT else None


def text_in(value: object, *path: str) -> str | None:
    """Half a surrogate pair, which JSON can spell and UTF-8 cannot store, becomes a question mark."""
    found = dig(value, *path)
    return found.encode(errors="replace").decode() if isinstance(found, str) and found else None


def flag_in(value: object, *path: str) -> bool | None:
    found = dig(value, *path)
    return found if isinstance(found, bool) else None


def objects_in(value: object, *path: str) -> list[dict[str, Any]]:
    found = dig(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []
