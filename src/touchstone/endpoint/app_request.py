"""One timed POST to a web app, and the answer in its reply."""

import json
import re
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from http.client import HTTPResponse, IncompleteRead
from typing import Any, Self
from urllib.parse import urlsplit

from touchstone.config import HttpApp
from touchstone.endpoint.address import Address
from touchstone.endpoint.arrivals import arrivals, response_by
from touchstone.endpoint.chat import CONNECT_TIMEOUT_S
from touchstone.endpoint.http import NETWORK_ERRORS, describe, headers_for, json_object, open_connection
from touchstone.endpoint.reply import Fault, FaultKind, Reply
from touchstone.errors import Refused
from touchstone.redaction import blanked, error_without_secrets, worth_hiding

_MOST_BYTES = 4 << 20
_KEYS_NAMED = 20
_STREAM_TYPES = ("text/event-stream", "application/x-ndjson")
_INDEX = re.compile(r"-?[0-9]{1,9}")
_KINDS = {bool: "true or false", int: "a number", float: "a number", str: "text", type(None): "null"}


class _NoAnswer(Exception):
    def __init__(self, detail: str, kind: FaultKind = "bad_reply", status: int | None = None) -> None:
        self.fault = Fault(kind, detail, status)


def address_of_app(url: str) -> Address:
    """An app's path is kept to the letter, unlike a chat server's."""
    url = url.strip()
    address = Address.parse(url)
    return replace(address, root_path=urlsplit(url if "://" in url else f"http://{url}").path or "/")


@dataclass(frozen=True)
class WebService:
    """An app's address with its keys, and where its replies hold the answer."""

    address: Address
    answer_steps: Sequence[str] | None  # None where the reply is plain text
    secrets: list[str]

    @classmethod
    def of(cls, app: HttpApp) -> Self:
        """The keys are read now."""
        address = replace(address_of_app(app.url), api_key=app.secret(), headers=app.header_values())
        return cls(address, app.answer_steps, worth_hiding([*address.secrets, *app.secrets()]))

    @property
    def url(self) -> str:
        return self.address.origin + self.address.own_route("")

    def require_running(self, label: str) -> None:
        """It only connects, since any request could have a side effect."""
        try:
            with closing(open_connection(self.address, CONNECT_TIMEOUT_S)) as connection:
                connection.connect()
        except NETWORK_ERRORS as error:
            raise Refused("server.app_down", model=label, url=self.url, cause=describe(error)) from error

    def post(self, body: object, deadline_s: float) -> Reply:
        """A failure is the reply's `fault`. Nothing is retried, and no redirect is followed."""
        reply = Reply(t_start=time.time())
        try:
            response, content = self._exchange(json.dumps(body).encode(), deadline_s, reply)
            text = blanked(self._answer_in(response, content), self.secrets)
            # JSON can spell half a surrogate pair, which UTF-8 cannot store.
            reply.text, reply.finish_reason = text.encode(errors="replace").decode(), "stop"
        except _NoAnswer as failure:
            reply.fault = failure.fault
            detail = self.address.redact(blanked(reply.fault.detail, self.secrets))
            reply.fault.detail = error_without_secrets(detail)
            reply.fault.shorten()
        return reply

    def _exchange(self, payload: bytes, deadline_s: float, reply: Reply) -> tuple[HTTPResponse, bytes]:
        """It stamps the reply with the times."""
        sent_at, connected = time.perf_counter(), False
        try:
            with closing(open_connection(self.address, min(deadline_s, CONNECT_TIMEOUT_S))) as connection:
                connection.connect()  # before the clock starts
                connection.sock.settimeout(deadline_s)
                reply.t_start, sent_at, connected = time.time(), time.perf_counter(), True
                connection.request("POST", self.address.own_route(""), payload, headers_for(self.address))
                with response_by(connection, sent_at + deadline_s) as response:
                    return response, _content_of(response)
        except NETWORK_ERRORS as error:
            if connected and isinstance(error, TimeoutError):
                detail = f"no complete answer within the deadline of {deadline_s:g} s"
                raise _NoAnswer(detail, "deadline") from error
            raise _NoAnswer(f"connection to {self.url} failed: {describe(error)}", "connection") from error
        finally:
            reply.e2e_s = time.perf_counter() - sent_at
            reply.t_end = reply.t_start + reply.e2e_s

    def _answer_in(self, response: HTTPResponse, content: bytes) -> str:
        status, media_type = response.status, response.headers.get_content_type()
        if 300 <= status < 400 and (place := response.getheader("Location")):
            detail = f"HTTP {status}: a redirect to {place}, which is not followed; name that in `url`"
            raise _NoAnswer(detail, "http", status)
        if not 200 <= status < 300:
            said = blanked(json_object(content), self.secrets) or content.decode(errors="replace")
            raise _NoAnswer(Fault.from_reply(said or response.reason, status).detail, "http", status)
        text = _decoded(content, response)
        if media_type in _STREAM_TYPES:
            raise _NoAnswer(f"the reply is a stream ({media_type}); have `body` ask for a whole answer")
        if self.answer_steps is None and not media_type.endswith("json"):
            return text
        try:
            data = blanked(json.loads(text, strict=False), self.secrets)
        except (ValueError, RecursionError):
            if self.answer_steps is None:
                return text
            raise _NoAnswer(f"`answer` names a field, but the reply is no JSON: {text}") from None
        if self.answer_steps is None and not isinstance(data, str):
            raise _NoAnswer(f"the reply is {_described(data)}; name the answer's field in `answer`")
        return _text_at(data, self.answer_steps or ())


def _content_of(response: HTTPResponse) -> bytes:
    content = bytearray()
    for _, piece in arrivals(response):
        content += piece
        if len(content) > _MOST_BYTES:
            raise _NoAnswer(f"the reply is larger than {_MOST_BYTES >> 20} MB", "too_large")
    if response.length:  # what its head promised and the app never sent
        raise IncompleteRead(b"", response.length)
    return bytes(content)


def _decoded(content: bytes, response: HTTPResponse) -> str:
    charset = response.headers.get_content_charset("utf-8")
    try:
        return content.decode(charset).removeprefix("\ufeff")
    except (LookupError, ValueError):
        raise _NoAnswer(f"the reply is no text in {charset}") from None


def _text_at(data: Any, steps: Sequence[str]) -> str:
    """With no steps, the whole reply is the answer."""
    for taken, step in enumerate(steps):
        if isinstance(data, dict) and step in data:
            data = data[step]
        elif isinstance(data, list) and _INDEX.fullmatch(step) and -len(data) <= int(step) < len(data):
            data = data[int(step)]
        else:
            holder = f"`{'.'.join(steps[:taken])}`" if taken else "it"
            raise _NoAnswer(f"the reply has no `{'.'.join(steps)}`: {holder} is {_described(data)}")
    if isinstance(data, str):
        return data
    if steps:
        raise _NoAnswer(f"the reply's `{'.'.join(steps)}` is no text, but {_described(data)}")
    return json.dumps(data, ensure_ascii=False)


def _described(data: object) -> str:
    if isinstance(data, dict):
        return f"an object with the keys {', '.join(list(data)[:_KEYS_NAMED])}" if data else "an empty object"
    return f"a list of {len(data)}" if isinstance(data, list) else _KINDS[type(data)]
