"""Where a server is, however its URL was typed."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from touchstone.errors import Refused

_VERSIONED = re.compile(r"/v\d\w*(/|$)")


@dataclass(frozen=True)
class Address:
    secure: bool
    host: str
    port: int
    api_path: str  # usually /v1
    api_key: str | None = field(default=None, repr=False, compare=False)

    @classmethod
    def parse(cls, url: str, api_key: str | None = None) -> "Address":
        url = url.strip()
        if "@" in url or "?" in url:  # not echoed, since it may hold a password
            raise Refused("server.secret_in_url")
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            port, host = parts.port, (parts.hostname or "").encode("idna").decode()
        except ValueError as error:
            raise Refused("server.bad_url", url=url) from error
        lacks_a_slash = parts.netloc.endswith(":")  # http:/host would name a host "http"
        garbled = not host or port == 0 or lacks_a_slash or re.search(r"[^!-~]", host + parts.path)
        if garbled or parts.scheme not in ("http", "https"):
            raise Refused("server.bad_url", url=url)
        secure = parts.scheme == "https"
        if host == "localhost" and not secure:
            host = "127.0.0.1"  # Windows tries IPv6 first, which costs two seconds a connection
        path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/models")
        return cls(
            secure,
            host,
            port or (443 if secure else 80),
            path if _VERSIONED.search(path) else f"{path}/v1",
            api_key,
        )

    @property
    def root_path(self) -> str:
        """Where a server's own routes begin."""
        return self.api_path.removesuffix("/v1")

    @property
    def is_loopback(self) -> bool:
        return self.host.startswith("127.") or self.host in ("::1", "localhost", "0.0.0.0")

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = "" if self.port == (443 if self.secure else 80) else f":{self.port}"
        return f"{'https' if self.secure else 'http'}://{host}{port}{self.api_path}"

    def redact(self, text: str) -> str:
        """Servers quote a refused key in their errors."""
        return text.replace(self.api_key, "***") if self.api_key else text
