"""llama-swap, a proxy that starts a server for whichever model is asked for."""

from urllib.parse import quote

from touchstone.endpoint.http import objects_in, text_in
from touchstone.endpoint.servers.generic import UNLOAD_WAIT_S, ModelFacts, Server
from touchstone.endpoint.servers.llama_cpp import facts_from_props


class LlamaSwap(Server):
    engine = "llama-swap"
    is_proxy = True

    def recognise(self) -> bool:
        return self._owned_by("llama-swap")

    def loaded_models(self) -> list[str] | None:
        if (state := self._ask("/running")) is None:
            return None
        return [name for entry in objects_in(state, "running") if (name := text_in(entry, "model"))]

    def _ask_to_unload(self, model: str) -> bool:
        return self._ask(f"/api/models/unload/{quote(model)}", {}, UNLOAD_WAIT_S) is not None

    def facts(self, model: str) -> ModelFacts:
        props = self._ask(f"/upstream/{quote(model)}/props")  # where llama-server stands behind it
        return facts_from_props(model, props, None)
