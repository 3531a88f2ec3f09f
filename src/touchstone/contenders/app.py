"""What all apps share: a function, a command or a web service, of which only the answer can be seen."""

import time
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from threading import Lock
from typing import Any

from touchstone.bundle import ModelEntry
from touchstone.config import OWN_SERVER, ModelConfig
from touchstone.contenders.base import Bench, Closing, Contender, Measured
from touchstone.contenders.chat import watch_server
from touchstone.contenders.servers import Search
from touchstone.endpoint import Address, ModelFacts, Reply, Server, find_servers
from touchstone.endpoint.events import split_reasoning
from touchstone.endpoint.servers.generic import DEFAULT_MODEL
from touchstone.endpoint.servers.mlx_lm import MlxLm
from touchstone.errors import Refused
from touchstone.exchange import ChatMessage, ChatRequest
from touchstone.machine import ServerProcess, Unmeasured
from touchstone.records import APP_ALONE, TURNS_UNSENT, UNTOLD, AnswerKey, EvalResponse, ModelLoad

_ONLY_FOR_MODELS = {"sampling", "extra_body", "reasoning_headroom_tokens", "context_tokens"}
_LEAST_GAIN_OF_A_CACHE_S = 0.05


class App(Contender):
    """A kind of app needs `stored`, `own_processes` and `_ask`, which sets the text and the three times
    `t_start`, `t_end` and `e2e_s`. One that starts a process does so before it calls this class's `open`.

    An app gets no warm-up, since a request may have side effects. Its first answer is cold instead.
    """

    answers_keep = False
    prompt_errors: tuple[str, ...] = ("unsendable",)

    def __init__(self, entry: ModelEntry) -> None:
        super().__init__(entry)
        self._behind: _ServerBehind | None = None
        self._warm = False
        self._first_times_s: dict[int, float] = {}  # by the hash of what it was sent

    @classmethod
    def stated_by(cls, model: ModelConfig) -> dict[str, Any]:
        if unused := sorted(model.model_fields_set & _ONLY_FOR_MODELS):
            raise Refused("config.not_for_an_app", model=model.label, names=unused)
        if model.server not in (None, OWN_SERVER):
            Address.parse(model.server or "")  # refuses what is no address
        return super().stated_by(model) | {"server": model.server}

    def find_again(self, search: Search) -> None:
        if model := search.choice.labelled(self.entry.label):
            self.entry.server = self.stated_by(model)["server"]

    @property
    def takes_conversation(self) -> bool:
        """Whether it gets all the messages, with their images. Otherwise it gets the last turn's text."""
        return False

    @property
    def starts_cold(self) -> bool:
        """Whether its first answer may include loading that the later ones are spared."""
        return True

    def own_processes(self) -> ServerProcess | Unmeasured:
        """The app itself, which is measured where no server is named behind it."""
        return Unmeasured("not_found")

    def open(self, bench: Bench) -> ModelLoad:
        self.bench, self._warm = bench, not self.starts_cold
        load = ModelLoad(model=self.entry.label, t_start=time.time(), t_end=time.time())
        if self.entry.server and self.entry.server != OWN_SERVER:
            self._behind = _ServerBehind(Address.parse(self.entry.server), bench, load)
            load.unmeasured_reason = self._behind.watch(ModelFacts())
        else:
            load.unmeasured_reason = self.watch_itself()
        load.idle_power_w = bench.sampler.idle_power_w()
        return load

    def watch_itself(self) -> str | None:
        """Points the sampler at the app, unless a server is named. Call it again after a restart.

        Returns why the figures do not stand for all that the app needs: its model may be on any server.
        """
        if self._behind:
            return None
        processes = self.own_processes()
        self.bench.sampler.watch(None if isinstance(processes, Unmeasured) else processes)
        if self.entry.server != OWN_SERVER:
            return APP_ALONE
        return processes.reason if isinstance(processes, Unmeasured) else None

    @abstractmethod
    def _ask(self, request: ChatRequest) -> Reply: ...

    def reply(self, key: AnswerKey, request: ChatRequest) -> Reply:
        """Reasoning that an app passes on from its model is no part of its answer."""
        reply = self._ask(_with_instructions(request) if self.takes_conversation else request)
        if (split := split_reasoning(reply.text)).answer != reply.text.lstrip():
            reply.raw_text, reply.reasoning, reply.text = reply.text, split.reasoning, split.answer
        return reply

    def answer(self, key: AnswerKey, request: ChatRequest, concurrency: int = 1) -> EvalResponse:
        """Without its tools or images a prompt is not asked. Without its other turns, a miss stays open."""
        if error := self._unsendable(request):
            return self._unasked(key, request, "unsendable", error)
        row = super().answer(key, request, concurrency)
        if self.entry.server == OWN_SERVER and row.peak_rss_mb is None:
            row.sys_used_mb = None  # or the whole machine's memory would stand in for the app's
        if not self.takes_conversation and (len(request.messages) > 1 or request.follow_ups):
            row.warnings += (TURNS_UNSENT,)
        if request.told_apart and not self.takes_conversation:
            row.warnings += (UNTOLD,)
        if self._came_from_a_cache(request, row):
            row.forget_timings()
            row.server_cpu_s = row.energy_j = row.energy_scope = None
            row.warnings += ("app_cache",)
        return row

    def close(self, why: Closing) -> None:
        if self._behind and why != "broken_off":
            self._behind.unload()

    def _unasked(self, key: AnswerKey, request: ChatRequest, kind: str, error: str) -> EvalResponse:
        return self._stamped(EvalResponse(**key._asdict(), ok=False, error=error, error_kind=kind), request)

    def _came_from_a_cache(self, request: ChatRequest, row: EvalResponse) -> bool:
        """Repeats and variants send an app the same again, and its cache would then pass for speed."""
        if row.e2e_s is None or row.is_cold_start:
            return False
        sent = request.messages if self.takes_conversation else request.messages[-1:]
        first_s = self._first_times_s.setdefault(hash(repr((sent, request.follow_ups))), row.e2e_s)
        return row.e2e_s < min(first_s / 2, first_s - _LEAST_GAIN_OF_A_CACHE_S)

    def _unsendable(self, request: ChatRequest) -> str | None:
        if request.tools:
            return "the prompt offers tools, which an app cannot be given"
        if not self.takes_conversation and any(message.images for message in request.messages):
            return "the prompt has images, and this app gets only the text of the last user turn"
        return None

    def _measure(self, key: AnswerKey, request: ChatRequest) -> Measured:
        is_first = not self._warm
        measured = super()._measure(key, request)
        row = measured.row
        if row.ok:
            self._warm = True
            has_changed = self._behind.follow() if self._behind else False
            row.is_cold_start |= is_first or has_changed
            row.warnings += ("first_call",) * is_first
        return measured


