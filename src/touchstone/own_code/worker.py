"""The process that holds one function of the user's. It reads arguments a line, and answers with a line.

It runs on the user's interpreter, which may be older than ours and has only the standard library for sure.
"""

from __future__ import annotations

import importlib.util
import inspect
import json
import numbers
import os
import sys
import time
import traceback
import types
from collections.abc import AsyncIterator, Callable, Iterator
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

MARK = b"touchstone:"  # sets replies apart from what the interpreter printed while it started
LONGEST_TEXT = 4_000_000
_OURS = (str(Path(os.__file__).parent), str(Path(__file__).parent), "<frozen")  # with the standard library
_WAIT_FOR_WATCHER_S = 10


class _TooLong(Exception):
    pass


class _Text:
    """The text that a generator yields, piece by piece."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._length = 0

    def add(self, piece: object) -> None:
        if piece is None:  # the OpenAI client's streams begin and end so
            return
        if not isinstance(piece, str):
            raise TypeError(f"it yielded {type(piece).__name__}, not text")
        self.pieces.append(piece)
        self._length += len(piece)
        if self._length > LONGEST_TEXT:
            raise _TooLong


class _Watched(dict):  # type: ignore[type-arg]
    """A mapping that notes which of its values were looked at. Printing it looks at none."""

    def __init__(self, values: dict[str, Any]) -> None:
        super().__init__(values)
        self.read: set[str] = set()

    def __getitem__(self, key: str) -> Any:
        self.read.add(key)
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        self.read.add(key)
        return super().get(key, default)

    def pop(self, key: str, *default: Any) -> Any:
        self.read.add(key)
        return super().pop(key, *default)

    def __iter__(self) -> Iterator[str]:  # with this, `dict(row)` and `**row` go through `__getitem__`
        return super().__iter__()

    def copy(self) -> dict[str, Any]:
        return {key: self[key] for key in self}

    def items(self) -> Any:
        return self.copy().items()

    def values(self) -> Any:
        return self.copy().values()

    def __reduce__(self) -> Any:
        return dict, (self.copy(),)


async def _awaited(value: Any) -> Any:
    while inspect.isawaitable(value):
        value = await value
    if not isinstance(value, AsyncIterator):
        return value
    text = _Text()
    async for piece in value:
        text.add(piece)
    return "".join(text.pieces)


def _settled(value: Any, run: Callable[[Any], Any]) -> Any:
    if inspect.isawaitable(value) or isinstance(value, AsyncIterator):
        value = run(_awaited(value))
    if isinstance(value, Iterator):
        text = _Text()
        for piece in value:
            text.add(piece)
        return "".join(text.pieces)
    shape = getattr(value, "shape", None)
    if isinstance(shape, tuple) and set(shape) <= {1} and hasattr(value, "item"):  # of NumPy or PyTorch
        return value.item()
    is_exact = isinstance(value, numbers.Number) and not isinstance(value, (int, float, complex))
    return float(value) if is_exact else value


def _is_installed(file: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def cause_of(error: BaseException) -> str:
    """The error, and the innermost line of the user's own files that led to it."""
    if isinstance(error, SyntaxError) and error.filename and not error.filename.startswith("<"):
        return f"{Path(error.filename).name}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(_OURS)]
    own = [f for f in frames if not _is_installed(f.filename)] or frames
    said = "".join(traceback.format_exception_only(type(error), error)).strip()
    return f"{Path(own[-1].filename).name}, line {own[-1].lineno}: {said}" if own else said


def outcome_of(
    function: Callable[..., Any], arguments: list[Any], run: Callable[[Any], Any]
) -> dict[str, Any]:
    """One timed call, as JSON data. `run` carries a coroutine to its end."""
    given = [_Watched(each) if isinstance(each, dict) else each for each in arguments]
    mappings = [(each, list(each)) for each in given if isinstance(each, _Watched)]
    outcome = _timed(function, given, run)
    return {**outcome, "read": [key for each, keys in mappings for key in keys if key in each.read]}


