from typing import Any

from touchstone.endpoint.http import count_in, flag_in, objects_in, text_in
from touchstone.endpoint.names import listed_as
from touchstone.endpoint.servers.generic import UNLOAD_WAIT_S, ModelFacts, Server


class LmStudio(Server):
    engine = "lm-studio"

    def recognise(self) -> bool:
        return bool(self._catalogue())

    def _catalogue(self) -> dict[str, Any]:
        entries = objects_in(self._ask("/api/v1/models"), "models")
        return {key: entry for entry in entries if (key := text_in(entry, "key"))}

    def _entry(self, model: str) -> Any:
        catalogue = self._catalogue()
        return catalogue.get(listed_as(model, catalogue) or "")

    def loaded_models(self) -> list[str] | None:
        catalogue = self._catalogue()
        return (
            [key for key, entry in catalogue.items() if entry.get("loaded_instances")] if catalogue else None
        )

    def _ask_to_unload(self, model: str) -> bool:
        instances = objects_in(self._entry(model), "loaded_instances")
        replies = [
            self._ask("/api/v1/models/unload", {"instance_id": i.get("id")}, UNLOAD_WAIT_S) for i in instances
        ]
        return None not in replies

    def facts(self, model: str) -> ModelFacts:
        entry = self._entry(model)
        instance = next(iter(objects_in(entry, "loaded_instances")), None)
        return ModelFacts(
            quant=text_in(entry, "quantization", "name") or text_in(entry, "quantization"),
            context_tokens=count_in(instance, "config", "context_length") or None,
            size_bytes=count_in(entry, "size_bytes") or None,
            # It offers tools to an untrained model too, through a prompt of its own.
            takes_tools=flag_in(entry, "capabilities", "trained_for_tool_use") or None,
            takes_images=flag_in(entry, "capabilities", "vision"),
        )
