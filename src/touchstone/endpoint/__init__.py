"""Talks to OpenAI-compatible servers."""

from touchstone.endpoint.address import Address
from touchstone.endpoint.discovery import connect, find_model, find_servers
from touchstone.endpoint.reply import Fault, Reply
from touchstone.endpoint.servers.generic import Messages, ModelFacts, Server

__all__ = [
    "Address",
    "Fault",
    "Messages",
    "ModelFacts",
    "Reply",
    "Server",
    "connect",
    "find_model",
    "find_servers",
]