def _timed(function: Callable[..., Any], arguments: list[Any], run: Callable[[Any], Any]) -> dict[str, Any]:
    began = time.perf_counter()
    try:
        value = _settled(function(*arguments), run)
    except _TooLong:
        return {"too_long": True}
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # noqa: BLE001 (whatever the user's code raises is that call's outcome)
        return {"raised": cause_of(error)}
    seconds = time.perf_counter() - began
    if isinstance(value, str) and len(value) > LONGEST_TEXT:
        return {"too_long": True}
    plain = value if isinstance(value, (str, bool, int, float)) else None
    return {"value": plain, "type": "None" if value is None else type(value).__name__, "seconds": seconds}


def arguments_taken(function: Callable[..., Any], offered: int) -> int:
    """How many of the offered arguments a function takes; 0 if it takes none, or needs more.

    A second parameter such as `limit=50` is a setting, and keeps its default.
    """
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # one that is written in C may not tell
        return offered
    for count in range(offered, 0, -1):
        try:
            *_, last = signature.bind(*range(count)).arguments
        except TypeError:
            continue
        default = signature.parameters[last].default
        if count == 1 or default is signature.empty or default is None or isinstance(default, dict):
            return count
    return 0


@lru_cache(maxsize=1)
def _loop() -> Any:
    """One loop serves all calls, since a client that the user keeps is bound to its first."""
    import asyncio

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop


def _module_of(file: Path) -> types.ModuleType:
    """Imports the file as its project does, and from its source: cached bytecode misses a quick edit."""
    root, folder = file.parent, Path.cwd()
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root = root.parent
    # A package's folder comes last, since its `types.py` or `openai.py` must not hide the real one.
    others = [path for path in sys.path if path != str(Path(__file__).parent)]
    sys.path[:] = [str(root), *others, str(file.parent), str(folder)]
    sys.argv = [str(file)]
    if packages := file.parent.relative_to(root).parts:
        package = importlib.import_module(".".join(packages))
        if file.stem == "__init__":
            return package
    elif folder in file.parents and all(map(str.isidentifier, file.parent.relative_to(folder).parts)):
        packages = file.parent.relative_to(folder).parts  # a package needs no `__init__.py`
    name = ".".join([*packages, file.stem.replace(".", "_")])
    if name in sys.modules and packages:  # its package has imported it
        return sys.modules[name]
    name = "own_" + name if name in sys.modules else name
    spec = importlib.util.spec_from_loader(name, SourceFileLoader(name, str(file)))
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    exec(compile(file.read_bytes(), str(file), "exec", dont_inherit=True), module.__dict__)
    return module


def _own_sources() -> list[str]:
    """The files of the user's that have been imported."""
    files = {inspect.getattr_static(module, "__file__", None) for module in list(sys.modules.values())}
    sources = (file for file in files if isinstance(file, str) and file.endswith(".py"))
    return sorted(file for file in sources if not file.startswith(_OURS) and not _is_installed(file))


def _load(file: Path, name: str, offered: int) -> tuple[Any, dict[str, Any]]:
    try:
        module = _module_of(file)
    except BaseException as error:  # noqa: BLE001 (the refusal shows it)
        return None, {"raised": cause_of(error), "type": type(error).__name__}
    function: Any = module
    for part in name.split("."):
        function = getattr(function, part, None)
    if not callable(function):
        own = [
            n for n, v in vars(module).items() if inspect.isfunction(v) and v.__module__ == module.__name__
        ]
        return None, {"functions": own}
    return function, {"takes": arguments_taken(function, offered), "sources": _own_sources()}


def _cpu_s() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def serve(file: str, name: str, offered: str) -> None:
    # The user's code finds its input empty, and what it prints joins its errors.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def send(reply: dict[str, Any]) -> None:
        replies.write(b"\n" + MARK + json.dumps(reply).encode() + b"\n")
        replies.flush()

    function, loaded = _load(Path(file), name, int(offered))
    send(loaded)
    for line in requests:
        if (arguments := json.loads(line)) is None:
            return
        before_s = _cpu_s()
        outcome = outcome_of(
            function, arguments[: loaded["takes"]], lambda job: _loop().run_until_complete(job)
        )
        send({**outcome, "cpu_s": _cpu_s() - before_s})
    # touchstone was killed. Its watcher finds this process's children only while this process lives.
    time.sleep(_WAIT_FOR_WATCHER_S)


if __name__ == "__main__":
    serve(*sys.argv[1:])
