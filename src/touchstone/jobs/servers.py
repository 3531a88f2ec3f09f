"""Finds the server of each model, and runs the built-in engine for those that need it."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property

from touchstone.endpoint import Address, Server, connect, find_model, find_servers
from touchstone.endpoint.servers.builtin_ollama import BuiltinOllama
from touchstone.engine import BuiltinModels, is_builtin, plan_imports
from touchstone.engine.provision import size_text
from touchstone.errors import Refused
from touchstone.i18n import Message
from touchstone.progress import Progress
from touchstone.run.session import Target

KEY_VARIABLE = "TOUCHSTONE_API_KEY"
JUDGE_KEY_VARIABLE = "TOUCHSTONE_JUDGE_API_KEY"


def address_of(url: str, key_variable: str | None) -> Address:
    """With the key from the environment. It goes only to a URL that the user gave, never to one we found."""
    key = os.environ.get(key_variable, "").strip() if key_variable else ""
    if not (key.isascii() and key.isprintable()):
        raise Refused("config.bad_key", url=key_variable)
    return Address.parse(url, key or None)


def announce_downloads(models: Iterable[str], progress: Progress) -> None:
    """Refuses, before any download, what the built-in engine cannot get or the disk cannot hold."""
    if (wanted := list(dict.fromkeys(models))) and (plan := plan_imports(wanted)).download_bytes:
        sizes = [
            Message("run.download_of", model=m.model, size=size_text(m.download_bytes))
            for m in plan.models
            if m.download_bytes
        ]
        peak, free = size_text(plan.peak_disk_bytes), size_text(plan.free_disk_bytes)
        progress.note(Message("run.downloads", sizes=sizes, peak=peak, free=free))


class Servers:
    """Asks each address once. Closing it stops the built-in engine."""

    def __init__(self) -> None:
        self._engine: BuiltinModels | None = None
        self._connected: dict[tuple[Address, tuple[str, ...]], Server] = {}

    def close(self) -> None:
        if self._engine:
            self._engine.close()

    def locate(self, model: str, address: Address | None, nearby: Sequence[Address] = ()) -> Target | None:
        """At `address`, or else `nearby` or at a usual port. None for the built-in engine's models."""
        if is_builtin(model) and not (address and self._serves(address, model)):
            return None
        if address:
            return Target(*find_model(model, [self.at(address)]))
        asked = (self._connected.get((a, a.secrets)) or find_servers([a])[a] for a in dict.fromkeys(nearby))
        # A service with no list would claim any model, so it gets only those that are named for it.
        familiar = [each for each in asked if isinstance(each, Refused) or each.lists_all_models]
        if any(isinstance(server, Server) and server.name_for(model) for server in familiar):
            return Target(*find_model(model, familiar))
        return Target(*find_model(model, [*familiar, *(s for a, s in self.usual.items() if a not in nearby)]))

    @cached_property
    def usual(self) -> dict[Address, Server | Refused]:
        return find_servers()

    def on_builtin_engine(self, model: str, progress: Progress, *, own_template: bool = True) -> Target:
        self._engine = self._engine or BuiltinModels(progress)
        url, name, template = self._engine.serve(model, own_template=own_template)
        server = connect(Address.parse(url))
        return Target(BuiltinOllama(server, template) if template else server, name)

    def at(self, address: Address) -> Server:
        key = address, address.secrets
        if key not in self._connected:
            self._connected[key] = connect(address)
        return self._connected[key]

    def _serves(self, address: Address, model: str) -> bool:
        """mlx-lm and vLLM list a model under its folder's path, which is then no call for our engine."""
        server = None if model.startswith("hf:") else find_servers([address])[address]
        return isinstance(server, Server) and server.name_for(model) is not None
