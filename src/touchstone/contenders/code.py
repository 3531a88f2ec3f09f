"""The user's own code as a contender: a function in a file, a command, or a callable given to the API."""

import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

from touchstone.bundle import ModelEntry
from touchstone.config import CALLABLE, COMMAND, FUNCTION, OWN_SERVER, ModelConfig, shown_id
from touchstone.contenders.app import App
from touchstone.contenders.base import Bench, Closing, Measured
from touchstone.contenders.servers import Search, config_at
from touchstone.endpoint import Reply
from touchstone.endpoint.reply import Fault
from touchstone.errors import Refused, shell_line
from touchstone.exchange import ChatRequest
from touchstone.i18n import Message
from touchstone.machine import ServerProcess, Unmeasured
from touchstone.machine.peak import PeakMeter
from touchstone.machine.processes import tree_of
from touchstone.own_code import Called, Command, FileFunction, NamedCode, PassedFunction
from touchstone.progress import Progress
from touchstone.records import AnswerKey, EvalResponse, ModelLoad
from touchstone.redaction import BLANK

_VERSION_CHARS = 8
_OWN_TO_A_PROMPT = ("unsendable", "crash", "exit", "wrong_type", "too_large")


class OwnCode(App):
    """What the kinds share: how they are written, and that a failure is one prompt's own."""

    prefix: ClassVar[str]
    engine: ClassVar[str]

    prompt_errors: tuple[str, ...] = _OWN_TO_A_PROMPT

    @classmethod
    def stored(cls, entry: ModelEntry) -> Self | None:
        return cls(entry) if entry.id.startswith(cls.prefix) else None

    @classmethod
    def named(cls, model: ModelConfig, search: Search) -> Self | None:
        if not model.id.startswith(cls.prefix) or _is_served(model, search):
            return None
        contender = cls(cls.entry_for(model))
        contender._find(model, search)
        return contender

    @classmethod
    def stated_by(cls, model: ModelConfig) -> dict[str, Any]:
        return super().stated_by(model) | {"id": shown_id(model.id)}

    def find_again(self, search: Search) -> None:
        """What the user names now goes before what the run has stored."""
        super().find_again(search)
        choice, entry = search.choice, self.entry
        named = [choice.labelled(entry.label), *choice.given.values()]
        model, folder = next((m for m in named if m and shown_id(m.id) == entry.id), None), entry.folder
        try:
            self._find(model, search)
        except Refused as refusal:
            if model is None or model.label not in choice.given:
                raise
            entry.folder = folder  # the flag only picks it, from a folder where the code is not
            try:
                self._find(None, search)
            except Refused:
                raise refusal from None

    def prepare(self, progress: Progress) -> None:
        self.entry.engine = self.engine

    def _ask(self, request: ChatRequest) -> Reply:
        t_start = time.time()
        called = self._call(request)
        if failure := called.failure:
            return Reply(t_start, time.time(), fault=Fault(failure.kind, failure.cause.english))
        self.prompt_errors = (*_OWN_TO_A_PROMPT, "hang")  # only code that never answers is given up on
        return Reply(t_start, time.time(), called.value, finish_reason="stop", e2e_s=called.seconds)

    @abstractmethod
    def _find(self, model: ModelConfig | None, search: Search) -> None:
        """Finds the code that `model` names, or else the entry's. It runs nothing."""

    @abstractmethod
    def _call(self, request: ChatRequest) -> Called: ...


def _is_served(model: ModelConfig, search: Search) -> bool:
    """A server may call a model `py:latest`."""
    with suppress(Refused):  # code needs no server
        if address := search.address_of(model):
            return model.id in search.servers.at(address).models
    return False


class _Use(threading.local):
    """What the answer that this thread is on has used, as far as the sampler's ticks would miss it."""

    cpu_s: float | None = None
    peak_mb: float | None = None

    def add(self, cpu_s: float | None, *peaks_mb: float | None) -> None:
        self.cpu_s = None if cpu_s is None else (self.cpu_s or 0) + cpu_s
        self.peak_mb = max(filter(None, (self.peak_mb, *peaks_mb)), default=None)


