"""Makes a double click one action.

A form with a field `once` that arrives again at once gets the first one's redirect, and does nothing.
"""

import asyncio
import hashlib
import re
import time
from collections import deque

from starlette.datastructures import Headers
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_WINDOW_S = 3.0
_MARKED = re.compile(rb"(^|&)once=")


def _is_a_form(scope: Scope) -> bool:
    if scope["type"] != "http" or scope["method"] != "POST":
        return False
    return Headers(scope=scope).get("content-type", "").startswith("application/x-www-form-urlencoded")


class DoublePosts:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._turn = asyncio.Lock()
        # Only the latest counts: after Stop and Resume, the same Stop is meant again.
        self._latest: tuple[bytes, str, float] | None = None  # the form's digest, its redirect, and when

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not _is_a_form(scope):
            return await self._app(scope, receive, send)
        received = deque([await receive()])
        while received[-1].get("more_body"):
            received.append(await receive())
        body = b"".join(message.get("body", b"") for message in received)

        async def receive_again() -> Message:
            return received.popleft() if received else await receive()

        if not _MARKED.search(body):
            return await self._app(scope, receive_again, send)
        digest = hashlib.sha256(scope["raw_path"] + b"?" + body).digest()

        async def send_noted(message: Message) -> None:
            if message["type"] == "http.response.start":
                location = Headers(scope=message).get("location")
                self._latest = (digest, location, time.monotonic()) if location else None
            await send(message)

        async with self._turn:
            if (latest := self._latest) and latest[0] == digest and time.monotonic() - latest[2] < _WINDOW_S:
                return await RedirectResponse(latest[1], 303)(scope, receive_again, send)
            return await self._app(scope, receive_again, send_noted)
