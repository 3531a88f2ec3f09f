"""Runs an answer's code and a pack's tests, and says how that ended."""

import ast
import sys
import traceback
import types
from typing import Any

from extraction import program  # type: ignore[import-not-found]

Ending = tuple[bool | None, str | None, str]  # passed, kind, evidence

TESTS = "<tests>"
_VALUE_CHARS = 200
# Audit events of code that wants a machine around it.
_HOST_EVENTS = ("open", "os.", "socket.", "subprocess.", "shutil.", "tempfile.", "_thread.", "builtins.input")
# How the standard library says that WebAssembly lacks something.
_LACKING = ("wasi", "can't start new thread", "No time zone found", "to C ssize_t", "to C long")


class _Watch:
    """Notes what the code wanted from the host, and the value that an assertion compared."""

    def __init__(self) -> None:
        self.wanted: str | None = None
        self.compared: list[Any] = []

    def audit(self, event: str, arguments: Any) -> None:
        if event == "open" and arguments[1] in ("r", "rb") and not str(arguments[0]).startswith(("/", "~")):
            return  # a file that the answer made up is missing anywhere
        if event.startswith(_HOST_EVENTS):
            self.wanted = event

    def see(self, value: Any) -> Any:
        self.compared = [value]
        return value


def _compiled_tests(tests: str) -> Any:
    tree = ast.parse(tests, TESTS)
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) and _compares(node):
            assert isinstance(node.test, ast.Compare)
            node.test.left = ast.Call(ast.Name("__see__", ast.Load()), [node.test.left], [])
    tree.body += _calls_of_test_functions(tree)
    return compile(ast.fix_missing_locations(tree), TESTS, "exec")


def _calls_of_test_functions(tree: ast.Module) -> list[ast.stmt]:
    """Tests written for pytest call nothing, so they could never fail."""
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return [
        ast.copy_location(ast.Expr(ast.Call(ast.Name(node.name, ast.Load()), [], [])), node)
        for node in tree.body
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test_") and node.name not in used
        if not node.args.args
    ]


def _compares(node: ast.Assert) -> bool:
    return isinstance(node.test, ast.Compare) and not isinstance(node.test.left, ast.Constant)


def _short(value: Any, show: Any = repr) -> str:
    try:
        text = str(show(value))
    except Exception:  # noqa: BLE001 (the answer's own `__repr__`)
        text = type(value).__name__
    return text if len(text) <= _VALUE_CHARS else text[: _VALUE_CHARS - 1] + "…"


def _statement(source: str, line: int) -> ast.stmt | None:
    """The innermost statement that covers the line."""
    nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
    covering = [node for node in nodes if node.lineno <= line <= (node.end_lineno or line)]
    return covering[-1] if covering else None


def _is_unsupported(error: BaseException, watch: _Watch) -> bool:
    if isinstance(error, ModuleNotFoundError) or watch.wanted:
        return True
    return isinstance(error, OSError | RuntimeError | KeyError | OverflowError) and any(
        s in str(error) for s in _LACKING
    )


def _ending(error: BaseException, sources: dict[str, str], watch: _Watch) -> Ending:
    frames = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    frames = [(file, line) for file, line in frames if file in sources]
    in_tests = [frame for frame in frames if frame[0] == TESTS]
    # The test that was running, then the answer's line if it broke there.
    shown = dict.fromkeys([*in_tests[-1:], *frames[-1:]])
    lines = [_short(sources[file].split("\n")[line - 1].strip(), str) for file, line in shown]
    said = f"{type(error).__name__}: {_short(error, str)}".removesuffix(": ")
    if _is_unsupported(error, watch):
        return None, "unsupported", "\n".join([*lines, said])
    if isinstance(error, MemoryError):
        return False, "memory", "\n".join([*lines, said])
    if isinstance(error, AssertionError) and frames and frames[-1][0] == TESTS:
        node = _statement(sources[TESTS], frames[-1][1])
        if isinstance(node, ast.Assert):
            text = " ".join(map(str.strip, (ast.get_source_segment(sources[TESTS], node) or "").split("\n")))
            got = [f"→ {_short(watch.compared[0])}"] if _compares(node) and watch.compared else []
            return False, "assertion", "\n".join([text[: 3 * _VALUE_CHARS], *got, said])
    return False, "error", "\n".join([*lines, said])


def run_trial(blocks: list[str] | None, fenced: bool, tests: str, answer: str) -> Ending:
    try:
        compiled_tests = _compiled_tests(tests)
    except SyntaxError as error:
        return None, "broken_tests", f"{(error.text or '').strip()}\nSyntaxError: {error.msg}"
    try:
        code = program(blocks, fenced) if blocks is not None else []
    except SyntaxError as error:
        return (
            False,
            "syntax_error",
            f"{_short((error.text or '').strip(), str)}\nSyntaxError: {error.msg}".strip(),
        )
    if blocks is not None and not code:
        return False, "no_code", ""

    # Not "__main__", so that what an answer keeps for being run as a script stays out of the way.
    module = sys.modules["solution"] = types.ModuleType("solution")
    watch, sources = _Watch(), {f"<answer {n}>": block.source for n, block in enumerate(code)}
    vars(module).update(answer=answer, __see__=watch.see)
    sys.argv = ["solution.py"]
    sys.addaudithook(watch.audit)
    try:
        for name, block in zip(sources, code, strict=True):
            try:
                exec(compile(block.tree, name, "exec"), vars(module))
            except BaseException as error:
                if not block.is_example or _is_needed_import(error, block.tree):
                    raise
            watch.wanted = None
        module.__name__, sys.modules["__main__"] = "__main__", module
        exec(compiled_tests, vars(module))
    except BaseException as error:  # noqa: BLE001 (`sys.exit` too ends it early)
        if not _is_clean_exit_of_tests(error, sources):
            return _ending(error, {**sources, TESTS: tests}, watch)
    return True, None, ""


def _is_clean_exit_of_tests(error: BaseException, answer_sources: dict[str, str]) -> bool:
    """As `unittest.main()` ends. An answer that exits has not passed."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    by_unittest = files[-1].endswith("unittest/main.py") and answer_sources.keys().isdisjoint(files)
    return by_unittest and isinstance(error, SystemExit) and not error.code


def _is_needed_import(error: BaseException, tree: ast.Module) -> bool:
    """A block of nothing but imports belongs to the code, and is no example."""
    return isinstance(error, ImportError) and all(
        isinstance(n, ast.Import | ast.ImportFrom) for n in tree.body
    )
