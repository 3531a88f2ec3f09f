"""The app that a config's `http` describes, which is asked by a POST."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

from pydantic import ValidationError

from touchstone.bundle import ModelEntry
from touchstone.config import HttpApp, ModelConfig
from touchstone.contenders.app import App
from touchstone.contenders.base import Identity
from touchstone.contenders.servers import Search, stored_choice
from touchstone.endpoint import Reply
from touchstone.endpoint.app_request import WebService, address_of_app
from touchstone.errors import Refused
from touchstone.exchange import ChatRequest
from touchstone.machine import ServerProcess, Unmeasured, find_server
from touchstone.redaction import BLANK


class WebApp(App):
    _app: HttpApp  # with its keys, which the entry lacks
    _service: WebService

    @classmethod
    def stored(cls, entry: ModelEntry) -> Self | None:
        return cls(entry) if entry.http else None

    @classmethod
    def named(cls, model: ModelConfig, search: Search) -> Self | None:
        if model.http is None:
            return None
        contender = cls(cls.entry_for(model))
        contender._reach(model.http)
        return contender

    @classmethod
    def stated_by(cls, model: ModelConfig) -> dict[str, Any]:
        return super().stated_by(model) | {"http": model.http and _record_of(model.http)}

    def find_again(self, search: Search) -> None:
        """A config that is named now says where the app is. The run's own config only lends its keys."""
        super().find_again(search)
        named = search.choice.labelled(self.entry.label)
        self._reach(named.http if named and named.http else self._as_stored(search))
        self.entry.http = _record_of(self._app)

    def _as_stored(self, search: Search) -> HttpApp:
        model = stored_choice(search.run).labelled(self.entry.label)
        configured = model.http if model and model.http and model.http.url == self.entry.url else None
        if configured and _record_of(configured) == self.entry.http:
            return configured
        try:
            stored = HttpApp.model_validate(self.entry.http)
        except ValidationError:
            stored = None
        if stored is None or BLANK in json.dumps(stored.body):
            raise Refused("run.app_config_gone", model=self.entry.label)
        return configured.model_copy(update=self.entry.http) if configured else stored

    def _reach(self, app: HttpApp) -> None:
        self._app, self._service = app, WebService.of(app)
        self._service.require_running(self.entry.label)

    @property
    def identity(self) -> Identity:
        return replace(super().identity, address=address_of_app(self.entry.url or ""))

    @property
    def launch_settings(self) -> Mapping[str, object]:
        http = self.entry.http or {}
        return {"body": http.get("body"), "answer": http.get("answer") or ""}

    @property
    def takes_conversation(self) -> bool:
        return self._app.takes_messages

    def own_processes(self) -> ServerProcess | Unmeasured:
        return find_server(self._service.address.host, self._service.address.port)

    def _ask(self, request: ChatRequest) -> Reply:
        body = self._app.body_for(request.messages[-1].text, [turn.as_sent() for turn in request.messages])
        reply = self._service.post(body, self.bench.timeout_s)
        if reply.fault is None:  # the config is right, so from now on an error is that prompt's own
            self.prompt_errors = (*App.prompt_errors, "http", "bad_reply", "too_large")
        return reply


def _record_of(app: HttpApp) -> dict[str, Any]:
    return {"url": app.url, "body": app.body_hiding(lambda _: BLANK), "answer": app.answer}
