"""Talks to OpenAI-compatible servers."""

from touchstone.endpoint.address import Address
from touchstone.endpoint.completion import Completion, Fault
from touchstone.endpoint.discovery import connect, find_model, find_servers
from touchstone.endpoint.servers.generic import Messages, ModelFacts, Server

__all__ = [
    "Address",
    "Completion",
    "Fault",
    "Messages",
    "ModelFacts",
    "Server",
    "connect",
    "find_model",
    "find_servers",
]