class _InProcesses(OwnCode):
    """Code that runs in processes of its own, in the folder where the user named it."""

    def __init__(self, entry: ModelEntry) -> None:
        super().__init__(entry)
        self._use, self._turn = _Use(), threading.Lock()

    def _code(self, model: ModelConfig | None, search: Search) -> NamedCode:
        entry, choice = self.entry, search.choice
        folder = choice.folder_of(model) if model else Path(entry.folder or "").absolute()
        code = NamedCode((model.id if model else entry.id).removeprefix(self.prefix), folder)
        if BLANK in code.text:  # the keys are in the config, as that file is today
            config = config_at(choice.config.source if choice.config else search.run.config_path)
            whole = (m.id for m in (config.models if config else ()) if m.label == entry.label)
            id_ = next((id_ for id_ in whole if shown_id(id_) == entry.id), entry.id)
            code = replace(code, text=id_.removeprefix(self.prefix))
        if not code.is_allowed:
            if model and model.label not in choice.given:
                raise Refused("own_code.foreign_config", code=entry.id)
            if BLANK in code.text:
                raise Refused("own_code.key_gone", code=entry.id)
            raise Refused("own_code.contender_not_named", code=entry.id, flag=shell_line("--model", entry.id))
        entry.folder = str(folder)
        return code

    def _note_version(self, sha256: str | None) -> None:
        """Each row says which version of the code answered, since it may be mended before a resume."""
        self.entry.engine_version = sha256 and sha256[:_VERSION_CHARS]

    def _measure(self, key: AnswerKey, request: ChatRequest) -> Measured:
        use = self._use
        use.cpu_s = use.peak_mb = None
        measured = super()._measure(key, request)
        if self.entry.server in (None, OWN_SERVER):
            self._add_use(measured.row)
        return measured

    def _add_use(self, row: EvalResponse) -> None:
        if (cpu_s := self._use.cpu_s) is not None:
            row.server_cpu_s = round(max(cpu_s, row.server_cpu_s or 0), 6)
        if peak_mb := self._use.peak_mb:
            row.peak_rss_mb = round(max(peak_mb, row.peak_rss_mb or 0), 1)


class FunctionContender(_InProcesses):
    """`py:app.py:answer`. Each answer in flight has a process, so the code need not be thread-safe."""

    prefix, engine = FUNCTION, "function"

    def __init__(self, entry: ModelEntry) -> None:
        super().__init__(entry)
        self._functions: list[FileFunction] = []
        self._idle: list[FileFunction] = []
        self._in_use: dict[int, FileFunction] = {}  # by thread
        self._load_s: float | None = None

    def _find(self, model: ModelConfig | None, search: Search) -> None:
        self._named = self._code(model, search)
        self._functions = []
        self._another().file_sha256()
        stored = {m.label: m.id for m in search.run.models}
        ids = list((stored | {m.label: m.id for m in search.choice.configured}).values())
        functions = {id_ for id_ in ids if id_.startswith(FUNCTION)}
        self._goes_first = ids[:1] == [self.entry.id] and len(functions) == ids.count(self.entry.id) == 1
        self._job_ending = search.servers.ending

    def _another(self) -> FileFunction:
        self._functions.append(function := FileFunction(self._named, offered=1, returns=(str,)))
        return function

    @property
    def takes_conversation(self) -> bool:
        return True

    def own_processes(self) -> ServerProcess | Unmeasured:
        return tree_of(filter(None, [function.pid for function in self._functions]))

    def prepare(self, progress: Progress) -> None:
        """Refuses what cannot be imported. It then makes room again, unless its turn is next."""
        super().prepare(progress)
        progress.stage("loading", Message("own_code.importing", file=self._functions[0].file.name))
        self._job_ending.callback(self._end, "broken_off")
        self._start(self._functions[0])
        if not self._goes_first:
            self._end("make_room")

    def open(self, bench: Bench) -> ModelLoad:
        t_start, self.refusal = time.time(), None
        try:
            self._start(self._functions[0])
        except Refused as refusal:
            self.refusal = refusal
        self._idle = self._functions[::-1]
        load = super().open(bench)
        load.t_start, load.load_s = t_start, self._load_s
        return load

    def answer(self, key: AnswerKey, request: ChatRequest, concurrency: int = 1) -> EvalResponse:
        """A process is started, or started again after a crash, before the measuring begins."""
        with self._turn:
            function = self._idle.pop() if self._idle else self._another()
        self._in_use[threading.get_ident()] = function
        try:
            if self._start(function):
                self.watch_itself()
            return super().answer(key, request, concurrency)
        except Refused as refusal:
            return self._unasked(key, request, "no_start", refusal.message.english)
        finally:
            self._idle.append(self._in_use.pop(threading.get_ident()))

    def close(self, why: Closing) -> None:
        self._end(why)
        super().close(why)

    def _start(self, function: FileFunction) -> bool:
        """Returns whether it was not running."""
        if function.is_running:
            return False
        began_s = time.perf_counter()
        function.start()
        self._load_s = time.perf_counter() - began_s
        self._note_version(function.file_sha256())
        return True

    def _end(self, why: Closing) -> None:
        with ExitStack() as all_of_them:
            for function in self._functions:
                all_of_them.callback(function.kill if why == "broken_off" else function.close)

    def _call(self, request: ChatRequest) -> Called:
        function = self._in_use[threading.get_ident()]
        with PeakMeter(function.pid or 0) as meter:
            called = function.call([_messages(request)], self.bench.timeout_s)
        self._use.add(called.cpu_s, meter.highest_mb)
        return called


