"""What importing some models will download and how much disk it takes, known before it starts."""

import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from touchstone.engine.hub import HubFile, list_files
from touchstone.engine.source import HubSource, Source, is_gguf_name, parse_source
from touchstone.engine.store import Store
from touchstone.errors import Refused
from touchstone.i18n import Message

# Sizes as multiples of the 16-bit source. A conversion holds the source and two copies at once; on Windows,
# Ollama may copy the source once more, for want of symbolic links.
_CONVERSION_PEAK = 4.1 if sys.platform == "win32" else 3.1
_CONVERTED = {"F16": 1.0, "Q8_0": 0.54, "Q4_K_M": 0.4, "Q4_K_S": 0.4}
_GGUF_PEAK = 2.0  # Ollama may rewrite the file


@dataclass(frozen=True)
class ModelImport:
    """One model's share of a plan. Its sizes are 0 if it is imported already; disk sizes are estimates."""

    model: str
    imported: bool
    download_bytes: int = 0
    peak_disk_bytes: int = 0
    stored_bytes: int = 0


@dataclass(frozen=True)
class ImportPlan:
    models: tuple[ModelImport, ...]
    free_disk_bytes: int

    @property
    def download_bytes(self) -> int:
        return sum(model.download_bytes for model in self.models)

    @property
    def peak_disk_bytes(self) -> int:
        """The most extra disk in use at once, when the models are imported in their order."""
        peak = stored = 0
        for model in self.models:
            peak = max(peak, stored + model.peak_disk_bytes)
            stored += model.stored_bytes
        return peak


def plan_imports(models: Sequence[str]) -> ImportPlan:
    """Size up the imports, or refuse them. Uses the network only for what is not imported yet."""
    store = Store()
    sources = {source.served_name: source for source in map(parse_source, models)}
    imports = []
    try:
        store.prune_unless_busy()
        for source in sources.values():
            if store.weights(source.served_name):
                imports.append(ModelImport(source.model, imported=True))
            else:
                imports.append(estimate(source, files_to_download(source, store)))
        return checked_plan(imports, store)
    except OSError as error:
        raise Refused("engine.cache_unusable", folder=store.root, detail=error) from error


def files_to_download(source: Source, store: Store) -> list[HubFile]:
    return list_files(source, store.downloads) if isinstance(source, HubSource) else []


def estimate(source: Source, downloads: Sequence[HubFile]) -> ModelImport:
    if isinstance(source, HubSource):
        sizes = {file.name: file.size_bytes for file in downloads}
    else:
        sizes = {name: path.stat().st_size for name, path in source.files.items()}
    peak, stored = (_CONVERSION_PEAK, _CONVERTED[source.quant]) if converts(sizes) else (_GGUF_PEAK, 1.0)
    source_bytes = sum(sizes.values())
    present_bytes = sum(file.downloaded_bytes for file in downloads)
    return ModelImport(
        source.model,
        imported=False,
        download_bytes=sum(file.size_bytes for file in downloads) - present_bytes,
        peak_disk_bytes=round(source_bytes * peak) - present_bytes,
        stored_bytes=round(source_bytes * stored),
    )


def checked_plan(imports: Sequence[ModelImport], store: Store) -> ImportPlan:
    plan = ImportPlan(tuple(imports), store.free_bytes())
    if plan.peak_disk_bytes > plan.free_disk_bytes:
        needed, free = size_text(plan.peak_disk_bytes), size_text(plan.free_disk_bytes)
        raise Refused("engine.no_disk", needed=needed, free=free, folder=store.root)
    return plan


def converts(file_names: Collection[str]) -> bool:
    return not any(map(is_gguf_name, file_names))


def size_text(size_bytes: int) -> Message:
    if size_bytes >= 2**30:
        return Message("engine.gigabytes", size=size_bytes / 2**30)
    return Message("engine.megabytes", size=size_bytes / 2**20)
