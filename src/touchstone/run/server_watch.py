"""Points the sampler at a model's processes, unless what they hold cannot be put down to that model."""

from touchstone.endpoint import Address, ModelFacts
from touchstone.machine import Sampler, Unmeasured, find_server

_LEAST_SHARE_OF_WEIGHTS = 0.5


def watch_server(
    sampler: Sampler, address: Address, facts: ModelFacts, process_match: str | None
) -> str | None:
    """Returns why the server is not measured, if so."""
    process = (
        Unmeasured("remote") if facts.remote_host else find_server(address.host, address.port, process_match)
    )
    if isinstance(process, Unmeasured):
        reason: str | None = process.reason
    else:
        sampler.watch(process.for_model(facts.weights_path))
        reason = facts.memory_doubt
        if reason == "may_be_elsewhere":
            least_mb = _LEAST_SHARE_OF_WEIGHTS * (facts.size_bytes or 0) / 2**20
            reason = "weights_elsewhere" if sampler.held_mb() < least_mb else None
    if reason:
        sampler.watch(None)
    return reason
