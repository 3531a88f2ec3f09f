"""A server's processes: found from its address, and followed as its children come and go."""

import os
import re
import socket
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import psutil

from touchstone.machine.host import current_platform
from touchstone.machine.portable import IpAddress, Listener, Platform, ProcessUsage, parse_address

_PROXIES = (
    # containers and virtual machines
    *("docker*", "com.docker.*", "vpnkit*", "rootlesskit*", "rootlessport*", "slirp4netns", "pasta*"),
    *("passt*", "podman*", "conmon", "gvproxy", "wslrelay", "wslhost", "orbstack*", "limactl", "qemu*"),
    *("vbox*", "vmnat", "vmnet-natd", "container-runtime*", "forkproxy", "lxd", "incusd"),
    # tunnels. Windows forwards ports in svchost, and serves http.sys in System.
    *("ssh", "sshd*", "autossh", "plink", "putty", "socat", "nc", "ncat", "kubectl", "k9s", "stunnel*"),
    *("cloudflared", "ngrok", "tailscale*", "frp[cs]", "systemd-socket-*", "svchost", "system"),
    *("code", "code helper*", "code-tunnel", "cursor", "cursor helper*"),
    # reverse proxies and gateways
    *("nginx*", "openresty", "caddy", "traefik", "haproxy", "envoy", "httpd", "apache2", "mitm*"),
    *("litellm", "open-webui"),
)
# An engine's name, and the port that it takes unless told another.
_ENGINE_PORTS = {"ollama": 11434, "llama-server": 8080, "llama-swap": 8080, "vllm": 8000, "llmster": 1234}
_TOUCHSTONE = re.compile(r"(^|[\s/\\])touchstone(\.exe)?(\s|$)")


@dataclass(frozen=True, slots=True)
class Unmeasured:
    reason: Literal["remote", "proxy", "not_found"]


class Root(NamedTuple):
    pid: int
    identity: object


@dataclass(frozen=True, slots=True)
class ServerProcess:
    """A local server: the processes at its top, and everything below them."""

    roots: tuple[Root, ...]
    weights_path: str | None = None

    def for_model(self, weights_path: str | None) -> "ServerProcess":
        """Returns the same tree without the runners of other weights."""
        return replace(self, weights_path=weights_path)

    def options(self) -> dict[str, str]:
        """Returns the long options that the server was started with, each with the word after it."""
        words = current_platform().command_line(self.roots[0].pid)
        parts = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
        return {flag: value for flag, value in pairwise([*parts, ""]) if flag.startswith("--")}

    def rss_mb(self) -> float | None:
        usage = Tree(self, current_platform()).read()
        return usage.rss_mb if usage else None


class Program(NamedTuple):
    """A process, whose name tells what kind of program it is."""

    pid: int
    name: str
    command: str

    @property
    def is_proxy(self) -> bool:
        return any(fnmatchcase(self.name, pattern) for pattern in _PROXIES)

    @property
    def is_service_manager(self) -> bool:
        return self.name in ("systemd", "launchd")

    @property
    def is_touchstone(self) -> bool:
        return _TOUCHSTONE.search(self.command) is not None

    @property
    def is_engine(self) -> bool:
        return self.name in _ENGINE_PORTS

    @property
    def usual_port(self) -> int | None:
        return None if "--port" in self.command else _ENGINE_PORTS.get(self.name)

    def names_port(self, port: int) -> bool:
        return re.search(rf"\b{port}\b", self.command) is not None


def _describe(pids: Iterable[int]) -> list[Program]:
    """Describes those of `pids` that still run. Another user's command line may be hidden, and so empty."""
    programs = []
    for pid in sorted(set(pids)):
        with suppress(psutil.NoSuchProcess):
            seen = psutil.Process(pid).as_dict(["name", "cmdline"])
            name = (seen["name"] or "").lower().removesuffix(".exe")
            programs.append(Program(pid, name, " ".join(seen["cmdline"] or ())))
    return programs


def find_server(host: str, port: int, process_match: str | None = None) -> ServerProcess | Unmeasured:
    """Finds the local processes behind an address. `process_match` names them where the port does not."""
    addresses = _local_addresses(host)
    if not addresses:
        return Unmeasured("remote")
    platform = current_platform()
    listeners = _answering(list(platform.listeners(port)), addresses)
    holders = _describe(pid for listener in listeners for pid in listener.pids)
    if process_match:
        return _server(_matching(process_match, holders))
    # A service manager keeps a copy of the socket that it opened for a service.
    programs = [program for program in holders if not program.is_service_manager]
    if not programs:
        programs = _likely_holder(_describe(pid for each in listeners for pid in each.suspects), port)
    if any(program.is_proxy for program in _topmost(programs)):
        return Unmeasured("proxy")
    return _server(programs)


def _local_addresses(host: str) -> list[IpAddress]:
    """Returns the addresses of `host` that are this machine's, IPv4 first."""
    try:
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    addresses = sorted({parse_address(str(entry[4][0])) for entry in found}, key=lambda a: a.version)
    if all(address.is_loopback or address.is_unspecified for address in addresses):
        return addresses
    own = {
        parse_address(entry.address)
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family in (socket.AF_INET, socket.AF_INET6)
    }
    return [address for address in addresses if address.is_loopback or address in own]


