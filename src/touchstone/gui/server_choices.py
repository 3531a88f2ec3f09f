"""The servers and models that a form may choose from."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from touchstone.endpoint import Address, Server, connect, find_servers
from touchstone.endpoint.discovery import usual_addresses
from touchstone.errors import Refused
from touchstone.gui.own_files import own_path
from touchstone.i18n import Message

_GLANCE_S = 2.4  # for all of a server's replies together


@dataclass(frozen=True)
class Found:
    url: str
    server: Server | None = None
    problem: Message | None = None

    @property
    def is_down(self) -> bool:
        return self.problem is not None and self.problem.code == "down"


@dataclass(frozen=True)
class Pick:
    model: str
    address: Address | None = None  # None on the built-in engine

    @property
    def endpoint(self) -> dict[str, object]:
        """For a generated config. It names no key, so none is sent, whatever the environment holds."""
        return {"endpoint": {"base_url": self.address.url}} if self.address else {}


def look_around() -> list[Found]:
    """Those that answer come first."""
    addresses = usual_addresses()
    pool = ThreadPoolExecutor(max(1, len(addresses)))
    glances = {address: pool.submit(find_servers, [address]) for address in addresses}
    wait(glances.values(), _GLANCE_S)
    pool.shutdown(wait=False)
    found = []
    for address, glance in glances.items():
        seen = glance.result()[address] if glance.done() else Refused("control.slow_server", url=address.url)
        if isinstance(seen, Server):
            found.append(Found(address.url, seen))
        else:
            found.append(Found(address.url, problem=seen.message))
    return sorted(found, key=lambda one: (one.server is None, one.is_down))


def served_pick(value: str) -> Pick:
    """`value` is a server's URL, a space and a model."""
    url, _, model = value.partition(" ")
    address = next((address for address in usual_addresses() if address.url == url), None)
    if address is None or not model:
        raise Refused("control.not_offered")
    return Pick(model, address)


def builtin_pick(typed: str, runs_dir: Path) -> Pick:
    from touchstone.engine.source import parse_source

    model = typed if typed.startswith("hf:") else str(own_path(typed, runs_dir))
    parse_source(model)
    return Pick(model)


def refuse_unserved(picks: Sequence[Pick]) -> None:
    """An id that its server does not list could be taken for the path of a model file."""
    served = {address: connect(address).models for address in {pick.address for pick in picks} if address}
    for pick in picks:
        if pick.address and pick.model not in served[pick.address]:
            raise Refused("control.not_served", model=pick.model, url=pick.address.url)


def labelled(picks: Sequence[Pick]) -> dict[str, Pick]:
    """A model that was picked on two servers is told apart by their addresses."""
    times = Counter(pick.model for pick in picks)
    return {
        f"{p.model} @ {p.address.host}:{p.address.port}" if p.address and times[p.model] > 1 else p.model: p
        for p in picks
    }