class CommandContender(_InProcesses):
    """`cmd:./ask --fast`. Its start-up is part of every answer, as it is for whoever runs it."""

    prefix, engine = COMMAND, "command"

    def __init__(self, entry: ModelEntry) -> None:
        super().__init__(entry)
        self._pids: set[int] = set()

    def _find(self, model: ModelConfig | None, search: Search) -> None:
        self._command = Command(self._code(model, search))

    @property
    def starts_cold(self) -> bool:
        return self.entry.server not in (None, OWN_SERVER)

    def own_processes(self) -> ServerProcess | Unmeasured:
        return tree_of(self._pids)

    def prepare(self, progress: Progress) -> None:
        super().prepare(progress)
        self._note_version(self._command.scripts_sha256())

    def close(self, why: Closing) -> None:
        self._command.kill()
        super().close(why)

    def _call(self, request: ChatRequest) -> Called:
        self._note_version(self._command.scripts_sha256())
        meters: list[PeakMeter] = []
        called = self._command.call(
            request.messages[-1].text, self.bench.timeout_s, lambda pid: self._watching(pid, meters)
        )
        is_seen = [meter.highest_mb for meter in meters if meter.has_seen_enough or called.peak_mb]
        self._use.add(called.cpu_s, called.peak_mb, *is_seen)
        return called

    @contextmanager
    def _watching(self, pid: int, meters: list[PeakMeter]) -> Iterator[None]:
        with self._turn:
            self._pids.add(pid)
            self.watch_itself()
        try:
            with PeakMeter(pid) as meter:
                meters.append(meter)
                yield
        finally:
            with self._turn:
                self._pids.discard(pid)

    def _add_use(self, row: EvalResponse) -> None:
        """A tick may have caught a short command as it started, which says nothing of what it needs."""
        row.server_cpu_s = None
        if self._use.peak_mb is None:
            row.peak_rss_mb = row.peak_footprint_mb = row.peak_memory_mb = None
        super()._add_use(row)


class CallableContender(OwnCode):
    """It runs in the caller's process, whose memory and CPU time are not its alone, and so are unknown."""

    prefix, engine = CALLABLE, "callable"

    def _find(self, model: ModelConfig | None, search: Search) -> None:
        passed: Callable[..., Any] | None = search.choice.callables.get(self.entry.label)
        if passed is None:
            raise Refused("own_code.pass_again", model=self.entry.label)
        self._function = PassedFunction(passed, offered=1, returns=(str,))

    @property
    def takes_conversation(self) -> bool:
        return True

    def close(self, why: Closing) -> None:
        self._function.close()
        super().close(why)

    def _call(self, request: ChatRequest) -> Called:
        return self._function.call([_messages(request)], self.bench.timeout_s)


def _messages(request: ChatRequest) -> list[dict[str, Any]]:
    return [message.as_sent() for message in request.messages]
