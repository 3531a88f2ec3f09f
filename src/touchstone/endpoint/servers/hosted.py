"""Hosted services: the headers that some need, and those that list no models or only some."""

from dataclasses import replace

from touchstone.endpoint.address import Address
from touchstone.endpoint.http import JsonReply
from touchstone.endpoint.names import listed_as
from touchstone.endpoint.servers.generic import Server

ANTHROPIC_VERSION = "2023-06-01"


class Unlisted(Server):
    """Any name is sent as it is, and the service's reply tells whether it is served."""

    lists_all_models = False

    def recognise(self) -> bool:
        return self.listing.body.get("has_more") is True

    def name_for(self, model: str) -> str | None:
        return listed_as(model, self._entries) or model


def with_service_headers(address: Address, refusal: JsonReply | None = None) -> Address:
    """Adds what Anthropic and Azure want beside the bearer key. The user's own headers go first."""
    complaint = str(refusal.body).lower() if refusal and refusal.status in (400, 401) else ""
    wanted: dict[str, str | None] = {}
    if address.host == "api.anthropic.com" or "anthropic-version" in complaint or "x-api-key" in complaint:
        wanted = {"anthropic-version": ANTHROPIC_VERSION, "x-api-key": address.api_key}
    elif "/openai/deployments/" in address.root_path:
        wanted = {"api-key": address.api_key}
    given = {name.lower() for name in address.headers}
    added = {name: value for name, value in wanted.items() if value and name not in given}
    return replace(address, headers=address.headers | added) if added else address
