"""A request's language: `?lang=`, which is remembered, else `Accept-Language`."""

import re

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from touchstone.i18n import LANGUAGES, language, speaking

_COOKIE = "touchstone_lang"
_YEAR_S = 365 * 24 * 3600
_WISH = re.compile(r"(?:^|,)\s*([a-z]+)[\w-]*\s*(?:;\s*q=(\d(?:\.\d*)?))?")


def _accepted(header: str) -> list[str]:
    weighted = [(float(weight or 1), tag) for tag, weight in _WISH.findall(header.lower())]
    return [tag for weight, tag in sorted(weighted, key=lambda wish: -wish[0]) if weight]


class Language:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        asked = request.query_params.get("lang", "").lower()
        wishes = [asked, request.cookies.get(_COOKIE), *_accepted(request.headers.get("accept-language", ""))]

        async def send_remembering(message: Message) -> None:
            if message["type"] == "http.response.start" and asked in LANGUAGES:
                cookie = f"{_COOKIE}={asked}; Max-Age={_YEAR_S}; Path=/; SameSite=Lax; HttpOnly"
                MutableHeaders(scope=message).append("Set-Cookie", cookie)
            await send(message)

        with speaking(next((wish for wish in wishes if wish in LANGUAGES), None) or language()):
            return await self._app(scope, receive, send_remembering)
