"""Which models a job measures, from flags, a config or a bundle, and where each of them lives."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from touchstone.bundle import Manifest, ModelEntry
from touchstone.config import Config, Endpoint, ModelConfig, load_config
from touchstone.endpoint import Address, Server
from touchstone.engine import is_builtin
from touchstone.errors import Refused
from touchstone.jobs.servers import KEY_VARIABLE, Servers, address_of
from touchstone.redaction import holds_blanks, worth_hiding
from touchstone.run.session import Target


@dataclass(frozen=True, slots=True)
class ModelChoice:
    """The server and model flags."""

    config: Config | None = None
    url: str | None = None
    models: Sequence[str] = ()

    @property
    def configured(self) -> list[ModelConfig]:
        """Named models are picked from the config where it has them; with none named, all of it."""
        listed = self.config.models if self.config else []
        chosen = [
            model
            for name in dict.fromkeys(self.models)
            for model in [m for m in listed if m.label == name]
            or [m for m in listed if m.id == name]
            or [_bare(name)]
        ]
        return list({model.label: model for model in chosen}.values()) if self.models else listed

    def endpoint_of(self, model: ModelConfig | None) -> Endpoint | None:
        own = model.endpoint if model else None
        return own or (self.config.endpoint if self.config and not self.url else None)

    def address_of(self, model: ModelConfig | None) -> Address | None:
        if endpoint := self.endpoint_of(model):
            return Address.from_config(endpoint)
        return address_of(self.url, KEY_VARIABLE) if self.url else None

    def key_variable_of(self, model: ModelConfig | None) -> str | None:
        if endpoint := self.endpoint_of(model):
            variable = re.fullmatch(r"\$\{(\w+)\}", (endpoint.api_key or "").strip())
            return variable[1] if variable else None
        return KEY_VARIABLE if self.url and os.environ.get(KEY_VARIABLE) else None


def _bare(name: str) -> ModelConfig:
    if not name.strip() or not name.isprintable():
        raise Refused("run.bad_model_name", name=repr(name))
    return ModelConfig(id=name)


def locate_new(
    model: ModelConfig, choice: ModelChoice, servers: Servers, nearby: Sequence[Address] = ()
) -> tuple[ModelEntry, Target | None]:
    """The target is None on the built-in engine, which starts only once the job holds the lock."""
    address = None if model.id.startswith("hf:") else choice.address_of(model)
    target = servers.locate(model.id, address, nearby)
    is_local_file = target is None and not model.id.startswith("hf:")
    entry = ModelEntry(
        id=str(Path(model.id).expanduser().resolve()) if is_local_file else model.id,
        label=model.label,
        quant=model.quant,
        base_url=target.server.address.url if target else None,
        api_key_env=choice.key_variable_of(model) if target else None,
        own_template=target is None,
        sampling=model.sampling.model_dump(exclude_unset=True),
        reasoning_headroom_tokens=model.reasoning_headroom_tokens,
    )
    entry.set_extra_body(model.extra_body, worth_hiding(target.server.address.secrets) if target else [])
    return entry, target


def locate_added(
    model: ModelConfig, run: Manifest, choice: ModelChoice, servers: Servers, *, imported: bool
) -> tuple[ModelEntry, Target | None]:
    """A model that joins those of `run` is looked for beside them first, and shares their key."""
    nearby = stored_addresses(run) if not imported and not choice.address_of(None) else []
    entry, target = locate_new(model, choice, servers, nearby)
    beside = next((m for m in run.models if m.base_url == entry.base_url and not imported), None)
    entry.api_key_env = entry.api_key_env or (beside.api_key_env if beside else None)
    return entry, target


def refuse_no_models(choice: ModelChoice, servers: Servers) -> Refused:
    if address := choice.address_of(None):
        found: list[Server | Refused] = [servers.at(address)]
    else:
        found = list(servers.usual.values())
    served = [name for server in found if isinstance(server, Server) for name in server.local_models]
    return Refused("run.name_a_model", served=served[:20] or "–")


def stored_address(entry: ModelEntry, manifest: Manifest) -> Address | None:
    """Where a model of our own bundle was, with its key read again from the config or the environment."""
    if entry.base_url is None:
        return None
    choice, model = _as_configured(entry, manifest)
    if (endpoint := choice.endpoint_of(model)) and Address.parse(endpoint.base_url) == Address.parse(
        entry.base_url
    ):
        return Address.from_config(endpoint)
    return address_of(entry.base_url, entry.api_key_env)


def _as_configured(entry: ModelEntry, manifest: Manifest) -> tuple[ModelChoice, ModelConfig | None]:
    """By the config that the run was started with, as that is today."""
    path = Path(manifest.config_path or "")
    choice = ModelChoice(load_config(path) if path.is_file() else None)
    return choice, next((m for m in choice.configured if m.label == entry.label), None)


def _read_extra_keys_again(entry: ModelEntry, manifest: Manifest, known: ModelConfig | None) -> None:
    """A key under `extra_body` is blank in the bundle, so it has to come from the config."""
    if blank := [name for name, value in entry.sent_extra_body.items() if holds_blanks(value)]:
        model = known or _as_configured(entry, manifest)[1]
        if model is None or not all(name in model.extra_body for name in blank):
            raise Refused("run.extra_key_gone", model=entry.label, names=blank)
        entry.fill_in({name: model.extra_body[name] for name in blank})


def locate_again(
    entry: ModelEntry, manifest: Manifest, choice: ModelChoice, servers: Servers, *, imported: bool
) -> Target | None:
    """Flags may move a model to another server. Nothing that an imported bundle names is used."""
    known = next((m for m in choice.config.models if m.label == entry.label), None) if choice.config else None
    if imported:
        if known is None:
            raise Refused("run.imported_needs_config", model=entry.label)
        fresh, target = locate_new(known, choice, servers)
        entry.id, entry.base_url, entry.api_key_env = fresh.id, fresh.base_url, fresh.api_key_env
        entry.set_extra_body(known.extra_body, worth_hiding(target.server.address.secrets) if target else [])
        return target
    _read_extra_keys_again(entry, manifest, known)
    if entry.base_url is None and is_builtin(entry.id):
        return None
    # With --model, a URL is the added model's.
    moved = known or not choice.models or entry.label in choice.models
    if moved and (address := choice.address_of(known)):
        entry.base_url, entry.api_key_env = address.url, choice.key_variable_of(known)
        return servers.locate(entry.id, address)
    return servers.locate(entry.id, stored_address(entry, manifest))


def stored_addresses(manifest: Manifest) -> list[Address]:
    return list(dict.fromkeys(filter(None, (stored_address(entry, manifest) for entry in manifest.models))))
