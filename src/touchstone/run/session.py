"""One contender from its loading on: each request timed, sampled and turned into a row."""

import time
from dataclasses import dataclass, fields
from typing import Any

from touchstone.bundle import Manifest, ModelEntry
from touchstone.endpoint import Messages, ModelFacts, Reply, Server
from touchstone.endpoint.http import KEY_STATUSES, key_refusal
from touchstone.endpoint.names import same_model
from touchstone.errors import Refused
from touchstone.machine import RequestResources, Sampler, Unmeasured, find_server
from touchstone.machine.current import current_platform
from touchstone.records import AnswerKey, EvalResponse, ModelLoad
from touchstone.run.prefill import SeenPrefixes, prefill_tps

# Unlike any prompt, so that it leaves nothing useful in the cache.
WARM_UP = [{"role": "user", "content": "Warm-up. Reply with OK."}]
WARM_UP_TOKENS = 4
SHORTEST_LOAD_DEADLINE_S = 600
_MOST_REDOS = 3
_RESOURCE_FIELDS = [field.name for field in fields(RequestResources) if field.name != "suspended"]


@dataclass(frozen=True, slots=True)
class Target:
    """A model on its server."""

    server: Server
    name: str  # as that server knows it


class ModelSession:
    def __init__(self, entry: ModelEntry, target: Target, manifest: Manifest, sampler: Sampler) -> None:
        self.entry = entry
        self.server, self.name = target.server, target.name
        self.facts = ModelFacts()
        self.was_loaded: bool | None = None
        self.refusal: Refused | None = None  # of the key, by a server that lists its models to anyone
        self.sent = SeenPrefixes()
        self._manifest = manifest
        self._sampler = sampler
        self._warm = False

    def load(self) -> ModelLoad:
        server, deadline_s = self.server, self._manifest.request_timeout_s
        self._watch_server()
        self.was_loaded = server.is_loaded(self.name)
        used_before_mb = current_platform().memory().used_mb
        t_start, began = time.time(), time.perf_counter()
        loaded_apart = server.load(self.name, max(deadline_s, SHORTEST_LOAD_DEADLINE_S))
        load_s = time.perf_counter() - began
        warm_up = server.chat(self._body(WARM_UP, {"max_tokens": WARM_UP_TOKENS}, capped=True), deadline_s)
        if warm_up.fault and (status := warm_up.fault.status or 0) in KEY_STATUSES:
            self.refusal = key_refusal(server.address, status)
        self._warm = warm_up.fault is None or loaded_apart or bool(self.was_loaded)
        self.facts = server.facts(self.name)
        fresh = self.was_loaded is False and self._warm
        return ModelLoad(
            model=self.entry.label,
            t_start=t_start,
            t_end=time.time(),
            load_s=(load_s if loaded_apart else warm_up.ttft_s) if fresh else None,
            engine=server.engine,
            engine_version=server.version,
            quant=self.quant,
            context_tokens=self.facts.context_tokens,
            sys_used_before_mb=used_before_mb if fresh else None,
            gpu_share=self.facts.gpu_share,
            other_models=tuple(m for m in server.loaded_models() or () if not same_model(self.name, m)),
            unmeasured_reason=self._watch_server(),
        )

    @property
    def quant(self) -> str | None:
        return self.facts.quant if self.entry.quant_detected else self.entry.quant or self.facts.quant

    def ask(self, key: AnswerKey, messages: Messages, sampling: dict[str, Any]) -> EvalResponse:
        for _ in range(_MOST_REDOS):
            body = self._body(messages, sampling)
            may_be_cached = self.sent.add(messages) and not self.server.without_cache()
            # Someone else's request may have pushed the model out since our last.
            cold = not self._warm or self.server.is_loaded(self.name) is False
            self._sampler.begin()
            reply = self.server.chat(body, self._manifest.request_timeout_s)
            resources = self._sampler.end()
            if not resources.suspended:
                break
        else:
            reply.ttft_s = reply.first_answer_s = reply.e2e_s = reply.decode_tps = None
        self._warm |= reply.fault is None
        row = self._row(key, reply, resources)
        row.seed = seed if type(seed := body.get("seed")) is int else None  # extra_body may hold anything
        row.is_cold_start = cold or reply.loaded_meanwhile
        row.prefill_tps = None if row.is_cold_start else prefill_tps(reply, may_be_cached=may_be_cached)
        if row.ok:
            row.warnings += self._doubts(messages, reply, may_be_cached=may_be_cached)
        return row

    def _doubts(self, messages: Messages, reply: Reply, *, may_be_cached: bool) -> tuple[str, ...]:
        context = self.facts.context_tokens
        cut = self.server.cut_the_prompt(self.name, messages, reply, context)
        used = (reply.prompt_tokens or 0) + (reply.completion_tokens or 0)
        doubts = {
            "prompt_cut": cut,
            "context_full": not cut and context and used > context,
            "prompt_cache": may_be_cached and reply.cached_tokens is None,
        }
        return tuple(code for code, applies in doubts.items() if applies)

    def _watch_server(self) -> str | None:
        """Returns why the server cannot be measured, if so."""
        address = self.server.address
        match = self._manifest.server_process_match if self.entry.base_url else None
        process = find_server(address.host, address.port, match)
        if isinstance(process, Unmeasured):
            self._sampler.watch(None)
            return process.reason
        self._sampler.watch(process.for_model(self.facts.weights_path))
        return None

    def _body(self, messages: Messages, sampling: dict[str, Any], *, capped: bool = False) -> dict[str, Any]:
        extra = self.entry.extra_body
        return {
            **self.server.without_cache(),
            **(extra | sampling if capped else sampling | extra),
            "model": self.name,
            "messages": messages,
            "stream": True,
            "stream_options": {"include_usage": True},
        }

    def _row(self, key: AnswerKey, reply: Reply, resources: RequestResources) -> EvalResponse:
        manifest, fault = self._manifest, reply.fault
        return EvalResponse(
            **key._asdict(),
            **{name: getattr(resources, name) for name in _RESOURCE_FIELDS},
            pack_id=manifest.pack_id,
            pack_version=manifest.pack_version,
            machine=manifest.host.machine,
            quant=self.quant,
            engine=self.server.engine,
            engine_version=self.server.version,
            ok=fault is None,
            error=fault.detail if fault else None,
            error_kind=fault.kind if fault else None,
            warnings=tuple(reply.warnings),
            response_text=reply.text,
            reasoning_text=reply.reasoning or None,
            raw_text=reply.raw_text,
            content_empty=not reply.text.strip(),
            reasoning_chars=len(reply.reasoning),
            finish_reason=reply.finish_reason,
            served_model=reply.served_model,
            t_start=reply.t_start,
            t_end=reply.t_end,
            ttft_s=reply.ttft_s,
            first_answer_s=reply.first_answer_s,
            e2e_s=reply.e2e_s,
            decode_tps=reply.decode_tps,
            prompt_tokens=reply.prompt_tokens,
            cached_tokens=reply.cached_tokens,
            completion_tokens=reply.completion_tokens,
        )
