"""Turns a wrong call into `Refused` before it can fail somewhere deep."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import wraps
from numbers import Integral, Real
from os import PathLike
from typing import ParamSpec, TypeVar

from touchstone.api.values import Pack, Run
from touchstone.errors import Refused
from touchstone.i18n import Message

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Test = Callable[[object], bool]


class WrongArgument(Refused, TypeError):
    """Also a `TypeError`, for programs that catch that."""


def _is_path(value: object) -> bool:
    return isinstance(value, str | PathLike) and "\0" not in str(value)


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_bundle(value: object) -> bool:
    return isinstance(value, Run) or _is_path(value)


def _one_or_many(test: Test) -> Test:
    return lambda value: test(value) or (isinstance(value, Collection) and all(map(test, value)))


def _is_text_by_name(value: object) -> bool:
    return isinstance(value, Mapping) and all(map(_is_text, (*value, *value.values())))


def _is_system_prompts(value: object) -> bool:
    return _is_text_by_name(value) if isinstance(value, Mapping) else _one_or_many(_is_path)(value)


# What each kind of argument takes, and the arguments of that kind. The catalogue's `api.<kind>` words it.
_KINDS: dict[str, tuple[Test, str]] = {
    "path": (_is_path, "name_or_path config run_dir out"),
    "pack": (lambda value: isinstance(value, Pack) or _is_path(value), "pack"),
    "bundle": (_is_bundle, "bundle path resume from_run old new"),
    "bundles": (_one_or_many(_is_bundle), "bundles"),
    "text": (_is_text, "url model variant judge axis prefer category template"),
    "texts": (_one_or_many(_is_text), "models variants only"),
    "columns": (_is_text_by_name, "columns"),
    "system_prompts": (_is_system_prompts, "system_prompts"),
    "count": (lambda value: isinstance(value, Integral), "repeats max_tokens limit concurrency first_option"),
    "number": (lambda value: isinstance(value, Real), "temperature"),
    "amount": (lambda value: isinstance(value, Real | str), "max_memory min_speed pass_mark"),
    "switch": (lambda value: isinstance(value, Integral), "redo"),
}
_KIND_OF = {name: kind for kind, (_, names) in _KINDS.items() for name in names.split()}


def checked(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """None stands for an optional argument that was left out."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            takes = list(signature.parameters)
            raise WrongArgument(
                "api.wrong_call", function=function.__name__, cause=error, takes=takes
            ) from None
        for name, value in given.items():
            left_out = value is None and signature.parameters[name].default is not inspect.Parameter.empty
            if not (left_out or _KINDS[_KIND_OF[name]][0](value)):
                wanted = Message(f"api.{_KIND_OF[name]}")
                raise WrongArgument("api.wrong_value", name=name, wanted=wanted, value=repr(value)[:80])
        return function(*args, **kwargs)

    return call
