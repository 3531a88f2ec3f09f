"""Where a judge lives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from touchstone.config import JudgeConfig, load_judge_config
from touchstone.endpoint import Address
from touchstone.errors import Refused
from touchstone.jobs.servers import JUDGE_KEY_VARIABLE, Servers, address_of
from touchstone.run.session import Target


@dataclass(frozen=True, slots=True)
class Judge:
    config: JudgeConfig
    target: Target | None  # None on the built-in engine


def judge_config_from(path: Path | None, model: str | None) -> JudgeConfig:
    """A model that is named replaces the file's."""
    if path is None:
        if not model or not model.strip():
            raise Refused("judge.which")
        return JudgeConfig(model=model)
    config = load_judge_config(path)
    return config.model_copy(update={"model": model}) if model else config


def locate_judge(
    config: JudgeConfig, url: str | None, servers: Servers, nearby: Sequence[Address] = ()
) -> Judge:
    """At `url`, else at its config's endpoint, else beside the contenders or at a usual port."""
    address = address_of(url, JUDGE_KEY_VARIABLE) if url else None
    if config.endpoint and address in (None, Address.parse(config.endpoint.base_url)):
        address = Address.parse(
            config.endpoint.base_url, config.endpoint.secret() or (address.api_key if address else None)
        )
    elif address and not address.api_key:
        address = next((known for known in nearby if known == address), address)  # the contenders' key
    return Judge(config, servers.locate(config.model, address, nearby))
