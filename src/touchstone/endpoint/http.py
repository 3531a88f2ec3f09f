"""A fresh connection for each request: llama-server closes one that it promised to keep."""

import json
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any

from touchstone.endpoint.address import Address
from touchstone.version import __version__

NETWORK_ERRORS = (OSError, HTTPException)
_MOST_JSON_BYTES = 32 << 20


def open_connection(address: Address, timeout_s: float) -> HTTPConnection:
    kind = HTTPSConnection if address.secure else HTTPConnection
    return kind(address.host, address.port, timeout=timeout_s)


def headers_for(address: Address) -> dict[str, str]:
    headers = {"Content-Type": "application/json", "User-Agent": f"touchstone/{__version__}"}
    return headers | {"Authorization": f"Bearer {address.api_key}"} if address.api_key else headers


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
        with connection.getresponse() as response:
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
    return found if type(found) is int and found >= 0 else None


def text_in(value: object, *path: str) -> str | None:
    found = dig(value, *path)
    return found if isinstance(found, str) and found else None


def objects_in(value: object, *path: str) -> list[dict[str, Any]]:
    found = dig(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []
