"""Opens a connection: directly or through the environment's proxy, with the system's root certificates."""

import base64
import ipaddress
import os
import ssl
from functools import cache
from http.client import HTTPConnection, HTTPSConnection
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from touchstone.endpoint.address import Address
from touchstone.errors import Refused

_LOCAL_SUFFIXES = (".local", ".localhost", ".lan", ".home.arpa")


class Proxy(NamedTuple):
    host: str
    port: int
    headers: dict[str, str]


def open_connection(address: Address, timeout_s: float) -> HTTPConnection:
    """Not yet connected. A proxy's tunnel and the TLS handshake are part of connecting."""
    proxy = proxy_for(address)
    host, port = (proxy or address).host, (proxy or address).port
    if not address.secure:
        return _Forwarded(address, proxy, timeout_s) if proxy else HTTPConnection(host, port, timeout_s)
    context = _tls_context(os.environ.get("SSL_CERT_FILE"))
    connection = HTTPSConnection(host, port, timeout=timeout_s, context=context)
    if proxy:
        connection.set_tunnel(address.host, address.port, proxy.headers)
    return connection


def proxy_for(address: Address) -> Proxy | None:
    """Never for this machine or its network: prompts for those must not leave it, and timings stay true."""
    if address.is_loopback or _is_nearby(address.host):
        return None
    from urllib.request import getproxies, proxy_bypass

    scheme = "https" if address.secure else "http"
    url = getproxies().get(scheme)
    if not url or proxy_bypass(f"{address.host}:{address.port}"):
        return None
    unusable = Refused("server.bad_proxy", variable=f"{scheme.upper()}_PROXY")  # its URL may hold a password
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        port = parts.port or 80
    except ValueError:
        raise unusable from None
    if parts.scheme != "http" or not parts.hostname:
        raise unusable
    login = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}".encode()
    headers = {"Proxy-Authorization": f"Basic {base64.b64encode(login).decode()}"} if parts.username else {}
    return Proxy(parts.hostname, port, headers)


def _is_nearby(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_SUFFIXES)


@cache  # building one takes longer than a request
def _tls_context(extra_roots: str | None) -> ssl.SSLContext:
    """The system's own roots: python.org's builds have none, and an office adds its own there."""
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if extra_roots:  # macOS and Windows do not read the variable themselves
        try:
            context.load_verify_locations(extra_roots)
        except OSError as error:
            raise Refused("server.bad_certificates", file=extra_roots, cause=error.strerror) from error
    return context


class _Forwarded(HTTPConnection):
    """Plain HTTP through a proxy, which wants the whole URL in each request."""

    def __init__(self, address: Address, proxy: Proxy, timeout_s: float) -> None:
        super().__init__(proxy.host, proxy.port, timeout_s)
        self._origin, self._proxy_headers = address.origin, proxy.headers

    def putrequest(self, method: str, url: str, *options: Any, **named: Any) -> None:
        super().putrequest(method, self._origin + url, *options, **named)
        for name, value in self._proxy_headers.items():
            self.putheader(name, value)
