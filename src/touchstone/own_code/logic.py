"""Hashes of what a function does, as far as its source shows. They tell whether two runs checked alike."""

import ast
import hashlib
import inspect
from collections.abc import Callable, Iterator
from functools import partial
from types import CodeType
from typing import Any


def _sha256(text: str | bytes) -> str:
    return hashlib.sha256(text.encode(errors="replace") if isinstance(text, str) else text).hexdigest()


def _defined(statement: ast.stmt) -> str | None:
    """The name of a function, class or constant that has no effect until something uses it."""
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() if not statement.decorator_list:
            return statement.name
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            return None if any(isinstance(node, ast.Call) for node in ast.walk(value)) else name
    return None


def logic_in_file(source: bytes, name: str) -> str:
    """Comments, layout and what the function never names are left out: the file may also hold the app."""
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError):  # the user's Python may be newer than ours
        return _sha256(name.encode() + source)
    names: set[str | None] = {None, name.partition(".")[0]}
    while True:
        used = [statement for statement in statements if _defined(statement) in names]
        found = {node.id for one in used for node in ast.walk(one) if isinstance(node, ast.Name)}
        if found <= names:
            return _sha256("\n".join([name, *map(ast.unparse, used)]))
        names |= found


def _steps(code: CodeType) -> Iterator[object]:
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _steps(constant)
        else:
            yield sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant


def logic_of_callable(function: Callable[..., Any]) -> str:
    """Its own code, and the plain values that are bound to it."""
    bound: list[object] = []
    while isinstance(function, partial):
        bound += [*function.args, *function.keywords.values()]
        function = function.func
    inner = inspect.unwrap(function if inspect.isroutine(function) else type(function).__call__)
    if not isinstance(code := getattr(inner, "__code__", None), CodeType):
        return _sha256(getattr(function, "__qualname__", type(function).__qualname__))
    bound += [*(inner.__defaults__ or ()), *inspect.getclosurevars(inner).nonlocals.values()]
    return _sha256(repr([*_steps(code), [value for value in bound if isinstance(value, str | int | float)]]))
