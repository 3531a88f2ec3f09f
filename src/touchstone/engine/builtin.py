"""The engine's life: start it, import each model once, stop it."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from touchstone.engine import hub
from touchstone.engine.plan import checked_plan, converts, estimate, files_to_download, size_text
from touchstone.engine.provision import find_ollama
from touchstone.engine.source import LocalSource, Source, parse_source
from touchstone.engine.store import Store
from touchstone.errors import Refused, WorkFailed
from touchstone.i18n import Message
from touchstone.progress import Progress

_DISK_FULL = re.compile("no space left|not enough space|quota exceeded")
_NO_TEMPLATE = "{{ .Prompt }}"


class BuiltinEngine:
    """A private Ollama that runs for the length of a `with` block."""

    base_url: str
    _port: int
    _program: Path

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._store = Store()
        self._running = ExitStack()
        self._ready: set[str] = set()

    def __enter__(self) -> Self:
        from touchstone.engine.server import HOST, free_port

        try:
            self._store.prune_unless_busy()
            self._program = find_ollama(self._store, self._progress)
            self._progress.stage("preparing", Message("engine.starting"))
            self._port = free_port()
            self._serve_afresh()
        except OSError as error:
            raise Refused("engine.cache_unusable", folder=self._store.root, detail=error) from error
        self.base_url = f"http://{HOST}:{self._port}"
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def ensure_model(self, model: str) -> str:
        """Download and import `model` unless that is done, and return the name that it is served under."""
        source = parse_source(model)
        try:
            if not self._store.weights(source.served_name):
                with self._store.locked(self._progress):
                    # Another instance may have imported it while we waited.
                    if not self._store.weights(source.served_name):
                        self._import(source)
        except OSError as error:
            raise WorkFailed("engine.cache_unusable", folder=self._store.root, detail=error) from error
        if source.served_name not in self._ready:
            self._check_served(source)
            self._ready.add(source.served_name)
        return source.served_name

    def _serve_afresh(self) -> None:
        from touchstone.engine.server import serving

        self._running.close()
        self._running.enter_context(serving(self._program, self._store, self._port))

    def _import(self, source: Source) -> None:
        self._store.prune()
        files = self._fetch(source)
        self._progress.stage("preparing", Message("engine.importing", model=source.model))
        try:
            self._create(source, files)
        except KeyboardInterrupt:
            self._running.close()  # or it would go on writing while we prune
            raise
        finally:
            self._store.prune()
        # Converting leaves hundreds of megabytes in the server, which would count as the next model's.
        self._serve_afresh()

    def _fetch(self, source: Source) -> dict[str, Path]:
        downloads = files_to_download(source, self._store)
        plan = checked_plan([estimate(source, downloads)], self._store)
        if isinstance(source, LocalSource):
            return source.files
        total_bytes = sum(file.size_bytes for file in downloads)
        label = Message("engine.downloading", model=source.model, size=size_text(total_bytes))
        self._progress.stage("downloading", label, total_bytes, done=total_bytes - plan.download_bytes)
        for file in downloads:
            hub.download(file, self._progress)
        return {Path(file.name).name: file.path for file in downloads}

    def _create(self, source: Source, files: dict[str, Path]) -> None:
        from touchstone.engine.server import call

        local = isinstance(source, LocalSource)
        digests = {name: self._store.add_blob(path, ours=not local) for name, path in files.items()}
        request = {"model": source.served_name, "files": digests, "stream": False}
        if converts(files) and source.quant != "F16":
            request["quantize"] = source.quant
        fault = call(self._port, "/api/create", request).get("error")
        if fault and _DISK_FULL.search(fault):
            raise OSError(fault)
        if not local:
            self._store.discard_downloads()
        if fault:
            raise Refused("engine.import_failed", model=source.model, detail=fault)
        if local:
            self._store.forget_other_versions(source.served_name)

    def _check_served(self, source: Source) -> None:
        from touchstone.engine.server import call

        shown = call(self._port, "/api/show", {"model": source.served_name})
        if "error" in shown:
            raise Refused("engine.import_failed", model=source.model, detail=shown["error"])
        # Without a template it knows, Ollama sends bare text, and the answers say nothing about the model.
        if shown.get("template") == _NO_TEMPLATE and "\nRENDERER " not in shown.get("modelfile", ""):
            self._progress.note(Message("engine.no_template", model=source.model))