def _answering(listeners: list[Listener], addresses: list[IpAddress]) -> list[Listener]:
    """Servers can share a port. As in the kernel, an exact address goes before a wildcard."""
    for address in addresses:
        loopback = parse_address("127.0.0.1" if address.version == 4 else "::1")
        exact = loopback if address.is_unspecified else address
        wildcards = ("0.0.0.0", "::") if address.version == 4 else ("::",)
        for bound in (exact, *map(parse_address, wildcards)):
            if found := [listener for listener in listeners if listener.address == bound]:
                return found
    return []


def _matching(text: str, holders: list[Program]) -> list[Program]:
    # Whatever started us may repeat the text in its command line without being the server.
    launchers = _ancestors(os.getpid())
    return [
        program
        for program in _describe(psutil.pids())
        if text.casefold() in f"{program.name} {program.command}".casefold()
        and program.pid != os.getpid()
        and (program in holders or not (program.pid in launchers or program.is_touchstone))
    ]


def _likely_holder(suspects: list[Program], port: int) -> list[Program]:
    """Picks the only one that fits among the hidden processes of the socket's owner. Doubt gives none."""
    engines = _topmost([program for program in suspects if program.is_engine])
    if proxies := [program for program in suspects if program.is_proxy and program.names_port(port)]:
        return proxies
    fitting = [engine for engine in engines if engine.names_port(port) or engine.usual_port == port]
    if not fitting and _topmost(suspects) == engines:  # a service account that runs nothing else
        fitting = engines
    return fitting if len(fitting) == 1 else []


def _topmost(programs: list[Program]) -> list[Program]:
    pids = {program.pid for program in programs}
    return [program for program in programs if pids.isdisjoint(_ancestors(program.pid))]


def _ancestors(pid: int) -> list[int]:
    with suppress(psutil.Error):
        return [parent.pid for parent in psutil.Process(pid).parents()]
    return []


def tree_of(pids: Iterable[int]) -> ServerProcess:
    """Those of these processes that still run, and everything below them."""
    identities = {pid: current_platform().identity(pid) for pid in pids if pid and pid != os.getpid()}
    return ServerProcess(tuple(Root(pid, known) for pid, known in identities.items() if known is not None))


def _server(programs: list[Program]) -> ServerProcess | Unmeasured:
    server = tree_of(program.pid for program in _topmost(programs))
    return server if server.rss_mb() is not None else Unmeasured("not_found")


class Tree:
    """Reads a server again and again without searching for its processes each time."""

    def __init__(self, server: ServerProcess, platform: Platform) -> None:
        self._server = server
        self._platform = platform
        self._newest_pids: tuple[int | None, int | None] = (platform.newest_pid(), None)
        self._scanned_at = time.monotonic()
        self.pids = self._scan()
        self._cpu_s_by_pid: dict[int, float] = {}
        self._cpu_s = 0.0

    def read(self) -> ProcessUsage | None:
        """Sums over the tree, or returns `None` if it is gone or closed to us. `cpu_s` never falls."""
        if self._is_stale():
            self._rescan()
        try:
            usages = {pid: usage for pid in self.pids if (usage := self._platform.usage(pid))}
        except PermissionError:
            return None
        for pid, usage in usages.items():
            self._cpu_s += max(0.0, usage.cpu_s - self._cpu_s_by_pid.get(pid, 0.0))
            self._cpu_s_by_pid[pid] = usage.cpu_s
        if not usages:
            return None
        rss, _, footprints, memories = zip(*usages.values(), strict=True)
        return ProcessUsage(sum(rss), self._cpu_s, _sum_if_whole(footprints), _sum_if_whole(memories))

    def _is_stale(self) -> bool:
        now = time.monotonic()
        if now - self._scanned_at < self._platform.rescan_s:
            return False
        self._scanned_at = now
        newest = self._platform.newest_pid()
        # Look twice after a birth: a child shows its parent's command line until it has started its own.
        settled = newest is not None and self._newest_pids == (newest, newest)
        self._newest_pids = (newest, self._newest_pids[0])
        return not settled

    def _rescan(self) -> None:
        self.pids = self._scan()
        self._cpu_s_by_pid = {pid: cpu_s for pid, cpu_s in self._cpu_s_by_pid.items() if pid in self.pids}

    def _scan(self) -> set[int]:
        pids = set()
        for root in self._server.roots:
            if self._platform.identity(root.pid) != root.identity:
                continue
            children = self._platform.descendants(root.pid)
            waiting = [root.pid]
            while waiting:
                pids.add(pid := waiting.pop())
                waiting += filter(self._belongs, children.pop(pid, ()))
        return pids

    def _belongs(self, pid: int) -> bool:
        if pid == os.getpid():
            return False
        ours = self._server.weights_path
        named = _named_weights(self._platform.command_line(pid)) if ours else None
        return not ours or named is None or _same_weights(Path(named), Path(ours))


def _sum_if_whole(parts: tuple[float | None, ...]) -> float | None:
    return None if None in parts else sum(filter(None, parts))


def _named_weights(arguments: list[str]) -> str | None:
    for flag, value in pairwise([*arguments, ""]):
        if flag.startswith("--model="):
            return flag.removeprefix("--model=")
        # `python -m package` names no weights.
        if flag == "--model" or (flag == "-m" and ("/" in value or "\\" in value or value.endswith(".gguf"))):
            return value
    return None


def _same_weights(one: Path, other: Path) -> bool:
    # A relative path is relative to the server's folder, not ours, so it can only be matched by its end.
    short, long = sorted(([part for part in path.parts if part != ".."] for path in (one, other)), key=len)
    if long[len(long) - len(short) :] == short:
        return True
    return os.path.realpath(one) == os.path.realpath(other)
