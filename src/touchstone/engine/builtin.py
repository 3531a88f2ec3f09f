"""Runs each built-in model on the program that suits it: the user's llama-server, or a private Ollama."""

import os
import re
import tempfile
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from touchstone.engine import server
from touchstone.engine.context import ContextSize
from touchstone.engine.ollama import PrivateOllama
from touchstone.engine.plan import checked_import, checked_plan, find_files
from touchstone.engine.provision import installed_llama_server
from touchstone.engine.source import Source, parse_source
from touchstone.engine.store import Store
from touchstone.engine.traits import ChatTemplate, Traits, traits_of_gguf
from touchstone.errors import WorkFailed
from touchstone.i18n import Message
from touchstone.progress import Progress

_ENDS_A_PRESET_VALUE = re.compile(r"[#;\n]")


class Served(NamedTuple):
    url: str
    name: str
    context_tokens: int
    template: ChatTemplate | None = None  # for the caller to render, where the server cannot


class BuiltinModels:
    """The engine serves models until it is closed. A server's URL stays the same as models are added."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._store = Store()
        self._running = ExitStack()
        self._router = ExitStack()
        self._presets: dict[str, str] = {}  # each model's section, by its name
        self._ollamas: dict[int, PrivateOllama] = {}  # by their context size

    def close(self) -> None:
        with self._running:
            self._router.close()

    def serve(
        self, model: str, context: ContextSize, *, own_template: bool = True, on_ollama: bool = False
    ) -> Served:
        """A stored run that began on Ollama, or even under Ollama's template, goes on as it began."""
        source = parse_source(model)
        with self._store.blamed(WorkFailed):
            if own_template and not on_ollama and (program := installed_llama_server()):
                weights = self._weights_for_llama_server(source)
                if weights and not _ENDS_A_PRESET_VALUE.search(str(weights)):
                    return self._on_llama_server(program, source, weights, context)
            return self._on_ollama(source, context, own_template=own_template)

    def _imported(self, source: Source) -> Traits | None:
        """Imports a model unless that is done, and reads its header."""
        if not self._store.imported(source.served_name):
            with PrivateOllama(self._progress) as converter:
                converter.ensure_model(source.model)
        weights = self._store.weights(source.served_name)
        return traits_of_gguf(weights) if weights else None

    def _on_ollama(self, source: Source, context: ContextSize, *, own_template: bool) -> Served:
        """Each size has an Ollama of its own. As a model's parameter, a size would change its digest."""
        model, name, traits = source.model, source.served_name, self._imported(source)
        if (tokens := context.tokens_for(model, traits)) not in self._ollamas:
            self._ollamas[tokens] = self._running.enter_context(PrivateOllama(self._progress, tokens))
        ollama = self._ollamas[tokens]
        if not own_template or traits is None or ollama.formats_natively(model, name):
            return Served(ollama.base_url, name, tokens)
        traits.require_working_template(model)
        template = traits.require_template(model)
        return Served(ollama.base_url, ollama.pass_through(model, name, template), tokens, template)

    def _weights_for_llama_server(self, source: Source) -> Path | None:
        if not self._store.imported(source.served_name):
            files = find_files(source)
            if files.is_gguf:
                checked_plan([checked_import(files, in_place=True)], self._store)
                files.download(self._progress)
                return next(iter(files.paths.values()))
        traits = self._imported(source)
        is_readable = traits and traits.is_laid_out_as_in_llama_cpp
        return self._store.weights(source.served_name) if is_readable else None

    @cached_property
    def _router_port(self) -> int:
        return server.free_port()

    def _on_llama_server(self, program: Path, source: Source, weights: Path, context: ContextSize) -> Served:
        """llama-server as a router reads its list of models at its start, so each new one restarts it."""
        tokens = context.tokens_for(source.model, traits_of_gguf(weights))
        name = f"{tokens}-{source.served_name.replace(':', '-')}"
        if name not in self._presets:
            self._presets[name] = f"[{name}]\nmodel = {weights}\nctx-size = {tokens}\n"
            self._progress.stage("preparing", Message("engine.starting"))
            self._router.close()
            folder = Path(self._router.enter_context(tempfile.TemporaryDirectory()))
            presets = folder / "models.ini"
            presets.write_text("".join(self._presets.values()), encoding="utf-8")
            options = f"--host {server.HOST} --port {self._router_port} --models-max 1 --offline --jinja"
            # One slot has the whole context, and no cache of earlier prompts adds to the memory measured.
            sizes = "--parallel 1 --cache-ram 0"
            command = [str(program), "--models-preset", str(presets), *options.split(), *sizes.split()]
            env = {key: value for key, value in os.environ.items() if not key.upper().startswith("LLAMA_")}
            env["LLAMA_CACHE"] = str(folder)  # or it would offer the user's own downloads too
            self._router.enter_context(server.serving(command, env, self._router_port))
        return Served(f"http://{server.HOST}:{self._router_port}", name, tokens)
