"""Finds servers, and the one that serves a model."""

import difflib
import os
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from touchstone.endpoint.address import Address
from touchstone.endpoint.http import KEY_STATUSES, NETWORK_ERRORS, JsonReply, call, describe, key_refusal
from touchstone.endpoint.servers import ADAPTERS
from touchstone.endpoint.servers.generic import ASK_TIMEOUT_S, Server
from touchstone.errors import Refused

USUAL_PORTS = (11434, 1234, 8080, 8000)  # Ollama, LM Studio, llama.cpp and mlx-lm, vLLM
GLANCE_TIMEOUT_S = 2
LOADING_WAIT_S = 120
_MODELS_NAMED = 12


def _listing(address: Address, timeout_s: float, loading_wait_s: float) -> JsonReply:
    give_up = time.monotonic() + loading_wait_s
    while True:
        try:
            reply = call(address, address.route("/models"), timeout_s=timeout_s)
        except NETWORK_ERRORS as error:
            raise Refused("server.down", url=address.url, cause=address.redact(describe(error))) from error
        loading = reply.status == 503 and "loading" in str(reply.body).lower()
        if not loading:
            return reply
        if time.monotonic() >= give_up:
            raise Refused("server.loading", url=address.url)
        time.sleep(0.25)


def connect(address: Address, *, patient: bool = True) -> Server:
    """The server at this address, or a refusal that says why not. Patience waits out a loading model."""
    timeout_s = ASK_TIMEOUT_S if patient else GLANCE_TIMEOUT_S
    listing = _listing(address, timeout_s, LOADING_WAIT_S if patient else 0)
    if listing.status in KEY_STATUSES:
        raise key_refusal(address, listing.status)
    if listing.status != 200 or "data" not in listing.body:
        raise Refused("server.not_an_api", url=address.url, status=listing.status)
    candidates = (adapter(address, listing) for adapter in ADAPTERS)
    return next((s for s in candidates if s.recognise()), Server(address, listing))


def usual_addresses() -> list[Address]:
    listed = os.environ.get("TOUCHSTONE_SERVERS")
    urls = [f"127.0.0.1:{port}" for port in USUAL_PORTS] if listed is None else listed.split(",")
    return list(dict.fromkeys(Address.parse(url) for url in urls if url.strip()))


def find_servers(addresses: Sequence[Address] | None = None) -> dict[Address, Server | Refused]:
    """What is at each address, by default at the usual ones. All are asked at once."""

    def glance(address: Address) -> Server | Refused:
        try:
            return connect(address, patient=False)
        except Refused as refusal:
            return refusal

    addresses = usual_addresses() if addresses is None else addresses
    with ThreadPoolExecutor(max(1, len(addresses))) as pool:
        return dict(zip(addresses, pool.map(glance, addresses), strict=True))


def not_ready(found: Iterable[Server | Refused]) -> list[Refused]:
    """Why servers that are there cannot be used."""
    reasons = ("loading", "key_needed", "key_refused")
    return [each for each in found if isinstance(each, Refused) and each.message.code in reasons]


def find_model(model: str, found: Sequence[Server | Refused]) -> tuple[Server, str]:
    """The one server that has the model, and the name to send it."""
    servers = [server for server in found if isinstance(server, Server)]
    holders = [(server, name) for server in servers if (name := server.name_for(model))]
    if len(holders) > 1:
        raise Refused("server.on_several", model=model, urls=[server.address.url for server, _ in holders])
    if holders:
        return holders[0]
    if not servers:
        refusals = [refusal for refusal in found if isinstance(refusal, Refused)]
        urls = [refusal.message.params["url"] for refusal in refusals]
        raise next(iter(not_ready(refusals)), Refused("server.none_found", urls=urls or "–"))
    served = [name for server in servers for name in server.models]
    nearest = difflib.get_close_matches(model, served, n=_MODELS_NAMED, cutoff=0)
    names = [*nearest, "…"] if len(served) > len(nearest) else nearest
    raise Refused(
        "server.unknown_model", model=model, urls=[s.address.url for s in servers], served=names or "–"
    )
