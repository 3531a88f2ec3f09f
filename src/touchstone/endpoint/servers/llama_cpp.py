from typing import Any
from urllib.parse import quote

from touchstone.endpoint.http import count_in, objects_in, text_in
from touchstone.endpoint.names import quant_in
from touchstone.endpoint.servers.generic import ModelFacts, Server


class LlamaCpp(Server):
    """llama-server, with one model or as a router of several."""

    engine = "llama.cpp"
    counts_end_token = True

    def recognise(self) -> bool:
        if not (self._owned_by("llamacpp") or self._listing.server_header.startswith("llama.cpp")):
            return False
        self.version = text_in(self._ask("/props"), "build_info")
        return True

    @property
    def _is_router(self) -> bool:
        return any("status" in entry for entry in self._entries.values())

    def loaded_models(self) -> list[str] | None:
        if not self._is_router or (listing := self._ask("/v1/models")) is None:
            return None
        entries = objects_in(listing, "data")
        return [str(e.get("id")) for e in entries if text_in(e, "status", "value") in ("loaded", "loading")]

    def _ask_to_unload(self, model: str) -> bool:
        return self._ask("/models/unload", {"model": model}) is not None

    def facts(self, model: str) -> ModelFacts:
        props = self._ask(f"/props?model={quote(model, safe='')}" if self._is_router else "/props")
        path = text_in(props, "model_path")
        context = count_in(props, "default_generation_settings", "n_ctx")
        return ModelFacts(
            quant=quant_in(path or model),  # only the file's name tells
            context_tokens=context or count_in(self._entries.get(model), "meta", "n_ctx") or None,
            weights_path=path,
        )

    def without_cache(self) -> dict[str, Any]:
        return {"cache_prompt": False}

    def without_thinking(self) -> dict[str, Any]:
        return {"chat_template_kwargs": {"enable_thinking": False}}
