"""User-facing text in English and German.

The key `area.name` is the entry `name` of `area.toml` beside this file. An entry has `en` and `de`, each a
format string, or a pair of them (singular, plural) that the parameter `n` chooses between.
"""

import locale
import os
import string
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "de")
CATALOGUE_DIR = Path(__file__).parent

_chosen: ContextVar[str | None] = ContextVar("language", default=None)
_GERMAN_SEPARATORS = str.maketrans(".,", ",.")


def language() -> str:
    """The language in force: the enclosing `speaking`, else TOUCHSTONE_LANG, else the locale."""
    if chosen := _chosen.get():
        return chosen
    settings = (os.environ.get(name) for name in ("TOUCHSTONE_LANG", "LC_ALL", "LC_MESSAGES", "LANG"))
    setting = next(filter(None, settings), None) or locale.getlocale()[0] or "en"
    return "de" if setting.lower().startswith(("de", "german")) else "en"


@contextmanager
def speaking(lang: str) -> Iterator[None]:
    token = _chosen.set(lang)
    try:
        yield
    finally:
        _chosen.reset(token)


def number(value: float, spec: str) -> str:
    """`format(value, spec)` with the separators of the language in force."""
    text = format(value, spec)
    return text.translate(_GERMAN_SEPARATORS) if language() == "de" else text


class _Formatter(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, int | float):
            return number(value, format_spec)
        if isinstance(value, list | tuple):
            return ", ".join(self.format_field(item, format_spec) for item in value)
        return format(str(value), format_spec)


_formatter = _Formatter()


@cache
def catalogue(area: str) -> dict[str, Any]:
    return tomllib.loads((CATALOGUE_DIR / f"{area}.toml").read_text(encoding="utf-8"))


def t(key: str, /, **params: object) -> str:
    """The text for `key`. Numbers get local separators and lists are joined with commas."""
    area, _, name = key.partition(".")
    template: str | list[str] = catalogue(area)[name][language()]
    if isinstance(template, list):
        template = template[params["n"] != 1]
    return _formatter.vformat(template, (), params) if "{" in template else template


class Message:
    """Text that gets its language when it is shown. It may be a parameter of another."""

    __slots__ = ("key", "params")

    def __init__(self, key: str, /, **params: object) -> None:
        self.key = key
        self.params = params

    def __str__(self) -> str:
        return t(self.key, **self.params)

    def __repr__(self) -> str:
        return f"Message({self.key!r}, **{self.params!r})"

    @property
    def code(self) -> str:
        return self.key.partition(".")[2]

    @property
    def english(self) -> str:
        """For stored data and JSON, which never depend on the reader's language."""
        with speaking("en"):
            return str(self)