def _with_instructions(request: ChatRequest) -> ChatRequest:
    """They end the system message, where an app that passes its messages on to a model needs them."""
    if not request.told_apart:
        return request
    first, *rest = request.messages
    if first.role == "system":
        return replace(
            request, messages=(replace(first, text=f"{first.text}\n\n{request.told_apart}"), *rest)
        )
    return replace(request, messages=(ChatMessage("system", request.told_apart), *request.messages))


class _ServerBehind:
    """The model server that an app calls. Which of its models are the app's shows only as the app answers."""

    def __init__(self, address: Address, bench: Bench, load: ModelLoad) -> None:
        self._address, self._bench, self._load = address, bench, load
        found = find_servers([address])[address]
        self._server = found if isinstance(found, Server) else None  # its processes can be read regardless
        self._at_first = (self._server and self._server.last_uses()) or {}
        self._watched: tuple[list[str], list[str]] | None = None
        self._lock = Lock()

    def watch(self, facts: ModelFacts) -> str | None:
        bench = self._bench
        return watch_server(bench.sampler, self._address, facts, bench.manifest.server_process_match)

    def follow(self) -> bool:
        """Watches the models that the app has used by now. Returns whether they are others than before."""
        if self._server is None:
            return False
        with self._lock:
            uses = self._server.last_uses()
            models = ([DEFAULT_MODEL], []) if uses is None else self._own_and_others(uses)
            before, self._watched = self._watched, models
            if models != before:
                self._bench.store_load(self._watch_models(self._server, *models))
            return before is not None and models != before

    def unload(self) -> None:
        """What the app had the server load goes again, so that the next contender is measured alone."""
        if self._server and self._watched:
            for name in set(self._watched[0]) - {DEFAULT_MODEL, *self._at_first}:
                self._server.unload(name)

    def _own_and_others(self, uses: Mapping[str, str | None]) -> tuple[list[str], list[str]]:
        """A model is the app's if it was loaded or used since the app's turn began, or is the only one."""
        own = {
            name for name, use in uses.items() if len(uses) == 1 or (name, use) not in self._at_first.items()
        }
        return sorted(own), sorted(uses.keys() - own)

    def _watch_models(self, server: Server, own: list[str], others: list[str]) -> ModelLoad:
        facts = server.facts(own[0]) if len(own) == 1 else ModelFacts()
        if others and not facts.weights_path:  # only the runner of one known file can be told from the rest
            facts = replace(facts, memory_doubt="other_models")
        elif not own:
            facts = replace(facts, memory_doubt="no_model_loaded")
        elif isinstance(server, MlxLm) and self._is_shared():
            facts = replace(facts, memory_doubt="earlier_model")
        return replace(
            self._load,
            context_tokens=facts.context_tokens,
            gpu_share=facts.gpu_share,
            other_models=tuple(others),
            unmeasured_reason=self.watch(facts),
        )

    def _is_shared(self) -> bool:
        urls = [entry.base_url or entry.server for entry in self._bench.manifest.models]
        return sum(Address.parse(url) == self._address for url in urls if url and url != OWN_SERVER) > 1
