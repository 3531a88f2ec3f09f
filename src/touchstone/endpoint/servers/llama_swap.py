from urllib.parse import quote

from touchstone.endpoint.http import count_in, objects_in, text_in
from touchstone.endpoint.names import quant_in
from touchstone.endpoint.servers.generic import UNLOAD_WAIT_S, ModelFacts, Server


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
        path, context = text_in(props, "model_path"), count_in(props, "default_generation_settings", "n_ctx")
        return ModelFacts(quant=quant_in(path), context_tokens=context or None, weights_path=path)
