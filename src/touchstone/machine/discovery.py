"""From a server's address to its processes, or to the reason why they cannot be measured."""

import os
import socket
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import psutil

from touchstone.machine.current import current_platform
from touchstone.machine.portable import Address, Listener, Platform, parse_address
from touchstone.machine.programs import Program, describe
from touchstone.machine.tree import Root, ServerProcess


@dataclass(frozen=True, slots=True)
class Unmeasured:
    reason: Literal["remote", "proxy", "not_found"]


def find_server(host: str, port: int, process_match: str | None = None) -> ServerProcess | Unmeasured:
    """The local processes behind an address. `process_match` names them where the port does not."""
    addresses = _local_addresses(host)
    if not addresses:
        return Unmeasured("remote")
    platform = current_platform()
    listeners = _answering(list(platform.listeners(port)), addresses)
    holders = describe(pid for listener in listeners for pid in listener.pids)
    if process_match:
        return _server(_matching(process_match, holders), platform)
    # A service manager keeps a copy of the socket that it opened for a service.
    programs = [program for program in holders if not program.is_service_manager]
    if not programs:
        programs = _likely_holder(describe(pid for each in listeners for pid in each.suspects), port)
    if any(program.is_proxy for program in _topmost(programs)):
        return Unmeasured("proxy")
    return _server(programs, platform)


def _local_addresses(host: str) -> list[Address]:
    """The addresses of `host` that are this machine's, IPv4 first."""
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


def _answering(listeners: list[Listener], addresses: list[Address]) -> list[Listener]:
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
        for program in describe(psutil.pids())
        if text.casefold() in f"{program.name} {program.command}".casefold()
        and program.pid != os.getpid()
        and (program in holders or not (program.pid in launchers or program.is_touchstone))
    ]


def _likely_holder(suspects: list[Program], port: int) -> list[Program]:
    """Among the hidden processes of the socket's owner, the only one that fits. Doubt gives none."""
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


def _server(programs: list[Program], platform: Platform) -> ServerProcess | Unmeasured:
    roots = tuple(
        Root(program.pid, identity)
        for program in _topmost(programs)
        if program.pid != os.getpid() and (identity := platform.identity(program.pid)) is not None
    )
    server = ServerProcess(roots)
    return server if server.rss_mb() is not None else Unmeasured("not_found")
